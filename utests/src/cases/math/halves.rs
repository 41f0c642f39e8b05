//! The half type, and its math functions at the bounds of `cl_khr_fp16`.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use half::f16;

use super::mpfr::Number;
use super::*;

/// The bits of a half. All NaNs are equal, and the zeros differ.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Half(pub u16);

/// Rounds to a whole number.
pub type Rounding = fn(f64) -> f64;

impl Half {
    pub fn rounded(x: f64, round: Rounding) -> Self {
        // This is between the largest half and infinity, and nearer to infinity.
        let within = if x.is_finite() { x.clamp(-65535.0, 65535.0) } else { x };
        let step = libm::ldexp(1.0, libm::ilogb(within).clamp(-14, 15) - 10);
        Self(f16::from_f64(round(within / step) * step).to_bits())
    }
}

impl From<f64> for Half {
    fn from(x: f64) -> Self {
        Self::rounded(x, f64::round_ties_even)
    }
}

impl From<Half> for f64 {
    fn from(half: Half) -> Self {
        f16::from_bits(half.0).into()
    }
}

impl PartialEq for Half {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || (f64::from(*self).is_nan() && f64::from(*other).is_nan())
    }
}

impl fmt::Debug for Half {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        f16::from_bits(self.0).fmt(formatter)
    }
}

impl Real for Half {
    const NAME: &str = "half";
    const DIGITS: i32 = f16::MANTISSA_DIGITS as i32;
    const LIMIT: i32 = f16::MAX_EXP;
    const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

    fn nearest(value: &Number) -> Self {
        value.to_f64().into()
    }

    fn next_after(x: f64, y: f64) -> f64 {
        let bits = Self::from(x).0;
        match x.partial_cmp(&y) {
            None => f64::NAN,
            Some(order) if order.is_eq() => y,
            _ if x == 0.0 => f64::from(Self(1)).copysign(y),
            _ => Self(if (x < y) == (x > 0.0) { bits + 1 } else { bits - 1 }).into(),
        }
    }
}

/// The extension allows 4 ulp where a float has 16, and 2 for most of the rest.
fn bounded((expression, ulps, model): Row) -> Row {
    let ulps = match expression {
        "rsqrt(x)" => 1.0,
        "sqrt(x)" => 1.5,
        _ if ulps == 16.0 => 4.0,
        _ => ulps.min(2.0),
    };
    (expression, ulps, model)
}

fn half_accuracy(gpu: &Gpu, rows: &[Row]) -> Outcome {
    let rows: Vec<_> = rows.iter().copied().map(bounded).collect();
    let sample: Vec<_> = arguments::drawn::<Half>().into_iter().step_by(16).collect();
    sweep::<Half>(gpu, "", &rows, &sample, is_accurate::<Half>)
}

case!(math_half_exponentials = |gpu| half_accuracy(gpu, EXPONENTIALS), needs: "cl_khr_fp16");
case!(math_half_powers = |gpu| half_accuracy(gpu, &powers::<Half>()), needs: "cl_khr_fp16");
case!(math_half_trigonometry = |gpu| half_accuracy(gpu, TRIGONOMETRY), needs: "cl_khr_fp16");
case!(math_half_special_functions = |gpu| half_accuracy(gpu, SPECIAL_FUNCTIONS), needs: "cl_khr_fp16");
case!(math_half_exact_functions = |gpu| half_accuracy(gpu, &exact_functions::<Half>()), needs: "cl_khr_fp16");
