// What the lanes of a thread, which is a sub-group, can do together.

#include "libocl.h"

PRIMITIVE uint __gen_lane(void), __gen_width(void);
// The width, in a kernel that is then SIMD8 if it can be.
PRIMITIVE uint __gen_narrow_width(void);
// A bit for each running lane in which the condition holds.
PRIMITIVE uint __gen_ballot(bool);
// The value that a running lane has. The lane is taken modulo the width.
PRIMITIVE uint __gen_shuffle(uint value, uint lane);

HELPER uint running(void) { return __gen_ballot(true); }
HELPER uint lowest(uint lanes) { return __builtin_ctzg(lanes, 32); }
// -1 if there is none.
HELPER int highest(uint lanes) { return 31 - __builtin_clzg(lanes, 32); }
HELPER uint below(uint lane) { return (1u << lane) - 1; }

#define FROM_LANE(T, BITS) \
    HELPER T from_lane(T x, uint lane) { return as_##T((BITS)__gen_shuffle(as_##BITS(x), lane)); }
#define WIDE_FROM_LANE(T) \
    HELPER T from_lane(T x, uint lane) { \
        return as_##T((uint2)(from_lane(as_uint2(x).x, lane), from_lane(as_uint2(x).y, lane))); \
    }
FROM_LANE(char, uchar) FROM_LANE(uchar, uchar) FROM_LANE(short, ushort) FROM_LANE(ushort, ushort)
FROM_LANE(half, ushort) FROM_LANE(int, uint) FROM_LANE(uint, uint) FROM_LANE(float, uint)
WIDE_FROM_LANE(long) WIDE_FROM_LANE(ulong) WIDE_FROM_LANE(double)

// The distances of a scan's steps.
#define FOR_STEPS(distance) \
    _Pragma("unroll") for (uint distance = 1; distance <= 16; distance *= 2) \
        if (distance < __gen_width())

// Each list calls F(type, name, operation, identity).
#define ADD(a, b) a + b
#define MIN(a, b) __builtin_elementwise_min(a, b)
#define MAX(a, b) __builtin_elementwise_max(a, b)
#define INTEGER_OPERATIONS(T, F) F(T, add, ADD, 0) F(T, min, MIN, MAX_OF(T)) F(T, max, MAX, MIN_OF(T))
#define FLOAT_OPERATIONS(T, F) F(T, add, ADD, 0) F(T, min, MIN, INFINITY) F(T, max, MAX, -INFINITY)
#define EACH_OPERATION(F) EACH_INTEGER(INTEGER_OPERATIONS, F) EACH_FLOAT(FLOAT_OPERATIONS, F)
