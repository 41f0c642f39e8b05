// Image functions.
//
// Only floats at float coordinates go through a sampler's state. Every other read finds its texel
// here and loads it, which is exact, keeps denormals and needs no integer border colour. A load
// from outside the image gives the border: zeros, with an alpha of one if the format has none.
// Intel's compiler relies on that for integer formats (its `images.cl`).

#include "image.h"

// The `CLK_` bits, which are a constant for a sampler that the source declares.
PRIMITIVE uint __gen_image_sampling(sampler_t);

#define ADDRESSING(sampling) ((sampling) & 0xe)

// The texel that an unfiltered coordinate falls in, along an axis of `size` texels.
HELPER int nearest(int at, int size, uint sampling) {
    return ADDRESSING(sampling) == CLK_ADDRESS_CLAMP_TO_EDGE ? clamp(at, 0, size - 1) : at;
}

HELPER int nearest(float at, int size, uint sampling) {
    bool repeats = ADDRESSING(sampling) == CLK_ADDRESS_REPEAT;
    bool mirrors = ADDRESSING(sampling) == CLK_ADDRESS_MIRRORED_REPEAT;
    at = repeats ? at - floor(at) : mirrors ? fabs(at - 2.0f * rint(0.5f * at)) : at;
    int texel = floor(sampling & CLK_NORMALIZED_COORDS_TRUE ? at * size : at);
    if (repeats)
        return texel < size ? texel : 0;
    return mirrors ? min(texel, size - 1) : nearest(texel, size, sampling);
}

HELPER int layer(int at, int layers) { return clamp(at, 0, layers - 1); }
HELPER int layer(float at, int layers) { return layer((int)rint(at), layers); }

// The sampler takes a coordinate just below zero for the first texel, not for the border. Intel's
// compiler moves it away in the same case (`images.cl`, the snap workaround).
HELPER float snapped(float at, uint sampling) {
    bool snaps = ADDRESSING(sampling) == CLK_ADDRESS_CLAMP && !(sampling & CLK_FILTER_LINEAR);
    float moved = at < 0.0f ? -1.0f : at;
    return snaps ? moved : at;
}

// The facts are those of `ImageFact`, in order.
#define QUERIES(ACCESS, IMAGE) \
    PRIMITIVE uint3 __gen_image_facts_##ACCESS##_##IMAGE(ACCESS IMAGE); \
    HELPER int3 size_of(ACCESS IMAGE image) { \
        uint3 facts = __gen_image_facts_##ACCESS##_##IMAGE(image); \
        return (int3)(facts.x, facts.y & 0xffff, facts.y >> 16); \
    } \
    BUILTIN int get_image_width(ACCESS IMAGE image) { return size_of(image).x; } \
    BUILTIN int get_image_channel_order(ACCESS IMAGE image) { \
        return __gen_image_facts_##ACCESS##_##IMAGE(image).z & 0xffff; \
    } \
    BUILTIN int get_image_channel_data_type(ACCESS IMAGE image) { \
        return __gen_image_facts_##ACCESS##_##IMAGE(image).z >> 16; \
    }

#define ACCESSES(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE) \
    QUERIES(read_only, IMAGE) \
    QUERIES(write_only, IMAGE) \
    QUERIES(read_write, IMAGE) \
    PRIMITIVE uint4 __gen_image_load_##IMAGE(read_only IMAGE, int3); \
    void __gen_image_write_##IMAGE(write_only IMAGE, int3, uint4); \
    HELPER uint4 load(read_only IMAGE image, int##N at) { \
        return __gen_image_load_##IMAGE(image, on_surface(POSITION(int, at), IS_LINES)); \
    } \
    HELPER void store(write_only IMAGE image, int##N at, uint4 colour) { \
        __gen_image_write_##IMAGE(image, on_surface(POSITION(int, at), IS_LINES), colour); \
    }

#define LOAD_NEAREST(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE, T) \
    HELPER uint4 load(read_only IMAGE image, sampler_t sampler, T##N coordinates) { \
        T##3 at = POSITION(T, coordinates); \
        int3 size = size_of(image); \
        uint sampling = __gen_image_sampling(sampler); \
        int x = nearest(at.x, size.x, sampling), y = nearest(at.y, size.y, sampling); \
        int z = HAS_LAYERS ? layer(at.z, size.z) : nearest(at.z, size.z, sampling); \
        y = !IS_LINES ? y : HAS_LAYERS ? z : 0; \
        return __gen_image_load_##IMAGE(image, (int3)(x, y, z)); \
    }

// The middle of a line's row, where no filter takes in another.
HELPER float row_of_line(float at, int lines, uint sampling) {
    float middle = layer(at, lines) + 0.5f;
    return sampling & CLK_NORMALIZED_COORDS_TRUE ? middle / lines : middle;
}

// The sampler rounds and clamps a layer as OpenCL does, but on Bay Trail not one far beyond the
// last (BYT PRM volume 2d, RENDER_SURFACE_STATE).
#define SAMPLE(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE) \
    PRIMITIVE uint4 __gen_image_sample_##IMAGE(read_only IMAGE, sampler_t, float3); \
    HELPER uint4 sample(read_only IMAGE image, sampler_t sampler, float##N coordinates) { \
        float3 at = POSITION(float, coordinates); \
        uint sampling = __gen_image_sampling(sampler); \
        float x = snapped(at.x, sampling), y = snapped(at.y, sampling); \
        float z = HAS_LAYERS ? __builtin_fminf(at.z, 2048.0f) : snapped(at.z, sampling); \
        y = !IS_LINES ? y : HAS_LAYERS ? row_of_line(at.z, size_of(image).z, sampling) : 0.5f; \
        return __gen_image_sample_##IMAGE(image, sampler, (float3)(x, y, z)); \
    }

