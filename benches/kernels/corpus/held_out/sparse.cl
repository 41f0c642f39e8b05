// Ranks are in fixed point, so the order of the additions does not matter.
kernel void push_ranks(global uint *next, global const uint *ranks, global const uint *starts,
                       global const uint *targets) {
    uint node = get_global_id(0), first = starts[node], degree = starts[node + 1] - first;
    if (degree == 0)
        return;
    uint share = ranks[node] / degree;
    for (uint edge = 0; edge < degree; edge++)
        atomic_add(&next[targets[first + edge]], share);
}

// Compressed rows of 2 x 2 blocks.
kernel void spmv_blocks(global float2 *y, global const int *starts, global const int *columns,
                        global const float4 *blocks, global const float2 *x) {
    const size_t row = get_global_id(0);
    float2 sum = (float2)(0.0f);
    for (int j = starts[row]; j < starts[row + 1]; ++j) {
        const float4 block = blocks[j];
        const float2 v = x[columns[j]];
        sum += (float2)(dot(block.lo, v), dot(block.hi, v));
    }
    y[row] = sum;
}

int count_shared(global const int *a, global const int *a_end, global const int *b, global const int *b_end) {
    int count = 0;
    while (a < a_end && b < b_end) {
        if (*a < *b) {
            a++;
        } else if (*b < *a) {
            b++;
        } else {
            count++;
            a++;
            b++;
        }
    }
    return count;
}

kernel void common_neighbours(global int *counts, global const int2 *pairs, global const int *starts,
                              global const int *neighbours) {
    int2 pair = pairs[get_global_id(0)];
    counts[get_global_id(0)] = count_shared(neighbours + starts[pair.x], neighbours + starts[pair.x + 1],
                                            neighbours + starts[pair.y], neighbours + starts[pair.y + 1]);
}
