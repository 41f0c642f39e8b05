//! Operators, conversions and common functions of floats and doubles, at OpenCL's accuracy.

use super::expressions::{COUNT, Table, Want};
use super::integers::{ALL, Integer};
use super::prelude::*;

/// There are no subnormals, which a device may flush.
#[rustfmt::skip]
const VALUES: [f32; COUNT] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -3.5, 0.1, -0.7, 0.49999997, 1.0000001, 3.0,
    127.5, -128.9, 255.99, 32767.5, -65536.25, 8388609.0, 2147483520.0, -2147483648.0,
    4294967040.0, 1.234e12, -9.223372e18, 1.8446743e19, 1e-20, f32::MIN_POSITIVE, f32::MAX,
    f32::INFINITY, f32::NEG_INFINITY, f32::NAN,
];

#[rustfmt::skip]
pub const DOUBLES: [f64; COUNT] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, -3.5, 0.1, -0.7, 0.49999999999999994, 1.0000000000000002,
    127.5, -128.9, 32767.5, -65536.25, 2147483647.5, -2147483648.5, 4294967295.75,
    4503599627370495.5, -4503599627370497.0, -9.223372036854776e18, 1.844674407370955e19, 3.5e38,
    -1e-200, 5e-324, -1.5e-310, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY, f64::NEG_INFINITY,
    f64::NAN,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    Double,
}
use Precision::{Double, Single};

impl Precision {
    /// OpenCL C that names the type `T`, and its vectors `T2` and so on.
    pub fn definitions(self) -> String {
        let name = if self == Single { "float" } else { "double" };
        let names = ["", "2", "3", "4"].map(|width| format!("typedef {name}{width} T{width};"));
        names.concat()
    }
}

pub struct Rows(pub Table<f64>, Precision);

impl Rows {
    pub fn new(precision: Precision) -> Self {
        Self(Table::new(precision.definitions()), precision)
    }

    pub fn near(&mut self, expression: &str, ulps: f64, model: fn(f64, f64, f64) -> f64) {
        let precision = self.1;
        let bits = if precision == Single { "as_uint" } else { "as_ulong" };
        self.0.add(&format!("{bits}({expression})"), move |a, b, c| match precision {
            Single => Want::Float { value: model(a, b, c), ulps },
            Double => Want::Double { value: model(a, b, c), ulps },
        });
    }

    pub fn exact(&mut self, expression: &str, model: fn(f64, f64, f64) -> f64) {
        self.near(expression, 0.0, model);
    }

    pub fn test(&mut self, expression: &str, model: fn(f64, f64) -> bool) {
        self.0.add(expression, move |a, b, _| Want::Integer(model(a, b).into()));
    }

    pub fn check(&self, gpu: &Gpu) -> Outcome {
        match self.1 {
            Single => self.0.check(gpu, &VALUES.map(f64::from), &VALUES),
            Double => self.0.check(gpu, &DOUBLES, &DOUBLES),
        }
    }
}

case!(float_operators = |gpu| operators(gpu, Single));
case!(double_operators = |gpu| operators(gpu, Double));

fn operators(gpu: &Gpu, precision: Precision) -> Outcome {
    let mut rows = Rows::new(precision);
    rows.exact("a + b", |a, b, _| a + b);
    rows.exact("a - b", |a, b, _| a - b);
    rows.exact("a * b", |a, b, _| a * b);
    rows.exact("-a", |a, _, _| -a);
    rows.exact("-a * c", |a, _, c| -a * c);
    rows.exact("2.5f - b", |_, b, _| 2.5 - b);
    rows.exact("a + 0.0f", |a, _, _| a + 0.0);
    rows.exact("a * 0.0f", |a, _, _| a * 0.0);
    rows.exact("a < b ? a : b", |a, b, _| if a < b { a } else { b });
    rows.exact("a >= b ? c : 1.0f", |a, b, c| if a >= b { c } else { 1.0 });
    rows.exact("(T)(a > b)", |a, b, _| u8::from(a > b).into());
    let ulps = if precision == Single { 2.5 } else { 0.0 };
    rows.near("a / b", ulps, |a, b, _| a / b);
    rows.near("1.0f / a", ulps, |a, _, _| 1.0 / a);
    rows.near("a / 3.0f", ulps, |a, _, _| a / 3.0);
    rows.test("a == b", |a, b| a == b);
    rows.test("a != b", |a, b| a != b);
    rows.test("a < b", |a, b| a < b);
    rows.test("a <= b", |a, b| a <= b);
    rows.test("a > b", |a, b| a > b);
    rows.test("a >= b", |a, b| a >= b);
    rows.test("!(a < b)", |a, b| a >= b || a.is_nan() || b.is_nan());
    rows.test("!(a >= b)", |a, b| a < b || a.is_nan() || b.is_nan());
    rows.test("a < b || a > b", |a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne()));
    rows.test("!(a < b || a > b)", |a, b| a.partial_cmp(&b).is_none_or(|order| order.is_eq()));
    rows.test("a != a || b != b", |a, b| a.is_nan() || b.is_nan());
    rows.test("1.5f > b", |_, b| 1.5 > b);
    rows.check(gpu)
}

