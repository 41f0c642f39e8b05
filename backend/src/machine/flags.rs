//! Which of the flag's bits are wanted.

use cruller_gen::isa::Opcode;

use super::{Exit, Function, Inst};

impl Inst {
    pub fn sets_flag(&self) -> bool {
        self.template.condition.is_some() && self.template.opcode != Opcode::Sel
    }
}

impl Function {
    /// The position in a block from which only the first bit is read, as a plain jump does.
    pub(super) fn end_of_lane_flags(&self, block: usize) -> usize {
        let insts = &self.blocks[block].insts;
        let is_for_lanes = |edge: usize| {
            matches!(self.blocks[edge].exit, Exit::Jump { waits: true, .. })
                || self.blocks[edge].insts.iter().any(|inst| !inst.template.no_mask)
        };
        match self.blocks[block].exit {
            Exit::Branch { uniform, .. }
                if !uniform || self.successors(block).any(is_for_lanes) =>
            {
                insts.len()
            }
            _ => insts
                .iter()
                .rposition(|it| !it.template.no_mask && it.template.predicate.is_some())
                .unwrap_or(0),
        }
    }

    /// Makes uniform comparisons for one lane where that is enough. The chip must have `goto`.
    pub fn narrow_uniform_flags(&mut self) {
        for block in 0..self.blocks.len() {
            let end = self.end_of_lane_flags(block);
            for inst in &mut self.blocks[block].insts[end..] {
                if inst.sets_flag() && inst.template.no_mask && inst.writes().next().is_none() {
                    inst.template.exec_size = 1;
                }
            }
        }
    }
}
