//! Memory accesses, as sends to the data port.

use cruller_gen::chip::Generation;
use cruller_gen::isa::message::{Access, AtomicOp, LOCAL_MEMORY, Message, STATELESS, Space};
use cruller_gen::isa::{self, Opcode, Type};

use super::Selector;
use super::operands::Accepts;
use super::pool::Pooled;
use crate::ir::{self, Atomic, Target, Value};
use crate::machine::{Def, Effect, GRF, Inst, Lanes, Operand, Reg, RegInfo, Role, View};

impl Selector<'_> {
    pub(super) fn send(
        &mut self,
        message: Message,
        lanes: Lanes,
        response: &[Reg],
        payloads: [&[Reg]; 2],
    ) -> Result<(), isa::Error> {
        let mut inst = Inst::send(self.chip, message, lanes, response, payloads)?;
        if let Role::Send { effect: Effect::Memory { number, .. }, .. } = &mut inst.role
            && let Message::Untyped { space, .. }
            | Message::ByteScattered { space, .. }
            | Message::Atomic { space, .. } = message
            && let Space::Surface(binding) = space
            && let Some(&surface) = self.payload.surfaces.get(usize::from(binding))
            && !self.payload.is_stateless
            && Target::Surface(surface).is_alone(self.source.kernel.as_ref())
        {
            *number = binding;
        }
        self.insts.push(inst);
        Ok(())
    }

    pub(super) fn access(
        &mut self,
        inst: &ir::Inst,
        target: Target,
        kind: ir::Message,
    ) -> Result<(), isa::Error> {
        let (address, data) = inst.args.split_at(target.address_words());
        let simd = self.function.simd;
        let lanes =
            inst.results.first().map_or(Lanes::masked(simd), |&result| self.lanes(result.into()));
        if !lanes.masked
            && inst.results.len() > 1
            && target != Target::Stateless
            && kind == ir::Message::Read
        {
            return self.read_uniform(target, address[0], &inst.results);
        }
        let is_atomic = matches!(kind, ir::Message::Atomic(_));
        let results = if is_atomic && !self.use_counts.contains(inst.results[0]) {
            &[]
        } else {
            &inst.results[..]
        };
        let homes: Vec<View> = results.iter().map(|&result| self.define(result)).collect();
        // Gen8's messages with 64-bit addresses have eight lanes (Mesa's `elk_fs.cpp`).
        let is_narrow = is_atomic || self.chip.generation() < Generation::Gen9;
        let widest = if is_narrow && target == Target::Stateless { 8 } else { 16 };
        for group in lanes.groups(widest) {
            let address = self.address_part(group, address);
            let data: Vec<Reg> =
                data.iter().map(|&value| self.payload_part(group, value)).collect();
            let direct = group.count == simd;
            let response: Vec<Reg> = homes
                .iter()
                .map(|home| if direct { home.reg } else { self.staging(group, 4).reg })
                .collect();
            let message =
                self.describe(kind, target, group.count.max(8), data.len(), response.len());
            self.send(message, group, &response, [&[address], &data])?;
            if let Some(Inst { role: Role::Send { may_straddle, .. }, .. }) = self.insts.last_mut()
            {
                *may_straddle = kind == ir::Message::ReadEach;
            }
            for ((&result, &home), &part) in
                results.iter().zip(&homes).zip(&response).filter(|_| !direct)
            {
                if !group.masked && !self.travellers.contains(result) {
                    self.alias(result, View::new(part, Type::D, 0));
                    continue;
                }
                let part = Operand::from(View::new(part, Type::D, 1));
                self.copy(group, home, part).srcs[0] = part;
            }
        }
        Ok(())
    }

    /// Each lane reads one dword, so that all arrive in one register. Spare lanes read the first.
    fn read_uniform(
        &mut self,
        target: Target,
        start: Value,
        results: &[ir::Var],
    ) -> Result<(), isa::Error> {
        const LANES: Lanes = Lanes::unmasked(ir::MOST_UNIFORM_DWORDS as u8);
        let positions = 0x7654_3210 & ((1 << (4 * results.len())) - 1);
        let steps = self.pooled(Pooled::Steps(positions), |select| {
            let [words, steps] = [Type::UW, Type::D].map(|ty| select.whole_register(ty));
            select.emit(Opcode::Mov, LANES, words, &[Operand::immediate(Type::V, positions)]);
            select.emit(Opcode::Shl, LANES, steps, &[words.into(), Operand::immediate(Type::D, 2)]);
            steps
        });
        let start = self.source(start, Type::D, Accepts::IMMEDIATE);
        let [offsets, values] = [(); 2].map(|()| self.whole_register(Type::D));
        self.emit(Opcode::Add, LANES, offsets, &[steps.into(), start]);
        let message = self.describe(ir::Message::Read, target, LANES.count, 0, 1);
        self.send(message, LANES, &[values.reg], [&[offsets.reg], &[]])?;
        for (&result, offset) in results.iter().zip((0..).step_by(4)) {
            self.alias(result, View { stride: 0, ..values.at(offset) });
        }
        Ok(())
    }

    pub(super) fn wide_atomic(
        &mut self,
        inst: &ir::Inst,
        atomic: Atomic,
    ) -> Result<(), isa::Error> {
        let is_used = inst.results.iter().any(|&result| self.use_counts.contains(result));
        let homes: Vec<_> =
            inst.results.iter().filter(|_| is_used).map(|&it| self.define(it)).collect();
        let message =
            self.describe(ir::Message::WideAtomic(atomic), Target::Stateless, 8, 0, homes.len());
        for group in Lanes::masked(self.function.simd).groups(8) {
            let parts: Vec<_> =
                inst.args.chunks(2).map(|it| self.qwords(group, it[0], it[1])).collect();
            let old = is_used.then(|| View { stride: 2, repeats: true, ..self.staging(group, 8) });
            self.send(
                message,
                group,
                old.map(|old| old.reg).as_slice(),
                [&parts[..1], &parts[1..]],
            )?;
            for (&home, half) in homes.iter().zip(old.iter().flat_map(|old| [old.at(0), old.at(4)]))
            {
                self.copy(group, home, half.into());
            }
        }
        Ok(())
    }

    /// Registers for one part of a message. A message has at least eight lanes, enabled or not.
    pub(super) fn staging(&mut self, lanes: Lanes, bytes_per_lane: u32) -> View {
        let bytes = u32::from(lanes.count).max(GRF / 4) * bytes_per_lane;
        View::new(
            self.function.new_reg(RegInfo { bytes, per_lane: false, fixed: None }),
            Type::D,
            1,
        )
    }

    /// Copies `lanes` of a value to the start of `dst`.
    fn stage(&mut self, lanes: Lanes, dst: View, value: Value, begins: bool) {
        let def = &mut self.copy(lanes, dst, self.operand(value)).dsts[0];
        *def = Def { operand: dst.retyped(def.operand.ty()).into(), begins };
    }

    pub(super) fn address_part(&mut self, lanes: Lanes, address: &[Value]) -> Reg {
        match *address {
            [low, high] => self.qwords(lanes, low, high),
            _ => self.payload_part(lanes, address[0]),
        }
    }

    pub(super) fn payload_part(&mut self, lanes: Lanes, value: Value) -> Reg {
        match self.operand(value).view() {
            Some(view)
                if lanes.count == self.function.simd
                    && view.is_packed()
                    && self.function[view.reg].bytes == 4 * u32::from(lanes.count)
                    && !view.has_modifier() =>
            {
                view.reg
            }
            _ => {
                let part = self.staging(lanes, 4);
                self.stage(lanes, part, value, true);
                part.reg
            }
        }
    }

    /// Interleaves the halves of 64-bit values.
    fn qwords(&mut self, lanes: Lanes, low: Value, high: Value) -> Reg {
        let pairs = View { stride: 2, ..self.staging(lanes, 8) };
        for group in lanes.groups(8) {
            let start = 8 * u32::from(group.first - lanes.first);
            self.stage(group, pairs.at(start), low, start == 0);
            self.stage(group, pairs.at(start + 4), high, false);
        }
        pairs.reg
    }

    pub(super) fn describe(
        &self,
        kind: ir::Message,
        target: Target,
        lanes: u8,
        data: usize,
        results: usize,
    ) -> Message {
        let space = match target {
            Target::Surface(surface) => Space::Surface(self.payload.binding(surface)),
            Target::Local => Space::Surface(LOCAL_MEMORY),
            Target::Stateless => Space::A64(STATELESS),
            Target::Registers => unreachable!("that takes no message"),
        };
        let access = if data == 0 { Access::Read } else { Access::Write };
        match kind {
            ir::Message::Read | ir::Message::ReadEach | ir::Message::Write => {
                Message::Untyped { access, space, lanes, channels: (1 << (data + results)) - 1 }
            }
            ir::Message::ReadAmong(_) | ir::Message::WriteAmong(_) => {
                unreachable!("those take no message")
            }
            ir::Message::ReadBytes(bytes) | ir::Message::WriteBytes(bytes) => {
                Message::ByteScattered { access, space, lanes, bytes: bytes as u8 }
            }
            ir::Message::Atomic(atomic) | ir::Message::WideAtomic(atomic) => {
                let wide = matches!(kind, ir::Message::WideAtomic(_));
                Message::Atomic { op: operation(atomic), space, lanes, wide, returns: results > 0 }
            }
        }
    }
}

fn operation(atomic: Atomic) -> AtomicOp {
    match atomic {
        Atomic::Add => AtomicOp::Add,
        Atomic::Sub => AtomicOp::Subtract,
        Atomic::And => AtomicOp::And,
        Atomic::Or => AtomicOp::Or,
        Atomic::Xor => AtomicOp::Xor,
        Atomic::Umin => AtomicOp::UnsignedMin,
        Atomic::Umax => AtomicOp::UnsignedMax,
        Atomic::Smin => AtomicOp::SignedMin,
        Atomic::Smax => AtomicOp::SignedMax,
        Atomic::Exchange => AtomicOp::Exchange,
        Atomic::CompareExchange => AtomicOp::CompareExchange,
    }
}
