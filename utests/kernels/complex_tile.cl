// Each work-item keeps 256 complex sums, far more than its registers hold, across barriers.
#define FOUR(f, n) f(4 * (n)) f(4 * (n) + 1) f(4 * (n) + 2) f(4 * (n) + 3)
#define SIXTEEN(f, n) FOUR(f, 4 * (n)) FOUR(f, 4 * (n) + 1) FOUR(f, 4 * (n) + 2) FOUR(f, 4 * (n) + 3)
#define QUARTER(f, n) SIXTEEN(f, 4 * n) SIXTEEN(f, 4 * n + 1) SIXTEEN(f, 4 * n + 2) SIXTEEN(f, 4 * n + 3)
#define TILE(f) QUARTER(f, 0) QUARTER(f, 1) QUARTER(f, 2) QUARTER(f, 3)

#define CLEAR(n) sums[n] = 0;
#define ADD(n) sums[n] += times(staged[(id + (n) / 16) % 32], staged[(3 * id + (n) % 16 + 16) % 32]);
#define FOLD(n) total += sums[n] * ((n) / 16 + (n) % 16 * 2 + 1);

static float2 times(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

kernel void complex_tile(global float2 *out, int depth) {
    local float2 staged[32];
    uint id = get_local_id(0);
    float2 sums[256], total = 0;
    TILE(CLEAR)
    for (int step = 0; step < depth; step++) {
        for (int j = id; j < 32; j += get_local_size(0))
            staged[j] = (float2)((j + step) % 5 - 2, (3 * j + step) % 7 - 3);
        barrier(CLK_LOCAL_MEM_FENCE);
        TILE(ADD)
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    TILE(FOLD)
    out[get_global_id(0)] = total;
}
