//! Splits 64-bit integers into pairs of dwords, on every chip. Gen7 and Gen11 have no such type,
//! and elsewhere it pays too: the upper halves of most indices and sizes become dead code.

use super::divide::{negate_if, sign_mask};
use super::retype::retype;
use crate::ir::{Builder, Comparison, Function, Inst, Op, Type, Value, Values};

/// The low dword, then the high one.
type Pair = [Value; 2];

const TWO_TO_THE_32: f32 = 4_294_967_296.0;

pub fn split_wide(function: &mut Function) {
    function.rewrite(|build, inst| Some(Values::from_slice(&[remove_sign(build, inst)?])));
    retype(function, |ty| ty == Type::I64, split);
}

/// Expresses the signed operations that would be intricate in halves by their unsigned twins.
fn remove_sign(build: &mut Builder, inst: &Inst) -> Option<Value> {
    let (&a, to) = (inst.args.first()?, inst.results.first()?.ty);
    Some(match (inst.op, a.ty(), to) {
        (Op::SmulHigh, Type::I64, _) => {
            let b = inst.args[1];
            let unsigned = build.binary(Op::UmulHigh, a, b);
            [(a, b), (b, a)].into_iter().fold(unsigned, |high, (factor, other)| {
                let sign = sign_mask(build, factor);
                let excess = build.and(sign, other);
                build.sub(high, excess)
            })
        }
        (Op::SignedToFloat, Type::I64, Type::F32) => {
            let sign = sign_mask(build, a);
            let magnitude = negate_if(build, a, sign);
            let positive = build.convert(Op::UnsignedToFloat, magnitude, to);
            let (is_negative, negative) = (
                build.cmp(Comparison::Slt, a, Value::Const(a.ty(), 0)),
                build.unary(Op::Fneg, positive),
            );
            build.select(is_negative, negative, positive)
        }
        (Op::FloatToSigned, _, Type::I64) => {
            let (is_negative, positive) =
                (build.cmp(Comparison::Flt, a, Value::Const(a.ty(), 0)), build.unary(Op::Fabs, a));
            let (sign, magnitude) = (
                build.convert(Op::SignExtend, is_negative, to),
                build.convert(Op::FloatToUnsigned, positive, to),
            );
            let limit = build.xor(sign, Value::Const(to, u64::MAX >> 1));
            let saturated = build.binary(Op::Umin, magnitude, limit);
            negate_if(build, saturated, sign)
        }
        _ => return None,
    })
}

fn split(build: &mut Builder, inst: &Inst, args: &[Value]) -> Values {
    let zero = Value::from(0);
    let halves = match (inst.op, args) {
        (Op::Truncate, &[low, _]) => {
            return Values::from_slice(&[build.resize(low, inst.results[0].ty)]);
        }
        (Op::Cmp(how), &[a0, a1, b0, b1]) => {
            return Values::from_slice(&[compare(build, how, [a0, a1], [b0, b1])]);
        }
        (Op::Bitcast, &[_, _]) => {
            return Values::from_slice(&[build.value(Op::Pack, args, Type::F64)]);
        }
        (Op::UnsignedToFloat | Op::SignedToFloat, &[low, high])
            if inst.results[0].ty == Type::F64 =>
        {
            return Values::from_slice(&[to_double(build, inst.op, [low, high])]);
        }
        (Op::UnsignedToFloat, &[low, high]) => {
            return Values::from_slice(&[to_float(build, [low, high])]);
        }
        (Op::Bitcast, &[double]) => build.unpack(double),
        (Op::FloatToUnsigned, &[double]) if double.ty() == Type::F64 => from_double(build, double),
        (Op::FloatToUnsigned, &[float]) => from_float(build, float),
        (Op::ZeroExtend, &[a]) => [build.resize(a, Type::I32), zero],
        (Op::SignExtend, &[a]) => {
            let low = build.convert(Op::SignExtend, a, Type::I32);
            [low, sign_mask(build, low)]
        }
        (Op::Pack | Op::Copy, &[low, high]) => [low, high],
        (Op::Select, &[condition, a0, a1, b0, b1]) => select(build, condition, [a0, a1], [b0, b1]),
        (Op::CountOnes, &[low, high]) => {
            let [low, high] = [low, high].map(|half| build.unary(inst.op, half));
            [build.add(low, high), zero]
        }
        (Op::LeadingZeros, &[second, first]) | (Op::TrailingZeros, &[first, second]) => {
            let (runs_on, more) =
                (build.cmp(Comparison::Eq, first, zero), build.unary(inst.op, second));
            let (zeros, more) = (build.unary(inst.op, first), build.select(runs_on, more, zero));
            [build.add(zeros, more), zero]
        }
        (op, &[a0, a1, b0, b1]) => binary(build, op, [a0, a1], [b0, b1]),
        _ => unreachable!("an earlier pass removes `{inst}`"),
    };
    Values::from_slice(&halves)
}

