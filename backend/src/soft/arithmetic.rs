//! Sums and products, rounded to nearest even, with denormals.

use super::float::{Float, Parts};
use super::number::{Long, Number};

pub fn add<'a, 'f>(a: Float<'a, 'f>, b: Float<'a, 'f>) -> Number<'a, 'f> {
    let swaps = a.magnitude().is_below(b.magnitude());
    let [a, b] = [swaps.choose(b.0, a.0), swaps.choose(a.0, b.0)].map(Float);
    let (large, small) = (a.unnormalised(), b.unnormalised());
    let subtracts = large.is_negative ^ small.is_negative;
    // One place down leaves room for a carry.
    let aligned = small.significand.shifted_sticky(large.exponent - small.exponent + 1);
    let significand = (large.significand >> 1) + subtracts.choose(-aligned, aligned);
    let is_negative = large.is_negative & (significand.is_set() | small.is_negative);
    let sum = Parts { is_negative, exponent: large.exponent + 1, significand };
    let special = || [a.special(a.is_negative(), a.is_nan() | b.is_special() & subtracts)];
    let finite = sum.normalised().rounded();
    a.is_special().rarely(special, [finite])[0]
}

fn is_nan_product<'a, 'f>(a: Float<'a, 'f>, b: Float<'a, 'f>) -> Number<'a, 'f> {
    a.is_nan() | b.is_nan() | a.is_special() & b.is_zero() | b.is_special() & a.is_zero()
}

pub fn multiply<'a, 'f>(a: Float<'a, 'f>, b: Float<'a, 'f>) -> Number<'a, 'f> {
    let (x, y) = (a.parts(), b.parts());
    let is_negative = x.is_negative ^ y.is_negative;
    let significand = Long::product(x.significand << 1, y.significand).upper_sticky();
    let product = Parts { is_negative, exponent: x.exponent + y.exponent + 1, significand };
    let special = || [a.special(is_negative, is_nan_product(a, b))];
    let finite = product.nudged().rounded();
    (a.is_special() | b.is_special()).rarely(special, [finite])[0]
}

/// `a * b + c`, rounded once.
pub fn multiply_add<'a, 'f>(
    a: Float<'a, 'f>,
    b: Float<'a, 'f>,
    c: Float<'a, 'f>,
) -> Number<'a, 'f> {
    let (x, y, z) = (a.parts(), b.parts(), c.parts());
    let is_negative_product = x.is_negative ^ y.is_negative;
    let subtracts = is_negative_product ^ z.is_negative;
    // Each term has two clear bits at the top, and its exponent belongs to the third.
    let product = Long::product(x.significand, y.significand);
    let addend = Long { high: z.significand >> 1, low: c.0.constant(0) };
    let lead = x.exponent + y.exponent + 1 - z.exponent;
    let swaps = lead.is_negative();
    let (large, small) =
        (Long::choose(swaps, addend, product), Long::choose(swaps, product, addend));
    let sum = large.plus(small.shifted_sticky(swaps.choose(-lead, lead)).negated_if(subtracts));
    let flips = sum.high.is_negative();
    let sum = sum.negated_if(flips);
    let exponent = swaps.choose(z.exponent, z.exponent + lead) + 1;
    let is_negative = is_negative_product ^ (swaps & subtracts) ^ flips;

    let bits = c.0.bits();
    // Beyond this, digits of the lower half reach the result.
    let has_cancelled = sum.high.top_dword().is_below(1 << 27);
    let shift_up = || {
        let is_far = sum.high.equals(0);
        // The top bit stays clear.
        let far = Long { high: sum.low >> 1, low: sum.low << (bits - 1) };
        let Long { high, low } = Long::choose(is_far, far, sum);
        let shift = (high | 1).leading_zeros() - 1;
        let moved = Long { high: high << shift | low >> 1 >> !shift, low: low << shift };
        let is_exact_zero = (sum.high | sum.low).equals(0);
        [
            is_negative & !(is_exact_zero & subtracts),
            exponent - shift - is_far.choose(shift.constant(bits - 1), 0),
            moved.upper_sticky(),
        ]
    };
    let [is_negative, exponent, significand] =
        has_cancelled.rarely(shift_up, [is_negative, exponent, sum.upper_sticky()]);
    let finite = Parts { is_negative, exponent, significand }.normalised().rounded();

    let is_special_product = a.is_special() | b.is_special();
    let special = || {
        let cancels = is_special_product & c.is_special() & subtracts;
        let is_negative = is_negative_product ^ (!is_special_product & subtracts);
        [c.special(is_negative, is_nan_product(a, b) | c.is_nan() | cancels)]
    };
    (is_special_product | c.is_special()).rarely(special, [finite])[0]
}
