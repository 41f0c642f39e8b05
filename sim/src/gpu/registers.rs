//! The registers that commands read and write, and the commands that compute with them.

use cruller_gen::chip::Generation::{self, *};
use cruller_gen::command::register::*;
use cruller_gen::command::{Math, Predicate, PredicateCombine, PredicateLoad, PredicateTest};
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};

/// Registers that other drivers write and that no result here depends on, with the first and last
/// generation for each. They steer scheduling, cache tuning or the 3D pipeline.
const INERT: [(u32, Generation, Generation); 19] = [
    (INSTPM, Gen7, Gen11),
    (GEN7_L3_CREDITS, Gen7, Gen75),
    (GEN7_L3_READ_ONLY_WAYS, Gen7, Gen75),
    (HSW_SCRATCH1, Gen75, Gen75),
    (HSW_ROW_CHICKEN3, Gen75, Gen75),
    (0x2090, Gen11, Gen11), // 3D_CHICKEN3
    (0x20d8, Gen9, Gen11),  // CS_DEBUG_MODE2
    (0x2248, Gen8, Gen9),   // pre-emption granularity
    (CS_CHICKEN1, Gen9, Gen11),
    (0x7000, Gen8, Gen11), // CACHE_MODE_0
    (0x7004, Gen8, Gen11), // CACHE_MODE_1
    (GT_MODE, Gen8, Gen9),
    (GLK_BARRIER_MODE, Gen9, Gen11),
    (0xb0a4, Gen11, Gen11), // TCCNTLREG
    (0xe18c, Gen11, Gen11), // SAMPLER_MODE
    (0xe194, Gen11, Gen11), // HALF_SLICE_CHICKEN7
    (0xe404, Gen8, Gen9),   // TD_CTL2: thread arbitration
    (0xe48c, Gen11, Gen11), // ROW_CHICKEN4: the same
    (0xe5f4, Gen11, Gen11), // HDC_MODE
];

/// Intel's driver sets a bit here around a kernel that reads an image which it also writes.
const L3SQCREG4: u32 = 0xb118;

/// The registers that only hold what was written, and the state of MI_MATH's arithmetic unit.
#[derive(Default)]
pub struct Registers {
    values: FxHashMap<u32, u32>,
    sources: [u64; 2],
    accumulator: u64,
    carry: bool,
}

fn is_plain(generation: Generation, register: u32) -> bool {
    generation >= Gen75 && GENERAL.contains(&register)
        || (Gen8..=Gen9).contains(&generation) && register == L3SQCREG4
        || DISPATCH_SIZE.contains(&register)
        || (PREDICATE_SOURCES[0]..=PREDICATE_RESULT).contains(&register)
        || DRAW_PARAMETERS.contains(&register)
}

impl Registers {
    pub fn read(&self, generation: Generation, register: u32) -> Result<u32> {
        if !is_plain(generation, register) {
            return Err(Error::Unsupported(format!("reading register {register:#x}")));
        }
        Ok(self.dword(register))
    }

    pub fn write(&mut self, generation: Generation, register: u32, value: u32) -> Result<()> {
        let names_it = |&(inert, first, last): &(u32, _, _)| {
            inert == register && (first..=last).contains(&generation)
        };
        if is_plain(generation, register) {
            self.values.insert(register, value);
        } else if !INERT.iter().any(names_it) {
            return Err(Error::Unsupported(format!("writing register {register:#x}")));
        }
        Ok(())
    }

    pub fn dword(&self, register: u32) -> u32 {
        self.values.get(&register).copied().unwrap_or(0)
    }

    fn qword(&self, register: u32) -> u64 {
        u64::from(self.dword(register + 4)) << 32 | u64::from(self.dword(register))
    }

    fn set_qword(&mut self, register: u32, value: u64) {
        self.values.extend([(register, value as u32), (register + 4, (value >> 32) as u32)]);
    }

    pub fn predicate(&self) -> bool {
        self.dword(PREDICATE_RESULT) & 1 != 0
    }

    /// Source: IVB PRM volume 1 part 3, 1.2.26.
    pub fn set_predicate(&mut self, command: Predicate) {
        let [first, second] = PREDICATE_SOURCES.map(|register| self.qword(register));
        let delta = first.wrapping_sub(second);
        let outcome = match command.test {
            PredicateTest::True => true,
            PredicateTest::False => false,
            PredicateTest::SourcesEqual => {
                self.set_qword(PREDICATE_DATA, delta);
                delta == 0
            }
            PredicateTest::DeltasEqual => delta == self.qword(PREDICATE_DATA),
        };
        let combined = match command.combine {
            PredicateCombine::Set => outcome,
            PredicateCombine::And => outcome & self.predicate(),
            PredicateCombine::Or => outcome | self.predicate(),
            PredicateCombine::Xor => outcome ^ self.predicate(),
        };
        if command.load != PredicateLoad::Keep {
            let result = combined ^ (command.load == PredicateLoad::LoadInverse);
            self.values.insert(PREDICATE_RESULT, result.into());
        }
    }

    /// Sources: Mesa's `genxml` for the codes, and its `mi_builder.h` for the flags' values.
    pub fn compute(&mut self, math: Math) -> Result<()> {
        const LOAD: u32 = 0x80;
        const LOAD_ZERO: u32 = 0x81;
        const ADD: u32 = 0x100;
        const SUBTRACT: u32 = 0x101;
        const AND: u32 = 0x102;
        const OR: u32 = 0x103;
        const XOR: u32 = 0x104;
        const STORE: u32 = 0x180;
        const SOURCE_A: u32 = 0x20;
        const SOURCE_B: u32 = 0x21;
        const ACCUMULATOR: u32 = 0x31;
        const ZERO_FLAG: u32 = 0x32;
        const CARRY_FLAG: u32 = 0x33;

        let spread = |flag: bool| u64::from(flag).wrapping_neg();
        let inversion = spread(math.invert);
        let general = |number: u32| GENERAL.start + 8 * number;
        let source = math.first.wrapping_sub(SOURCE_A) as usize;
        let [a, b] = self.sources;
        match (math.operation, math.first, math.second) {
            (0, ..) => {}
            (LOAD, SOURCE_A | SOURCE_B, number @ 0..16) => {
                self.sources[source] = self.qword(general(number)) ^ inversion
            }
            (LOAD_ZERO, SOURCE_A | SOURCE_B, _) => self.sources[source] = inversion,
            (ADD, ..) => (self.accumulator, self.carry) = a.overflowing_add(b),
            (SUBTRACT, ..) => (self.accumulator, self.carry) = a.overflowing_sub(b),
            (AND, ..) => self.accumulator = a & b,
            (OR, ..) => self.accumulator = a | b,
            (XOR, ..) => self.accumulator = a ^ b,
            (STORE, number @ 0..16, from @ ACCUMULATOR..=CARRY_FLAG) => {
                let value = match from {
                    ACCUMULATOR => self.accumulator,
                    ZERO_FLAG => spread(self.accumulator == 0),
                    _ => spread(self.carry),
                };
                self.set_qword(general(number), value ^ inversion);
            }
            _ => return Err(Error::Unsupported(format!("{math:x?}"))),
        }
        Ok(())
    }
}
