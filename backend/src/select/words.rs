//! Keeps integers in words where sixteen bits will do. Sixteen lanes then take one register, and
//! half the time.

use cruller_gen::isa::{Condition, Opcode, Type};

use super::Selector;
use crate::ir::{self, Function, Inst, Limits, Message, Op, Value, Var, VarMap};
use crate::machine::{Operand, View, when};
use crate::passes::divergence::Divergence;

#[derive(Default)]
pub(super) struct Words {
    /// `UW` or `W`, for each variable that is computed as one.
    types: VarMap<Type>,
    /// The variables that no instruction needs spread out to dwords.
    packable: VarMap<()>,
}

/// Whether the low word of an argument decides that of the result.
fn carries_upward(inst: &Inst, slot: usize) -> bool {
    match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
        Op::Shl => inst.args[1].as_const().is_some_and(|count| count < 16),
        Op::Select => slot > 0,
        _ => false,
    }
}

fn reads_low_word(inst: &Inst, slot: usize) -> bool {
    match inst.op {
        Op::ZeroExtendLow(_) | Op::SignExtendLow(_) | Op::PackNarrow => true,
        Op::Half(_) | Op::FromHalfBits => true,
        Op::Message(target, Message::WriteBytes(..=2)) => slot == target.address_words(),
        Op::And => inst.args[1].as_const().is_some_and(|mask| mask >> 16 == 0),
        _ => false,
    }
}

fn takes_words(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | Lshr | Ashr | Select | Cmp(_) | Distance)
        || matches!(op, Umin | Umax | Smin | Smax | UnsignedToFloat | SignedToFloat)
        || matches!(op, ZeroExtendLow(_) | SignExtendLow(_) | PackNarrow | Half(_) | FromHalfBits)
}

/// The variables whose upper word matters.
fn wholly_used(function: &Function) -> VarMap<()> {
    let (mut inputs, mut pending) = (VarMap::<Vec<Value>>::default(), Vec::new());
    for block in &function.blocks {
        for inst in &block.insts {
            for (slot, &arg) in inst.args.iter().enumerate() {
                match inst.results.first().filter(|_| carries_upward(inst, slot)) {
                    _ if reads_low_word(inst, slot) => {}
                    Some(&result) => inputs.slot(result).get_or_insert_default().push(arg),
                    None => pending.push(arg),
                }
            }
        }
        pending.extend(block.exit.operands());
        for edge in block.exit.edges() {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                inputs.slot(param).get_or_insert_default().push(arg);
            }
        }
    }
    let mut used = VarMap::default();
    while let Some(value) = pending.pop() {
        if let Some(var) = value.as_var().filter(|&var| used.insert(var, ()).is_none()) {
            pending.extend(inputs.get(var).into_iter().flatten());
        }
    }
    used
}

impl Words {
    pub fn choose(function: &Function, divergence: &Divergence, limits: &Limits) -> Self {
        let whole = wholly_used(function);
        let all = function.blocks.iter().flat_map(|block| block.definitions());
        let suits = |var: &Var| var.ty == ir::Type::I32 && divergence.is_varying((*var).into());
        let mut this =
            Self { packable: all.filter(suits).map(|var| (var, ())).collect(), ..Self::default() };
        for inst in function.insts().filter(|inst| !takes_words(inst.op)) {
            inst.args.iter().for_each(|&arg| this.spread(arg));
        }
        for &param in function.blocks[1..].iter().flat_map(|block| &block.params) {
            if this.packable.contains(param) && !whole.contains(param) {
                this.types.insert(param, Type::UW);
            }
        }
        for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                if !this.types.contains(param) {
                    this.spread(arg);
                }
            }
        }
        let mut signed = VarMap::default();
        for inst in function.insts() {
            let [result] = inst.results[..] else { continue };
            let is_unsigned = |&value: &Value| limits.most(value) <= u16::MAX.into();
            let is_signed =
                |&value: &Value| signed.of(value).is_some() || is_signed_word(limits, value);
            let ty = match (inst.op, &inst.args[..]) {
                _ if carries_upward(inst, 1)
                    && (!whole.contains(result) || is_unsigned(&result.into())) =>
                {
                    Type::UW
                }
                (Op::Umin | Op::Umax | Op::Smin | Op::Smax, args)
                    if args.iter().all(is_unsigned) =>
                {
                    Type::UW
                }
                (Op::Lshr, [a, Value::Const(_, ..16)]) if is_unsigned(a) => Type::UW,
                (Op::Smin | Op::Smax | Op::Distance, args) | (Op::Select, [_, args @ ..])
                    if args.iter().all(is_signed) =>
                {
                    Type::W
                }
                (Op::Ashr, [a, Value::Const(_, ..16)]) if is_signed(a) => Type::W,
                (Op::SignExtendLow(_), _) => {
                    signed.insert(result, ());
                    continue;
                }
                _ => continue,
            };
            if ty == Type::W {
                signed.insert(result, ());
            }
            if this.packable.contains(result) {
                this.types.insert(result, ty);
            }
        }
        this
    }

    fn spread(&mut self, value: Value) {
        value.as_var().inspect(|&var| *self.packable.slot(var) = None);
    }

    pub fn type_of(&self, var: Var) -> Option<Type> {
        self.types.get(var).copied()
    }

    pub fn is_packable(&self, var: Var) -> bool {
        self.packable.contains(var)
    }
}

