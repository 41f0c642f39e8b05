// Each operation has another order. The forms without one are sequentially consistent.
#define OPERATIONS(T, c, x, SCOPE) \
    atomic_fetch_add_explicit(c, x, memory_order_relaxed, SCOPE); \
    atomic_fetch_sub_explicit(c + 1, x, memory_order_acquire, SCOPE); \
    atomic_fetch_or_explicit(c + 2, (T)1 << (x & 7) * 9, memory_order_release, SCOPE); \
    atomic_fetch_and_explicit(c + 3, ~((T)1 << (x & 7) * 9), memory_order_acq_rel, SCOPE); \
    atomic_fetch_xor_explicit(c + 4, x, memory_order_seq_cst, SCOPE); \
    atomic_fetch_min(c + 5, x); \
    atomic_fetch_max_explicit(c + 6, x, memory_order_acq_rel); \
    T seen = atomic_load_explicit(c + 7, memory_order_acquire, SCOPE); \
    while (!atomic_compare_exchange_weak_explicit(c + 7, &seen, seen + x, memory_order_acq_rel, \
                                                  memory_order_acquire, SCOPE)) {} \
    while (!atomic_compare_exchange_strong(c + 8, &seen, seen ^ x)) {} \
    atomic_fetch_add(c + 9, atomic_exchange_explicit(c + 10, x, memory_order_acq_rel, SCOPE))

// The same, with the functions of the extensions.
#define OLD_OPERATIONS(T, c, x) \
    atom_add(c, x), atom_inc(c), atom_dec(c), atom_sub(c + 1, x); \
    atom_or(c + 2, (T)1 << (x & 7) * 9), atom_and(c + 3, ~((T)1 << (x & 7) * 9)); \
    atom_xor(c + 4, x), atom_min(c + 5, x), atom_max(c + 6, x); \
    for (T seen = 0, old; (old = atom_cmpxchg(c + 7, seen, seen + x)) != seen;) seen = old; \
    for (T seen = 1, old; (old = atom_cmpxchg(c + 8, seen, seen ^ x)) != seen;) seen = old; \
    atom_add(c + 9, atom_xchg(c + 10, x))

#define CELLS 11

#define KERNELS(NAME, T, CELL, IN_GLOBAL, IN_LOCAL) \
    kernel void global_##NAME(global CELL *c, global const T *in) { \
        T x = in[get_global_id(0)]; \
        if (get_global_id(0) % 3 != 0) { IN_GLOBAL; } \
    } \
    kernel void local_##NAME(global T *cells, global const T *in) { \
        local CELL c[CELLS]; \
        uint id = get_local_id(0); \
        T x = in[id]; \
        if (id < CELLS) ((local T *)c)[id] = cells[id]; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        if (id % 3 != 0) { IN_LOCAL; } \
        barrier(CLK_LOCAL_MEM_FENCE); \
        if (id < CELLS) cells[id] = ((local T *)c)[id]; \
    }
#define ORDERED(T) \
    KERNELS(T, T, atomic_##T, OPERATIONS(T, c, x, memory_scope_device), OPERATIONS(T, c, x, memory_scope_work_group))
#define OLD(T) KERNELS(T, T, T, OLD_OPERATIONS(T, c, x), OLD_OPERATIONS(T, c, x))

#if defined(WIDE) || defined(WIDE_AND_OLD)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#if defined(WIDE_AND_OLD)
OLD(long) OLD(ulong)

// Tickets that carry into the upper half.
kernel void tickets(global ulong2 *out, global ulong *far) {
    local ulong near;
    if (get_local_id(0) == 0)
        near = 0xfffffff0;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = (ulong2)(atom_inc(far), atom_inc(&near));
}
#elif defined(WIDE)
ORDERED(long) ORDERED(ulong)
#else
ORDERED(int) ORDERED(uint)

kernel void swap_floats(global float2 *out, global atomic_float *cells) {
    global atomic_float *own = cells + get_global_id(0);
    float old = atomic_exchange(own, atomic_load(own) + 0.5f);
    out[get_global_id(0)] = (float2)(old, atomic_load_explicit(own, memory_order_acquire));
    atomic_store_explicit(own, -old, memory_order_release);
}

// Work-items in different groups pair up. Each tells its value, and then looks for the other's.
kernel void tell(global uint *out, global uint *values, global atomic_uint *told) {
    uint id = get_global_id(0), other = get_global_size(0) - 1 - id;
    values[id] = 1000 + id;
    atomic_store(&told[id], 1u);
    out[id] = atomic_load(&told[other]) ? values[other] : 0;
}

// The first work-item of each group adds to a total, under a lock.
kernel void lock(global uint *total, global atomic_flag *is_held) {
    if (get_local_id(0) != 0)
        return;
    while (atomic_flag_test_and_set_explicit(is_held, memory_order_acquire, memory_scope_device)) {}
    *total += get_group_id(0);
    atomic_flag_clear_explicit(is_held, memory_order_release, memory_scope_device);
}

// The last group to finish sums what all have written.
#define LAST_SUMS(NAME, SCOPE) \
    kernel void NAME(global uint *parts, global atomic_uint *done) { \
        parts[get_global_id(0)] = get_global_id(0); \
        work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device); \
        if (get_local_id(0) != 0) return; \
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, SCOPE); \
        if (atomic_fetch_add_explicit(done, 1u, memory_order_relaxed, SCOPE) + 1 < get_num_groups(0)) return; \
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, SCOPE); \
        for (uint i = 1; i < get_global_size(0); i++) parts[0] += parts[i]; \
    }
LAST_SUMS(last_sums, memory_scope_device)
#ifdef __opencl_c_atomic_scope_all_devices
LAST_SUMS(last_of_all_devices_sums, memory_scope_all_svm_devices)
#endif
#endif
