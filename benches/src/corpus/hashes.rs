use std::array;

use cruller_utests::inputs;

use super::trial::*;

cases![murmur3, crc32, sha1, chacha, fnv1a_64, philox];

/// For the long kernels.
const BLOCKS: usize = ITEMS / 2;

fn murmur3(trial: &Trial) -> Result {
    let keys = inputs::random::<u32>(1, 8 * ITEMS);
    exact(&trial.run(ITEMS, line(), &[&keys, &8])?, |i| {
        let h = keys[8 * i..][..8].iter().fold(0, |h: u32, key| {
            let mixed = key.wrapping_mul(0xcc9e2d51).rotate_left(15).wrapping_mul(0x1b873593);
            (h ^ mixed).rotate_left(13).wrapping_mul(5).wrapping_add(0xe6546b64)
        });
        let finish = [(16, 0x85ebca6b), (13, 0xc2b2ae35), (16, 1)];
        finish.iter().fold(h ^ 32, |h, &(shift, factor)| (h ^ h >> shift).wrapping_mul(factor))
    })
}

fn crc32(trial: &Trial) -> Result {
    let entry = |byte| (0..8).fold(byte, |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb88320));
    let (data, table) = (inputs::random(1, 16 * ITEMS), (0..256).map(entry).collect::<Vec<_>>());
    let got = trial.run(ITEMS, line(), &[&data, &table, &16])?;
    exact(&got, |i| crc32fast::hash(&data[16 * i..][..16]))
}

fn sha1(trial: &Trial) -> Result {
    const START: [u32; 5] = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
    let blocks = inputs::random::<u32>(1, 16 * BLOCKS);
    exact(&trial.run::<[u32; 5]>(BLOCKS, Grid::new([BLOCKS]).local([64]), &[&blocks])?, |i| {
        let mut w = blocks[16 * i..][..16].to_vec();
        (16..80).for_each(|t| w.push((w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16]).rotate_left(1)));
        let end = (0..80).fold(START, |[a, b, c, d, e], t| {
            let mixed = [b & c | !b & d, b ^ c ^ d, b & c | b & d | c & d, b ^ c ^ d][t / 20];
            let constant = [0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6][t / 20];
            let terms = [mixed, constant, e, w[t]].into_iter();
            [terms.fold(a.rotate_left(5), u32::wrapping_add), a, b.rotate_left(30), c, d]
        });
        array::from_fn(|k| START[k].wrapping_add(end[k]))
    })
}

fn chacha(trial: &Trial) -> Result {
    let key = inputs::random::<u32>(1, 16);
    exact(&trial.run::<[u32; 16]>(BLOCKS, Grid::new([BLOCKS]).local([64]), &[&key, &12])?, |i| {
        let start: [u32; 16] = array::from_fn(|k| if k == 12 { i as u32 } else { key[k] });
        let mut x = start;
        for quarter in 0..4 * 12 {
            // Even rounds mix columns, and odd ones diagonals.
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|row| 4 * row + (quarter + quarter / 4 % 2 * row) % 4);
            for (to, from, turned, bits) in
                [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]
            {
                x[to] = x[to].wrapping_add(x[from]);
                x[turned] = (x[turned] ^ x[to]).rotate_left(bits);
            }
        }
        array::from_fn(|k| x[k].wrapping_add(start[k]))
    })
}

fn fnv1a_64(trial: &Trial) -> Result {
    let data = inputs::random::<u8>(1, 12 * ITEMS);
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3);
    let got = trial.run(ITEMS, line(), &[&data, &12])?;
    exact(&got, |i| data[12 * i..][..12].iter().fold(0xcbf29ce484222325, step))
}

fn philox(trial: &Trial) -> Result {
    exact(&trial.run(ITEMS, line(), &[&1, &2])?, |i| {
        (0..10u32).fold([i as u32, 0, 0, 0], |[x, y, z, w], round| {
            let keys = [round.wrapping_mul(0x9e3779b9) + 1, round.wrapping_mul(0xbb67ae85) + 2];
            let (p, q) = (0xcd9e8d57 * u64::from(z), 0xd2511f53 * u64::from(x));
            [(p >> 32) as u32 ^ y ^ keys[0], p as u32, (q >> 32) as u32 ^ w ^ keys[1], q as u32]
        })
    })
}
