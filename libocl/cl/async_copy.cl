// Copies that a work-group makes together. Each work-item copies its share at once, and waiting
// is a barrier.

#include "libocl.h"

HELPER uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// One end is in local memory, so the count fits in 32 bits.
#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE) \
    BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, \
                                                  size_t stride, event_t event) { \
        for (uint i = get_local_linear_id(); i < (uint)count; i += group_size()) \
            to[i * TO_STRIDE] = from[i * FROM_STRIDE]; \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, \
                                          event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    }
#define OF_WIDTH(N, T) \
    COPY(T##N, local, global, 1, stride) \
    COPY(T##N, global, local, stride, 1) \
    BUILTIN void prefetch(const global T##N *p, size_t count) {}
#define OF_TYPE(T, ...) OF_WIDTH(, T) EACH_WIDTH(OF_WIDTH, T)
EACH_TYPE(OF_TYPE)

// Clang 19 declares this with a generic pointer, even where the language has none.
#define WAIT(SPACE) \
    BUILTIN void wait_group_events(int count, SPACE event_t *events) { \
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
    }
WAIT(private)
WAIT(generic)
