//! `cl_khr_fp16`. Its math functions are with the other types'.

use bytemuck::Pod;
use half::f16;
use opencl_sys::*;

use super::prelude::*;
use crate::cases::math::{Half, Rounding};
use crate::cases::printf;

const SOURCE: &str = include_str!("../../../kernels/optional/halves.cl");
const NEEDS: &str = "cl_khr_fp16";

/// Every pair of edge values, and then random ones that are mostly of like size.
fn operands() -> Vec<[Half; 4]> {
    let edges = [0, 1, 0x3ff, 0x400, 0x3800, 0x3c00, 0x3c01, 0x4100, 0x7bff, 0x7c00, 0x7e00];
    let edges: Vec<u16> = edges.into_iter().flat_map(|bits| [bits, bits | 0x8000]).collect();
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b, a ^ b, 0]));
    let alike =
        random::<[u16; 4]>(1, 400).into_iter().map(|bits| bits.map(|it| it & 0x8fff | 0x3000));
    pairs.chain(alike).chain(random(2, 400)).map(|bits| bits.map(Half)).collect()
}

fn on_operands<T: Pod>(gpu: &Gpu, name: &str) -> Outcome<(Vec<T>, Vec<[f64; 4]>)> {
    let input = operands();
    let got = gpu.compute(&gpu.kernel(SOURCE, name)?, input.len(), &[&gpu.input(&input)?])?;
    Ok((got, input.into_iter().map(|halves| halves.map(f64::from)).collect()))
}

case!(half_arithmetic, needs: NEEDS);
fn half_arithmetic(gpu: &Gpu) -> Outcome {
    let config = gpu.number(CL_DEVICE_HALF_FP_CONFIG)? as u64;
    let due = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    check::equal("what the device promises", config & due, due)?;
    let (got, input) = on_operands::<[Half; 8]>(gpu, "arithmetic")?;
    check::each("the results", &got, |i| {
        let [a, b, c, _] = input[i];
        [a + b, a - b, a * b, a / b, a.mul_add(b, c), -a, a * c, b * c].map(Half::from)
    })
}

case!(half_relations, needs: NEEDS);
fn half_relations(gpu: &Gpu) -> Outcome {
    let ((got, input), bits) = (on_operands::<[i16; 8]>(gpu, "relations")?, operands());
    check::each("the results", &got, |i| {
        let ([a, b, ..], [first, second, choice, _]) = (input[i], bits[i].map(|half| half.0));
        let (is_normal, is_negative) = (f16::from_bits(first).is_normal(), first >> 15 == 1);
        let [less, equal, not_less, nan, infinite, normal, negative] =
            [a < b, a == b, a >= b, a.is_nan(), a.is_infinite(), is_normal, is_negative]
                .map(i16::from);
        let chosen = if choice == 0 { first } else { second };
        [less, equal, -not_less, -nan, infinite, normal, -negative, chosen.cast_signed()]
    })
}

fn to_halves<T: Pod>(gpu: &Gpu, name: &str, input: &[T], widen: fn(T) -> f64) -> Outcome {
    let got =
        gpu.compute::<[Half; 4]>(&gpu.kernel(SOURCE, name)?, input.len(), &[&gpu.input(input)?])?;
    let modes: [Rounding; 4] = [f64::round_ties_even, f64::trunc, f64::ceil, f64::floor];
    check::each(name, &got, |i| modes.map(|mode| Half::rounded(widen(input[i]), mode)))
}

/// Halves, the ties between them, what lies `nudge` from those, and what is out of range.
fn near_ties(nudge: f64) -> Vec<f64> {
    let ties = (0..0x7bff).step_by(331).flat_map(|bits| {
        let (low, high) = (f64::from(Half(bits)), f64::from(Half(bits + 1)));
        [
            low,
            low.midpoint(high),
            low.midpoint(high) * (1.0 + nudge),
            low.midpoint(high) * (1.0 - nudge),
        ]
    });
    let others = [1e-30, 65504.0, 65519.0, 65520.0, 1e30, f64::INFINITY, f64::NAN];
    ties.chain(others).flat_map(|x| [x, -x]).collect()
}

