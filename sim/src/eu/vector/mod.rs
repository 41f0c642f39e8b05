//! Handlers for the common forms of arithmetic, each working on all channels at once.

mod lanes;
mod operations;

use std::cmp::Ordering;

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Arf, Condition, Flag, Instruction, Opcode, Place, Source, Swizzle, Type};
use lanes::{Fetch, Finish, Handler};

use super::general;
use super::registers::{Control, Registers, SPARE, WINDOW, locate};

/// The most channels that a handler covers.
const MAX_CHANNELS: usize = 16;

/// The offset of a source's spare register, which has room for every channel.
const fn spare(slot: usize) -> u16 {
    (SPARE + slot * MAX_CHANNELS * size_of::<u64>()) as u16
}
const RESULT: u16 = spare(3);

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Immediate,
    /// One element, as wide as a lane.
    Scalar,
    /// Consecutive elements, as wide as a lane.
    Packed,
    /// Any other type or stride.
    Strided,
    /// A null destination.
    Discarded,
}

#[derive(Clone, Copy)]
struct Operand {
    shape: Shape,
    ty: Type,
    /// Bytes between channels.
    step: u8,
    offset: u16,
    modifier: Modifier,
    /// Extended to 64 bits.
    immediate: u64,
    /// Where its channels lie side by side: in place, or in a spare register.
    lanes: u16,
    /// Whether it is one value, to be copied to every channel.
    is_spread: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Modifier {
    None,
    Complement,
    Negate,
    /// For floats.
    Sign {
        clear: bool,
        flip: bool,
    },
}

/// An instruction's operands, resolved, and the handler for it.
pub(super) struct Plan {
    fetch: Option<Handler>,
    compute: Handler,
    finish: Handler,
    /// With this mask the result can go straight to the destination.
    direct_mask: Option<u32>,
    dst: Operand,
    sources: [Operand; 3],
    /// The flag, the first channel, and whether a zero result sets it in place of a non-zero one.
    flag: Option<(Flag, u8, bool)>,
    /// The bits of `cr0.0` that the result depends on, and what the handler takes them to be.
    modes: (u32, u32),
}

impl Plan {
    /// `None` if the instruction needs the general path.
    pub fn new(generation: Generation, instruction: &Instruction) -> Option<Self> {
        let Instruction { opcode, exec_size, dst, condition, .. } = *instruction;
        let is_plain = !instruction.saturate && !instruction.acc_write && !instruction.is_macro();
        if !is_plain || usize::from(exec_size) > MAX_CHANNELS || dst.write_mask != 0xf {
            return None;
        }
        let choice = operations::choose(generation, instruction)?;
        let mut sources = [Operand::immediate(0); 3];
        for (operand, source) in sources.iter_mut().zip(instruction.sources()) {
            *operand = Operand::source(generation, instruction, source, choice.input_bytes)?;
        }
        // Then a lane's extra bits are zero if the result's own are.
        let stays_extended = matches!(opcode, Opcode::And | Opcode::Or | Opcode::Xor)
            && sources.iter().all(|source| source.modifier == Modifier::None)
            && instruction.sources().iter().all(|source| source.ty() == dst.ty);
        let is_narrowed = dst.ty.bytes() != choice.output_bytes && !stays_extended;
        let sets_on_zero = match (opcode, condition) {
            (_, None) | (Opcode::Sel, _) => None,
            (Opcode::Cmp, Some(condition)) => {
                sources[2] = Operand::immediate(accepted_orders(condition)?);
                Some(false)
            }
            _ if dst.ty.is_float() || is_narrowed => return None,
            (_, Some(condition @ (Condition::Eq | Condition::Ne))) => {
                Some(condition == Condition::Eq)
            }
            _ => return None,
        };
        let dst = match dst.place {
            place if place.is_null() => {
                Operand { shape: Shape::Discarded, ..Operand::immediate(0) }
            }
            // It keeps more bits of an integer than its type has.
            place if place.is_arf(Arf::Accumulator) && !dst.ty.is_float() => return None,
            _ if dst.stride == 0 || dst.ty.bytes() > choice.output_bytes => return None,
            place => Operand::register(place, dst.ty, dst.stride, exec_size, choice.output_bytes)?,
        };
        let flag =
            sets_on_zero.map(|on_zero| (instruction.flag, instruction.channel_offset, on_zero));
        let (compute, channels) = choice.handler;
        for (slot, source) in sources.iter_mut().enumerate() {
            let is_one = matches!(source.shape, Shape::Scalar | Shape::Immediate);
            if channels == 1 && source.shape == Shape::Scalar {
                source.shape = Shape::Packed;
            } else {
                source.is_spread = is_one && source.modifier == Modifier::None;
            }
            source.lanes =
                if source.is_spread || source.is_fetched() { spare(slot) } else { source.offset };
        }
        let fetch = sources.iter().any(Operand::is_fetched).then(|| match choice.input_bytes {
            4 => Handler::new::<Fetch<u32>>(exec_size).0,
            _ => Handler::new::<Fetch<u64>>(exec_size).0,
        });
        let (finish, _) = match choice.output_bytes {
            4 => Handler::new::<Finish<u32>>(exec_size),
            _ => Handler::new::<Finish<u64>>(exec_size),
        };
        let is_direct = dst.shape == Shape::Packed && flag.is_none();
        let direct_mask = is_direct.then_some(u32::MAX >> (32 - channels));
        let rounding = if choice.rounds { Control::ROUNDING } else { 0 };
        let denormals = if choice.is_half { Control::HALF_DENORMALS } else { 0 };
        let (dst, modes) = (Operand { lanes: RESULT, ..dst }, (rounding | denormals, denormals));
        Some(Self { fetch, compute, finish, direct_mask, dst, sources, flag, modes })
    }

