//! Calls to routines, which keep to registers at the end of the file.
//!
//! The forms are those of the subroutines with which Intel's compiler emulates doubles.

use cruller_gen::isa::{Instruction, Opcode, Type};

use super::Selector;
use crate::ir::{self, BlockId, Value};
use crate::machine::{Def, GRF, GRF_COUNT, Inst, Lanes, Operand, Reg, RegInfo, Role, View};

/// What a routine's caller must know. All are byte offsets in the register file.
pub struct Convention {
    /// Its position in the library that [`ir::Op::Call`] refers to.
    pub function: usize,
    /// The register for the return address. The routine may change everything from there on.
    pub link: u32,
    pub arguments: Vec<u32>,
    pub results: Vec<u32>,
}

fn whole(reg: Reg) -> Operand {
    View::new(reg, Type::D, 1).into()
}

fn beginning(regs: impl IntoIterator<Item = Reg>) -> impl Iterator<Item = Def> {
    regs.into_iter().map(|reg| Def { operand: whole(reg), begins: true })
}

impl Selector<'_> {
    pub(super) fn call(&mut self, inst: &ir::Inst, function: usize) {
        let routines = self.routines;
        let routine = routines.iter().position(|it| it.function == function);
        let routine = routine.expect("every routine that is called has been compiled");
        let Convention { link, arguments, results, .. } = &routines[routine];
        let lanes = Lanes::masked(self.function.simd);
        let size = 4 * u32::from(lanes.count);
        let mut pinned = |address, bytes| {
            self.function.new_reg(RegInfo { bytes, per_lane: false, fixed: Some(address) })
        };
        let [arguments, returned] = [arguments, results]
            .map(|addresses| addresses.iter().map(|&at| pinned(at, size)).collect::<Vec<_>>());
        let mut bounds = results.clone();
        bounds.sort_unstable();
        let starts = std::iter::once(*link).chain(bounds.iter().map(|result| result + size));
        let gaps = starts.zip(bounds.iter().copied().chain([GRF_COUNT * GRF]));
        let changed: Vec<Reg> = gaps
            .filter(|(start, end)| start < end)
            .map(|(start, end)| pinned(start, end - start))
            .collect();

        for (&reg, &arg) in arguments.iter().zip(&inst.args) {
            self.copy(lanes, View::new(reg, Type::D, 1), self.operand(arg));
        }
        self.insts.push(Inst {
            role: Role::Call { routine },
            template: Instruction::new(Opcode::Call, lanes.count),
            dsts: beginning(changed.into_iter().chain(returned.iter().copied())).collect(),
            srcs: arguments.into_iter().map(whole).collect(),
        });
        for (&result, reg) in inst.results.iter().zip(returned) {
            self.define_as_copy(result, View::new(reg, Type::D, 1));
        }
        self.conditions.forget_flag();
    }

    /// The first instruction of a routine, which says where its arguments are.
    pub(super) fn start_routine(&mut self) {
        let params = self.source[BlockId::ENTRY].params.iter().map(|&param| self.views[param].reg);
        self.insts.push(Inst {
            role: Role::Undefine,
            template: Instruction::new(Opcode::Nop, 1),
            dsts: beginning(params).collect(),
            srcs: [][..].into(),
        });
    }

    /// Its last, whose sources are the return address and then the results.
    pub(super) fn end_routine(&mut self, results: &[Value]) {
        let lanes = Lanes::masked(self.function.simd);
        let link = View::new(self.function.header, Type::D, 0).into();
        let results = results.iter().map(|&result| {
            let home = self.temporary(lanes, Type::D);
            self.copy(lanes, home, self.operand(result));
            home.into()
        });
        let srcs = std::iter::once(link).chain(results).collect();
        let template = Instruction::new(Opcode::Ret, lanes.count);
        self.insts.push(Inst { role: Role::Return, template, dsts: [][..].into(), srcs });
    }
}