case!(half_conversions, needs: NEEDS);
fn half_conversions(gpu: &Gpu) -> Outcome {
    let reals = near_ties(2e-7);
    to_halves(gpu, "from_float", &Vec::from_iter(reals.iter().map(|&x| x as f32)), f64::from)?;
    to_halves(gpu, "from_int", &Vec::from_iter(reals.iter().map(|&x| x as i32)), f64::from)?;
    to_halves(gpu, "from_ulong", &Vec::from_iter(reals.iter().map(|&x| x as u64)), |x| x as f64)?;
    let (got, input) = on_operands::<[i64; 8]>(gpu, "from_half")?;
    check::each("from_half", &got, |i| {
        let x = input[i][0];
        let bits = if x.is_nan() { 0 } else { (x as f32).to_bits() };
        let (int, short, uchar) = (x as i32, x.round_ties_even() as i16, x.ceil() as u8);
        [
            int.into(),
            short.into(),
            uchar.into(),
            x.floor() as i64,
            (x as i8).into(),
            (x as u32).into(),
            bits.into(),
            0,
        ]
    })
}

// Rounding to a float on the way would land on the ties.
case!(half_from_double = |gpu| to_halves(gpu, "from_double", &near_ties(1e-12), |x| x),
    needs: "cl_khr_fp16 cl_khr_fp64");

case!(half_in_every_space, needs: NEEDS);
fn half_in_every_space(gpu: &Gpu) -> Outcome {
    let (input, bias) = (Vec::from_iter((0..50).map(|i| f64::from(i) / 2.0)), [1.0, 2.0, 3.0, 4.0]);
    let halves = gpu.input(&Vec::from_iter(input.iter().map(|&x| Half::from(x))))?;
    let arguments: [&dyn Argument; 3] = [&halves, &Half::from(-3.0), &bias.map(Half::from)];
    let got =
        gpu.compute(&gpu.kernel(SOURCE, "spaces")?, Range::new([48]).local([24]), &arguments)?;
    check::each("the results", &got, |i| {
        let (lane, x) = (i % 24, &input[i..]);
        let step = [0.5, 1.5, -2.0, 8.0][(24 + lane / 4 - lane) % 4];
        let parts = [input[i - lane + 23 - lane], step, -3.0 * x[2], -3.0 * (x[0] + 2.0 * x[1])];
        [0, 1, 2, 3].map(|k| Half::from(parts[k] + bias[k]))
    })
}

case!(half_images, needs: "cl_khr_fp16 __opencl_c_images");
fn half_images(gpu: &Gpu) -> Outcome {
    let (shape, format) = (Shape(CL_MEM_OBJECT_IMAGE2D, [13, 5, 1]), (CL_RGBA, CL_HALF_FLOAT));
    let negated = |from: Image| {
        let to = Image::empty(gpu, format, shape)?;
        gpu.run(&gpu.kernel(SOURCE, "negate")?, Range::new([13, 5]), &[&from, &to])?;
        gpu.queue.read_image::<Half>(&to, shape.all())
    };
    let halves: Vec<_> = random_in(1, 4 * 65, -500.0..500.0).into_iter().map(Half::from).collect();
    let got = negated(Image::copy_of(gpu, format, shape, &halves)?)?;
    check::each("halves", &got, |i| Half(halves[i].0 ^ 0x8000))?;
    let bytes = random::<u8>(2, 4 * 65);
    let got = negated(Image::copy_of(gpu, (CL_RGBA, CL_UNORM_INT8), shape, &bytes)?)?;
    check::matching("bytes", &got, &bytes, |got, &byte| {
        got.0.abs_diff(Half::from(-f64::from(byte) / 255.0).0) <= 1
    })
}

case!(half_printf, needs: NEEDS);
fn half_printf(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = r#"#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(half x) { printf("%.3f %.2v4hf %d\n", x, (half4)(1, 2, -3, 1000) * x, 7); }"#;
    let got = printf::lines_of(gpu, &gpu.kernel(SOURCE, "k")?, 1, &[&Half::from(1.25)])?;
    check::same("the lines", &got, &["1.250 1.25,2.50,-3.75,1250.00 7".into()])
}
