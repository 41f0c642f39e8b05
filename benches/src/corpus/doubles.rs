use std::f64::consts::TAU;

use cruller_utests::inputs;

use super::trial::*;

cases![dgemm, horner, coulomb, log_normal];

const TOLERANCE: f64 = 1e-13;

fn doubles(seed: u64, count: usize) -> Vec<f64> {
    inputs::random_in(seed, count, 0.1..1.0)
}

fn dgemm(trial: &Trial) -> Result {
    let (a, b) = (doubles(1, HEIGHT * 24), doubles(2, 24 * WIDTH));
    within(TOLERANCE, &trial.run::<f64>(ITEMS, plane(), &[&a, &b, &W, &24])?, |i| {
        (0..24).map(|k| a[i / WIDTH * 24 + k] * b[k * WIDTH + i % WIDTH]).sum()
    })
}

fn horner(trial: &Trial) -> Result {
    let (x, coefficients) = (doubles(1, ITEMS), doubles(2, 20));
    let got = trial.run::<f64>(ITEMS, line(), &[&x, &coefficients, &20])?;
    within(TOLERANCE, &got, |i| coefficients.iter().fold(0.0, |sum, term| sum * x[i] + term))
}

fn coulomb(trial: &Trial) -> Result {
    let (charges, step) = (doubles(1, 4 * 4), 1.0 / ITEMS as f64);
    within(TOLERANCE, &trial.run::<f64>(ITEMS, line(), &[&charges, &4, &step])?, |i| {
        charges.chunks(4).map(|c| c[3] / (c[0] - i as f64 * step).hypot(c[1]).hypot(c[2])).sum()
    })
}

fn log_normal(trial: &Trial) -> Result {
    let x = doubles(1, ITEMS);
    within(TOLERANCE, &trial.run::<f64>(ITEMS, line(), &[&x, &-0.5f64, &0.75f64])?, |i| {
        (-0.5 * ((x[i].ln() + 0.5) / 0.75).powi(2)).exp() / (x[i] * 0.75 * TAU.sqrt())
    })
}
