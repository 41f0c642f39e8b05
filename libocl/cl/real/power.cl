// Powers and roots.

#include "math.h"

BUILTIN real sqrt(real x) { return CLANG_BUILTIN(sqrt)(x); }

BUILTIN real rsqrt(real x) {
#if REAL_BITS == 32
    // The instruction is allowed 3 ulp and this function 2, so take one step of Newton's method.
    real estimate = __gen_rsqrt(x);
    real refined = mad(mad(-x * estimate, estimate, 1.0f), 0.5f * estimate, estimate);
    return fabs(refined) < INFINITY ? refined : estimate;
#else
    return reciprocal(root(x));
#endif
}

BUILTIN real cbrt(real x) {
    int exponent;
    real m = significand(x, &exponent);
    int third = ((exponent + 3 * BIAS) * 21846 >> 16) - BIAS;
    m *= power_of_two(exponent - 3 * third);
    // Each step of Newton's method adds about 20 bits, with this one slope.
    float estimate = __gen_exp2(__gen_log2(m) * (1.0f / 3.0f));
    real y = estimate, step = __gen_reciprocal(3.0f * estimate * estimate);
    FOR_LANES(i, BY_TYPE(1, 2)) y = mad(mad(-y * y, y, m), step, y);
    // The sum flushes a denormal that the comparison took for zero.
    return x != 0.0f && fabs(x) < INFINITY ? copysign(y * power_of_two(third), x) : x + x;
}

BUILTIN real hypot(real x, real y) {
    real factor = moderator(CLANG_BUILTIN(fmax)(fabs(x), fabs(y))), a = x * factor, b = y * factor;
    real length = root(mad(a, a, b * b)) * invert_power_of_two(factor);
    return isinf(x) || isinf(y) ? INFINITY : x == 0.0f || y == 0.0f ? fabs(x) + fabs(y) : length;
}

// atanh(s) for |s| < 0.18. A power multiplies its error by up to the logarithm of the largest
// number, so `float` needs 5 bits more than its own, and `double` 9.
HELPER Wide wide_atanh(Wide s) {
    real square = s.high * s.high;
#if REAL_BITS == 32
    real cubic = mad(square, atanh_polynomial(square), THIRD_0);
    return wide_sum(s.high, mad(square, mad(s.high, cubic, s.low), s.low));
#else
    Wide cubic = wide_sum(THIRD_0, mad(square, atanh_polynomial(square), THIRD_1));
    Wide tail = wide_product(wide_product(wide_product(cubic, s.high), s.high), s.high);
    Wide sum = wide_sum(s.high, tail.high);
    return (Wide){sum.high, sum.low + (tail.low + mad(mad(square, square, square), s.low, s.low))};
#endif
}

// log2 of a magnitude, from ln(1 + f) = 2 atanh(f / (2 + f)).
HELPER Wide wide_log2(real magnitude) {
    int exponent;
    real f = reduce_for_log(magnitude, &exponent), inverse = reciprocal(2.0f + f), s = f * inverse;
    Wide atanh = wide_atanh((Wide){s, inverse * residual(-s, f, mad(-2.0f, s, f))});
    Wide fraction = wide_product(atanh, (Wide){2.0f * LOG2_E_0, 2.0f * LOG2_E_1});
    Wide sum = wide_sum(exponent, fraction.high);
    real high = magnitude == 0.0f ? -INFINITY : magnitude < INFINITY ? sum.high : magnitude;
    return (Wide){high, sum.low + fraction.low};
}

// |x|^y. The cases 0^0, infinity^0 and 1^infinity give NaN.
#define MAGNITUDE_TO_THE(x, y) exp2_of_wide(wide_product(wide_log2(fabs(x)), y))

HELPER Wide widen(int n) { return wide_sum(n & ~0xff, n & 0xff); }

BUILTIN real powr(real x, real y) { return x < 0.0f ? NAN : MAGNITUDE_TO_THE(x, y); }

BUILTIN real pow(real x, real y) {
    real magnitude = fabs(x) == 1.0f && !isnan(y) ? 1.0f : MAGNITUDE_TO_THE(x, y);
    real power = is_odd(y) ? copysign(magnitude, x) : magnitude;
    return x == 1.0f || y == 0.0f ? 1.0f : x < 0.0f && x > -INFINITY && !is_whole(y) ? NAN : power;
}

BUILTIN real pown(real x, int n) {
    return n == 0 ? 1.0f : flip_sign(MAGNITUDE_TO_THE(x, widen(n)), head(x) & n << 31);
}

BUILTIN real rootn(real x, int n) {
    Wide whole = widen(n);
    real high = reciprocal(whole.high);
    Wide inverse = {high, high * mad(-high, whole.low, residual(-high, whole.high, 1.0f))};
    real result = flip_sign(MAGNITUDE_TO_THE(x, inverse), head(x) & n << 31);
    return n == 0 || (x < 0.0f && !(n & 1)) ? NAN : result;
}
