// Explicit conversions. The library is compiled so that casts from floats saturate.

#include "libocl.h"

// The first float beyond the range of an integer type.
#define BEYOND(T) (2.0f * (float)(MAX_OF(T) / 2 + 1))

#define INTEGER_TO_INTEGER(FROM, TO, MODE) \
    BUILTIN TO convert_##TO##MODE(FROM x) { return x; } \
    BUILTIN TO convert_##TO##_sat##MODE(FROM x) { \
        const FROM low = (long)MIN_OF(TO) > (long)MIN_OF(FROM) ? MIN_OF(TO) : MIN_OF(FROM); \
        const FROM high = (ulong)MAX_OF(TO) < (ulong)MAX_OF(FROM) ? MAX_OF(TO) : MAX_OF(FROM); \
        return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high); \
    }

#define FLOAT_TO_INTEGER(FROM, TO, MODE, ROUND) \
    BUILTIN TO convert_##TO##MODE(FROM x) { return ROUND(x); } \
    BUILTIN TO convert_##TO##_sat##MODE(FROM x) { return ROUND(x); }

#define TO_INTEGER_IN_MODE(TO, MODE, ROUND) \
    EACH_INTEGER(INTEGER_TO_INTEGER, TO, MODE) EACH_FLOAT(FLOAT_TO_INTEGER, TO, MODE, ROUND)

#define TO_INTEGER(TO, ...) \
    TO_INTEGER_IN_MODE(TO, , ) \
    TO_INTEGER_IN_MODE(TO, _rtz, ) \
    TO_INTEGER_IN_MODE(TO, _rte, __builtin_elementwise_rint) \
    TO_INTEGER_IN_MODE(TO, _rtp, __builtin_elementwise_ceil) \
    TO_INTEGER_IN_MODE(TO, _rtn, __builtin_elementwise_floor)
EACH_INTEGER_WITH_SIGNS(TO_INTEGER)

// The next float away from zero for a step of 1, or towards it for -1.
HELPER half stepped(half x, int step) { return as_half((short)(as_short(x) + step)); }
HELPER float stepped(float x, int step) { return as_float(as_int(x) + step); }
HELPER double stepped(double x, int step) { return as_double(as_long(x) + step); }

// Directed rounding corrects the nearest float, when that lies on the wrong side.
#define TO_FLOAT(FROM, TO, IS_BELOW, IS_ABOVE) \
    BUILTIN TO convert_##TO(FROM x) { return x; } \
    BUILTIN TO convert_##TO##_rte(FROM x) { return x; } \
    BUILTIN TO convert_##TO##_rtp(FROM x) { \
        TO nearest = x; \
        return stepped(nearest, IS_BELOW ? (x < 0 ? -1 : 1) : 0); \
    } \
    BUILTIN TO convert_##TO##_rtn(FROM x) { \
        TO nearest = x; \
        return stepped(nearest, IS_ABOVE ? (x < 0 ? 1 : -1) : 0); \
    } \
    BUILTIN TO convert_##TO##_rtz(FROM x) { \
        TO nearest = x; \
        return stepped(nearest, (x < 0 ? IS_BELOW : IS_ABOVE) ? -1 : 0); \
    }

#define INTEGER_TO_FLOAT(FROM, TO, DIGITS) \
    TO_FLOAT(FROM, TO, (BITS(FROM) > DIGITS && nearest < BEYOND(FROM) && (FROM)nearest < x), \
             (BITS(FROM) > DIGITS && (nearest >= BEYOND(FROM) || (FROM)nearest > x)))
EACH_INTEGER(INTEGER_TO_FLOAT, float, FLT_MANT_DIG)
EACH_INTEGER(INTEGER_TO_FLOAT, double, DBL_MANT_DIG)

TO_FLOAT(half, half, false, false)
TO_FLOAT(half, float, false, false)
TO_FLOAT(half, double, false, false)
TO_FLOAT(float, half, nearest < x, nearest > x)
TO_FLOAT(double, half, nearest < x, nearest > x)
TO_FLOAT(float, float, false, false)
TO_FLOAT(float, double, false, false)
TO_FLOAT(double, double, false, false)
TO_FLOAT(double, float, nearest < x, nearest > x)

// Two roundings in one direction are as good as one.
#define THROUGH_FLOAT(FROM, MODE) \
    BUILTIN half convert_half##MODE(FROM x) { return convert_half##MODE(convert_float##MODE(x)); }
EACH_INTEGER(THROUGH_FLOAT, ) EACH_INTEGER(THROUGH_FLOAT, _rte) EACH_INTEGER(THROUGH_FLOAT, _rtz)
EACH_INTEGER(THROUGH_FLOAT, _rtp) EACH_INTEGER(THROUGH_FLOAT, _rtn)
