use std::f64::consts::{PI, TAU};

use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![fft_columns, walsh_hadamard, goertzel];

fn fft_columns(trial: &Trial) -> Result {
    const COLUMNS: usize = ITEMS / 2;
    let input = floats(1, 16 * COLUMNS);
    near(&trial.run(input.len(), Grid::new([COLUMNS]).local([64]), &[&input])?, |i| {
        let (frequency, column) = (i / 2 / COLUMNS, i / 2 % COLUMNS);
        let term = |row: usize| {
            let [re, im] = [0, 1].map(|part| f64::from(input[2 * (row * COLUMNS + column) + part]));
            let (sin, cos) = (TAU * (row * frequency) as f64 / 8.0).sin_cos();
            [re * cos + im * sin, im * cos - re * sin][i % 2]
        };
        (0..8).map(term).sum()
    })
}

fn walsh_hadamard(trial: &Trial) -> Result {
    const SIZE: usize = 128;
    let data = inputs::random_in(1, 2 * ITEMS, -1000..1000);
    let grid = Grid::new([ITEMS]).local([SIZE / 2]);
    exact(&trial.update(&data, grid, &[&Value::Local(4 * SIZE)])?, |i| {
        let sign = |k: usize| 1 - 2 * ((i & k).count_ones() as i32 % 2);
        (0..SIZE).map(|k| sign(k) * data[i - i % SIZE + k]).sum()
    })
}

fn goertzel(trial: &Trial) -> Result {
    const BINS: usize = 32;
    const FRAMES: usize = ITEMS / BINS;
    let samples = inputs::random::<i16>(1, 16 * FRAMES + 32);
    let grid = Grid::new([BINS, FRAMES]).local([BINS, 2]);
    // The recurrence magnifies the error of its coefficient.
    within(5e-4, &trial.run::<f32>(ITEMS, grid, &[&samples, &32, &16])?, |i| {
        let step = PI * (i % BINS + 8) as f64 / (BINS + 16) as f64;
        let part = |wave: fn(f64) -> f64| {
            let frame = samples[i / BINS * 16..][..32].iter().zip(0..);
            frame.map(|(&x, n)| f64::from(x) / 32768.0 * wave(step * f64::from(n))).sum::<f64>()
        };
        part(f64::cos).powi(2) + part(f64::sin).powi(2)
    })
}
