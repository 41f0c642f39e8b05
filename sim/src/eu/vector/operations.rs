//! The operations that have handlers, and which instructions each one serves.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Condition, Detail, Instruction, MathFunction, Opcode, Source, Type};
use half::f16;

use super::lanes::{Compute, Handler, Kind, Lane, Operation};
use crate::eu::math;

pub struct Choice {
    /// And how many channels it covers.
    pub handler: (Handler, usize),
    pub input_bytes: usize,
    pub output_bytes: usize,
    pub rounds: bool,
    /// It is right only while denormal halves are kept.
    pub is_half: bool,
}

/// A number that a lane's bits can stand for.
trait Number: Copy + PartialOrd {
    type Bits: Lane;

    fn from_lane(bits: Self::Bits) -> Self;
    fn to_lane(self) -> Self::Bits;
}

macro_rules! numbers {
    ($($number:ty: $bits:ty),*) => {$(
        impl Number for $number {
            type Bits = $bits;

            #[inline(always)]
            fn from_lane(bits: $bits) -> Self {
                Self::from_ne_bytes(bits.to_ne_bytes())
            }

            #[inline(always)]
            fn to_lane(self) -> $bits {
                <$bits>::from_ne_bytes(self.to_ne_bytes())
            }
        }
    )*};
}
numbers!(u32: u32, i32: u32, f32: u32, u64: u64, i64: u64, f64: u64);

/// Defines an operation in place, from a closure over numbers, and gives its [`Choice`].
macro_rules! operation {
    ($size:expr, $kind:ident, $input:ty => $output:ty, |$($name:ident),+| $body:expr) => {{
        struct This;
        impl Operation for This {
            type Input = <$input as Number>::Bits;
            type Output = <$output as Number>::Bits;
            const SOURCES: usize = [$(stringify!($name)),+].len();
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn apply(a: Self::Input, b: Self::Input, c: Self::Input) -> Self::Output {
                let [$($name,)+ ..] = [<$input>::from_lane(a), <$input>::from_lane(b), <$input>::from_lane(c)];
                <$output>::to_lane($body)
            }
        }
        let (input_bytes, output_bytes) = (size_of::<$input>(), size_of::<$output>());
        let handler = Handler::new::<Compute<This>>($size);
        Choice { handler, input_bytes, output_bytes, rounds: false, is_half: false }
    }};
}

/// All ones if `accepted` has the bit for how `a` and `b` compare.
#[inline(always)]
fn compare<T: Number>(a: T, b: T, accepted: T) -> T {
    let bit = |holds, bit| T::Bits::all(holds) & T::Bits::narrow(bit);
    let ordered = bit(a < b, 1) | bit(a == b, 2) | bit(a > b, 4);
    let order = ordered | bit(ordered == Lane::ZERO, 8);
    T::from_lane(Lane::all(order & accepted.to_lane() != Lane::ZERO))
}

/// The opcodes whose low result bits depend only on the low bits of their sources.
macro_rules! wrapping {
    ($instruction:expr, $t:ty) => {{
        let size = $instruction.exec_size;
        Some(match $instruction.opcode {
            Opcode::Mov => operation!(size, Bits, $t => $t, |a| a),
            Opcode::Sel => operation!(size, Selection, $t => $t, |a, b, first| a & first | b & !first),
            Opcode::Not => operation!(size, Bits, $t => $t, |a| !a),
            Opcode::And => operation!(size, Bits, $t => $t, |a, b| a & b),
            Opcode::Or => operation!(size, Bits, $t => $t, |a, b| a | b),
            Opcode::Xor => operation!(size, Bits, $t => $t, |a, b| a ^ b),
            Opcode::Add => operation!(size, Bits, $t => $t, |a, b| a.wrapping_add(b)),
            Opcode::Mul => operation!(size, Bits, $t => $t, |a, b| a.wrapping_mul(b)),
            Opcode::Mad => operation!(size, Bits, $t => $t, |a, b, c| b.wrapping_mul(c).wrapping_add(a)),
            Opcode::Shl => operation!(size, Bits, $t => $t, |a, b| a.wrapping_shl(b as _)),
            _ => return None,
        })
    }};
}

