// What photo editors' programs are made of: images, a program-scope sampler, a constant table, a
// switch on an enum, vector math, and a function that two kernels share.
typedef enum { GAMMA, LOGARITHM, DECAY, LENGTH } curve;
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant float gains[] = {1.0f, 2.0f, 0.5f, 4.0f};

float4 apply(curve which, float4 pixel) {
    switch (which) {
    case GAMMA: return pow(pixel, (float4)0.5f);
    case LOGARITHM: return log2(pixel + 2.0f);
    case DECAY: return exp(-pixel);
    default: return hypot(pixel, (float4)2.0f);
    }
}

kernel void to_buffer(global float4 *out, read_only image2d_t in) {
    int x = get_global_id(0);
    out[x] = apply((curve)x, read_imagef(in, nearest, (int2)(x, 0))) * gains[x];
}

kernel void to_image(write_only image2d_t out, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), 0);
    write_imagef(out, at, apply((curve)at.x, read_imagef(in, nearest, at)) * gains[at.x]);
}