case!(float_to_signed = |gpu| casts(gpu, Single, &ALL, true));
case!(float_to_unsigned = |gpu| casts(gpu, Single, &ALL, false));
case!(double_to_signed = |gpu| casts(gpu, Double, WIDE, true));
case!(double_to_unsigned = |gpu| casts(gpu, Double, WIDE, false));

const NARROW: &[Integer] = ALL.split_at(4).0;
const WIDE: &[Integer] = ALL.split_at(4).1;

case!(double_to_narrow, issue: "Intel's code for it breaks a region rule, which stops a strict run");
fn double_to_narrow(gpu: &Gpu) -> Outcome {
    casts(gpu, Double, NARROW, true)?;
    casts(gpu, Double, NARROW, false)?;
    saturating_conversions(gpu, Double, NARROW)
}

fn casts(gpu: &Gpu, precision: Precision, types: &[Integer], signed: bool) -> Outcome {
    let mut rows = Rows::new(precision);
    for to in types.iter().copied().filter(|to| to.signed == signed) {
        rows.0.add(&format!("({})a", to.name), move |a, _, _| {
            let fits = a.is_finite() && to.saturate(a as i128) == a as i128;
            if fits { Want::Integer(a as i128) } else { Want::Unspecified }
        });
    }
    rows.check(gpu)
}

/// The suffixes of conversions, and how each rounds to an integer.
pub const MODES: [(&str, Rounding); 4] = [
    ("_rtz", f64::trunc),
    ("_rte", f64::round_ties_even),
    ("_rtp", f64::ceil),
    ("_rtn", f64::floor),
];
pub type Rounding = fn(f64) -> f64;

case!(float_saturating_conversions = |gpu| saturating_conversions(gpu, Single, &ALL));
case!(double_saturating_conversions = |gpu| saturating_conversions(gpu, Double, WIDE));

fn saturating_conversions(gpu: &Gpu, precision: Precision, types: &[Integer]) -> Outcome {
    let mut rows = Rows::new(precision);
    for &to in types {
        for (suffix, round) in MODES {
            let suffix = suffix.trim_start_matches("_rtz");
            let text = format!("convert_{}_sat{suffix}(a)", to.name);
            rows.0.add(&text, move |a, _, _| {
                // The specification only recommends that NaN give 0.
                if a.is_nan() {
                    Want::Unspecified
                } else {
                    Want::Integer(to.saturate(round(a) as i128))
                }
            });
        }
    }
    rows.check(gpu)
}

case!(float_exact_functions = |gpu| exact_functions(gpu, Single));
case!(double_exact_functions = |gpu| exact_functions(gpu, Double));

fn exact_functions(gpu: &Gpu, precision: Precision) -> Outcome {
    let mut rows = Rows::new(precision);
    rows.exact("fabs(a)", |a, _, _| a.abs());
    rows.exact("b - fabs(a)", |a, b, _| b - a.abs());
    rows.exact("trunc(a)", |a, _, _| a.trunc());
    rows.exact("rint(a)", |a, _, _| a.round_ties_even());
    rows.exact("fabs(round(a))", |a, _, _| a.round().abs());
    rows.exact("copysign(a, b)", |a, b, _| a.copysign(b));
    // Adding zero hides the sign of a zero, which these two may choose.
    rows.exact("fmin(a, b) + 0.0f", |a, b, _| a.min(b) + 0.0);
    rows.exact("fmax(a, b) + 0.0f", |a, b, _| a.max(b) + 0.0);
    if precision == Single {
        floor_and_ceil(&mut rows);
        rows.exact("fma(a, b, c)", |a, b, c| (a as f32).mul_add(b as f32, c as f32).into());
    } else {
        rows.exact("fma(a, b, c)", f64::mul_add);
        rows.exact("fma(-a, 0.1, fabs(b))", |a, b, _| (-a).mul_add(0.1, b.abs()));
        rows.exact("sqrt(a)", |a, _, _| a.sqrt());
        rows.test("isnormal(a)", |a, _| a.is_normal());
    }
    rows.test("isnan(a)", |a, _| a.is_nan());
    rows.test("isinf(a)", |a, _| a.is_infinite());
    rows.test("isfinite(a)", |a, _| a.is_finite());
    rows.test("signbit(a)", |a, _| a.is_sign_negative());
    rows.test("isordered(a, b)", |a, b| !a.is_nan() && !b.is_nan());
    rows.check(gpu)
}

