#define ROTATE_RIGHT(x, n) rotate((x), 32u - (n))

// One compression of SHA-256, from a given state.
kernel void sha256(global uint *digests, global const uint *blocks, constant uint *initial, constant uint *k) {
    size_t id = get_global_id(0);
    uint w[64];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[16 * id + t];
    for (int t = 16; t < 64; t++) {
        uint s0 = ROTATE_RIGHT(w[t - 15], 7) ^ ROTATE_RIGHT(w[t - 15], 18) ^ (w[t - 15] >> 3);
        uint s1 = ROTATE_RIGHT(w[t - 2], 17) ^ ROTATE_RIGHT(w[t - 2], 19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16] + s0 + w[t - 7] + s1;
    }
    uint8 start = vload8(0, initial);
    uint a = start.s0, b = start.s1, c = start.s2, d = start.s3, e = start.s4, f = start.s5, g = start.s6, h = start.s7;
    for (int t = 0; t < 64; t++) {
        uint t1 = h + (ROTATE_RIGHT(e, 6) ^ ROTATE_RIGHT(e, 11) ^ ROTATE_RIGHT(e, 25)) + bitselect(g, f, e) + k[t] + w[t];
        uint t2 = (ROTATE_RIGHT(a, 2) ^ ROTATE_RIGHT(a, 13) ^ ROTATE_RIGHT(a, 22)) + bitselect(a, b, a ^ c);
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    vstore8(start + (uint8)(a, b, c, d, e, f, g, h), id, digests);
}

void sip_rounds(ulong *v, int count) {
    for (int i = 0; i < count; i++) {
        v[0] += v[1], v[2] += v[3];
        v[1] = rotate(v[1], 13UL) ^ v[0], v[3] = rotate(v[3], 16UL) ^ v[2];
        v[0] = rotate(v[0], 32UL);
        v[2] += v[1], v[0] += v[3];
        v[1] = rotate(v[1], 17UL) ^ v[2], v[3] = rotate(v[3], 21UL) ^ v[0];
        v[2] = rotate(v[2], 32UL);
    }
}

// SipHash-2-4 of messages of whole words.
kernel void siphash(global ulong *hashes, global const ulong *messages, int words, global const ulong *key) {
    size_t id = get_global_id(0);
    ulong v[4] = {key[0] ^ 0x736f6d6570736575UL, key[1] ^ 0x646f72616e646f6dUL,
                  key[0] ^ 0x6c7967656e657261UL, key[1] ^ 0x7465646279746573UL};
    for (int i = 0; i <= words; i++) {
        ulong m = i < words ? messages[id * words + i] : (ulong)(8 * words) << 56;
        v[3] ^= m;
        sip_rounds(v, 2);
        v[0] ^= m;
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    hashes[id] = v[0] ^ v[1] ^ v[2] ^ v[3];
}

kernel void bloom_insert(global uint *filter, global const ulong *keys, uint bits, int probes) {
    ulong hash = keys[get_global_id(0)] * 0x9e3779b97f4a7c15UL;
    hash ^= hash >> 29;
    uint position = (uint)hash, stride = (uint)(hash >> 32) | 1;
    for (int i = 0; i < probes; i++, position += stride) {
        uint bit = position % bits;
        atomic_or(filter + bit / 32, 1u << (bit % 32));
    }
}
