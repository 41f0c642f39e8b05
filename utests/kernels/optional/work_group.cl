kernel void in_3d(global uint2 *out, global const uint *in) {
    uint id = get_global_linear_id(), x = in[id];
    uint chosen = get_local_size(2) == 1 ? work_group_broadcast(x, 3, 2) : work_group_broadcast(x, 3, 2, 3);
    out[id] = (uint2)(chosen, work_group_scan_inclusive_add(x));
}

// Sorts each group, greatest first, in local memory that the functions must leave alone.
kernel void rank(global uint *out, global const uint *in, local uint *sorted) {
    uint x = in[get_global_id(0)], placed = 0;
    while (work_group_any(x != 0)) {
        uint is_next = x == work_group_reduce_max(x);
        uint place = placed + work_group_scan_exclusive_add(is_next);
        if (is_next) {
            sorted[place] = x;
            x = 0;
        }
        placed += work_group_reduce_add(is_next);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sorted[get_local_id(0)];
}
