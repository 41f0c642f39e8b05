// Geometric functions. A vector whose square would overflow or underflow is scaled first.

#include "math.h"

BUILTIN real dot(real a, real b) { return a * b; }
BUILTIN real length(real x) { return fabs(x); }
BUILTIN real normalize(real x) { return x == 0.0f || isnan(x) ? x : copysign(1.0f, x); }

BUILTIN REAL_N(3) cross(REAL_N(3) a, REAL_N(3) b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN REAL_N(4) cross(REAL_N(4) a, REAL_N(4) b) { return (REAL_N(4))(cross(a.xyz, b.xyz), 0.0f); }

#define OF_VECTORS(N) \
    BUILTIN real dot(REAL_N(N) a, REAL_N(N) b) { \
        real sum = a.x * b.x; \
        FOR_LANES(i, N - 1) sum = mad(a[i + 1], b[i + 1], sum); \
        return sum; \
    } \
    HELPER real largest_magnitude(REAL_N(N) v) { \
        real largest = fabs(v.x); \
        FOR_LANES(i, N - 1) largest = CLANG_BUILTIN(fmax)(largest, fabs(v[i + 1])); \
        return largest; \
    } \
    BUILTIN real length(REAL_N(N) v) { \
        if (!RARELY(is_outside(dot(v, v), LEAST_SQUARE, INFINITY))) \
            return root(dot(v, v)); \
        real factor = moderator(largest_magnitude(v)); \
        return root(dot(v * factor, v * factor)) * invert_power_of_two(factor); \
    } \
    BUILTIN REAL_N(N) normalize(REAL_N(N) v) { \
        if (!RARELY(is_outside(dot(v, v), LEAST_SQUARE, INFINITY))) \
            return v * rsqrt(dot(v, v)); \
        real largest = largest_magnitude(v); \
        REAL_N(N) u = v * moderator(largest); \
        if (largest == INFINITY) \
            FOR_LANES(i, N) u[i] = isinf(v[i]) ? copysign(1.0f, v[i]) : 0.0f * v[i]; \
        real square = dot(u, u); \
        return square == 0.0f ? u : u * rsqrt(square); \
    }
OF_VECTORS(2)
OF_VECTORS(3)
OF_VECTORS(4)

#define EACH_DIMENSION(F) F(REAL_N()) F(REAL_N(2)) F(REAL_N(3)) F(REAL_N(4))

#define DISTANCE(T) BUILTIN real distance(T a, T b) { return length(a - b); }
EACH_DIMENSION(DISTANCE)

#if REAL_BITS == 32
#define FAST(T) \
    BUILTIN float fast_length(T v) { return __gen_sqrt(dot(v, v)); } \
    BUILTIN float fast_distance(T a, T b) { return fast_length(a - b); } \
    BUILTIN T fast_normalize(T v) { return dot(v, v) < FLT_MIN ? v : v * __gen_rsqrt(dot(v, v)); }
EACH_DIMENSION(FAST)
#endif
