//! Finding, reading and writing one channel's element of an operand.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Arf, GRF_BYTES, Immediate, Opcode, Place, Region, Register, Source, Type};

use super::Context;
use super::rounding::Format;
use crate::eu::Error;
use crate::eu::registers::{GENERAL_BYTES, Registers, arf, locate};

const ACCUMULATORS: std::ops::Range<usize> =
    arf(Arf::Accumulator)..arf(Arf::Accumulator) + 2 * GRF_BYTES;

/// The integer that the low bits stand for.
pub fn extend(ty: Type, bits: u64) -> i128 {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_signed_integer() {
        ((bits as i64) << unused >> unused).into()
    } else {
        (bits << unused >> unused).into()
    }
}

/// Writes an element; an accumulator also keeps `whole`, the integer before it was narrowed.
pub fn store(registers: &mut Registers, offset: usize, ty: Type, bits: u64, whole: i128) {
    registers.write(offset, ty.bytes(), bits);
    if ACCUMULATORS.contains(&offset) {
        registers.wide_accumulator[(offset - ACCUMULATORS.start) / 2] = whole as i64;
    }
}

/// A channel's element of an immediate, as a word or a single if the immediate is a vector.
fn packed_element(Immediate { ty, bits }: Immediate, channel: usize) -> u64 {
    match ty {
        Type::UV => bits >> (channel % 8 * 4) & 0xf,
        Type::V => ((bits as i64) << (60 - channel % 8 * 4) >> 60) as u64,
        Type::VF => {
            // A sign, three bits of exponent biased by 3, and four of fraction; no denormals.
            let byte = bits >> (channel % 4 * 8) & 0xff;
            let magnitude =
                if byte & 0x7f == 0 { 0 } else { ((byte & 0x7f) << 19) + ((127 - 3) << 23) };
            (byte >> 7) << 31 | magnitude
        }
        _ => bits,
    }
}

