#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void dgemm(global double *c, global const double *a, global const double *b, int n, int depth) {
    int column = get_global_id(0), row = get_global_id(1);
    double sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[k * n + column];
    c[row * n + column] = sum;
}

kernel void horner(global double *out, global const double *in, constant double *coefficients, int count) {
    size_t i = get_global_id(0);
    double x = in[i], sum = 0;
    for (int k = 0; k < count; k++)
        sum = sum * x + coefficients[k];
    out[i] = sum;
}

kernel void coulomb(global double *potentials, global const double4 *charges, int count, double step) {
    int i = get_global_id(0);
    double sum = 0;
    for (int j = 0; j < count; j++) {
        double4 charge = charges[j];
        double dx = charge.x - i * step;
        sum += charge.w / sqrt(dx * dx + charge.y * charge.y + charge.z * charge.z);
    }
    potentials[i] = sum;
}

kernel void log_normal(global double *densities, global const double *in, double mean, double deviation) {
    int i = get_global_id(0);
    double z = (log(in[i]) - mean) / deviation;
    densities[i] = exp(-0.5 * z * z) / (in[i] * deviation * sqrt(2 * M_PI));
}
