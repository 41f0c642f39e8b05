//! A quick way through `mul` and `mach` on dwords, by which Gen7 and Gen11 multiply.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Arf, Instruction, Opcode, Place, Source};

use super::operand::{extend, store};
use super::{Context, channels};
use crate::eu::registers::Registers;

/// The channels of dwords that the accumulator holds.
const LANES: usize = 8;

impl Context<'_> {
    /// A source's values, if it is direct, evenly strided and has no modifier.
    fn factors(&self, source: &Source) -> Option<[i64; LANES]> {
        let ty = source.ty();
        if ty.is_float() || ty.is_packed_vector() || ty.bytes() > 4 {
            return None;
        }
        let register = match source {
            Source::Immediate(immediate) => {
                return Some([extend(ty, immediate.bits) as i64; LANES]);
            }
            Source::Register(register) => register,
        };
        if !matches!(register.place, Place::Grf { .. }) || register.negate || register.absolute {
            return None;
        }
        let size = self.instruction.exec_size;
        let step = usize::from(register.region.stride(size)?) * ty.bytes();
        let last = self.source(register, usize::from(size) - 1).ok()?;
        let first = last - step * (usize::from(size) - 1);
        let read = |offset| extend(ty, self.registers.read(offset, ty.bytes())) as i64;
        Some(std::array::from_fn(|channel| read(last.min(first + channel * step))))
    }
}

/// Does what [`super::execute`] would, or else nothing.
pub fn execute(
    registers: &mut Registers,
    generation: Generation,
    instruction: &Instruction,
    mask: u32,
) -> Option<()> {
    let Instruction { opcode, dst, acc_write, exec_size, .. } = *instruction;
    let is_high = opcode == Opcode::Mach;
    let is_plain = !instruction.saturate && instruction.condition.is_none() && !instruction.align16;
    let is_dwords = dst.ty.bytes() == 4 && !dst.ty.is_float() && usize::from(exec_size) <= LANES;
    let is_stored = matches!(dst.place, Place::Grf { .. }) || dst.place.is_arf(Arf::Accumulator);
    let is_direct = (is_stored || dst.place.is_null()) && dst.write_mask == 0xf;
    if !(is_high || opcode == Opcode::Mul && !acc_write) || !is_plain || !is_dwords || !is_direct {
        return None;
    }
    let context = Context::new(registers, generation, instruction);
    let (ty, last) = (context.ty, usize::from(exec_size) - 1);
    let [first, second] = context.sources else { return None };
    let (a, b) = (context.factors(first)?, context.factors(second)?);
    let start = context.destination(0).ok()?;
    let step = (context.destination(last).ok()? - start).checked_div(last).unwrap_or(0);
    let accumulator =
        context.implicit_accumulator(last).ok().filter(|_| ty.bytes() == 4)? - 4 * last;
    let low: [i64; LANES] = std::array::from_fn(|channel| {
        context.wide_accumulator(accumulator + 4 * channel.min(last)) as i64
    });
    let is_narrow = generation < Generation::Gen8 && second.ty().bytes() == 4;
    let is_signed = first.ty().is_signed_integer() || second.ty().is_signed_integer();
    let gives_low = generation >= Generation::Gen11 && !acc_write;
    for channel in channels(mask) {
        let (a, b) = (a[channel], b[channel]);
        let product = match is_high {
            true => low[channel].wrapping_add(a.wrapping_mul(b & !0xffff)),
            false => a.wrapping_mul(if is_narrow { b & 0xffff } else { b }),
        };
        let value = match is_signed {
            _ if !is_high || gives_low => product,
            true => product >> 32,
            false => (product as u64 >> 32) as i64,
        };
        if acc_write {
            store(registers, accumulator + 4 * channel, ty, product as u64, product.into());
        }
        store(registers, start + step * channel, dst.ty, value as u64, value.into());
    }
    Some(())
}
