//! Making a fence for local memory cover the global stores before it.
//!
//! Programs pass global data between work-items across `barrier(CLK_LOCAL_MEM_FENCE)`: PyOpenCL's
//! scan does. OpenCL leaves that undefined, and without a fence the hardware may lose the race.

use crate::ir::{Block, Fence, Function, Op, Space};

pub fn widen_fences(function: &mut Function, is_subroutine: bool) {
    // The blocks whose start an unfenced store can reach are visited again.
    let mut is_reached = vec![false; function.blocks.len()];
    is_reached[0] = is_subroutine;
    let mut pending: Vec<_> = (0..function.blocks.len()).collect();
    while let Some(index) = pending.pop() {
        let block = &mut function.blocks[index];
        if widen(block, is_reached[index]) {
            let targets = block.exit.edges().iter().map(|edge| edge.target.0);
            pending.extend(targets.filter(|&to| !std::mem::replace(&mut is_reached[to], true)));
        }
    }
}

/// Returns whether a store is still unfenced at the block's end.
fn widen(block: &mut Block, mut is_unfenced: bool) -> bool {
    for inst in &mut block.insts {
        match &mut inst.op {
            Op::Store(Space::Global, _) | Op::Invoke(_) => is_unfenced = true,
            Op::Fence(fence) if is_unfenced => (*fence, is_unfenced) = (Fence::All, false),
            _ => {}
        }
    }
    is_unfenced
}
