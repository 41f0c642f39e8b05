//! The math built-ins against MPFR, at the specification's bounds.

mod arguments;
mod functions;
mod halves;
mod mpfr;
mod real;
mod relaxed;

use functions::*;
pub use halves::{Half, Rounding};
use opencl_sys::{CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM, cl_device_fp_config};
use real::Real;

use super::prelude::*;

/// The results of one of the expressions. They share a kernel, since builds take most of the time.
fn evaluate<T: Real>(
    gpu: &Gpu,
    options: &str,
    expressions: &[&str],
    which: usize,
    arguments: &[[f64; 2]],
) -> Outcome<Vec<f64>> {
    let (prelude, real) = (T::PRELUDE, T::NAME);
    let row = |(index, expression)| format!("case {index}: *out = ({expression}); break;\n");
    let rows: String = expressions.iter().enumerate().map(row).collect();
    let source = format!(
        "{prelude}kernel void evaluate(global {real} *out, global const {real}2 *in, uint row) {{
            {real} x = in[get_global_id(0)].x, y = in[get_global_id(0)].y, f;
            int n = isnan(y) ? 0 : convert_int_sat(y), i;
            out += get_global_id(0);
            switch (row) {{ {rows} }}
        }}"
    );
    let kernel = gpu.kernel_with(&source, options, "evaluate")?;
    let input: Vec<_> = arguments.as_flattened().iter().map(|&x| T::nearest(&x.into())).collect();
    let results =
        gpu.compute::<T>(&kernel, arguments.len(), &[&gpu.input(&input)?, &(which as u32)])?;
    Ok(results.into_iter().map(T::into).collect())
}

fn fault(expression: &str, got: f64, want: f64, [x, y]: [f64; 2]) -> String {
    format!("{expression} is {got:e}, expected {want:e}, with x = {x:e}, y = {y:e}")
}

/// Judges each row on every special argument, or pair of them, and then on `more`.
fn sweep<T: Real>(
    gpu: &Gpu,
    options: &str,
    rows: &[Row],
    more: &[[f64; 2]],
    is_right: impl Fn(&Row, [f64; 2], f64) -> bool,
) -> Outcome {
    let (special, expressions) = (arguments::special::<T>(), rows.iter().map(|row| row.0));
    let expressions: Vec<_> = expressions.collect();
    let mut faults = Vec::new();
    for (index, row @ &(expression, _, model)) in rows.iter().enumerate() {
        let ys = if matches!(model, Model::Unary(_)) { &[2.0][..] } else { &special };
        let pairs = special.iter().flat_map(|&x| ys.iter().map(move |&y| [x, y]));
        let arguments: Vec<_> = pairs.chain(more.iter().copied()).collect();
        let results = evaluate::<T>(gpu, options, &expressions, index, &arguments)?;
        let wrong = results.into_iter().zip(arguments).find(|&(got, at)| !is_right(row, at, got));
        faults.extend(wrong.map(|(got, at)| fault(expression, got, model.at(at).to_f64(), at)));
    }
    check::ensure(faults.is_empty(), faults.join("\n"))
}

fn is_accurate<T: Real>(&(_, ulps, model): &Row, at: [f64; 2], got: f64) -> bool {
    T::is_near(got, &model.at(at), ulps)
}

/// Any argument or result that is denormal may be taken for a zero of either sign.
fn is_accurate_if_flushed(row: &Row, [x, y]: [f64; 2], got: f64) -> bool {
    let readings = |x| if f32::is_denormal(x) { vec![x, 0.0, -0.0] } else { vec![x] };
    let mut pairs =
        readings(x).into_iter().flat_map(|x| readings(y).into_iter().map(move |y| [x, y]));
    pairs.any(|at| {
        let (want, ulps) = (row.2.at(at), row.1);
        let slack = ulps * f64::from(f32::from_bits(1));
        let may_vanish = want.to_f64().abs() - slack < f32::least_normal();
        f32::is_near(got, &want, ulps) || (got == 0.0 && may_vanish)
    })
}

fn flushing(gpu: &Gpu, options: &str, rows: &[Row]) -> Outcome {
    sweep::<f32>(gpu, options, rows, &arguments::drawn::<f32>(), is_accurate_if_flushed)
}

fn lacks_denormals<T: Real>(gpu: &Gpu) -> Outcome<bool> {
    let single: cl_device_fp_config = gpu.info(CL_DEVICE_SINGLE_FP_CONFIG)?.value()?;
    Ok(T::NAME == f32::NAME && single & CL_FP_DENORM == 0)
}

/// Leaves the signs of zeros to `math_signs`.
fn accuracy<T: Real>(gpu: &Gpu, rows: &[Row]) -> Outcome {
    if lacks_denormals::<T>(gpu)? {
        return flushing(gpu, "", rows);
    }
    sweep::<T>(gpu, "", rows, &arguments::drawn::<T>(), is_accurate::<T>)
}

/// Special and random floats for other cases. There are no denormals, which a device may flush.
pub fn arguments() -> Vec<[f32; 2]> {
    let special = arguments::special::<f32>().into_iter().map(|x| [x, -x]);
    let pairs = special.chain(arguments::drawn::<f32>()).map(|pair| pair.map(|x| x as f32));
    pairs.filter(|pair| !pair.iter().any(|x| x.is_subnormal())).collect()
}

