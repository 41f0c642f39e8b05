// The sub-group functions that any of its work-items may call.

#include "lanes.h"

HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
HELPER uint up_to_own(void) { return (2u << __gen_lane()) - 1; }

// Even a sub-group that is not full counts them all.
HELPER uint existing(void) { return below(__gen_width()); }

BUILTIN int sub_group_elect(void) { return __gen_lane() == lowest(running()); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return __gen_ballot(!predicate) == 0; }
BUILTIN int sub_group_non_uniform_any(int predicate) { return __gen_ballot(predicate) != 0; }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(__gen_ballot(predicate)); }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> __gen_lane() & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(ballot.x & existing()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return lowest(ballot.x & existing()); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return highest(ballot.x & existing()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(ballot.x & up_to_own()); }

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
    return popcount(ballot.x & below(__gen_lane()));
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << __gen_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(below(__gen_lane())); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(up_to_own()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(existing() & ~up_to_own()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(existing() & ~below(__gen_lane())); }

#define OF_TYPE(T, ...) \
    BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return from_lane(x, lane); } \
    BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, lowest(running())); } \
    BUILTIN int sub_group_non_uniform_all_equal(T x) { \
        return __gen_ballot(x != sub_group_broadcast_first(x)) == 0; \
    }
EACH_TYPE(OF_TYPE)

// The nearest of `lanes` below this one, or -1.
HELPER int previous(uint lanes) { return highest(lanes & below(__gen_lane())); }
HELPER uint or_own(int lane) { return lane < 0 ? __gen_lane() : lane; }
HELPER uint cluster(uint size) { return running() & ((2u << (size - 1)) - 1) << (__gen_lane() & -size); }

// Idle lanes pass nothing on, so each lane keeps track of the last one that its sum leaves out.
#define SCANS(T, NAME, OPERATION, IDENTITY) \
    HELPER T scan_##NAME(T x, uint lanes) { \
        int before = previous(lanes); \
        FOR_STEPS(distance) { \
            T sum = OPERATION(from_lane(x, or_own(before)), x); \
            x = before < 0 ? x : sum; \
            before = from_lane(before, or_own(before)); \
        } \
        return x; \
    } \
    HELPER T reduce_##NAME(T x, uint lanes) { return from_lane(scan_##NAME(x, lanes), highest(lanes)); } \
    BUILTIN T sub_group_non_uniform_scan_inclusive_##NAME(T x) { return scan_##NAME(x, running()); } \
    BUILTIN T sub_group_non_uniform_scan_exclusive_##NAME(T x) { \
        int before = previous(running()); \
        T sum = from_lane(scan_##NAME(x, running()), or_own(before)); \
        return before < 0 ? (T)IDENTITY : sum; \
    } \
    BUILTIN T sub_group_non_uniform_reduce_##NAME(T x) { return reduce_##NAME(x, running()); } \
    BUILTIN T sub_group_clustered_reduce_##NAME(T x, uint size) { \
        return reduce_##NAME(x, size < 32 ? cluster(size) : running()); \
    }
EACH_OPERATION(SCANS)

#define MULTIPLY(a, b) a * b
#define AND(a, b) a & b
#define OR(a, b) a | b
#define XOR(a, b) a ^ b
#define BITWISE(T, ...) SCANS(T, and, AND, ~0L) SCANS(T, or, OR, 0) SCANS(T, xor, XOR, 0)
EACH_TYPE(SCANS, mul, MULTIPLY, 1)
EACH_INTEGER(BITWISE)

#define TRUTH(KIND, NAME) \
    BUILTIN int sub_group_non_uniform_##KIND##_logical_##NAME(int predicate) { \
        return sub_group_non_uniform_##KIND##_##NAME((int)(predicate != 0)) & 1; \
    }
#define LOGICAL(NAME) \
    TRUTH(reduce, NAME) TRUTH(scan_inclusive, NAME) TRUTH(scan_exclusive, NAME) \
    BUILTIN int sub_group_clustered_reduce_logical_##NAME(int predicate, uint size) { \
        return sub_group_clustered_reduce_##NAME((int)(predicate != 0), size); \
    }
LOGICAL(and) LOGICAL(or) LOGICAL(xor)
