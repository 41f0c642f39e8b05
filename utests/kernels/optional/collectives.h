#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

// Every other kernel asks for this size, and the rest take the driver's choice.
#ifdef cl_intel_required_subgroup_size
#define SIXTEEN __attribute__((intel_reqd_sub_group_size(16)))
#else
#define SIXTEEN
#endif

#define JOIN(A, B) A##B
#define VECTOR(T, N) JOIN(T, N)
// A vector of T with `last` in its last place, and `rest` in the others.
#define V2(rest, last) (VECTOR(T, 2))(rest, last)
#define V3(rest, last) (VECTOR(T, 3))(rest, rest, last)
#define V4(rest, last) (VECTOR(T, 4))(rest, V3(rest, last))
#define V8(rest, last) (VECTOR(T, 8))(V4(rest, rest), V4(rest, last))
#define V16(rest, last) (VECTOR(T, 16))(V8(rest, rest), V8(rest, last))

// The bits of a ballot that stand for the sub-group's members.
#define MEMBERS (uint)((1ul << n) - 1)
#define BALLOT(bits) (uint4)((bits) & MEMBERS, 0, 0, 0)
