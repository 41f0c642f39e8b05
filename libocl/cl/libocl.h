// What every part of the library shares.
//
// Element-wise functions are defined for scalars only; the compiler makes their vector forms.
// Where one lane of a vector form differs from the scalar function NAME, it is `__lane_NAME`.

#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// Has clang declare the forms for each space beside the generic ones.
#define __opencl_c_named_address_space_builtins 1

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))

// Functions named `__gen_*` have no definition. The compiler turns them into operations of its IR.
#define PRIMITIVE __attribute__((const))

// The accuracies are those of the Ivy Bridge PRM, volume 4 part 3, section 6.41.
PRIMITIVE float __gen_reciprocal(float); // 1 ulp
PRIMITIVE float __gen_sqrt(float);       // 1 ulp
PRIMITIVE float __gen_rsqrt(float);      // 3 ulp
PRIMITIVE float __gen_exp2(float);       // 3 ulp
PRIMITIVE float __gen_log2(float);       // 2^-21, absolute within [0.5, 2] and relative elsewhere
PRIMITIVE float __gen_sin(float);        // 0.0008, absolute
PRIMITIVE float __gen_cos(float);        // 0.0008, absolute

// The compiler answers these as it links the library (`backend/src/frontend/link.rs`).
// Whether Intel's conformant built-ins show more of this chip's math instruction than that manual:
// `rsqrt` is within 2 ulp, `log2` within 8192, and `exp2` exact for whole numbers (IGC's
// `BiFModule/Implementation/Math`, and its code for `half_log2`).
PRIMITIVE bool __has_proven_math(void);
// Whether the argument is a constant, once the caller is inlined.
PRIMITIVE bool __is_constant(float);

#define RARELY(condition) __builtin_expect(condition, false)

// The upper half of a generic pointer, or 0 if it is to global memory.
PRIMITIVE uint __gen_tag(const volatile generic void *);
#define LOCAL_TAG 0x40000000
#define PRIVATE_TAG 0x20000000

// Each list calls F(item, ...) for its items.
#define EACH_SIGNED(F, ...) \
    F(char, __VA_ARGS__) F(short, __VA_ARGS__) F(int, __VA_ARGS__) F(long, __VA_ARGS__)
#define EACH_UNSIGNED(F, ...) \
    F(uchar, __VA_ARGS__) F(ushort, __VA_ARGS__) F(uint, __VA_ARGS__) F(ulong, __VA_ARGS__)
#define EACH_INTEGER(F, ...) EACH_SIGNED(F, __VA_ARGS__) EACH_UNSIGNED(F, __VA_ARGS__)
#define EACH_FLOAT(F, ...) F(half, __VA_ARGS__) F(float, __VA_ARGS__) F(double, __VA_ARGS__)
#define EACH_TYPE(F, ...) EACH_INTEGER(F, __VA_ARGS__) EACH_FLOAT(F, __VA_ARGS__)
#define EACH_EVEN_WIDTH(F, ...) \
    F(2, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
#define EACH_WIDTH(F, ...) EACH_EVEN_WIDTH(F, __VA_ARGS__) F(3, __VA_ARGS__)
#define EACH_WRITABLE_SPACE(F, ...) \
    F(global, __VA_ARGS__) F(local, __VA_ARGS__) F(private, __VA_ARGS__) F(generic, __VA_ARGS__)
#define EACH_SPACE(F, ...) EACH_WRITABLE_SPACE(F, __VA_ARGS__) F(constant, __VA_ARGS__)

// Calls F(type, signed type, unsigned type) for each integer type.
#define EACH_INTEGER_WITH_SIGNS(F) \
    F(char, char, uchar) F(uchar, char, uchar) F(short, short, ushort) F(ushort, short, ushort) \
    F(int, int, uint) F(uint, int, uint) F(long, long, ulong) F(ulong, long, ulong)

#define BITS(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)-1 < 0)
#define MAX_OF(T) ((T)(ULONG_MAX >> (64 - BITS(T) + IS_SIGNED(T))))
#define MIN_OF(T) ((T)~MAX_OF(T))

#define FOR_LANES(i, N) _Pragma("unroll") for (int i = 0; i < N; i++)
