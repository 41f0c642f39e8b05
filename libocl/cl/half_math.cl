// Math, common and geometric functions of halves. Those of floats are far more exact than a half
// can show, so nearly all are theirs, rounded.

#include "libocl.h"

#define UNARY(NAME) \
    BUILTIN float NAME(float); \
    BUILTIN half NAME(half x) { return NAME((float)x); }
#define BINARY(NAME) \
    BUILTIN float NAME(float, float); \
    BUILTIN half NAME(half x, half y) { return NAME((float)x, (float)y); }
#define TERNARY(NAME) \
    BUILTIN float NAME(float, float, float); \
    BUILTIN half NAME(half x, half y, half z) { return NAME((float)x, (float)y, (float)z); }
#define WITH_INT(NAME) \
    BUILTIN float NAME(float, int); \
    BUILTIN half NAME(half x, int n) { return NAME((float)x, n); }
UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan)
UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi)
UNARY(degrees) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(floor)
UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(radians)
UNARY(rint) UNARY(round) UNARY(rsqrt) UNARY(sign) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt)
UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(atan2pi) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod)
BINARY(hypot) BINARY(max) BINARY(maxmag) BINARY(min) BINARY(minmag) BINARY(pow) BINARY(powr)
BINARY(remainder) BINARY(step)
TERNARY(clamp) TERNARY(mix) TERNARY(smoothstep)
WITH_INT(ldexp) WITH_INT(pown) WITH_INT(rootn)

BUILTIN int ilogb(float);
BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half fabs(half x) { return __builtin_elementwise_abs(x); }
BUILTIN half nan(ushort code) { return as_half((ushort)(code | 0x7e00)); }

BUILTIN half fma(half a, half b, half c) { return __builtin_elementwise_fma(a, b, c); }
BUILTIN half mad(half a, half b, half c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

BUILTIN half nextafter(half x, half y) {
    short step = (x < y) == (x < 0) ? -1 : 1;
    half next = x == 0 ? copysign(as_half((short)1), y) : as_half((short)(as_short(x) + step));
    return x < y || x > y ? next : x == y ? y : (half)NAN;
}

BUILTIN float frexp(float, private int *), lgamma_r(float, private int *);
BUILTIN float remquo(float, float, private int *);
BUILTIN float modf(float, private float *), sincos(float, private float *);
BUILTIN float fract(float, private float *);

#define SECOND(T, CALL) \
    T own; \
    float first = CALL; \
    *second = own
#define WITH_SECOND_RESULT(SPACE, ...) \
    BUILTIN half frexp(half x, SPACE int *second) { SECOND(int, frexp((float)x, &own)); return first; } \
    BUILTIN half modf(half x, SPACE half *second) { SECOND(float, modf((float)x, &own)); return first; } \
    BUILTIN half sincos(half x, SPACE half *second) { \
        SECOND(float, sincos((float)x, &own)); \
        return first; \
    } \
    BUILTIN half lgamma_r(half x, SPACE int *second) { \
        SECOND(int, lgamma_r((float)x, &own)); \
        return first; \
    } \
    BUILTIN half remquo(half x, half y, SPACE int *second) { \
        SECOND(int, remquo((float)x, (float)y, &own)); \
        return first; \
    } \
    BUILTIN half fract(half x, SPACE half *second) { \
        SECOND(float, fract((float)x, &own)); \
        return first > 0x1.ffcp-1f ? 0x1.ffcp-1f : first; \
    }
EACH_WRITABLE_SPACE(WITH_SECOND_RESULT)

#define GEOMETRIC(N) \
    BUILTIN float dot(float##N, float##N), length(float##N); \
    BUILTIN float##N normalize(float##N); \
    BUILTIN half dot(half##N a, half##N b) { return dot(convert_float##N(a), convert_float##N(b)); } \
    BUILTIN half length(half##N v) { return length(convert_float##N(v)); } \
    BUILTIN half distance(half##N a, half##N b) { \
        return length(convert_float##N(a) - convert_float##N(b)); \
    } \
    BUILTIN half##N normalize(half##N v) { return convert_half##N(normalize(convert_float##N(v))); }
GEOMETRIC() GEOMETRIC(2) GEOMETRIC(3) GEOMETRIC(4)

#define CROSS(N) \
    BUILTIN float##N cross(float##N, float##N); \
    BUILTIN half##N cross(half##N a, half##N b) { \
        return convert_half##N(cross(convert_float##N(a), convert_float##N(b))); \
    }
CROSS(3) CROSS(4)
