#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define ID get_global_id(0)

kernel void arithmetic(global half8 *out, global const half4 *in) {
    half a = in[ID].x, b = in[ID].y, c = in[ID].z;
    half2 vector = in[ID].xy * in[ID].zz;
    out[ID] = (half8)(a + b, a - b, a * b, a / b, fma(a, b, c), -a, vector);
}

kernel void relations(global short8 *out, global const half4 *in) {
    half2 v = in[ID].xy;
    out[ID] = (short8)(v.x < v.y, v.x == v.y, (v >= v.yx).x, isnan(v).x, isinf(v.x), isnormal(v.x), signbit(v).x,
                       as_short(select(v.x, v.y, as_short(in[ID].z))));
}

#define TO_HALVES(T) \
    kernel void from_##T(global half4 *out, global const T *in) { \
        T x = in[ID]; \
        out[ID] = (half4)((half)x, convert_half_rtz(x), convert_half2_rtp((T##2)x).y, convert_half_rtn(x)); \
    }
TO_HALVES(float) TO_HALVES(int) TO_HALVES(ulong)
#ifdef cl_khr_fp64
TO_HALVES(double)
#endif

kernel void from_half(global long8 *out, global const half4 *in) {
    half x = in[ID].x;
    out[ID] = (long8)(convert_int_sat(x), convert_short_sat_rte(x), convert_uchar_sat_rtp(x),
                      convert_long_sat_rtn(x), convert_char2_sat((half2)x).y, convert_uint_sat(x),
                      isnan(x) ? 0 : as_uint((float)x), 0);
}

// Halves as arguments, in every address space, and across a call.
constant half STEPS[4] = {0.5h, 1.5h, -2.0h, 8.0h};

__attribute__((noinline)) half3 scaled(half3 v, half by) { return v * by; }

kernel void spaces(global half4 *out, global const half *in, half factor, half4 bias) {
    local half shared[24];
    half own[4];
    uint lane = get_local_id(0);
    shared[lane] = in[ID];
    for (int i = 0; i < 4; i++)
        own[(i + lane) % 4] = STEPS[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    half3 loaded = scaled(vload3(0, in + ID), factor);
    out[ID] = (half4)(shared[23 - lane], own[lane / 4 % 4], loaded.z, dot(loaded.xy, (half2)(1, 2))) + bias;
}

kernel void negate(read_only image2d_t from, write_only image2d_t to) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(ID, get_global_id(1));
    half4 sampled = read_imageh(from, nearest, convert_float2(at) + 0.5f);
    write_imageh(to, at, -(half4)(read_imageh(from, at).xy, sampled.zw));
}
