// Pieces that the math functions are made of.
//
// They must work whether or not `mad` is fused, and whether or not arithmetic flushes denormals.

#include "real.h"

#include "coefficients.h"

// Adding this to a number below 2^(DIGITS - 2) rounds it to an integer, which lands in the low bits.
#define ROUNDER (1.5f / EPSILON)

HELPER int rounded_integer(real sum) { return low_bits(sum) - low_bits(ROUNDER); }

// `x`, negated if the sign bit of `sign` is set.
HELPER real flip_sign(real x, uint sign) { return with_head(x, head(x) ^ (sign & 0x80000000)); }

HELPER bool has_minus(real x) { return (int)head(x) < 0; }
HELPER bool is_whole(real x) { return trunc(x) == x; }
HELPER bool is_odd(real x) { return is_whole(x) && !is_whole(0.5f * x); }

// Unlike `clamp`, this keeps a NaN.
HELPER real limit(real x, real low, real high) { return x < low ? low : x > high ? high : x; }

HELPER real power_of_two(int n) { return with_head(0.0f, (n + BIAS) << EXPONENT_SHIFT); }

// Any number near 1 becomes infinite or zero when scaled up or down by this many powers of two.
#define BEYOND_RANGE (BIAS + 2 * DIGITS)

// x 2^n, rounded once, for x near 1 and |n| no more than a little over BEYOND_RANGE.
HELPER real scale(real x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

#define LEADING_ONE ((Bits)1 << (DIGITS - 1))

// The m in [1, 2) for which a finite, nonzero |x| is m 2^*exponent.
HELPER real significand(real x, int *exponent) {
    Bits bits = bits_of(x) << 1 >> 1;
    int zeros = BY_TYPE(__builtin_clz(bits | 1), __builtin_clzl(bits | 1));
    int shift = __builtin_elementwise_max(zeros - (REAL_BITS - DIGITS), 0);
    bits <<= shift;
    *exponent = (int)(bits >> (DIGITS - 1)) - BIAS - shift;
    return from_bits(bits % LEADING_ONE | bits_of(1.0f));
}

// The power of two that brings a magnitude into [2, 4), or as near as it can while it and its
// reciprocal are normal.
HELPER real moderator(real magnitude) {
    int exponent = BIAS + 1 - (head(magnitude) << 1 >> (EXPONENT_SHIFT + 1));
    return power_of_two(exponent < 1 - BIAS ? 1 - BIAS : exponent > BIAS - 1 ? BIAS - 1 : exponent);
}

HELPER real invert_power_of_two(real power) {
    return with_head(0.0f, 2 * head(1.0f) - head(power));
}

// A number of about twice the digits: the sum of a `real` and a much smaller one.
typedef struct {
    real high, low;
} Wide;

#define WIDE(NAME) ((Wide){NAME##_0, NAME##_1})

// The exact sum, where |large| >= |small| or large is 0.
HELPER Wide wide_sum(real large, real small) {
    real sum = large + small;
    return (Wide){sum, (large - sum) + small};
}

HELPER Wide wide_product(Wide a, real b) {
    real high = a.high * b;
    return (Wide){high, mad(a.low, b, residual(a.high, b, -high))};
}

HELPER Wide wide_product(Wide a, Wide b) {
    Wide product = wide_product(a, b.high);
    return (Wide){product.high, mad(a.high, b.low, product.low)};
}

// 2^(x factor + bias), where the power is within the range of `scale`.
HELPER real exp2_of_product(real x, Wide factor, int bias) {
    real sum = mad(x, factor.high, ROUNDER);
    real fraction = mad(x, factor.low, residual(x, factor.high, ROUNDER - sum));
    return scale(mad(fraction, exp2_polynomial(fraction), 1.0f), rounded_integer(sum) + bias);
}

// 2^x for any x. If its high part is out of range, its low part may be anything.
HELPER real exp2_of_wide(Wide x) {
    real high = limit(x.high, -BEYOND_RANGE, BEYOND_RANGE);
    return exp2_of_product(1.0f, (Wide){high, fabs(x.high) < BEYOND_RANGE ? x.low : 0.0f}, 0);
}

// The f in [sqrt(1/2) - 1, sqrt(2) - 1] for which a positive, finite x is (1 + f) 2^*exponent.
HELPER real reduce_for_log(real x, int *exponent) {
    bool is_denormal = x < LEAST_NORMAL;
    x = is_denormal ? x * power_of_two(DIGITS) : x;
    int shift = (int)(head(x) - head(ROOT_HALF_0)) >> EXPONENT_SHIFT;
    *exponent = is_denormal ? shift - DIGITS : shift;
    return with_head(x, head(x) - (shift << EXPONENT_SHIFT)) - 1.0f;
}
