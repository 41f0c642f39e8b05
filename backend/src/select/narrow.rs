//! Bytes and words within dwords, which an operand can read and write where they lie.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Opcode, Type};

use super::Selector;
use super::operands::{Accepts, natural_type};
use crate::ir::{Op, Value, Var};
use crate::machine::View;

fn narrow_type(bits: u32, is_signed: bool) -> Type {
    match (bits, is_signed) {
        (8, false) => Type::UB,
        (8, true) => Type::B,
        (_, false) => Type::UW,
        (_, true) => Type::W,
    }
}

impl Selector<'_> {
    /// The low bits of a value. If a shift brought them there, they are read from where they were.
    pub(super) fn low_end(&mut self, value: Value, bits: u32, is_signed: bool) -> View {
        match self.definition(value) {
            Some((Op::Lshr | Op::Ashr, &[whole, Value::Const(_, count @ ..32)]))
                if (count as u32).is_multiple_of(bits) =>
            {
                self.field(whole, count as u32, bits, is_signed)
            }
            _ => self.field(value, 0, bits, is_signed),
        }
    }

    /// `bits` of a value, from bit `start` on.
    pub(super) fn field(&mut self, value: Value, start: u32, bits: u32, is_signed: bool) -> View {
        let holds_all =
            |view: &View| !view.has_modifier() && start + bits <= 8 * view.ty.bytes() as u32;
        let view = self.operand(value).view().filter(holds_all);
        let view = view.unwrap_or_else(|| self.register(value, Type::D, Accepts::empty()));
        view.retyped(narrow_type(bits, is_signed)).at(view.offset + start / 8)
    }

    pub(super) fn pack_narrow(&mut self, result: Var, parts: &[Value]) {
        let bits = 32 / parts.len() as u32;
        let parts: Vec<_> = parts.iter().map(|&part| self.low_end(part, bits, false)).collect();
        let (lanes, whole) = (self.lanes(result.into()), self.define(result));
        for (part, offset) in parts.into_iter().zip((0..).step_by(bits as usize / 8)) {
            let dst = if offset == 0 { whole } else { whole.retyped(part.ty).at(offset) };
            self.emit(Opcode::Mov, lanes, dst, &[part.into()]).dsts[0].begins = offset == 0;
        }
    }

    /// Brings a float or a signed integer between 0 and `most`, if that is the range of a narrow type.
    pub(super) fn saturate(&mut self, result: Var, value: Value, most: Value) -> Option<()> {
        let bits = [8, 16].into_iter().find(|bits| most == ((1 << bits) - 1).into())?;
        let lanes = Some(self.lanes(result.into())).filter(|lanes| lanes.masked)?;
        let source = self.register(value, natural_type(value.ty()), Accepts::empty());
        let dst = self.temporary(lanes, Type::D).retyped(narrow_type(bits, false));
        self.emit(Opcode::Mov, lanes, dst, &[source.into()]).template.saturate = true;
        self.alias(result, dst);
        Some(())
    }

    pub(super) fn takes_second_bytes(&self) -> bool {
        (Generation::Gen8..Generation::Gen11).contains(&self.chip.generation())
    }

    /// Whether a second source can be this value, if it is narrow. Intel's compiler has such forms.
    pub(super) fn second_narrow(&self, value: Value) -> Accepts {
        let can = match self.operand(value).ty().bytes() {
            1 => self.takes_second_bytes(),
            _ => self.chip.generation() >= Generation::Gen8,
        };
        if can { Accepts::NARROW } else { Accepts::empty() }
    }

    /// Whether two operands are better swapped: only the second can be an immediate, and the
    /// narrower should be the first.
    pub(super) fn is_better_second(&self, a: Value, b: Value) -> bool {
        let bytes = |value| self.operand(value).ty().bytes();
        a.as_var().is_none() || bytes(b) < bytes(a)
    }
}
