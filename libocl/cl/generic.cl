// Questions about generic pointers.

#include "libocl.h"

// Clang calls these for `to_global` and its kin.
#define CAST(SPACE, TAG) \
    SPACE void *__to_##SPACE(generic void *p) { return __gen_tag(p) == TAG ? (SPACE void *)p : 0; }
CAST(global, 0)
CAST(local, LOCAL_TAG)
CAST(private, PRIVATE_TAG)

BUILTIN cl_mem_fence_flags get_fence(const generic void *p) {
    return __gen_tag(p) == LOCAL_TAG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(generic void *p) { return get_fence((const generic void *)p); }
