// The type `real`. Each file of this folder is compiled once with `float` and once with `double`.
//
// A literal that both types hold exactly is written as a `float`.

#include "../libocl.h"

#ifndef REAL_BITS
#define REAL_BITS 32
#endif

// The head of a number is its top 32 bits, which hold its sign and exponent.
#if REAL_BITS == 32
typedef float real;
typedef uint Bits;
typedef int SignedBits;
#define REAL_N(N) float##N
#define BY_TYPE(FLOAT, DOUBLE) (FLOAT)
#define CLANG_BUILTIN(NAME) __builtin_##NAME##f

HELPER uint head(real x) { return as_uint(x); }
HELPER int low_bits(real x) { return as_int(x); }
HELPER real with_head(real x, uint head) { return as_float(head); }
#else
typedef double real;
typedef ulong Bits;
typedef long SignedBits;
#define REAL_N(N) double##N
#define BY_TYPE(FLOAT, DOUBLE) (DOUBLE)
#define CLANG_BUILTIN(NAME) __builtin_##NAME

HELPER uint head(real x) { return as_uint2(x).y; }
HELPER int low_bits(real x) { return as_int2(x).x; }
HELPER real with_head(real x, uint head) { return as_double((uint2)(low_bits(x), head)); }
#endif

#define DIGITS BY_TYPE(FLT_MANT_DIG, DBL_MANT_DIG)
#define BIAS (BY_TYPE(FLT_MAX_EXP, DBL_MAX_EXP) - 1)
#define EPSILON BY_TYPE(FLT_EPSILON, DBL_EPSILON)
#define LEAST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)

// Where the exponent starts in the head.
#define EXPONENT_SHIFT (DIGITS - 1 - (REAL_BITS - 32))

HELPER Bits bits_of(real x) { return __builtin_astype(x, Bits); }
HELPER real from_bits(Bits bits) { return __builtin_astype(bits, real); }

// Within one file these would be calls that the optimiser cannot see through.
#define fabs(...) CLANG_BUILTIN(fabs)(__VA_ARGS__)
#define copysign(...) CLANG_BUILTIN(copysign)(__VA_ARGS__)
#define trunc(...) CLANG_BUILTIN(trunc)(__VA_ARGS__)
#define isnan(...) __builtin_isnan(__VA_ARGS__)
#define isinf(x) (fabs(x) == INFINITY)

// a b + c. Not every chip fuses the two, so this may round twice.
HELPER real multiply_add(real a, real b, real c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}
#define mad(...) multiply_add(__VA_ARGS__)

// The same, but rounded once on every chip if c cancels the leading digits of the product.
PRIMITIVE float __gen_residual_single(float, float, float);
PRIMITIVE double __gen_residual_double(double, double, double);
HELPER real residual(real a, real b, real c) {
    return BY_TYPE(__gen_residual_single(a, b, c), __gen_residual_double(a, b, c));
}

// Each is within 1 ulp.
HELPER real root(real x) { return BY_TYPE(__gen_sqrt(x), __builtin_sqrt(x)); }
HELPER real reciprocal(real x) { return BY_TYPE(__gen_reciprocal(x), 1.0f / x); }

#if REAL_BITS == 64
// Between the types by the head alone. That keeps 20 bits of a number that is positive, and normal
// in both.
#define REBIAS ((DBL_MAX_EXP - FLT_MAX_EXP) << EXPONENT_SHIFT)
HELPER float roughly_single(double x) { return as_float((head(x) - REBIAS) << 3); }
HELPER double roughly_double(float x) { return with_head(0.0, (as_uint(x) >> 3) + REBIAS); }
#endif

// The reciprocal of a positive number that is well within the range of `float`.
HELPER real moderate_reciprocal(real x) {
#if REAL_BITS == 32
    return reciprocal(x);
#else
    real estimate = roughly_double(__gen_reciprocal(roughly_single(x)));
    real error = mad(-x, estimate, 1.0);
    return mad(mad(error, error, error), estimate, estimate);
#endif
}

// a / b to little more than half an ulp, where b and 1 / b are normal and a / b is finite.
HELPER real quotient(real a, real b) {
#if REAL_BITS == 32
    real inverse = reciprocal(b), estimate = a * inverse;
    return mad(residual(-estimate, b, a), inverse, estimate);
#else
    return a / b;
#endif
}
