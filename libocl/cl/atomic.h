// Atomic updates of every size, in every space. Each gives the old value.

#include "lanes.h"

PRIMITIVE bool __gen_has_wide_atomics(void);

// For the qwords that no message can update: those in local memory, and on some chips all.
#define LOCKS 256
__attribute__((weak)) global uint __gen_locks[LOCKS];

// The lanes take turns, since one that spun would keep the lock's holder in its thread from running.
#define UNDER_LOCK(p, SALT, STATEMENT) \
    for (uint left = running(); left; left &= left - 1) \
        if (__gen_lane() == lowest(left)) { \
            volatile global uint *lock = __gen_locks + ((uint)(size_t)p / 8 + SALT) % LOCKS; \
            while (__sync_swap(lock, 1u)) {} \
            STATEMENT; \
            mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
            __sync_swap(lock, 0u); \
        }

// `NATIVE` is the hardware's update of `*p`, and `NEW` what it makes of `old`.
#define NARROW(T, SPACE, NAME, NATIVE, NEW) \
    HELPER T NAME(volatile SPACE T *p, T x, T expected) { return NATIVE; }
#define WIDE(T, NAME, NATIVE, NEW) \
    HELPER T NAME(volatile global T *p, T x, T expected) { \
        if (__gen_has_wide_atomics()) \
            return NATIVE; \
        T old = 0; \
        UNDER_LOCK(p, 0, old = *p; *p = NEW) \
        return old; \
    } \
    HELPER T NAME(volatile local T *p, T x, T expected) { \
        T old = 0; \
        UNDER_LOCK(p, get_group_id(0) + 16 * get_group_id(1), old = *p; *p = NEW) \
        return old; \
    }
// No other work-item sees private memory.
#define GENERIC(T, NAME, NEW) \
    HELPER T NAME(volatile generic T *any, T x, T expected) { \
        if (__gen_tag(any) == 0) \
            return NAME((volatile global T *)any, x, expected); \
        if (__gen_tag(any) == LOCAL_TAG) \
            return NAME((volatile local T *)any, x, expected); \
        volatile private T *p = (volatile private T *)any; \
        T old = *p; \
        *p = NEW; \
        return old; \
    }
#define UPDATE(T, WIDE_T, NAME, NATIVE, NEW) \
    NARROW(T, global, NAME, NATIVE, NEW) NARROW(T, local, NAME, NATIVE, NEW) GENERIC(T, NAME, NEW) \
    WIDE(WIDE_T, NAME, NATIVE, NEW) GENERIC(WIDE_T, NAME, NEW)
#define FETCH(OPERATION) __atomic_fetch_##OPERATION(p, x, __ATOMIC_SEQ_CST)
#define UPDATES(...) \
    UPDATE(__VA_ARGS__, update_add, FETCH(add), old + x) \
    UPDATE(__VA_ARGS__, update_sub, FETCH(sub), old - x) \
    UPDATE(__VA_ARGS__, update_and, FETCH(and), old & x) \
    UPDATE(__VA_ARGS__, update_or, FETCH(or), old | x) \
    UPDATE(__VA_ARGS__, update_xor, FETCH(xor), old ^ x) \
    UPDATE(__VA_ARGS__, update_min, FETCH(min), MIN(old, x)) \
    UPDATE(__VA_ARGS__, update_max, FETCH(max), MAX(old, x)) \
    UPDATE(__VA_ARGS__, update_xchg, __sync_swap(p, x), x) \
    UPDATE(__VA_ARGS__, update_cmpxchg, __sync_val_compare_and_swap(p, expected, x), \
           old == expected ? x : old)
UPDATES(int, long)
UPDATES(uint, ulong)

#define EACH_FETCH(F, ...) \
    F(add, __VA_ARGS__) F(sub, __VA_ARGS__) F(min, __VA_ARGS__) F(max, __VA_ARGS__) \
    F(and, __VA_ARGS__) F(or, __VA_ARGS__) F(xor, __VA_ARGS__)
