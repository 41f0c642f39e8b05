// The atomic functions of OpenCL C 1.x.

#include "atomic.h"

#define BINARY(NAME, PREFIX, T, SPACE) \
    BUILTIN T PREFIX##_##NAME(volatile SPACE T *p, T value) { return update_##NAME(p, value, 0); }

#define WITH_PREFIX(PREFIX, T, SPACE) \
    EACH_FETCH(BINARY, PREFIX, T, SPACE) BINARY(xchg, PREFIX, T, SPACE) \
    BUILTIN T PREFIX##_inc(volatile SPACE T *p) { return update_add(p, 1, 0); } \
    BUILTIN T PREFIX##_dec(volatile SPACE T *p) { return update_sub(p, 1, 0); } \
    BUILTIN T PREFIX##_cmpxchg(volatile SPACE T *p, T expected, T value) { \
        return update_cmpxchg(p, value, expected); \
    }

#define IN_SPACE(SPACE) \
    WITH_PREFIX(atomic, int, SPACE) WITH_PREFIX(atomic, uint, SPACE) \
    WITH_PREFIX(atom, int, SPACE) WITH_PREFIX(atom, uint, SPACE) \
    WITH_PREFIX(atom, long, SPACE) WITH_PREFIX(atom, ulong, SPACE) \
    BUILTIN float atomic_xchg(volatile SPACE float *p, float value) { \
        return as_float(update_xchg((volatile SPACE uint *)p, as_uint(value), 0)); \
    }
IN_SPACE(global)
IN_SPACE(local)
