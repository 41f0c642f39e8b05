//! The math unit's functions, with errors as large as a driver must allow for.
//!
//! An error is a hash of the operands, so it is the same on every run and every path. Its bound is
//! the tighter of the manual's (IVB PRM vol. 4 part 3, section 6.41) and what Intel's own built-in
//! functions need to pass the Khronos tests; `docs/instruction-set.md` says which.

use std::f64::consts::{PI, TAU};

use cruller_gen::isa::MathFunction;

const INVERSE_ULPS: f64 = 1.0;
const ROOT_ULPS: f64 = 1.0;
const INVERSE_ROOT_ULPS: f64 = 1.0;
const DIVISION_ULPS: f64 = 1.5;
const EXPONENTIAL_ULPS: f64 = 2.0;
const LOGARITHM_ULPS: f64 = 1.25;
/// From 0.5 to 2, where results are small, a logarithm has the lesser of these errors.
const SMALL_LOGARITHM_ERROR: f64 = 1.0 / (1 << 21) as f64;
const SMALL_LOGARITHM_ULPS: f64 = 4096.0;
/// Absolute.
const SINE_ERROR: f64 = 1.0 / 2048.0;

/// `None` if the function is not one of single precision. Halves go through it too.
#[inline(always)]
pub fn evaluate(function: MathFunction, a: f32, b: f32) -> Option<f32> {
    let (x, y) = (f64::from(a), f64::from(b));
    let share = share(function, a, b);
    let within_ulps = |exact, ulps| disturb(exact, ulps * ulp(exact), share);
    let sine = |exact| disturb(exact, SINE_ERROR, share).clamp(-1.0, 1.0);
    Some(match function {
        MathFunction::Inv => within_ulps(x.recip(), INVERSE_ULPS),
        MathFunction::Sqrt => within_ulps(x.sqrt(), ROOT_ULPS),
        MathFunction::Rsqrt => within_ulps(x.sqrt().recip(), INVERSE_ROOT_ULPS),
        MathFunction::Fdiv if is_power_of_two(y) => a / b,
        MathFunction::Fdiv => within_ulps(x / y, DIVISION_ULPS),
        MathFunction::Log if is_power_of_two(x) => x.log2() as f32,
        MathFunction::Log if (0.5..2.0).contains(&x) => {
            let exact = x.log2();
            disturb(exact, SMALL_LOGARITHM_ERROR.min(SMALL_LOGARITHM_ULPS * ulp(exact)), share)
        }
        MathFunction::Log => within_ulps(x.log2(), LOGARITHM_ULPS),
        MathFunction::Exp => within_ulps(x.exp2(), EXPONENTIAL_ULPS),
        MathFunction::Sin => sine(angle(x).sin()),
        MathFunction::Cos => sine(angle(x).cos()),
        MathFunction::Pow => power(a, b)?,
        _ => return None,
    })
}

/// The bound holds to 100 pi. Beyond, the period is that of the unit's own pi, taken to be a single.
#[inline(always)]
fn angle(x: f64) -> f64 {
    if x.abs() <= 100.0 * PI { x } else { x % f64::from(TAU as f32) }
}

/// The base's sign is dropped, and 0^0, 1^inf and inf^0 are NaN, as through a logarithm. The manual
/// gives no bound, so this has the errors of its two steps.
fn power(base: f32, exponent: f32) -> Option<f32> {
    evaluate(MathFunction::Exp, exponent * evaluate(MathFunction::Log, base.abs(), 0.0)?, 0.0)
}

/// How much of its bound an error takes, from -1 to 1. The mixing is SplitMix64's.
#[inline(always)]
fn share(function: MathFunction, a: f32, b: f32) -> f64 {
    let second = if function.source_count() == 2 { b.to_bits() } else { 0 };
    let mut hash = u64::from(a.to_bits()) << 32 | u64::from(second);
    hash = (hash ^ hash >> 30 ^ function as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    f64::from((hash >> 32) as i32) / -f64::from(i32::MIN)
}

#[inline(always)]
fn is_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0
}

/// The distance between the singles around a value.
#[inline(always)]
fn ulp(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits()) * f64::from(f32::EPSILON)
}

/// A single within `bound` of `exact`. Powers of two, zeros and all that is not normal stay as
/// they are.
#[inline(always)]
fn disturb(exact: f64, bound: f64, share: f64) -> f32 {
    let (nearest, disturbed) = (exact as f32, (exact + share * bound) as f32);
    let fits = (f64::from(disturbed) - exact).abs() <= bound && disturbed.is_normal();
    if fits && nearest.is_normal() && !is_power_of_two(exact) { disturbed } else { nearest }
}

#[cfg(test)]
mod tests {
    use super::MathFunction::*;
    use super::*;

    #[test]
    fn errors_reach_their_bounds_on_both_sides_and_go_no_further() {
        type Exact = fn(f64) -> f64;
        let cases: [(_, Exact, _); 8] = [
            (Inv, f64::recip, INVERSE_ULPS),
            (Sqrt, f64::sqrt, ROOT_ULPS),
            (Rsqrt, |x| x.sqrt().recip(), INVERSE_ROOT_ULPS),
            (Fdiv, |x| x / 7.0, DIVISION_ULPS),
            (Exp, f64::exp2, EXPONENTIAL_ULPS),
            (Log, f64::log2, LOGARITHM_ULPS),
            (Sin, f64::sin, SINE_ERROR),
            (Cos, f64::cos, SINE_ERROR),
        ];
        for (function, exact, bound) in cases {
            let (mut lowest, mut highest) = (0.0_f64, 0.0_f64);
            for x in (1..20_000).map(|step| step as f32 * 0.00137) {
                let exact = exact(x.into());
                let unit = match function {
                    Sin | Cos => 1.0,
                    Log if (0.5..2.0).contains(&x) => SMALL_LOGARITHM_ERROR / bound,
                    _ => ulp(exact),
                };
                let error = (f64::from(evaluate(function, x, 7.0).unwrap()) - exact) / unit / bound;
                (lowest, highest) = (lowest.min(error), highest.max(error));
            }
            assert!((-1.0..-0.9).contains(&lowest), "{function}: {lowest}");
            assert!((0.9..=1.0).contains(&highest), "{function}: {highest}");
        }
    }

    #[test]
    fn a_sine_drifts_beyond_its_range() {
        let error = |x: f32| (f64::from(evaluate(Sin, x, 0.0).unwrap()) - f64::from(x).sin()).abs();
        assert!(error(314.0) <= SINE_ERROR && error(1e6) > 10.0 * SINE_ERROR);
    }

    #[test]
    fn the_manual_s_special_values_are_exact() {
        let cases = [
            (Inv, -0.0, f32::NEG_INFINITY),
            (Log, 1.0, 0.0),
            (Log, 0.0, f32::NEG_INFINITY),
            (Exp, 0.0, 1.0),
            (Exp, f32::NEG_INFINITY, 0.0),
            (Sqrt, -0.0, -0.0),
            (Rsqrt, f32::INFINITY, 0.0),
            (Sin, -0.0, -0.0),
            (Cos, 0.0, 1.0),
            (Pow, 3.0, 1.0),
        ];
        for (function, x, expected) in cases {
            let result = evaluate(function, x, 0.0).unwrap();
            assert_eq!(result.to_bits(), expected.to_bits(), "{function}({x})");
        }
    }
}
