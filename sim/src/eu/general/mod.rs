//! Arithmetic, one channel at a time, for any operands and modes.
//!
//! Opcodes follow IVB PRM vol. 4 part 3, chapter 6.

mod dependence;
mod float;
mod integer;
pub(super) mod multiply;
mod operand;
mod rounding;

use std::cmp::Ordering;

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Condition, GRF_BYTES, Instruction, Opcode, Source, Type};
pub(super) use dependence::{Channels, Elements, plain_operands, spread};
pub(super) use operand::extend;
use rounding::Format;

use super::Error;
use super::registers::Registers;

#[derive(Clone, Copy, Debug)]
enum Value {
    Integer(i128),
    /// Every half and single is also a double.
    Float(f64),
    /// Bits for the destination as they are.
    Raw(u64),
}

/// What one channel computes.
#[derive(Clone, Copy)]
struct Outcome {
    value: Value,
    /// For the accumulator, if not the value.
    accumulated: Option<i128>,
    /// For the flag, if not the condition applied to the value.
    flag: Option<bool>,
    /// For the register after the destination.
    remainder: Option<i128>,
    /// For the macro accumulator.
    exponent: i32,
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self { value, accumulated: None, flag: None, remainder: None, exponent: 0 }
    }
}

impl Outcome {
    fn of_comparison(holds: bool) -> Self {
        Self { flag: Some(holds), ..Value::Raw(if holds { u64::MAX } else { 0 }).into() }
    }
}

/// An instruction about to run.
struct Context<'a> {
    registers: &'a Registers,
    generation: Generation,
    instruction: &'a Instruction,
    sources: &'a [Source],
    /// The type that it computes in.
    ty: Type,
}

/// Whether a condition holds between two values that compare so; `None` is unordered.
pub(super) fn holds(condition: Condition, order: Option<Ordering>) -> Result<bool, Error> {
    Ok(match condition {
        Condition::Eq => order == Some(Ordering::Equal),
        Condition::Ne => order != Some(Ordering::Equal),
        Condition::Gt => order.is_some_and(Ordering::is_gt),
        Condition::Ge => order.is_some_and(Ordering::is_ge),
        Condition::Lt => order.is_some_and(Ordering::is_lt),
        Condition::Le => order.is_some_and(Ordering::is_le),
        Condition::Unordered => order.is_none(),
        Condition::Overflow => return Err(Error::Unsupported("the overflow condition")),
    })
}

pub(super) fn channels(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let channel = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        channel
    })
}

/// Runs the channels in `mask`. `passing` is the predicate, which `sel` chooses by.
pub(super) fn execute(
    registers: &mut Registers,
    generation: Generation,
    instruction: &Instruction,
    mask: u32,
    passing: u32,
) -> Result<(), Error> {
    let context = Context::new(registers, generation, instruction);
    let (ty, mask) = (context.ty, mask & context.channels());
    let is_plain = instruction.predicate.is_none() && instruction.src[1].register().is_none();
    if instruction.opcode == Opcode::Smov && !is_plain {
        return Err(Error::Unsupported("`smov` with a predicate, or a mask in a register"));
    }
    // Every source is read before anything is written.
    let mut results = smallvec::SmallVec::<[_; 16]>::new();
    for channel in channels(mask) {
        let outcome = context.compute(channel, passing >> channel & 1 != 0)?;
        let places = (context.destination(channel)?, context.implicit_accumulator(channel));
        results.push((channel, outcome, context.convert(outcome.value), places));
    }
    let Instruction { dst, condition, .. } = *instruction;
    let mut flags = 0;
    for (channel, outcome, bits, (offset, accumulator)) in results {
        let whole = match outcome.value {
            Value::Integer(value) if !instruction.saturate => value,
            _ => operand::extend(dst.ty, bits),
        };
        if instruction.acc_write {
            match outcome.value {
                Value::Float(value) => {
                    operand::store(registers, accumulator?, ty, Format(ty).encode(value), 0)
                }
                _ => {
                    let whole = outcome.accumulated.unwrap_or(whole);
                    operand::store(registers, accumulator?, ty, whole as u64, whole);
                }
            }
        }
        operand::store(registers, offset, dst.ty, bits, whole);
        if spoils_gaps(generation, instruction) {
            registers.write(offset + 4, 4, !bits);
        }
        if let Some(remainder) = outcome.remainder {
            registers.write(offset + GRF_BYTES, dst.ty.bytes(), remainder as u64);
        }
        if let Some(extension) = dst.extension {
            registers.macro_exponents[usize::from(extension)][channel] = outcome.exponent;
        }
        // A condition sees the result as the destination holds it.
        let flag = match (outcome.flag, condition) {
            (Some(flag), _) => flag,
            (None, Some(condition)) if dst.ty.is_float() => {
                holds(condition, Format(dst.ty).decode(bits).partial_cmp(&0.0))?
            }
            (None, Some(condition)) => {
                holds(condition, Some(operand::extend(dst.ty, bits).cmp(&0)))?
            }
            (None, None) => false,
        };
        flags |= u32::from(flag) << channel;
    }
    if writes_flag(instruction) {
        registers.update_flag(instruction.flag, instruction.channel_offset, mask, flags);
    }
    Ok(())
}

