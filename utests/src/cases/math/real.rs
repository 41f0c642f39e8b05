//! The floating-point types, and how far a result is from the truth.

use bytemuck::Pod;

use super::mpfr::{self, Number};

pub trait Real: Pod + Into<f64> {
    const NAME: &str;
    const DIGITS: i32;
    /// Numbers are below 2 to this power.
    const LIMIT: i32;
    /// What a program needs before it uses the type.
    const PRELUDE: &str = "";

    fn nearest(value: &Number) -> Self;
    fn next_after(x: f64, y: f64) -> f64;

    fn least_normal() -> f64 {
        libm::ldexp(1.0, 2 - Self::LIMIT)
    }

    fn is_denormal(x: f64) -> bool {
        x != 0.0 && x.abs() < Self::least_normal()
    }

    /// Whether `got` is within `ulps` of `want`. With 0, it must be `want` rounded to nearest.
    fn is_near(got: f64, want: &Number, ulps: f64) -> bool {
        let nearest = Self::nearest(want).into();
        let exponent = want.exponent().unwrap_or(i32::MIN).clamp(3 - Self::LIMIT, Self::LIMIT);
        let error = want.binary(mpfr::sub, got).with_whole(mpfr::mul_2si, Self::DIGITS - exponent);
        got == nearest
            || (got.is_nan() && nearest.is_nan())
            || (ulps > 0.0 && error.to_f64().abs() <= ulps)
    }
}

impl Real for f32 {
    const NAME: &str = "float";
    const DIGITS: i32 = Self::MANTISSA_DIGITS as i32;
    const LIMIT: i32 = Self::MAX_EXP;

    fn nearest(value: &Number) -> Self {
        value.to_f32()
    }

    fn next_after(x: f64, y: f64) -> f64 {
        libm::nextafterf(x as f32, y as f32).into()
    }
}

impl Real for f64 {
    const NAME: &str = "double";
    const DIGITS: i32 = Self::MANTISSA_DIGITS as i32;
    const LIMIT: i32 = Self::MAX_EXP;

    fn nearest(value: &Number) -> Self {
        value.to_f64()
    }

    fn next_after(x: f64, y: f64) -> f64 {
        libm::nextafter(x, y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_counted_in_the_type_s_own_ulps() {
        let third = Number::from(1.0).binary(mpfr::div, 3.0);
        let above = (1.0_f64 / 3.0).next_up();
        assert!(f64::is_near(above, &third, 0.7) && !f64::is_near(above, &third, 0.6));
        assert!(f32::is_near((1.0_f32 / 3.0).into(), &third, 0.0));
        assert!(!f64::is_near((1.0_f32 / 3.0).into(), &third, 8192.0));
        let denormal = Number::from(f64::from_bits(5));
        assert!(f64::is_near(0.0, &denormal, 5.0) && !f64::is_near(0.0, &denormal, 4.0));
        assert!(!f64::is_near(f64::NAN, &third, 4.0));
        assert!(!f64::is_near(f64::MAX, &f64::INFINITY.into(), 4.0));
    }
}
