#pragma OPENCL EXTENSION cl_khr_subgroups : enable

void describe(global uint8 *out) {
    out[get_global_linear_id()] =
        (uint8)(get_sub_group_id(), get_sub_group_local_id(), get_sub_group_size(), get_max_sub_group_size(),
                get_num_sub_groups(), get_enqueued_num_sub_groups(), sub_group_reduce_add(1),
                sub_group_broadcast((uint)get_local_linear_id(), 0));
}

kernel void any_size(global uint8 *out) { describe(out); }

#ifdef cl_intel_required_subgroup_size
__attribute__((intel_reqd_sub_group_size(8))) kernel void size_8(global uint8 *out) { describe(out); }
__attribute__((intel_reqd_sub_group_size(16))) kernel void size_16(global uint8 *out) { describe(out); }
#endif

// Each sub-group turns its values as many times as its number, so their barriers do not match.
kernel void turn(global uint *out, local uint *places) {
    uint i = get_sub_group_local_id(), n = get_sub_group_size(), x = get_global_id(0);
    local uint *near = places + get_local_id(0) - i;
    global uint *far = out + get_global_id(0) - i;
    for (uint turns = get_sub_group_id(); turns > 0; turns--) {
        near[i] = x;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        far[i] = near[(i + 1) % n];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
        x = far[(i + 1) % n];
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    }
    far[i] = x;
}

// Each sub-group waits for the one after it, and then takes a ticket.
kernel void take_turns(global uint *out, global atomic_uint *next) {
    uint ticket = 0;
    next += get_group_id(0);
    if (get_sub_group_local_id() == 0) {
        uint before = get_num_sub_groups() - 1 - get_sub_group_id();
        while (atomic_load_explicit(next, memory_order_relaxed, memory_scope_work_group) != before) {}
        ticket = atomic_fetch_add_explicit(next, 1u, memory_order_relaxed, memory_scope_work_group);
    }
    out[get_global_id(0)] = sub_group_broadcast(ticket, 0);
}