fn is_signed_word(limits: &Limits, value: Value) -> bool {
    limits.most(value) <= i16::MAX as u64
        || value.as_const().is_some_and(|bits| i16::try_from(bits as i32).is_ok())
}

/// An operand as a move to words takes it.
pub(super) fn low_word(operand: Operand) -> Operand {
    match operand {
        Operand::Virtual(view) if view.ty.bytes() == 1 => operand,
        Operand::Virtual(view) => view.retyped(Type::UW).into(),
        immediate => Operand::immediate(Type::UW, immediate.bits() & 0xffff),
    }
}

impl Selector<'_> {
    pub(super) fn word_arithmetic(&mut self, op: Op, ty: Type, result: Var, args: &[Value]) {
        let [.., a, b] = *args else { unreachable!("it has two operands") };
        let swaps = (op.is_commutative() || op == Op::Select) && self.is_better_second(a, b);
        let [a, b] = if swaps { [b, a] } else { [a, b] };
        let predicate = (op == Op::Select).then(|| when(self.flag(args[0]) != swaps));
        let [a, mut b] = self.word_sources([a, b], ty, op == Op::Add);
        if matches!(op, Op::Sub | Op::Distance) {
            // A signed byte would be negated as one.
            if b.ty() == Type::B {
                b = self.field(args[1], 0, 16, true).into();
            }
            let negative = || Operand::immediate(Type::W, b.bits().wrapping_neg() & 0xffff);
            b = b.view().map_or_else(negative, |view| view.negated().into());
        }
        let (opcode, condition) = match op {
            Op::Add | Op::Sub | Op::Distance => (Opcode::Add, None),
            Op::Mul => (Opcode::Mul, None),
            Op::And => (Opcode::And, None),
            Op::Or => (Opcode::Or, None),
            Op::Xor => (Opcode::Xor, None),
            Op::Shl => (Opcode::Shl, None),
            Op::Lshr => (Opcode::Shr, None),
            Op::Ashr => (Opcode::Asr, None),
            Op::Umin | Op::Smin => (Opcode::Sel, Some(Condition::Lt)),
            Op::Umax | Op::Smax => (Opcode::Sel, Some(Condition::Ge)),
            _ => (Opcode::Sel, None),
        };
        let template = &mut self.compute(opcode, ty, result, &[a, b]).template;
        (template.predicate, template.condition) = (predicate, condition);
        self.views.insert(result, View { absolute: op == Op::Distance, ..self.views[result] });
    }

    /// The type in which two values can be compared as words, if one of them is narrow already.
    pub(super) fn common_word(&self, pair: [Value; 2], how: ir::Comparison) -> Option<Type> {
        let narrow =
            |value| self.operand(value).view().filter(|it| it.is_narrow() && !it.has_modifier());
        pair.iter()
            .filter_map(|&it| it.as_var())
            .find(|&it| self.words.is_packable(it) && narrow(it.into()).is_some())?;
        let is_signed = |&value: &Value| {
            is_signed_word(&self.limits, value)
                || narrow(value).is_some_and(|it| it.ty.is_signed_integer())
        };
        if pair.iter().all(|&value| self.limits.most(value) <= u16::MAX.into()) {
            return Some(Type::UW);
        }
        let is_unsigned = matches!(how, ir::Comparison::Ult | ir::Comparison::Ule);
        (!is_unsigned && pair.iter().all(is_signed)).then_some(Type::W)
    }

    /// The low words of two values.
    pub(super) fn word_sources(
        &mut self,
        pair: [Value; 2],
        ty: Type,
        modifies: bool,
    ) -> [Operand; 2] {
        [0, 1].map(|slot| match self.operand(pair[slot]) {
            Operand::Virtual(view)
                if view.ty.bytes() == 1
                    && !view.has_modifier()
                    && (slot == 0 || self.takes_second_bytes())
                    || view.ty.bytes() == 2 && view.has_modifier() && modifies =>
            {
                view.into()
            }
            immediate @ Operand::Physical(_) if slot == 1 => {
                Operand::immediate(ty, immediate.bits() & 0xffff)
            }
            _ => self.field(pair[slot], 0, 16, ty == Type::W).into(),
        })
    }
}