case!(float_elementary_functions);
fn float_elementary_functions(gpu: &Gpu) -> Outcome {
    let mut rows = Rows::new(Single);
    rows.near("sqrt(a)", 3.0, |a, _, _| a.sqrt());
    rows.near("rsqrt(a)", 2.0, |a, _, _| 1.0 / a.sqrt());
    rows.near("exp(a)", 3.0, |a, _, _| a.exp());
    rows.near("exp2(a)", 3.0, |a, _, _| a.exp2());
    rows.near("log(a)", 3.0, |a, _, _| a.ln());
    rows.near("log2(a)", 3.0, |a, _, _| a.log2());
    rows.near("sin(a)", 4.0, |a, _, _| a.sin());
    rows.near("cos(a)", 4.0, |a, _, _| a.cos());
    rows.check(gpu)
}

fn floor_and_ceil(rows: &mut Rows) {
    rows.exact("floor(a)", |a, _, _| a.floor());
    rows.exact("ceil(a)", |a, _, _| a.ceil());
}

case!(double_floor_and_ceil);
fn double_floor_and_ceil(gpu: &Gpu) -> Outcome {
    let mut rows = Rows::new(Double);
    floor_and_ceil(&mut rows);
    rows.check(gpu)
}

case!(float_round_keeps_sign);
fn float_round_keeps_sign(gpu: &Gpu) -> Outcome {
    let mut rows = Rows::new(Single);
    rows.exact("round(a)", |a, _, _| a.round());
    rows.check(gpu)
}

case!(float_lengths = |gpu| lengths(gpu, Single));
case!(double_lengths = |gpu| lengths(gpu, Double));

/// Most of these values have squares that overflow or underflow.
fn lengths(gpu: &Gpu, precision: Precision) -> Outcome {
    let mut rows = Rows::new(precision);
    // The bounds for singles. Those for doubles are twice as wide.
    let slack = if precision == Single { 1.0 } else { 2.0 };
    let finite = |text: &str| format!("isfinite(a) && isfinite(b) && isfinite(c) ? {text} : 0");
    fn if_finite(values: [f64; 3], result: f64) -> f64 {
        if values.into_iter().all(f64::is_finite) { result } else { 0.0 }
    }
    rows.near(&finite("length((T3)(a, b, c))"), 4.25 * slack, |a, b, c| {
        let scale = if a.abs().max(b.abs()).max(c.abs()) < 1.0 { 2_f64.powi(100) } else { 1.0 };
        if_finite([a, b, c], (a * scale).hypot(b * scale).hypot(c * scale) / scale)
    });
    rows.near(&finite("distance((T2)(a, 0), (T2)(0, b))"), 6.5 * slack, |a, b, c| {
        if_finite([a, b, c], a.hypot(b))
    });
    rows.near(&finite("normalize((T2)(a, b)).x"), 4.0 * slack, |a, b, c| {
        let largest = a.abs().max(b.abs());
        let part = if a == 0.0 { a } else { a / largest / (a / largest).hypot(b / largest) };
        if_finite([a, b, c], part)
    });
    rows.check(gpu)
}

case!(double_common_functions);
fn double_common_functions(gpu: &Gpu) -> Outcome {
    let mut rows = Rows::new(Double);
    rows.near("degrees(a)", 2.0, |a, _, _| a.to_degrees());
    rows.near("radians(a)", 2.0, |a, _, _| a.to_radians());
    rows.exact("step(a, (T2)(c, b)).y", |a, b, _| if b < a { 0.0 } else { 1.0 });
    rows.exact("sign(a)", |a, _, _| {
        if a.is_nan() {
            0.0
        } else if a == 0.0 {
            a
        } else {
            a.signum()
        }
    });
    rows.exact("clamp((T3)a, 0.1, 200.0).z", |a, _, _| if a > 0.1 { a.min(200.0) } else { 0.1 });
    // Small integers make every way of computing these exact.
    fn digit(x: f64) -> f64 {
        if x < 0.0 {
            -3.0
        } else if x < 1.0 {
            1.0
        } else {
            2.0
        }
    }
    let on_digits = |text: &str| {
        let digits = ["a", "b", "c"].map(|x| format!("{x}_ = {x} < 0 ? -3 : {x} < 1 ? 1 : 2"));
        format!("({{ T {}; {text}; }})", digits.join(", "))
    };
    rows.exact(&on_digits("max(a_, b_) - 2 * min(b_, c_)"), |a, b, c| {
        digit(a).max(digit(b)) - 2.0 * digit(b).min(digit(c))
    });
    rows.exact(&on_digits("mix(a_, b_, 0.25)"), |a, b, _| 0.75 * digit(a) + 0.25 * digit(b));
    rows.exact(&on_digits("smoothstep(0.0, 4.0, a_)"), |a, _, _| {
        let t = digit(a).max(0.0) / 4.0;
        t * t * (3.0 - 2.0 * t)
    });
    rows.exact(&on_digits("dot((T4)(a_, b_, c_, 1), (T4)(b_, 5, a_, 0.5))"), |a, b, c| {
        digit(a) * (digit(b) + digit(c)) + 5.0 * digit(b) + 0.5
    });
    rows.exact(&on_digits("cross((T3)(a_, b_, c_), (T3)(7, 1, 0.25)).y"), |a, _, c| {
        7.0 * digit(c) - 0.25 * digit(a)
    });
    rows.check(gpu)
}
