// Apart from the other image kernels, because a compiler may refuse it.
kernel void chosen_late(global float *out, image2d_t a, image2d_t b, int first) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    const sampler_t blend = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    int x = get_global_id(0);
    out[x] = read_imagef(x % 3 ? a : b, x % 2 ? blend : nearest, (float2)(x, 0.5f)).x
        + 10000 * get_image_width(first ? a : b);
}
