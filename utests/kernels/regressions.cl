// Literals without an f suffix are doubles if the device has them, and floats if not.
kernel void unsuffixed_literals(global float *out, global const float *in) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = x < 0 ? 0.3 * x : x / 1.7 + 0.01;
}

// The records are 13 bytes long, so their 64-bit fields have every misalignment.
typedef struct __attribute__((packed)) { uchar tag; long sum; int count; } record;

#define SCAN(records, fence) \
    int i = get_local_id(0); \
    record mine = {i, in[i], 1}; \
    for (int gap = 1; gap < 8; gap *= 2) { \
        records[i] = mine; \
        barrier(fence); \
        if (i >= gap) { \
            mine.sum += records[i - gap].sum; \
            mine.count += records[i - gap].count; \
        } \
        barrier(fence); \
    } \
    out[i] = (long2)(mine.sum, mine.count * 1000 + mine.tag);

kernel void scan_in_local(global long2 *out, global const long *in, local record *records) {
    SCAN(records, CLK_LOCAL_MEM_FENCE)
}

kernel void scan_in_global(global long2 *out, global const long *in, global record *records) {
    SCAN(records, CLK_GLOBAL_MEM_FENCE)
}

kernel void count_items(global uint *totals) {
    size_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        index = index * get_global_size(axis) + get_global_id(axis);
        if (get_local_size(axis) * get_num_groups(axis) != get_global_size(axis)) atomic_inc(totals + 2);
    }
    atomic_inc(totals);
    atomic_add(totals + 1, (uint)index);
}

// Each work-item sums the elements from its own on that lie within the buffer, but loads 4 or 16.
#define OVERHANG(name, space, type) \
    kernel void name(global ulong2 *out, space const type *in, uint length) { \
        uint at = get_global_id(0); \
        ulong4 few = convert_ulong4(vload4(0, in + at)); \
        ulong16 many = convert_ulong16(vload16(0, in + at)); \
        few = (ulong4)(0, 1, 2, 3) < length - at ? few : 0; \
        many = (ulong16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) < length - at ? many : 0; \
        ulong4 quarters = many.lo.lo + many.lo.hi + many.hi.lo + many.hi.hi; \
        out[at] = (ulong2)(few.x + few.y + few.z + few.w, quarters.x + quarters.y + quarters.z + quarters.w); \
    }
OVERHANG(overhanging_bytes, global, uchar)
OVERHANG(overhanging_constant_bytes, constant, uchar)
OVERHANG(overhanging_shorts, global, ushort)
OVERHANG(overhanging_words, global, uint)

// The array's address is known beyond the barrier, so it must be filled, though nothing reads it.
kernel void unread_private_array(global uint *out) {
    local ulong addresses[32];
    ulong unread[3] = {get_global_id(0), get_global_id(1), get_global_id(2)};
    uint id = get_local_id(0);
    addresses[id] = (ulong)unread;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = id + addresses[31 - id] % sizeof(ulong);
}
