// Loads and stores of floats and doubles that are kept in memory as halves.

#include "libocl.h"

PRIMITIVE uint __gen_to_half(float); // rounds to nearest
PRIMITIVE float __gen_from_half(uint);

// Directed rounding corrects the nearest half, when that lies on the wrong side.
#define NEAREST(x) __gen_from_half(__gen_to_half(x))
#define STEP_UP(x) (NEAREST(x) < x ? (x < 0 ? -1 : 1) : 0)
#define STEP_DOWN(x) (NEAREST(x) > x ? (x < 0 ? 1 : -1) : 0)
#define STEP_TO_ZERO(x) -(__builtin_fabsf(NEAREST(x)) > __builtin_fabsf(x))

// A float that rounds to the same half in every mode. Of the digits beyond those that a half can
// use, it keeps only whether any is set.
HELPER float shortened(double x) {
    uint2 bits = as_uint2(x);
    uint magnitude = bits.y & 0x7fffffff, is_inexact = bits.x != 0;
    const uint least = as_uint2(0x1p-100).y, greatest = as_uint2(0x1p100).y;
    uint bounded = __builtin_elementwise_min(__builtin_elementwise_max(magnitude, least), greatest);
    uint single = (bounded - ((1023 - 127) << 20)) << 3 | is_inexact;
    if (magnitude >= 0x7ff00000)
        single = 0x7f800000 | ((magnitude | is_inexact) > 0x7ff00000);
    return as_float((bits.y & 0x80000000) | (magnitude | is_inexact ? single : 0));
}

HELPER float shortened(float x) { return x; }

// The aligned forms step over 3-vectors as if they had 4 elements.
#define ALIGNED_STRIDE(N) (N == 3 ? 4 : N)

#define LOAD_VECTOR(N, SPACE) \
    BUILTIN float##N vload_half##N(size_t offset, const SPACE half *p) { \
        ushort##N bits = vload##N(offset, (const SPACE ushort *)p); \
        float##N v; \
        FOR_LANES(i, N) v[i] = __gen_from_half(bits[i]); \
        return v; \
    } \
    BUILTIN float##N vloada_half##N(size_t offset, const SPACE half *p) { \
        return vload_half##N(0, p + ALIGNED_STRIDE(N) * offset); \
    }
#define LOADS(SPACE, ...) \
    BUILTIN float vload_half(size_t offset, const SPACE half *p) { \
        return __gen_from_half(((const SPACE ushort *)p)[offset]); \
    } \
    EACH_WIDTH(LOAD_VECTOR, SPACE)
EACH_SPACE(LOADS)

#define STORE_VECTOR(N, T, SPACE, MODE) \
    BUILTIN void vstore_half##N##MODE(T##N v, size_t offset, SPACE half *p) { \
        ushort##N bits; \
        FOR_LANES(i, N) bits[i] = round_to_half##MODE(shortened(v[i])); \
        vstore##N(bits, offset, (SPACE ushort *)p); \
    } \
    BUILTIN void vstorea_half##N##MODE(T##N v, size_t offset, SPACE half *p) { \
        vstore_half##N##MODE(v, 0, p + ALIGNED_STRIDE(N) * offset); \
    }
#define STORES(SPACE, T, MODE) \
    BUILTIN void vstore_half##MODE(T x, size_t offset, SPACE half *p) { \
        ((SPACE ushort *)p)[offset] = round_to_half##MODE(shortened(x)); \
    } \
    EACH_WIDTH(STORE_VECTOR, T, SPACE, MODE)
#define IN_MODE(MODE, STEP) \
    static ushort round_to_half##MODE(float x) { return __gen_to_half(x) + STEP; } \
    EACH_WRITABLE_SPACE(STORES, float, MODE) EACH_WRITABLE_SPACE(STORES, double, MODE)
IN_MODE(, 0)
IN_MODE(_rte, 0)
IN_MODE(_rtz, STEP_TO_ZERO(x))
IN_MODE(_rtp, STEP_UP(x))
IN_MODE(_rtn, STEP_DOWN(x))
