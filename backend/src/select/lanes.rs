//! Operations across the lanes of a thread.

use cruller_gen::isa::{Flag, Opcode, Type};

use super::Selector;
use super::operands::Accepts;
use crate::ir::{Comparison, Value, Var};
use crate::machine::{Lanes, Operand, Role, View};

impl Selector<'_> {
    /// A comparison leaves the flag bits of idle lanes alone, so they are cleared first.
    pub(super) fn ballot(&mut self, result: Var, condition: Value) {
        let (lanes, flag) = (Lanes::masked(self.function.simd), Flag(0).register());
        let condition = match condition {
            Value::Var(_) => condition,
            _ => {
                self.define_as(result, self.operand(condition));
                result.into()
            }
        };
        self.emit(Opcode::Mov, Lanes::SCALAR, flag, &[Operand::immediate(Type::UW, 0)]);
        self.compare(Comparison::Ne, condition, false.into(), lanes, None);
        self.compute(Opcode::Mov, Type::UD, result, &[flag.into()]);
    }

    pub(super) fn shuffle(&mut self, result: Var, value: Value, lane: Value) {
        if !self.divergence.is_varying(value) {
            return self.define_as(result, self.operand(value));
        }
        let values = self.register(value, Type::D, Accepts::empty());
        let last = u64::from(self.function.simd) - 1;
        if lane.as_var().is_none() {
            let offset = 4 * (lane.as_const().unwrap_or(0) & last) as u32;
            return self.define_as(result, View { stride: 0, ..values.at(offset) }.into());
        }
        let lanes = self.lanes(lane);
        let (lane, offsets) =
            (self.source(lane, Type::D, Accepts::NARROW), self.temporary(lanes, Type::D));
        self.emit(Opcode::And, lanes, offsets, &[lane, Operand::immediate(Type::D, last)]);
        self.emit(Opcode::Shl, lanes, offsets, &[offsets.into(), Operand::immediate(Type::D, 2)]);
        self.compute(Opcode::Mov, Type::D, result, &[values.into(), offsets.into()]).role =
            Role::Gather;
    }
}
