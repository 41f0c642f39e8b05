//! An instruction of three sources is slower if the last two lie in one bank of registers (Mesa's
//! `brw_fs_bank_conflicts.cpp`).

use super::spill::block_weights;
use crate::machine::{Function, GRF, Reg, View};

pub const BANKS: usize = 4;

/// Odd and even registers, in each half of the file.
pub fn bank(register: u32) -> usize {
    (register >> 5 & 2 | register & 1) as usize
}

/// For each register, its pairs: a view of it, the view beside that, and how often they are read.
pub struct Rivals(Vec<Vec<(View, View, f32)>>);

impl Rivals {
    pub fn of(function: &Function) -> Self {
        let mut rivals = vec![Vec::new(); function.regs.len()];
        for (block, weight) in function.blocks.iter().zip(block_weights(function)) {
            for inst in block.insts.iter().filter(|inst| inst.template.opcode.is_three_source()) {
                if let (Some(a), Some(b)) = (inst.srcs[1].view(), inst.srcs[2].view()) {
                    rivals[a.reg.0].push((a, b, weight));
                    rivals[b.reg.0].push((b, a, weight));
                }
            }
        }
        Self(rivals)
    }

    /// Adds what it costs to start a group in each bank, for a member that is `offset` registers in.
    pub fn add_costs(
        &self,
        reg: Reg,
        offset: u32,
        addresses: &[Option<u32>],
        costs: &mut [f32; BANKS],
    ) {
        for &(own, other, weight) in &self.0[reg.0] {
            if let Some(address) = addresses[other.reg.0] {
                let is_shifted = (offset + own.offset / GRF) as usize & 1;
                costs[bank((address + other.offset) / GRF) ^ is_shifted] += weight;
            }
        }
    }
}
