kernel void mandelbrot(global int *counts, float step, int limit) {
    int column = get_global_id(0), row = get_global_id(1), count = 0;
    float real = column * step - 2, imaginary = row * step - 0.25f, x = 0, y = 0;
    while (x * x + y * y <= 4 && count < limit) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
        count++;
    }
    counts[row * get_global_size(0) + column] = count;
}

kernel void collatz(global uint *steps, uint limit) {
    uint n = get_global_id(0) + 1, count = 0;
    for (; n != 1 && count < limit; count++) {
        if (n % 2)
            n = 3 * n + 1;
        else
            n /= 2;
    }
    steps[get_global_id(0)] = count;
}

kernel void binary_search(global int *places, global const int *sorted, global const int *keys, int n) {
    int i = get_global_id(0), key = keys[i], low = 0, high = n - 1, place = -1;
    while (low <= high) {
        int middle = (low + high) / 2;
        if (sorted[middle] == key) {
            place = middle;
            break;
        }
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle - 1;
    }
    places[i] = place;
}

kernel void gcd(global uint *out, global const uint *first, global const uint *second) {
    size_t i = get_global_id(0);
    uint a = first[i], b = second[i];
    while (b) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    out[i] = a;
}

#define RUN 8

kernel void insertion_sort(global int *out, global const int *in) {
    int first = get_global_id(0) * RUN, run[RUN];
    for (int i = 0; i < RUN; i++) {
        int key = in[first + i], j = i;
        for (; j > 0 && run[j - 1] > key; j--)
            run[j] = run[j - 1];
        run[j] = key;
    }
    for (int i = 0; i < RUN; i++)
        out[first + i] = run[i];
}

typedef struct {
    float x, y, z, radius;
} Sphere;

kernel void ray_spheres(global float *depths, global const Sphere *spheres, int count, float step) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 ray = normalize((float3)(x * step - 0.5f, y * step - 0.25f, 1));
    float nearest = 100;
    for (int i = 0; i < count; i++) {
        Sphere sphere = spheres[i];
        float3 centre = (float3)(sphere.x, sphere.y, sphere.z);
        float along = dot(centre, ray);
        float inside = sphere.radius * sphere.radius - dot(centre, centre) + along * along;
        if (inside < 0)
            continue;
        float depth = along - sqrt(inside);
        if (depth > 0 && depth < nearest)
            nearest = depth;
    }
    depths[y * get_global_size(0) + x] = nearest;
}
