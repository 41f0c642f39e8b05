// Shuffles.

#include "libocl.h"

#define SHUFFLE(N, M, T, U) \
    BUILTIN T##N shuffle(T##M x, U##N mask) { \
        T##N result; \
        for (int i = 0; i < N; i++) \
            result[i] = x[(uint)mask[i] % M]; \
        return result; \
    } \
    BUILTIN T##N shuffle2(T##M x, T##M y, U##N mask) { \
        return (mask & (U)M) != (U)0 ? shuffle(y, mask) : shuffle(x, mask); \
    }
#define SHUFFLES(T, S, U) \
    EACH_EVEN_WIDTH(SHUFFLE, 2, T, U) EACH_EVEN_WIDTH(SHUFFLE, 4, T, U) \
    EACH_EVEN_WIDTH(SHUFFLE, 8, T, U) EACH_EVEN_WIDTH(SHUFFLE, 16, T, U)
EACH_INTEGER_WITH_SIGNS(SHUFFLES)
SHUFFLES(half, short, ushort)
SHUFFLES(float, int, uint)
SHUFFLES(double, long, ulong)
