// The error and gamma functions.

#include "math.h"

// From here on, erfc rounds to zero.
#define ERFC_VANISHES BY_TYPE(11.0f, 28.0)

HELPER real erfc_of_magnitude(real a) {
    a = a > ERFC_VANISHES ? ERFC_VANISHES : a;
    Wide square = wide_product((Wide){-a, 0.0f}, a);
    real inverse = moderate_reciprocal(a + 2.0f);
    real factor = erfc_polynomial((a - 2.0f) * inverse) * inverse;
    return factor * exp2_of_wide(wide_product(square, WIDE(LOG2_E)));
}

BUILTIN real erf(real x) {
    real a = fabs(x);
#if REAL_BITS == 32
    // Only the absolute error of the tail counts, and from 4 on it is too small to matter.
    real tail = __gen_exp2(log2_erfc_polynomial(__builtin_fminf(a, 4.0f)));
    real near = x * erf_polynomial(x * x);
    return a >= 1.0f ? copysign(1.0f - tail, x) : near;
#else
    a = a > 6.0 ? 6.0 : a;
    return copysign(limited_expm1(a * log_erfc_polynomial(a)), x);
#endif
}

BUILTIN real erfc(real x) {
    real tail = erfc_of_magnitude(fabs(x));
    return x == 0.0f ? 1.0f : x < 0.0f ? 2.0f - tail : tail;
}

// a + b, whichever is the larger.
HELPER Wide wide_sum(Wide a, Wide b) {
    real high = a.high + b.high, from_b = high - a.high;
    return wide_sum(high, (a.high - (high - from_b)) + (b.high - from_b) + (a.low + b.low));
}

HELPER Wide wide_quotient(Wide a, Wide b) {
    real high = quotient(a.high, b.high), rest = residual(-high, b.high, a.high);
    return wide_sum(high, (rest + mad(-high, b.low, a.low)) * reciprocal(b.high));
}

static constant Wide gamma_terms[] = {GAMMA_WIDE_TERMS, {1.0f, 0.0f}};

// 1 / gamma(n + f), for a whole n and |f| <= 1/2. The result is divided by `shrink` if n is
// positive, and multiplied by it otherwise. It is wide for the sake of lgamma's zeros.
HELPER Wide reciprocal_gamma(real n, real f, real shrink) {
    Wide at_f = {0.0f, 0.0f}, steps = {shrink, 0.0f};
#pragma nounroll
    for (uint i = 0; i < sizeof gamma_terms / sizeof(Wide); i++)
        at_f = wide_sum(wide_product(at_f, f), (Wide){gamma_terms[i].high, gamma_terms[i].low});
    // Steps from 1 + f by whole numbers, which makes each factor exact.
    for (real k = n > 0.0f ? 1.0f : n; k < (n > 0.0f ? n : 1.0f); k++)
        steps = wide_product(steps, f + k);
    Wide result = n > 0.0f ? wide_quotient(at_f, steps) : wide_product(at_f, steps);
    return wide_sum(result.high, result.low);
}

HELPER bool is_pole(real x) { return x <= 0.0f && is_whole(x); }

// Beyond these whole numbers, gamma rounds to infinity and to zero. The second is even.
#define GAMMA_OVERFLOWS BY_TYPE(37.0f, 173.0)
#define GAMMA_VANISHES BY_TYPE(-46.0f, -190.0)

// Up to here, gamma and its reciprocal are far from overflow. Beyond, lgamma is far from zero.
#define GAMMA_MODERATE BY_TYPE(15.0f, 32.0)

// For x = n + f, with a whole n >= 0 and |f| <= 1/2, this is the product that takes gamma(2 + f) to
// gamma(x), or if n < 2 that takes it back. Each factor is exact, but for 1 + f where n is 0.
HELPER real steps_from_two(real n, real f) {
    real product = n > 1.0f ? 1.0f : n == 1.0f ? 1.0f + f : mad(f, f, f);
#pragma nounroll
    for (real k = 2.0f; k < n; k++)
        product *= f + k;
    return product;
}

BUILTIN real tgamma(real x) {
    // Here the steps round at most twelve times, which 16 ulp have room for.
    if (x >= EPSILON && x < 14.5f) {
        real n = CLANG_BUILTIN(rint)(x), f = x - n;
        real near_two = exp(f * lgamma_polynomial(f)), steps = steps_from_two(n, f);
        return n < 2.0f ? quotient(near_two, steps) : near_two * steps;
    }
    if (fabs(x) < EPSILON)
        return reciprocal(x) - EULER_0;
    real n = CLANG_BUILTIN(rint)(x), f = x - n;
    n = limit(n, GAMMA_VANISHES - is_odd(n), GAMMA_OVERFLOWS);
    real shrink = fabs(n) > GAMMA_MODERATE ? power_of_two(-BIAS * 5 / 8) : 1.0f;
    real gamma = wide_quotient((Wide){1.0f, 0.0f}, reciprocal_gamma(n, f, shrink)).high;
    gamma *= n > 0.0f ? invert_power_of_two(shrink) : shrink;
    return is_pole(x) ? NAN : x == INFINITY ? x : gamma;
}

BUILTIN real lgamma(real x) {
    if (x >= EPSILON && x < GAMMA_MODERATE) {
        real n = CLANG_BUILTIN(rint)(x), f = x - n, steps = log(steps_from_two(n, f));
        return mad(f, lgamma_polynomial(f), n < 2.0f ? -steps : steps);
    }
    real a = fabs(x);
    if (is_pole(x) || isinf(x))
        return INFINITY;
    if (a < EPSILON)
        return -log(a);
    if (a < GAMMA_MODERATE) {
        real n = CLANG_BUILTIN(rint)(x);
        Wide inverse = reciprocal_gamma(n, x - n, 1.0f);
        return 0.0f - mad(inverse.low, reciprocal(inverse.high), log(fabs(inverse.high)));
    }
    // Stirling's series, and the reflection formula.
    real r = reciprocal(a), series = mad(r, stirling_polynomial(r * r), LN_ROOT_2PI_0 - 0.5f);
    real positive = mad(a - 0.5f, log(a) - 1.0f, series);
    return x > 0.0f ? positive : LN_PI_0 - log(fabs(a * sinpi(a))) - positive;
}

#define LGAMMA_R(SPACE, ...) \
    BUILTIN real lgamma_r(real x, SPACE int *sign) { \
        *sign = is_pole(x) ? 0 : x < 0.0f && !is_odd(trunc(x)) ? -1 : 1; \
        return lgamma(x); \
    }
EACH_WRITABLE_SPACE(LGAMMA_R)
