kernel void murmur3(global uint *hashes, global const uint *keys, uint words) {
    size_t i = get_global_id(0);
    uint h = 0;
    for (uint j = 0; j < words; j++) {
        h ^= rotate(keys[i * words + j] * 0xcc9e2d51u, 15u) * 0x1b873593u;
        h = rotate(h, 13u) * 5 + 0xe6546b64u;
    }
    h ^= words * 4;
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    hashes[i] = h ^ h >> 16;
}

kernel void crc32(global uint *sums, global const uchar *data, constant uint *table, int length) {
    global const uchar *message = data + get_global_id(0) * length;
    uint crc = ~0u;
    for (int j = 0; j < length; j++)
        crc = table[(crc ^ message[j]) & 0xff] ^ crc >> 8;
    sums[get_global_id(0)] = ~crc;
}

// The compression of one block.
kernel void sha1(global uint *digests, global const uint *blocks) {
    int i = get_global_id(0);
    const uint start[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint w[16], a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[i * 16 + t];
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + mixed + e + w[t & 15];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    uint end[5] = {a, b, c, d, e};
    for (int t = 0; t < 5; t++)
        digests[i * 5 + t] = start[t] + end[t];
}

#define MIX(a, b, d, bits) x[a] += x[b], x[d] = rotate(x[d] ^ x[a], bits)
#define QUARTER(a, b, c, d) MIX(a, b, d, 16u), MIX(c, d, b, 12u), MIX(a, b, d, 8u), MIX(c, d, b, 7u)

kernel void chacha(global uint *stream, constant uint *key, int rounds) {
    uint block = get_global_id(0), start[16], x[16];
    for (int i = 0; i < 16; i++)
        x[i] = start[i] = i == 12 ? block : key[i];
    for (int i = 0; i < rounds; i += 2) {
        QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
        QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
    }
    for (int i = 0; i < 16; i++)
        stream[block * 16 + i] = x[i] + start[i];
}

kernel void fnv1a_64(global ulong *hashes, global const uchar *data, int length) {
    int i = get_global_id(0);
    ulong hash = 0xcbf29ce484222325ul;
    for (int j = 0; j < length; j++)
        hash = (hash ^ data[i * length + j]) * 0x100000001b3ul;
    hashes[i] = hash;
}

kernel void philox(global uint4 *out, uint key0, uint key1) {
    uint4 c = (uint4)(get_global_id(0), 0, 0, 0);
    for (int i = 0; i < 10; i++) {
        c = (uint4)(mul_hi(0xcd9e8d57u, c.z) ^ c.y ^ key0, 0xcd9e8d57u * c.z,
                    mul_hi(0xd2511f53u, c.x) ^ c.w ^ key1, 0xd2511f53u * c.x);
        key0 += 0x9e3779b9u;
        key1 += 0xbb67ae85u;
    }
    out[get_global_id(0)] = c;
}
