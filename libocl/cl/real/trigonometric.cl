// Trigonometric functions and their inverses.

#include "math.h"

// An angle: `quadrant` right angles, and `rest` radians, by default within pi / 4 of 0.
typedef struct {
    int quadrant;
    real rest;
} Angle;

static constant Bits two_over_pi[] = {TWO_OVER_PI_DIGITS};

// Payne and Hanek's reduction: multiplies by the three digits of 2 / pi that matter modulo 4.
// It adds `ahead` right angles, and then leaves what is beyond a multiple of 2^`grain` of them.
HELPER Angle reduce_huge(real magnitude, Bits ahead, int grain) {
    Bits m = bits_of(magnitude) % LEADING_ONE | LEADING_ONE, window[3];
    uint first_bit = (head(magnitude) >> EXPONENT_SHIFT) - (BIAS + DIGITS + 1 - REAL_BITS);
    uint shift = first_bit % REAL_BITS;
    constant Bits *digits = two_over_pi + first_bit / REAL_BITS;
    FOR_LANES(i, 3) window[i] = digits[i] << shift | digits[i + 1] >> 1 >> (REAL_BITS - 1 - shift);

    // The point of the product is after the second bit of `high`.
    Bits carried = mul_hi(m, window[2]), low = m * window[1] + carried;
    Bits high = m * window[0] + mul_hi(m, window[1]) + (low < carried);
    high += ahead << (REAL_BITS - 2);
    SignedBits fraction = (SignedBits)(high << (2 - grain)) >> (2 - grain);
    real most = fraction, tail = mad(low, power_of_two(-REAL_BITS), fraction - (SignedBits)most);
    real rest = mad(most, HALF_PI_0, mad(most, HALF_PI_1, tail * HALF_PI_0));
    // The difference makes NaN of infinity.
    rest = mad(rest, power_of_two(2 - REAL_BITS), magnitude - magnitude);
    return (Angle){(high - fraction) >> (REAL_BITS - 2), rest};
}

// Below this, three parts of pi / 2 are enough, and one of 2 / pi.
#define HUGE_ANGLE BY_TYPE(0x1p17f, 0x1p40)

HELPER Angle reduce_radians(real magnitude) {
    if (RARELY(magnitude >= HUGE_ANGLE))
        return reduce_huge(magnitude, 0, 0);
    real sum = mad(magnitude, TWO_OVER_PI_0, ROUNDER), n = ROUNDER - sum;
    real rest = mad(n, HALF_PI_2, residual(n, HALF_PI_1, residual(n, HALF_PI_0, magnitude)));
    return (Angle){low_bits(sum), rest};
}

HELPER Angle reduce_half_turns(real magnitude) {
    real within_turn = mad(-2.0f, trunc(0.5f * magnitude), magnitude);
    real sum = mad(within_turn, 2.0f, ROUNDER), rest = mad(ROUNDER - sum, 0.5f, within_turn);
    return (Angle){low_bits(sum), mad(rest, 2.0f * HALF_PI_0, rest * (2.0f * HALF_PI_1))};
}

HELPER real sine(Angle angle) {
    real x = angle.rest, t = x * x;
    real odd = mad(t * sin_polynomial(t), x, x), even = mad(t, cos_polynomial(t), 1.0f);
    return flip_sign(angle.quadrant & 1 ? even : odd, angle.quadrant << 30);
}

HELPER real cosine(Angle angle) { return sine((Angle){angle.quadrant + 1, angle.rest}); }

// Within a right angle of 0. Near the ends its magnitude may round to more than 1.
HELPER real broad_sine(real x) { return x * mad(x * x, broad_sin_polynomial(x * x), 1.0f); }

// The sine of x and `ahead` right angles, which is 0 or 1. A reduction by half turns leaves only
// one polynomial to evaluate.
HELPER real lone_sine(real x, int ahead) {
    real per_radian = 0.5f * TWO_OVER_PI_0;
    real sum = ahead ? mad(x, per_radian, 0.5f) + ROUNDER : mad(x, per_radian, ROUNDER);
    real n = (sum - ROUNDER) - 0.5f * ahead;
    // Every part of pi is positive, which keeps the sign of a zero.
    real rest = mad(n, -PI_2, residual(n, -PI_1, residual(n, -PI_0, x)));
    uint flips = low_bits(sum) << 31;
    if (RARELY(!(fabs(x) < HUGE_ANGLE))) {
        Angle angle = reduce_huge(fabs(x), ahead, 1);
        rest = angle.rest;
        flips = (angle.quadrant << 30 ^ (ahead ? 0 : head(x))) & 0x80000000;
        // The limits below make 1 of a NaN.
        flips = isnan(rest) ? head(1.0f) ^ head(NAN) : flips;
    }
    real result = CLANG_BUILTIN(fmax)(CLANG_BUILTIN(fmin)(broad_sine(rest), 1.0f), -1.0f);
    return with_head(result, head(result) ^ flips);
}

