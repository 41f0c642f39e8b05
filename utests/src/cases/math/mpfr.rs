//! The little of MPFR that gives the math functions' true values.

use std::ffi::{c_int, c_long, c_ulong};
use std::ptr::null_mut;

/// More than twice a double's digits, so that rounding a sum again to a double does no harm.
const PRECISION: c_long = 128;

/// `MPFR_RNDN`.
const NEAREST: c_int = 0;

/// `__mpfr_struct`. Only MPFR looks inside.
#[repr(C)]
pub struct Number {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_ulong,
}

// Each sets its first argument to a function of the others, and returns the sign of its error.
pub type Unary = unsafe extern "C" fn(&mut Number, &Number, c_int) -> c_int;
pub type Binary = unsafe extern "C" fn(&mut Number, &Number, &Number, c_int) -> c_int;
pub type WithWhole = unsafe extern "C" fn(&mut Number, &Number, c_long, c_int) -> c_int;

macro_rules! declare {
    ($parameters:tt: $($name:ident)*) => {
        unsafe extern "C" {
            $(#[link_name = concat!("mpfr_", stringify!($name))] pub fn $name $parameters -> c_int;)*
        }
    };
}

declare!((result: &mut Number, x: &Number, rounding: c_int):
    acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp10
    exp2 expm1 gamma log log10 log1p log2 sin sinh sinpi sqrt tan tanh tanpi);
declare!((result: &mut Number, x: &Number, y: &Number, rounding: c_int):
    atan2 atan2pi dim div fmod hypot pow powr remainder sub);
declare!((result: &mut Number, x: &Number, n: c_long, rounding: c_int): mul_2si pow_si rootn_si);

#[link(name = "mpfr")]
unsafe extern "C" {
    fn mpfr_init2(number: &mut Number, precision: c_long);
    fn mpfr_clear(number: &mut Number);
    fn mpfr_set_d(number: &mut Number, value: f64, rounding: c_int) -> c_int;
    fn mpfr_get_d(number: &Number, rounding: c_int) -> f64;
    fn mpfr_get_flt(number: &Number, rounding: c_int) -> f32;
    fn mpfr_get_exp(number: &Number) -> c_long;
    fn mpfr_regular_p(number: &Number) -> c_int;
    fn mpfr_lgamma(result: &mut Number, sign: &mut c_int, x: &Number, rounding: c_int) -> c_int;
}

pub extern "C" fn lgamma(result: &mut Number, x: &Number, rounding: c_int) -> c_int {
    // SAFETY: every `Number` is initialised.
    unsafe { mpfr_lgamma(result, &mut 0, x, rounding) }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        let mut number = Self { precision: 0, sign: 0, exponent: 0, limbs: null_mut() };
        // SAFETY: the first call initialises the number, which holds no pointer to itself.
        unsafe {
            mpfr_init2(&mut number, PRECISION);
            mpfr_set_d(&mut number, value, NEAREST);
        }
        number
    }
}

impl Drop for Number {
    fn drop(&mut self) {
        // SAFETY: every `Number` is initialised.
        unsafe { mpfr_clear(self) }
    }
}

impl Number {
    fn made_by(set: impl FnOnce(&mut Self) -> c_int) -> Self {
        let mut result = Self::from(0.0);
        set(&mut result);
        result
    }

    pub fn unary(&self, function: Unary) -> Self {
        // SAFETY: every `Number` is initialised.
        Self::made_by(|result| unsafe { function(result, self, NEAREST) })
    }

    pub fn binary(&self, function: Binary, y: f64) -> Self {
        // SAFETY: every `Number` is initialised.
        Self::made_by(|result| unsafe { function(result, self, &y.into(), NEAREST) })
    }

    pub fn with_whole(&self, function: WithWhole, n: i32) -> Self {
        // SAFETY: every `Number` is initialised.
        Self::made_by(|result| unsafe { function(result, self, n.into(), NEAREST) })
    }

    pub fn to_f64(&self) -> f64 {
        // SAFETY: every `Number` is initialised.
        unsafe { mpfr_get_d(self, NEAREST) }
    }

    pub fn to_f32(&self) -> f32 {
        // SAFETY: every `Number` is initialised.
        unsafe { mpfr_get_flt(self, NEAREST) }
    }

    /// The e for which the magnitude is in [2^(e - 1), 2^e). Zero, infinity and NaN have none.
    pub fn exponent(&self) -> Option<i32> {
        // SAFETY: every `Number` is initialised, and a regular one has an exponent.
        unsafe { (mpfr_regular_p(self) != 0).then(|| mpfr_get_exp(self) as i32) }
    }
}
