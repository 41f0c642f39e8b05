//! One conversion specification, as the OpenCL C specification's section on `printf` defines it.

use super::{Argument, Arguments, float};

/// The largest width or precision. C asks for 4,095.
const MAX_FIELD: usize = i16::MAX as usize;

#[derive(Default)]
pub struct Conversion {
    is_left_justified: bool,
    pads_with_zeros: bool,
    pub is_alternative: bool,
    /// What precedes a signed value that is not negative.
    positive_sign: &'static str,
    width: usize,
    pub precision: Option<usize>,
    lanes: Option<usize>,
    /// The size that the length modifier gives an integer.
    bits: Option<u32>,
    pub letter: u8,
}

fn eat(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}

fn digits(text: &mut &[u8]) -> i32 {
    let mut value = 0_i32;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (value, *text) = (value.saturating_mul(10).saturating_add((digit - b'0').into()), rest);
    }
    value
}

/// A width or a precision. OpenCL C lacks C's `*`, but skipping it would misplace every argument.
fn amount(text: &mut &[u8], arguments: &mut Arguments) -> Option<i32> {
    if eat(text, "*") { Some(arguments.next()?.as_integer()? as i32) } else { Some(digits(text)) }
}

/// The low `bits` bits of a value.
fn extend(value: u64, bits: u32, is_signed: bool) -> u64 {
    let (high, spare) = (value << (64 - bits), 64 - bits);
    if is_signed { (high.cast_signed() >> spare).cast_unsigned() } else { high >> spare }
}

impl Conversion {
    /// Takes what follows a `%` from `text`.
    pub fn parse(text: &mut &[u8], arguments: &mut Arguments) -> Option<Self> {
        let mut this = Self::default();
        while let [flag @ (b'-' | b'0' | b'#' | b'+' | b' '), rest @ ..] = text {
            match flag {
                b'-' => this.is_left_justified = true,
                b'0' => this.pads_with_zeros = true,
                b'#' => this.is_alternative = true,
                b'+' => this.positive_sign = "+",
                _ if this.positive_sign.is_empty() => this.positive_sign = " ",
                _ => {}
            }
            *text = rest;
        }
        let width = amount(text, arguments)?;
        this.is_left_justified |= width < 0;
        this.width = width.unsigned_abs() as usize;
        if eat(text, ".") {
            this.precision = amount(text, arguments)?.try_into().ok();
        }
        this.lanes = eat(text, "v").then(|| digits(text) as usize);
        // `ll`, `j`, `t` and `z` are reserved, and are given C's meaning.
        let lengths = [
            ("hh", 8),
            ("hl", 32),
            ("h", 16),
            ("ll", 64),
            ("l", 64),
            ("j", 64),
            ("t", 64),
            ("z", 64),
        ];
        this.bits = lengths.into_iter().find(|(length, _)| eat(text, length)).map(|(_, bits)| bits);
        this.letter = *text.split_off_first()?;
        Some(this)
    }

    /// Converts the next argument. Gives nothing if that is missing or does not suit.
    pub fn apply(&self, arguments: &mut Arguments) -> Option<Vec<u8>> {
        match self.letter {
            b'%' => return Some(b"%".into()),
            letter if !letter.is_ascii_alphabetic() => return None,
            _ => {}
        }
        let Argument { shape, lanes } = arguments.next()?;
        let is_sane = self.width.max(self.precision.unwrap_or(0)) <= MAX_FIELD;
        if !is_sane || lanes.len() != self.lanes.unwrap_or(1) {
            return None;
        }
        let convert = |lane: u64| match (self.letter, shape.is_float) {
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', true) => {
                Some(self.float(float::widen(lane, shape.bits)?))
            }
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', false) => {
                Some(self.integer(lane, shape.bits.into()))
            }
            (b'c', false) => Some(self.pad("", &[lane as u8], false)),
            (b'p', false) => Some(self.pad("0x", format!("{lane:x}").as_bytes(), false)),
            (b's', false) => {
                let absent = if lane == 0 { "(null)" } else { "(not a literal)" };
                let text = arguments.string(lane).unwrap_or(absent.as_bytes());
                Some(self.pad("", &text[..text.len().min(self.precision.unwrap_or(!0))], false))
            }
            _ => None,
        };
        Some(lanes.into_iter().map(convert).collect::<Option<Vec<_>>>()?.join(&b','))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.positive_sign }
    }

    fn integer(&self, value: u64, passed_bits: u32) -> Vec<u8> {
        let is_signed = matches!(self.letter, b'd' | b'i');
        let bits = self.bits.unwrap_or(if self.lanes.is_some() { passed_bits } else { 32 });
        let value = extend(value, bits.min(passed_bits), is_signed);
        let is_marked = self.is_alternative && value != 0;
        let (prefix, digits) = match self.letter {
            b'o' => ("", format!("{value:o}")),
            b'u' => ("", value.to_string()),
            b'x' => (if is_marked { "0x" } else { "" }, format!("{value:x}")),
            b'X' => (if is_marked { "0X" } else { "" }, format!("{value:X}")),
            _ => {
                (self.sign(value.cast_signed() < 0), value.cast_signed().unsigned_abs().to_string())
            }
        };
        let digits = digits.trim_start_matches('0');
        let mut length = self.precision.unwrap_or(1);
        if self.is_alternative && self.letter == b'o' {
            length = length.max(digits.len() + 1);
        }
        self.pad(prefix, format!("{digits:0>length$}").as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let is_hexadecimal = value.is_finite() && matches!(self.letter, b'a' | b'A');
        let base = if is_hexadecimal { "0x" } else { "" };
        let prefix = format!("{}{base}", self.sign(value.is_sign_negative()));
        let mut text =
            self.pad(&prefix, float::digits(self, value.abs()).as_bytes(), value.is_finite());
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let prefix = prefix.as_bytes();
        let filling = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        if self.is_left_justified {
            [prefix, body, &filling(b' ')].concat()
        } else if self.pads_with_zeros && allows_zeros {
            [prefix, &filling(b'0'), body].concat()
        } else {
            [&filling(b' '), prefix, body].concat()
        }
    }
}