/// The opcodes that need their sources' whole values, all of which fit in `$t`.
macro_rules! ordered {
    ($instruction:expr, $t:ty) => {{
        let size = $instruction.exec_size;
        Some(match ($instruction.opcode, $instruction.condition) {
            (Opcode::Cmp, Some(_)) => operation!(size, Bits, $t => $t, |a, b, accepted| compare(a, b, accepted)),
            (Opcode::Sel, Some(Condition::Lt)) => operation!(size, Bits, $t => $t, |a, b| a.min(b)),
            (Opcode::Sel, Some(Condition::Ge)) => operation!(size, Bits, $t => $t, |a, b| a.max(b)),
            (Opcode::Shr | Opcode::Asr, _) => operation!(size, Bits, $t => $t, |a, b| a.wrapping_shr(b as _)),
            _ => return None,
        })
    }};
}

macro_rules! floating {
    ($instruction:expr, $t:ty) => {{
        let size = $instruction.exec_size;
        let choice = match ($instruction.opcode, $instruction.condition) {
            (Opcode::Mov, _) => operation!(size, Arithmetic, $t => $t, |a| a),
            (Opcode::Add, _) => operation!(size, Arithmetic, $t => $t, |a, b| a + b),
            (Opcode::Mul, _) => operation!(size, Arithmetic, $t => $t, |a, b| a * b),
            (Opcode::Mad, _) => operation!(size, Arithmetic, $t => $t, |a, b, c| b.mul_add(c, a)),
            (Opcode::Rndd, _) => operation!(size, Arithmetic, $t => $t, |a| a.floor()),
            (Opcode::Cmp, Some(_)) => {
                operation!(size, FloatComparison, $t => $t, |a, b, accepted| compare(a, b, accepted))
            }
            (Opcode::Sel, Some(Condition::Lt)) => {
                operation!(size, Arithmetic, $t => $t, |a, b| if a < b || b.is_nan() { a } else { b })
            }
            (Opcode::Sel, Some(Condition::Ge)) => {
                operation!(size, Arithmetic, $t => $t, |a, b| if a >= b || b.is_nan() { a } else { b })
            }
            _ => return None,
        };
        Some(Choice { rounds: true, ..choice })
    }};
}

fn is_modified(source: &Source) -> bool {
    source.register().is_some_and(|register| register.negate || register.absolute)
}

pub fn choose(generation: Generation, instruction: &Instruction) -> Option<Choice> {
    let Instruction { opcode, dst, condition, exec_size, .. } = *instruction;
    let sources = instruction.sources();
    let first = sources.first()?.ty();
    let compares = opcode == Opcode::Cmp;
    if sources.iter().all(|source| !source.ty().is_float()) && (compares || !dst.ty.is_float()) {
        return integer(generation, instruction);
    }
    if sources.iter().any(|source| source.ty() != first) {
        return None;
    }
    let is_plain = !sources.iter().any(is_modified);
    if first != dst.ty && !compares {
        return if opcode == Opcode::Mov && is_plain {
            conversion(first, dst.ty, exec_size)
        } else {
            None
        };
    }
    let copies =
        is_plain && (opcode == Opcode::Mov || opcode == Opcode::Sel && condition.is_none());
    match (first, instruction.detail) {
        _ if copies => by_low_bits(instruction, first == Type::DF),
        _ if opcode == Opcode::Mad && generation < Generation::Gen8 => {
            matches!(first, Type::F | Type::DF).then(|| unfused(first, exec_size))
        }
        (Type::F, Detail::Math(function)) => approximation(function, exec_size),
        (Type::F, _) => floating!(instruction, f32),
        (Type::DF, _) => floating!(instruction, f64),
        (Type::HF, _) => halves(opcode, exec_size),
        _ => None,
    }
}

/// No source says that Gen7's `mad` rounds once, so it rounds the product too, but does not flush it.
fn unfused(ty: Type, size: u8) -> Choice {
    let choice = match ty {
        Type::F => operation!(size, Arithmetic, f32 => f32, |a, b, c| b * c + a),
        _ => operation!(size, Arithmetic, f64 => f64, |a, b, c| b * c + a),
    };
    Choice { rounds: true, ..choice }
}

fn approximation(function: MathFunction, size: u8) -> Option<Choice> {
    macro_rules! functions {
        ($($name:ident),*) => {
            match function {
                $(MathFunction::$name => Some(operation!(size, Arithmetic, f32 => f32, |a, b| {
                    math::evaluate(MathFunction::$name, a, b).unwrap_or(f32::NAN)
                })),)*
                _ => None,
            }
        };
    }
    functions!(Inv, Sqrt, Rsqrt, Fdiv, Exp, Log, Sin, Cos)
}

