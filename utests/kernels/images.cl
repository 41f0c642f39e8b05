#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define HERE (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)

// For each type: reads through a sampler at float and at whole coordinates, and a copy.
#define KERNELS(IMAGE, AXES) \
    kernel void sample_##IMAGE(global uint4 *out, global float4 *points, IMAGE floats, \
                               IMAGE integers, sampler_t sampler) { \
        size_t i = get_global_id(0); \
        out[2 * i] = convert_uint4(read_imagef(floats, sampler, points[i].AXES)); \
        out[2 * i + 1] = read_imageui(integers, sampler, points[i].AXES); \
    } \
    kernel void pick_##IMAGE(global uint4 *out, global int4 *points, IMAGE floats, \
                             IMAGE integers, sampler_t sampler) { \
        size_t i = get_global_id(0); \
        out[2 * i] = convert_uint4(read_imagef(floats, sampler, points[i].AXES)); \
        out[2 * i + 1] = read_imageui(integers, sampler, points[i].AXES); \
    } \
    kernel void negate_##IMAGE(read_only IMAGE from, write_only IMAGE to) { \
        write_imagei(to, HERE.AXES, -read_imagei(from, HERE.AXES)); \
    }

KERNELS(image1d_t, x)
KERNELS(image1d_array_t, xy)
KERNELS(image2d_t, xy)
KERNELS(image2d_array_t, xyzw)
KERNELS(image3d_t, xyzw)

kernel void negate_buffer(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
    write_imagei(to, HERE.x, -read_imagei(from, HERE.x));
}

kernel void describe(global int *out, read_only image1d_array_t lines, write_only image2d_t plane,
                     read_only image2d_array_t planes, read_only image3d_t volume) {
    int answers[] = {
        get_image_width(lines), get_image_array_size(lines),
        get_image_dim(plane).x, get_image_height(plane),
        get_image_dim(planes).y, get_image_array_size(planes),
        get_image_dim(volume).y, get_image_depth(volume), get_image_dim(volume).w,
        get_image_channel_order(plane), get_image_channel_data_type(plane),
    };
    out[get_global_id(0)] = answers[get_global_id(0)];
}

constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float4 either(bool first, image2d_t a, image2d_t b, sampler_t sampler, float2 at) {
    if (first)
        return read_imagef(a, sampler, at);
    return read_imagef(b, sampler, at);
}

// Images and declared samplers pass through a function, with a constant, a uniform and a divergent
// choice. One read has the same coordinates in every work-item.
kernel void through_functions(global float4 *out, image2d_t a, image2d_t b, int first) {
    const sampler_t blend = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    int x = get_global_id(0);
    out[x] = (float4)(either(false, a, b, EDGE, (float2)(x - 3, -5)).x,
                      either(first, a, b, blend, (float2)(x, 0.5f)).y,
                      either(x % 3 == 0, a, b, EDGE, (float2)(x, 1)).z,
                      read_imagef(a, EDGE, (int2)(first + 1, 1)).w);
}

// Each texel becomes one more than its left neighbour was.
kernel void shift(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, HERE.xy, read_imagef(from, EDGE, (float2)(HERE.x - 1, HERE.y)) + 1.0f);
}

kernel void convert(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, HERE.xy, read_imagef(from, HERE.xy));
}

kernel void first_column(global float4 *out, image2d_t image) {
    const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    out[get_global_id(0)] = read_imagef(image, border, (int2)(0, HERE.x - 1));
}
