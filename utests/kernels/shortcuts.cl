// Shapes of code for which a compiler has a faster way than the plain one.

kernel void stray_reads(global uint4 *out, global const uint *in, int back) {
    int at = get_global_id(0) - back;
    out[get_global_id(0)] = (uint4)(in[at], in[at + 1], in[at + 2], in[at + 3]);
}

kernel void stray_writes(global uint *out, int back) {
    int at = get_global_id(0) * 4 - back;
    for (int i = 0; i < 4; i++)
        out[at + i] = at + i + 100;
}

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void stray_wide_atomics(global ulong *sums, int back) {
    atom_add(sums + (int)get_global_id(0) - back, 1UL << 40);
}
#endif

kernel void unaligned_byte_vectors(global uchar *out, global const uchar *in, uint from, uint to) {
    uint i = get_global_id(0);
    vstore16(vload16(0, in + from + 23 * i), 0, out + to + 23 * i);
    vstore4(vload4(0, in + from + 23 * i + 16), 0, out + to + 23 * i + 16);
    vstore3(vload3(0, in + from + 23 * i + 20), 0, out + to + 23 * i + 20);
}

kernel void neighbouring_bytes(global uchar *out, global const uchar *in) {
    uint i = get_global_id(0) * 8;
    uchar a = in[i], b = in[i + 1], c = in[i + 2], d = in[i + 6], e = in[i + 7];
    out[i] = e, out[i + 1] = d, out[i + 2] = c, out[i + 3] = b;
    out[i + 4] = a, out[i + 5] = a ^ b, out[i + 6] = c + d;
}

// `count` is 7, which the compiler does not know.
#define SMALL_ARRAY(type) \
    kernel void small_array_of_##type(global uint *out, global const uint *in, uint count) { \
        type cells[7]; \
        uint x = in[get_global_id(0)], hash = 0; \
        for (uint i = 0; i < count; i++) \
            cells[i] = x >> i; \
        if (x & 64) \
            cells[x % 7] += cells[x / 7 % 7]; \
        cells[2] ^= cells[count - 1]; \
        for (uint i = 0; i < count; i++) \
            hash = hash * 31 + cells[i]; \
        out[get_global_id(0)] = hash; \
    }
SMALL_ARRAY(uchar)
SMALL_ARRAY(ushort)
SMALL_ARRAY(uint)

// `count` is 70.
kernel void stray_private_writes(global uint *out, uint count, int far) {
    uint cells[4], id = get_global_id(0), kept = id * 3;
    for (uint i = 0; i < count; i++)
        cells[i * far] = ~0;
    out[id] = kept + (cells[count - 70] != ~0);
}

// Each work-item that takes part reserves a stretch from each end of a range.
kernel void reservations(global uint2 *starts, global uint *ends, global const uint *lengths) {
    uint length = lengths[get_global_id(0)];
    uint2 start = 0;
    if (length % 3)
        start = (uint2)(atomic_add(ends, length), atomic_sub(ends + 1, length) - length);
    starts[get_global_id(0)] = start;
}

kernel void narrow_chains(global int4 *out, global const short4 *in, uint rounds) {
    short4 v = in[get_global_id(0)];
    char4 c = convert_char4(v);
    ushort sum = 0;
    short least = v.x;
    for (uint i = 0; i < rounds; i++) {
        sum += abs_diff((uchar)c.x, (uchar)c.y) * (ushort)v.z - c.w;
        least = min(least, (short)(v.y >> 3 < c.z ? v.w : sum));
    }
    out[get_global_id(0)] = (int4)(sum, least, -c.x - v.y, ((uchar)c.z * 77 + (uchar)c.w * 150) / 227);
}

// Lanes leave the search in different rounds. The product wraps round to the item's id.
kernel void searched_private_array(global uint *out, global const uint *in) {
    uint cells[8] = {1, 2, 3, 4, 5, 6, 7, 8}, x = in[get_global_id(0)], i = 0;
    while (cells[i] != x % 8 + 1)
        i++;
    cells[i] = x;
    out[get_global_id(0)] = cells[x / 8 % 8] + cells[in[get_global_id(0) + 8] * 3];
}

kernel void stray_bit_field(global uint *out, global const uint *in, global const uchar *fields) {
    int at = (int)((uint)fields[get_global_id(0)] << 28) >> 28;
    out[get_global_id(0)] = in[at] + in[at + 1];
}

// `unused` and `cells` are one buffer, and `choices` are all set.
kernel void chosen_restrict_pointer(global uint *out, global uint *restrict unused,
                                    global uint *restrict cells, global const uint *restrict choices) {
    uint id = get_global_id(0);
    (choices[id] ? cells : unused)[id] = id + 7;
    out[id] = cells[id];
}
