// Kernels that enqueue others. They leave records, and the host launches those once the kernel has
// ended, which is as early as any of the flags demands. `gen/src/program/children.rs` has the layout.

#include "libocl.h"

#define EVENTS 4096
#define MOST_KERNELS 1024
#define RECORD_BYTES (16 << 20)
#define MARKER UINT_MAX
#define LOCAL_BYTES (64 << 10)
#define LOCAL_ALIGNMENT 128

typedef struct {
    volatile uint references;
    volatile int status;
    global ulong *capture;
    ulong times[2];
} Event;

typedef struct {
    volatile uint used, next_event;
    ulong default_queue;
    Event events[EVENTS];
    struct { uint simd, group_items, local_bytes, allows_uneven_groups; } limits[MOST_KERNELS];
    uchar records[RECORD_BYTES];
} Children;

typedef struct {
    uint bytes, kernel_, event, waits, local_arguments, dimensions;
    ulong offset[3], global_[3], local_[3];
    ulong rest[];
} Record;

PRIMITIVE global Children *__gen_children(void);
PRIMITIVE queue_t __gen_cast_to_queue(ulong);
PRIMITIVE clk_event_t __gen_cast_to_event(ulong);
PRIMITIVE ulong __gen_cast_queue(queue_t), __gen_cast_event(clk_event_t);

#define NO_EVENT ULONG_MAX

HELPER bool exists(ulong event) { return event - 1 < EVENTS; }
HELPER global Event *state(ulong event) { return &__gen_children()->events[event - 1]; }

HELPER void count(ulong event, int change) {
    if (exists(event))
        __sync_fetch_and_add(&state(event)->references, change);
}

HELPER ulong new_event(uint references) {
    uint start = __sync_fetch_and_add(&__gen_children()->next_event, 1);
    for (uint tried = 0; tried < EVENTS; tried++) {
        ulong event = (start + tried) % EVENTS + 1;
        if (__sync_bool_compare_and_swap(&state(event)->references, 0, references)) {
            state(event)->status = CL_SUBMITTED;
            state(event)->capture = 0;
            return event;
        }
    }
    return NO_EVENT;
}

BUILTIN queue_t get_default_queue(void) { return __gen_cast_to_queue(__gen_children()->default_queue); }
BUILTIN clk_event_t create_user_event(void) { return __gen_cast_to_event(new_event(1)); }
BUILTIN bool is_valid_event(clk_event_t event) { return exists(__gen_cast_event(event)); }
BUILTIN void retain_event(clk_event_t event) { count(__gen_cast_event(event), 1); }
BUILTIN void release_event(clk_event_t event) { count(__gen_cast_event(event), -1); }

BUILTIN void set_user_event_status(clk_event_t event, int status) {
    state(__gen_cast_event(event))->status = status;
}

BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *to) {
    global Event *known = state(__gen_cast_event(event));
    if (known->status <= CL_COMPLETE)
        vstore2(vload2(0, known->times), 0, (global ulong *)to);
    else
        known->capture = to;
}

HELPER bool is_valid(const private ndrange_t *range, uint kernel_) {
    if (range->workDimension - 1 >= 3)
        return false;
    ulong items = 1;
    bool is_even = true;
    FOR_LANES(i, 3) if (i < range->workDimension) items *= min(range->localWorkSize[i], 1024UL);
    if (items && !__gen_children()->limits[kernel_].allows_uneven_groups)
        for (uint i = 0; i < range->workDimension; i++)
            is_even &= range->globalWorkSize[i] % range->localWorkSize[i] == 0;
    return is_even && items <= __gen_children()->limits[kernel_].group_items;
}

