kernel void reduce_sum(global float *sums, global const float *in, local float *scratch, uint n) {
    uint id = get_local_id(0), i = get_global_id(0);
    scratch[id] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (id < step)
            scratch[id] += scratch[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        sums[get_group_id(0)] = scratch[0];
}

#define GROUP 128

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void dot_product(global float *sums, global const float4 *a, global const float4 *b, int n) {
    local float scratch[GROUP];
    int id = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += dot(a[i], b[i]);
    scratch[id] = sum;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step)
            scratch[id] += scratch[id + step];
    }
    if (id == 0)
        sums[get_group_id(0)] = scratch[0];
}

kernel void scan_inclusive(global int *out, global const int *in, local int *scratch) {
    int id = get_local_id(0);
    scratch[id] = in[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int earlier = id >= step ? scratch[id - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[id] += earlier;
    }
    out[get_global_id(0)] = scratch[id];
}

// Blelloch's two sweeps, with two elements for each work-item.
kernel void scan_tree(global int *out, global const int *in) {
    local int tree[2 * GROUP];
    int id = get_local_id(0), i = get_global_id(0), stride = 1;
    tree[2 * id] = in[2 * i];
    tree[2 * id + 1] = in[2 * i + 1];
    for (int active = GROUP; active > 0; active >>= 1, stride <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active)
            tree[stride * (2 * id + 2) - 1] += tree[stride * (2 * id + 1) - 1];
    }
    if (id == 0)
        tree[2 * GROUP - 1] = 0;
    for (int active = 1; active <= GROUP; active <<= 1) {
        stride >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) {
            int left = stride * (2 * id + 1) - 1, right = left + stride, carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * i] = tree[2 * id];
    out[2 * i + 1] = tree[2 * id + 1];
}

kernel void histogram(global uint *bins, global const uchar *in, uint n) {
    local uint counts[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0))
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0))
        atomic_add(&bins[i], counts[i]);
}

kernel void bitonic_step(global uint *keys, uint size, uint distance) {
    uint i = get_global_id(0), partner = i ^ distance;
    if (partner > i) {
        uint a = keys[i], b = keys[partner];
        if ((a > b) == ((i & size) == 0)) {
            keys[i] = b;
            keys[partner] = a;
        }
    }
}
