//! Doubles in conversions, in memory, in loops and under register pressure.

use std::cmp::Ordering;

use super::expressions::{COUNT, Table, Want};
use super::floats::{MODES, Precision, Rounding, Rows};
use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/doubles.cl");
const ITEMS: usize = 96;

/// A binary floating-point format.
struct Format {
    digits: i32,
    least_normal: f64,
    greatest: f64,
}

const HALF: Format = Format { digits: 11, least_normal: 1.0 / 16384.0, greatest: 65504.0 };
const SINGLE: Format =
    Format { digits: 24, least_normal: f32::MIN_POSITIVE as f64, greatest: f32::MAX as f64 };

impl Format {
    fn round(&self, x: f64, round: Rounding) -> f64 {
        if !x.is_finite() || x == 0.0 {
            return x;
        }
        let power = x.abs().max(self.least_normal).to_bits() & f64::INFINITY.to_bits();
        let ulp = f64::from_bits(power) * 2_f64.powi(1 - self.digits);
        let rounded = round(x / ulp) * ulp;
        let rounds_away = round(0.75_f64.copysign(x)) != 0.0;
        match rounded.abs() > self.greatest {
            true if rounds_away => f64::INFINITY.copysign(x),
            true => self.greatest.copysign(x),
            false => rounded,
        }
    }
}

/// Ties of both formats, and doubles just beside them that rounding twice would get wrong.
fn near_ties() -> [f64; COUNT] {
    let tiny = 2_f64.powi(-25);
    let ties = [2049.0, -2051.0, 65520.0, -tiny, 3.0 * tiny, 16777217.0, -16777219.0, 2048.0];
    let beside = ties.into_iter().flat_map(|tie| [tie.next_down(), tie, tie.next_up()]);
    let others = [0.0, -0.0, 0.1, -1e300, 3.4028236e38, f64::INFINITY, f64::NAN, 1e-30];
    beside.chain(others).collect::<Vec<_>>().try_into().expect("the count is right")
}

case!(double_to_float_and_half);
fn double_to_float_and_half(gpu: &Gpu) -> Outcome {
    let mut table = Table::new(Precision::Double.definitions());
    for (suffix, round) in MODES {
        let want = |format: Format| {
            move |a, _, _| Want::Float { value: format.round(a, round), ulps: 0.0 }
        };
        table.add(&format!("as_uint(convert_float{suffix}(a))"), want(SINGLE));
        let stored = format!("ushort h; vstore_half{suffix}(a, 0, (half *)&h);");
        table.add(&format!("({{ {stored} as_uint(vload_half(0, (half *)&h)); }})"), want(HALF));
    }
    table.add("as_ulong((double)(float)a)", |a, _, _| Want::Double {
        value: (a as f32).into(),
        ulps: 0.0,
    });
    table.check(gpu, &near_ties(), &near_ties())
}

fn integer_to_double(integer: i128, round: Rounding) -> f64 {
    let nearest = integer as f64;
    // What the mode makes of a small step up or down from an integer of this sign.
    let follows = |step: f64| round(nearest.signum() + step) != nearest.signum();
    match (nearest as i128).cmp(&integer) {
        Ordering::Less if follows(0.25) => nearest.next_up(),
        Ordering::Greater if follows(-0.25) => nearest.next_down(),
        _ => nearest,
    }
}

case!(integers_to_double);
fn integers_to_double(gpu: &Gpu) -> Outcome {
    let mut table = Table::<i64>::new("typedef long T;".to_owned());
    let exactly = |value| Want::Double { value, ulps: 0.0 };
    for from in super::integers::ALL {
        let modes = if from.name.ends_with("long") { &MODES[..] } else { &MODES[..1] };
        for &(suffix, round) in modes {
            let text = format!("as_ulong(convert_double{suffix}(({})(a + b)))", from.name);
            table.add(&text, move |a, b, _| {
                exactly(integer_to_double(from.wrap(a.wrapping_add(b).into()), round))
            });
        }
    }
    let mut values: [i64; COUNT] = std::array::from_fn(|i| (1 << (2 * i)) * [1, -1][i % 2] / 2);
    values[..8].copy_from_slice(&[0, 1, -1, 3, 512, 1025, (1 << 62) - 1, -(1 << 62)]);
    table.check(gpu, &values, &values)
}