    #[inline(always)]
    pub fn suits(&self, control: Control) -> bool {
        control.0 & self.modes.0 == self.modes.1
    }

    #[inline(always)]
    pub fn run(&self, registers: &mut Registers, mask: u32, passing: u32) {
        if let Some(fetch) = self.fetch {
            fetch.call(self, registers, 0, 0);
        }
        if self.direct_mask == Some(mask) {
            self.compute.call(self, registers, self.dst.offset.into(), passing);
        } else {
            self.compute.call(self, registers, RESULT.into(), passing);
            self.finish.call(self, registers, 0, mask);
        }
    }
}

/// A bit for each of less, equal, greater and unordered that satisfies the condition.
fn accepted_orders(condition: Condition) -> Option<u64> {
    let orders = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
    orders.into_iter().rev().try_fold(0, |bits, order| {
        Some(bits << 1 | u64::from(general::holds(condition, order).ok()?))
    })
}

impl Operand {
    const fn immediate(immediate: u64) -> Self {
        Self {
            shape: Shape::Immediate,
            ty: Type::UQ,
            step: 0,
            offset: 0,
            modifier: Modifier::None,
            immediate,
            lanes: 0,
            is_spread: false,
        }
    }

    #[inline(always)]
    fn is_fetched(&self) -> bool {
        self.shape == Shape::Strided || self.modifier != Modifier::None
    }

    fn register(
        place: Place,
        ty: Type,
        stride: u8,
        exec_size: u8,
        lane_bytes: usize,
    ) -> Option<Self> {
        // The other architecture registers have side effects.
        match place {
            Place::Grf { .. } | Place::Arf { kind: Arf::Flag | Arf::Address, .. } => {}
            Place::Arf { kind: Arf::Accumulator, .. } => {}
            _ => return None,
        }
        let (start, end) = locate(place).ok()?;
        let step = usize::from(stride) * ty.bytes();
        if start + usize::from(exec_size - 1) * step + ty.bytes() > end
            || step * MAX_CHANNELS > WINDOW
        {
            return None;
        }
        let shape = match stride {
            0 if ty.bytes() == lane_bytes => Shape::Scalar,
            1 if ty.bytes() == lane_bytes => Shape::Packed,
            _ => Shape::Strided,
        };
        Some(Self { shape, ty, step: step as u8, offset: start as u16, ..Self::immediate(0) })
    }

    fn source(
        generation: Generation,
        instruction: &Instruction,
        source: &Source,
        lane_bytes: usize,
    ) -> Option<Self> {
        let register = match *source {
            Source::Immediate(immediate) if immediate.ty.is_packed_vector() => return None,
            Source::Immediate(immediate) => {
                return Some(Self::immediate(general::extend(immediate.ty, immediate.bits) as u64));
            }
            Source::Register(register) => register,
        };
        let is_dword = register.ty.bytes() == 4 && !register.negate;
        if register.place.is_arf(Arf::Accumulator) && !register.ty.is_float() && !is_dword {
            return None;
        }
        let is_swizzled = register.swizzle != Swizzle::IDENTITY && register.region.width > 1;
        if is_swizzled || instruction.align16 && !instruction.opcode.is_three_source() {
            return None;
        }
        let modifier = match (register.absolute, register.negate) {
            (false, false) => Modifier::None,
            (clear, flip) if register.ty.is_float() => Modifier::Sign { clear, flip },
            (true, _) => return None,
            _ if instruction.opcode.is_logic() && generation >= Generation::Gen8 => {
                Modifier::Complement
            }
            _ if generation < Generation::Gen8 && register.ty.bytes() < 4 => return None,
            // It would have to wrap before it is extended.
            _ if register.ty.is_signed_integer()
                && register.ty.bytes() < instruction.dst.ty.bytes() =>
            {
                return None;
            }
            _ => Modifier::Negate,
        };
        let stride = register.region.stride(instruction.exec_size)?;
        let operand =
            Self::register(register.place, register.ty, stride, instruction.exec_size, lane_bytes)?;
        Some(Self { modifier, ..operand })
    }
}
