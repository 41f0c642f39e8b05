#define ID get_global_id(0)

// Each tells whether it succeeded.
kernel void put(global int *out, write_only pipe uint to, uint first) {
    uint value = first + ID;
    out[ID] = write_pipe(to, &value) == 0;
}

kernel void take(global uint *out, read_only pipe uint from) {
    if (read_pipe(from, &out[ID]) != 0)
        out[ID] = 0;
}

kernel void measure(global uint4 *out, read_only pipe uint from, write_only pipe uint to) {
    *out = (uint4)(get_pipe_num_packets(from), get_pipe_max_packets(from), get_pipe_num_packets(to),
                   get_pipe_max_packets(to));
}

// A reservation's members take turns to fill it, from its end. Its packets then count up from
// `first` and the first member's id.
#define RESERVING(NAME, PREFIX, LANE, LANES) \
    kernel void put_##NAME(global int *out, write_only pipe uint to, uint first) { \
        reserve_id_t id = PREFIX##reserve_write_pipe(to, 3 * LANES); \
        out[ID] = is_valid_reserve_id(id); \
        if (!is_valid_reserve_id(id)) return; \
        for (int turn = 2; turn >= 0; turn--) { \
            uint index = turn * LANES + LANE, value = first + 3 * (ID - LANE) + index; \
            out[ID] &= write_pipe(to, id, index, &value) == 0; \
        } \
        PREFIX##commit_write_pipe(to, id); \
    } \
    kernel void take_##NAME(global uint (*out)[3], read_only pipe uint from) { \
        reserve_id_t id = PREFIX##reserve_read_pipe(from, 3 * LANES); \
        out[ID][0] = out[ID][1] = out[ID][2] = 0; \
        if (!is_valid_reserve_id(id)) return; \
        for (int turn = 2; turn >= 0; turn--) \
            read_pipe(from, id, 3 * LANE + turn, &out[ID][turn]); \
        PREFIX##commit_read_pipe(from, id); \
    }
RESERVING(alone, , 0, 1)
RESERVING(by_work_group, work_group_, get_local_id(0), get_local_size(0))
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
RESERVING(by_sub_group, sub_group_, get_sub_group_local_id(), get_sub_group_size())
#endif

// Sends each work-item's packet from local memory, and receives one in private memory.
#define RELAY(NAME, T) \
    kernel void send_##NAME(global const T *in, write_only pipe T to) { \
        local T staged[5]; \
        staged[ID] = in[ID]; \
        write_pipe(to, &staged[ID]); \
    } \
    kernel void receive_##NAME(global T *out, read_only pipe T from) { \
        T packet; \
        if (read_pipe(from, &packet) == 0) out[ID] = packet; \
    }
typedef struct { uchar bytes[7]; } Odd;
typedef struct { uint words[LARGEST / 4]; } Largest;
RELAY(char, char) RELAY(odd, Odd) RELAY(vector, long4) RELAY(largest, Largest)
