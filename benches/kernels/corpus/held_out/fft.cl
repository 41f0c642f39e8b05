typedef struct {
    float re, im;
} Complex;

Complex times(Complex a, Complex b) {
    Complex product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return product;
}

void butterfly(Complex *a, Complex *b, Complex twiddle) {
    Complex turned = times(*b, twiddle);
    b->re = a->re - turned.re;
    b->im = a->im - turned.im;
    a->re += turned.re;
    a->im += turned.im;
}

constant Complex ROOTS[4] = {{1, 0}, {M_SQRT1_2_F, -M_SQRT1_2_F}, {0, -1}, {-M_SQRT1_2_F, -M_SQRT1_2_F}};
constant int REVERSED[8] = {0, 4, 2, 6, 1, 5, 3, 7};

// Transforms each column of a matrix with eight rows.
kernel void fft_columns(global Complex *out, global const Complex *in) {
    size_t column = get_global_id(0), width = get_global_size(0);
    Complex v[8];
    for (int i = 0; i < 8; i++)
        v[REVERSED[i]] = in[i * width + column];
    for (int span = 1; span < 8; span <<= 1)
        for (int start = 0; start < 8; start += 2 * span)
            for (int k = 0; k < span; k++)
                butterfly(&v[start + k], &v[start + k + span], ROOTS[k * 4 / span]);
    for (int i = 0; i < 8; i++)
        out[i * width + column] = v[i];
}

kernel void walsh_hadamard(global int *data, local int *block) {
    const uint t = get_local_id(0), size = 2 * get_local_size(0);
    data += get_group_id(0) * size;
    event_t copied = async_work_group_copy(block, data, size, 0);
    wait_group_events(1, &copied);
    for (uint stride = size / 2; stride > 0; stride /= 2) {
        uint low = t & (stride - 1), i = 2 * (t - low) + low;
        int a = block[i], b = block[i + stride];
        block[i] = a + b;
        block[i + stride] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[t] = block[t];
    data[t + size / 2] = block[t + size / 2];
}

// The power at each frequency of each frame, by Goertzel's recurrence.
kernel void goertzel(global float *power, global const short *samples, int frame_length, int hop) {
    int bin = get_global_id(0), bins = get_global_size(0), frame = get_global_id(1);
    float coefficient = 2 * cospi((bin + 8.0f) / (bins + 16)), s1 = 0, s2 = 0;
    for (int n = 0; n < frame_length; n++) {
        float s0 = samples[frame * hop + n] / 32768.0f + coefficient * s1 - s2;
        s2 = s1;
        s1 = s0;
    }
    power[frame * bins + bin] = s1 * s1 + s2 * s2 - coefficient * s1 * s2;
}
