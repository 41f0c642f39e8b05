int dot_bytes(char4 a, char4 b) {
    int4 products = convert_int4(a) * convert_int4(b);
    return products.x + products.y + products.z + products.w;
}

kernel void quantised_layer(global char *out, global const char4 *in, global const char4 *weights,
                            global const int *biases, int depth, float scale) {
    int neuron = get_global_id(0), sample = get_global_id(1), neurons = get_global_size(0);
    int sum = biases[neuron];
    for (int k = 0; k < depth; k++)
        sum += dot_bytes(in[sample * depth + k], weights[k * neurons + neuron]);
    out[sample * neurons + neuron] = convert_char_sat_rte(max(sum, 0) * scale);
}

typedef struct {
    float4 rows[3];
} Bone;

typedef struct {
    float position[3];
    uchar bones[4];
    float weights[4];
} Vertex;

float3 transform(constant Bone *bone, float4 point) {
    return (float3)(dot(bone->rows[0], point), dot(bone->rows[1], point), dot(bone->rows[2], point));
}

kernel void skin_vertices(global float *out, global const Vertex *vertices, constant Bone *skeleton) {
    size_t i = get_global_id(0);
    Vertex v = vertices[i];
    float4 point = (float4)(v.position[0], v.position[1], v.position[2], 1);
    float3 moved = 0;
    for (int k = 0; k < 4; k++)
        moved += v.weights[k] * transform(&skeleton[v.bones[k]], point);
    vstore3(moved, i, out);
}
