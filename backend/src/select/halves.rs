//! Arithmetic on halves, sixteen of which fill one register. The forms are those of Intel's compiler.

use cruller_gen::isa::{Opcode, Type};

use super::Selector;
use crate::ir::{HalfOp, Op, Value, Var};
use crate::machine::{GRF, Lanes, Operand, RegInfo, View};

const SIGN: Value = Value::Const(crate::ir::Type::I32, 0x8000);

impl Selector<'_> {
    pub(super) fn half_arithmetic(&mut self, op: HalfOp, result: Var, args: &[Value]) {
        let own = self.lanes(result.into());
        // Three-source instructions are Align16, which cannot address a single element.
        let lanes = Lanes { count: own.count.max(8), ..own };
        let (opcode, args) = match op {
            HalfOp::Add => (Opcode::Add, args),
            HalfOp::Mul => (Opcode::Mul, args),
            HalfOp::Fma => (Opcode::Mad, &[args[2], args[0], args[1]][..]),
        };
        let sources: Vec<Operand> =
            args.iter().map(|&arg| self.half_source(arg, lanes).into()).collect();
        let dst = self.packed_halves(lanes);
        self.emit(opcode, lanes, dst, &sources);
        self.alias(result, View { stride: u8::from(own.masked), ..dst.retyped(Type::UW) });
    }

    fn packed_halves(&mut self, lanes: Lanes) -> View {
        let info = RegInfo { bytes: GRF, per_lane: lanes.masked, fixed: None };
        View::new(self.function.new_reg(info), Type::HF, 1)
    }

    /// Consecutive halves, or one at the start of a dword.
    fn half_source(&mut self, mut value: Value, lanes: Lanes) -> View {
        if let Some((Op::ZeroExtendLow(16), &[bare])) = self.definition(value) {
            value = bare;
        }
        if let Some((Op::Xor, &[negated, SIGN])) = self.definition(value) {
            return self.half_source(negated, lanes).negated();
        }
        let words = self.field(value, 0, 16, false);
        if words.stride <= 1 && words.offset.is_multiple_of(4) {
            return words.retyped(Type::HF);
        }
        let packed = self.packed_halves(lanes);
        self.emit(Opcode::Mov, lanes, packed.retyped(Type::UW), &[words.into()]);
        packed
    }
}
