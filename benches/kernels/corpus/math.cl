// Abramowitz and Stegun, 26.2.17.
float normal_below(float d) {
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(global float *calls, global const float *prices, global const float *strikes,
                          global const float *years, float rate, float volatility) {
    size_t i = get_global_id(0);
    float spread = volatility * sqrt(years[i]);
    float d = (log(prices[i] / strikes[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    calls[i] = prices[i] * normal_below(d) - strikes[i] * exp(-rate * years[i]) * normal_below(d - spread);
}

kernel void box_muller(global float2 *normal, global const float2 *uniform) {
    int i = get_global_id(0);
    float radius = sqrt(-2 * log(uniform[i].x)), angle = 2 * M_PI_F * uniform[i].y;
    normal[i] = radius * (float2)(cos(angle), sin(angle));
}

kernel void haversine(global float *angles, global const float2 *places, float latitude, float longitude) {
    int i = get_global_id(0);
    float north = sin((places[i].x - latitude) / 2), east = sin((places[i].y - longitude) / 2);
    float a = north * north + cos(latitude) * cos(places[i].x) * east * east;
    angles[i] = 2 * atan2(sqrt(a), sqrt(1 - a));
}

kernel void gelu(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float x = in[i];
    out[i] = 0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
}

kernel void softmax(global float *out, global const float *in, int rows, int classes) {
    int row = get_global_id(0);
    float most = -INFINITY, sum = 0;
    for (int c = 0; c < classes; c++)
        most = fmax(most, in[c * rows + row]);
    for (int c = 0; c < classes; c++)
        sum += exp(in[c * rows + row] - most);
    for (int c = 0; c < classes; c++)
        out[c * rows + row] = exp(in[c * rows + row] - most) / sum;
}

kernel void srgb_encode(global float4 *out, global const float4 *in) {
    float4 linear = in[get_global_id(0)];
    out[get_global_id(0)] = linear <= 0.0031308f ? 12.92f * linear : 1.055f * pow(linear, 1 / 2.4f) - 0.055f;
}