BUILTIN real sin(real x) { return lone_sine(x, 0); }
BUILTIN real cos(real x) { return lone_sine(x, 1); }

BUILTIN real tan(real x) {
    Angle angle = reduce_radians(fabs(x));
#if REAL_BITS == 32
    real t = angle.rest * angle.rest, near = mad(t * tan_polynomial(t), angle.rest, angle.rest);
    return flip_sign(angle.quadrant & 1 ? reciprocal(-near) : near, head(x));
#else
    return flip_sign(quotient(sine(angle), cosine(angle)), head(x));
#endif
}

#define SINCOS(SPACE, ...) \
    BUILTIN real sincos(real x, SPACE real *cos) { \
        Angle angle = reduce_radians(fabs(x)); \
        *cos = cosine(angle); \
        return flip_sign(sine(angle), head(x)); \
    }
EACH_WRITABLE_SPACE(SINCOS)

// The same angle in half turns, from -1 to 1.
HELPER real nearest_to_zero(real x) { return mad(-2.0f, CLANG_BUILTIN(rint)(0.5f * x), x); }

BUILTIN real sinpi(real x) {
    real angle = nearest_to_zero(fabs(x));
    real acute = CLANG_BUILTIN(fmin)(fabs(angle), 1.0f - fabs(angle));
    real magnitude = broad_sine(acute * (2.0f * HALF_PI_0));
    magnitude = magnitude > 1.0f ? 1.0f : magnitude;
    // Subtracting keeps a zero positive, so that it takes the sign of x.
    return flip_sign(angle < 0.0f ? 0.0f - magnitude : magnitude, head(x));
}

BUILTIN real cospi(real x) {
    return limit(broad_sine((0.5f - fabs(nearest_to_zero(x))) * (2.0f * HALF_PI_0)), -1.0f, 1.0f);
}

BUILTIN real tanpi(real x) {
    Angle angle = reduce_half_turns(fabs(x));
    real s = sine(angle) + 0.0f, c = cosine(angle);
    return flip_sign(c == 0.0f ? s * INFINITY : s == 0.0f ? s * c : quotient(s, c), head(x));
}

// asin(a) up to a = 1/2, and acos(a) / 2 beyond.
HELPER real asin_reduced(real a) {
    real t = a > 0.5f ? mad(a, -0.5f, 0.5f) : a * a, x = a > 0.5f ? root(t) : a;
    return mad(t * asin_polynomial(t), x, x);
}

// `count` right angles less `angle`.
HELPER real complement(real count, real angle) {
    return (count * HALF_PI_0 - angle) + count * HALF_PI_1;
}

BUILTIN real asin(real x) {
    real reduced = asin_reduced(fabs(x));
    return copysign(fabs(x) > 0.5f ? complement(1.0f, 2.0f * reduced) : reduced, x);
}

BUILTIN real acos(real x) {
    real reduced = asin_reduced(fabs(x));
    real outer = x > 0.0f ? 2.0f * reduced : complement(2.0f, 2.0f * reduced);
    return fabs(x) > 0.5f ? outer : complement(1.0f, copysign(reduced, x));
}

HELPER real atan_reduced(real x) { return mad(x * x * atan_polynomial(x * x), x, x); }

BUILTIN real atan(real x) {
    real a = fabs(x), reduced = atan_reduced(a > 1.0f ? reciprocal(a) : a);
    return copysign(a > 1.0f ? HALF_PI_0 - reduced : reduced, x);
}

BUILTIN real atan2(real y, real x) {
    bool is_steep = fabs(y) > fabs(x);
    real large = fabs(is_steep ? y : x), small = fabs(is_steep ? x : y);
    real ratio = quotient(small, large);
    // A greater divisor could leave so small a quotient that Gen7's `residual` flushes part of it.
    if (RARELY(is_outside(large + small, LEAST_SQUARE, 1.0f / EPSILON))) {
        real factor = moderator(large);
        ratio = quotient(small * factor, large * factor);
        ratio = isinf(small) ? 1.0f : isinf(large) || large == 0.0f ? 0.0f : ratio;
        ratio = isnan(x) || isnan(y) ? NAN : ratio;
    }
    real angle = atan_reduced(ratio);
    angle = is_steep ? HALF_PI_0 - angle : angle;
    return copysign(has_minus(x) ? 2.0f * HALF_PI_0 - angle : angle, y);
}

// The numbers nearest to multiples of pi / 4 give exact quarters.
HELPER real half_turns(real radians) {
    return copysign(quotient(radians, 2.0f * HALF_PI_0), radians);
}

BUILTIN real asinpi(real x) { return half_turns(asin(x)); }
BUILTIN real acospi(real x) { return half_turns(acos(x)); }
BUILTIN real atanpi(real x) { return half_turns(atan(x)); }
BUILTIN real atan2pi(real y, real x) { return half_turns(atan2(y, x)); }
