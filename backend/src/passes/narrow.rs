//! Keeps 8- and 16-bit integers in dwords, which avoids Gen's many rules for byte and word
//! destinations. The upper bits are undefined, and are extended only where they matter.

use super::retype::retype;
use crate::ir::{Builder, Function, Inst, Message, Op, Type, Value, Values};

pub fn promote_narrow(function: &mut Function) {
    retype(function, is_narrow, |build, inst, args| {
        Values::from_slice(&[promote(build, inst, args)])
    });
    function.rebuild(|rewriter, insts, exit| {
        for mut inst in insts {
            // A write of bytes ignores the rest of each dword.
            if let (Op::Message(_, Message::WriteBytes(bytes)), Some(data)) =
                (inst.op, inst.args.last_mut())
                && let Some((Op::ZeroExtendLow(bits), args)) =
                    rewriter.build.definition(rewriter.current(*data))
                && bits >= 8 * bytes
            {
                *data = args[0];
            }
            rewriter.carry(inst, |_, _| None);
        }
        exit
    });
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn promote(build: &mut Builder, inst: &Inst, args: &[Value]) -> Value {
    use Op::*;
    let (op, from, result) = (inst.op, inst.args[0].ty(), inst.results[0].ty);
    let to = if is_narrow(result) { Type::I32 } else { result };
    let bits = from.bits();
    let signed =
        matches!(op, Sdiv | Srem | Smin | Smax | SmulHigh | Ashr | SignExtend | SignedToFloat)
            || matches!(op, Cmp(how) if how.is_signed());
    let extend = |build: &mut Builder, value| match (is_narrow(from), signed) {
        (false, _) => value,
        (true, true) => build.unary(SignExtendLow(bits), value),
        (true, false) => build.unary(ZeroExtendLow(bits), value),
    };
    match op {
        Add | Sub | Mul | And | Or | Xor | Select | Copy => build.value(op, args, to),
        Truncate => build.convert(op, args[0], to),
        Shl | Lshr | Ashr => {
            let value = if op == Shl { args[0] } else { extend(build, args[0]) };
            let count = build.and(args[1], bits - 1);
            build.binary(op, value, count)
        }
        TrailingZeros => {
            let bounded = build.or(args[0], 1 << bits);
            build.unary(op, bounded)
        }
        FloatToUnsigned => {
            let whole = build.convert(op, args[0], to);
            build.binary(Umin, whole, (result.ones() as u32).into())
        }
        FloatToSigned => {
            let (whole, max) = (build.convert(op, args[0], to), result.ones() as u32 >> 1);
            let capped = build.binary(Smin, whole, max.into());
            build.binary(Smax, capped, (!max).into())
        }
        _ => {
            let args: Values = args.iter().map(|&arg| extend(build, arg)).collect();
            match op {
                ZeroExtend | SignExtend => build.convert(op, args[0], to),
                UmulHigh | SmulHigh => {
                    let product = build.mul(args[0], args[1]);
                    build.lshr(product, bits)
                }
                LeadingZeros => {
                    let zeros = build.unary(op, args[0]);
                    build.sub(zeros, 32 - bits)
                }
                _ => build.value(op, &args, to),
            }
        }
    }
}
