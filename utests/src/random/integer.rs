//! OpenCL's integer types.

use std::fmt;

use rand::Rng;
use rand::rngs::SmallRng;

#[derive(Clone, Copy, PartialEq)]
pub struct Integer {
    pub bits: usize,
    pub signed: bool,
}

impl Integer {
    pub fn random(random: &mut SmallRng) -> Self {
        Self { bits: 8 << random.random_range(0..4), signed: random.random() }
    }

    pub fn unsigned(self) -> Self {
        Self { signed: false, ..self }
    }

    /// OpenCL's name for a vector of this type.
    pub fn vector(self, width: usize) -> String {
        format!("{self}{width}")
    }

    /// The least and the greatest value, as two arguments for the host.
    pub fn limits(self) -> String {
        let high = u64::MAX >> (64 - self.bits + usize::from(self.signed));
        if self.signed { format!("-{high}l - 1, {high}l") } else { format!("0, {high}ul") }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        write!(formatter, "{}{name}", if self.signed { "" } else { "u" })
    }
}
