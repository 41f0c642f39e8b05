//! Random accesses to private arrays, structures and unions, a constant table and global bytes.

use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;

use super::flow::Values;
use super::integer::Integer;
use super::values::{Variables, pick};

/// An element's type, and how many there are.
type Array = (Integer, usize);

/// The members of the union `overlay`, which all cover the same 16 bytes.
const OVERLAY: [(&str, usize); 4] = [("longs", 2), ("ints", 4), ("shorts", 8), ("bytes", 16)];
const RECORDS: usize = 3;

/// The arrays `array0` and up; `records`, `lone` and the pointer `chosen` to one of those; and
/// `overlay`.
pub struct Memory {
    /// Starts the names that are outside the kernel.
    prefix: String,
    arrays: Vec<Array>,
    fields: Vec<Array>,
    packed: bool,
    table: (Integer, Vec<u64>),
    scalars: Rc<Variables>,
}

impl Memory {
    pub fn new(random: &mut SmallRng, prefix: &str, scalars: Rc<Variables>) -> Self {
        let mut arrays = |most: usize, lengths: &[usize]| {
            let count = random.random_range(1..=most);
            (0..count).map(|_| (Integer::random(random), pick(random, lengths))).collect()
        };
        Self {
            prefix: prefix.into(),
            arrays: arrays(3, &[2, 3, 7, 17, 70]),
            fields: arrays(5, &[1, 1, 1, 2, 5]),
            packed: random.random_bool(0.4),
            table: (Integer::random(random), (0..11).map(|_| random.random()).collect()),
            scalars,
        }
    }

    /// The structure, functions that take it by value and by address, and the table.
    pub fn definitions(&self) -> String {
        let (prefix, (kind, values)) = (&self.prefix, &self.table);
        let packing = if self.packed { "__attribute__((packed)) " } else { "" };
        let fields = self.each_field(|i, (kind, length)| format!("{kind} f{i}[{length}]; "));
        let stir = self.each_field(|i, (_, length)| format!("x += it.f{i}[x % {length}] ^= x; "));
        let fold = self.each_field(|i, (_, length)| {
            format!("for (int i = 0; i < {length}; i++) FOLD(it->f{i}[i]) ")
        });
        let values: String = values.iter().map(|value| format!("({kind}){value}ul, ")).collect();
        format!(
            "typedef struct {packing}{{ {fields}}} {prefix}_record;\n\
             static __attribute__((noinline)) {prefix}_record \
             {prefix}_stir({prefix}_record it, ulong x) {{ {stir}return it; }}\n\
             static uint {prefix}_fold(const {prefix}_record *it, uint v0) {{ {fold}return v0; }}\n\
             constant {kind} {prefix}_table[] = {{{values}}};\n"
        )
    }

    fn each_field(&self, text: impl Fn(usize, Array) -> String) -> String {
        self.fields.iter().enumerate().map(|(i, &field)| text(i, field)).collect()
    }

    /// A constant, uniform or per-lane number below `limit`.
    fn index(&self, random: &mut SmallRng, limit: usize) -> String {
        match random.random_range(0..4) {
            0 => random.random_range(0..limit).to_string(),
            kind => format!("(uint){} % {limit}", self.scalars.expression(random, 0, kind == 1)),
        }
    }

    fn record(&self, random: &mut SmallRng) -> String {
        match random.random_range(0..4) {
            0 => "lone".into(),
            1 => "(*chosen)".into(),
            _ => format!("records[{}]", self.index(random, RECORDS)),
        }
    }

    /// An integer that can be assigned to.
    fn place(&self, random: &mut SmallRng) -> String {
        let (array, length) = match random.random_range(0..8) {
            0..3 => {
                let i = random.random_range(0..self.arrays.len());
                (format!("array{i}"), self.arrays[i].1)
            }
            3..6 => {
                let i = random.random_range(0..self.fields.len());
                (format!("{}.f{i}", self.record(random)), self.fields[i].1)
            }
            6 => {
                let (member, length) = pick(random, &OVERLAY);
                (format!("overlay.{member}"), length)
            }
            _ => ("((volatile global uchar *)trace)".into(), 4),
        };
        format!("{array}[{}]", self.index(random, length))
    }
}

impl Values for Memory {
    fn declarations(&self) -> String {
        let prefix = &self.prefix;
        let declare = |(i, (kind, length)): (usize, &Array)| match i {
            0 => format!(
                "{kind} array0[{length}];\n\
                 for (uint i = 0; i < {length}; i++) array0[i] = (a + i) * 0x9e3779b97f4a7c15ul;\n"
            ),
            1 => format!("{kind} array1[{length}] = {{b, a}};\n"),
            _ => format!("{kind} array{i}[{length}] = {{3, 100}};\n"),
        };
        let arrays: String = self.arrays.iter().enumerate().map(declare).collect();
        format!(
            "{arrays}{prefix}_record records[{RECORDS}] = {{{{{{a}}}}, {{{{b}}}}}}, \
             lone = {prefix}_stir(records[0], b), *chosen = &lone;\n\
             union {{ ulong longs[2]; int ints[4]; ushort shorts[8]; signed char bytes[16]; }} \
             overlay = {{{{a * 0x123456789ul, b}}}};\n"
        )
    }

    fn assignment(&self, random: &mut SmallRng) -> String {
        let prefix = &self.prefix;
        let value = self.scalars.expression(random, 1, false);
        let [to, from] = [(); 2].map(|()| self.place(random));
        let [record, other] = [(); 2].map(|()| self.record(random));
        match random.random_range(0..12) {
            0 => format!("{record} = {other};\n"),
            1 => format!("{record} = {prefix}_stir({other}, {value});\n"),
            2 => format!("chosen = {value} & 2 ? &{record} : &{other};\n"),
            3 => format!("{to} ^= {prefix}_table[{}];\n", self.index(random, self.table.1.len())),
            4 | 5 => format!("{to} = {value};\n"),
            6 | 7 => format!("{to} = (ulong){from} * 3 + {value};\n"),
            8 => format!("{to} ^= {from};\n"),
            _ => format!("{} ^= {from};\n", pick(random, &["m1", "m2", "v3"])),
        }
    }

    fn fold(&self) -> String {
        let prefix = &self.prefix;
        let fold = |(i, (_, length)): (usize, &Array)| {
            format!("for (int i = 0; i < {length}; i++) FOLD(array{i}[i])\n")
        };
        let arrays: String = self.arrays.iter().enumerate().map(fold).collect();
        format!(
            "{arrays}for (int i = 0; i < {RECORDS}; i++) v0 = {prefix}_fold(records + i, v0);\n\
             v0 = {prefix}_fold(&lone, {prefix}_fold(chosen, v0));\n\
             FOLD(overlay.longs[0]) FOLD(overlay.longs[1])\n"
        )
    }
}
