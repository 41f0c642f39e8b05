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
