kernel void identities(global uint8 (*out)[3]) {
    for (uint d = 0; d < 3; d++)
        out[get_global_linear_id()][d] =
            (uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d), get_local_size(d),
                    get_enqueued_local_size(d), get_num_groups(d), get_local_linear_id());
}

__attribute__((reqd_work_group_size(12, 5, 1))) kernel void reverse(global uint *out) {
    local uint ids[60];
    ids[get_local_linear_id()] = get_global_linear_id();
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] = ids[get_local_size(0) * get_local_size(1) - 1 - get_local_linear_id()];
}
