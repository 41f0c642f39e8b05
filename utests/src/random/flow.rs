//! Random control flow, as portable kernels that always end.
//!
//! The variables `v0` to `v3` start from the per-lane argument, and `u0` to `u2` from the uniform
//! one. A `u` is computed only from others, so it diverges only through control flow.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::values::Variables;

const DECLARATIONS: &str = "uint v0 = a, v1 = a >> 5, v2 = a * 7, v3 = a ^ b;\n\
                            uint u0 = b, u1 = b >> 7, u2 = b * 5;\n";
const RESULT: &str = "return v0 + 3 * v1 + 5 * v2 + 7 * v3 + 11 * u0 + 13 * u1 + 17 * u2;\n";

/// Variables beside the `u`s and `v`s, and statements on them.
pub trait Values {
    fn declarations(&self) -> String;
    fn assignment(&self, random: &mut SmallRng) -> String;
    /// Folds every variable into `v0`.
    fn fold(&self) -> String;
}

pub fn kernel(name: &str, seed: u64, body: impl FnOnce(&mut Writer) -> String) -> String {
    let uniform_share = [0.2, 0.5, 0.85][seed as usize % 3];
    let random = SmallRng::seed_from_u64(seed);
    let body = body(&mut Writer { random, uniform_share, mixed: None });
    format!("PORTABLE_ONCE({name}) {{\n{DECLARATIONS}{body}{RESULT}}}\n\n")
}

pub struct Writer {
    pub random: SmallRng,
    /// How often a variable is chosen among the uniform ones.
    uniform_share: f64,
    mixed: Option<Box<dyn Values>>,
}

impl Writer {
    /// Arithmetic on up to enough variables to spill.
    pub fn mixed(&mut self) -> String {
        let variables = self.variables();
        self.flow_around(variables)
    }

    pub fn variables(&mut self) -> Variables {
        let count = [4, 9, 30, 60, 140][self.below(5) as usize];
        Variables::new(&mut self.random, count)
    }

    /// Either kind of flow, with statements on these values.
    pub fn flow_around(&mut self, values: impl Values + 'static) -> String {
        let (start, end) = (values.declarations(), values.fold());
        self.mixed = Some(Box::new(values));
        let flow = if self.random.random() { self.compound(3, false) } else { self.graph() };
        start + &flow + &end
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.random.random_range(0..limit)
    }

    fn variable_among(&mut self, uniform: bool) -> String {
        if uniform { format!("u{}", self.below(3)) } else { format!("v{}", self.below(4)) }
    }

    fn variable(&mut self) -> String {
        let uniform = self.random.random_bool(self.uniform_share);
        self.variable_among(uniform)
    }

    fn bits(&mut self, mask: u32) -> String {
        format!("({} >> {} & {mask})", self.variable(), self.below(12))
    }

    fn condition(&mut self) -> String {
        match self.below(6) {
            0 => format!("({} && {})", self.bits(3), self.bits(1)),
            1 => format!("({} == 0 || {} == 1)", self.bits(3), self.bits(3)),
            2 => format!("{} < {}", self.bits(15), self.bits(15)),
            3 => format!("{} == 0", self.bits(3)),
            _ => self.bits(1),
        }
    }

    fn simple(&mut self) -> String {
        let mixed = self.mixed.as_ref().map(|variables| variables.assignment(&mut self.random));
        mixed.unwrap_or_default() + &self.word_statement()
    }

    fn word_statement(&mut self) -> String {
        let uniform = self.random.random_bool(0.4);
        let (target, other) = (self.variable_among(uniform), self.variable_among(uniform));
        let source = if uniform { self.variable_among(true) } else { self.variable() };
        let constant = self.below(1000);
        match self.below(7) {
            0 | 1 => format!("NOTE({source});\n"),
            2 => format!("{{ uint held = {target}; {target} = {other}; {other} = held; }}\n"),
            3 => format!("{target} = {constant};\n"),
            _ => {
                let operator = ["+", "-", "^"].choose(&mut self.random).unwrap_or(&"+");
                format!("{target} = {target} * 9 {operator} ({source} >> 3) + {constant};\n")
            }
        }
    }

    fn block(&mut self, depth: u32, in_loop: bool) -> String {
        let statement = |_| match self.below(10) {
            0..4 if depth > 0 => self.compound(depth - 1, in_loop),
            4 | 5 if in_loop => {
                let jump = if self.random.random() { "break" } else { "continue" };
                format!("if ({}) {{\n{}{jump};\n}}\n", self.condition(), self.simple())
            }
            6 if depth == 1 => format!("if ({} == 0) {RESULT}", self.bits(7)),
            _ => self.simple(),
        };
        format!("{{\n{}}}\n", (0..2 + depth % 2).map(statement).collect::<String>())
    }

    fn compound(&mut self, depth: u32, in_loop: bool) -> String {
        let (test, counter) = (self.condition(), format!("i{depth}"));
        match self.below(7) {
            0 => format!("if ({test}) {}", self.block(depth, in_loop)),
            1 | 2 => {
                let (then, otherwise) = (self.block(depth, in_loop), self.block(depth, in_loop));
                format!("if ({test}) {then}else {otherwise}")
            }
            3 | 4 => {
                let (trips, body) = (self.bits(3), self.block(depth, true));
                format!("for (uint {counter} = {trips}; {counter}; {counter}--) {body}")
            }
            5 => {
                let body = self.block(depth, true);
                format!("{{ uint {counter} = 0; do {body}while (++{counter} < 4 && {test}); }}\n")
            }
            _ => {
                let selector = self.bits(3);
                let arm = |label: &str| {
                    let end = if self.random.random() { "break;\n" } else { "" };
                    format!("{label}: {}{end}", self.block(depth / 2, in_loop))
                };
                let arms = ["case 2", "default", "case 0"].map(arm).concat();
                format!("switch ({selector}) {{\n{arms}}}\n")
            }
        }
    }

    pub fn nests(&mut self) -> String {
        (0..3).map(|_| self.compound(3, false)).collect()
    }

    /// Blocks joined by arbitrary jumps. Each backward jump is taken at most three times.
    pub fn graph(&mut self) -> String {
        let blocks = 4 + self.below(10);
        let mut text: String = (0..blocks).map(|i| format!("uint taken{i} = 0;\n")).collect();
        for block in 0..blocks {
            text += &format!("block{block}:\n{}{}", self.simple(), self.simple());
            if self.below(3) == 0 {
                let (test, target) = (self.condition(), self.below(block + 1));
                text += &format!("if ({test} && taken{block}++ < 3) goto block{target};\n");
            }
            for _ in 0..self.below(3) {
                let target = block + 1 + self.below((blocks - block).min(5));
                text += &format!("if ({}) goto block{target};\n", self.condition());
            }
        }
        text + &format!("block{blocks}:\n")
    }
}
