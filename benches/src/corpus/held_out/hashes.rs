use std::array;
use std::hash::Hasher;

use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![sha256, siphash, bloom_insert];

fn compress(initial: &[u32], constants: &[u32], block: &[u32]) -> [u32; 8] {
    let mix = |x: u32, turns: &[u32]| turns.iter().fold(0, |all, &n| all ^ x.rotate_right(n));
    let add = |terms: &[u32]| terms.iter().fold(0u32, |sum, &term| sum.wrapping_add(term));
    let mut w = block.to_vec();
    for t in 16..64 {
        let (x, y) = (w[t - 15], w[t - 2]);
        w.push(add(&[w[t - 16], mix(x, &[7, 18]) ^ x >> 3, w[t - 7], mix(y, &[17, 19]) ^ y >> 10]));
    }
    let round = |[a, b, c, d, e, f, g, h]: [u32; 8], (&k, &w)| {
        let first = add(&[h, mix(e, &[6, 11, 25]), e & f | !e & g, k, w]);
        let second = add(&[mix(a, &[2, 13, 22]), a & b | a & c | b & c]);
        [add(&[first, second]), a, b, c, add(&[d, first]), e, f, g]
    };
    let end = constants.iter().zip(&w).fold(array::from_fn(|i| initial[i]), round);
    array::from_fn(|i| add(&[initial[i], end[i]]))
}

fn sha256(trial: &Trial) -> Result {
    const BLOCKS: usize = ITEMS / 4;
    let primes = || (2u32..).filter(|&n| (2..n).all(|d| n % d != 0)).map(f64::from);
    let fraction = |root: f64| (root.fract() * 2f64.powi(32)) as u32;
    let initial: Vec<_> = primes().take(8).map(f64::sqrt).map(fraction).collect();
    let constants: Vec<_> = primes().take(64).map(f64::cbrt).map(fraction).collect();
    let blocks = inputs::random::<u32>(1, 16 * BLOCKS);
    let want: Vec<_> =
        blocks.chunks(16).flat_map(|block| compress(&initial, &constants, block)).collect();
    let grid = Grid::new([BLOCKS]).local([64]);
    exact(&trial.run(want.len(), grid, &[&blocks, &initial, &constants])?, |i| want[i])
}

fn siphash(trial: &Trial) -> Result {
    let (messages, key) = (inputs::random::<u64>(1, 2 * ITEMS), inputs::random::<u64>(2, 2));
    exact(&trial.run(ITEMS, line(), &[&messages, &2, &key])?, |i| {
        #[expect(deprecated, reason = "only this hasher is promised to be SipHash-2-4")]
        let mut hasher = std::hash::SipHasher::new_with_keys(key[0], key[1]);
        hasher.write(bytemuck::cast_slice(&messages[2 * i..][..2]));
        hasher.finish()
    })
}

fn bloom_insert(trial: &Trial) -> Result {
    const BITS: u32 = 500_009;
    let keys = inputs::random::<u64>(1, ITEMS);
    let mut want = vec![0u32; BITS.div_ceil(32) as usize];
    let got = trial.update(&want, line(), &[&keys, &(BITS as i32), &4])?;
    for product in keys.iter().map(|key| key.wrapping_mul(0x9e37_79b9_7f4a_7c15)) {
        let hash = product ^ product >> 29;
        for probe in 0..4 {
            let bit = (hash as u32).wrapping_add((probe * (hash >> 32 | 1)) as u32) % BITS;
            want[bit as usize / 32] |= 1 << (bit % 32);
        }
    }
    exact(&got, |i| want[i])
}
