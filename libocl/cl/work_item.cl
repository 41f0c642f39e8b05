// Work-item functions, barriers and fences.

#include "libocl.h"

// Each dimension has a primitive of its own, so that the optimiser cannot make it a variable.
// TYPE tells it how large the value can be.
#define BY_DIMENSION(NAME, TYPE, OUTSIDE) \
    PRIMITIVE size_t __gen_##NAME##_0(void), __gen_##NAME##_1(void), __gen_##NAME##_2(void); \
    BUILTIN size_t get_##NAME(uint dimension) { \
        TYPE x = __gen_##NAME##_0(), y = __gen_##NAME##_1(), z = __gen_##NAME##_2(); \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : OUTSIDE; \
    }
BY_DIMENSION(global_id, size_t, 0)
BY_DIMENSION(global_offset, size_t, 0)
BY_DIMENSION(global_size, size_t, 1)
BY_DIMENSION(group_id, size_t, 0)
BY_DIMENSION(num_groups, size_t, 1)
BY_DIMENSION(local_id, ushort, 0)
BY_DIMENSION(local_size, ushort, 1)
BY_DIMENSION(enqueued_local_size, ushort, 1)

PRIMITIVE uint __gen_work_dim(void);
BUILTIN uint get_work_dim(void) { return __gen_work_dim(); }

BUILTIN size_t get_local_linear_id(void) {
    return (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                  get_local_id(0));
}

HELPER size_t position(uint dimension) {
    return get_global_id(dimension) - get_global_offset(dimension);
}

BUILTIN size_t get_global_linear_id(void) {
    return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

void __gen_fence_local(void), __gen_fence_all(void);
void __gen_barrier(void);

// A call alone would not stop the optimiser from moving accesses through `restrict` pointers.
#define KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

BUILTIN void mem_fence(cl_mem_fence_flags flags) {
    KEEP_ORDER();
    if (flags & ~CLK_LOCAL_MEM_FENCE)
        __gen_fence_all();
    else
        __gen_fence_local();
    KEEP_ORDER();
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
    mem_fence(flags);
}

BUILTIN void barrier(cl_mem_fence_flags flags) {
    mem_fence(flags);
    __gen_barrier();
    KEEP_ORDER();
}

// A thread's lanes are in step already.
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { mem_fence(flags); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { barrier(flags); }
