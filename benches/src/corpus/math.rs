use std::f64::consts::TAU;

use cruller_utests::inputs;

use super::trial::*;

cases![black_scholes, box_muller, haversine, gelu, softmax, srgb_encode];

fn black_scholes(trial: &Trial) -> Result {
    let [prices, strikes, years] = [1, 2, 3].map(|seed| inputs::random_in(seed, ITEMS, 1f32..5.0));
    let normal_below = |d: f64| libm::erfc(-d / 2f64.sqrt()) / 2.0;
    near(&trial.run(ITEMS, line(), &[&prices, &strikes, &years, &0.02f32, &0.3f32])?, |i| {
        let [price, strike, years] = [prices[i], strikes[i], years[i]].map(f64::from);
        let (spread, discounted) = (0.3 * years.sqrt(), strike * (-0.02 * years).exp());
        let d = (price / discounted).ln() / spread + spread / 2.0;
        price * normal_below(d) - discounted * normal_below(d - spread)
    })
}

fn box_muller(trial: &Trial) -> Result {
    let uniform = inputs::random_in(1, 2 * ITEMS, 1e-6f32..0.99);
    near(&trial.run(2 * ITEMS, line(), &[&uniform])?, |i| {
        let (sin, cos) = (TAU * f64::from(uniform[i | 1])).sin_cos();
        (-2.0 * f64::from(uniform[i & !1]).ln()).sqrt() * [cos, sin][i % 2]
    })
}

fn haversine(trial: &Trial) -> Result {
    let places = floats(1, 2 * ITEMS);
    near(&trial.run(ITEMS, line(), &[&places, &0.5f32, &0.25f32])?, |i| {
        let [north, east] = [places[2 * i], places[2 * i + 1]].map(f64::from);
        (north.sin() * 0.5f64.sin() + north.cos() * 0.5f64.cos() * (east - 0.25).cos()).acos()
    })
}

fn gelu(trial: &Trial) -> Result {
    let input = inputs::random_in(1, ITEMS, -4f32..4.0);
    near(&trial.run(ITEMS, line(), &[&input, &N])?, |i| {
        let x = f64::from(input[i]);
        0.5 * x * (1.0 + (0.7978846 * (x + 0.044715 * x.powi(3))).tanh())
    })
}

fn softmax(trial: &Trial) -> Result {
    let input = inputs::random_in(1, 10 * ITEMS, -4f32..4.0);
    let got = trial.run(input.len(), line(), &[&input, &N, &10])?;
    near(&got, |i| 1.0 / sum(10, |class| (input[class * ITEMS + i % ITEMS] - input[i]).exp()))
}

fn srgb_encode(trial: &Trial) -> Result {
    let input = inputs::random::<f32>(1, 4 * ITEMS);
    near(&trial.run(input.len(), line(), &[&input])?, |i| match f64::from(input[i]) {
        dark @ ..=0.0031308 => 12.92 * dark,
        linear => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    })
}
