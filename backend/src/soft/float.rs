//! Taking floats apart and putting them together, as integers.

use super::number::Number;
use crate::ir::{Op, Type};

/// The exponent of zero: so low that zero is the smaller term of any sum.
const ZERO_EXPONENT: i64 = -1 << 20;

/// The bits of a single, in an `I32`, or of a double, in an `I64`.
#[derive(Clone, Copy)]
pub struct Float<'a, 'f>(pub Number<'a, 'f>);

/// A finite number.
#[derive(Clone, Copy)]
pub struct Parts<'a, 'f> {
    /// An `I1`.
    pub is_negative: Number<'a, 'f>,
    /// An `I32`, without bias. It belongs to the second bit from the top of the significand.
    pub exponent: Number<'a, 'f>,
    /// As wide as the float. Its top bit is clear, and its lowest is sticky.
    pub significand: Number<'a, 'f>,
}

pub const fn fraction_bits(ty: Type) -> i64 {
    (if ty.bits() == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }) as i64 - 1
}

const fn bias(ty: Type) -> i64 {
    (if ty.bits() == 32 { f32::MAX_EXP } else { f64::MAX_EXP }) as i64 - 1
}

/// The bits of a significand below those that the float keeps.
pub const fn spare_bits(ty: Type) -> i64 {
    ty.bits() as i64 - 2 - fraction_bits(ty)
}

const fn infinity(ty: Type) -> i64 {
    (2 * bias(ty) + 1) << fraction_bits(ty)
}

impl<'a, 'f> Float<'a, 'f> {
    pub fn is_negative(self) -> Number<'a, 'f> {
        self.0.is_negative()
    }

    pub fn magnitude(self) -> Number<'a, 'f> {
        self.0 & (self.0.ty().ones() >> 1).cast_signed()
    }

    fn biased_exponent(self) -> Number<'a, 'f> {
        self.magnitude().top_dword() >> (fraction_bits(self.0.ty()) + 32 - self.0.bits())
    }

    pub fn is_zero(self) -> Number<'a, 'f> {
        self.magnitude().equals(0)
    }

    /// Whether it is infinite or NaN.
    pub fn is_special(self) -> Number<'a, 'f> {
        self.biased_exponent().equals(2 * bias(self.0.ty()) + 1)
    }

    pub fn is_nan(self) -> Number<'a, 'f> {
        self.0.constant(infinity(self.0.ty())).is_below(self.magnitude())
    }

    /// A float of the same type that is NaN if `is_nan`, and else infinite.
    pub fn special(self, is_negative: Number<'a, 'f>, is_nan: Number<'a, 'f>) -> Number<'a, 'f> {
        let ty = self.0.ty();
        let quiet = is_nan.choose(self.0.constant(1 << (fraction_bits(ty) - 1)), 0);
        signed(quiet | infinity(ty), is_negative)
    }

    /// A denormal has no leading one.
    pub fn unnormalised(self) -> Parts<'a, 'f> {
        let (ty, biased) = (self.0.ty(), self.biased_exponent());
        let one = biased.is_set().choose(self.0.constant(1 << fraction_bits(ty)), 0);
        Parts {
            is_negative: self.is_negative(),
            exponent: biased.binary(Op::Umax, 1) - bias(ty),
            significand: (self.0 & ((1 << fraction_bits(ty)) - 1) | one) << spare_bits(ty),
        }
    }

    /// Only zero has no leading one.
    pub fn parts(self) -> Parts<'a, 'f> {
        let parts = self.unnormalised();
        let normalise = || {
            let Parts { exponent, significand, .. } = parts.normalised();
            [exponent, significand]
        };
        let [exponent, significand] =
            self.biased_exponent().equals(0).rarely(normalise, [parts.exponent, parts.significand]);
        Parts { exponent, significand, ..parts }
    }
}

pub fn signed<'a, 'f>(magnitude: Number<'a, 'f>, is_negative: Number<'a, 'f>) -> Number<'a, 'f> {
    magnitude | is_negative.choose(magnitude.constant(1 << (magnitude.bits() - 1)), 0)
}

impl<'a, 'f> Parts<'a, 'f> {
    /// Moves the leading one up to its place. A sticky bit must stay below the bit that rounds.
    pub fn normalised(self) -> Self {
        let shift = self.significand.leading_zeros() - 1;
        let exponent = self.significand.is_set().choose(self.exponent - shift, ZERO_EXPONENT);
        Self { exponent, significand: self.significand << shift, ..self }
    }

    /// The same, where the leading one is at most one place too low.
    pub fn nudged(self) -> Self {
        let is_low = !(self.significand << 1).is_negative();
        let significand = is_low.choose(self.significand << 1, self.significand);
        Self { exponent: self.exponent - is_low, significand, ..self }
    }

    /// The nearest float to a normalised number.
    pub fn rounded(self) -> Number<'a, 'f> {
        let ty = self.significand.ty();
        // The leading one adds to this.
        let field = self.exponent + (bias(ty) - 1);
        let bound = || {
            let is_tiny = field.is_negative();
            let denormal = self.significand.shifted_sticky(-field);
            [is_tiny.choose(field.constant(0), 2 * bias(ty) + 1), is_tiny.choose(denormal, 0)]
        };
        let [field, significand] =
            (!field.is_below(2 * bias(ty))).rarely(bound, [field, self.significand]);
        let is_odd = significand >> spare_bits(ty) & 1;
        let kept = (significand + (is_odd + ((1 << (spare_bits(ty) - 1)) - 1))) >> spare_bits(ty);
        signed((field.resized(ty) << fraction_bits(ty)) + kept, self.is_negative)
    }
}
