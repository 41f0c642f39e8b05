//! The instruction set of the execution units, from Gen7 to Gen11.

mod compaction;
mod decode;
mod doubles;
mod encode;
mod field;
#[cfg(feature = "iga")]
pub mod iga;
mod instruction;
mod listing;
pub mod message;
mod opcode;
mod operand;
mod validate;

pub use compaction::compact;
pub use decode::{decode, disassemble};
pub use encode::{assemble, encode};
pub use instruction::{
    Condition, Descriptor, Detail, Flag, Instruction, Predicate, PredicateControl, Send,
    ThreadControl,
};
pub use listing::listing;
pub use opcode::{MathFunction, Opcode};
pub use operand::{Arf, Destination, Immediate, Place, Region, Register, Source, Swizzle, Type};
pub use validate::{Violation, rule_names, validate, validate_after};

use crate::chip::Generation;

/// Bytes in a general register.
pub const GRF_BYTES: usize = 32;
/// General registers in a thread.
pub const GRF_COUNT: usize = 128;

/// Whether a forward `goto` takes the channels that pass its predicate. Before Gen11 it takes those
/// that fail (IGC's `HWCaps.inc`, `gotoJumpOnTrue`). A backward one always takes those that pass.
pub fn goto_jumps_on_true(generation: Generation) -> bool {
    generation >= Generation::Gen11
}

/// The bytes in one unit of a jump distance, as an instruction or a register holds it.
pub fn jump_unit(generation: Generation, opcode: Opcode) -> u32 {
    field::jip(generation, opcode).1.unsigned_abs()
}

/// The farthest that a branch can go either way, in bytes. Ivy Bridge uses only 16 bits of a `jmpi`'s
/// distance too (IVB PRM volume 4 part 3, 6.34).
pub fn jump_reach(generation: Generation, opcode: Opcode) -> u32 {
    match jump_unit(generation, opcode) {
        1 => i32::MAX.cast_unsigned(),
        // A `jmpi` counts from the next instruction.
        unit => i16::MAX as u32 * unit - 16,
    }
}

/// Why an instruction has no encoding, or why bits are no instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{value} does not fit the {field} field")]
    Overflow { field: &'static str, value: i64 },
    #[error("{value:#x} is a reserved value of the {field} field")]
    Reserved { field: &'static str, value: u32 },
    #[error("this generation cannot encode {0}")]
    Unencodable(String),
    #[error("the code ends inside an instruction")]
    Truncated,
}

/// An error, and the byte offset of the instruction that has it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at offset {offset:#x}: {error}")]
pub struct ErrorAt {
    pub offset: usize,
    pub error: Error,
}
