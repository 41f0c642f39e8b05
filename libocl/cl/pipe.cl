// Pipes. A launch only reads one or only writes it, and others see that once the launch has ended.

#include "lanes.h"

// As `runtime/src/core/pipe.rs` makes it. The slots, a power of two, come 128 bytes in.
typedef struct {
    uint capacity, slot_mask;
    // For the readers and then the writers: how many packets they may take, and the next one's number.
    volatile int supply[2];
    volatile uint next[2];
} Pipe;

enum { READ, WRITE };

PRIMITIVE global Pipe *__gen_cast_read_pipe(read_only pipe int), *__gen_cast_write_pipe(write_only pipe int);
PRIMITIVE reserve_id_t __gen_cast_to_reservation(ulong);
PRIMITIVE ulong __gen_cast_reservation(reserve_id_t);

// A reservation is its first packet's number, and in the upper half how many it has.
#define REFUSED ULONG_MAX

// One packet can be taken on trust: the supply goes below zero only while there is none.
HELPER bool take(volatile global int *supply, uint count) {
    if (count == 1) {
        bool has_one = __sync_fetch_and_sub(supply, 1) > 0;
        if (!has_one)
            __sync_fetch_and_add(supply, 1);
        return has_one;
    }
    for (int seen = *supply, found; (uint)MAX(seen, 0) >= count; seen = found)
        if ((found = __sync_val_compare_and_swap(supply, seen, seen - count)) == seen)
            return true;
    return false;
}

HELPER ulong reserve(global Pipe *p, int side, uint count) {
    if (!take(&p->supply[side], count))
        return REFUSED;
    __sync_fetch_and_add(&p->supply[!side], count);
    return upsample(count, __sync_fetch_and_add(&p->next[side], count));
}

#define MOVE(T) \
    for (uint i = 0; i < size / sizeof(T); i++) \
        if (side == READ) \
            ((generic T *)packet)[i] = ((global T *)slot)[i]; \
        else \
            ((global T *)slot)[i] = ((generic T *)packet)[i]

HELPER int move(global Pipe *p, int side, ulong reservation, uint index, generic void *packet,
                uint size, uint alignment) {
    if (reservation == REFUSED || index >= reservation >> 32)
        return -1;
    global uchar *slot = (global uchar *)p + 128 + (((uint)reservation + index) & p->slot_mask) * size;
    if (alignment % 4 == 0) {
        MOVE(uint);
    } else {
        MOVE(uchar);
    }
    return 0;
}

BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return __gen_cast_reservation(id) != REFUSED; }

// Clang calls these, and adds each packet's size and alignment.
#define PACKET uint size, uint alignment
#define END(VERB, SIDE, SUFFIX) \
    int __##VERB##_pipe_2(VERB##_only pipe int pipe_, generic void *packet, PACKET) { \
        global Pipe *p = __gen_cast_##VERB##_pipe(pipe_); \
        return move(p, SIDE, reserve(p, SIDE, 1), 0, packet, size, alignment); \
    } \
    int __##VERB##_pipe_4(VERB##_only pipe int p, reserve_id_t id, uint index, generic void *packet, PACKET) { \
        return move(__gen_cast_##VERB##_pipe(p), SIDE, __gen_cast_reservation(id), index, packet, size, alignment); \
    } \
    reserve_id_t __reserve_##VERB##_pipe(VERB##_only pipe int p, uint count, PACKET) { \
        return __gen_cast_to_reservation(reserve(__gen_cast_##VERB##_pipe(p), SIDE, count)); \
    } \
    reserve_id_t __sub_group_reserve_##VERB##_pipe(VERB##_only pipe int p, uint count, PACKET) { \
        ulong made = __gen_lane() == 0 ? reserve(__gen_cast_##VERB##_pipe(p), SIDE, count) : 0; \
        return __gen_cast_to_reservation(from_lane(made, 0)); \
    } \
    reserve_id_t __work_group_reserve_##VERB##_pipe(VERB##_only pipe int p, uint count, PACKET) { \
        ulong made = get_local_linear_id() == 0 ? reserve(__gen_cast_##VERB##_pipe(p), SIDE, count) : 0; \
        return __gen_cast_to_reservation(work_group_broadcast(made, 0)); \
    } \
    void __commit_##VERB##_pipe(VERB##_only pipe int p, reserve_id_t id, PACKET) {} \
    void __sub_group_commit_##VERB##_pipe(VERB##_only pipe int p, reserve_id_t id, PACKET) {} \
    void __work_group_commit_##VERB##_pipe(VERB##_only pipe int p, reserve_id_t id, PACKET) {} \
    uint __get_pipe_num_packets_##SUFFIX(VERB##_only pipe int p, PACKET) { \
        return MAX(__gen_cast_##VERB##_pipe(p)->supply[READ], 0); \
    } \
    uint __get_pipe_max_packets_##SUFFIX(VERB##_only pipe int p, PACKET) { \
        return __gen_cast_##VERB##_pipe(p)->capacity; \
    }
END(read, READ, ro)
END(write, WRITE, wo)
