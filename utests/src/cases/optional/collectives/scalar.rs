//! The scalar types, holding whole numbers that every order of operations treats alike.

use half::f16;

use crate::cases::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub name: &'static str,
    pub kind: Kind,
    pub bytes: usize,
}

macro_rules! scalars {
    ($($constant:ident = $name:ident $kind:ident $bytes:literal),*) => {$(
        pub const $constant: Scalar = Scalar { name: stringify!($name), kind: Kind::$kind, bytes: $bytes };
    )*};
}

scalars!(
    CHAR = char Signed 1, SHORT = short Signed 2, INT = int Signed 4, LONG = long Signed 8,
    UCHAR = uchar Unsigned 1, USHORT = ushort Unsigned 2, UINT = uint Unsigned 4, ULONG = ulong Unsigned 8,
    HALF = half Float 2, FLOAT = float Float 4, DOUBLE = double Float 8
);

/// Stands for a float's infinity.
const INFINITY: i128 = i128::MAX;

impl Scalar {
    pub fn least(self) -> i128 {
        match self.kind {
            Kind::Signed => !self.greatest(),
            Kind::Unsigned => 0,
            Kind::Float => -INFINITY,
        }
    }

    pub fn greatest(self) -> i128 {
        match self.kind {
            Kind::Signed => (1 << (8 * self.bytes - 1)) - 1,
            Kind::Unsigned => (1 << (8 * self.bytes)) - 1,
            Kind::Float => INFINITY,
        }
    }

    /// Terms whose sums neither overflow a signed type nor round.
    pub fn terms(self, count: usize) -> Vec<i128> {
        let limit = match (self.kind, self.bytes) {
            (Kind::Unsigned, _) => return random_in(1, count, 0..=self.greatest()),
            // These are widened for arithmetic, and so wrap.
            (Kind::Signed, 1 | 2) => self.greatest(),
            (Kind::Signed, _) => self.greatest() / count as i128,
            (Kind::Float, 2) => 30,
            (Kind::Float, 4) => 1 << 16,
            (Kind::Float, _) => 1 << 44,
        };
        random_in(1, count, -limit..=limit)
    }

    /// Likewise for products of up to 32.
    pub fn factors(self, count: usize) -> Vec<i128> {
        if self.kind == Kind::Unsigned {
            return self.terms(count).into_iter().map(|term| term | 1).collect();
        }
        [3, -1, 1, 2, -1, -1, 1, 1, -1, 1, 1].into_iter().cycle().take(count).collect()
    }

    /// Integers wrap.
    pub fn bits(self, value: i128) -> u64 {
        let real = match value.saturating_abs() {
            INFINITY => f64::INFINITY.copysign(value as f64),
            _ => value as f64,
        };
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => f16::from_f64(real).to_bits().into(),
            (Kind::Float, 4) => (real as f32).to_bits().into(),
            (Kind::Float, _) => real.to_bits(),
            _ => value as u64 & u64::MAX >> (64 - 8 * self.bytes),
        }
    }

    pub fn encode(self, values: &[i128]) -> Vec<u8> {
        let bytes = |&value: &i128| self.bits(value).to_le_bytes().into_iter().take(self.bytes);
        values.iter().flat_map(bytes).collect()
    }

    pub fn bits_of_each(self, bytes: &[u8]) -> Vec<u64> {
        let join = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks(self.bytes).map(join).collect()
    }
}
