// Images that a kernel both reads and writes. Typed reads know few formats before Gen9, and the
// sampler's cache does not see writes, so these are reached as memory and converted here.

#include "image.h"

typedef struct {
    global uchar *address;
    uint bytes, order, type;
} Texel;

HELPER uint channel_bits(uint type) {
    const uint of_8 = 1 << (CLK_UNORM_INT8 & 31) | 1 << (CLK_SNORM_INT8 & 31) |
                      1 << (CLK_SIGNED_INT8 & 31) | 1 << (CLK_UNSIGNED_INT8 & 31);
    const uint of_32 = 1 << (CLK_FLOAT & 31) | 1 << (CLK_SIGNED_INT32 & 31) |
                       1 << (CLK_UNSIGNED_INT32 & 31);
    return of_8 >> type & 1 ? 8 : of_32 >> type & 1 ? 32 : 16;
}

HELPER bool is_snorm(uint type) { return type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16; }

// The largest number of a channel.
HELPER uint largest(uint type, bool is_signed) { return UINT_MAX >> (32 - channel_bits(type) + is_signed); }

// The channels as they lie, each in the top of a dword.
HELPER uint4 load(Texel texel) {
    uint4 raw = 0;
    if (texel.bytes == 16)
        raw = *(global uint4 *)texel.address;
    else if (texel.bytes == 8)
        raw.xy = *(global uint2 *)texel.address;
    else if (texel.bytes == 4)
        raw.x = *(global uint *)texel.address;
    else
        raw.x = texel.bytes == 2 ? *(global ushort *)texel.address : *texel.address;
    uint bits = channel_bits(texel.type);
    return bits == 32 ? raw : bits == 16 ? raw.xxyy << (uint4)(16, 0, 16, 0)
                                         : raw.xxxx << (uint4)(24, 16, 8, 0);
}

HELPER uint4 unsigned_channels(Texel texel) { return load(texel) >> (32 - channel_bits(texel.type)); }
HELPER int4 signed_channels(Texel texel) { return as_int4(load(texel)) >> (int)(32 - channel_bits(texel.type)); }

// A channel that the format lacks has loaded as zero.
HELPER uint4 as_colour(uint4 channels, uint order, uint one) {
    uint4 colour = order == CLK_BGRA ? channels.zyxw : channels;
    colour.xyz = order == CLK_A ? 0 : order == CLK_INTENSITY || order == CLK_LUMINANCE ? colour.xxx : colour.xyz;
    bool has_four = order == CLK_RGBA || order == CLK_BGRA;
    colour.w = has_four ? colour.w : order == CLK_A || order == CLK_INTENSITY ? channels.x : one;
    return colour;
}

HELPER uint4 readui(Texel texel) { return as_colour(unsigned_channels(texel), texel.order, 1); }
HELPER int4 readi(Texel texel) { return as_int4(as_colour(as_uint4(signed_channels(texel)), texel.order, 1)); }

// Correctly rounded, to agree with the sampler. The divisor is 2^n - 1, so the remainder is exact.
HELPER float4 normalised(float4 x, uint type) {
    float step = type == CLK_UNORM_INT8 ? 1 / 255.0 : type == CLK_UNORM_INT16 ? 1 / 65535.0
               : type == CLK_SNORM_INT8 ? 1 / 127.0 : 1 / 32767.0;
    float4 guess = x * step;
    return guess + (x - guess * (largest(type, is_snorm(type)) + 1.0f) + guess) * step;
}

HELPER float4 readf(Texel texel) {
    uint type = texel.type;
    uint4 bits = is_snorm(type) ? as_uint4(signed_channels(texel)) : unsigned_channels(texel);
    if (type == CLK_HALF_FLOAT)
        bits = as_uint4(convert_float4(as_half4(convert_ushort4(bits))));
    else if (type != CLK_FLOAT)
        bits = as_uint4(fmax(normalised(convert_float4(as_int4(bits)), type), -1.0f));
    return as_float4(as_colour(bits, texel.order, as_uint(1.0f)));
}

