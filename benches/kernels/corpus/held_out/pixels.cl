constant sampler_t EDGES = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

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
            p[i] = read_imagef(source, EDGES, convert_int2(corner) + (int2)(i - 1, j - 1));
        rows[j] = catmull_rom(p[0], p[1], p[2], p[3], t.x);
    }
    out[y * get_global_size(0) + x] = convert_uchar4_sat_rte(255 * catmull_rom(rows[0], rows[1], rows[2], rows[3], t.y));
}

// Bilinear interpolation of an RGGB mosaic. The border is black.
kernel void demosaic(global ushort4 *out, global const ushort *raw, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1) {
        out[mad24(y, width, x)] = (ushort4)(0);
        return;
    }
    global const ushort *p = raw + mad24(y, width, x);
    ushort across = (p[-1] + p[1]) / 2, down = (p[-width] + p[width]) / 2;
    ushort corners = (p[-width - 1] + p[-width + 1] + p[width - 1] + p[width + 1]) / 4;
    ushort4 colour;
    switch ((y & 1) << 1 | (x & 1)) {
    case 0: colour = (ushort4)(*p, hadd(across, down), corners, 0); break;
    case 1: colour = (ushort4)(across, *p, down, 0); break;
    case 2: colour = (ushort4)(down, *p, across, 0); break;
    default: colour = (ushort4)(corners, hadd(across, down), *p, 0); break;
    }
    out[mad24(y, width, x)] = colour;
}

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

// Counts the matches that start in each work-item's piece of the text, ignoring case.
kernel void count_matches(global uint *counts, global const char *text, int piece, constant char *word, int length) {
    global const char *start = text + get_global_id(0) * piece;
    uint count = 0;
    for (int at = 0; at < piece; at++) {
        int same = 0;
        while (same < length && lower_case(start[at + same]) == word[same])
            same++;
        count += same == length;
    }
    counts[get_global_id(0)] = count;
}
