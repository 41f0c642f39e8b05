// Trigonometric functions and their inverses.

#include "math.h"

// An angle: `quadrant` right angles, and `rest` radians within pi / 4 of 0.
typedef struct {
    int quadrant;
    real rest;
} Angle;

static constant Bits two_over_pi[] = {TWO_OVER_PI_DIGITS};

// Payne and Hanek's reduction: multiplies by the three digits of 2 / pi that matter modulo 4.
HELPER Angle reduce_huge(real magnitude) {
    Bits m = bits_of(magnitude) % LEADING_ONE | LEADING_ONE, window[3];
    uint first_bit = (head(magnitude) >> EXPONENT_SHIFT) - (BIAS + DIGITS + 1 - REAL_BITS);
    uint shift = first_bit % REAL_BITS;
    constant Bits *digits = two_over_pi + first_bit / REAL_BITS;
    FOR_LANES(i, 3) window[i] = digits[i] << shift | digits[i + 1] >> 1 >> (REAL_BITS - 1 - shift);

    // The point of the product is after the second bit of `high`.
    Bits carried = mul_hi(m, window[2]), low = m * window[1] + carried;
    Bits high = m * window[0] + mul_hi(m, window[1]) + (low < carried);
    SignedBits fraction = (SignedBits)(high << 2) >> 2;
    real most = fraction, tail = mad(low, power_of_two(-REAL_BITS), fraction - (SignedBits)most);
    real rest = mad(most, HALF_PI_0, mad(most, HALF_PI_1, tail * HALF_PI_0));
    return (Angle){(high - fraction) >> (REAL_BITS - 2), rest * power_of_two(2 - REAL_BITS)};
}

// Below this, three parts of pi / 2 are enough, and one of 2 / pi.
#define HUGE_ANGLE BY_TYPE(0x1p17f, 0x1p40)

HELPER Angle reduce_radians(real magnitude) {
    if (magnitude >= HUGE_ANGLE && magnitude < INFINITY)
        return reduce_huge(magnitude);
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

BUILTIN real sin(real x) { return flip_sign(sine(reduce_radians(fabs(x))), head(x)); }
BUILTIN real cos(real x) { return cosine(reduce_radians(fabs(x))); }

BUILTIN real tan(real x) {
    Angle angle = reduce_radians(fabs(x));
    return flip_sign(quotient(sine(angle), cosine(angle)), head(x));
}

#define SINCOS(SPACE, ...) \
    BUILTIN real sincos(real x, SPACE real *cos) { \
        Angle angle = reduce_radians(fabs(x)); \
        *cos = cosine(angle); \
        return flip_sign(sine(angle), head(x)); \
    }
EACH_WRITABLE_SPACE(SINCOS)

// Adding 0 makes the zeros positive, as the specification has them.
BUILTIN real sinpi(real x) {
    return flip_sign(sine(reduce_half_turns(fabs(x))) + 0.0f, head(x));
}

BUILTIN real cospi(real x) { return cosine(reduce_half_turns(fabs(x))) + 0.0f; }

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
    real factor = moderator(large), ratio = quotient(small * factor, large * factor);
    real angle = atan_reduced(isinf(small) ? 1.0f : isinf(large) || large == 0.0f ? 0.0f : ratio);
    angle = is_steep ? HALF_PI_0 - angle : angle;
    angle = has_minus(x) ? 2.0f * HALF_PI_0 - angle : angle;
    return isnan(x) || isnan(y) ? NAN : copysign(angle, y);
}

// The numbers nearest to multiples of pi / 4 give exact quarters.
HELPER real half_turns(real radians) {
    return copysign(quotient(radians, 2.0f * HALF_PI_0), radians);
}

BUILTIN real asinpi(real x) { return half_turns(asin(x)); }
BUILTIN real acospi(real x) { return half_turns(acos(x)); }
BUILTIN real atanpi(real x) { return half_turns(atan(x)); }
BUILTIN real atan2pi(real y, real x) { return half_turns(atan2(y, x)); }
