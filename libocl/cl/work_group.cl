// Collective functions of a work-group, whose sub-groups meet in local memory.

#include "lanes.h"

// A qword for each sub-group.
PRIMITIVE local ulong *__gen_group_scratch(void);
#define SLOT(T, index) *(local T *)(__gen_group_scratch() + (index))

#define DECLARE(T, NAME, ...) \
    BUILTIN T sub_group_scan_inclusive_##NAME(T), sub_group_scan_exclusive_##NAME(T);
EACH_OPERATION(DECLARE)

// `total` combines the first `count` sub-groups, given each one's inclusive scan.
#define SCANS(T, NAME, OPERATION, IDENTITY) \
    HELPER T total_##NAME(T scanned, uint count) { \
        if (__gen_lane() == highest(running())) \
            SLOT(T, get_sub_group_id()) = scanned; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        T total = count ? SLOT(T, 0) : IDENTITY; \
        _Pragma("nounroll") for (uint i = 1; i < count; i++) \
            total = OPERATION(total, SLOT(T, i)); \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return total; \
    } \
    BUILTIN T work_group_reduce_##NAME(T x) { \
        return total_##NAME(sub_group_scan_inclusive_##NAME(x), get_num_sub_groups()); \
    } \
    BUILTIN T work_group_scan_inclusive_##NAME(T x) { \
        T own = sub_group_scan_inclusive_##NAME(x), before = total_##NAME(own, get_sub_group_id()); \
        return get_sub_group_id() ? OPERATION(before, own) : own; \
    } \
    BUILTIN T work_group_scan_exclusive_##NAME(T x) { \
        T own = sub_group_scan_exclusive_##NAME(x); \
        return OPERATION(total_##NAME((T)(OPERATION(own, x)), get_sub_group_id()), own); \
    }
EACH_OPERATION(SCANS)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }

#define BROADCASTS(T, ...) \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) \
            SLOT(T, 0) = value; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        value = SLOT(T, 0); \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return value; \
    } \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { \
        return work_group_broadcast(value, x, y, 0); \
    } \
    BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }
EACH_TYPE(BROADCASTS)
