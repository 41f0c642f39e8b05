//! Random arithmetic on variables of every integer type, with no undefined behaviour.

use rand::Rng;
use rand::rngs::SmallRng;

use super::flow::Values;

const TYPES: [&str; 8] =
    ["signed char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const CONSTANTS: [&str; 8] =
    ["0", "1", "-1", "255", "32768", "0x80000000u", "0x100000001ul", "-7000000000l"];

/// The variables `m0` and up, of which every third stays uniform, and the array `table`.
pub struct Variables(Vec<&'static str>);

pub fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

impl Values for Variables {
    fn declarations(&self) -> String {
        let declare = |(i, kind)| {
            let seed = if i % 3 == 0 { "b" } else { "a" };
            format!("{kind} m{i} = ({seed} + {i}) * 0x9e3779b97f4a7c15ul >> {};\n", i % 9)
        };
        self.0.iter().enumerate().map(declare).collect::<String>() + "ushort table[4] = {a, b};\n"
    }

    fn fold(&self) -> String {
        let fold = |i| format!("v0 = v0 * 31 + (uint)m{i} + (uint)((ulong)m{i} >> 32);\n");
        (0..self.0.len()).map(fold).collect::<String>() + "v0 += table[v0 & 3];\n"
    }

    fn assignment(&self, random: &mut SmallRng) -> String {
        let target = random.random_range(0..self.0.len());
        let uniform = target % 3 == 0;
        let value = self.expression(random, 2, uniform);
        match random.random_range(0..8) {
            0 => format!("table[m{target} & 3] = {value};\n"),
            1 => format!("{} ^= {value};\n", if uniform { "u0" } else { "v1" }),
            2 => format!("m{target} = {value};\n"),
            _ => format!("m{target} ^= {value};\n"),
        }
    }
}

impl Variables {
    pub fn new(random: &mut SmallRng, count: usize) -> Self {
        Self((0..count).map(|_| pick(random, &TYPES)).collect())
    }

    pub fn expression(&self, random: &mut SmallRng, depth: u32, uniform: bool) -> String {
        if depth == 0 {
            let index = random.random_range(0..self.0.len());
            return match random.random_range(0..10) {
                0 => format!("({})", pick(random, &CONSTANTS)),
                1 if !uniform => format!("table[m{index} & 3]"),
                _ => format!("m{}", if uniform { index / 3 * 3 } else { index }),
            };
        }
        let [x, y, z] =
            [depth - 1, depth - 1, 0].map(|depth| self.expression(random, depth, uniform));
        let (kind, wraps) = (pick(random, &TYPES), pick(random, &["uint", "ulong"]));
        let count = if wraps == "uint" { 31 } else { 63 };
        let text = match random.random_range(0..14) {
            0..4 => format!("({wraps}){x} {} ({wraps}){y}", pick(random, &["+", "-", "*"])),
            4 | 5 => format!("{x} {} {y}", pick(random, &["&", "|", "^", "& ~"])),
            6 => format!("({wraps}){x} {} ({y} & {count})", pick(random, &["<<", ">>"])),
            7 => format!("{x} >> {}", random.random_range(1..32)),
            8 => format!("{x} {} {y} ? {z} : {x}", pick(random, &["<", ">=", "=="])),
            9 => format!("({x} < {z}) - ({y} > {z})"),
            10 => format!("{x} {} (({y} & 0xfff) + 1)", pick(random, &["/", "%"])),
            11 => format!("-({wraps}){x}"),
            12 => format!("(int)((float)(short){x} * (uchar){y} - (signed char){z})"),
            _ => x,
        };
        format!("(({kind})({text}))")
    }
}
