// For each pair of operands: a quotient, a root, a product, a sum and a fused multiply-add.

#pragma OPENCL FP_CONTRACT OFF

kernel void arithmetic(global T *out, global const T2 *pairs) {
    size_t item = get_global_id(0);
    T a = pairs[item].x, b = pairs[item].y;
    out += 5 * item;
    out[0] = a / b;
    out[1] = sqrt(a);
    out[2] = a * b;
    out[3] = a + b;
    out[4] = fma(a, b, -(a * b));
}

// A compiler may do this in singles, but only if it rounds correctly.
kernel void widened_quotient(global T *out, global const T2 *pairs) {
    size_t item = get_global_id(0);
    out[item] = (double)pairs[item].x / pairs[item].y;
}
