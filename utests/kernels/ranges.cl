// Never asks about its group, so a driver is free in how it groups the work-items.
kernel void ungrouped(global ulong *out) {
    size_t index = 0;
    for (int d = get_work_dim() - 1; d >= 0; d--)
        index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    for (uint d = 0; d < 3; d++)
        out[3 * index + d] += get_global_id(d) + 1;
}

kernel void two_local_arrays(global uint *out, local uint *given, uint last) {
    volatile local uint declared[3];
    declared[last % 3] = 1;
    given[0] = 20;
    given[last] = 300;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = declared[last % 3] + given[0] + given[last];
}
