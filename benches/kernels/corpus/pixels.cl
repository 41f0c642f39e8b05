kernel void rgb_to_grey(global uchar *grey, global const uchar *rgb, int width) {
    int i = get_global_id(1) * width + get_global_id(0);
    grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}

kernel void alpha_blend(global uchar4 *out, global const uchar4 *front, global const uchar4 *back) {
    size_t i = get_global_id(0);
    uint4 over = convert_uint4(front[i]), under = convert_uint4(back[i]);
    out[i] = convert_uchar4((over * over.w + under * (255 - over.w) + 127) / 255);
}

#define PIXEL(dx, dy) in[clamp(y + (dy), 0, height - 1) * width + clamp(x + (dx), 0, width - 1)]

kernel void sobel(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    int across = PIXEL(1, -1) + 2 * PIXEL(1, 0) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(-1, 0) - PIXEL(-1, 1);
    int down = PIXEL(-1, 1) + 2 * PIXEL(0, 1) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(0, -1) - PIXEL(1, -1);
    out[y * width + x] = convert_uchar_sat((abs(across) + abs(down)) / 2);
}

kernel void median(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[9];
    for (int i = 0; i < 9; i++)
        window[i] = PIXEL(i % 3 - 1, i / 3 - 1);
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            uchar low = min(window[i], window[j]);
            window[j] = max(window[i], window[j]);
            window[i] = low;
        }
    out[y * width + x] = window[4];
}

kernel void nv12_to_rgba(global uchar4 *out, global const uchar *luma, global const uchar *chroma, int width) {
    int x = get_global_id(0), y = get_global_id(1), pair = y / 2 * width + (x & ~1);
    float l = 1.164f * (luma[y * width + x] - 16), u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    float4 colour = (float4)(l + 1.596f * v, l - 0.392f * u - 0.813f * v, l + 2.017f * u, 255);
    out[y * width + x] = convert_uchar4_sat_rte(colour);
}

constant char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

kernel void base64(global char *text, global const uchar *data) {
    size_t i = get_global_id(0);
    uint bits = data[3 * i] << 16 | data[3 * i + 1] << 8 | data[3 * i + 2];
    for (int j = 0; j < 4; j++)
        text[4 * i + j] = ALPHABET[bits >> (18 - 6 * j) & 63];
}

constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void image_blur(global float4 *out, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += read_imagef(in, NEAREST, at + (int2)(dx, dy));
    out[at.y * get_image_width(in) + at.x] = sum / 9;
}

// The sum of absolute differences over 16x4 pixels. The frames are padded.
kernel void block_match(global uint *costs, global const uchar *a, global const uchar *b, int pitch) {
    int x = get_global_id(0), y = get_global_id(1);
    ushort16 sums = 0;
    for (int row = y; row < y + 4; row++)
        sums += convert_ushort16(abs_diff(vload16(0, a + row * pitch + (x & ~15)), vload16(0, b + row * pitch + x)));
    ushort8 eight = sums.lo + sums.hi;
    ushort4 four = eight.lo + eight.hi;
    costs[y * get_global_size(0) + x] = four.x + four.y + four.z + four.w;
}

float4 catmull_rom(float4 a, float4 b, float4 c, float4 d, float t) {
    return b + 0.5f * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

kernel void resize_cubic(global uchar4 *out, read_only image2d_t source, float step) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 at = (float2)(x, y) * step, corner = floor(at), t = at - corner;
    float4 rows[4];
    for (int j = 0; j < 4; j++) {
        float4 p[4];
        for (int i = 0; i < 4; i++)
            p[i] = read_imagef(source, NEAREST, convert_int2(corner) + (int2)(i - 1, j - 1));
        rows[j] = catmull_rom(p[0], p[1], p[2], p[3], t.x);
    }
    out[y * get_global_size(0) + x] = convert_uchar4_sat_rte(255 * catmull_rom(rows[0], rows[1], rows[2], rows[3], t.y));
}
