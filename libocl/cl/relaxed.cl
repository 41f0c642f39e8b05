// What a program gets in place of NAME under -cl-unsafe-math-optimizations: `__relaxed_NAME`.
//
// The bounds and the derived forms are those of the OpenCL C specification's table for that option.
// Functions whose purpose is accuracy near a zero, such as `expm1` and `sinpi`, stay as they are.

#include "real/math.h"

#define AS_NATIVE(NAME) BUILTIN float __relaxed_##NAME(float x) { return native_##NAME(x); }
AS_NATIVE(sin)
AS_NATIVE(cos)
AS_NATIVE(tan)
AS_NATIVE(exp)
AS_NATIVE(exp2)
AS_NATIVE(exp10)
AS_NATIVE(log)
AS_NATIVE(log2)
AS_NATIVE(log10)

#define SINCOS(SPACE, ...) \
    BUILTIN float __relaxed_sincos(float x, SPACE float *cos) { \
        *cos = __gen_cos(x); \
        return __gen_sin(x); \
    }
EACH_WRITABLE_SPACE(SINCOS)

// |x|^y, with the sign of x if n is odd.
HELPER float signed_power(float x, float y, int n) {
    return flip_sign(native_powr(fabs(x), y), head(x) & n << 31);
}

BUILTIN float __relaxed_powr(float x, float y) { return native_powr(x, y); }
BUILTIN float __relaxed_pow(float x, float y) { return y == 0.0f ? 1.0f : signed_power(x, y, y); }
BUILTIN float __relaxed_pown(float x, int n) { return n == 0 ? 1.0f : signed_power(x, n, n); }
BUILTIN float __relaxed_rootn(float x, int n) { return signed_power(x, reciprocal(n), n); }
BUILTIN float __relaxed_cbrt(float x) { return signed_power(x, THIRD_0, 3); }

// Below this, sinh(x) and tanh(x) are nearer to x than to what exponentials give.
#define SMALL 0x1p-7f

HELPER float half_of_exp(float x) { return __gen_exp2(mad(x, LOG2_E_0, -1.0f)); }

BUILTIN float __relaxed_cosh(float x) { return half_of_exp(x) + half_of_exp(-x); }

BUILTIN float __relaxed_sinh(float x) {
    return fabs(x) < SMALL ? x : half_of_exp(x) - half_of_exp(-x);
}

BUILTIN float __relaxed_tanh(float x) {
    float grown = __gen_exp2(x * (2.0f * LOG2_E_0));
    return fabs(x) < SMALL ? x : mad(-2.0f, reciprocal(grown + 1.0f), 1.0f);
}
