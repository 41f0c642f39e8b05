//! Keeps some registers in scratch memory: they are read before each use and written after each
//! definition.

use cruller_gen::chip::Chip;
use cruller_gen::isa::message::{Access, BlockSize, Message, Space};
use cruller_gen::isa::{self, Opcode, Type};
use cruller_gen::state::ScratchSize;
use smallvec::SmallVec;

use super::Spills;
use super::liveness::Liveness;
use super::occupancy::Occupancy;
use crate::machine::{Exit, Function, GRF, Inst, Lanes, Operand, Reg, RegInfo, Role, View};

/// The customary guess at a loop's iterations.
const LOOP_WEIGHT: f32 = 10.0;

/// A scratch message has 12 bits for its offset in registers.
const SCRATCH_MESSAGE_REACH: u32 = 1 << 12;

/// The registers to spill so that no more than `limit` bytes are live anywhere: those with the
/// fewest accesses for the length of their life.
pub fn choose(function: &Function, liveness: &Liveness, limit: u32) -> Vec<Reg> {
    let costs = access_weights(function);
    let benefit = |reg: Reg| {
        let length: usize = liveness.any[reg.0].ranges().iter().map(ExactSizeIterator::len).sum();
        length as f32 * function[reg].bytes as f32 / costs[reg.0]
    };
    let benefits: Vec<f32> = function.reg_ids().map(benefit).collect();
    let insts: Vec<&Inst> = function.insts().collect();
    let ranges = function.reg_ids().flat_map(|reg| {
        liveness.any[reg.0].ranges().iter().map(move |range| (range.start, range.end, reg))
    });
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort_unstable();
    let (mut victims, mut spilled) = (Vec::new(), vec![false; function.regs.len()]);
    let mut live: Vec<(u32, Reg)> = Vec::new();
    for (start, end, reg) in ranges {
        live.retain(|&(end, _)| end > start);
        live.extend((!spilled[reg.0]).then_some((end, reg)));
        let inst = insts[start as usize / 2];
        while live.iter().map(|&(_, reg)| function[reg].bytes).sum::<u32>() > limit {
            let can_go = |reg: Reg| {
                function[reg].fixed.is_none()
                    && !inst.reads().chain(inst.writes()).any(|used| used == reg)
            };
            let candidates = live.iter().map(|&(_, reg)| reg).filter(|&reg| can_go(reg));
            let Some(victim) = candidates.max_by(|a, b| benefits[a.0].total_cmp(&benefits[b.0]))
            else {
                break;
            };
            live.retain(|&(_, reg)| reg != victim);
            spilled[victim.0] = true;
            victims.push(victim);
        }
    }
    victims
}

/// How often each block is taken to run.
pub fn block_weights(function: &Function) -> impl Iterator<Item = f32> + use<> {
    let mut depths = vec![0; function.blocks.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        if let Exit::Jump { target, .. } = block.exit
            && target <= index
        {
            depths[target..=index].iter_mut().for_each(|depth| *depth += 1);
        }
    }
    depths.into_iter().map(|depth| LOOP_WEIGHT.powi(depth))
}

fn access_weights(function: &Function) -> Vec<f32> {
    let mut weights = vec![0.0; function.regs.len()];
    for (block, weight) in function.blocks.iter().zip(block_weights(function)) {
        let accesses = block.insts.iter().flat_map(|inst| inst.reads().chain(inst.writes()));
        accesses.for_each(|reg| weights[reg.0] += weight);
    }
    weights
}

/// Adds the room that it takes to `spills`.
pub fn rewrite(
    function: &mut Function,
    liveness: &Liveness,
    victims: &[Reg],
    chip: Chip,
    spills: &mut Spills,
) -> Result<(), isa::Error> {
    let (slots, registers) = assign_slots(function, liveness, victims);
    let end = spills.scratch_bytes + registers * GRF;
    let frame = if end / GRF <= SCRATCH_MESSAGE_REACH
        && ScratchSize::holding(chip.generation(), end).is_some()
    {
        Frame::Scratch { start: std::mem::replace(&mut spills.scratch_bytes, end) / GRF }
    } else {
        let start = spills.surface_bytes / GRF * chip.most_thread_ids();
        spills.surface_bytes += registers * GRF;
        Frame::Surface { surface: spills.surface, start, registers }
    };
    let mut outcome = Ok(());
    function.expand(|function, index, inst, code| {
        let read_point = 2 * index as u32;
        let is_needed = |reg: Reg| liveness.any[reg.0].meets(&(read_point..read_point + 1));
        if let Err(error) =
            (Spiller { function, chip, frame, code }).surround(inst, &slots, is_needed)
        {
            outcome = Err(error);
        }
    });
    outcome
}

/// Each victim's offset in scratch, and the total, in registers.
fn assign_slots(
    function: &Function,
    liveness: &Liveness,
    victims: &[Reg],
) -> (Vec<Option<u32>>, u32) {
    let mut slots = vec![None; function.regs.len()];
    let mut scratch: Vec<Occupancy> = Vec::new();
    for &victim in victims {
        let (life, size) = (&liveness.any[victim.0], function[victim].bytes.div_ceil(GRF) as usize);
        let vacancy = scratch
            .windows(size)
            .position(|window| window.iter().all(|register| register.is_free(life)));
        let start = vacancy.unwrap_or(scratch.len());
        scratch.resize_with(scratch.len().max(start + size), Occupancy::default);
        scratch[start..start + size].iter_mut().for_each(|register| register.occupy(life));
        slots[victim.0] = Some(start as u32);
    }
    (slots, scratch.len() as u32)
}

