//! Floating-point operations that our IR does not have as they are.

use crate::ir::{Builder, Comparison, Op, Type, Value};
use llvm_sys::LLVMRealPredicate::{self, *};

use crate::frontend::float_modes::Accuracy;

const SIGN: u32 = 0x8000_0000;

pub fn compare(build: &mut Builder, how: LLVMRealPredicate, a: Value, b: Value) -> Value {
    let opposite = match how {
        LLVMRealPredicateFalse => return false.into(),
        LLVMRealOEQ => return build.cmp(Comparison::Feq, a, b),
        LLVMRealUNE => return build.cmp(Comparison::Fne, a, b),
        LLVMRealOLT => return build.cmp(Comparison::Flt, a, b),
        LLVMRealOLE => return build.cmp(Comparison::Fle, a, b),
        LLVMRealOGT => return build.cmp(Comparison::Flt, b, a),
        LLVMRealOGE => return build.cmp(Comparison::Fle, b, a),
        LLVMRealONE => {
            let [below, above] = [(a, b), (b, a)].map(|(a, b)| build.cmp(Comparison::Flt, a, b));
            return build.or(below, above);
        }
        LLVMRealORD => {
            let [a, b] = [a, b].map(|x| build.cmp(Comparison::Feq, x, x));
            return build.and(a, b);
        }
        LLVMRealUNO => {
            let [a, b] = [a, b].map(|x| build.cmp(Comparison::Fne, x, x));
            return build.or(a, b);
        }
        LLVMRealPredicateTrue => LLVMRealPredicateFalse,
        LLVMRealUEQ => LLVMRealONE,
        LLVMRealULT => LLVMRealOGE,
        LLVMRealULE => LLVMRealOGT,
        LLVMRealUGT => LLVMRealOLE,
        LLVMRealUGE => LLVMRealOLT,
    };
    let holds = compare(build, opposite, a, b);
    build.not(holds)
}

/// `fuses` says of each term whether its product may go unrounded.
pub fn sum(build: &mut Builder, terms: [Value; 2], subtracts: bool, fuses: [bool; 2]) -> Value {
    let signed = |build: &mut Builder, slot: usize, value| {
        if subtracts && slot == 1 { build.unary(Op::Fneg, value) } else { value }
    };
    for slot in [1, 0].into_iter().filter(|&slot| fuses[slot]) {
        if let Some((Op::Fmul, factors)) = build.definition(terms[slot]) {
            let (factor, other) =
                (signed(build, slot, factors[0]), signed(build, 1 - slot, terms[1 - slot]));
            return build.value(Op::MulAdd, &[factor, factors[1], other], other.ty());
        }
    }
    let second = signed(build, 1, terms[1]);
    build.fadd(terms[0], second)
}

pub fn divide(build: &mut Builder, accuracy: Accuracy, a: Value, b: Value) -> Value {
    match accuracy {
        Accuracy::Exact => build.binary(Op::ExactDiv, a, b),
        Accuracy::Bounded => build.binary(Op::Fdiv, a, b),
        Accuracy::Relaxed => {
            let reciprocal = build.unary(Op::Reciprocal, b);
            build.fmul(a, reciprocal)
        }
    }
}

/// Whether a float is in one of the classes that `llvm.is.fpclass` names by the bits of `classes`.
pub fn is_in_class(build: &mut Builder, value: Value, classes: u64) -> Value {
    let (mut bits, mut least_normal) = match value.ty() {
        Type::I16 => {
            let half = build.resize(value, Type::I32);
            (build.shl(half, 16), u32::from(half::f16::MIN_POSITIVE.to_bits()) << 16)
        }
        _ => (build.top_dword(value), f32::MIN_POSITIVE.to_bits()),
    };
    if value.ty() == Type::F64 {
        // All that matters of the low dword is whether it is zero.
        let [low, _] = build.unpack(value);
        let sticky = build.binary(Op::Umin, low, 1.into());
        bits = build.or(bits, sticky);
        least_normal = (f64::MIN_POSITIVE.to_bits() >> 32) as u32;
    }
    let (infinity, quiet) = (SIGN - least_normal, SIGN - least_normal / 2);
    // The first and last encodings of zero, the denormals, the normals and infinity.
    let positive =
        [(0, 0), (1, least_normal - 1), (least_normal, infinity - 1), (infinity, infinity)];
    let magnitude = build.and(bits, !SIGN);
    let negative = positive.iter().rev().map(|&(first, last)| (bits, (first | SIGN, last | SIGN)));
    let ranges = [(magnitude, (infinity + 1, quiet - 1)), (magnitude, (quiet, !SIGN))]
        .into_iter()
        .chain(negative)
        .chain(positive.map(|range| (bits, range)));
    let wanted = ranges.enumerate().filter(|(class, _)| classes >> class & 1 != 0);
    wanted.fold(false.into(), |found, (_, (bits, (first, last)))| {
        let distance = build.sub(bits, first);
        let is_inside = build.cmp(Comparison::Ule, distance, last - first);
        build.or(is_inside, found)
    })
}
