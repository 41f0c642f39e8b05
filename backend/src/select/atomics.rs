//! Atomic operations on one address for all lanes. The data port would take the lanes in turn, so
//! they are combined first, and the thread sends one.

use cruller_gen::isa::{self, Condition, Opcode, Type};

use super::Selector;
use super::operands::Accepts;
use crate::ir::{self, Atomic, Message, Target};
use crate::machine::{Lanes, Operand, View};

/// An instruction that combines two operands, and the operand that changes nothing.
#[derive(Clone, Copy)]
pub(super) struct Combiner {
    opcode: Opcode,
    condition: Option<Condition>,
    ty: Type,
    identity: u32,
}

impl Selector<'_> {
    /// Gives `None` if the lanes must go one by one.
    pub(super) fn combiner(
        &self,
        inst: &ir::Inst,
        target: Target,
        atomic: Atomic,
    ) -> Option<Combiner> {
        use Condition::{Ge, Lt};
        let (opcode, condition, ty, identity) = match atomic {
            _ if inst.args[..target.address_words()]
                .iter()
                .any(|&it| self.divergence.is_varying(it)) =>
            {
                return None;
            }
            Atomic::Add | Atomic::Sub => (Opcode::Add, None, Type::D, 0),
            _ if self.use_counts.contains(inst.results[0]) => return None,
            Atomic::And => (Opcode::And, None, Type::D, u32::MAX),
            Atomic::Or => (Opcode::Or, None, Type::D, 0),
            Atomic::Xor => (Opcode::Xor, None, Type::D, 0),
            Atomic::Umin => (Opcode::Sel, Some(Lt), Type::UD, u32::MAX),
            Atomic::Umax => (Opcode::Sel, Some(Ge), Type::UD, 0),
            Atomic::Smin => (Opcode::Sel, Some(Lt), Type::D, i32::MAX.cast_unsigned()),
            Atomic::Smax => (Opcode::Sel, Some(Ge), Type::D, i32::MIN.cast_unsigned()),
            Atomic::Exchange | Atomic::CompareExchange => return None,
        };
        Some(Combiner { opcode, condition, ty, identity })
    }

    pub(super) fn combined_atomic(
        &mut self,
        inst: &ir::Inst,
        (target, atomic): (Target, Atomic),
        combiner: Combiner,
    ) -> Result<(), isa::Error> {
        let (address, operand) =
            (&inst.args[..target.address_words()], inst.args[target.address_words()]);
        let (lanes, result) = (Lanes::masked(self.function.simd), inst.results[0]);
        let all = self.staging(lanes, 4).retyped(combiner.ty);
        self.copy(Lanes::unmasked(lanes.count), all, self.operand(combiner.identity.into()));
        self.copy(lanes, all, self.operand(operand)).dsts[0].begins = false;
        let old = self.use_counts.contains(result).then(|| self.whole_register(Type::D));
        let total = if old.is_some() { self.running_sums(all) } else { self.reduce(all, combiner) };
        let address = self.address_part(Lanes::SCALAR, address);
        let message =
            self.describe(Message::Atomic(atomic), target, 8, 1, usize::from(old.is_some()));
        self.send(
            message,
            Lanes::SCALAR,
            old.map(|old| old.reg).as_slice(),
            [&[address], &[total.reg]],
        )?;
        let Some(old) = old else { return Ok(()) };

        // Each lane gets what it would have, had the lower ones gone first.
        let (own, earlier) =
            (self.register(operand, Type::D, Accepts::empty()), self.temporary(lanes, Type::D));
        self.emit(Opcode::Add, lanes, earlier, &[all.into(), own.negated().into()]);
        let earlier = if atomic == Atomic::Sub { earlier.negated() } else { earlier };
        self.compute(
            Opcode::Add,
            Type::D,
            result,
            &[earlier.into(), View { stride: 0, ..old }.into()],
        );
        Ok(())
    }

    /// Gives a register that starts with all the lanes' values combined.
    fn reduce(&mut self, mut values: View, combiner: Combiner) -> View {
        for count in [8, 4, 2, 1].into_iter().filter({
            let simd = self.function.simd;
            move |&count| count < simd
        }) {
            let halves = [values, values.at(4 * u32::from(count))].map(Operand::from);
            values = self.whole_register(combiner.ty);
            self.emit(combiner.opcode, Lanes::unmasked(count), values, &halves)
                .template
                .condition = combiner.condition;
        }
        values
    }

    /// Adds to each lane all the lower ones, in the steps of Mesa's `emit_scan`. Gives a register
    /// that starts with the last.
    fn running_sums(&mut self, values: View) -> View {
        let simd = self.function.simd;
        let pairs =
            [(simd / 2, [1, 0], [2, 2]), (simd / 4, [2, 1], [4, 4]), (simd / 4, [3, 1], [4, 4])];
        let runs = [(4, 4), (4, 12), (8, 8)].into_iter().filter(|&(_, first)| first < simd);
        for (count, firsts, strides) in
            pairs.into_iter().chain(runs.map(|(count, first)| (count, [first, first - 1], [1, 0])))
        {
            let [sums, lower] = [0, 1]
                .map(|at| View { stride: strides[at], ..values.at(4 * u32::from(firsts[at])) });
            self.emit(Opcode::Add, Lanes::unmasked(count), sums, &[sums.into(), lower.into()])
                .dsts[0]
                .begins = false;
        }
        let total = self.whole_register(Type::D);
        self.copy(Lanes::SCALAR, total, values.at(4 * u32::from(simd - 1)).into());
        total
    }
}
