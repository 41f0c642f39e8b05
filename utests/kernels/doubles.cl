// Doubles in loops, in each address space, and in more registers than there are.

#pragma OPENCL FP_CONTRACT OFF

// The uint leaves the double's dwords at an odd place among the arguments'.
#define KERNEL(name) \
    kernel void name(global double *out, global const double *values, uint one, double uniform)

KERNEL(divergent_loop) {
    uint item = get_global_id(0);
    double x = values[item], y = uniform, shared = uniform;
    for (uint turn = 0; turn < item % 7; turn += one) {
        shared = fma(shared, shared, uniform) / 1.5;
        double old = x;
        if (x < y) {
            x = y / x;
            y = old;
        } else {
            x = y;
            y = sqrt(fabs(old)) - shared;
        }
    }
    out[item] = x - y * shared;
}

constant double table[] = {0.1, -1e300, 5e-324};

typedef struct __attribute__((packed)) {
    char tag;
    double value;
} Packed;

KERNEL(memory_spaces) {
    local double staged[3 * 48];
    local Packed packed[48];
    uint item = get_global_id(0), lane = get_local_id(0);
    prefetch(values, 8);
    event_t copied = async_work_group_copy(staged, values + 3 * (item - lane) + 1, 3 * 48, 0);
    packed[lane ^ one].value = values[(item ^ 1) + 1];
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    double own[4];
    vstore3(vload3(lane ^ 1, staged) * uniform, 0, own + one);
    out[item] = own[item % 3 + 1] + table[item % 3] + packed[lane].value;
}

#define EACH(N) _Pragma("unroll") for (int i = 0; i < N; i++)
#define PRESSURE(N) \
    KERNEL(pressure_##N) { \
        uint item = get_global_id(0); \
        double x[N], sum = 0; \
        EACH(N) x[i] = values[item + i]; \
        for (uint turn = 0; turn <= item % 3; turn += one) \
            EACH(N) x[i] = i % 16 ? fma(x[i], uniform, x[(i + 1) % N]) : x[i] / x[(i + 1) % N]; \
        EACH(N) sum = sum * 0.5 + x[i]; \
        out[item] = sum; \
    }
PRESSURE(20)
PRESSURE(80)
