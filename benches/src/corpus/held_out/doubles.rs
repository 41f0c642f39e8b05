use std::array;

use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![runge_kutta, tridiagonal, integrate];

const COUNT: usize = ITEMS / 2;
const TOLERANCE: f64 = 1e-13;

fn grid() -> Grid {
    Grid::new([COUNT]).local([32])
}

fn runge_kutta(trial: &Trial) -> Result {
    const STEP: f64 = 0.01;
    let points = inputs::random_in(1, 3 * COUNT, -5f64..5.0);
    let advance = |p: [f64; 3], _| {
        let (mut slope, mut next) = ([0.0; 3], p);
        for (ahead, weight) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
            let [x, y, z] = array::from_fn(|k| p[k] + ahead * STEP * slope[k]);
            slope = [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z];
            next = array::from_fn(|k| next[k] + weight * STEP / 6.0 * slope[k]);
        }
        next
    };
    within(TOLERANCE, &trial.update(&points, grid(), &[&STEP, &4])?, |i| {
        (0..4).fold(array::from_fn(|k| points[i - i % 3 + k]), advance)[i % 3]
    })
}

fn tridiagonal(trial: &Trial) -> Result {
    let solutions = inputs::random_in(1, 8 * COUNT, -1f64..1.0);
    let diagonals = inputs::random_in(2, 8 * COUNT, 3f64..5.0);
    let at = |i: usize| solutions.get(i).unwrap_or(&0.0);
    let right = |i: usize| diagonals[i] * at(i) - at(i.wrapping_sub(COUNT)) - at(i + COUNT);
    let right: Vec<_> = (0..8 * COUNT).map(right).collect();
    within(TOLERANCE, &trial.update(&right, grid(), &[&diagonals])?, |i| solutions[i])
}

fn integrate(trial: &Trial) -> Result {
    const INTERVAL: f64 = 8.0 / COUNT as f64;
    let integral = |group: usize| {
        let x = (32 * group) as f64 * INTERVAL;
        -(-0.5 * x).exp() * (0.5 * (3.0 * x).sin() + 3.0 * (3.0 * x).cos()) / 9.25
    };
    let got = trial.run::<f64>(COUNT / 32, grid(), &[&INTERVAL, &Value::Local(8 * 32)])?;
    within(TOLERANCE, &got, |group| integral(group + 1) - integral(group))
}
