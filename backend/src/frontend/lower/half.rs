//! Halves, which are kept as their bits and computed as singles. A single has more than twice their
//! digits, so a sum or a product that is rounded again is still correctly rounded.

use super::{Lowering, Result};
use crate::frontend::llvm::{self, Shape};
use crate::ir::{Builder, Comparison, Op, Type, Value};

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
    let is_inexact = build.or(grew, shrank);
    let [step, sticky] = [grew, is_inexact].map(|bit| build.resize(bit, Type::I32));
    let bits = build.convert(Op::Bitcast, nearest, Type::I32);
    let truncated = build.sub(bits, step);
    let odd = build.or(truncated, sticky);
    build.convert(Op::Bitcast, odd, Type::F32)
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

    pub(super) fn float_operation(
        &mut self,
        op: Op,
        operands: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        const SIGN: Value = Value::Const(Type::I16, 0x8000);
        const MAGNITUDE: Value = Value::Const(Type::I16, 0x7fff);
        match op {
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