fn binary(build: &mut Builder, op: Op, a: Pair, b: Pair) -> Pair {
    match op {
        Op::And | Op::Or | Op::Xor => [0, 1].map(|half| build.binary(op, a[half], b[half])),
        Op::Add | Op::PtrAdd => add(build, a, b),
        Op::Sub => {
            let (high, borrow) = (build.sub(a[1], b[1]), below_mask(build, a[0], b[0]));
            [build.sub(a[0], b[0]), build.add(high, borrow)]
        }
        Op::Mul => {
            let [low, high] = product(build, a[0], b[0]);
            let cross = [build.mul(a[0], b[1]), build.mul(a[1], b[0])];
            [low, cross.into_iter().fold(high, |sum, term| build.add(sum, term))]
        }
        Op::UmulHigh => {
            // A product of dwords plus two more dwords always fits 64 bits.
            let product_plus = |build: &mut Builder, x, y, addends: &[Value]| {
                let product = product(build, x, y);
                addends.iter().fold(product, |sum, &addend| add(build, sum, [addend, 0.into()]))
            };
            let lowest = build.binary(Op::UmulHigh, a[0], b[0]);
            let first = product_plus(build, a[1], b[0], &[lowest]);
            let second = product_plus(build, a[0], b[1], &[first[0]]);
            product_plus(build, a[1], b[1], &[first[1], second[1]])
        }
        Op::Shl | Op::Lshr | Op::Ashr => shift(build, op, a, b[0]),
        Op::Umin | Op::Umax | Op::Smin | Op::Smax => {
            let how =
                if matches!(op, Op::Smin | Op::Smax) { Comparison::Slt } else { Comparison::Ult };
            let less = compare(build, how, a, b);
            if matches!(op, Op::Umin | Op::Smin) {
                select(build, less, a, b)
            } else {
                select(build, less, b, a)
            }
        }
        _ => unreachable!("an earlier pass removes 64-bit {op}"),
    }
}

/// All ones if `a` is below `b`, which is what a comparison leaves in a register.
fn below_mask(build: &mut Builder, a: Value, b: Value) -> Value {
    let below = build.cmp(Comparison::Ult, a, b);
    build.convert(Op::SignExtend, below, Type::I32)
}

fn add(build: &mut Builder, a: Pair, b: Pair) -> Pair {
    let (low, high) = (build.add(a[0], b[0]), build.add(a[1], b[1]));
    let carry = below_mask(build, low, if a[0].as_const().is_some() { a[0] } else { b[0] });
    [low, build.sub(high, carry)]
}

fn product(build: &mut Builder, a: Value, b: Value) -> Pair {
    [build.mul(a, b), build.binary(Op::UmulHigh, a, b)]
}

fn select(build: &mut Builder, condition: Value, a: Pair, b: Pair) -> Pair {
    [0, 1].map(|half| build.select(condition, a[half], b[half]))
}

