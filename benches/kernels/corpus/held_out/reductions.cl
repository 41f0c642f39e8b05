typedef struct {
    float value;
    int index;
} Best;

Best better(Best a, Best b) { return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a; }

kernel void arg_max(global int *winners, global const float *scores, int columns, local Best *partial) {
    int t = get_local_id(0), row = get_group_id(0);
    Best best = {-INFINITY, -1};
    for (int c = t; c < columns; c += get_local_size(0))
        best = better(best, (Best){scores[row * columns + c], c});
    partial[t] = best;
    for (int active = get_local_size(0) >> 1; active; active >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < active)
            partial[t] = better(partial[t], partial[t + active]);
    }
    if (t == 0)
        winners[row] = partial[0].index;
}

// A small group for each row.
kernel void layer_norm(global float4 *out, global const float4 *in, global const float4 *gain, int quads) {
    local float2 moments[16];
    size_t t = get_local_id(0), row = get_global_id(1);
    float2 own = 0;
    for (size_t c = t; c < quads; c += 16) {
        float4 v = in[row * quads + c];
        own += (float2)(v.x + v.y + v.z + v.w, dot(v, v));
    }
    moments[t] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    float2 all = 0;
    for (int k = 0; k < 16; k++)
        all += moments[k];
    all /= 4 * quads;
    float scale = rsqrt(all.y - all.x * all.x + 1e-5f);
    for (size_t c = t; c < quads; c += 16)
        out[row * quads + c] = (in[row * quads + c] - all.x) * scale * gain[c];
}

// For each group, the running total of its lengths that pass a threshold, in 64 bits.
kernel void scan_offsets(global ulong *offsets, global const uint4 *lengths, uint threshold) {
    local ulong totals[2][64];
    uint t = get_local_id(0), side = 0;
    uint4 mine = lengths[get_global_id(0)];
    ulong4 kept = convert_ulong4(select((uint4)0, mine, mine > threshold));
    kept.y += kept.x;
    kept.z += kept.y;
    kept.w += kept.z;
    totals[0][t] = kept.w;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 1; step < 64; step *= 2) {
        totals[side ^ 1][t] = totals[side][t] + (t >= step ? totals[side][t - step] : 0);
        side ^= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore4(kept + (totals[side][t] - kept.w), get_global_id(0), offsets);
}
