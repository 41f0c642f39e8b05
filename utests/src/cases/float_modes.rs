//! Denormals, fused multiply-add and correct rounding, over the whole range of operands.

use bytemuck::Pod;
use opencl_sys::*;

use super::floats::Precision;
use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/float_modes.cl");
const PAIRS: usize = 4096;
const RESULTS: usize = 5;
const EXACT: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
const FLUSH: &str = "-cl-denorms-are-zero";

/// Random bits, of which a third are made denormal or nearly so and a third near 1.
fn operands(bits: u32, exponent_bits: u32) -> impl Iterator<Item = u64> {
    let high_exponent = ((1 << (exponent_bits - 2)) - 1) << (bits - exponent_bits + 1);
    let near_one = high_exponent & !(1 << (bits - 2));
    let choices = random_in(1, 2 * PAIRS, 0..3);
    random::<u64>(2, 2 * PAIRS).into_iter().zip(choices).map(move |(any, choice)| {
        [any, any & !high_exponent, any & !high_exponent | near_one][choice]
    })
}

fn singles() -> Vec<f32> {
    operands(32, 8).map(|bits| f32::from_bits(bits as u32)).collect()
}

fn arithmetic<T: Pod>(gpu: &Gpu, options: &str, operands: &[T]) -> Outcome<Vec<T>> {
    let precision = if size_of::<T>() == 4 { Precision::Single } else { Precision::Double };
    let kernel =
        gpu.kernel_with(&(precision.definitions() + "\n" + SOURCE), options, "arithmetic")?;
    let out = gpu.output(RESULTS * PAIRS)?;
    gpu.run(&kernel, Range::new([PAIRS]), &[&out, &gpu.input(operands)?])?;
    gpu.read(&out)
}

/// What the kernel computes, if every operation rounds correctly.
macro_rules! results {
    ($a:expr, $b:expr) => {
        [$a / $b, $a.sqrt(), $a * $b, $a + $b, $a.mul_add($b, -($a * $b))]
    };
}

fn is_same(got: f64, want: f64) -> bool {
    got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan()
}

/// Checks singles against what the device promises, given the errors that the options allow.
fn check_singles(gpu: &Gpu, options: &str, [divide_ulps, root_ulps]: [f64; 2]) -> Outcome {
    let has_denormals = single_config(gpu)? & CL_FP_DENORM != 0;
    let operands = singles();
    let wanted = operands.chunks(2).flat_map(|pair| {
        let (rounded, [a, b]) = (results!(pair[0], pair[1]), [pair[0], pair[1]].map(f64::from));
        let is_promised = has_denormals || !pair.iter().chain(&rounded).any(|x| x.is_subnormal());
        let bounds =
            [(a / b, divide_ulps), (a.sqrt(), root_ulps)].into_iter().chain([(0.0, 0.0); 3]);
        rounded.into_iter().zip(bounds).map(move |want| is_promised.then_some(want))
    });
    let got = arithmetic(gpu, options, &operands)?;
    check::matching("results", &got, &wanted.collect::<Vec<_>>(), |&got, want| {
        want.is_none_or(|(rounded, (exact, ulps))| {
            let ulp = f64::from(rounded.abs().next_up() - rounded.abs());
            is_same(got.into(), rounded.into()) || (f64::from(got) - exact).abs() < ulps * ulp
        })
    })
}

fn single_config(gpu: &Gpu) -> Outcome<cl_device_fp_config> {
    gpu.info(CL_DEVICE_SINGLE_FP_CONFIG)?.value()
}

case!(float_default_arithmetic = |gpu| check_singles(gpu, "", [2.5, 3.0]));

case!(float_correct_rounding);
fn float_correct_rounding(gpu: &Gpu) -> Outcome {
    let outcome = check_singles(gpu, EXACT, [0.0; 2]);
    if single_config(gpu)? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0 {
        return outcome;
    }
    check::ensure(matches!(outcome, Err(Failure::Build { .. })), "the option was accepted")
}

case!(double_correct_rounding);
fn double_correct_rounding(gpu: &Gpu) -> Outcome {
    let operands: Vec<f64> = operands(64, 11).map(f64::from_bits).collect();
    let want: Vec<f64> = operands.chunks(2).flat_map(|pair| results!(pair[0], pair[1])).collect();
    check::matching("results", &arithmetic(gpu, "", &operands)?, &want, |&a, &b| is_same(a, b))
}

case!(widened_quotient_stays_exact);
fn widened_quotient_stays_exact(gpu: &Gpu) -> Outcome {
    let operands = random_in(3, 2 * PAIRS, 1.0_f32..100.0);
    let kernel =
        gpu.kernel(&(Precision::Single.definitions() + "\n" + SOURCE), "widened_quotient")?;
    let got = gpu.compute(&kernel, Range::new([PAIRS]), &[&gpu.input(&operands)?])?;
    check::each("quotients", &got, |item| operands[2 * item] / operands[2 * item + 1])
}

case!(denormals_are_flushed_on_request, issue: "a driver is free to keep them");
fn denormals_are_flushed_on_request(gpu: &Gpu) -> Outcome {
    let flushed = |x: f32| if x.is_subnormal() { 0_f32.copysign(x) } else { x };
    let operands = singles();
    let got = arithmetic(gpu, FLUSH, &operands)?;
    check::ensure(!got.iter().any(|x| x.is_subnormal()), "a result is denormal")?;
    let sums: Vec<f32> = got.chunks(RESULTS).map(|results| results[3]).collect();
    let want: Vec<f32> =
        operands.chunks(2).map(|x| flushed(flushed(x[0]) + flushed(x[1]))).collect();
    check::matching("sums", &sums, &want, |&a, &b| is_same(a.into(), b.into()))?;

    let operands: Vec<f32> = operands.into_iter().map(flushed).collect();
    let got = arithmetic(gpu, &format!("{FLUSH} {EXACT}"), &operands)?;
    let got: Vec<f32> = got.chunks(RESULTS).flat_map(|results| [results[0], results[2]]).collect();
    let want: Vec<f32> =
        operands.chunks(2).flat_map(|x| [x[0] / x[1], x[0] * x[1]].map(flushed)).collect();
    check::matching("quotients and products", &got, &want, |&a, &b| is_same(a.into(), b.into()))
}
