// Relational functions. True is 1 in a scalar and all ones in a vector.

#include "libocl.h"

#define MAGNITUDE(x) __builtin_elementwise_abs(x)
#define TEST(S, NAME, CONDITION, ...) \
    BUILTIN int NAME(__VA_ARGS__) { return CONDITION; } \
    BUILTIN S __lane_##NAME(__VA_ARGS__) { return -(CONDITION); }
#define TESTS(T, S, LEAST_NORMAL) \
    TEST(S, isequal, x == y, T x, T y) \
    TEST(S, isnotequal, x != y, T x, T y) \
    TEST(S, isgreater, x > y, T x, T y) \
    TEST(S, isgreaterequal, x >= y, T x, T y) \
    TEST(S, isless, x < y, T x, T y) \
    TEST(S, islessequal, x <= y, T x, T y) \
    TEST(S, islessgreater, x < y || x > y, T x, T y) \
    TEST(S, isordered, x == x && y == y, T x, T y) \
    TEST(S, isunordered, x != x || y != y, T x, T y) \
    TEST(S, isfinite, MAGNITUDE(x) < INFINITY, T x) \
    TEST(S, isinf, MAGNITUDE(x) == INFINITY, T x) \
    TEST(S, isnan, x != x, T x) \
    TEST(S, isnormal, MAGNITUDE(x) >= LEAST_NORMAL && MAGNITUDE(x) < INFINITY, T x) \
    TEST(S, signbit, as_##S(x) < 0, T x)
TESTS(half, short, HALF_MIN)
TESTS(float, int, FLT_MIN)
TESTS(double, long, DBL_MIN)

#define REDUCE_VECTOR(N, T) \
    BUILTIN int any(T##N v) { return __builtin_reduce_or(v) < 0; } \
    BUILTIN int all(T##N v) { return __builtin_reduce_and(v) < 0; }
#define REDUCE(T, ...) \
    BUILTIN int any(T x) { return x < 0; } \
    BUILTIN int all(T x) { return x < 0; } \
    EACH_WIDTH(REDUCE_VECTOR, T)
EACH_SIGNED(REDUCE)

#define SELECT(T, S, U) \
    BUILTIN T select(T a, T b, S c) { return c ? b : a; } \
    BUILTIN T select(T a, T b, U c) { return c ? b : a; } \
    BUILTIN T __lane_select(T a, T b, S c) { return c < 0 ? b : a; } \
    BUILTIN T __lane_select(T a, T b, U c) { return (S)c < 0 ? b : a; } \
    BUILTIN T bitselect(T a, T b, T c) { \
        return as_##T((U)((as_##U(a) & ~as_##U(c)) | (as_##U(b) & as_##U(c)))); \
    }
EACH_INTEGER_WITH_SIGNS(SELECT)
SELECT(half, short, ushort)
SELECT(float, int, uint)
SELECT(double, long, ulong)
