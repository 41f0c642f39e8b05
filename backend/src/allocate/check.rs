//! Proves an assignment right without the liveness that led to it. It follows which virtual
//! register each dword of the file holds, along every path, and demands that each read finds its own.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::machine::{Function, GRF, GRF_COUNT, Inst, Operand, Reg, Role, View};

const DWORDS: usize = (GRF * GRF_COUNT / 4) as usize;

/// The register that each dword is sure to hold.
type State = Vec<Option<u32>>;

#[derive(Debug, thiserror::Error)]
#[error("instruction {inst} of block {block} does not find virtual register {} in its place", reg.0)]
pub struct Clobbered {
    block: usize,
    inst: usize,
    reg: Reg,
}

pub fn check(function: &Function, addresses: &[u32]) -> Result<(), Clobbered> {
    let checker = Checker { function, addresses };
    let overwritten = checker.writes_during_waits();
    let mut entry: State = vec![None; DWORDS];
    // An input whose every use was dropped has been given no place.
    let inputs =
        function.insts().flat_map(Inst::needs).filter(|&reg| function[reg].fixed.is_some());
    for reg in BTreeSet::from_iter(inputs) {
        checker.write(&mut entry, reg);
    }
    let mut states: Vec<Option<State>> = vec![None; function.blocks.len()];
    states[0] = Some(entry);
    let mut pending = BTreeSet::from([0]);
    while let Some(block) = pending.pop_first() {
        let mut state = states[block].clone().expect("a pending block has been reached");
        for &(dword, writer) in &overwritten[block] {
            state[dword] = state[dword].filter(|&owner| Some(owner) == writer);
        }
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            if let Some(reg) = checker.missing(&state, inst).or_else(|| checker.overrun(inst)) {
                return Err(Clobbered { block, inst: index, reg });
            }
            inst.writes().for_each(|reg| checker.write(&mut state, reg));
        }
        for next in function.successors(block) {
            let known = states[next].as_ref().unwrap_or(&state);
            let common: State =
                known.iter().zip(&state).map(|(&a, &b)| a.filter(|_| a == b)).collect();
            if states[next].as_ref() != Some(&common) {
                states[next] = Some(common);
                pending.insert(next);
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    function: &'a Function,
    addresses: &'a [u32],
}

/// The last write to a dword, and the last block in which another register wrote it.
#[derive(Clone, Copy)]
struct History {
    writer: u32,
    block: usize,
    other_writer_block: Option<usize>,
}

impl Checker<'_> {
    fn dwords(&self, reg: Reg) -> Range<usize> {
        let start = self.addresses[reg.0];
        (start / 4) as usize..((start + self.function[reg].bytes) / 4) as usize
    }

    fn write(&self, state: &mut State, reg: Reg) {
        state[self.dwords(reg)].fill(Some(reg.0 as u32));
    }

    /// A register beyond whose end `inst` reads or writes. A message has lengths of its own.
    fn overrun(&self, inst: &Inst) -> Option<Reg> {
        let operands = inst.dsts.iter().map(|def| &def.operand).chain(&inst.srcs);
        let is_plain = matches!(inst.role, Role::Plain | Role::EdgeMove);
        let overruns = |view: &View| {
            let lanes = inst.template.exec_size.min(if view.repeats { 8 } else { u8::MAX });
            let elements = u32::from(lanes - 1) * u32::from(view.stride) + 1;
            view.offset + elements * view.ty.bytes() as u32 > self.function[view.reg].bytes
        };
        operands.filter(|_| is_plain).filter_map(Operand::view).find(overruns).map(|view| view.reg)
    }

    /// A register that `inst` needs and that is overwritten, or not beside the one before it.
    fn missing(&self, state: &State, inst: &Inst) -> Option<Reg> {
        let lost = inst
            .needs()
            .find(|&reg| state[self.dwords(reg)].iter().any(|&owner| owner != Some(reg.0 as u32)));
        let Role::Send { split, .. } = inst.role else { return lost };
        let (reads, writes): (Vec<Reg>, Vec<Reg>) =
            (inst.reads().collect(), inst.writes().collect());
        let mut neighbours = [&reads[..split], &reads[split..], &writes]
            .into_iter()
            .flat_map(|tuple| tuple.windows(2));
        lost.or_else(|| {
            neighbours
                .find(|pair| self.dwords(pair[0]).end != self.dwords(pair[1]).start)
                .map(|pair| pair[1])
        })
    }

    /// For each block, the dwords written while lanes wait for it, with the writer if there is
    /// only one.
    fn writes_during_waits(&self) -> Vec<Vec<(usize, Option<u32>)>> {
        let mut waits = self.function.waits();
        waits.sort_by_key(|wait| wait.span.end);
        let mut waits = waits.into_iter().peekable();
        let mut overwritten = vec![Vec::new(); self.function.blocks.len()];
        let mut histories: Vec<Option<History>> = vec![None; DWORDS];
        for (index, block) in self.function.blocks.iter().enumerate() {
            for reg in
                block.insts.iter().filter(|inst| inst.role != Role::Undefine).flat_map(Inst::writes)
            {
                let writer = reg.0 as u32;
                for history in &mut histories[self.dwords(reg)] {
                    let other_writer_block = history.and_then(|last| {
                        if last.writer == writer {
                            last.other_writer_block
                        } else {
                            Some(last.block)
                        }
                    });
                    *history = Some(History { writer, block: index, other_writer_block });
                }
            }
            while let Some(wait) = waits.next_if(|wait| wait.span.end == index + 1) {
                let recent = histories.iter().enumerate().filter_map(|(dword, history)| {
                    let last = history.filter(|last| last.block >= wait.span.start)?;
                    Some((
                        dword,
                        (last.other_writer_block < Some(wait.span.start)).then_some(last.writer),
                    ))
                });
                overwritten[wait.block].extend(recent);
            }
        }
        overwritten
    }
}

#[cfg(test)]
mod tests {
    use cruller_gen::isa::{Opcode, Type};

    use super::*;
    use crate::machine::{Block, Exit, Lanes, RegInfo};

    /// Block 0 writes register 1 and jumps to block 2, which reads it. Block 1 writes register 2.
    fn check_with(lanes: u8, second_address: u32, lanes_wait: bool) -> Result<(), Clobbered> {
        let view = |reg| Operand::from(View::new(Reg(reg), Type::D, 1));
        let mov = |dst, src| vec![Inst::new(Opcode::Mov, Lanes::masked(lanes), dst, &[src])];
        let block = |insts, exit| Block { insts, exit, awaited_from: None, next_awaited: None };
        let to_end = Exit::Jump { target: 2, waits: lanes_wait };
        let blocks = vec![
            block(mov(view(1), view(0)), to_end),
            block(mov(view(2), view(0)), to_end),
            Block {
                awaited_from: lanes_wait.then_some(1),
                ..block(mov(view(2), view(1)), Exit::End)
            },
        ];
        let regs = [Some(0), None, None].map(|fixed| RegInfo { bytes: GRF, per_lane: true, fixed });
        check(
            &Function { simd: 8, regs: regs.into(), blocks, header: Reg(0) },
            &[0, GRF, second_address],
        )
    }

    #[test]
    fn a_register_of_waiting_lanes_cannot_be_shared() {
        assert!(check_with(8, 2 * GRF, true).is_ok());
        assert!(check_with(8, GRF, false).is_ok());
        assert!(matches!(check_with(8, GRF, true), Err(Clobbered { block: 2, reg: Reg(1), .. })));
    }

    #[test]
    fn an_operand_cannot_pass_the_end_of_its_register() {
        assert!(matches!(check_with(16, 2 * GRF, false), Err(Clobbered { block: 0, .. })));
    }
}
