//! Random arithmetic on floats and doubles, with only the operations that are correctly rounded.
//!
//! Each assignment averages old values and adds less than 2^32, so nothing overflows or leaves a
//! `long`'s range, and then adds a constant, so nothing is denormal.

use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;

use super::flow::Values;
use super::values::{Variables, pick};

/// The variables `r0` and up, of which every third stays uniform.
pub struct Reals {
    types: Vec<&'static str>,
    scalars: Rc<Variables>,
}

impl Reals {
    pub fn new(random: &mut SmallRng, has_doubles: bool, scalars: Rc<Variables>) -> Self {
        let wide = if has_doubles { "double" } else { "float" };
        let count = pick(random, &[2, 5, 12, 40]);
        Self { types: (0..count).map(|_| pick(random, &["float", wide, wide])).collect(), scalars }
    }
}

impl Values for Reals {
    fn declarations(&self) -> String {
        let declare = |(i, kind)| {
            let seed = if i % 3 == 0 { "b" } else { "a" };
            format!("{kind} r{i} = ({kind})(int)({seed} * {}) * 0.3f;\n", 2 * i + 1)
        };
        self.types.iter().enumerate().map(declare).collect()
    }

    fn assignment(&self, random: &mut SmallRng) -> String {
        let target = random.random_range(0..self.types.len());
        let (kind, uniform) = (self.types[target], target % 3 == 0);
        let [x, y] = [(); 2].map(|()| {
            let index = random.random_range(0..self.types.len());
            format!("({kind})r{}", if uniform { index / 3 * 3 } else { index })
        });
        let integer = self.scalars.expression(random, 1, uniform);
        let value = match random.random_range(0..8) {
            0 => format!("{x} - ({kind}){integer} * 0x1p-33f"),
            1 => format!("({kind})({}){integer} - {x}", pick(random, &["int", "uint", "short"])),
            2 => format!("{x} {} {y} ? -{x} : {y}", pick(random, &["<", ">=", "!="])),
            3 => format!("{integer} & 4 ? {x} : {y}"),
            4 => format!("({kind})(long){x} - {y}"),
            5 if kind == "double" => format!("{x} / (({integer} & 0xff) + 1)"),
            5 | 6 => format!("{x} * 0.7f + {y}"),
            _ => return format!("{} ^= (long)({x} * 16);\n", if uniform { "u1" } else { "v2" }),
        };
        format!("r{target} = r{target} * 0.5f + ({value}) * 0.25f + 0.3f;\n")
    }

    /// The scale brings out the last bits of all but the smallest values.
    fn fold(&self) -> String {
        (0..self.types.len()).map(|i| format!("FOLD((long)(r{i} * 0x1p28f))\n")).collect()
    }
}