// Takes the low bits of each channel.
HELPER void store(Texel texel, uint4 colour) {
    uint4 raw = texel.order == CLK_BGRA ? colour.zyxw : texel.order == CLK_A ? colour.wwww : colour;
    uint bits = channel_bits(texel.type);
    if (bits == 16)
        raw.xy = (raw.even & 0xffff) | raw.odd << 16;
    else if (bits == 8)
        raw.x = as_uint(convert_uchar4(raw));
    if (texel.bytes == 16)
        *(global uint4 *)texel.address = raw;
    else if (texel.bytes == 8)
        *(global uint2 *)texel.address = raw.xy;
    else if (texel.bytes == 4)
        *(global uint *)texel.address = raw.x;
    else if (texel.bytes == 2)
        *(global ushort *)texel.address = raw.x;
    else
        *texel.address = raw.x;
}

HELPER void write(Texel texel, uint4 colour) { store(texel, min(colour, largest(texel.type, false))); }

HELPER void write(Texel texel, int4 colour) {
    int limit = largest(texel.type, true);
    store(texel, as_uint4(clamp(colour, ~limit, limit)));
}

HELPER void write(Texel texel, float4 colour) {
    uint4 bits = as_uint4(colour);
    if (texel.type == CLK_HALF_FLOAT) {
        bits = convert_uint4(as_ushort4(convert_half4(colour)));
    } else if (texel.type != CLK_FLOAT) {
        int limit = largest(texel.type, is_snorm(texel.type));
        int4 rounded = convert_int4_sat_rte(colour * (float)limit);
        bits = as_uint4(clamp(rounded, is_snorm(texel.type) ? -limit : 0, limit));
    }
    store(texel, bits);
}

HELPER half4 readh(Texel texel) { return convert_half4(readf(texel)); }
HELPER void write(Texel texel, half4 colour) { write(texel, convert_float4(colour)); }
HELPER void write(Texel texel, float depth) { write(texel, (float4)depth); }

#define LOCATE(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE) \
    STORAGE(read_write, IMAGE) \
    HELPER Texel locate(read_write IMAGE image, int##N coordinates) { \
        Storage storage = storage_of(image); \
        int3 at = on_surface(POSITION(int, coordinates), IS_LINES); \
        uint row = IS_LINES ? at.y : at.y + at.z * storage.layer_rows; \
        return (Texel){byte_at(storage, at.x * storage.texel_bytes, row), storage.texel_bytes, \
                       get_image_channel_order(image), get_image_channel_data_type(image)}; \
    }
#define ACCESS(N, POSITION, HAS_LAYERS, IS_LINES, IMAGE, SUFFIX, PIXEL, PART) \
    BUILTIN PIXEL read_image##SUFFIX(read_write IMAGE image, int##N at) { \
        return read##SUFFIX(locate(image, at)) PART; \
    } \
    BUILTIN void write_image##SUFFIX(read_write IMAGE image, int##N at, PIXEL pixel) { \
        write(locate(image, at), pixel); \
    }
#define COLOUR_IMAGE(IMAGE, LAYOUT) \
    LAYOUT(LOCATE, IMAGE) LAYOUT(ACCESS, IMAGE, f, float4, ) LAYOUT(ACCESS, IMAGE, h, half4, ) \
    LAYOUT(ACCESS, IMAGE, i, int4, ) LAYOUT(ACCESS, IMAGE, ui, uint4, )
#define DEPTH_IMAGE(IMAGE, LAYOUT) LAYOUT(LOCATE, IMAGE) LAYOUT(ACCESS, IMAGE, f, float, .x)

COLOUR_IMAGE(image1d_buffer_t, LINE)
COLOUR_IMAGE(image1d_t, LINE)
COLOUR_IMAGE(image1d_array_t, LINE_ARRAY)
COLOUR_IMAGE(image2d_t, PLANE)
COLOUR_IMAGE(image2d_array_t, PLANE_ARRAY)
COLOUR_IMAGE(image3d_t, VOLUME)
DEPTH_IMAGE(image2d_depth_t, PLANE)
DEPTH_IMAGE(image2d_array_depth_t, PLANE_ARRAY)
