//! Calls to routines, which keep to registers at the end of the file, and to the program's own
//! subroutines, which may change them all.
//!
//! The forms are those of the subroutines with which Intel's compiler emulates doubles.

use std::ops::Range;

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

/// What a kernel and its subroutines agree on.
pub struct Linkage {
    /// The subroutines' positions in the module. In the code they follow the routines.
    pub subroutines: Vec<usize>,
    /// The registers that each may use, which leave out the payload. The first takes the return
    /// address.
    pub registers: Range<u32>,
}

const WHOLE_REGISTER: Lanes = Lanes::unmasked(8);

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
        self.in_flag = None;
    }

    /// The first instruction of a routine, which says where its arguments are.
    pub(super) fn start_routine(&mut self) {
        let params = self.source[BlockId::ENTRY].params.iter().map(|&param| self.views[param].reg);
        self.receive(params.collect::<Vec<_>>());
    }

    /// Its last, whose sources are the return address and then the results.
    pub(super) fn end_routine(&mut self, results: &[Value]) {
        let lanes = Lanes::masked(self.function.simd);
        let results = results.iter().map(|&result| {
            let home = self.temporary(lanes, Type::D);
            self.copy(lanes, home, self.operand(result));
            home.into()
        });
        let results: Vec<_> = results.collect();
        self.leave(self.function.header, results);
    }

    /// Some of the registers that a subroutine may change.
    fn linkage_part(&mut self, part: impl FnOnce(Range<u32>) -> Range<u32>) -> Reg {
        let registers = part(self.linkage.expect("there are subroutines").registers.clone());
        let (bytes, fixed) = (registers.len() as u32 * GRF, Some(registers.start * GRF));
        self.function.new_reg(RegInfo { bytes, per_lane: false, fixed })
    }

    fn link_register(&mut self) -> Reg {
        self.linkage_part(|all| all.start..all.start + 1)
    }

    pub(super) fn invoke(&mut self, function: usize) {
        let subroutines = self.linkage.iter().flat_map(|linkage| &linkage.subroutines);
        let position = subroutines.take_while(|&&subroutine| subroutine != function).count();
        let changed = [self.link_register(), self.linkage_part(|all| all.start + 1..all.end)];
        let dsts = beginning(changed).collect();
        self.insts.push(Inst {
            role: Role::Call { routine: self.routines.len() + position },
            template: Instruction::new(Opcode::Call, self.function.simd),
            dsts,
            srcs: [][..].into(),
        });
        self.in_flag = None;
    }

    pub(super) fn start_subroutine(&mut self) {
        let (link, kept) = (self.link_register(), self.whole_register(Type::D));
        self.receive([link]);
        self.copy(WHOLE_REGISTER, kept, whole(link));
        self.return_address = Some(kept);
    }

    pub(super) fn end_subroutine(&mut self) {
        let link = self.link_register();
        let kept = self.return_address.expect("the subroutine has started");
        self.copy(WHOLE_REGISTER, View::new(link, Type::D, 1), kept.into());
        self.leave(link, []);
    }

    /// Says that these registers are filled when a function starts.
    fn receive(&mut self, regs: impl IntoIterator<Item = Reg>) {
        self.insts.push(Inst {
            role: Role::Undefine,
            template: Instruction::new(Opcode::Nop, 1),
            dsts: beginning(regs).collect(),
            srcs: [][..].into(),
        });
    }

    fn leave(&mut self, link: Reg, results: impl IntoIterator<Item = Operand>) {
        let srcs = std::iter::once(View::new(link, Type::D, 0).into()).chain(results).collect();
        let template = Instruction::new(Opcode::Ret, self.function.simd);
        self.insts.push(Inst { role: Role::Return, template, dsts: [][..].into(), srcs });
    }
}