HELPER int enqueue(queue_t queue, const private ndrange_t *range, uint waits, const clk_event_t *list,
                   clk_event_t *result, uint kernel_, const void *block, uint locals, const size_t *sizes) {
    if (!__gen_cast_queue(queue))
        return CLK_INVALID_QUEUE;
    if (kernel_ != MARKER && !is_valid(range, kernel_))
        return CLK_INVALID_NDRANGE;
    if ((waits == 0) != (list == 0))
        return CLK_INVALID_EVENT_WAIT_LIST;
    for (uint i = 0; i < waits; i++)
        if (!exists(__gen_cast_event(list[i])))
            return CLK_INVALID_EVENT_WAIT_LIST;
    uint local_bytes = locals ? __gen_children()->limits[kernel_].local_bytes : 0;
    for (uint i = 0; i < locals; i++) {
        if (sizes[i] == 0)
            return CLK_INVALID_ARG_SIZE;
        local_bytes = (local_bytes + LOCAL_ALIGNMENT - 1 & -LOCAL_ALIGNMENT) + min(sizes[i], LOCAL_BYTES + 1UL);
        if (local_bytes > LOCAL_BYTES)
            return CLK_OUT_OF_RESOURCES;
    }

    // The command holds each of its events until it has ended.
    ulong event = result ? new_event(2) : 0;
    if (event == NO_EVENT)
        return CLK_EVENT_ALLOCATION_FAILURE;
    // A block starts with its size.
    uint block_bytes = kernel_ == MARKER ? 0 : *(const uint *)block;
    uint bytes = sizeof(Record) + 8 * (waits + locals) + (block_bytes + 7 & -8);
    global Children *children = __gen_children();
    uint start = __sync_fetch_and_add(&children->used, bytes);
    global Record *record = (global Record *)(children->records + start);
    if (start + bytes > RECORD_BYTES) {
        if (start < RECORD_BYTES)
            record->bytes = 0;
        __sync_fetch_and_umin(&children->used, RECORD_BYTES);
        count(event, -2);
        return CLK_DEVICE_QUEUE_FULL;
    }
    *record = (Record){bytes, kernel_, event, waits, locals, range->workDimension};
    FOR_LANES(i, 3) {
        record->offset[i] = range->globalWorkOffset[i];
        record->global_[i] = range->globalWorkSize[i];
        record->local_[i] = range->localWorkSize[i];
    }
    for (uint i = 0; i < waits; i++)
        count(record->rest[i] = __gen_cast_event(list[i]), 1);
    for (uint i = 0; i < locals; i++)
        record->rest[waits + i] = sizes[i];
    // A block is aligned to a pointer, so its last dword can be read whole.
    for (uint i = 0; i < (block_bytes + 3) / 4; i++)
        ((global uint *)(record->rest + waits + locals))[i] = ((const uint *)block)[i];
    if (result)
        *result = __gen_cast_to_event(event);
    return CLK_SUCCESS;
}

BUILTIN int enqueue_marker(queue_t queue, uint waits, const clk_event_t *list, clk_event_t *result) {
    ndrange_t none = {0};
    return enqueue(queue, &none, waits, list, result, MARKER, 0, 0, 0);
}

// Clang calls the rest. The address of a kernel is its position in the program.
#define BLOCK void *kernel_, void *block
#define EVENT_LIST uint waits, const clk_event_t *list, clk_event_t *result
#define LOCALS uint locals, const private size_t *sizes

int __enqueue_kernel_basic(queue_t queue, int flags, ndrange_t range, BLOCK) {
    return enqueue(queue, &range, 0, 0, 0, (size_t)kernel_, block, 0, 0);
}

int __enqueue_kernel_varargs(queue_t queue, int flags, const private ndrange_t *range, BLOCK, LOCALS) {
    return enqueue(queue, range, 0, 0, 0, (size_t)kernel_, block, locals, sizes);
}

int __enqueue_kernel_basic_events(queue_t queue, int flags, const private ndrange_t *range, EVENT_LIST, BLOCK) {
    return enqueue(queue, range, waits, list, result, (size_t)kernel_, block, 0, 0);
}

int __enqueue_kernel_events_varargs(queue_t queue, int flags, const private ndrange_t *range, EVENT_LIST,
                                    BLOCK, LOCALS) {
    return enqueue(queue, range, waits, list, result, (size_t)kernel_, block, locals, sizes);
}

HELPER uint width(void *kernel_) { return __gen_children()->limits[(size_t)kernel_].simd; }

uint __get_kernel_work_group_size_impl(BLOCK) { return __gen_children()->limits[(size_t)kernel_].group_items; }
uint __get_kernel_preferred_work_group_size_multiple_impl(BLOCK) { return width(kernel_); }
uint __get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *range, BLOCK) { return width(kernel_); }

uint __get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range, BLOCK) {
    uint items = 1;
    FOR_LANES(i, 3) if (i < range->workDimension) items *= range->localWorkSize[i];
    return (items + width(kernel_) - 1) / width(kernel_);
}

#define SIZES(N, p) {p[0], p[1], N == 3 ? p[2] : 0}
#define RANGES(N) \
    BUILTIN ndrange_t ndrange_##N##D(const private size_t *offset, const private size_t *all, \
                                     const private size_t *group) { \
        return (ndrange_t){N, SIZES(N, offset), SIZES(N, all), SIZES(N, group)}; \
    } \
    BUILTIN ndrange_t ndrange_##N##D(const private size_t *all, const private size_t *group) { \
        return (ndrange_t){N, {0}, SIZES(N, all), SIZES(N, group)}; \
    } \
    BUILTIN ndrange_t ndrange_##N##D(const private size_t *all) { return (ndrange_t){N, {0}, SIZES(N, all)}; }
RANGES(2) RANGES(3)

BUILTIN ndrange_t ndrange_1D(size_t offset, size_t all, size_t group) { return (ndrange_t){1, {offset}, {all}, {group}}; }
BUILTIN ndrange_t ndrange_1D(size_t all, size_t group) { return ndrange_1D(0, all, group); }
BUILTIN ndrange_t ndrange_1D(size_t all) { return ndrange_1D(0, all, 0); }
