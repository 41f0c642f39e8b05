#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double3 lorenz(double3 p) { return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z); }

kernel void runge_kutta(global double *points, double h, int steps) {
    double3 p = vload3(get_global_id(0), points);
    for (int step = 0; step < steps; step++) {
        double3 k1 = lorenz(p), k2 = lorenz(p + h / 2 * k1), k3 = lorenz(p + h / 2 * k2), k4 = lorenz(p + h * k3);
        p += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    }
    vstore3(p, get_global_id(0), points);
}

#define UNKNOWNS 8

// Thomas's algorithm for systems with -1 beside the diagonal. `x` starts as the right-hand sides.
kernel void tridiagonal(global double *x, global const double *diagonals) {
    size_t id = get_global_id(0), count = get_global_size(0);
    double upper[UNKNOWNS], right[UNKNOWNS];
    upper[0] = -1 / diagonals[id];
    right[0] = x[id] / diagonals[id];
    for (int i = 1; i < UNKNOWNS; i++) {
        double inverse = 1 / (diagonals[i * count + id] + upper[i - 1]);
        upper[i] = -inverse;
        right[i] = (x[i * count + id] + right[i - 1]) * inverse;
    }
    double next = 0;
    for (int i = UNKNOWNS - 1; i >= 0; i--)
        x[i * count + id] = next = right[i] - upper[i] * next;
}

double damped(double x) { return exp(-0.5 * x) * sin(3 * x); }

// Simpson's rule on one interval for each work-item, summed over the group.
kernel void integrate(global double *areas, double width, local double *parts) {
    size_t t = get_local_id(0);
    double a = get_global_id(0) * width;
    parts[t] = width / 6 * (damped(a) + 4 * damped(a + width / 2) + damped(a + width));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        double area = 0;
        for (size_t i = 0; i < get_local_size(0); i++)
            area += parts[i];
        areas[get_group_id(0)] = area;
    }
}
