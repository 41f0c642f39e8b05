#define QUEUE get_default_queue()
#define AFTER_PARENT CLK_ENQUEUE_FLAGS_WAIT_KERNEL
#define ID get_global_id(0)

typedef struct {
    char small;
    long4 large;
} Captured;

int apply(int x, int factor) {
    int (^scale)(int) = ^(int y) { return factor * y; };
    return scale(scale(x)) + ^{ return 1; }();
}

kernel void call_blocks(global int *out, int factor) { out[ID] = apply(ID, factor); }

// Every other work-item starts a child of its own size, with its own flags.
kernel void spawn(global long (*out)[8], queue_t queue) {
    uint parent = ID;
    Captured captured = {-3, (long4)(0, 0, 0, (long)parent << 40)};
    out[parent][7] = 1000;
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    if (parent % 2 == 1)
        return;
    void (^child)(void) = ^{ out[parent][ID] = captured.large.w + captured.small * (long)ID + out[parent][7]; };
    ndrange_t range = ndrange_1D(1 + parent % 5);
    out[parent][6] = parent % 3 == 0   ? enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, child)
                     : parent % 3 == 1 ? enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP, range, child)
                                       : enqueue_kernel(queue, AFTER_PARENT, range, child);
}

kernel void shape(global uint4 *out, uint dimensions) {
    size_t offset[3] = {5, 60, 700}, size[3] = {7, 4, 3}, group[3] = {4, 2, 2};
    void (^child)(void) = ^{
        uint last = get_work_dim() - 1;
        out[get_global_linear_id()] =
            (uint4)(get_work_dim(), get_global_id(last), get_group_id(last), get_local_size(0));
    };
    if (dimensions == 1)
        enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(5, 7, 4), child);
    else if (dimensions == 2)
        enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_2D(offset, size, group), child);
    else
        enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_3D(offset, size, group), child);
}

kernel void with_local_memory(global uint *out, uint group) {
    void (^child)(local void *, local void *) = ^(local void *first, local void *second) {
        uint lane = get_local_id(0), other = group - 1 - lane;
        ((local uchar *)first)[lane] = lane;
        ((local uint4 *)second)[lane] = 1000 * ID;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[ID] = ((local uchar *)first)[other] + ((local uint4 *)second)[other].w;
    };
    enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(2 * group, group), child, group, 16 * group);
}

// Each node of a binary tree is a launch, which builds on its parent's value.
void descend(global uint *tree, uint node, uint nodes) {
    tree[node] = tree[node / 2] + node;
    if (2 * node < nodes)
        enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(2), ^{ descend(tree, 2 * node + ID, nodes); });
}

kernel void nest(global uint *tree, uint nodes) { descend(tree, 1, nodes); }

#define APPEND(digit) ^{ *number = 10 * *number + digit; }

// Events make the children run in another order than they were enqueued in.
kernel void order(global uint *number, global ulong *times) {
    clk_event_t gate = create_user_event(), first, both[2], marker, last;
    ndrange_t one = ndrange_1D(1);
    enqueue_kernel(QUEUE, AFTER_PARENT, one, 1, &gate, &both[0], APPEND(3));
    enqueue_kernel(QUEUE, AFTER_PARENT, one, 0, NULL, &first, ^{
        *number = 1;
        enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(1), APPEND(2));
    });
    // It waits for the first child's own child too.
    retain_event(gate);
    enqueue_kernel(QUEUE, AFTER_PARENT, one, 1, &first, &both[1], ^{
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    enqueue_marker(QUEUE, 2, both, &marker);
    enqueue_kernel(QUEUE, AFTER_PARENT, one, 1, &marker, &last, APPEND(4));
    capture_event_profiling_info(first, CLK_PROFILING_COMMAND_EXEC_TIME, times);
    release_event(gate), release_event(first), release_event(both[0]), release_event(both[1]);
    release_event(marker), release_event(last);
}

kernel void largest_group(global uint *out) {
    void (^child)(void) = ^{ atomic_inc(out + 2), out[3] = get_local_size(0); };
    uint size = out[0] = get_kernel_work_group_size(child);
    out[1] = get_kernel_preferred_work_group_size_multiple(child);
    enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(size, size), child);
    out[4] = enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(size + 1, size + 1), child) != CLK_SUCCESS;
    queue_t none = CLK_NULL_QUEUE;
    out[5] = enqueue_kernel(none, AFTER_PARENT, ndrange_1D(1), child) != CLK_SUCCESS;
    out[6] = is_valid_event(CLK_NULL_EVENT);
}

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void sub_groups(global uint4 *out) {
    void (^child)(void) = ^{ out->zw = (uint2)(get_max_sub_group_size(), get_num_sub_groups()); };
    ndrange_t range = ndrange_1D(44, 44);
    out->xy = (uint2)(get_kernel_max_sub_group_size_for_ndrange(range, child),
                      get_kernel_sub_group_count_for_ndrange(range, child));
    enqueue_kernel(QUEUE, AFTER_PARENT, range, child);
}
#endif

typedef struct { uint words[BALLAST / 4]; } Ballast;

// Tells whether it was accepted, and whether it ran.
kernel void flood(global uint2 *out, global const Ballast *in) {
    Ballast ballast = *in;
    global uint *own = (global uint *)&out[ID];
    uint which = ID % (BALLAST / 4);
    own[1] = 0;
    own[0] = enqueue_kernel(QUEUE, AFTER_PARENT, ndrange_1D(1), ^{ own[1] = ballast.words[which]; }) == CLK_SUCCESS;
}

kernel void hold_events(global uint *valid) {
    clk_event_t events[EVENTS];
    *valid = 0;
    // The second turn needs the first one's back.
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < EVENTS; i++)
            *valid += is_valid_event(events[i] = create_user_event());
        for (int i = 0; i < EVENTS; i++)
            set_user_event_status(events[i], CL_COMPLETE), release_event(events[i]);
    }
}