/// A double holds the product of two halves exactly, and enough of its sum with a third.
fn halves(opcode: Opcode, size: u8) -> Option<Choice> {
    fn wide(bits: u32) -> f64 {
        f16::from_bits(bits as u16).to_f32().into()
    }
    /// By way of a single that is rounded to odd, so that the second rounding does no harm.
    fn narrow(value: f64) -> u32 {
        let single = value as f32;
        let is_too_large = f64::from(single).abs() > value.abs();
        let is_inexact = is_too_large || f64::from(single).abs() < value.abs();
        let odd = (single.to_bits() - u32::from(is_too_large)) | u32::from(is_inexact);
        f16::from_f32(f32::from_bits(odd)).to_bits().into()
    }
    let choice = match opcode {
        Opcode::Add => operation!(size, Bits, u32 => u32, |a, b| narrow(wide(a) + wide(b))),
        Opcode::Mul => operation!(size, Bits, u32 => u32, |a, b| narrow(wide(a) * wide(b))),
        Opcode::Mad => {
            operation!(size, Bits, u32 => u32, |a, b, c| narrow(wide(b) * wide(c) + wide(a)))
        }
        _ => return None,
    };
    Some(Choice { rounds: true, is_half: true, ..choice })
}

fn by_low_bits(instruction: &Instruction, wide: bool) -> Option<Choice> {
    if wide { wrapping!(instruction, u64) } else { wrapping!(instruction, u32) }
}

fn integer(generation: Generation, instruction: &Instruction) -> Option<Choice> {
    let Instruction { opcode, dst, condition, .. } = *instruction;
    let sources = instruction.sources();
    let first = sources[0].ty();
    let wide = dst.ty.bytes() == 8 || sources.iter().any(|source| source.ty().bytes() == 8);
    let shifts = matches!(opcode, Opcode::Shl | Opcode::Shr | Opcode::Asr);
    let narrow_multiplier =
        opcode == Opcode::Mul && generation < Generation::Gen8 && sources[1].ty().bytes() == 4;
    // The count wraps at the width of the first source or the destination, never of itself.
    let wide_count = shifts && wide && first.bytes() < 8 && dst.ty.bytes() < 8;
    if narrow_multiplier || wide_count {
        return None;
    }
    let needs_values = matches!(
        (opcode, condition),
        (Opcode::Cmp | Opcode::Shr | Opcode::Asr, _) | (Opcode::Sel, Some(_))
    );
    if !needs_values {
        return by_low_bits(instruction, wide);
    }
    if sources.iter().any(is_modified) {
        return None;
    }
    let lane_bytes = if wide { 8 } else { 4 };
    let values = if shifts { &sources[..1] } else { sources };
    let never_negative = |source: &Source| match source {
        Source::Immediate(immediate)
            if immediate.bits >> (immediate.ty.immediate_bits() - 1) == 0 =>
        {
            true
        }
        _ => !source.ty().is_signed_integer(),
    };
    let fits_signed =
        |source: &Source| source.ty().is_signed_integer() || source.ty().bytes() < lane_bytes;
    let signed = match opcode {
        _ if values.iter().all(never_negative) => false,
        Opcode::Shr if first.bytes() == lane_bytes => false,
        Opcode::Shr => return None,
        _ if values.iter().all(fits_signed) => true,
        _ => return None,
    };
    match (wide, signed) {
        (false, false) => ordered!(instruction, u32),
        (false, true) => ordered!(instruction, i32),
        (true, false) => ordered!(instruction, u64),
        (true, true) => ordered!(instruction, i64),
    }
}

fn conversion(from: Type, to: Type, size: u8) -> Option<Choice> {
    let choice = match (from, to) {
        (Type::D | Type::W | Type::UW | Type::B | Type::UB, Type::F) => {
            operation!(size, Bits, i32 => f32, |a| a as f32)
        }
        (Type::UD, Type::F) => operation!(size, Bits, u32 => f32, |a| a as f32),
        (Type::F, Type::D) => operation!(size, Bits, f32 => i32, |a| a as i32),
        (Type::F, Type::UD) => operation!(size, Bits, f32 => u32, |a| a as u32),
        (Type::F, Type::DF) => operation!(size, Bits, f32 => f64, |a| a.into()),
        (Type::DF, Type::F) => operation!(size, Bits, f64 => f32, |a| a as f32),
        _ => return None,
    };
    Some(Choice { rounds: true, ..choice })
}
