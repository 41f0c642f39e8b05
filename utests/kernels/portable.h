// A portable case is a function of `a` and `b` that is both C and OpenCL C. The host's C compiler
// builds it too, for the expected results. NOTE(x) leaves a trace in memory, which shows the path
// taken and keeps a compiler from flattening the branches.
//
// PORTABLE_ONCE runs the function with a per-lane `a` and a uniform `b`. PORTABLE also runs it with
// the other three mixes, and with uniform arguments in only some lanes.

#define NOTE(x) (*trace = *trace * 31 + (uint)(x))

#ifdef __OPENCL_VERSION__

#define FUNCTION(name) static __attribute__((always_inline)) \
    uint name##_function(uint a, uint b, volatile global uint *trace)
#define CALL(name, mix, a, b) { \
    global uint *slot = out + 2 * (mix * get_global_size(0) + get_global_id(0)); \
    slot[0] = name##_function(a, b, slot + 1); \
}
#define KERNEL(name, other_mixes) \
    FUNCTION(name); \
    kernel void name(global uint *out, global const uint2 *inputs) { \
        uint2 lane = inputs[get_global_id(0)], group = inputs[get_group_id(0)]; \
        CALL(name, 0, lane.x, group.y) \
        other_mixes \
    } \
    FUNCTION(name)
#define PORTABLE_ONCE(name) KERNEL(name, )
#define PORTABLE(name) KERNEL(name, \
    CALL(name, 1, lane.x, lane.y) \
    CALL(name, 2, group.x, lane.y) \
    CALL(name, 3, group.x, group.y) \
    if (lane.x & 16) CALL(name, 4, group.y, group.x))

#else

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define constant const
#define global
#define PORTABLE(name) uint portable_##name(uint a, uint b, uint *trace)
#define PORTABLE_ONCE PORTABLE

#endif