fn compare(build: &mut Builder, how: Comparison, a: Pair, b: Pair) -> Value {
    use Comparison::{Eq, Ne, Sle, Slt, Ule, Ult};
    let low = build.cmp(
        if how == Slt {
            Ult
        } else if how == Sle {
            Ule
        } else {
            how
        },
        a[0],
        b[0],
    );
    if how == Ne {
        let high = build.cmp(Ne, a[1], b[1]);
        return build.or(low, high);
    }
    let tied = build.cmp(Eq, a[1], b[1]);
    let by_low = build.and(tied, low);
    if how == Eq {
        return by_low;
    }
    let by_high = build.cmp(if how.is_signed() { Slt } else { Ult }, a[1], b[1]);
    build.or(by_high, by_low)
}

fn shift(build: &mut Builder, op: Op, [low, high]: Pair, count: Value) -> Pair {
    // Bits leave `source` and enter `sink`.
    let (source, sink, onward, back) =
        if op == Op::Shl { (low, high, Op::Shl, Op::Lshr) } else { (high, low, Op::Lshr, Op::Shl) };
    let shifted = build.binary(op, source, count);
    let crossing = if count.as_const().is_some_and(|count| count % 32 == 0) {
        0.into()
    } else {
        // Two steps, because a count of 32 would be taken for 0.
        let (first_step, rest) = (build.binary(back, source, 1.into()), build.not(count));
        build.binary(back, first_step, rest)
    };
    let kept = build.binary(onward, sink, count);
    let joined = build.or(kept, crossing);
    let fill = if op == Op::Ashr { sign_mask(build, source) } else { 0.into() };
    let whole_dword = build.and(count, 32);
    let near = build.cmp(Comparison::Eq, whole_dword, 0);
    let [source, sink] = select(build, near, [shifted, joined], [fill, shifted]);
    if op == Op::Shl { [source, sink] } else { [sink, source] }
}

/// Converts the top 32 significant bits, with the rest as a sticky bit, so it rounds only once.
fn to_float(build: &mut Builder, value: Pair) -> Value {
    let zeros = build.unary(Op::LeadingZeros, value[1]);
    let [rest, top] = shift(build, Op::Shl, value, zeros);
    let sticky = build.binary(Op::Umin, rest, 1.into());
    let digits = build.or(top, sticky);
    let rounded = build.convert(Op::UnsignedToFloat, digits, Type::F32);
    let exponent_step = build.shl(zeros, f32::MANTISSA_DIGITS - 1);
    let scale = build.sub(TWO_TO_THE_32.to_bits(), exponent_step);
    let scale = build.convert(Op::Bitcast, scale, Type::F32);
    build.fmul(rounded, scale)
}

/// Only the sum rounds.
fn to_double(build: &mut Builder, op: Op, [low, high]: Pair) -> Value {
    let [low, high] = [(Op::UnsignedToFloat, low), (op, high)]
        .map(|(op, half)| build.convert(op, half, Type::F64));
    let scaled = build.fmul(high, f64::from(TWO_TO_THE_32));
    build.fadd(scaled, low)
}

/// If the high half saturates, what it leaves over saturates the low one.
fn from_double(build: &mut Builder, double: Value) -> Pair {
    let scaled = build.fmul(double, f64::from(TWO_TO_THE_32.recip()));
    let high = build.convert(Op::FloatToUnsigned, scaled, Type::I32);
    let taken = build.convert(Op::UnsignedToFloat, high, Type::F64);
    let rest =
        build.value(Op::MulAdd, &[taken, f64::from(-TWO_TO_THE_32).into(), double], Type::F64);
    [build.convert(Op::FloatToUnsigned, rest, Type::I32), high]
}

fn from_float(build: &mut Builder, float: Value) -> Pair {
    let scaled = build.fmul(float, TWO_TO_THE_32.recip());
    let high = build.unary(Op::RoundToZero, scaled);
    let low = build.value(Op::MulAdd, &[high, (-TWO_TO_THE_32).into(), float], Type::F32);
    let too_large = build.cmp(Comparison::Fle, TWO_TO_THE_32, high);
    let [low, high] = [low, high].map(|half| build.convert(Op::FloatToUnsigned, half, Type::I32));
    [build.select(too_large, u32::MAX, low), high]
}
