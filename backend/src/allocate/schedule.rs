//! Orders each block's instructions so that few wait for an earlier one's result.
//!
//! An instruction only moves up, and only as far as registers are free. So the pressure stays
//! within the limit, or within what it was.

use cruller_gen::isa::{Arf, Opcode, Place, Source};

use super::liveness::Liveness;
use crate::machine::{Effect, Function, GRF, Inst, Operand, Reg, Role};

/// How far an instruction may move.
const WINDOW: usize = 96;

/// In cycles, as in Mesa's `brw_ir_performance.cpp` and `elk_schedule_instructions.cpp`. Only their
/// proportions matter.
const ARITHMETIC_LATENCY: u32 = 12;
const MATH_LATENCY: u32 = 24;
const MESSAGE_LATENCY: u32 = 200;

/// What instructions share is numbered: first memory; then the flag and the accumulator, whose uses
/// keep their order; then the registers.
const ARCHITECTURE: usize = 1 << u8::BITS;
const REGISTERS: usize = ARCHITECTURE + 1;

#[derive(Clone, Default)]
struct Node {
    /// Each with the cycles that must pass first.
    followers: Vec<(usize, u32)>,
    /// How many must still come before it.
    leaders: u32,
    ready_at: u32,
    /// The cycles from its start to the end of all that depends on it.
    height: u32,
    /// The registers that begin their life here.
    new_bytes: u32,
}

#[derive(Clone, Default)]
struct Users {
    writer: Option<usize>,
    readers: Vec<usize>,
}

pub fn schedule(function: &mut Function, liveness: &Liveness, limit: u32) {
    let mut pressures = pressures(function, liveness);
    let mut users = vec![Users::default(); REGISTERS + function.regs.len()];
    let mut first = 0;
    for block in 0..function.blocks.len() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        for run in insts.chunk_by_mut(|a, b| can_move(a) && can_move(b)) {
            if run.len() > 2 {
                let region = Region { function, liveness, insts: run, first };
                let order = region.order(&mut users, &mut pressures[first..][..run.len()], limit);
                let ordered: Vec<_> = order.into_iter().map(|index| run[index].clone()).collect();
                run.clone_from_slice(&ordered);
            }
            first += run.len();
        }
        function.blocks[block].insts = insts;
    }
}

/// The bytes that are in use as each instruction writes.
pub fn pressures(function: &Function, liveness: &Liveness) -> Vec<u32> {
    let mut changes = vec![0_u32; function.insts().count() + 2];
    for (life, info) in liveness.any.iter().zip(&function.regs) {
        for range in life.ranges() {
            let [start, end] = [range.start, range.end].map(|point| point as usize / 2);
            changes[start] = changes[start].wrapping_add(info.bytes);
            changes[end] = changes[end].wrapping_sub(info.bytes);
        }
    }
    let sum = |total: &mut u32, change| {
        *total = total.wrapping_add(change);
        Some(*total)
    };
    changes.into_iter().scan(0, sum).collect()
}

fn architecture_registers(inst: &Inst) -> impl Iterator<Item = Arf> {
    let operands = inst.dsts.iter().map(|def| &def.operand).chain(&inst.srcs);
    operands.filter_map(|operand| match operand {
        Operand::Physical(Source::Register(register)) if !register.place.is_null() => {
            match register.place {
                Place::Arf { kind, .. } => Some(kind),
                _ => Some(Arf::Control),
            }
        }
        _ => None,
    })
}

fn can_move(inst: &Inst) -> bool {
    match inst.role {
        Role::Send { effect, .. } => effect != Effect::Synchronises,
        // One with no result is there to wait.
        Role::Plain | Role::Gather | Role::Indexed { .. } => {
            let has_result = inst.writes().next().is_some() || uses_architecture(inst);
            has_result
                && architecture_registers(inst).all(|it| matches!(it, Arf::Flag | Arf::Accumulator))
        }
        _ => false,
    }
}

fn uses_architecture(inst: &Inst) -> bool {
    let template = &inst.template;
    template.predicate.is_some()
        || inst.sets_flag()
        || template.acc_write
        || matches!(template.opcode, Opcode::Math | Opcode::Madm)
            && inst.dsts[0].operand.view().is_some_and(|it| it.extension.is_some())
        || architecture_registers(inst).next().is_some()
}

fn latency(inst: &Inst) -> u32 {
    match inst.role {
        Role::Send { .. } if !inst.dsts.is_empty() => MESSAGE_LATENCY,
        _ if inst.template.opcode == Opcode::Math => MATH_LATENCY,
        _ => ARITHMETIC_LATENCY,
    }
}

