use std::f64::consts::{PI, TAU};

use super::trial::*;

cases![fft_radix2, fft_radix4, fft_local, dct8x8];

/// The real or the imaginary part of point `at` times a root of unity.
fn turned(points: &[f32], at: usize, (sin, cos): (f64, f64), part: usize) -> f64 {
    let [x, y] = [0, 1].map(|part| f64::from(points[2 * at + part]));
    [x * cos - y * sin, x * sin + y * cos][part]
}

fn roots(count: usize) -> Vec<(f64, f64)> {
    (0..count).map(|k| (-TAU * k as f64 / count as f64).sin_cos()).collect()
}

fn pass(trial: &Trial, radix: usize) -> Result {
    const SPAN: usize = 64;
    let (input, joined) = (floats(1, 2 * radix * ITEMS), radix * SPAN);
    let roots = roots(joined);
    near(&trial.run(input.len(), line(), &[&input, &(SPAN as i32)])?, |i| {
        let point = i / 2;
        let item = point / joined * SPAN + point % SPAN;
        (0..radix).map(|r| turned(&input, item + r * ITEMS, roots[r * point % joined], i % 2)).sum()
    })
}

fn fft_radix2(trial: &Trial) -> Result {
    pass(trial, 2)
}

fn fft_radix4(trial: &Trial) -> Result {
    pass(trial, 4)
}

fn fft_local(trial: &Trial) -> Result {
    const POINTS: usize = 128;
    let (input, roots) = (floats(1, 4 * ITEMS), roots(POINTS));
    let twiddles: Vec<_> = roots.iter().map(|&(sin, cos)| [cos as f32, sin as f32]).collect();
    near(&trial.run(input.len(), line().local([POINTS / 2]), &[&input, &twiddles])?, |i| {
        let (first, k) = (i / 2 / POINTS * POINTS, i / 2 % POINTS);
        (0..POINTS).map(|j| turned(&input, first + j, roots[j * k % POINTS], i % 2)).sum()
    })
}

fn dct8x8(trial: &Trial) -> Result {
    let wave = |i: i32| (PI * f64::from(i / 8 * (2 * (i % 8) + 1)) / 16.0).cos() as f32 / 2.0;
    let (input, basis) = (floats(1, ITEMS), (0..64).map(wave).collect::<Vec<_>>());
    near(&trial.run(ITEMS, plane().local([8, 8]), &[&input, &basis, &W])?, |i| {
        let (x, y) = (i % 8, i / WIDTH % 8);
        let block = &input[i - x - y * WIDTH..];
        sum(64, |k| block[k / 8 * WIDTH + k % 8] * basis[x * 8 + k % 8] * basis[y * 8 + k / 8])
    })
}