pub(super) fn writes_flag(instruction: &Instruction) -> bool {
    let Instruction { opcode, condition, .. } = *instruction;
    let reports_early_out = opcode == Opcode::Math && instruction.is_macro();
    reports_early_out || condition.is_some() && !matches!(opcode, Opcode::Sel | Opcode::Csel)
}

/// Ivy Bridge writes junk after each dword that it converts a double to (Mesa's
/// `elk_fs_generator.cpp`).
pub(super) fn spoils_gaps(generation: Generation, instruction: &Instruction) -> bool {
    generation == Generation::Gen7
        && instruction.dst.ty.bytes() == 4
        && instruction.execution_type() == Type::DF
}

impl<'a> Context<'a> {
    fn new(registers: &'a Registers, generation: Generation, instruction: &'a Instruction) -> Self {
        let (sources, ty) = (instruction.sources(), instruction.execution_type());
        Self { registers, generation, instruction, sources, ty }
    }

    /// The source that `csel` takes.
    fn chosen_by_third(&self, channel: usize) -> Result<usize, Error> {
        let order = if self.ty.is_float() {
            self.float(2, channel)?.partial_cmp(&0.0)
        } else {
            Some(self.integer(2, channel)?.cmp(&0))
        };
        Ok(usize::from(!holds(self.condition()?, order)?))
    }

    fn compute(&self, channel: usize, passes: bool) -> Result<Outcome, Error> {
        let Instruction { opcode, condition, dst, saturate, .. } = *self.instruction;
        let chosen = match opcode {
            Opcode::Mov | Opcode::Movi | Opcode::Smov | Opcode::Dim => 0,
            Opcode::Sel if condition.is_none() => usize::from(!passes),
            Opcode::Csel => self.chosen_by_third(channel)?,
            Opcode::F16to32 => {
                return Ok(Value::Float(Format(Type::HF).decode(self.bits(0, channel)?)).into());
            }
            Opcode::F32to16 => {
                let half = self.convert_float(self.unflushed(0, channel)?, Type::HF);
                return Ok(Value::Raw(half).into());
            }
            _ if self.ty.is_float() => return self.compute_float(channel),
            _ => return self.compute_integer(channel),
        };
        let source = self.sources[chosen];
        let modified = saturate
            || source.register().is_some_and(|register| register.negate || register.absolute);
        // Neither a raw move nor a conversion flushes denormals (section 2.3, "Floating Point Modes").
        let value = match source.ty() {
            ty if !ty.is_float() => Value::Integer(self.integer(chosen, channel)?),
            ty if ty != dst.ty => Value::Float(self.unflushed(chosen, channel)?),
            _ if modified => Value::Float(self.float(chosen, channel)?),
            _ => Value::Raw(self.bits(chosen, channel)?),
        };
        Ok(value.into())
    }

    fn condition(&self) -> Result<Condition, Error> {
        self.instruction.condition.ok_or(Error::Unsupported("this opcode without a condition"))
    }

    /// The destination's bits for a result (section 2.4, "Type Conversion").
    fn convert(&self, value: Value) -> u64 {
        let (ty, saturate) = (self.instruction.dst.ty, self.instruction.saturate);
        let bits = 8 * ty.bytes() as u32 - u32::from(ty.is_signed_integer());
        let (lowest, highest) =
            (if ty.is_signed_integer() { -1 << bits } else { 0 }, (1_i128 << bits) - 1);
        match value {
            Value::Raw(bits) => bits,
            Value::Integer(value) if ty.is_float() => {
                let value = if saturate { value.clamp(0, 1) } else { value };
                Format(ty).round_integer(value, self.registers.control())
            }
            Value::Integer(value) if saturate => value.clamp(lowest, highest) as u64,
            Value::Integer(value) => value as u64,
            Value::Float(value) if ty.is_float() => self.convert_float(value, ty),
            Value::Float(value) => (value as i128).clamp(lowest, highest) as u64,
        }
    }

    fn convert_float(&self, value: f64, ty: Type) -> u64 {
        let value = match self.instruction.saturate {
            true if value > 0.0 => value.min(1.0),
            true => 0.0,
            false => value,
        };
        Format(ty).round(value, self.registers.control())
    }
}
