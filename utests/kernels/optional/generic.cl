typedef struct {
    uchar byte, padding;
    ushort word;
    uint dword;
    ulong qword;
    uint4 vector;
} Record;

// A pointer to the work-item's own record, in the space that the host chose for it.
#define IN_THREE_SPACES(p) \
    local Record shared[32]; \
    uint id = get_global_id(0), space = spaces[id]; \
    Record own[2] = {records[id], records[id]}; \
    shared[get_local_id(0)] = records[id]; \
    Record *all[3] = {&records[id], &shared[get_local_id(0)], &own[id & 1]}, *p = all[space]

__attribute__((noinline)) void advance(Record *p) {
    p->vector = p->vector.yzwx + p->byte;
    p->byte += 1;
    p->word ^= p->dword;
    p->dword -= p->qword >> 32;
    p->qword *= 3;
}

kernel void change(global Record (*out)[3], global Record *records, global const uint *spaces) {
    IN_THREE_SPACES(p);
    advance(p);
    // The next space gets a copy, and the third stays as it was.
    *all[(space + 1) % 3] = *p;
    out[id][0] = records[id];
    out[id][1] = shared[get_local_id(0)];
    out[id][2] = own[id & 1];
}

uint spaces_of(const void *p) {
    return (to_global(p) != NULL) | (to_local(p) != NULL) << 1 | (to_private(p) != NULL) << 2;
}

kernel void identify(global uint8 *out, global Record *records, global const uint *spaces) {
    IN_THREE_SPACES(p);
    uint named = space == 0 ? to_global(p)->dword : space == 1 ? ((local Record *)p)->dword : to_private(p)->dword;
    Record *again = (Record *)(uintptr_t)p, *none = space == 1 ? (Record *)(local Record *)NULL : NULL;
    uint fence = space == 2 ? 1 : get_fence(p) & (space == 0 ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    out[id] = (uint8)(spaces_of(&p->word), named, again->word, p == all[1], (uchar *)&p->vector - &p->byte,
                      none == NULL && p != NULL, spaces_of(none), fence != 0);
}

// Pointers pass from one work-item to another, through local memory.
kernel void pass_on(global uint *out, global Record *records, global const uint *spaces) {
    local uint values[32];
    uint *local pointers[32];
    uint id = get_global_id(0), lane = get_local_id(0);
    values[lane] = id;
    pointers[lane] = spaces[id] == 0 ? (uint *)&records[id].dword : (uint *)&values[lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = *pointers[get_local_size(0) - 1 - lane];
}

kernel void built_ins(global uint8 *out, global Record *records, global const uint *spaces) {
    IN_THREE_SPACES(p);
    uint *words = (uint *)&p->vector;
    uint3 loaded = vload3(0, words + 1);
    float part = modf(id + 0.25f, (float *)words);
    frexp(id + 1.0f, (int *)words + 1);
    vstore_half((float)id, 5, (half *)words);
    vstore2((uchar2)(7, 8), 4, (uchar *)words);
    out[id] = (uint8)(loaded, 4 * part + vload_half(5, (half *)words), p->vector);
}

kernel void count(global uint2 *out, global atomic_uint *far, global const uint *spaces) {
    local atomic_uint near;
    if (get_local_id(0) == 0)
        atomic_init(&near, 0u);
    barrier(CLK_LOCAL_MEM_FENCE);
    far += get_group_id(0);
    atomic_uint *p = spaces[get_global_id(0)] == 0 ? (atomic_uint *)far : (atomic_uint *)&near;
    atomic_fetch_add_explicit(p, (uint)get_global_id(0), memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint sum = atomic_load_explicit(p, memory_order_relaxed, memory_scope_work_group), expected = 1;
    bool swapped = atomic_compare_exchange_strong_explicit(p, &expected, 0u, memory_order_relaxed,
                                                           memory_order_relaxed, memory_scope_work_group);
    out[get_global_id(0)] = (uint2)(sum, expected + swapped);
}
