//! Conversions and comparisons of doubles.

use super::float::{Float, Parts};
use super::number::{Long, Number};
use crate::ir::{Comparison, Op, Type};

/// Between a single and a double, in either direction.
pub fn resize<'a, 'f>(a: Float<'a, 'f>) -> Number<'a, 'f> {
    let parts = a.parts();
    let wide = parts.significand;
    let significand = match wide.ty() {
        Type::I32 => wide.resized(Type::I64) << 32,
        _ => Long { high: wide.top_dword(), low: wide.resized(Type::I32) }.upper_sticky(),
    };
    let finite = Parts { significand, ..parts }.rounded();
    let special = || [Float(finite).special(a.is_negative(), a.is_nan())];
    a.is_special().rarely(special, [finite])[0]
}

pub fn from_dword<'a, 'f>(dword: Number<'a, 'f>, is_signed: bool) -> Number<'a, 'f> {
    let is_negative = dword.is_negative() & dword.with(is_signed);
    let significand = is_negative.choose(-dword, dword).resized(Type::I64);
    Parts { is_negative, exponent: dword.constant(62), significand }.normalised().rounded()
}

/// Rounds to zero and saturates. NaN gives 0.
pub fn to_dword<'a, 'f>(a: Float<'a, 'f>, is_signed: bool) -> Number<'a, 'f> {
    let Parts { is_negative, exponent, significand } = a.unnormalised();
    let whole = (significand << 1).top_dword() >> (exponent.constant(31) - exponent);
    let magnitude = exponent.is_less(32).choose(whole, -1);
    let is_zero = exponent.is_negative() | a.is_nan();
    if !is_signed {
        return (!(is_zero | is_negative)).choose(magnitude, 0);
    }
    let magnitude = magnitude.binary(Op::Umin, magnitude.constant(i32::MAX.into()) + is_negative);
    (!is_zero).choose(is_negative.choose(-magnitude, magnitude), 0)
}

/// A signed integer that is in the order of the floats, and the same for both zeros.
fn rank<'a, 'f>(a: Float<'a, 'f>) -> Number<'a, 'f> {
    a.is_negative().choose(-a.magnitude(), a.magnitude())
}

pub fn compare<'a, 'f>(how: Comparison, a: Float<'a, 'f>, b: Float<'a, 'f>) -> Number<'a, 'f> {
    let on_ranks = match how {
        Comparison::Flt => Comparison::Slt,
        Comparison::Fle => Comparison::Sle,
        _ => Comparison::Eq,
    };
    let holds = rank(a).compare(on_ranks, rank(b)) & !(a.is_nan() | b.is_nan());
    if how == Comparison::Fne { !holds } else { holds }
}

/// The first if it is beyond the second, which `is_beyond` says, or the second is NaN.
pub fn extreme<'a, 'f>(
    is_beyond: Number<'a, 'f>,
    a: Float<'a, 'f>,
    b: Float<'a, 'f>,
) -> Number<'a, 'f> {
    (is_beyond | b.is_nan()).choose(a.0, b.0)
}
