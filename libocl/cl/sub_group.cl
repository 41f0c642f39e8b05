// The sub-group functions that all its work-items call, and the shuffles.

#include "lanes.h"

HELPER uint items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
HELPER uint threads(uint items) { return (items + __gen_width() - 1) / __gen_width(); }

BUILTIN uint get_max_sub_group_size(void) { return __gen_width(); }
BUILTIN uint get_sub_group_local_id(void) { return __gen_lane() % __gen_width(); }
BUILTIN uint get_sub_group_id(void) { return (uint)get_local_linear_id() / __gen_width(); }
BUILTIN uint get_num_sub_groups(void) { return threads(items()); }

BUILTIN uint get_sub_group_size(void) {
    return MIN(__gen_width(), items() - get_sub_group_id() * __gen_width());
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return threads(get_enqueued_local_size(0) * get_enqueued_local_size(1) *
                   get_enqueued_local_size(2));
}

BUILTIN int sub_group_all(int predicate) { return __gen_ballot(!predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return __gen_ballot(predicate) != 0; }

// The running lanes are the first few.
#define SCANS(T, NAME, OPERATION, IDENTITY) \
    BUILTIN T sub_group_scan_inclusive_##NAME(T x) { \
        FOR_STEPS(distance) { \
            int lane = __gen_lane() - distance; \
            T sum = OPERATION(from_lane(x, MAX(lane, 0)), x); \
            x = lane < 0 ? x : sum; \
        } \
        return x; \
    } \
    BUILTIN T sub_group_scan_exclusive_##NAME(T x) { \
        int lane = __gen_lane() - 1; \
        T before = from_lane(sub_group_scan_inclusive_##NAME(x), MAX(lane, 0)); \
        return lane < 0 ? (T)IDENTITY : before; \
    } \
    BUILTIN T sub_group_reduce_##NAME(T x) { \
        return from_lane(sub_group_scan_inclusive_##NAME(x), highest(running())); \
    } \
    BUILTIN T intel_sub_group_scan_inclusive_##NAME(T x) { return sub_group_scan_inclusive_##NAME(x); } \
    BUILTIN T intel_sub_group_scan_exclusive_##NAME(T x) { return sub_group_scan_exclusive_##NAME(x); } \
    BUILTIN T intel_sub_group_reduce_##NAME(T x) { return sub_group_reduce_##NAME(x); }
EACH_OPERATION(SCANS)

// An idle lane's register holds whatever an earlier thread left there.
HELPER bool is_running(uint lane) { return running() >> lane % __gen_width() & 1; }
HELPER uint narrow(uint lane) { return lane % __gen_narrow_width(); }

#define SHUFFLES(T, ...) \
    BUILTIN T sub_group_broadcast(T x, uint lane) { return from_lane(x, lane); } \
    BUILTIN T sub_group_shuffle(T x, uint lane) { \
        T theirs = from_lane(x, lane); \
        return is_running(lane) ? theirs : x; \
    } \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, __gen_lane() ^ mask); } \
    BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, __gen_lane() - delta); } \
    BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, __gen_lane() + delta); } \
    BUILTIN T intel_sub_group_broadcast(T x, uint lane) { return from_lane(x, narrow(lane)); } \
    BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return from_lane(x, narrow(lane)); } \
    BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { \
        return from_lane(x, narrow(__gen_lane() ^ mask)); \
    } \
    BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) { \
        uint lane = __gen_lane() + delta; \
        T near = from_lane(current, lane), far = from_lane(next, lane); \
        return lane < __gen_narrow_width() ? near : far; \
    } \
    BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) { \
        return intel_sub_group_shuffle_down(previous, current, __gen_narrow_width() - delta); \
    }
EACH_TYPE(SHUFFLES)
