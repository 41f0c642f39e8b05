//! The bounds that hold under `-cl-fast-relaxed-math`, each within its domain.

use std::f64::consts::PI;

use super::evaluate;
use crate::cases::prelude::*;

/// An expression, the range of `x`, its meaning, and the error allowed for an `x` and a true result.
type Row = (&'static str, [f64; 2], fn(f64, f64) -> f64, fn(f64, f64) -> f64);

fn ulps(count: f64, of: f64) -> f64 {
    count * of.abs().log2().floor().exp2() * f64::from(f32::EPSILON)
}

fn sine(_: f64, _: f64) -> f64 {
    1.0 / 2048.0
}

fn exponential(x: f64, want: f64) -> f64 {
    ulps(3.0 + (2.0 * x).abs().floor(), want)
}

fn logarithm(x: f64, want: f64) -> f64 {
    if (0.5..=2.0).contains(&x) { (-21.0_f64).exp2() } else { ulps(3.0, want) }
}

/// Within these ranges the derived forms meet the bound of the others.
fn derived(_: f64, want: f64) -> f64 {
    ulps(8192.0, want)
}

/// `y` is from -8 to 8.
#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("sin(x)", [-PI, PI], |x, _| x.sin(), sine),
    ("cos((float2)(y, x)).y", [-PI, PI], |x, _| x.cos(), sine),
    ("sincos(x, &f)", [-PI, PI], |x, _| x.sin(), sine),
    ("sincos(x, &f), f", [-PI, PI], |x, _| x.cos(), sine),
    ("sinpi(x)", [-1.0, 1.0], |x, _| (PI * x).sin(), sine),
    ("tan(x)", [-1.0, 1.0], |x, _| x.tan(), |x, want| 5.0 * sine(x, want)),
    ("exp(x)", [-87.0, 88.0], |x, _| x.exp(), exponential),
    ("exp(x)", [-1.0, 1.0], |x, _| x.exp(), exponential),
    ("exp2(x)", [-126.0, 127.0], |x, _| x.exp2(), exponential),
    ("exp10(x)", [-37.0, 38.0], |x, _| 10.0_f64.powf(x), derived),
    ("log(x)", [0.001, 16.0], |x, _| x.ln(), logarithm),
    ("log2(x)", [0.001, 16.0], |x, _| x.log2(), logarithm),
    ("log10(x)", [0.001, 16.0], |x, _| x.log10(), logarithm),
    ("pow(x, y)", [0.01, 100.0], f64::powf, derived),
    ("pow(x, trunc(y))", [-100.0, -0.01], |x, y| x.powf(y.trunc()), derived),
    ("powr(x, y)", [0.01, 100.0], f64::powf, derived),
    ("rootn(x, n | 1)", [-100.0, 100.0], |x, y| x.abs().powf(1.0 / f64::from(y as i32 | 1)).copysign(x), derived),
    ("cbrt(x)", [-1000.0, 1000.0], |x, _| x.cbrt(), derived),
    ("cosh(x)", [-88.0, 88.0], |x, _| x.cosh(), derived),
    ("sinh(x)", [-88.0, 88.0], |x, _| x.sinh(), derived),
    ("sinh(x)", [-0.1, 0.1], |x, _| x.sinh(), derived),
    ("tanh(x)", [-40.0, 40.0], |x, _| x.tanh(), derived),
    ("tanh(x)", [-0.1, 0.1], |x, _| x.tanh(), derived),
];

case!(math_relaxed = |gpu| relaxed(gpu, ROWS));

case!(math_relaxed_pown, issue: "Intel's driver leaves out the power, and stores an unset register");
fn math_relaxed_pown(gpu: &Gpu) -> Outcome {
    relaxed(gpu, &[("pown(x, n)", [-100.0, 100.0], |x, y| x.powf(y.trunc()), derived)])
}

fn relaxed(gpu: &Gpu, rows: &[Row]) -> Outcome {
    let expressions: Vec<_> = rows.iter().map(|row| row.0).collect();
    let mut faults = Vec::new();
    for (row, &(expression, [low, high], model, tolerance)) in rows.iter().enumerate() {
        let xs = random_in(1, 2048, low as f32..high as f32);
        let pairs = xs.into_iter().zip(random_in(2, 2048, -8.0..8.0_f32));
        let arguments: Vec<_> = pairs.map(|(x, y)| [x.into(), y.into()]).collect();
        let results = evaluate::<f32>(gpu, "-cl-fast-relaxed-math", &expressions, row, &arguments)?;
        faults.extend(results.into_iter().zip(arguments).find_map(|(got, [x, y])| {
            let want = model(x, y);
            let is_right = (got - want).abs() <= tolerance(x, want);
            (!is_right).then(|| super::fault(expression, got, want, [x, y]))
        }));
    }
    check::ensure(faults.is_empty(), faults.join("\n"))
}
