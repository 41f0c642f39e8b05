//! The digits of a floating-point number.

use super::conversion::Conversion;

const DEFAULT_PRECISION: usize = 6;
/// The hexadecimal digits of a double's fraction.
const FRACTION_DIGITS: usize = 13;

/// The value of a lane that has this many bits.
pub fn widen(lane: u64, bits: u8) -> Option<f64> {
    const SMALLEST_SINGLE: f64 = f32::from_bits(1) as f64;
    let (single, magnitude) = (f32::from_bits(lane as u32), lane as u32 & !(1 << 31));
    match bits {
        64 => Some(f64::from_bits(lane)),
        // The application may have the CPU take denormals for zero.
        32 if magnitude < f32::MIN_POSITIVE.to_bits() => {
            Some((f64::from(magnitude) * SMALLEST_SINGLE).copysign(single.into()))
        }
        32 => Some(single.into()),
        16 => Some(half::f16::from_bits(lane as u16).to_f64_const()),
        _ => None,
    }
}

/// The text of a value that is not negative, in lower case and without `0x`.
pub fn digits(conversion: &Conversion, value: f64) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let precision = conversion.precision.unwrap_or(DEFAULT_PRECISION);
    let (mut number, exponent) = match conversion.letter.to_ascii_lowercase() {
        b'a' => hexadecimal(value, conversion.precision),
        b'e' => with_exponent(scientific(value, precision)),
        b'f' => (format!("{value:.precision$}"), String::new()),
        _ => general(value, precision.max(1), conversion.is_alternative),
    };
    if conversion.is_alternative && !number.contains('.') {
        number.push('.');
    }
    number + &exponent
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (number, exponent) = text.split_once('e').expect("the form has an exponent");
    (number.into(), exponent.parse().expect("an exponent is a number"))
}

fn with_exponent((number, exponent): (String, i32)) -> (String, String) {
    (number, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (number, exponent) = scientific(value, significant - 1);
    let (number, exponent) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(precision) if exponent >= -4 => (format!("{value:.precision$}"), String::new()),
        _ => with_exponent((number, exponent)),
    };
    (if keeps_zeros { number } else { without_trailing_zeros(&number) }, exponent)
}

fn without_trailing_zeros(number: &str) -> String {
    let has_fraction = number.contains('.');
    if has_fraction { number.trim_end_matches('0').trim_end_matches('.') } else { number }.into()
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let (field, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let significand = u64::from(field != 0) << 52 | fraction;
    let exponent = if significand == 0 { 0 } else { field.max(1).cast_signed() - 1023 };
    let kept = precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    let unit = 1 << (4 * (FRACTION_DIGITS - kept));
    // A tie goes to the even digit.
    let rounds_up = 2 * (significand % unit) + significand / unit % 2 > unit;
    let mut number = format!("{:01$x}", significand / unit + u64::from(rounds_up), kept + 1);
    if kept > 0 {
        number.insert(1, '.');
    }
    let number = match precision {
        Some(precision) => number + &"0".repeat(precision - kept),
        None => without_trailing_zeros(&number),
    };
    (number, format!("p{exponent:+}"))
}
