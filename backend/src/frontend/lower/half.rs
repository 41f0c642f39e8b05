//! Halves, which are kept as their bits. From Gen9 they have sums and products of their own, as in
//! Intel's compiler. All else is computed as singles. A single has more than twice their digits, so a
//! sum or a product that is rounded again is still correctly rounded.

use cruller_gen::chip::Generation;

use super::{Lowering, Result};
use crate::frontend::llvm::{self, Shape};
use crate::ir::{Builder, Comparison, HalfOp, Op, Type, Value, Values};

const SIGN: Value = Value::Const(Type::I16, 0x8000);
const MAGNITUDE: Value = Value::Const(Type::I16, 0x7fff);

pub fn is_half(value: llvm::Value) -> bool {
    matches!(value.ty().scalar().shape(), Shape::Half)
}

pub fn widen(build: &mut Builder, half: Value) -> Value {
    let bits = build.resize(half, Type::I32);
    build.value(Op::FromHalfBits, &[bits], Type::F32)
}

/// The half that is nearest to a single or a double.
pub fn narrow(build: &mut Builder, float: Value) -> Value {
    let single = if float.ty() == Type::F64 { rounded_to_odd(build, float) } else { float };
    let bits = build.value(Op::ToHalfBits, &[single], Type::I32);
    build.resize(bits, Type::I16)
}

/// Of the singles on either side, the one whose last bit is set, which is no tie between halves.
fn rounded_to_odd(build: &mut Builder, double: Value) -> Value {
    let nearest = build.convert(Op::FloatToFloat, double, Type::F32);
    let back = build.convert(Op::FloatToFloat, nearest, Type::F64);
    let [exact, back] = [double, back].map(|value| build.unary(Op::Fabs, value));
    let [grew, shrank] =
        [(exact, back), (back, exact)].map(|(a, b)| build.cmp(Comparison::Flt, a, b));
    made_odd(build, nearest, grew, shrank)
}

/// `grew` and `shrank` say whether rounding took `nearest` away from zero, or towards it.
fn made_odd(build: &mut Builder, nearest: Value, grew: Value, shrank: Value) -> Value {
    let is_inexact = build.or(grew, shrank);
    let [step, sticky] = [grew, is_inexact].map(|bit| build.resize(bit, Type::I32));
    let bits = build.convert(Op::Bitcast, nearest, Type::I32);
    let truncated = build.sub(bits, step);
    let odd = build.or(truncated, sticky);
    build.convert(Op::Bitcast, odd, Type::F32)
}

fn natively(build: &mut Builder, op: HalfOp, halves: &[Value]) -> Value {
    let args: Values = halves.iter().map(|&half| build.resize(half, Type::I32)).collect();
    let result = build.value(Op::Half(op), &args, Type::I32);
    build.resize(result, Type::I16)
}

/// The product of two halves is exact as a single, and Knuth's two-sum gives the sum's error.
fn fused_as_singles(build: &mut Builder, x: &[Value]) -> Value {
    let less = |build: &mut Builder, a, b| {
        let negative = build.unary(Op::Fneg, b);
        build.fadd(a, negative)
    };
    let product = build.fmul(x[0], x[1]);
    let sum = build.fadd(product, x[2]);
    let part = less(build, sum, product);
    let other_part = less(build, sum, part);
    let errors = [less(build, product, other_part), less(build, x[2], part)];
    let error = build.fadd(errors[0], errors[1]);
    let outward = build.fmul(error, sum);
    let [grew, shrank] = [(outward, 0_f32.into()), (0_f32.into(), outward)]
        .map(|(a, b)| build.cmp(Comparison::Flt, a, b));
    made_odd(build, sum, grew, shrank)
}

impl<'m> Lowering<'_, 'm> {
    /// [`Self::by_lane`] for an operation on floats of one type.
    pub(super) fn by_float_lane(
        &mut self,
        operands: &[llvm::Value<'m>],
        mut operation: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Result<Vec<Value>> {
        if !is_half(operands[0]) {
            return self.by_lane(operands, operation);
        }
        self.by_lane(operands, |build, halves| {
            let singles: Vec<_> = halves.iter().map(|&half| widen(build, half)).collect();
            let result = operation(build, &singles);
            if result.ty().is_float() { narrow(build, result) } else { result }
        })
    }

    pub(super) fn half_difference(&mut self, operands: &[llvm::Value<'m>]) -> Result<Vec<Value>> {
        self.by_lane(operands, |build, x| {
            let negative = build.xor(x[1], SIGN);
            natively(build, HalfOp::Add, &[x[0], negative])
        })
    }

    pub(super) fn has_own_arithmetic(&self, value: llvm::Value) -> bool {
        is_half(value) && self.chip.generation() >= Generation::Gen9
    }

    pub(super) fn float_operation(
        &mut self,
        op: Op,
        operands: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        let native = match op {
            _ if !self.has_own_arithmetic(operands[0]) => None,
            Op::Fadd => Some(HalfOp::Add),
            Op::Fmul => Some(HalfOp::Mul),
            Op::Fma | Op::MulAdd => Some(HalfOp::Fma),
            _ => None,
        };
        match op {
            _ if let Some(native) = native => {
                self.by_lane(operands, |build, x| natively(build, native, x))
            }
            Op::Fma if is_half(operands[0]) => self.by_float_lane(operands, fused_as_singles),
            Op::Fneg if is_half(operands[0]) => {
                self.by_lane(operands, |build, x| build.xor(x[0], SIGN))
            }
            Op::Fabs if is_half(operands[0]) => {
                self.by_lane(operands, |build, x| build.and(x[0], MAGNITUDE))
            }
            _ => self.by_float_lane(operands, |build, x| build.value(op, x, x[0].ty())),
        }
    }
}
