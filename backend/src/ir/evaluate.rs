//! What each arithmetic operation computes, for constant folding and the interpreter alike.

use cruller_gen::program::Half;
use half::f16;

use super::{Atomic, Comparison, HalfOp, Op, Type};

/// The result of type `to` for arguments whose first has type `from`, or `None` if `op` needs more
/// than its arguments.
pub(super) fn evaluate(op: Op, from: Type, to: Type, args: &[u64]) -> Option<u64> {
    let arg = |index: usize| args.get(index).copied().unwrap_or(0);
    let (a, b, c) = (arg(0), arg(1), arg(2));
    let (sa, sb) = (from.signed(a), from.signed(b));
    // One basic operation on singles can be done in doubles: rounding twice does it no harm.
    let [x, y, z] = [a, b, c].map(|bits| from.float(bits));
    let float = |value: f64| to.float_bits(value);
    let single = |value: f32| u64::from(value.to_bits());
    let width = from.bits();
    let count = b % u64::from(width);
    let signed_max = (to.ones() >> 1).cast_signed();
    let bits = match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UmulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SmulHigh => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
        Op::Udiv => a.checked_div(b).unwrap_or(0),
        Op::Urem => a.checked_rem(b).unwrap_or(0),
        Op::Sdiv => sa.checked_div(sb).unwrap_or(sa) as u64,
        Op::Srem => sa.checked_rem(sb).unwrap_or(0) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::Lshr => a >> count,
        Op::Ashr => (sa >> count) as u64,
        Op::Rotate => (a as u32).rotate_left(b as u32).into(),
        Op::Distance => a.abs_diff(b),
        Op::Umin => a.min(b),
        Op::Umax => a.max(b),
        Op::Smin => sa.min(sb) as u64,
        Op::Smax => sa.max(sb) as u64,
        Op::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        Op::TrailingZeros => a.trailing_zeros().min(width).into(),
        Op::CountOnes => a.count_ones().into(),
        Op::Fadd => float(x + y),
        Op::Fmul => float(x * y),
        Op::Fdiv | Op::ExactDiv => float(x / y),
        Op::Fma | Op::MulAdd | Op::Residual => match to {
            Type::F32 => single((x as f32).mul_add(y as f32, z as f32)),
            _ => float(x.mul_add(y, z)),
        },
        Op::Fneg => a ^ 1 << (width - 1),
        Op::Fabs => a & from.ones() >> 1,
        Op::Fmin => float(x.min(y)),
        Op::Fmax => float(x.max(y)),
        Op::Floor => float(x.floor()),
        Op::Ceil => float(x.ceil()),
        Op::RoundToZero => float(x.trunc()),
        Op::RoundToEven => float(x.round_ties_even()),
        Op::Reciprocal => float(x.recip()),
        Op::Sqrt | Op::ExactSqrt => float(x.sqrt()),
        Op::Rsqrt => float(x.sqrt().recip()),
        Op::Exp2 => float(x.exp2()),
        Op::Log2 => float(x.log2()),
        Op::Sin => float(x.sin()),
        Op::Cos => float(x.cos()),
        Op::Cmp(comparison) => u64::from(match comparison {
            Comparison::Eq => a == b,
            Comparison::Ne => a != b,
            Comparison::Ult => a < b,
            Comparison::Ule => a <= b,
            Comparison::Slt => sa < sb,
            Comparison::Sle => sa <= sb,
            Comparison::Feq => x == y,
            Comparison::Fne => x != y,
            Comparison::Flt => x < y,
            Comparison::Fle => x <= y,
        }),
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::Copy | Op::Truncate | Op::ZeroExtend | Op::Bitcast => a,
        Op::SignExtend => sa as u64,
        Op::UnsignedToFloat if to == Type::F32 => single(a as f32),
        Op::SignedToFloat if to == Type::F32 => single(sa as f32),
        Op::UnsignedToFloat => float(a as f64),
        Op::SignedToFloat => float(sa as f64),
        Op::FloatToFloat => float(x),
        Op::FloatToUnsigned => (x as u64).min(to.ones()),
        Op::FloatToSigned => (x as i64).clamp(-signed_max - 1, signed_max) as u64,
        Op::ToHalfBits => f16::from_f32(x as f32).to_bits().into(),
        Op::Half(op) => {
            let [x, y, z] = [a, b, c].map(|bits| f16::from_bits(bits as u16).to_f64());
            let exact = match op {
                HalfOp::Add => x + y,
                HalfOp::Mul => x * y,
                HalfOp::Fma => x.mul_add(y, z),
            };
            // What a single has no room for becomes a sticky bit, so that it rounds only once.
            const EXCESS: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
            let odd = (exact.to_bits() | ((exact.to_bits() & EXCESS) + EXCESS)) & !EXCESS;
            f16::from_f32(f64::from_bits(odd) as f32).to_bits().into()
        }
        Op::FromHalfBits => single(f16::from_bits(a as u16).to_f32()),
        Op::Pack => b << 32 | a,
        Op::PackNarrow => {
            let bits = 32 / args.len();
            args.iter().rfold(0, |high, low| high << bits | low & ((1 << bits) - 1))
        }
        Op::Unpack(Half::Low) => a,
        Op::Unpack(Half::High) => a >> 32,
        Op::ZeroExtendLow(bits) => a & Type::integer(bits)?.ones(),
        Op::SignExtendLow(bits) => Type::integer(bits)?.signed(a) as u64,
        Op::Input(_) | Op::LocalId(_) | Op::GroupId(_) | Op::ThreadId | Op::LaneId => return None,
        Op::Width | Op::Ballot | Op::Shuffle => return None,
        Op::Load(..) | Op::Store(..) | Op::Atomic(..) | Op::Message(..) => return None,
        Op::Image(..) | Op::Fence(_) | Op::Barrier | Op::Call(_) | Op::Invoke(_) => return None,
    };
    Some(bits & to.ones())
}

/// What an atomic operation leaves in memory that held `old`.
pub(super) fn update(atomic: Atomic, old: u32, operands: &[u64]) -> u32 {
    let operand = operands[0] as u32;
    match atomic {
        Atomic::Add => old.wrapping_add(operand),
        Atomic::Sub => old.wrapping_sub(operand),
        Atomic::And => old & operand,
        Atomic::Or => old | operand,
        Atomic::Xor => old ^ operand,
        Atomic::Umin => old.min(operand),
        Atomic::Umax => old.max(operand),
        Atomic::Smin => old.cast_signed().min(operand.cast_signed()).cast_unsigned(),
        Atomic::Smax => old.cast_signed().max(operand.cast_signed()).cast_unsigned(),
        Atomic::Exchange => operand,
        Atomic::CompareExchange if old == operand => operands[1] as u32,
        Atomic::CompareExchange => old,
    }
}
