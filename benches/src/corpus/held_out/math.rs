use std::array;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![shade, kepler, score_samples];

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(v: [f64; 3]) -> [f64; 3] {
    v.map(|part| part / dot(v, v).sqrt())
}

fn shade(trial: &Trial) -> Result {
    let (positions, normals) = (inputs::random_in(1, 4 * ITEMS, 2f32..4.0), floats(2, 4 * ITEMS));
    let lights = inputs::random::<f32>(3, 8 * 3);
    let vector = |numbers: &[f32]| array::from_fn(|k| f64::from(numbers[k]));
    near(&trial.run(4 * ITEMS, line(), &[&positions, &normals, &lights, &3, &12f32])?, |i| {
        let (at, normal) = (vector(&positions[i & !3..]), unit(vector(&normals[i & !3..])));
        let lit = |light: &[f32]| {
            let to_light = array::from_fn(|k| f64::from(light[k]) - at[k]);
            let halfway = unit(array::from_fn(|k| unit(to_light)[k] - unit(at)[k]));
            let strength =
                dot(normal, unit(to_light)).max(0.0) + dot(normal, halfway).max(0.0).powi(12);
            f64::from(light[4 + i % 4]) * strength / (1.0 + 0.1 * dot(to_light, to_light))
        };
        (0.1 + lights.chunks(8).map(lit).sum::<f64>()).min(1.0)
    })
}

fn kepler(trial: &Trial) -> Result {
    let eccentricities = inputs::random_in(1, ITEMS, 0f32..0.5);
    let periods = inputs::random_in(2, ITEMS, 1f32..50.0);
    near(&trial.run(2 * ITEMS, line(), &[&eccentricities, &periods, &100f32])?, |i| {
        let (e, mean) = (f64::from(eccentricities[i / 2]), TAU * 100.0 / f64::from(periods[i / 2]));
        let anomaly = (0..30).fold(mean, |anomaly, _| mean + e * anomaly.sin());
        [anomaly.cos() - e, (1.0 - e * e).sqrt() * anomaly.sin()][i % 2]
    })
}

fn score_samples(trial: &Trial) -> Result {
    let (features, weights) = (floats(1, 8 * ITEMS), inputs::random_in(2, 8, -2f32..2.0));
    let labels = inputs::random_in(3, ITEMS, 0i8..2);
    near(&trial.run(2 * ITEMS, line(), &[&features, &labels, &weights])?, |i| {
        let score = sum(8, |k| features[i / 2 * 8 + k] * weights[k]);
        let margin = score * f64::from(2 * labels[i / 2] - 1);
        [(-margin).exp().ln_1p(), 0.5 * libm::erfc(score * FRAC_1_SQRT_2)][i % 2]
    })
}
