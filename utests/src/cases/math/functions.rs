//! The math functions, with the specification's bounds and their meanings.

use Model::*;

use super::mpfr::{self, Number};
use super::real::Real;

/// The bound of the `half_` functions.
const HALF: f64 = 8192.0;

#[derive(Clone, Copy)]
pub enum Model {
    Unary(mpfr::Unary),
    Binary(mpfr::Binary),
    WithWhole(mpfr::WithWhole),
    Composed(fn(f64, f64) -> Number),
    /// For results that a double holds exactly, or that only `float` is judged by.
    Host(fn(f64, f64) -> f64),
}

impl Model {
    pub fn at(self, [x, y]: [f64; 2]) -> Number {
        match self {
            Unary(function) => Number::from(x).unary(function),
            Binary(function) => Number::from(x).binary(function, y),
            WithWhole(function) => Number::from(x).with_whole(function, y as i32),
            Composed(function) => function(x, y),
            Host(function) => function(x, y).into(),
        }
    }
}

/// An expression in `x` and `y`, its bound in ulps, and its meaning. `n` is `y` as an `int`, and `f`
/// and `i` take second results.
pub type Row = (&'static str, f64, Model);

pub const EXPONENTIALS: &[Row] = &[
    ("exp(x)", 3.0, Unary(mpfr::exp)),
    ("exp2(x)", 3.0, Unary(mpfr::exp2)),
    ("exp10(x)", 3.0, Unary(mpfr::exp10)),
    ("expm1(x)", 3.0, Unary(mpfr::expm1)),
    ("log(x)", 3.0, Unary(mpfr::log)),
    ("log2(x)", 3.0, Unary(mpfr::log2)),
    ("log10(x)", 3.0, Unary(mpfr::log10)),
    ("log1p(x)", 2.0, Unary(mpfr::log1p)),
    ("sinh(x)", 4.0, Unary(mpfr::sinh)),
    ("cosh(x)", 4.0, Unary(mpfr::cosh)),
    ("tanh(x)", 5.0, Unary(mpfr::tanh)),
    ("asinh(x)", 4.0, Unary(mpfr::asinh)),
    ("acosh(x)", 4.0, Unary(mpfr::acosh)),
    ("atanh(x)", 5.0, Unary(mpfr::atanh)),
];

/// MPFR's `powr(1, NaN)` is 1, and OpenCL's is NaN.
fn powr(x: f64, y: f64) -> Number {
    if y.is_nan() { y.into() } else { Number::from(x).binary(mpfr::powr, y) }
}

#[rustfmt::skip]
pub fn powers<T: Real>() -> Vec<Row> {
    vec![
        ("sqrt(x)", if T::NAME == "float" { 3.0 } else { 0.0 }, Unary(mpfr::sqrt)),
        ("rsqrt(x)", 2.0, Composed(|x, _| Number::from(x).unary(mpfr::sqrt).with_whole(mpfr::pow_si, -1))),
        ("cbrt(x)", 2.0, Unary(mpfr::cbrt)),
        ("hypot(x, y)", 4.0, Binary(mpfr::hypot)),
        ("pow(x, y)", 16.0, Binary(mpfr::pow)),
        ("powr(x, y)", 16.0, Composed(powr)),
        ("pown(x, n)", 16.0, WithWhole(mpfr::pow_si)),
        ("rootn(x, n)", 16.0, WithWhole(mpfr::rootn_si)),
    ]
}

pub const TRIGONOMETRY: &[Row] = &[
    ("sin(x)", 4.0, Unary(mpfr::sin)),
    ("cos(x)", 4.0, Unary(mpfr::cos)),
    ("tan(x)", 5.0, Unary(mpfr::tan)),
    ("sincos(x, &f)", 4.0, Unary(mpfr::sin)),
    ("sincos(x, &f), f", 4.0, Unary(mpfr::cos)),
    ("sinpi(x)", 4.0, Unary(mpfr::sinpi)),
    ("cospi(x)", 4.0, Unary(mpfr::cospi)),
    ("tanpi(x)", 6.0, Unary(mpfr::tanpi)),
    ("asin(x)", 4.0, Unary(mpfr::asin)),
    ("acos(x)", 4.0, Unary(mpfr::acos)),
    ("atan(x)", 5.0, Unary(mpfr::atan)),
    ("atan2(x, y)", 6.0, Binary(mpfr::atan2)),
    ("asinpi(x)", 5.0, Unary(mpfr::asinpi)),
    ("acospi(x)", 5.0, Unary(mpfr::acospi)),
    ("atanpi(x)", 5.0, Unary(mpfr::atanpi)),
    ("atan2pi(x, y)", 6.0, Binary(mpfr::atan2pi)),
];

fn power(x: f64, y: f64) -> Number {
    Number::from(x).binary(mpfr::pow, y)
}

/// A compiler may give these code of their own.
#[rustfmt::skip]
pub const CONSTANT_POWERS: &[Row] = &[
    ("pow(x, 2)", 16.0, Composed(|x, _| power(x, 2.0))),
    ("pow(x, 3)", 16.0, Composed(|x, _| power(x, 3.0))),
    ("pown(x, 4)", 16.0, Composed(|x, _| power(x, 4.0))),
    ("pown(x, 5)", 16.0, Composed(|x, _| power(x, 5.0))),
    ("f = 0.5f, pow(x, f)", 16.0, Composed(|x, _| power(x, 0.5))),
];

pub const SPECIAL_FUNCTIONS: &[Row] = &[
    ("erf(x)", 16.0, Unary(mpfr::erf)),
    ("erfc(x)", 16.0, Unary(mpfr::erfc)),
    ("tgamma(x)", 16.0, Unary(mpfr::gamma)),
];

/// The specification gives `lgamma` no bound. This one is Cruller's.
#[rustfmt::skip]
pub const LGAMMA: &[Row] = &[
    ("lgamma(x)", 16.0, Unary(mpfr::lgamma)),
    ("lgamma_r(x, &i)", 16.0, Unary(mpfr::lgamma)),
    ("lgamma_r(x, &i), isfinite(x) ? i : 0", 0.0, Host(|x, _| {
        let is_pole = x <= 0.0 && x == x.floor();
        if is_pole || !x.is_finite() { 0.0 } else { libm::lgamma_r(x).1.into() }
    })),
];

fn fract<T: Real>(x: f64, _: f64) -> f64 {
    if x == 0.0 || x.is_infinite() {
        return 0.0_f64.copysign(x);
    }
    (x - x.floor()).clamp(0.0, T::next_after(1.0, 0.0))
}

fn logb(x: f64, _: f64) -> f64 {
    if x == 0.0 || !x.is_finite() { x.abs().log2() } else { libm::ilogb(x).into() }
}

/// Chooses by the sign of `lead`. Adding zero hides the sign of a zero, which may be either.
fn by_magnitude(x: f64, y: f64, lead: f64, tie: f64) -> f64 {
    0.0 + if lead > 0.0 {
        x
    } else if lead < 0.0 {
        y
    } else {
        tie
    }
}

#[rustfmt::skip]
pub fn exact_functions<T: Real>() -> Vec<Row> {
    vec![
        ("fmod(x, y)", 0.0, Binary(mpfr::fmod)),
        ("remainder(x, y)", 0.0, Binary(mpfr::remainder)),
        ("remquo(x, y, &i)", 0.0, Binary(mpfr::remainder)),
        ("isnan(remquo(x, y, &i)) ? 0 : i % 128", 0.0, Host(|x, y| (libm::remquo(x, y).1 % 128).into())),
        ("fdim(x, y)", 0.0, Binary(mpfr::dim)),
        ("round(x)", 0.0, Host(|x, _| x.round())),
        ("rint(x)", 0.0, Host(|x, _| x.round_ties_even())),
        ("ceil(x)", 0.0, Host(|x, _| x.ceil())),
        ("ldexp(x, n)", 0.0, WithWhole(mpfr::mul_2si)),
        ("frexp(x, &i)", 0.0, Host(|x, _| libm::frexp(x).0)),
        ("frexp(x, &i), i", 0.0, Host(|x, _| libm::frexp(x).1.into())),
        ("logb(x)", 0.0, Host(logb)),
        ("i = ilogb(x), isnan(x) ? (i == FP_ILOGBNAN ? x : 0) : i == FP_ILOGB0 ? -INFINITY : i == INT_MAX ? INFINITY : i", 0.0, Host(logb)),
        ("modf(x, &f)", 0.0, Host(|x, _| libm::modf(x).0)),
        ("modf(x, &f), f", 0.0, Host(|x, _| x.trunc())),
        ("fract(x, &f)", 0.0, Host(fract::<T>)),
        ("fract(x, &f), f", 0.0, Host(|x, _| x.floor())),
        ("nextafter(x, y)", 0.0, Host(T::next_after)),
        ("maxmag(x, y) + 0", 0.0, Host(|x, y| by_magnitude(x, y, x.abs() - y.abs(), x.max(y)))),
        ("minmag(x, y) + 0", 0.0, Host(|x, y| by_magnitude(x, y, y.abs() - x.abs(), x.min(y)))),
        ("sign(x)", 0.0, Host(|x, _| if x.is_nan() { 0.0 } else if x == 0.0 { x } else { x.signum() })),
    ]
}

#[rustfmt::skip]
pub const HALF_PRECISION: &[Row] = &[
    ("half_exp(x)", HALF, Unary(mpfr::exp)),
    ("half_exp2(x)", HALF, Unary(mpfr::exp2)),
    ("half_exp10(x)", HALF, Unary(mpfr::exp10)),
    ("half_log(x)", HALF, Unary(mpfr::log)),
    ("half_log2(x)", HALF, Unary(mpfr::log2)),
    ("half_log10(x)", HALF, Unary(mpfr::log10)),
    ("half_powr(x, y)", HALF, Composed(powr)),
    ("half_sqrt(x)", HALF, Unary(mpfr::sqrt)),
    ("half_divide(x, y)", HALF, Binary(mpfr::div)),
    ("half_recip(x)", HALF, Host(|x, _| x.recip())),
    ("half_rsqrt(x)", HALF, Host(|x, _| x.sqrt().recip())),
    ("half_sin(fmod(x, 65536))", HALF, Host(|x, _| (x % 65536.0).sin())),
    ("half_cos(fmod(x, 65536))", HALF, Host(|x, _| (x % 65536.0).cos())),
    ("half_tan(fmod(x, 65536))", HALF, Host(|x, _| (x % 65536.0).tan())),
];

#[rustfmt::skip]
pub const GEOMETRY: &[Row] = &[
    ("length((float3)(x, y, x))", 4.25, Host(|x, y| (2.0 * x * x + y * y).sqrt())),
    ("distance((float2)(x, 0), (float2)(0, y))", 6.5, Host(|x, y| (x * x + y * y).sqrt())),
    ("isfinite(x) && isfinite(y) ? normalize((float4)(y, 0, x, 0)).z : 1", 6.0, Host(|x, y| {
        if !(x + y).is_finite() { 1.0 } else if x == 0.0 && y == 0.0 { x } else { x / x.hypot(y) }
    })),
    ("degrees(x)", 2.0, Host(|x, _| x.to_degrees())),
    ("radians(x)", 2.0, Host(|x, _| x.to_radians())),
];
