// Math functions whose results are exact or correctly rounded.

#include "math.h"

// The parentheses keep the macros of real.h away.
BUILTIN real(fabs)(real x) { return fabs(x); }
BUILTIN real(copysign)(real x, real y) { return copysign(x, y); }
BUILTIN real fma(real a, real b, real c) { return CLANG_BUILTIN(fma)(a, b, c); }
BUILTIN real(mad)(real a, real b, real c) { return mad(a, b, c); }
BUILTIN real(trunc)(real x) { return trunc(x); }
BUILTIN real fmin(real x, real y) { return CLANG_BUILTIN(fmin)(x, y); }
BUILTIN real fmax(real x, real y) { return CLANG_BUILTIN(fmax)(x, y); }
BUILTIN real floor(real x) { return CLANG_BUILTIN(floor)(x); }
BUILTIN real ceil(real x) { return CLANG_BUILTIN(ceil)(x); }
BUILTIN real rint(real x) { return CLANG_BUILTIN(rint)(x); }

// Adding a half itself would take the number just below a half up to 1.
BUILTIN real round(real x) { return trunc(x + copysign(0.5f - 0.25f * EPSILON, x)); }

BUILTIN real fdim(real x, real y) { return x <= y ? 0.0f : x - y; }

BUILTIN real maxmag(real x, real y) {
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

BUILTIN real minmag(real x, real y) {
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

BUILTIN real nan(Bits code) { return from_bits(code | bits_of(INFINITY) | LEADING_ONE / 2); }

// These look at bits, so that a denormal is not zero even where arithmetic flushes it.
HELPER bool is_zero(real x) { return bits_of(x) << 1 == 0; }
HELPER bool has_exponent(real x) { return (bits_of(x) << 1) - 1 < (bits_of(INFINITY) << 1) - 1; }
HELPER SignedBits rank(real x) { return has_minus(x) ? bits_of(-0.0f) - bits_of(x) : bits_of(x); }

BUILTIN real nextafter(real x, real y) {
    SignedBits step = (rank(x) < rank(y)) == has_minus(x) ? -1 : 1;
    real next = is_zero(x) ? flip_sign(from_bits(1), head(y)) : from_bits(bits_of(x) + step);
    return isnan(x) || isnan(y) ? NAN : rank(x) == rank(y) ? y : next;
}

BUILTIN int ilogb(real x) {
    int exponent;
    significand(x, &exponent);
    return has_exponent(x) ? exponent : is_zero(x) ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : INT_MAX;
}

BUILTIN real logb(real x) { return has_exponent(x) ? ilogb(x) : is_zero(x) ? -INFINITY : fabs(x); }

// Only the last product can round, unless the result is zero or infinite anyway.
BUILTIN real ldexp(real x, int n) {
    int last = clamp(n, 1 - BIAS, BIAS), first = clamp(n - last, 2 - 2 * BIAS, 2 * BIAS);
    return scale(x, first) * power_of_two(last);
}

// How many bits of a quotient one step finds, to within little more than half of the last.
#define DIVISION_STEP (DIGITS - 6)

// x - q y, where q is x / y rounded to nearest or else towards zero. `quo` gets q's low bits.
HELPER real long_division(real x, real y, bool to_nearest, int *quo) {
    int x_exponent, y_exponent;
    real rest = significand(x, &x_exponent), divisor = significand(y, &y_exponent);
    int left = x_exponent - y_exponent;
    *quo = 0;
    if (!(fabs(x) < INFINITY) || isnan(y) || is_zero(y))
        return NAN;
    if (is_zero(x) || isinf(y) || left < -to_nearest)
        return x;

    uint whole = 0;
    rest = left < 0 ? 0.5f * rest : rest;
    for (real inverse = reciprocal(divisor); left >= 0;) {
        int step = left < DIVISION_STEP ? left : DIVISION_STEP;
        rest *= power_of_two(step);
        real digit = mad(rest, inverse, ROUNDER);
        rest = residual(ROUNDER - digit, divisor, rest);
        whole = (step < 8 ? whole << step : 0) + rounded_integer(digit);
        left = left == step ? -1 : left - step;
    }
    whole -= rest < 0.0f;
    rest = rest < 0.0f ? rest + divisor : rest;

    bool rounds_up = to_nearest && (2.0f * rest > divisor || (2.0f * rest == divisor && whole & 1));
    int magnitude = (whole + rounds_up) & 0x7f;
    *quo = has_minus(x) != has_minus(y) ? -magnitude : magnitude;
    return flip_sign(scale(rounds_up ? rest - divisor : rest, y_exponent), head(x));
}

BUILTIN real fmod(real x, real y) {
    int quo;
    return long_division(x, y, false, &quo);
}

BUILTIN real remainder(real x, real y) {
    int quo;
    return long_division(x, y, true, &quo);
}

#define WITH_SECOND_RESULT(SPACE, ...) \
    BUILTIN real remquo(real x, real y, SPACE int *quo) { \
        int low; \
        real rest = long_division(x, y, true, &low); \
        *quo = low; \
        return rest; \
    } \
    BUILTIN real frexp(real x, SPACE int *exponent) { \
        if (!RARELY(is_outside(fabs(x), LEAST_NORMAL, INFINITY))) { \
            *exponent = (int)(head(fabs(x)) - head(0.5f)) >> EXPONENT_SHIFT; \
            return with_head(x, head(x) - (*exponent << EXPONENT_SHIFT)); \
        } \
        int power; \
        real m = significand(x, &power); \
        *exponent = has_exponent(x) ? power + 1 : 0; \
        return has_exponent(x) ? copysign(0.5f * m, x) : x; \
    } \
    BUILTIN real modf(real x, SPACE real *whole) { \
        *whole = trunc(x); \
        return copysign(isinf(x) ? 0.0f : x - trunc(x), x); \
    } \
    BUILTIN real fract(real x, SPACE real *whole) { \
        *whole = floor(x); \
        real rest = x - floor(x), below_one = 1.0f - 0.5f * EPSILON; \
        bool is_zero_or_infinite = x + x == x; \
        return is_zero_or_infinite ? copysign(0.0f, x) : rest >= 1.0f ? below_one : rest; \
    }
EACH_WRITABLE_SPACE(WITH_SECOND_RESULT)
