kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

kernel void sgemv(global float *y, global const float *a, global const float *x, int columns) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < columns; j++)
        sum += a[row * columns + j] * x[j];
    y[row] = sum;
}

kernel void sgemm_naive(global float *c, global const float *a, global const float *b, int n, int depth) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[k * n + column];
    c[row * n + column] = sum;
}

#define TILE 16

kernel void sgemm_tiled(global float *c, global const float *a, global const float *b, int n, int depth) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[y][x] = a[row * depth + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// Each work-item keeps a 4x4 block of the product in registers.
kernel void sgemm_blocked(global float *c, global const float *a, global const float *b, int n, int depth) {
    int column = get_global_id(0) * 4, row = get_global_id(1) * 4;
    float4 sums[4] = {0, 0, 0, 0};
    for (int k = 0; k < depth; k++) {
        float4 b_row = vload4(0, b + k * n + column);
        for (int i = 0; i < 4; i++)
            sums[i] += a[(row + i) * depth + k] * b_row;
    }
    for (int i = 0; i < 4; i++)
        vstore4(sums[i], 0, c + (row + i) * n + column);
}

kernel void transpose(global float *out, global const float *in, uint width, uint height) {
    local float tile[TILE][TILE + 1];
    uint x = get_local_id(0), y = get_local_id(1);
    uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = in[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * height + top + x] = tile[x][y];
}

kernel void nbody(global float4 *accelerations, global const float4 *bodies, int count, float softening) {
    size_t i = get_global_id(0);
    float3 here = bodies[i].xyz, sum = 0;
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - here;
        float inverse = rsqrt(dot(d, d) + softening);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[i] = (float4)(sum, 0);
}

kernel void nearest_centre(global int *labels, global const float *points, global const float *centres,
                           int count, int clusters, int features) {
    int i = get_global_id(0), nearest = 0;
    if (i >= count)
        return;
    float least = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float d = points[f * count + i] - centres[c * features + f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            nearest = c;
        }
    }
    labels[i] = nearest;
}

// Gaussian elimination with partial pivoting, one small system for each work-item.
kernel void solve_batched(global float *solutions, global const float *systems, int count) {
    int id = get_global_id(0);
    float m[4][5];
    for (int r = 0; r < 4; r++)
        for (int c = 0; c < 5; c++)
            m[r][c] = systems[(r * 5 + c) * count + id];
    for (int k = 0; k < 4; k++) {
        int pivot = k;
        for (int r = k + 1; r < 4; r++)
            if (fabs(m[r][k]) > fabs(m[pivot][k]))
                pivot = r;
        for (int c = k; c < 5; c++) {
            float held = m[k][c];
            m[k][c] = m[pivot][c];
            m[pivot][c] = held;
        }
        for (int r = k + 1; r < 4; r++) {
            float factor = m[r][k] / m[k][k];
            for (int c = k; c < 5; c++)
                m[r][c] -= factor * m[k][c];
        }
    }
    for (int r = 3; r >= 0; r--) {
        for (int c = r + 1; c < 4; c++)
            m[r][4] -= m[r][c] * m[c][4];
        m[r][4] /= m[r][r];
        solutions[4 * id + r] = m[r][4];
    }
}
