//! The three float formats under the four rounding modes.
//!
//! The host does what it can do exactly. The rest is computed in quadruple precision, rounded to
//! odd so that a second rounding to the real format gives the right answer.

use cruller_gen::isa::Type;
use half::f16;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use crate::eu::registers::Control;

fn mode(control: Control) -> Round {
    [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero]
        [control.rounding() as usize]
}

fn to_odd(truncated: StatusAnd<Quad>) -> Quad {
    Quad::from_bits(
        truncated.value.to_bits() | u128::from(truncated.status.contains(Status::INEXACT)),
    )
}

/// `value` times two to the power `exponent`.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub value: f64,
    pub exponent: i32,
}

impl From<f64> for Scaled {
    fn from(value: f64) -> Self {
        Self { value, exponent: 0 }
    }
}

impl Scaled {
    fn widen(self) -> Quad {
        let wide: Quad = Double::from_bits(self.value.to_bits().into()).convert(&mut false).value;
        if self.exponent == 0 { wide } else { wide.scalbn(self.exponent) }
    }

    pub fn reciprocal(self) -> Quad {
        to_odd(Self::from(1.0).widen().div_r(self.widen(), Round::TowardZero))
    }

    /// To over 100 bits, by a Newton step from the host's.
    pub fn reciprocal_root(self) -> Quad {
        let guess = Self::from(self.value.sqrt().recip()).widen();
        let square = (guess * guess).value;
        let shortfall = (-self.widen()).mul_add(square, Self::from(1.0).widen()).value;
        guess.mul_add(shortfall.scalbn(-1), guess).value
    }

    pub fn multiply_add(a: Self, b: Self, c: Self, control: Control) -> Quad {
        let fused = |round| a.widen().mul_add_r(b.widen(), c.widen(), round);
        let truncated = fused(Round::TowardZero);
        // The sign of an exact zero depends on the mode.
        if truncated.value.is_zero() { fused(mode(control)).value } else { to_odd(truncated) }
    }
}

/// The format of a float type.
#[derive(Clone, Copy)]
pub struct Format(pub Type);

impl Format {
    pub fn decode(self, bits: u64) -> f64 {
        match self.0 {
            Type::HF => f16::from_bits(bits as u16).to_f64(),
            Type::DF => f64::from_bits(bits),
            _ => f32::from_bits(bits as u32).into(),
        }
    }

    /// Rounds to nearest.
    pub fn encode(self, value: f64) -> u64 {
        self.round(value, Control(0))
    }

    pub fn round(self, value: f64, control: Control) -> u64 {
        match self.0 {
            Type::DF => value.to_bits(),
            Type::F if control.rounding() == 0 => (value as f32).to_bits().into(),
            // `half` converts doubles by way of singles, so it is right only for those.
            Type::HF if control.rounding() == 0 && f64::from(value as f32) == value => {
                f16::from_f32(value as f32).to_bits().into()
            }
            _ => self.round_exact(Scaled::from(value).widen(), control),
        }
    }

    pub fn round_integer(self, value: i128, control: Control) -> u64 {
        if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
            return self.round(value as i64 as f64, control);
        }
        self.round_exact(to_odd(Quad::from_i128_r(value, Round::TowardZero)), control)
    }

    pub fn round_exact(self, value: Quad, control: Control) -> u64 {
        fn narrow<F: Float>(value: Quad, round: Round) -> u64
        where
            Quad: FloatConvert<F>,
        {
            value.convert_r(round, &mut false).value.to_bits() as u64
        }
        match self.0 {
            Type::HF => narrow::<Half>(value, mode(control)),
            Type::DF => narrow::<Double>(value, mode(control)),
            _ => narrow::<Single>(value, mode(control)),
        }
    }

    /// Rounds to the format's precision, moving the exponent aside if it is out of range.
    pub fn round_unbounded(self, value: Quad, control: Control) -> Scaled {
        let plain = self.decode(self.round_exact(value, control));
        if !value.is_finite_non_zero() || self.is_well_in_range(plain) {
            return plain.into();
        }
        let exponent = value.ilogb();
        Scaled { value: self.decode(self.round_exact(value.scalbn(-exponent), control)), exponent }
    }

    pub fn is_well_in_range(self, value: f64) -> bool {
        (2.0 * self.smallest_normal()..self.smallest_normal().recip()).contains(&value.abs())
    }

    /// `a * b + c`, rounded once. The operands must be values of this format or a narrower one.
    pub fn multiply_add(self, a: f64, b: f64, c: f64, control: Control) -> f64 {
        match (self.0, control.rounding()) {
            (Type::DF, 0) => a.mul_add(b, c),
            (Type::F, 0) => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => {
                self.decode(self.round_exact(
                    Scaled::multiply_add(a.into(), b.into(), c.into(), control),
                    control,
                ))
            }
        }
    }

    pub fn flush(self, value: f64, control: Control) -> f64 {
        let flushes = value.abs() < self.smallest_normal() && !control.keeps_denormals(self.0);
        if flushes { 0_f64.copysign(value) } else { value }
    }

    fn smallest_normal(self) -> f64 {
        match self.0 {
            Type::HF => f16::MIN_POSITIVE.to_f64_const(),
            Type::DF => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        }
    }
}
