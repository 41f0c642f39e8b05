//! Private memory that is kept in registers: a row of lanes for each dword.

use cruller_gen::isa::{Condition, Opcode, Type};

use super::Selector;
use super::operands::Accepts;
use crate::ir::{self, BlockId, Message, Op, Rows, Target, Value};
use crate::machine::{Lanes, Operand, RegInfo, Role, View, when};
use crate::passes::private_bytes_per_thread;

const PLAIN: Accepts = Accepts::empty();

impl Selector<'_> {
    /// Clears what is not set at once, since the registers hold whatever ran before.
    pub(super) fn start_frame(&mut self) {
        if !self.source.kernel.as_ref().is_some_and(|kernel| kernel.has_private_registers) {
            return;
        }
        let bytes = private_bytes_per_thread(self.source, self.function.simd.into());
        let reg = self.function.new_reg(RegInfo { bytes, per_lane: true, fixed: None });
        let frame = *self.frame.insert(View::new(reg, Type::D, 1));
        let lanes = Lanes::masked(self.function.simd);
        self.emit(Opcode::Mov, lanes, frame, &[]).role = Role::Undefine;
        let accesses = self.source[BlockId::ENTRY].insts.iter();
        let accesses = accesses.filter(|inst| matches!(inst.op, Op::Message(Target::Registers, _)));
        let set: Vec<_> = accesses
            .map_while(|inst| inst.args[0].as_const().filter(|_| inst.results.is_empty()))
            .collect();
        for row in (0..bytes)
            .step_by(4 * usize::from(lanes.count))
            .filter(|&row| !set.contains(&row.into()))
        {
            self.copy(lanes, frame.at(row), Operand::immediate(Type::D, 0)).dsts[0].begins = false;
        }
    }

    pub(super) fn access_frame(&mut self, inst: &ir::Inst) {
        let frame = self.frame.expect("the kernel has private registers");
        let lanes = Lanes::masked(self.function.simd);
        match inst.args[..] {
            [row] if let Op::Message(_, Message::ReadAmong(rows)) = inst.op => {
                let result = self.define(inst.results[0]);
                self.copy(
                    lanes,
                    result,
                    frame.at(if rows.count > 0 { rows.first.into() } else { 0 }).into(),
                );
                self.move_for_each(row, rows, 1, |offset| (result, frame.at(offset).into()));
            }
            [row, value] if let Op::Message(_, Message::WriteAmong(rows)) = inst.op => {
                let value = self.register(value, Type::D, PLAIN).into();
                self.move_for_each(row, rows, 0, |offset| (frame.at(offset), value));
            }
            [row, value] => self.write_frame(frame, row, value),
            _ => self.read_frame(frame, inst.args[0], inst.results[0]),
        }
    }

    fn read_frame(&mut self, frame: View, row: Value, result: ir::Var) {
        if row.as_var().is_none() {
            return self.define_as_copy(result, frame.at(self.operand(row).bits() as u32));
        }
        let (mut offsets, mut role) =
            (self.register(row, Type::D, PLAIN), Role::Indexed { writes: false });
        if self.divergence.is_varying(row) {
            let (lanes, ids, rows) = (self.lanes(row), self.lane_ids(), offsets);
            (offsets, role) = (self.temporary(lanes, Type::D), Role::Gather);
            self.emit(Opcode::Shl, lanes, offsets, &[ids.into(), Operand::immediate(Type::D, 2)]);
            self.emit(Opcode::Add, lanes, offsets, &[offsets.into(), rows.into()]);
        }
        self.compute(Opcode::Mov, Type::D, result, &[frame.into(), offsets.into()]).role = role;
    }

    fn write_frame(&mut self, frame: View, row: Value, value: Value) {
        let lanes = Lanes::masked(self.function.simd);
        if row.as_var().is_none() {
            let dst = frame.at(self.operand(row).bits() as u32);
            self.copy(lanes, dst, self.operand(value)).dsts[0].begins = false;
            return;
        }
        let value = self.register(value, Type::D, PLAIN).into();
        // A loop's counter differs between the lanes that have left it.
        if self.divergence.is_varying(row) {
            let step = 4 * u16::from(lanes.count);
            let all = Rows { first: 0, step, count: self.function[frame.reg].bytes as u16 / step };
            return self.move_for_each(row, all, 0, |offset| (frame.at(offset), value));
        }
        let offset = self.register(row, Type::D, PLAIN).into();
        let write = self.emit(Opcode::Mov, lanes, frame, &[value, offset]);
        (write.role, write.dsts[0].begins) = (Role::Indexed { writes: true }, false);
    }

    /// Makes, for each row past the `skipped`, a move for the lanes whose `offset` is that row's.
    /// Words compare faster, and a stray offset may as well wrap.
    fn move_for_each(
        &mut self,
        offset: Value,
        rows: Rows,
        skipped: u16,
        ends: impl Fn(u32) -> (View, Operand),
    ) {
        let (lanes, offset) = (Lanes::masked(self.function.simd), self.field(offset, 0, 16, false));
        for row in (skipped..rows.count).map(|index| u32::from(rows.first + index * rows.step)) {
            let sources = [offset.into(), Operand::immediate(Type::UW, row.into())];
            self.emit(Opcode::Cmp, lanes, Operand::null(Type::UW), &sources).template.condition =
                Some(Condition::Eq);
            let (dst, source) = ends(row);
            let mov = self.copy(lanes, dst, source);
            (mov.template.predicate, mov.dsts[0].begins) = (Some(when(true)), false);
        }
        self.in_flag = None;
    }
}
