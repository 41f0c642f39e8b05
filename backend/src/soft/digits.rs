//! Correctly rounded quotients and roots, found up to 19 bits at a time.
//!
//! The math unit guesses each digit, and integers keep the remainder exact. A remainder is small
//! although its terms overflow, so arithmetic that wraps gives it rightly.

use super::float::{Float, Parts, fraction_bits, signed, spare_bits};
use super::number::Number;
use crate::ir::{Op, Type};

/// With a reciprocal or an inverse root within 3 ulp, a digit of this many bits is within one.
const DIGIT_BITS: i64 = 19;

/// A signed integer of at most `bits` bits, as a single.
fn approximate<'a, 'f>(integer: Number<'a, 'f>, bits: i64) -> Number<'a, 'f> {
    let dropped = (bits - 30).max(0);
    let top = integer.binary(Op::Ashr, dropped).resized(Type::I32);
    scaled(top.convert(Op::SignedToFloat, Type::F32), dropped)
}

fn scaled<'a, 'f>(single: Number<'a, 'f>, exponent: i64) -> Number<'a, 'f> {
    let factor = single.with(2_f32.powi(exponent as i32));
    if exponent == 0 { single } else { single.binary(Op::Fmul, factor) }
}

fn nearest<'a, 'f>(single: Number<'a, 'f>, ty: Type) -> Number<'a, 'f> {
    let whole = single.apply(Op::RoundToEven, &[single.value], Type::F32);
    whole.convert(Op::FloatToSigned, Type::I32).convert(Op::SignExtend, ty)
}

/// From a result that is within one of the truth, with `point` bits after its point.
fn significand<'a, 'f>(
    result: Number<'a, 'f>,
    remainder: Number<'a, 'f>,
    point: i64,
) -> Number<'a, 'f> {
    (result - remainder.is_negative()) << (result.bits() - 2 - point) | remainder.is_set()
}

pub fn divide<'a, 'f>(a: Float<'a, 'f>, b: Float<'a, 'f>) -> Number<'a, 'f> {
    let (x, y, ty) = (a.parts(), b.parts(), a.0.ty());
    let [mut remainder, divisor] = [x, y].map(|parts| parts.significand >> spare_bits(ty));
    let bits = fraction_bits(ty) + 1;
    let inverse = approximate(divisor, bits);
    let inverse = inverse.apply(Op::Reciprocal, &[inverse.value], Type::F32);
    // A quotient below 1 needs one more bit, and rounding another.
    let point = bits + 1;
    let mut quotient = a.0.constant(0);
    for done in (0..point).step_by(DIGIT_BITS as usize) {
        let step = DIGIT_BITS.min(point - done);
        let guess = approximate(remainder, bits).binary(Op::Fmul, scaled(inverse, step));
        let digit = nearest(guess, ty);
        (quotient, remainder) = ((quotient << step) + digit, (remainder << step) - divisor * digit);
    }
    let is_negative = x.is_negative ^ y.is_negative;
    let significand = significand(quotient, remainder, point);
    let finite = Parts { is_negative, exponent: x.exponent - y.exponent, significand };
    let special = || {
        let is_undefined = a.is_special() & b.is_special() | a.is_zero() & b.is_zero();
        let is_nan = a.is_nan() | b.is_nan() | is_undefined;
        let zero = signed(a.0.constant(0), is_negative);
        [(is_nan | a.is_special() | b.is_zero()).choose(a.special(is_negative, is_nan), zero)]
    };
    let finite = finite.nudged().rounded();
    (a.is_special() | b.is_special() | a.is_zero() | b.is_zero()).rarely(special, [finite])[0]
}

pub fn root<'a, 'f>(a: Float<'a, 'f>) -> Number<'a, 'f> {
    let (x, ty) = (a.parts(), a.0.ty());
    let fraction = fraction_bits(ty);
    // From 1 to 4, with an even exponent.
    let radicand = x.significand >> spare_bits(ty) << (x.exponent & 1);
    let rough = scaled(approximate(radicand, fraction + 2), -fraction);
    let inverse = rough.apply(Op::Rsqrt, &[rough.value], Type::F32);
    let remainder = |root: Number<'a, 'f>, point: i64| match 2 * point - fraction {
        up @ 0.. => (radicand << (up / 2) << (up - up / 2)) - root * root,
        down => (radicand >> -down) - root * root,
    };
    let mut point = DIGIT_BITS;
    let mut root = nearest(scaled(rough.binary(Op::Fmul, inverse), point), ty);
    while point <= fraction {
        // A step of Newton's method at most doubles the digits.
        let step = (DIGIT_BITS - 1).min(fraction + 1 - point);
        let slope = scaled(inverse, step - point - 1);
        let digit =
            nearest(approximate(remainder(root, point), point + 4).binary(Op::Fmul, slope), ty);
        (root, point) = ((root << step) + digit, point + step);
    }
    let significand = significand(root, remainder(root, point), point);
    let exponent = x.exponent.binary(Op::Ashr, 1);
    let finite = Parts { is_negative: a.0.with(false), exponent, significand }.rounded();
    let special = || {
        let is_nan = a.is_nan() | a.is_negative();
        [a.is_zero().choose(a.0, a.special(a.0.with(false), is_nan))]
    };
    (a.is_special() | a.is_zero() | a.is_negative()).rarely(special, [finite])[0]
}
