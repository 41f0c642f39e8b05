typedef struct {
    float4 position;
    float4 colour;
} Light;

// Blinn and Phong's model, seen from the origin.
kernel void shade(global float4 *colours, global const float4 *positions, global const float4 *normals,
                  constant Light *lights, int count, float shininess) {
    int i = get_global_id(0);
    float3 at = positions[i].xyz, normal = normalize(normals[i].xyz), to_eye = normalize(-at);
    float4 colour = 0.1f;
    for (int l = 0; l < count; l++) {
        float3 to_light = lights[l].position.xyz - at;
        float range = length(to_light);
        to_light /= range;
        float diffuse = fmax(dot(normal, to_light), 0.0f);
        float specular = pow(fmax(dot(normal, normalize(to_light + to_eye)), 0.0f), shininess);
        colour += lights[l].colour * (diffuse + specular) / (1 + 0.1f * range * range);
    }
    colours[i] = clamp(colour, 0.0f, 1.0f);
}

// Where a body is on its ellipse, by Newton's method on Kepler's equation.
kernel void kepler(global float2 *places, global const float *eccentricities, global const float *periods, float time) {
    size_t i = get_global_id(0);
    float e = eccentricities[i], mean = 2 * M_PI_F * fmod(time, periods[i]) / periods[i], anomaly = mean;
    for (int step = 0; step < 4; step++)
        anomaly -= (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
    float cosine, sine = sincos(anomaly, &cosine);
    places[i] = (float2)(cosine - e, sqrt(1 - e * e) * sine);
}

// The loss of a logistic model for each sample, and the chance of so large a score under a normal law.
kernel void score_samples(global float2 *out, global const float8 *features, global const char *labels,
                          global const float *weights) {
    size_t i = get_global_id(0);
    float8 terms = features[i] * vload8(0, weights);
    float score = dot(terms.lo + terms.hi, (float4)(1));
    float margin = labels[i] ? score : -score;
    out[i].x = log1p(exp(-fabs(margin))) + fmax(-margin, 0.0f);
    out[i].y = 0.5f * (1 - erf(score * M_SQRT1_2_F));
}
