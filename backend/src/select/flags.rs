//! Booleans: in a register as all ones or zero, and in the flag just before they are used.

use cruller_gen::isa::{Condition, Opcode, Type};
use rustc_hash::FxHashMap;

use super::Selector;
use super::operands::{Accepts, natural_type};
use crate::ir::{self, Comparison, Op, Value};
use crate::machine::{Lanes, Operand};

/// What is known of the current block's booleans.
#[derive(Default)]
pub(super) struct Conditions<'a> {
    /// Only these can be computed again: another block's arguments may have changed since.
    definitions: FxHashMap<Value, &'a ir::Inst>,
    in_flag: Option<Value>,
}

impl<'a> Conditions<'a> {
    pub fn forget_flag(&mut self) {
        self.in_flag = None;
    }

    pub fn note(&mut self, inst: &'a ir::Inst) {
        if let Some(&result) = inst.results.first().filter(|it| it.ty == ir::Type::I1) {
            self.definitions.insert(result.into(), inst);
        }
    }
}

impl Selector<'_> {
    /// Sets the flag in every running lane, and gives the bit that stands for `condition` holding.
    pub(super) fn flag(&mut self, condition: Value) -> bool {
        let definition =
            self.conditions.definitions.get(&condition).map(|inst| (inst.op, &inst.args[..]));
        if let Some((Op::Xor, &[negated, Value::Const(_, 1)])) = definition {
            return !self.flag(negated);
        }
        if self.conditions.in_flag == Some(condition) {
            return true;
        }
        let lanes = Lanes { count: self.function.simd, ..self.lanes(condition) };
        match definition {
            Some((Op::Cmp(how), &[a, b])) => self.compare(how, a, b, lanes, None),
            Some((op @ (Op::And | Op::Or), &[a, b])) => {
                let sources = [
                    self.source(a, Type::D, Accepts::empty()),
                    self.source(b, Type::D, Accepts::IMMEDIATE),
                ];
                let opcode = if op == Op::And { Opcode::And } else { Opcode::Or };
                self.emit(opcode, lanes, Operand::null(Type::D), &sources).template.condition =
                    Some(Condition::Ne);
            }
            _ => self.compare(Comparison::Ne, condition, false.into(), lanes, None),
        }
        self.conditions.in_flag = Some(condition);
        true
    }

    pub(super) fn compare(
        &mut self,
        how: Comparison,
        a: Value,
        b: Value,
        lanes: Lanes,
        result: Option<ir::Var>,
    ) {
        use Comparison::*;
        let (condition, mirrored) = match how {
            Eq | Feq => (Condition::Eq, Condition::Eq),
            Ne | Fne => (Condition::Ne, Condition::Ne),
            Ult | Slt | Flt => (Condition::Lt, Condition::Gt),
            Ule | Sle | Fle => (Condition::Le, Condition::Ge),
        };
        let (condition, a, b) =
            if a.as_var().is_some() { (condition, a, b) } else { (mirrored, b, a) };
        let (ty, modifiers) = match how {
            Ult | Ule => (Type::UD, Accepts::empty()),
            _ if how.is_float() => (natural_type(a.ty()), Accepts::MODIFIERS),
            _ => (Type::D, Accepts::empty()),
        };
        let sources = [
            self.source(a, ty, modifiers | Accepts::NARROW),
            self.source(b, ty, modifiers | Accepts::IMMEDIATE),
        ];
        let write = |select: &mut Self, dst: Operand| {
            select.emit(Opcode::Cmp, lanes, dst, &sources).template.condition = Some(condition);
        };
        match result {
            Some(result) if ty == Type::DF => self.write_from_doubles(ty, result, write),
            Some(result) => {
                let dst = self.define(result).retyped(ty);
                write(self, dst.into());
            }
            None => write(self, Operand::null(ty)),
        }
        self.conditions.forget_flag();
    }
}
