// The atomic functions of C11. All of a GPU's threads share one data cache, so an order needs only
// fences, and every scope is the device.

#include "atomic.h"

HELPER void fence_unless(bool is_needless) {
    if (!is_needless)
        mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

HELPER void release(memory_order order) {
    fence_unless(order == memory_order_relaxed || order == memory_order_acquire);
}

HELPER void acquire(memory_order order) {
    fence_unless(order == memory_order_relaxed || order == memory_order_release);
}

#define UNPACK(...) __VA_ARGS__
#define IN_ORDER(T, CALL) ({ release(order); T old = CALL; acquire(order); old; })

// A function's three forms.
#define FORMS(RESULT, NAME, PARAMETERS, ARGUMENTS, ...) \
    BUILTIN RESULT NAME##_explicit(UNPACK PARAMETERS, memory_order order) { __VA_ARGS__ } \
    BUILTIN RESULT NAME##_explicit(UNPACK PARAMETERS, memory_order order, memory_scope scope) { \
        return NAME##_explicit(UNPACK ARGUMENTS, order); \
    } \
    BUILTIN RESULT NAME PARAMETERS { return NAME##_explicit(UNPACK ARGUMENTS, memory_order_seq_cst); }

#define FETCHES(NAME, T, OPERAND, SPACE) \
    FORMS(T, atomic_fetch_##NAME, (volatile SPACE atomic_##T *p, OPERAND x), (p, x), \
          return IN_ORDER(T, update_##NAME((volatile SPACE T *)p, x, 0));)

#define COMPARE_EXCHANGE(EXPECTED_SPACE, NAME, T, BITS, SPACE) \
    BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T *p, EXPECTED_SPACE T *expected, T x, \
                                 memory_order order, memory_order failure) { \
        BITS wanted = as_##BITS(*expected); \
        BITS found = IN_ORDER(BITS, update_cmpxchg((volatile SPACE BITS *)p, as_##BITS(x), wanted)); \
        if (found != wanted) \
            *expected = as_##T(found); \
        return found == wanted; \
    } \
    BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T *p, EXPECTED_SPACE T *expected, T x, \
                                 memory_order order, memory_order failure, memory_scope scope) { \
        return NAME##_explicit(p, expected, x, order, failure); \
    } \
    BUILTIN bool NAME(volatile SPACE atomic_##T *p, EXPECTED_SPACE T *expected, T x) { \
        return NAME##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst); \
    }

#define OBJECT(T, BITS, SPACE) \
    BUILTIN void atomic_init(volatile SPACE atomic_##T *p, T x) { *(volatile SPACE T *)p = x; } \
    FORMS(T, atomic_load, (volatile SPACE atomic_##T *p), (p), \
          return as_##T(IN_ORDER(BITS, update_or((volatile SPACE BITS *)p, 0, 0)));) \
    FORMS(T, atomic_exchange, (volatile SPACE atomic_##T *p, T x), (p, x), \
          return as_##T(IN_ORDER(BITS, update_xchg((volatile SPACE BITS *)p, as_##BITS(x), 0)));) \
    FORMS(void, atomic_store, (volatile SPACE atomic_##T *p, T x), (p, x), \
          atomic_exchange_explicit(p, x, order);) \
    EACH_WRITABLE_SPACE(COMPARE_EXCHANGE, atomic_compare_exchange_strong, T, BITS, SPACE) \
    EACH_WRITABLE_SPACE(COMPARE_EXCHANGE, atomic_compare_exchange_weak, T, BITS, SPACE)

#define INTEGER(T, SPACE) OBJECT(T, T, SPACE) EACH_FETCH(FETCHES, T, T, SPACE)

// The operands of the other sign are for `atomic_intptr_t` and `atomic_uintptr_t`.
#define IN_SPACE(SPACE) \
    INTEGER(int, SPACE) INTEGER(uint, SPACE) INTEGER(long, SPACE) INTEGER(ulong, SPACE) \
    EACH_FETCH(FETCHES, long, ulong, SPACE) EACH_FETCH(FETCHES, ulong, long, SPACE) \
    OBJECT(float, uint, SPACE) OBJECT(double, ulong, SPACE) \
    FORMS(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag *p), (p), \
          return atomic_exchange_explicit(p, 1, order);) \
    FORMS(void, atomic_flag_clear, (volatile SPACE atomic_flag *p), (p), \
          atomic_store_explicit(p, 0, order);)
IN_SPACE(global)
IN_SPACE(local)
IN_SPACE(generic)
