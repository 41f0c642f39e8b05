//! What concerns the hardware thread as a whole: its start, inputs, barriers and end.

use cruller_gen::chip::Workaround;
use cruller_gen::isa::message::{LOCAL_MEMORY, Message};
use cruller_gen::isa::{self, Arf, Instruction, Opcode, Register, ThreadControl, Type};

use super::Selector;
use super::pool::Pooled;
use crate::ir::{self, Fence, Op};
use crate::machine::{GRF, GRF_COUNT, Inst, Lanes, Operand, Reg, RegInfo, Role, SPARE_FLAG, View};

/// cr0.0's bits that keep half, single and double denormals (Mesa's `brw_eu_defines.h`).
const KEEP_DENORMALS: u64 = 0x4C0;
const KEEP_SINGLE_DENORMALS: u64 = 0x80;
const KEEP_DOUBLE_DENORMALS: u64 = 0x40;
/// The dwords of r0 with the group's X, Y and Z (IVB PRM volume 2 part 2, GPGPU payload).
const GROUP_ID_DWORDS: [u32; 3] = [1, 6, 7];

const REGISTER_DWORDS: Lanes = Lanes::unmasked(8);

impl Selector<'_> {
    pub(super) fn start_thread(&mut self) {
        let has_floats = self.source.insts().any(|inst| {
            matches!(inst.op, Op::Half(_)) || inst.results.iter().any(|it| it.ty.is_float())
        });
        if self.chip.facts().has_single_denormals && (has_floats || self.linkage.is_some()) {
            let flushed = if self.flushes_denormals() { KEEP_SINGLE_DENORMALS } else { 0 };
            self.change_float_modes(Opcode::Or, KEEP_DENORMALS & !flushed);
        } else if self.payload.has_doubles {
            self.change_float_modes(Opcode::Or, KEEP_DOUBLE_DENORMALS);
        }
        if self.payload.has_guarded_reads {
            let flag = SPARE_FLAG.register().retyped(Type::UD);
            self.emit(Opcode::Mov, Lanes::SCALAR, flag, &[Operand::immediate(Type::UD, 0)]);
            if self.chip.needs(Workaround::ReadFlagBeforeEnd) {
                self.emit(Opcode::Mov, Lanes::SCALAR, Operand::null(Type::UD), &[flag.into()]);
            }
        }
        if self.chip.needs(Workaround::CopyLocalOffset) && self.payload.uses_local_memory {
            let index = View::new(self.function.header, Type::UW, 0).at(2);
            self.emit(
                Opcode::Mov,
                Lanes::SCALAR,
                Register::arf(Arf::State, 0, 2, Type::UW),
                &[index.into()],
            );
        }
    }

    pub(super) fn flushes_denormals(&self) -> bool {
        self.source.kernel.as_ref().is_some_and(|kernel| kernel.flushes_denormals)
    }

    pub(super) fn toggle_single_denormals(&mut self) {
        self.change_float_modes(Opcode::Xor, KEEP_SINGLE_DENORMALS);
    }

    fn change_float_modes(&mut self, opcode: Opcode, bits: u64) {
        let control = Register::arf(Arf::Control, 0, 0, Type::UD);
        let sources = [control.into(), Operand::immediate(Type::UD, bits)];
        self.emit(opcode, Lanes::SCALAR, control, &sources).template.thread_control =
            ThreadControl::Switch;
    }

    /// The message must come from the last sixteen registers (IVB PRM volume 4 part 3, send).
    pub(super) fn end_thread(&mut self) -> Result<(), isa::Error> {
        let last = self.fixed_register((GRF_COUNT - 1) * GRF, GRF);
        let header = View::new(self.function.header, Type::UD, 1);
        self.emit(Opcode::Mov, REGISTER_DWORDS, View::new(last, Type::UD, 1), &[header.into()]);
        self.send(Message::EndOfThread, REGISTER_DWORDS, &[], [&[last], &[]])
    }

    fn fixed_register(&mut self, address: u32, bytes: u32) -> Reg {
        let info = RegInfo { bytes, per_lane: false, fixed: Some(address) };
        *self.fixed_registers.entry(address).or_insert_with(|| self.function.new_reg(info))
    }

    fn header_dword(&self, dword: u32) -> View {
        View::new(self.function.header, Type::D, 0).at(4 * dword)
    }

    pub(super) fn input(&mut self, inst: &ir::Inst) {
        let result = inst.results[0];
        let view = match inst.op {
            Op::Input(constant) => View::new(
                self.fixed_register(self.payload.constant_address(constant), 4),
                Type::D,
                0,
            ),
            Op::LocalId(dimension) => {
                let (address, bytes) = self.payload.local_ids(dimension, self.function.simd);
                View::new(self.fixed_register(address, bytes), Type::UW, 1)
            }
            Op::GroupId(dimension) => self.header_dword(GROUP_ID_DWORDS[usize::from(dimension)]),
            Op::ThreadId => {
                let id = self.temporary(Lanes::SCALAR, Type::D);
                let sources = [
                    self.header_dword(5).into(),
                    Operand::immediate(Type::D, self.chip.facts().thread_id_mask.into()),
                ];
                self.emit(Opcode::And, Lanes::SCALAR, id, &sources);
                id
            }
            _ => self.lane_ids(),
        };
        self.alias(result, view);
    }

    pub(super) fn lane_ids(&mut self) -> View {
        let ids = self.whole_register(Type::UW);
        self.emit(
            Opcode::Mov,
            Lanes::unmasked(8),
            ids,
            &[Operand::immediate(Type::V, 0x7654_3210)],
        );
        if self.function.simd > 8 {
            let sources = [ids.into(), Operand::immediate(Type::UW, 8)];
            self.emit(Opcode::Add, Lanes::unmasked(8), ids.at(16), &sources).dsts[0].begins = false;
        }
        ids
    }

    pub(super) fn fence(&mut self, fence: Fence) -> Result<(), isa::Error> {
        let local = self.chip.needs(Workaround::FenceLocalMemory).then_some(LOCAL_MEMORY);
        for surface in (fence == Fence::All).then_some(0).into_iter().chain(local) {
            let reply = self.whole_register(Type::UD);
            let message = Message::Fence { commit: true, flushes: 0, surface };
            self.send(message, REGISTER_DWORDS, &[reply.reg], [&[self.function.header], &[]])?;
            // Reading the reply stalls the thread until it has come.
            self.emit(Opcode::Mov, REGISTER_DWORDS, Operand::null(Type::UD), &[reply.into()]);
        }
        Ok(())
    }

    /// The request is zero but for the barrier's id (Mesa's `elk_fs_nir.cpp`, `emit_barrier`).
    pub(super) fn barrier(&mut self) -> Result<(), isa::Error> {
        let request = self.pooled(Pooled::BarrierRequest, |select| {
            let request = select.whole_register(Type::D);
            select.copy(REGISTER_DWORDS, request, select.operand(0.into()));
            let mask = Operand::immediate(Type::D, select.chip.facts().barrier_id_mask.into());
            let sources = [select.header_dword(2).into(), mask];
            select.emit(Opcode::And, Lanes::SCALAR, request.at(4 * 2), &sources).dsts[0].begins =
                false;
            request
        });
        if self.chip.needs(Workaround::ResetNotification) {
            let notification = Register::arf(Arf::Notification, 0, 0, Type::UD);
            let reset = self.emit(
                Opcode::Mov,
                Lanes::SCALAR,
                notification,
                &[Operand::immediate(Type::UD, 0)],
            );
            reset.template.thread_control = ThreadControl::Switch;
        }
        self.send(Message::Barrier, Lanes::SCALAR, &[], [&[request.reg], &[]])?;
        self.insts.push(Inst {
            role: Role::Plain,
            template: Instruction::wait(),
            dsts: [][..].into(),
            srcs: [][..].into(),
        });
        Ok(())
    }
}
