// A leaf has a negative feature, and its value in place of a threshold.
typedef struct {
    int feature;
    float threshold;
    int left, right;
} Node;

kernel void decision_forest(global float *predictions, global const float *samples, int features,
                            global const Node *nodes, global const int *roots, int trees) {
    global const float *sample = samples + get_global_id(0) * features;
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        Node node = nodes[roots[tree]];
        while (node.feature >= 0)
            node = nodes[sample[node.feature] < node.threshold ? node.left : node.right];
        sum += node.threshold;
    }
    predictions[get_global_id(0)] = sum / trees;
}

#define LONGEST 16

// Levenshtein's distance from each word, which ends at a zero or fills its slot, to one query.
kernel void edit_distance(global uchar *distances, global const uchar *words, constant uchar *query, int length) {
    global const uchar *word = words + get_global_id(0) * LONGEST;
    int row[LONGEST + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST && word[i]; i++) {
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= length; j++) {
            int changed = diagonal + (word[i] != query[j - 1]);
            diagonal = row[j];
            row[j] = min(changed, min(row[j], row[j - 1]) + 1);
        }
    }
    distances[get_global_id(0)] = row[length];
}

uint power_mod(uint base, uint exponent, uint modulus) {
    ulong result = 1, square = base;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = result * square % modulus;
        square = square * square % modulus;
    }
    return result;
}

// Trial division by small numbers, then Fermat's test.
kernel void probable_primes(global int *verdicts, uint first) {
    uint n = first + 2 * get_global_id(0);
    bool passes = true;
    for (uint divisor = 3; divisor < 12 && passes; divisor += 2)
        passes = n % divisor != 0;
    verdicts[get_global_id(0)] = passes && power_mod(2, n - 1, n) == 1;
}
