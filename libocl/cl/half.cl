// Loads and stores of floats and doubles that are kept in memory as halves.

#include "libocl.h"

#define EXPONENT_SHIFT ((127 - 15) << 23)

static float from_half(uint bits) {
    uint magnitude = bits & 0x7fff, normal = (magnitude << 13) + EXPONENT_SHIFT;
    uint wide = magnitude < 0x400    ? as_uint(magnitude * 0x1p-24f)
                : magnitude < 0x7c00 ? normal
                                     : normal | 0x7f800000;
    return as_float((bits & 0x8000) << 16 | wide);
}

// Rounds to nearest, or else the magnitude up or down.
static ushort to_half(float x, bool to_nearest, bool away_from_zero) {
    uint sign = as_uint(x) >> 16 & 0x8000, magnitude = as_uint(x) & 0x7fffffff;
    if (magnitude >= 0x7f800000)
        return sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00);
    // Everything from 2^16 up rounds as the float just below it does.
    magnitude = __builtin_elementwise_min(magnitude, as_uint(0x1p16f) - 1);
    uint exponent = magnitude >> 23;
    bool is_denormal = exponent < 127 - 14;
    uint significand = (magnitude & 0x7fffff) | (exponent ? 0x800000 : 0);
    uint digits = is_denormal ? significand : magnitude - EXPONENT_SHIFT;
    uint shift = is_denormal ? __builtin_elementwise_min(126 - exponent, 25u) : 13;
    uint lost = (1 << shift) - 1;
    uint bias = to_nearest ? lost / 2 + (digits >> shift & 1) : away_from_zero ? lost : 0;
    return sign | (digits + bias) >> shift;
}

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
        FOR_LANES(i, N) v[i] = from_half(bits[i]); \
        return v; \
    } \
    BUILTIN float##N vloada_half##N(size_t offset, const SPACE half *p) { \
        return vload_half##N(0, p + ALIGNED_STRIDE(N) * offset); \
    }
#define LOADS(SPACE, ...) \
    BUILTIN float vload_half(size_t offset, const SPACE half *p) { \
        return from_half(((const SPACE ushort *)p)[offset]); \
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
#define IN_MODE(MODE, TO_NEAREST, AWAY_FROM_ZERO) \
    static ushort round_to_half##MODE(float x) { return to_half(x, TO_NEAREST, AWAY_FROM_ZERO); } \
    EACH_WRITABLE_SPACE(STORES, float, MODE) EACH_WRITABLE_SPACE(STORES, double, MODE)
IN_MODE(, true, false)
IN_MODE(_rte, true, false)
IN_MODE(_rtz, false, false)
IN_MODE(_rtp, false, as_int(x) >= 0)
IN_MODE(_rtn, false, as_int(x) < 0)