/// A pipe takes two cycles for each register.
fn issue_cycles(inst: &Inst) -> u32 {
    2 * (4 * u32::from(inst.template.exec_size)).div_ceil(GRF)
}

/// Instructions that may be reordered among themselves.
struct Region<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    insts: &'a [Inst],
    /// The first one's number in the function.
    first: usize,
}

impl Region<'_> {
    /// What an instruction reads or writes, each with whether it writes.
    fn accesses(&self, inst: &Inst) -> impl Iterator<Item = (usize, bool)> {
        let memory = match inst.role {
            Role::Send { effect: Effect::Memory { number, writes }, .. } => {
                Some((number.into(), writes))
            }
            _ => None,
        };
        let architecture = uses_architecture(inst).then_some((ARCHITECTURE, true));
        let registers =
            inst.reads().map(|reg| (reg, false)).chain(inst.writes().map(|reg| (reg, true)));
        let registers = registers.map(|(reg, writes)| (REGISTERS + reg.0, writes));
        registers.chain(memory).chain(architecture)
    }

    /// `users` are empty before and after.
    fn dependencies(&self, users: &mut [Users]) -> Vec<Node> {
        let mut nodes = vec![Node::default(); self.insts.len()];
        for (index, inst) in self.insts.iter().enumerate() {
            for (number, writes) in self.accesses(inst) {
                let users = &mut users[number];
                let waits = |leader: &Inst| match number {
                    ARCHITECTURE => inst.template.predicate.is_some() && leader.sets_flag(),
                    _ => number >= REGISTERS,
                };
                let cycles = |leader| if waits(leader) { latency(leader) } else { 0 };
                let writer = users.writer.map(|it| (it, cycles(&self.insts[it])));
                let readers = if writes { std::mem::take(&mut users.readers) } else { Vec::new() };
                for (leader, cycles) in
                    readers.into_iter().map(|it| (it, 0)).chain(writer).filter(|it| it.0 != index)
                {
                    nodes[leader].followers.push((index, cycles));
                    nodes[index].leaders += 1;
                }
                if writes { users.writer = Some(index) } else { users.readers.push(index) }
            }
            let begun =
                inst.dsts.iter().filter(|def| def.begins).filter_map(|def| def.operand.reg());
            nodes[index].new_bytes = begun.map(|reg| self.function[reg].bytes).sum();
        }
        for (index, inst) in self.insts.iter().enumerate().rev() {
            self.accesses(inst).for_each(|(number, _)| users[number] = Users::default());
            let onward =
                nodes[index].followers.iter().map(|&(next, cycles)| cycles + nodes[next].height);
            nodes[index].height = onward.max().unwrap_or(latency(inst)) + issue_cycles(inst);
        }
        nodes
    }

    /// Whether the instruction is the last to need what the register holds.
    fn ends(&self, index: usize, reg: Reg) -> bool {
        let after = 2 * (self.first + index + 1) as u32;
        !self.liveness.any[reg.0].meets(&(after..after + 1))
    }

    fn order(&self, users: &mut [Users], pressures: &mut [u32], limit: u32) -> Vec<usize> {
        let mut nodes = self.dependencies(users);
        let (mut order, mut window) = (Vec::new(), Vec::new());
        let (mut unseen, mut now) = (0..self.insts.len(), 0);
        loop {
            window.extend(unseen.by_ref().take(WINDOW - window.len()));
            let (mut best, mut peak) = (None, 0);
            for (place, &index) in window.iter().enumerate() {
                let node = &nodes[index];
                if node.leaders == 0
                    && (place == 0 || node.new_bytes == 0 || peak + node.new_bytes <= limit)
                {
                    let rank = (node.ready_at.max(now), u32::MAX - node.height, place);
                    best = Some(best.map_or(rank, |best| rank.min(best)));
                }
                peak = peak.max(pressures[index]);
            }
            let Some((start, _, place)) = best else { return order };
            let index = window.remove(place);
            let (inst, passed) = (&self.insts[index], &window[..place]);
            let mut freed: Vec<_> = inst.reads().filter(|&reg| self.ends(index, reg)).collect();
            freed.sort();
            freed.dedup();
            for &other in passed.iter().rev() {
                let bytes: u32 = freed.iter().map(|&reg| self.function[reg].bytes).sum();
                pressures[other] =
                    (pressures[other] + nodes[index].new_bytes).saturating_sub(bytes);
                freed.retain(|&reg| !self.insts[other].reads().any(|read| read == reg));
            }
            for (follower, cycles) in std::mem::take(&mut nodes[index].followers) {
                nodes[follower].leaders -= 1;
                nodes[follower].ready_at = nodes[follower].ready_at.max(start + cycles);
            }
            now = start + issue_cycles(inst);
            order.push(index);
        }
    }
}
