//! Products of dwords, for a multiplier of 32 by 16 bits.

use cruller_gen::chip::{Generation, Workaround};
use cruller_gen::isa::{Opcode, Register, Type};

use super::Selector;
use super::operands::Accepts;
use crate::ir::{Value, Var};
use crate::machine::{Lanes, Operand, View};

const PLAIN: Accepts = Accepts::empty();

/// The low or the high word of each dword.
fn words(dwords: View, position: u32) -> View {
    dwords.retyped(Type::UW).at(dwords.offset + 2 * position)
}

impl Selector<'_> {
    pub(super) fn multiply(&mut self, result: Var, a: Value, b: Value) {
        let (a, b) = if self.is_word(a) && !self.is_word(b) { (b, a) } else { (a, b) };
        if self.is_word(b) {
            let first =
                if self.chip.generation() >= Generation::Gen8 { Accepts::NARROW } else { PLAIN };
            let sources = [self.register(a, Type::D, first).into(), self.word(b)];
            self.compute(Opcode::Mul, Type::D, result, &sources);
            return;
        }
        let a = self.register(a, Type::D, PLAIN).into();
        let b = self.source(b, Type::D, Accepts::IMMEDIATE);
        if self.chip.facts().has_dword_multiply {
            self.compute(Opcode::Mul, Type::D, result, &[a, b]);
            return;
        }
        // The product with the high word only matters in the result's own (Mesa's `elk_fs.cpp`,
        // `lower_mul_dword_inst`).
        let [low, high] = [0, 1].map(|position| match b {
            Operand::Virtual(view) => words(view, position).into(),
            _ => Operand::immediate(Type::UW, b.bits() >> (16 * position) & 0xffff),
        });
        let lanes = self.lanes(result.into());
        let upper = self.temporary(lanes, Type::D);
        self.emit(Opcode::Mul, lanes, upper, &[a, high]);
        self.compute(Opcode::Mul, Type::D, result, &[a, low]);
        let sum = words(self.views[result], 1);
        self.emit(Opcode::Add, lanes, sum, &[sum.into(), words(upper, 0).into()]).dsts[0].begins =
            false;
    }

    fn is_word(&self, value: Value) -> bool {
        self.limits.most(value) <= u16::MAX.into()
            || match self.operand(value) {
                Operand::Virtual(view) => view.is_narrow() && !view.has_modifier(),
                immediate => i16::try_from(immediate.bits() as i32).is_ok(),
            }
    }

    fn word(&mut self, value: Value) -> Operand {
        let is_signed = self.limits.most(value) > u16::MAX.into();
        match self.operand(value) {
            Operand::Virtual(view) if view.ty.bytes() == 2 && !view.has_modifier() => view.into(),
            Operand::Virtual(_) => self.field(value, 0, 16, is_signed).into(),
            immediate => Operand::immediate(
                if is_signed { Type::W } else { Type::UW },
                immediate.bits() & 0xffff,
            ),
        }
    }

    /// The accumulator takes the product with the low word, and `mach` completes it, eight lanes at
    /// a time (IVB PRM volume 4 part 3, mach; the operand forms are those of Intel's compiler).
    pub(super) fn multiply_high(&mut self, ty: Type, result: Var, args: &[Value]) {
        let [a, b] = [args[0], args[1]].map(|arg| self.register(arg, ty, PLAIN));
        // Before Gen8 the multiplier takes the low word by itself.
        let low = if self.chip.generation() < Generation::Gen8 { b } else { words(b, 0) };
        // `mach` reads the accumulator from the same subregister as its destination.
        self.write_from_register_start(ty, result, |select, dst| {
            for lanes in select.lanes(result.into()).groups(8) {
                let of_group = |view| Operand::from(view).starting_at(lanes.first);
                let unmasked = Lanes::unmasked(lanes.count);
                select.emit(
                    Opcode::Mul,
                    unmasked,
                    Register::accumulator(ty),
                    &[a, low].map(of_group),
                );
                if lanes.first == 0 || !select.chip.needs(Workaround::OneAccumulator) {
                    select
                        .emit(Opcode::Mach, lanes, dst, &[a.into(), b.into()])
                        .template
                        .acc_write = true;
                    continue;
                }
                let high = View { repeats: true, ..select.whole_register(ty) };
                select
                    .emit(Opcode::Mach, unmasked, high, &[a, b].map(of_group))
                    .template
                    .acc_write = true;
                select.copy(lanes, dst, high.into());
            }
        });
    }
}
