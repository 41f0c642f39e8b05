//! Where each virtual register holds something that is still needed.
//!
//! Instructions are numbered in code order; number `n` reads at point `2n` and writes at `2n + 1`.

use std::ops::Range;

use crate::machine::{Function, Inst, Reg, Role};

/// Sorted, disjoint ranges of points.
#[derive(Clone, Debug, Default)]
pub struct Life(Vec<Range<u32>>);

impl Life {
    pub fn from_pieces(mut pieces: Vec<Range<u32>>) -> Self {
        pieces.retain(|piece| !piece.is_empty());
        pieces.sort_by_key(|piece| piece.start);
        pieces.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        Self(pieces)
    }

    pub fn ranges(&self) -> &[Range<u32>] {
        &self.0
    }

    pub fn start(&self) -> Option<u32> {
        self.0.first().map(|range| range.start)
    }

    pub fn meets(&self, points: &Range<u32>) -> bool {
        let first = self.0.partition_point(|range| range.end <= points.start);
        self.0.get(first).is_some_and(|range| range.start < points.end)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.0.iter().any(|range| self.meets(range))
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
        *self = Self::from_pieces(std::mem::take(&mut self.0));
    }
}

pub struct Liveness {
    /// Where the running lanes need each register.
    pub running: Vec<Life>,
    /// Where any lane does, running or waiting.
    pub any: Vec<Life>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let live_in = live_on_entry(function);
        let mut starts = vec![0];
        for block in &function.blocks {
            starts.push(starts[starts.len() - 1] + 2 * block.insts.len() as u32);
        }
        let mut pieces = vec![Vec::new(); function.regs.len()];
        // Going backwards through a block: the point until which each register is needed.
        let mut until: Vec<Option<u32>> = vec![None; function.regs.len()];
        for (index, block) in function.blocks.iter().enumerate() {
            let (start, end) = (starts[index], starts[index + 1]);
            function
                .successors(index)
                .flat_map(|next| &live_in[next])
                .for_each(|reg| until[reg.0] = Some(end));
            for (inst, read) in block.insts.iter().zip((start..end).step_by(2)).rev() {
                for reg in inst.writes() {
                    pieces[reg.0].push(read + 1..until[reg.0].take().unwrap_or(read + 2));
                }
                inst.needs().for_each(|reg| _ = until[reg.0].get_or_insert(read + 1));
                late_reads(function, inst).for_each(|reg| pieces[reg.0].push(read..read + 2));
            }
            for reg in &live_in[index] {
                pieces[reg.0].extend(until[reg.0].take().map(|end| start..end));
            }
        }
        // Pre-emption relies on r0, and so does any spill.
        pieces[function.header.0].push(0..starts[function.blocks.len()]);
        let running: Vec<Life> = pieces.iter().cloned().map(Life::from_pieces).collect();
        for wait in function.waits() {
            let points = starts[wait.span.start]..starts[wait.span.end];
            live_in[wait.block].iter().for_each(|reg| pieces[reg.0].push(points.clone()));
        }
        Self { running, any: pieces.into_iter().map(Life::from_pieces).collect() }
    }
}

/// The sources that the destination must not overlap. A wide instruction runs in several passes,
/// so a source is safe only if each pass reads just what it overwrites.
fn late_reads<'a>(function: &'a Function, inst: &'a Inst) -> impl Iterator<Item = Reg> + 'a {
    let dst = inst.dsts.first().and_then(|def| def.operand.view());
    let sources = inst.srcs.iter().filter_map(|source| source.view());
    sources.filter_map(move |source| {
        let dst = dst?;
        let in_step = [source, dst].iter().all(|view| (view.offset, view.stride) == (0, 1))
            && !source.repeats
            && source.ty.bytes() == dst.ty.bytes()
            && function[source.reg].bytes == function[dst.reg].bytes;
        let is_safe = match inst.role {
            Role::Send { .. } | Role::Gather | Role::Indexed { .. } => false,
            Role::Call { .. } => true,
            _ => in_step || inst.template.exec_size == 1,
        };
        (!is_safe).then_some(source.reg)
    })
}

/// For each block, the registers that the lanes entering it need.
fn live_on_entry(function: &Function) -> Vec<Vec<Reg>> {
    let mut predecessors = vec![Vec::new(); function.blocks.len()];
    let mut needed_in = vec![Vec::new(); function.regs.len()];
    let mut written_in = vec![Vec::new(); function.regs.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        function.successors(index).for_each(|next| predecessors[next].push(index));
        for inst in &block.insts {
            for reg in inst.needs().filter(|reg| written_in[reg.0].last() != Some(&index)) {
                needed_in[reg.0].push(index);
            }
            inst.writes().for_each(|reg| written_in[reg.0].push(index));
        }
    }
    let mut live_in: Vec<Vec<Reg>> = vec![Vec::new(); function.blocks.len()];
    for (reg, mut pending) in function.reg_ids().zip(needed_in) {
        while let Some(block) = pending.pop() {
            if live_in[block].last() != Some(&reg) {
                live_in[block].push(reg);
                pending.extend(
                    predecessors[block]
                        .iter()
                        .filter(|source| written_in[reg.0].binary_search(source).is_err()),
                );
            }
        }
    }
    live_in
}
