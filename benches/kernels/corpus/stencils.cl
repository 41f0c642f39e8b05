kernel void jacobi(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
    else
        out[i] = in[i];
}

#define AT(x, y, z) (((z) * ny + (y)) * nx + (x))

kernel void heat3d(global float *out, global const float *in, int nx, int ny, int nz, float rate) {
    int x = get_global_id(0), y = get_global_id(1);
    int west = max(x - 1, 0), east = min(x + 1, nx - 1), north = max(y - 1, 0), south = min(y + 1, ny - 1);
    float below = in[AT(x, y, 0)], here = below;
    for (int z = 0; z < nz; z++) {
        float above = z + 1 < nz ? in[AT(x, y, z + 1)] : here;
        float around = in[AT(west, y, z)] + in[AT(east, y, z)] + in[AT(x, north, z)] + in[AT(x, south, z)];
        out[AT(x, y, z)] = here + rate * (around + below + above - 6 * here);
        below = here;
        here = above;
    }
}

kernel void convolve(global float *out, global const float *in, constant float *weights, int width,
                     int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1), tap = 0;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += weights[tap++] * in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    out[y * width + x] = sum;
}

#define RADIUS 4

kernel void blur_rows(global float *out, global const float *in, constant float *weights, int width,
                      local float *line) {
    int id = get_local_id(0), size = get_local_size(0), left = get_group_id(0) * size - RADIUS;
    size_t row = get_global_id(1) * width;
    for (int i = id; i < size + 2 * RADIUS; i += size)
        line[i] = in[row + clamp(left + i, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += weights[k] * line[id + k];
    out[row + get_global_id(0)] = sum;
}

kernel void fir(global float *out, global const float *in, global const float *taps, uint count) {
    size_t i = get_global_id(0);
    float sum = 0;
    for (uint k = 0; k < count; k++)
        sum += taps[k] * in[i + k];
    out[i] = sum;
}

kernel void life(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy)
                neighbours += in[(y + dy + height) % height * width + (x + dx + width) % width];
    out[y * width + x] = neighbours == 3 || (neighbours == 2 && in[y * width + x]);
}