// Each kind of pixel has a suffix, a type, a way from four dwords to that, and a way of reading at
// float coordinates.
#define DEPTH_OF(colour) as_float(colour.x)
#define HALVES_OF(colour) convert_half4(as_float4(colour))
#define COLOURS(F, LAYOUT, IMAGE) \
    LAYOUT(F, IMAGE, f, float4, as_float4, sample) \
    LAYOUT(F, IMAGE, h, half4, HALVES_OF, sample) \
    LAYOUT(F, IMAGE, i, int4, as_int4, load) \
    LAYOUT(F, IMAGE, ui, uint4, as_uint4, load)
#define DEPTHS(F, LAYOUT, IMAGE) LAYOUT(F, IMAGE, f, float, DEPTH_OF, sample)

HELPER uint4 dwords(float depth) { return as_uint(depth); }
HELPER uint4 dwords(float4 colour) { return as_uint4(colour); }
HELPER uint4 dwords(half4 colour) { return as_uint4(convert_float4(colour)); }
HELPER uint4 dwords(int4 colour) { return as_uint4(colour); }
HELPER uint4 dwords(uint4 colour) { return colour; }

#define WITHOUT_SAMPLER(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE, SUFFIX, PIXEL, AS_PIXEL, READ) \
    BUILTIN PIXEL read_image##SUFFIX(read_only IMAGE image, int##N at) { \
        return AS_PIXEL(load(image, at)); \
    } \
    BUILTIN void write_image##SUFFIX(write_only IMAGE image, int##N at, PIXEL pixel) { \
        store(image, at, dwords(pixel)); \
    }

#define WITH_SAMPLER(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE, SUFFIX, PIXEL, AS_PIXEL, READ) \
    BUILTIN PIXEL read_image##SUFFIX(read_only IMAGE image, sampler_t sampler, int##N at) { \
        return AS_PIXEL(load(image, sampler, at)); \
    } \
    BUILTIN PIXEL read_image##SUFFIX(read_only IMAGE image, sampler_t sampler, float##N at) { \
        return AS_PIXEL(READ(image, sampler, at)); \
    }

#define UNSAMPLED(IMAGE, LAYOUT, PIXELS) \
    LAYOUT(ACCESSES, IMAGE) PIXELS(WITHOUT_SAMPLER, LAYOUT, IMAGE)
#define SAMPLED(IMAGE, LAYOUT, PIXELS) \
    LAYOUT(LOAD_NEAREST, IMAGE, int) LAYOUT(SAMPLE, IMAGE) PIXELS(WITH_SAMPLER, LAYOUT, IMAGE)
#define COLOUR_IMAGE(IMAGE, LAYOUT) \
    UNSAMPLED(IMAGE, LAYOUT, COLOURS) \
    LAYOUT(LOAD_NEAREST, IMAGE, float) \
    SAMPLED(IMAGE, LAYOUT, COLOURS)
#define DEPTH_IMAGE(IMAGE, LAYOUT) UNSAMPLED(IMAGE, LAYOUT, DEPTHS) SAMPLED(IMAGE, LAYOUT, DEPTHS)

UNSAMPLED(image1d_buffer_t, LINE, COLOURS)
COLOUR_IMAGE(image1d_t, LINE)
COLOUR_IMAGE(image1d_array_t, LINE_ARRAY)
COLOUR_IMAGE(image2d_t, PLANE)
COLOUR_IMAGE(image2d_array_t, PLANE_ARRAY)
COLOUR_IMAGE(image3d_t, VOLUME)
DEPTH_IMAGE(image2d_depth_t, PLANE)
DEPTH_IMAGE(image2d_array_depth_t, PLANE_ARRAY)

#define SIZE(NAME, RESULT, VALUE, IMAGE) \
    BUILTIN RESULT get_image_##NAME(read_only IMAGE image) { return VALUE; } \
    BUILTIN RESULT get_image_##NAME(write_only IMAGE image) { return VALUE; } \
    BUILTIN RESULT get_image_##NAME(read_write IMAGE image) { return VALUE; }
#define HEIGHT(IMAGE) SIZE(height, int, size_of(image).y, IMAGE)
#define PLANE_SIZES(IMAGE) HEIGHT(IMAGE) SIZE(dim, int2, size_of(image).xy, IMAGE)
#define LAYERS(IMAGE) SIZE(array_size, size_t, (uint)size_of(image).z, IMAGE)

PLANE_SIZES(image2d_t)
PLANE_SIZES(image2d_array_t)
PLANE_SIZES(image2d_depth_t)
PLANE_SIZES(image2d_array_depth_t)
LAYERS(image1d_array_t)
LAYERS(image2d_array_t)
LAYERS(image2d_array_depth_t)
HEIGHT(image3d_t)
SIZE(depth, int, size_of(image).z, image3d_t)
SIZE(dim, int4, (int4)(size_of(image), 0), image3d_t)
