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

// Whether x is outside [low, high), or NaN. The bounds are positive, and only their heads count.
HELPER bool is_outside(real x, real low, real high) {
    return head(x) - head(low) >= head(high) - head(low);
}

// Below this, the odd functions whose slope at 0 is 1 round to their argument.
#define TINY power_of_two(-DIGITS / 2 - 1)

// A sum of squares that is above this has lost nothing to underflow.
#define LEAST_SQUARE (LEAST_NORMAL / EPSILON / EPSILON)

// Any number near 1 becomes infinite or zero when scaled up or down by this many powers of two.
#define BEYOND_RANGE (BIAS + 2 * DIGITS)

// x 2^n, rounded once, for x near 1 and |n| no more than a little over BEYOND_RANGE. For any
// other x and |n| up to twice BIAS, it may round twice if the result is denormal.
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

#if REAL_BITS == 32
// 2^(whole + fraction) on a chip with proven math. The instruction supplies overflow, underflow and
// NaN. In those cases the fraction may be anything: the polynomial has no root, and is capped.
HELPER float exp2_of_parts(float whole, float fraction) {
    float power = mad(fraction, exp2_unit_polynomial(fraction), 1.0f);
    return __builtin_fminf(power, 4.0f) * __gen_exp2(whole);
}
#endif

// 2^(x factor - halvings). If the product is out of range, the factor's low part may be anything.
HELPER real exp2_of_product(real x, Wide factor, int halvings) {
#if REAL_BITS == 32
    if (__has_proven_math()) {
        // A product that rounded up to a whole number could overflow too soon.
        real whole = __builtin_floorf(x * (factor.high * (1.0f - EPSILON)));
        real fraction = mad(x, factor.low, residual(x, factor.high, -whole));
        return exp2_of_parts(whole - halvings, fraction);
    }
#endif
    real sum = mad(x, factor.high, ROUNDER), whole = sum - ROUNDER;
    real fraction = mad(x, factor.low, residual(x, factor.high, -whole));
    real power = mad(fraction, exp2_polynomial(fraction), 1.0f);
    int n = rounded_integer(sum) - halvings;
    if (RARELY(!(fabs(whole) < BIAS - 2)))
        return fabs(whole) < BEYOND_RANGE ? scale(power, n) : whole < 0 ? 0.0f : whole * INFINITY;
    return with_head(power, head(power) + (n << EXPONENT_SHIFT));
}

HELPER real exp2_of_wide(Wide x) {
#if REAL_BITS == 32
    if (__has_proven_math()) {
        real whole = __builtin_floorf(x.high), fraction = (x.high - whole) + x.low;
        // The low part may bring a power back from overflow.
        bool is_at_edge = whole == BIAS + 1;
        return exp2_of_parts(is_at_edge ? BIAS : whole, fraction) * (is_at_edge ? 2.0f : 1.0f);
    }
#endif
    return exp2_of_product(1.0f, x, 0);
}

// e^x - 1, for an x between -DIGITS and a little beyond overflow.
HELPER real limited_expm1(real x) {
    real sum = mad(x, LOG2_E_0, ROUNDER), n = sum - ROUNDER;
    real r = mad(n, -LN_2_1, residual(n, -LN_2_0, x));
    real reduced = mad(r * r, expm1_polynomial(r), r);
    // 2^n itself may overflow.
    real half_power = power_of_two(rounded_integer(sum) - 1);
    return 2.0f * mad(half_power, reduced, half_power - 0.5f);
}

// The f in [sqrt(1/2) - 1, sqrt(2) - 1] for which a positive, normal x is (1 + f) 2^*exponent.
HELPER real reduce_normal(real x, int *exponent) {
    *exponent = (int)(head(x) - head(ROOT_HALF_0)) >> EXPONENT_SHIFT;
    return with_head(x, head(x) - (*exponent << EXPONENT_SHIFT)) - 1.0f;
}

// The logarithm of zero, infinity, a negative number or NaN.
HELPER real special_log(real x) { return x == 0.0f ? -INFINITY : x < 0.0f ? NAN : x; }

// The same f for any x. It is always finite, and a special logarithm comes as the exponent.
HELPER real reduce_for_log(real x, real *exponent) {
    int shift;
    real f = reduce_normal(x, &shift);
    *exponent = shift;
    if (RARELY(is_outside(x, LEAST_NORMAL, INFINITY))) {
        f = reduce_normal(x * power_of_two(DIGITS), &shift);
        *exponent = x > 0.0f && x < INFINITY ? shift - DIGITS : special_log(x);
    }
    return f;
}
