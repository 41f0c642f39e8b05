//! What is particular to the hardware's doubles. The forms are those of Intel's compiler.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Opcode, Type};
use cruller_gen::program::Half;

use super::Selector;
use super::operands::{Accepts, natural_type};
use crate::ir::{Value, Var};
use crate::machine::{Lanes, Operand, View};

/// The most that one instruction takes.
const GROUP: Lanes = Lanes::unmasked(8);

fn dwords(doubles: View, half: Half) -> View {
    doubles.retyped(Type::D).at(doubles.offset + if half == Half::High { 4 } else { 0 })
}

impl Selector<'_> {
    pub(super) fn pack(&mut self, result: Var, halves: &[Value]) {
        let (lanes, dst) = (self.lanes(result.into()), self.define(result));
        self.write_halves(lanes, dst, [halves[0], halves[1]]);
    }

    fn write_halves(&mut self, lanes: Lanes, dst: View, halves: [Value; 2]) {
        for (half, value) in [Half::Low, Half::High].into_iter().zip(halves) {
            self.copy(lanes, dwords(dst, half), self.operand(value)).dsts[0].begins =
                half == Half::Low;
        }
    }

    pub(super) fn unpack(&mut self, half: Half, result: Var, double: Value) {
        let view = dwords(self.register(double, Type::DF, Accepts::empty()), half);
        if view.stride == 0 { self.alias(result, view) } else { self.define_as_copy(result, view) }
    }

    /// An instruction that computes on doubles spaces its results like them, even if they are
    /// dwords (BXT PRM volume 6, register region restrictions, 1.2).
    pub(super) fn write_from_doubles(
        &mut self,
        ty: Type,
        result: Var,
        write: impl FnOnce(&mut Self, Operand),
    ) {
        let spaced = self.temporary(self.lanes(result.into()), Type::DF);
        write(self, spaced.retyped(ty).into());
        self.define_as_copy(result, spaced.retyped(natural_type(result.ty)));
    }

    /// Some chips also need the dwords that become doubles spaced like them (the same section, 6).
    pub(super) fn spaced_for_doubles(&mut self, source: Operand) -> Operand {
        if !self.chip.facts().has_qword_region_rules
            || source.view().is_none_or(|view| view.stride == 0)
        {
            return source;
        }
        let lanes = Lanes::masked(self.function.simd);
        let spaced = self.temporary(lanes, Type::DF).retyped(source.ty());
        self.copy(lanes, spaced, source);
        spaced.into()
    }

    /// Before Gen8 an immediate has 32 bits.
    pub(super) fn without_wide_immediate(&mut self, source: Operand) -> Operand {
        if source.ty() != Type::DF
            || source.view().is_some()
            || self.chip.generation() >= Generation::Gen8
        {
            return source;
        }
        let double = self.temporary(Lanes::SCALAR, Type::DF);
        self.write_halves(
            Lanes::SCALAR,
            double,
            [0, 32].map(|low| ((source.bits() >> low) as u32).into()),
        );
        double.into()
    }

    /// A three-source instruction cannot give one double to several lanes (Intel's compiler,
    /// `HWConformity.cpp`, `isGoodAlign16Src`).
    pub(super) fn multiply_add_doubles(&mut self, result: Var, args: &[Value]) {
        let is_varying = self.divergence.is_varying(result.into());
        // Nor has Gen7 a form for one lane. Its multiply-add need not be fused.
        if !is_varying && !self.chip.facts().has_fused_mad {
            let [a, b, c] =
                [0, 1, 2].map(|slot| self.source(args[slot], Type::DF, Accepts::MODIFIERS));
            let product = self.temporary(Lanes::SCALAR, Type::DF);
            self.emit(Opcode::Mul, Lanes::SCALAR, product, &[a, b]);
            self.compute(Opcode::Add, Type::DF, result, &[product.into(), c]);
            return;
        }
        let sources = [args[2], args[0], args[1]].map(|arg| {
            if is_varying && !self.divergence.is_varying(arg) {
                self.broadcast(GROUP, self.operand(arg)).into()
            } else {
                self.source(arg, Type::DF, Accepts::MODIFIERS)
            }
        });
        self.compute(Opcode::Mad, Type::DF, result, &sources);
    }
}
