// Exponentials, logarithms and hyperbolic functions.

#include "math.h"

// base^x, given log2(base).
HELPER real exponential(real x, Wide log2_base, int bias) {
    real most = BEYOND_RANGE / log2_base.high;
    return exp2_of_product(limit(x, -most, most), log2_base, bias);
}

BUILTIN real exp2(real x) { return exp2_of_wide((Wide){x, -0.0f}); }
BUILTIN real exp(real x) { return exponential(x, WIDE(LOG2_E), 0); }
BUILTIN real exp10(real x) { return exponential(x, WIDE(LOG2_10), 0); }

BUILTIN real expm1(real x) {
    real limited = limit(x, -DIGITS, (BIAS + 1.25f) * LN_2_0);
    real sum = mad(limited, LOG2_E_0, ROUNDER), n = sum - ROUNDER;
    real r = mad(n, -LN_2_1, residual(n, -LN_2_0, limited));
    real reduced = mad(r * r, expm1_polynomial(r), r);
    // 2^n itself may overflow.
    real half_power = power_of_two(rounded_integer(sum) - 1);
    return n == 0.0f ? copysign(reduced, x) : 2.0f * mad(half_power, reduced, half_power - 0.5f);
}

HELPER real log1p_reduced(real f) { return mad(f * f, log_polynomial(f), f); }

// Supplies the logarithms of zero, infinity, negative numbers and NaN.
HELPER real log_or_special(real x, real logarithm) {
    return x > 0.0f ? (x == INFINITY ? x : logarithm) : x == 0.0f ? -INFINITY : NAN;
}

BUILTIN real log(real x) {
    int exponent;
    real f = reduce_for_log(x, &exponent);
    return log_or_special(x, mad(exponent, LN_2_0, log1p_reduced(f)));
}

BUILTIN real log2(real x) {
    int exponent;
    real f = reduce_for_log(x, &exponent);
    return log_or_special(x, mad(log1p_reduced(f), LOG2_E_0, exponent));
}

BUILTIN real log10(real x) {
    int exponent;
    real f = reduce_for_log(x, &exponent);
    real small = mad(log1p_reduced(f), LOG10_E_0, exponent * LOG10_2_1);
    return log_or_special(x, mad(exponent, LOG10_2_0, small));
}

BUILTIN real log1p(real x) {
    int exponent;
    real sum = 1.0f + x, f = reduce_for_log(sum, &exponent);
    // The sum has lost the low bits of x, so make f again without it.
    real down = power_of_two(-exponent);
    f = exponent < DIGITS ? mad(x, down, down - 1.0f) : f;
    // That rounds too, and leaves room in 2 ulp for only one more rounding.
    Wide power = wide_product(WIDE(LN_2), exponent), large = wide_sum(power.high, f);
    real small = mad(f * f, log_polynomial(f), power.low + large.low);
    return log_or_special(sum, copysign(large.high + small, x));
}

BUILTIN real cosh(real x) {
    real rising = exponential(fabs(x), WIDE(LOG2_E), -1);
    return x == 0.0f ? 1.0f : mad(0.25f, reciprocal(rising), rising);
}

BUILTIN real sinh(real x) {
    real a = fabs(x), rising = exponential(a, WIDE(LOG2_E), -1);
    real small = mad(a * a * sinh_polynomial(a * a), a, a);
    return copysign(a < 1.0f ? small : mad(-0.25f, reciprocal(rising), rising), x);
}

// Below this, the odd functions whose slope at 0 is 1 round to their argument.
#define TINY power_of_two(-DIGITS / 2 - 1)

BUILTIN real tanh(real x) {
    real a = fabs(x), grown = expm1(2.0f * a);
    return copysign(a < TINY ? a : a > DIGITS / 2 ? 1.0f : quotient(grown, grown + 2.0f), x);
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