impl Context<'_> {
    /// The offset of the element `distance` bytes into an operand, whose address is in the
    /// `row`th word of `a0` after its own if it is indirect.
    fn resolve(&self, place: Place, ty: Type, row: usize, distance: usize) -> Result<usize, Error> {
        let (start, end) = match place {
            Place::Indirect { address, offset } => {
                let word = usize::from(address) + row;
                if word >= if self.generation >= Generation::Gen8 { 16 } else { 8 } {
                    return Err(Error::OutsideRegisters);
                }
                let base = self.registers.read(arf(Arf::Address) + 2 * word, 2) as u16;
                let start = usize::from(base.wrapping_add_signed(offset));
                if start % ty.bytes() != 0 {
                    return Err(Error::Misaligned);
                }
                (start, GENERAL_BYTES)
            }
            _ if place.is_null() => return Ok(locate(place)?.0),
            _ => locate(place)?,
        };
        (start + distance + ty.bytes() <= end)
            .then_some(start + distance)
            .ok_or(Error::OutsideRegisters)
    }

    /// When Ivy Bridge writes two registers, each half of an indirect operand has an address of its
    /// own (IVB PRM volume 4 part 3, 3.3.9). Gives a channel's half, and its place there.
    fn half(&self, place: Place, channel: usize) -> (usize, usize) {
        let (dst, channels) = (self.instruction.dst, usize::from(self.instruction.exec_size));
        let is_split = self.generation == Generation::Gen7
            && matches!(place, Place::Indirect { .. })
            && channels * usize::from(dst.stride) * dst.ty.bytes() > GRF_BYTES;
        if is_split { (channel / (channels / 2), channel % (channels / 2)) } else { (0, channel) }
    }

    pub(super) fn source(&self, register: &Register, channel: usize) -> Result<usize, Error> {
        let Register { place, ty, region, swizzle, .. } = *register;
        let has_one_address = region.vertical.is_some() && region != Region::SCALAR;
        let (half, channel) =
            if has_one_address { self.half(place, channel) } else { (0, channel) };
        let (size, vertical) = (ty.bytes(), usize::from(region.vertical.unwrap_or(0)));
        let distance = if self.instruction.is_macro() {
            channel * size
        } else if !self.instruction.align16 || region == Region::SCALAR {
            region.element(channel) * size
        } else if size == 8 {
            // A swizzle picks dwords out of 16 bytes, whatever the type.
            channel / 2 * vertical.min(2) * size + swizzle.select(channel * 2) * 4
        } else {
            (channel / 4 * vertical + swizzle.select(channel)) * size
        };
        self.resolve(place, ty, half + region.row(channel), distance)
    }

    pub(super) fn destination(&self, channel: usize) -> Result<usize, Error> {
        let dst = self.instruction.dst;
        let (half, channel) = self.half(dst.place, channel);
        self.resolve(dst.place, dst.ty, half, channel * usize::from(dst.stride) * dst.ty.bytes())
    }

    /// The channels that the Align16 write mask, or the immediate of `smov`, lets through.
    pub(super) fn channels(&self) -> u32 {
        if let (Opcode::Smov, Source::Immediate(chosen)) =
            (self.instruction.opcode, self.instruction.src[1])
        {
            return chosen.bits as u32;
        }
        let dst = self.instruction.dst;
        // For doubles, `.xy` and `.zw` name the dwords of one element.
        let pattern = match (dst.ty.bytes(), dst.write_mask) {
            (8, 0b0011) => 0b0101,
            (8, 0b1100) => 0b1010,
            (_, mask) => mask,
        };
        u32::from(pattern) * 0x1111_1111
    }

    /// The implicit accumulator lines up with the destination (IGC's `G4_Verifier.cpp`). Only
    /// floats reach `acc1` by the channel offset (section 3.3.3.5, "Accumulator Registers").
    pub(super) fn implicit_accumulator(&self, channel: usize) -> Result<usize, Error> {
        let size = self.ty.bytes();
        let aligned = usize::from(self.instruction.dst.place.byte().unwrap_or(0)) / size * size;
        let register = usize::from(self.instruction.channel_offset) * size / GRF_BYTES % 2;
        let skipped = if self.ty.is_float() { register * GRF_BYTES } else { 0 };
        let offset = ACCUMULATORS.start + skipped + aligned + channel * size;
        ACCUMULATORS.contains(&offset).then_some(offset).ok_or(Error::OutsideRegisters)
    }

    pub(super) fn wide_accumulator(&self, offset: usize) -> i128 {
        self.registers.wide_accumulator[(offset - ACCUMULATORS.start) / 2].into()
    }

    pub(super) fn bits(&self, slot: usize, channel: usize) -> Result<u64, Error> {
        match &self.sources[slot] {
            Source::Immediate(immediate) => {
                // A vector is not realigned to the destination, so dwords take every other word
                // of it (IGC's `ReduceExecSize.cpp`, `fixDstAlignmentWithVectorImm`).
                let dst = self.instruction.dst;
                let spacing = usize::from(dst.stride) * dst.ty.bytes() / immediate.ty.bytes();
                Ok(packed_element(*immediate, channel * spacing.max(1)))
            }
            Source::Register(register) if register.place.is_null() => {
                Err(Error::Unsupported("a null source"))
            }
            Source::Register(register) => {
                Ok(self.registers.read(self.source(register, channel)?, register.ty.bytes()))
            }
        }
    }

    /// A source with its modifiers. They work at a signed type's own width, except on the accumulator
    /// (Mesa's `brw_fs_lower.cpp`, `brw_fs_lower_sub_sat`); a negated unsigned gains a bit. So does
    /// a byte or word on Gen7, where Beignet's `sub_sat` relies on it.
    pub(super) fn integer(&self, slot: usize, channel: usize) -> Result<i128, Error> {
        let source = &self.sources[slot];
        let mut value = extend(source.ty(), self.bits(slot, channel)?);
        let Source::Register(register) = source else { return Ok(value) };
        if register.place.is_arf(Arf::Accumulator) && register.ty.bytes() == 2 {
            value = self.wide_accumulator(self.source(register, channel)?);
        }
        if register.absolute {
            value = value.abs();
        }
        let value = match register.negate {
            true if self.instruction.opcode.is_logic() && self.generation >= Generation::Gen8 => {
                !value
            }
            true => -value,
            false => value,
        };
        let is_widened = self.generation < Generation::Gen8 && register.ty.bytes() < 4;
        let wraps = register.ty.is_signed_integer()
            && !is_widened
            && !register.place.is_arf(Arf::Accumulator);
        Ok(if wraps { extend(register.ty, value as u64) } else { value })
    }

    pub(super) fn unflushed(&self, slot: usize, channel: usize) -> Result<f64, Error> {
        let source = &self.sources[slot];
        if !source.ty().is_float() {
            let bits = Format(self.ty)
                .round_integer(self.integer(slot, channel)?, self.registers.control());
            return Ok(Format(self.ty).decode(bits));
        }
        let value = Format(source.ty()).decode(self.bits(slot, channel)?);
        let Source::Register(register) = source else { return Ok(value) };
        let value = if register.absolute { value.abs() } else { value };
        Ok(if register.negate { -value } else { value })
    }

    /// A source as arithmetic sees it.
    pub(super) fn float(&self, slot: usize, channel: usize) -> Result<f64, Error> {
        let ty = self.sources[slot].ty();
        let format = Format(if ty.is_float() { ty } else { self.ty });
        Ok(format.flush(self.unflushed(slot, channel)?, self.registers.control()))
    }
}