fn standard_functions<T: Real>() -> Vec<Row> {
    let (powers, exact) = (powers::<T>(), exact_functions::<T>());
    [EXPONENTIALS, &powers, CONSTANT_POWERS, TRIGONOMETRY, SPECIAL_FUNCTIONS, &exact].concat()
}

case!(math_exponentials = |gpu| accuracy::<f32>(gpu, EXPONENTIALS));
case!(math_powers = |gpu| accuracy::<f32>(gpu, &powers::<f32>()));
case!(math_trigonometry = |gpu| accuracy::<f32>(gpu, TRIGONOMETRY));
case!(math_special_functions = |gpu| accuracy::<f32>(gpu, SPECIAL_FUNCTIONS));
case!(math_exact_functions = |gpu| accuracy::<f32>(gpu, &exact_functions::<f32>()));
case!(math_half_precision = |gpu| flushing(gpu, "", HALF_PRECISION));
case!(math_geometry = |gpu| flushing(gpu, "", GEOMETRY));

case!(math_double_exponentials = |gpu| accuracy::<f64>(gpu, EXPONENTIALS));
case!(math_double_powers = |gpu| accuracy::<f64>(gpu, &powers::<f64>()));
case!(math_double_trigonometry = |gpu| accuracy::<f64>(gpu, TRIGONOMETRY));
case!(math_double_special_functions = |gpu| accuracy::<f64>(gpu, SPECIAL_FUNCTIONS));
case!(math_double_exact_functions = |gpu| accuracy::<f64>(gpu, &exact_functions::<f64>()));

case!(math_constant_powers);
fn math_constant_powers(gpu: &Gpu) -> Outcome {
    accuracy::<f32>(gpu, CONSTANT_POWERS)?;
    accuracy::<f64>(gpu, CONSTANT_POWERS)
}

case!(math_edge_of_overflow);
fn math_edge_of_overflow(gpu: &Gpu) -> Outcome {
    let most = f64::from(f32::MAX);
    let edges = [most.ln(), most.log2(), most.log10(), most.acosh()].map(|x| (x as f32).to_bits());
    let beside = edges.into_iter().flat_map(|bits| bits - 8..bits + 8).map(f32::from_bits);
    let arguments: Vec<_> = beside.map(|x| [x.into(), 0.0]).collect();
    sweep::<f32>(gpu, "", EXPONENTIALS, &arguments, is_accurate_if_flushed)
}

fn peaks_at_one<T: Real>(gpu: &Gpu) -> Outcome {
    let expressions = ["sin(x + M_PI_2_F)", "cos(x)", "sinpi(x + 0.5f)", "cospi(x)"];
    let arguments: Vec<_> = (0..4096).map(|step| [f64::from(step).powi(2) * 1e-10, 0.0]).collect();
    for (index, expression) in expressions.iter().enumerate() {
        let results = evaluate::<T>(gpu, "", &expressions, index, &arguments)?;
        let peak = results.into_iter().fold(0.0, f64::max);
        check::ensure(peak <= 1.0 && peak > 0.999, format!("{expression} peaks at {peak}"))?;
    }
    Ok(())
}

case!(math_sines_stay_within_one, issue: "the specification's bounds allow a little more");
fn math_sines_stay_within_one(gpu: &Gpu) -> Outcome {
    peaks_at_one::<f32>(gpu)?;
    peaks_at_one::<f64>(gpu)
}

case!(math_denorms_are_zero, issue: "PoCL 3.1 and Intel's driver mistake some denormals");
fn math_denorms_are_zero(gpu: &Gpu) -> Outcome {
    flushing(gpu, "-cl-denorms-are-zero", &standard_functions::<f32>())
}

case!(math_lgamma, issue: "the specification sets no bound, and other drivers miss ours");
fn math_lgamma(gpu: &Gpu) -> Outcome {
    accuracy::<f32>(gpu, LGAMMA)?;
    flushing(gpu, "-cl-denorms-are-zero", LGAMMA)?;
    accuracy::<f64>(gpu, LGAMMA)
}

/// Every result has the right sign, and those that the specification prescribes are exact.
fn has_the_edge_cases<T: Real>(gpu: &Gpu) -> Outcome {
    let rows = [&standard_functions::<T>(), LGAMMA].concat();
    let flushes = lacks_denormals::<T>(gpu)?;
    sweep::<T>(gpu, "", &rows, &[], |row @ &(_, _, model), at, got| {
        if flushes && at.into_iter().any(T::is_denormal) {
            return is_accurate_if_flushed(row, at, got);
        }
        let (exact, is_edge) = (model.at(at), |x: f64| x == 0.0 || x.is_infinite());
        let want = T::nearest(&exact).into();
        let is_rounded = exact.binary(mpfr::sub, want).exponent().is_some();
        let is_prescribed = !is_rounded && (is_edge(want) || at.into_iter().any(is_edge));
        want.is_nan()
            || (got.is_sign_negative() == want.is_sign_negative()
                && (got == want || !is_prescribed))
    })
}

case!(math_signs, issue: "PoCL 3.1 and Intel's driver give some zeros the wrong sign");
fn math_signs(gpu: &Gpu) -> Outcome {
    has_the_edge_cases::<f32>(gpu)?;
    has_the_edge_cases::<f64>(gpu)
}
