// Exponentials, logarithms and hyperbolic functions.

#include "math.h"

BUILTIN real exp2(real x) {
#if REAL_BITS == 32
    if (__has_proven_math())
        return __gen_exp2(x);
#endif
    return exp2_of_wide((Wide){x, -0.0f});
}

BUILTIN real exp(real x) { return exp2_of_product(x, WIDE(LOG2_E), 0); }
BUILTIN real exp10(real x) { return exp2_of_product(x, WIDE(LOG2_10), 0); }

BUILTIN real expm1(real x) {
    real limited = CLANG_BUILTIN(fmin)(CLANG_BUILTIN(fmax)(x, -DIGITS), (BIAS + 1.25f) * LN_2_0);
    real result = limited_expm1(limited);
    return fabs(x) > EPSILON / 4 ? result : x;
}

// ln(1 + f) - f + addend, for a reduced f.
HELPER real log_tail(real f, real addend) {
#if REAL_BITS == 32
    return mad(f * f, log_polynomial(f), addend);
#else
    // The logarithm is 2 atanh(s), and 2s is f - s f.
    real s = f * moderate_reciprocal(2.0 + f);
    return mad(s, mad(s * s, log_series_polynomial(s * s), -f), addend);
#endif
}

BUILTIN real log(real x) {
    real exponent, f = reduce_for_log(x, &exponent);
    return mad(exponent, LN_2_0, log_tail(f, f));
}

BUILTIN real log2(real x) {
    real exponent, f = reduce_for_log(x, &exponent);
    return mad(log_tail(f, f), LOG2_E_0, exponent);
}

BUILTIN real log10(real x) {
    real exponent, f = reduce_for_log(x, &exponent);
    // Both parts of the constant are positive, so an infinite exponent stays so.
    return mad(exponent, LOG10_2_0, mad(log_tail(f, f), LOG10_E_0, exponent * LOG10_2_1));
}

BUILTIN real log1p(real x) {
    int exponent;
    real sum = 1.0f + x, f = reduce_normal(sum, &exponent);
    if (RARELY(is_outside(sum, LEAST_NORMAL, INFINITY)))
        return special_log(sum);
    // The sum has lost the low bits of x, so make f again without it.
    real down = power_of_two(-exponent);
    f = exponent < DIGITS ? mad(x, down, down - 1.0f) : f;
    // That rounds too, and leaves room in 2 ulp for only one more rounding.
    Wide power = wide_product(WIDE(LN_2), exponent), large = wide_sum(power.high, f);
    return copysign(large.high + log_tail(f, power.low + large.low), x);
}

BUILTIN real cosh(real x) {
    real rising = exp2_of_product(fabs(x), WIDE(LOG2_E), 1);
    return x == 0.0f ? 1.0f : mad(0.25f, reciprocal(rising), rising);
}

BUILTIN real sinh(real x) {
    real a = fabs(x), rising = exp2_of_product(a, WIDE(LOG2_E), 1);
    real small = mad(a * a * sinh_polynomial(a * a), a, a);
    return copysign(a < 1.0f ? small : mad(-0.25f, reciprocal(rising), rising), x);
}

BUILTIN real tanh(real x) {
    real a = fabs(x), grown = limited_expm1(2.0f * CLANG_BUILTIN(fmin)(a, DIGITS / 2));
    real ratio = quotient(grown, grown + 2.0f);
    return a >= TINY ? copysign(ratio, x) : x;
}

BUILTIN real atanh(real x) {
    real a = fabs(x), inside = 0.5f * log1p(quotient(2.0f * a, 1.0f - a));
    return copysign(a < TINY ? a : a < 1.0f ? inside : a == 1.0f ? INFINITY : NAN, x);
}

// Above this, asinh(x) and acosh(x) round to ln(2x).
#define LARGE power_of_two(DIGITS)

BUILTIN real asinh(real x) {
    real a = fabs(x), excess = a + quotient(a * a, 1.0f + root(mad(a, a, 1.0f)));
    return copysign(log1p(a > LARGE ? a : excess) + (a > LARGE ? LN_2_0 : 0.0f), x);
}

BUILTIN real acosh(real x) {
    real t = x - 1.0f, excess = t + root(mad(t, t, 2.0f * t));
    return x < 1.0f ? NAN : log1p(x > LARGE ? x : excess) + (x > LARGE ? LN_2_0 : 0.0f);
}
