//! Booleans: in a register as all ones or zero, and in the flag just before they are used.

use cruller_gen::isa::{Condition, Opcode, Type};

use super::Selector;
use super::operands::{Accepts, natural_type};
use crate::ir::{self, Comparison, Op, Value};
use crate::machine::{Lanes, Operand, when};

/// How many `and`s and `or`s one flag may combine. All that they compare stays live until then.
const MOST_CONNECTED: u32 = 3;

impl Selector<'_> {
    /// Sets the flag in every running lane, and gives the bit that stands for `condition` holding.
    pub(super) fn flag(&mut self, condition: Value) -> bool {
        self.flag_at(condition, 0)
    }

    fn flag_at(&mut self, condition: Value, depth: u32) -> bool {
        if let Some((_, bit)) = self.in_flag.filter(|&(known, _)| known == condition) {
            return bit;
        }
        let lanes = Lanes { count: self.function.simd, ..self.lanes(condition) };
        let bit = match self.definition(condition) {
            Some((Op::Xor, &[negated, Value::Const(_, 1)])) => {
                return !self.flag_at(negated, depth);
            }
            Some((op @ (Op::And | Op::Or), &[a, b]))
                if depth == 0
                    || depth < MOST_CONNECTED && self.sole_definition(condition).is_some() =>
            {
                self.connect(op, [a, b], lanes, depth)
            }
            _ => {
                self.test(condition, true, lanes);
                true
            }
        };
        self.in_flag = Some((condition, bit));
        bit
    }

    /// A predicated comparison leaves the flag as it is in the lanes that the first one has decided.
    fn connect(&mut self, op: Op, [a, b]: [Value; 2], lanes: Lanes, depth: u32) -> bool {
        let can_follow = |value| match self.sole_definition(value) {
            Some((Op::Cmp(_), args)) => args[0].ty() != ir::Type::F64,
            _ => false,
        };
        // What is uniform is compared in every lane, so it goes first.
        let is_better_swapped = !can_follow(b) || can_follow(a) && !self.divergence.is_varying(b);
        let [first, second] = if is_better_swapped { [b, a] } else { [a, b] };
        if !can_follow(second) {
            self.test_bits(
                if op == Op::And { Opcode::And } else { Opcode::Or },
                [a, b],
                true,
                lanes,
            );
            return true;
        }
        let bit = self.flag_at(first, depth + 1);
        self.test(second, bit, lanes);
        let test = self.insts.last_mut().expect("there is a comparison");
        test.template.predicate = Some(when(bit == (op == Op::And)));
        bit
    }

    /// Ends with one instruction that gives the flag `bit` where the condition holds.
    fn test(&mut self, condition: Value, bit: bool, lanes: Lanes) {
        use Comparison::*;
        let as_it_stands = (if bit { Ne } else { Eq }, condition, false.into());
        let (how, a, b) = match self.definition(condition) {
            Some((Op::Cmp(how), &[a, b])) => match how {
                _ if bit => (how, a, b),
                Eq => (Ne, a, b),
                Ne => (Eq, a, b),
                Feq => (Fne, a, b),
                Fne => (Feq, a, b),
                Ult => (Ule, b, a),
                Ule => (Ult, b, a),
                Slt => (Sle, b, a),
                Sle => (Slt, b, a),
                Flt | Fle => as_it_stands,
            },
            _ => as_it_stands,
        };
        match (how, self.sole_definition(a), b) {
            (Eq | Ne, Some((Op::And, &[a, b])), Value::Const(_, 0)) => {
                self.test_bits(Opcode::And, [a, b], how == Ne, lanes);
            }
            _ => self.compare(how, a, b, lanes, None),
        }
    }

    /// Gives the flag `bit` where the result is not zero.
    fn test_bits(&mut self, opcode: Opcode, [a, b]: [Value; 2], bit: bool, lanes: Lanes) {
        let sources =
            [self.source(a, Type::D, Accepts::NARROW), self.source(b, Type::D, Accepts::IMMEDIATE)];
        self.emit(opcode, lanes, Operand::null(Type::D), &sources).template.condition =
            Some(if bit { Condition::Ne } else { Condition::Eq });
        self.in_flag = None;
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
            if !self.is_better_second(a, b) { (condition, a, b) } else { (mirrored, b, a) };
        let (ty, modifiers) = match how {
            Ult | Ule => (Type::UD, Accepts::empty()),
            _ if how.is_float() => (natural_type(a.ty()), Accepts::MODIFIERS),
            _ => (Type::D, Accepts::empty()),
        };
        let (ty, sources) = match self.common_word([a, b], how).filter(|_| result.is_none()) {
            Some(word) => (word, self.word_sources([a, b], word, false)),
            None => {
                let first = self.source(a, ty, modifiers | Accepts::NARROW);
                (ty, [first, self.source(b, ty, modifiers | Accepts::IMMEDIATE)])
            }
        };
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
        // One that other blocks need is there in any case.
        let lasting =
            result.filter(|&it| lanes.masked && ty != Type::DF && self.travellers.contains(it));
        self.relied_on.extend(lasting.map(|result| self.views[result].reg));
        self.in_flag = lasting.map(|result| (result.into(), true));
    }
}
