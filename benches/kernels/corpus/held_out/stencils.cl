constant int2 DIRECTIONS[9] = {(int2)(0, 0), (int2)(1, 0),  (int2)(0, 1),   (int2)(-1, 0), (int2)(0, -1),
                               (int2)(1, 1), (int2)(-1, 1), (int2)(-1, -1), (int2)(1, -1)};

float weight_of(int direction) { return direction == 0 ? 4.0f / 9 : direction < 5 ? 1.0f / 9 : 1.0f / 36; }

// One step of a D2Q9 fluid on a torus.
kernel void lattice_boltzmann(global float *next, global const float *cells, int nx, int ny, float omega) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0;
    float2 velocity = 0;
    for (int q = 0; q < 9; q++) {
        int from_x = (x - DIRECTIONS[q].x + nx) % nx, from_y = (y - DIRECTIONS[q].y + ny) % ny;
        f[q] = cells[(q * ny + from_y) * nx + from_x];
        density += f[q];
        velocity += f[q] * convert_float2(DIRECTIONS[q]);
    }
    velocity /= density;
    for (int q = 0; q < 9; q++) {
        float along = dot(convert_float2(DIRECTIONS[q]), velocity);
        float settled = weight_of(q) * density * (1 + 3 * along + 4.5f * along * along - 1.5f * dot(velocity, velocity));
        next[(q * ny + y) * nx + x] = f[q] + omega * (settled - f[q]);
    }
}

#define TILE 8
#define HALO 2

// The wave equation to fourth order. `field` holds the step before last, and gets the next.
kernel void wave_tiled(global float *field, global const float *now, int width, int height, float courant) {
    local float tile[TILE + 2 * HALO][TILE + 2 * HALO];
    int left = get_group_id(0) * TILE - HALO, top = get_group_id(1) * TILE - HALO;
    for (int j = get_local_id(1); j < TILE + 2 * HALO; j += TILE)
        for (int i = get_local_id(0); i < TILE + 2 * HALO; i += TILE)
            tile[j][i] = now[clamp(top + j, 0, height - 1) * width + clamp(left + i, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int i = get_local_id(0) + HALO, j = get_local_id(1) + HALO;
    float laplacian = -5 * tile[j][i]
        + 4.0f / 3 * (tile[j][i - 1] + tile[j][i + 1] + tile[j - 1][i] + tile[j + 1][i])
        - 1.0f / 12 * (tile[j][i - 2] + tile[j][i + 2] + tile[j - 2][i] + tile[j + 2][i]);
    size_t at = get_global_id(1) * width + get_global_id(0);
    field[at] = 2 * tile[j][i] - field[at] + courant * laplacian;
}

kernel void bilateral(global float *out, global const float *in, int width, int height, int radius, float sigma) {
    int x = get_global_id(0), y = get_global_id(1);
    float centre = in[y * width + x], sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height)
                continue;
            float value = in[(y + dy) * width + x + dx], difference = value - centre;
            float weight = exp(-(dx * dx + dy * dy) / 8.0f - difference * difference / (2 * sigma * sigma));
            sum += weight * value;
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}