case!(double_vector_relations);
fn double_vector_relations(gpu: &Gpu) -> Outcome {
    let mut rows = Rows::new(Precision::Double);
    let mask = |holds| Want::Integer(-i128::from(holds));
    rows.0.add("isless((T2)(c, a), (T2)(a, b)).y", move |a, b, _| mask(a < b));
    rows.0.add("isnan((T3)(a, b, c)).z", move |_, _, c| mask(c.is_nan()));
    rows.0.add("signbit((T2)(a, b)).x", move |a, _, _| mask(a.is_sign_negative()));
    rows.0.add("((T2)(a, b) == (T2)(b, c)).y", move |_, b, c| mask(b == c));
    rows.exact(
        "select((T2)a, (T2)b, as_long2((T2)c)).y",
        |a, b, c| if c.is_sign_negative() { b } else { a },
    );
    rows.exact("select(a, b, (long)(c > 0))", |a, b, c| if c > 0.0 { b } else { a });
    rows.exact("bitselect(a, b, -0.0)", |a, b, _| a.copysign(b));
    rows.exact("shuffle2((T2)(a, b), (T2)(c, 7), (ulong2)(a < b ? 2 : 5)).x", |a, b, c| {
        if a < b { c } else { b }
    });
    rows.check(gpu)
}

fn run(gpu: &Gpu, name: &str, model: impl Fn(&[f64], usize, f64) -> f64) -> Outcome {
    let (values, uniform) = (random_in(7, 8 * ITEMS, -2.0..2.0), 0.3_f64);
    let (kernel, range) = (gpu.kernel(SOURCE, name)?, Range::new([ITEMS]).local([ITEMS / 2]));
    let got: Vec<f64> = gpu.compute(&kernel, range, &[&gpu.input(&values)?, &1_u32, &uniform])?;
    check::each(name, &got, |item| model(&values, item, uniform))
}

case!(double_divergent_loop);
fn double_divergent_loop(gpu: &Gpu) -> Outcome {
    run(gpu, "divergent_loop", |values, item, uniform| {
        let (mut x, mut y, mut shared) = (values[item], uniform, uniform);
        for _ in 0..item % 7 {
            shared = shared.mul_add(shared, uniform) / 1.5;
            (x, y) = if x < y { (y / x, x) } else { (y, x.abs().sqrt() - shared) };
        }
        x - y * shared
    })
}

case!(double_memory_spaces, needs: "cl_khr_fp64 __opencl_c_fp64");
fn double_memory_spaces(gpu: &Gpu) -> Outcome {
    run(gpu, "memory_spaces", |values, item, uniform| {
        let (neighbour, table) = (item ^ 1, [0.1, -1e300, 5e-324]);
        let private = values[3 * neighbour + 1 + item % 3] * uniform;
        private + table[item % 3] + values[item + 1]
    })
}

case!(double_pressure_fits = |gpu| pressure(gpu, "pressure_20", 20));
case!(double_pressure_spills = |gpu| pressure(gpu, "pressure_80", 80));

fn pressure(gpu: &Gpu, name: &str, count: usize) -> Outcome {
    run(gpu, name, |values, item, uniform| {
        let mut x = values[item..][..count].to_vec();
        for _ in 0..item % 3 + 1 {
            for i in 0..count {
                let next = x[(i + 1) % count];
                x[i] = if i % 16 == 0 { x[i] / next } else { x[i].mul_add(uniform, next) };
            }
        }
        x.into_iter().fold(0.0, |sum, x| sum * 0.5 + x)
    })
}