/// Where a function's spills lie. All is counted in registers.
#[derive(Clone, Copy)]
enum Frame {
    Scratch {
        start: u32,
    },
    /// From `start` on, each thread has `registers`.
    Surface {
        surface: u8,
        start: u32,
        registers: u32,
    },
}

struct Spiller<'a> {
    function: &'a mut Function,
    chip: Chip,
    frame: Frame,
    code: &'a mut Vec<Inst>,
}

impl Spiller<'_> {
    /// Transfers ignore the execution mask, so a register that other lanes still need is read
    /// before it is written.
    fn surround(
        &mut self,
        mut inst: Inst,
        slots: &[Option<u32>],
        is_needed: impl Fn(Reg) -> bool,
    ) -> Result<(), isa::Error> {
        let mut stand_ins = SmallVec::<[(Reg, Reg, u32); 4]>::new();
        for reg in inst.reads().chain(inst.writes()) {
            let Some(slot) =
                slots[reg.0].filter(|_| stand_ins.iter().all(|&(seen, ..)| seen != reg))
            else {
                continue;
            };
            if inst.role == Role::Undefine {
                return Ok(());
            }
            let bytes = self.function[reg].bytes.next_multiple_of(GRF);
            let stand_in = self.function.new_reg(RegInfo { bytes, per_lane: false, fixed: None });
            if is_needed(reg) {
                self.transfer(Access::Read, stand_in, slot)?;
            }
            stand_ins.push((reg, stand_in, slot));
        }
        for def in &mut inst.dsts {
            def.begins &=
                def.operand.reg().is_none_or(|reg| slots[reg.0].is_none() || !is_needed(reg));
        }
        let written: SmallVec<[Reg; 4]> = inst.writes().collect();
        inst.rename(|reg| {
            stand_ins
                .iter()
                .find(|&&(spilled, ..)| spilled == reg)
                .map_or(reg, |&(_, stand_in, _)| stand_in)
        });
        self.code.push(inst);
        let mut changed = stand_ins.into_iter().filter(|(reg, ..)| written.contains(reg));
        changed.try_for_each(|(_, stand_in, slot)| self.transfer(Access::Write, stand_in, slot))
    }

    fn transfer(&mut self, access: Access, reg: Reg, slot: u32) -> Result<(), isa::Error> {
        let registers = (self.function[reg].bytes / GRF) as u8;
        let (message, header) = match self.frame {
            Frame::Surface { surface, start, registers: stride } => {
                let (space, size) = (Space::Surface(surface), BlockSize::OWords(2 * registers));
                let message =
                    Message::Block { access, space, size, aligned: true, constant_cache: false };
                (message, self.block_header(stride, start + slot))
            }
            Frame::Scratch { start } => {
                // Nothing can be put beside r0.
                let is_joined = access == Access::Write && !self.chip.facts().has_split_send;
                let header =
                    if is_joined { self.copy_of_header().reg } else { self.function.header };
                // Writes go by dwords, as in IGC's `SpillManagerGMRF.cpp` and in Beignet.
                let (offset, dword_channels) = ((start + slot) as u16, access == Access::Write);
                (Message::Scratch { access, registers, offset, dword_channels }, header)
            }
        };
        let reg = [reg];
        let (response, data): (&[Reg], &[Reg]) =
            if access == Access::Read { (&reg, &[]) } else { (&[], &reg) };
        self.code.push(Inst::send(
            self.chip,
            message,
            Lanes::unmasked(16),
            response,
            [&[header], data],
        )?);
        Ok(())
    }

    fn copy_of_header(&mut self) -> View {
        let header = self.function.new_reg(RegInfo { bytes: GRF, per_lane: false, fixed: None });
        let [copy, original] =
            [header, self.function.header].map(|reg| View::new(reg, Type::UD, 1));
        self.code.push(Inst::new(Opcode::Mov, Lanes::unmasked(8), copy.into(), &[original.into()]));
        copy
    }

    /// r0 with an offset in OWords (Mesa's `elk_eu_emit.c`, `elk_oword_block_read`).
    fn block_header(&mut self, stride: u32, slot: u32) -> Reg {
        let header = self.copy_of_header();
        let [offset, thread_id] = [2, 5].map(|dword| Operand::from(header.at(4 * dword)));
        let number = |ty, value: u32| Operand::immediate(ty, value.into());
        for (opcode, sources) in [
            (Opcode::And, [thread_id, number(Type::UD, self.chip.facts().thread_id_mask)]),
            (Opcode::Mul, [offset, number(Type::UW, stride)]),
            (Opcode::Add, [offset, number(Type::UD, slot)]),
            (Opcode::Shl, [offset, number(Type::UD, 1)]),
        ] {
            self.code.push_mut(Inst::new(opcode, Lanes::SCALAR, offset, &sources)).dsts[0].begins =
                false;
        }
        header.reg
    }
}
