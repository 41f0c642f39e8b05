float2 rotated(float2 z, float angle) {
    float c, s = sincos(angle, &c);
    return (float2)(z.x * c - z.y * s, z.x * s + z.y * c);
}

float2 product(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// One pass of Stockham's algorithm, which joins transforms of `span` points.
kernel void fft_radix2(global float2 *out, global const float2 *in, int span) {
    int i = get_global_id(0), k = i & (span - 1);
    float2 a = in[i], b = rotated(in[i + get_global_size(0)], -M_PI_F * k / span);
    int j = (i - k) * 2 + k;
    out[j] = a + b;
    out[j + span] = a - b;
}

kernel void fft_radix4(global float2 *out, global const float2 *in, int span) {
    int i = get_global_id(0), k = i & (span - 1), quarter = get_global_size(0);
    float angle = -M_PI_F * k / (2 * span);
    float2 a = in[i], b = rotated(in[i + quarter], angle);
    float2 c = rotated(in[i + 2 * quarter], 2 * angle), d = rotated(in[i + 3 * quarter], 3 * angle);
    float2 even_sum = a + c, even_difference = a - c, odd_sum = b + d;
    float2 odd_difference = (float2)(b.y - d.y, d.x - b.x);
    out += (i - k) * 4 + k;
    out[0] = even_sum + odd_sum;
    out[span] = even_difference + odd_difference;
    out[2 * span] = even_sum - odd_sum;
    out[3 * span] = even_difference - odd_difference;
}

#define POINTS 128

// A whole transform for each group.
kernel void fft_local(global float2 *out, global const float2 *in, global const float2 *twiddles) {
    local float2 data[POINTS];
    int i = get_local_id(0), first = get_group_id(0) * POINTS;
    data[i] = in[first + i];
    data[i + POINTS / 2] = in[first + i + POINTS / 2];
    for (int span = 1; span < POINTS; span *= 2) {
        int k = i & (span - 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        float2 a = data[i], b = product(data[i + POINTS / 2], twiddles[k * (POINTS / 2 / span)]);
        barrier(CLK_LOCAL_MEM_FENCE);
        data[(i - k) * 2 + k] = a + b;
        data[(i - k) * 2 + k + span] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + i] = data[i];
    out[first + i + POINTS / 2] = data[i + POINTS / 2];
}

kernel void dct8x8(global float *out, global const float *in, constant float *basis, uint width) {
    local float rows[8][8];
    uint x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * width + get_global_id(0);
    float sum = 0;
    for (uint k = 0; k < 8; k++)
        sum += in[at - x + k] * basis[x * 8 + k];
    rows[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (uint k = 0; k < 8; k++)
        sum += rows[k][x] * basis[y * 8 + k];
    out[at] = sum;
}
