// Math functions of reduced accuracy.

#include "real/math.h"

BUILTIN float native_sin(float x) { return __gen_sin(x); }
BUILTIN float native_cos(float x) { return __gen_cos(x); }
BUILTIN float native_tan(float x) { return __gen_sin(x) * __gen_reciprocal(__gen_cos(x)); }
BUILTIN float native_divide(float x, float y) { return x * __gen_reciprocal(y); }
BUILTIN float native_powr(float x, float y) { return __gen_exp2(y * __gen_log2(x)); }
BUILTIN float native_log(float x) { return __gen_log2(x) * LN_2_0; }
BUILTIN float native_log2(float x) { return __gen_log2(x); }
BUILTIN float native_log10(float x) { return __gen_log2(x) * (LOG10_2_0 + LOG10_2_1); }

// The instructions that meet the 8192 ulp of the half_ functions over their whole domain.
#define BOTH(NAME, VALUE) \
    BUILTIN float native_##NAME(float x) { return VALUE; } \
    BUILTIN float half_##NAME(float x) { return VALUE; }
BOTH(recip, __gen_reciprocal(x))
BOTH(sqrt, __gen_sqrt(x))
BOTH(rsqrt, __gen_rsqrt(x))
BOTH(exp, __gen_exp2(x * LOG2_E_0))
BOTH(exp2, __gen_exp2(x))
BOTH(exp10, __gen_exp2(x * LOG2_10_0))

// In the manual the others have only an absolute error bound, which is too loose near their zeros.
BUILTIN float half_sin(float x) { return sin(x); }
BUILTIN float half_cos(float x) { return cos(x); }
BUILTIN float half_tan(float x) { return tan(x); }
BUILTIN float half_log(float x) { return __has_proven_math() ? native_log(x) : log(x); }
BUILTIN float half_log2(float x) { return __has_proven_math() ? native_log2(x) : log2(x); }
BUILTIN float half_log10(float x) { return __has_proven_math() ? native_log10(x) : log10(x); }
BUILTIN float half_powr(float x, float y) { return powr(x, y); }
BUILTIN float half_divide(float x, float y) { return x / y; }
