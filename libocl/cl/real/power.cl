// Powers and roots.

#include "math.h"

BUILTIN real sqrt(real x) { return CLANG_BUILTIN(sqrt)(x); }

BUILTIN real rsqrt(real x) {
#if REAL_BITS == 32
    real estimate = __gen_rsqrt(x);
    if (__has_proven_math())
        return estimate;
    // The manual allows the instruction 3 ulp and this function has 2, so refine it by Newton's method.
    real refined = mad(mad(-x * estimate, estimate, 1.0f), 0.5f * estimate, estimate);
    return fabs(refined) < INFINITY ? refined : estimate;
#else
    if (RARELY(is_outside(x, FLT_MIN, 0x1p127)))
        return reciprocal(root(x));
    // Two terms of the series for (1 - error)^(-1/2).
    real estimate = roughly_double(__gen_rsqrt(roughly_single(x)));
    real error = mad(-x * estimate, estimate, 1.0);
    return mad(mad(error, 0.375, 0.5), error * estimate, estimate);
#endif
}

// The cube root of a positive number that is well within the range of `float`.
HELPER real moderate_cbrt(real x) {
    // Each step of Newton's method adds about 20 bits, with this one slope.
    float estimate = __gen_exp2(__gen_log2(x) * (1.0f / 3.0f));
    real y = estimate, step = __gen_reciprocal(3.0f * estimate * estimate);
    FOR_LANES(i, BY_TYPE(1, 2)) y = mad(mad(-y * y, y, x), step, y);
    return y;
}

BUILTIN real cbrt(real x) {
    if (!RARELY(is_outside(fabs(x), BY_TYPE(0x1p-90f, 0x1p-20), BY_TYPE(0x1p90f, 0x1p20))))
        return copysign(moderate_cbrt(fabs(x)), x);
    int exponent;
    real m = significand(x, &exponent);
    int third = ((exponent + 3 * BIAS) * 21846 >> 16) - BIAS;
    real y = moderate_cbrt(m * power_of_two(exponent - 3 * third));
    // The sum flushes a denormal that the comparison took for zero.
    return x != 0.0f && fabs(x) < INFINITY ? copysign(y * power_of_two(third), x) : x + x;
}

BUILTIN real hypot(real x, real y) {
    real square = mad(x, x, y * y);
    // A zero must give the other argument exactly.
    if (!RARELY(is_outside(square, LEAST_SQUARE, INFINITY) | (x * y == 0.0f)))
        return root(square);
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
    real exponent, f = reduce_for_log(magnitude, &exponent);
    real inverse = moderate_reciprocal(2.0f + f), s = f * inverse;
    Wide atanh = wide_atanh((Wide){s, inverse * residual(-s, f, mad(-2.0f, s, f))});
    Wide fraction = wide_product(atanh, (Wide){2.0f * LOG2_E_0, 2.0f * LOG2_E_1});
    Wide sum = wide_sum(exponent, fraction.high);
    return (Wide){sum.high, sum.low + fraction.low};
}

// |x|^y. The cases 0^0, infinity^0 and 1^infinity give NaN.
#define MAGNITUDE_TO_THE(x, y) exp2_of_wide(wide_product(wide_log2(fabs(x)), y))

HELPER Wide widen(int n) { return wide_sum(n & ~0xff, n & 0xff); }

BUILTIN real powr(real x, real y) { return x < 0.0f ? NAN : MAGNITUDE_TO_THE(x, y); }

// Whether the source names a power that a few products give.
HELPER bool is_small_constant(float n) {
    return __is_constant(n) && (n == 2.0f || n == 3.0f || n == 4.0f || n == 5.0f);
}

HELPER real small_power(real x, int n) {
    real square = x * x, even = n < 4 ? square : square * square;
    return n & 1 ? even * x : even;
}

BUILTIN real pow(real x, real y) {
    if (is_small_constant(y) && y == (real)(float)y)
        return small_power(x, y);
    if (__is_constant(y) && y == 0.5f)
        return x == -INFINITY ? INFINITY : fabs(root(x));
    real magnitude = MAGNITUDE_TO_THE(x, y);
    if (!RARELY(has_minus(x) | isnan(magnitude)))
        return magnitude;
    magnitude = fabs(x) == 1.0f && !isnan(y) ? 1.0f : magnitude;
    real power = is_odd(y) ? copysign(magnitude, x) : magnitude;
    return x == 1.0f || y == 0.0f ? 1.0f : x < 0.0f && x > -INFINITY && !is_whole(y) ? NAN : power;
}

BUILTIN real pown(real x, int n) {
    if (is_small_constant(n))
        return small_power(x, n);
    return n == 0 ? 1.0f : flip_sign(MAGNITUDE_TO_THE(x, widen(n)), head(x) & n << 31);
}

BUILTIN real rootn(real x, int n) {
    Wide whole = widen(n);
    real high = reciprocal(whole.high);
    Wide inverse = {high, high * mad(-high, whole.low, residual(-high, whole.high, 1.0f))};
    real result = flip_sign(MAGNITUDE_TO_THE(x, inverse), head(x) & n << 31);
    return n == 0 || (x < 0.0f && !(n & 1)) ? NAN : result;
}
