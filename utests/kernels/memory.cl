#define ID get_global_id(0)

typedef struct __attribute__((packed)) { uchar tag; ushort small; uint word; ulong wide; float real; } tight;
typedef struct { char tag; long wide; short3 triple; uchar bytes[5]; float real; } padded;

kernel void reinterpret(global uint4 *out, global const uint4 *in) {
    uint4 x = in[ID];
    uchar16 bytes = as_uchar16(x).s123456789abcdef0;
    ushort8 halves = as_ushort8(bytes);
    halves.odd = as_ushort4(as_ulong2(x).y);
    out[ID] = as_uint4(as_ulong2(halves).yx);
}

// Neighbouring work-items share a dword.
kernel void narrow_stores(global uchar *bytes, global ushort *halves) {
    if (ID % 3 != 1) bytes[ID] = ID * 7;
    if (ID % 5 != 2) halves[ID] = ID * 777;
}

kernel void packed_structs(global tight *out, global const tight *in) {
    local tight staged[32];
    size_t lane = get_local_id(0);
    staged[lane] = in[ID];
    staged[lane].wide += staged[lane].word;
    barrier(CLK_LOCAL_MEM_FENCE);
    tight other = staged[31 - lane];
    other.small ^= other.tag;
    out[ID] = other;
    out[ID].word = in[get_group_id(0)].wide >> 8;
}

kernel void unaligned_vectors(global uchar *out, global const uchar *in, uint skew) {
    global uchar *to = out + 31 * ID + skew;
    global const uchar *from = in + 5 * ID + skew;
    vstore16(vload16(0, from), 0, to);
    vstore8(vload8(0, from + 16), 0, to + 16);
    vstore4(vload4(0, in + skew), 0, to + 24);
    vstore3(vload3(0, from + 24), 0, to + 28);
}

kernel void by_value(global long *out, char c, padded p, ushort s, long l, uchar3 v, tight t, float f) {
    long fields[] = {c, p.tag, p.wide, p.triple.z, p.bytes[ID % 5], p.real, s, l, v.x, v.z,
                     t.tag, t.small, t.word, t.wide, t.real, f};
    out[ID] = fields[ID % 16];
}

typedef struct { uint words[200]; } large;

kernel void large_value(global uint *out, large value, uint at) {
    out[ID] = value.words[ID * 7 % 200] ^ value.words[at] ^ value.words[199];
}

// Too many values for sixteen lanes, and on Bay Trail too many arguments for eight.
typedef struct { uint words[250]; } largest;

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void largest_value(global uint *out, largest value) {
    uint kept[60], sum = 0;
#pragma unroll
    for (uint i = 0; i < 60; i++) kept[i] = out[(ID + i) % 256];
    barrier(CLK_GLOBAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < 250; i++) sum = (sum ^ value.words[i]) + kept[i % 60];
    out[ID] = sum;
}

kernel void chosen_buffer(global uint *a, global uint *b, global const uint *c, uint flip) {
    global uint *to = (ID % 3 == 0) != flip ? a : b;
    global const uint *from = flip ? c + 64 : c;
    to[ID] = from[ID];
}

kernel void swapped_buffers(global uint *a, global uint *b) {
    global uint *from = a + ID, *to = b + ID;
    for (uint trip = 0; trip < ID % 5; trip++) {
        *to += *from;
        global uint *held = from; from = to; to = held;
    }
}

kernel void stored_pointers(global uint *out, global const uint *a, global const uint *b, global ulong *slots) {
    global const uint *local shared[16];
    size_t lane = get_local_id(0);
    shared[lane] = (ID & 1 ? a : b) + ID;
    slots[ID] = (uintptr_t)((ID & 2 ? a : b) + ID);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    global const uint *mine[2] = {shared[15 - lane], (global const uint *)slots[ID ^ 3]};
    out[ID] = *mine[ID >> 2 & 1];
}

kernel void pointer_arithmetic(global int *out, global const int *in, global const int *missing, int back) {
    global const int *end = in + get_global_size(0), *p = end - 1 - ID;
    int sum = missing ? *missing : 1000 * (int)(end - p);
    for (global const int *q = p; q < end && q < p + 3; q++) sum += *q;
    out[ID] = sum + end[back] + (end + 1000)[-1001 - (long)ID] + (int)((uintptr_t)p % 16);
}

// The runtime passes one buffer twice.
kernel void aliased(global uint *a, global uint *b) {
    a[ID] = 1;
    b[ID] += ID;
    a[ID] *= 3;
    b[ID] += a[ID];
}

constant uint builtin_table[4] = {10, 20, 30, 40};

kernel void constant_buffers(global uint *out, constant uint *words, constant uchar *bytes, uint at) {
    constant uint *table = ID & 4 ? words : builtin_table;
    out[ID] = words[ID] + words[at] + bytes[ID + 1] + bytes[at] + table[ID % 4];
}

kernel void local_buffers(global ulong *out, local uchar *bytes, local ulong2 *pairs, local ushort *halves) {
    local uchar flags[3];
    local uint words[24];
    uint lane = get_local_id(0), other = 23 - lane;
    if (lane < 3) flags[lane] = lane + 1;
    bytes[lane] = ID;
    pairs[lane] = (ulong2)((ulong)ID << 40, 5);
    halves[lane] = ID * 3;
    words[lane] = ID << 16;
    barrier(CLK_LOCAL_MEM_FENCE);
    local uchar *chosen = lane & 1 ? bytes + other : flags + lane % 3;
    out[ID] = *chosen + pairs[other].x + pairs[0].y + halves[other] + words[other] + (uintptr_t)pairs % 16;
}

kernel void all_local_memory(global uint *out, local uint *words, uint count) {
    for (uint i = get_local_id(0); i < count; i += get_local_size(0)) words[i] = i + get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = 0;
    for (uint i = get_local_id(0); i < count; i += get_local_size(0)) sum += words[count - 1 - i];
    out[ID] = sum;
}

kernel void async_copies(global uint *out, global const uint *in) {
    local uint staged[50];
    size_t group = get_group_id(0);
    event_t done = async_work_group_strided_copy(staged, in + group, 50, 2, 0);
    wait_group_events(1, &done);
    staged[get_local_id(0)] += 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy(out + 50 * group, staged, 50, 0);
    wait_group_events(1, &done);
}

// One lane, which is not the first, stores to an address that all lanes agree on.
kernel void uniform_addresses(global uint *out, uint value) {
    local uint cell;
    size_t group = get_group_id(0);
    if (get_local_id(0) == 21) cell = ID;
    if (get_local_id(0) == 7) out[3 * group] = value;
    if (get_local_id(0) == value) out[3 * group + 1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 13) out[3 * group + 2] = cell;
}

// The arguments overlap, and the pointers go through memory.
kernel void overlapping_vectors(global uint4 *out, global const uint *head, global const uint *whole) {
    out[ID] = vload4(0, ID & 1 ? whole + 30 : head);
}

kernel void overlapping_counters(global uint *part, global uint *whole, global uint *again, global uint *missing) {
    global uint *volatile places[] = {part, whole, again, missing};
    atomic_inc(places[ID % 3] + ID / 3 % 2 * (ID % 3 ? 255 : 1));
}
