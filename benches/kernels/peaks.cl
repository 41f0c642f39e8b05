// One chain of dependent multiply-adds for each work-item.
#define CHAIN(T, STEP)                                            \
    kernel void chain_##T(global T *out, global const T *start) { \
        T x = start[0], y = start[get_local_id(0)];               \
        for (int i = 0; i < STEPS / 16; i++) {                    \
            _Pragma("unroll") for (int j = 0; j < 8; j++) {       \
                x = STEP(y, x);                                   \
                y = STEP(x, y);                                   \
            }                                                     \
        }                                                         \
        out[get_global_id(0)] = y;                                \
    }

#define FLOAT_STEP(a, b) mad(a, b, a)
#define INTEGER_STEP(a, b) ((a) * (b) + 2)

CHAIN(float, FLOAT_STEP)
CHAIN(uint, INTEGER_STEP)

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CHAIN(half, FLOAT_STEP)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CHAIN(double, FLOAT_STEP)
#endif

// Each group reads a stretch of its own, once.
kernel void stream(global float *out, global const float *in) {
    in += get_group_id(0) * get_local_size(0) * READS + get_local_id(0);
    float sum = 0;
    for (int i = 0; i < READS; i++)
        sum += in[i * get_local_size(0)];
    out[get_global_id(0)] = sum;
}
