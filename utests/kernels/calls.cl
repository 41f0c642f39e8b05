// Inlined, the kernel would have 256 copies of `stir`.
#define X4(s) s s s s
#define X16(s) X4(X4(s))

typedef struct { uint words[4]; double sum; } state;

uchar stir(state *s, global const uint *table, local uint *shared, uint x, bool is_odd) {
    X16(X4(x = (x ^ x >> 7) * 5 + table[x % 16];))
    if (is_odd)
        for (uint left = x % 3; left; left--)
            s->words[(x + left) % 4] += shared[(x >> 8) % 16];
    s->sum += x % 1000 + get_local_id(0);
    return x;
}

ulong pass(state *s, global const uint *table, local uint *shared, uint x) {
    X16(if (x & 2) x += stir(s, table, shared, x, x & 1); X16(x = x * 3 + (x >> 5);))
    return (ulong)s->words[x % 4] << 32 | x;
}

kernel void too_large(global ulong *out, global const uint *table) {
    local uint shared[16];
    shared[get_local_id(0)] = table[get_local_id(0)] * 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    state s = {{1, 2, 3, 4}, 0};
    ulong x = table[get_global_id(0) % 16] + get_group_id(0);
    X16(x += pass(&s, table, shared, x); if (x % 16 == 0) goto done;)
done:
    out[get_global_id(0)] = x + (ulong)s.sum;
}

typedef struct { uint step, turns[3]; } recipe;

uint knead(recipe r, image2d_t image, sampler_t sampler, uint x) {
    X16(X4(x = (x ^ x >> 7) * 5 + r.step;))
    r.turns[x % 3] += r.step++;
    return x + r.turns[0] + (uint)read_imagef(image, sampler, (float2)(x % 8, 0.5f)).x;
}

uint bake(recipe r, image2d_t image, sampler_t sampler, uint x) {
    X16(x = knead(r, image, sampler, x); X16(x = x * 3 + (x >> 5);))
    return x;
}

kernel void by_value(global uint *out, image2d_t a, image2d_t b) {
    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    uint x = get_global_id(0);
    recipe r = {x, {1, 2, 3}};
    X4(X4(x = bake(r, b, border, bake(r, a, edge, x));))
    out[get_global_id(0)] = x;
}

// This one is small, and inlines what the other calls.
kernel void small(global ulong *out, global const uint *table, local uint *shared) {
    state s = {{0}, 0};
    out[get_global_id(0)] = stir(&s, table, shared, get_global_id(0), false);
}
