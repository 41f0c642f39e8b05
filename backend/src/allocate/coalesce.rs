//! Gives the two ends of an edge's move one register, where their lives allow it.

use super::liveness::Liveness;
use crate::machine::{Function, Inst, Reg, Role};

pub fn coalesce(function: &mut Function) {
    let Liveness { running, any } = Liveness::of(function);
    // Writes to a per-lane register leave the waiting lanes' dwords alone.
    let lives = running.into_iter().zip(any).zip(&function.regs);
    let mut lives: Vec<_> =
        lives.map(|((running, any), info)| if info.per_lane { running } else { any }).collect();
    let mut parents: Vec<Reg> = function.reg_ids().collect();
    let root = |parents: &[Reg], mut reg: Reg| {
        while parents[reg.0] != reg {
            reg = parents[reg.0];
        }
        reg
    };
    // Later moves first: a loop's back edge matters more than its entry.
    let moves: Vec<[Reg; 2]> = function.insts().filter_map(|inst| ends(function, inst)).collect();
    for [dst, src] in moves.into_iter().rev() {
        let (dst, src) = (root(&parents, dst), root(&parents, src));
        if dst != src && !lives[dst.0].overlaps(&lives[src.0]) {
            let absorbed = std::mem::take(&mut lives[src.0]);
            lives[dst.0].absorb(absorbed);
            parents[src.0] = dst;
        }
    }
    function.expand(|function, _, mut inst, kept| {
        inst.rename(|reg| root(&parents, reg));
        if ends(function, &inst).is_none_or(|[dst, src]| dst != src) {
            kept.push(inst);
        }
    });
}

/// The registers of an edge's move, if it copies one whole to another of its kind.
fn ends(function: &Function, inst: &Inst) -> Option<[Reg; 2]> {
    let (Role::EdgeMove, [dst], [src]) = (inst.role, &inst.dsts[..], &inst.srcs[..]) else {
        return None;
    };
    let (dst, src) = (dst.operand.view()?, src.view()?);
    let is_copy = !src.has_modifier()
        && src.ty.bytes() == dst.ty.bytes()
        && (src.offset, src.stride) == (0, dst.stride)
        && function[dst.reg] == function[src.reg];
    is_copy.then_some([dst.reg, src.reg])
}
