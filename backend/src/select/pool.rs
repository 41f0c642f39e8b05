//! Constants that must be in registers. Those of loops and barriers are made once, at the thread's start.

use rustc_hash::FxHashMap;

use super::Selector;
use crate::machine::{GRF, Inst, View};

/// The most that may be held for the whole of a kernel.
const LASTING_BYTES: u32 = 8 * GRF;
/// The most that a block keeps at a time.
const BLOCK_CONSTANTS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pooled {
    Dword(u64),
    Double(u64),
    /// Four times each nibble, in a lane of its own.
    Steps(u64),
    BarrierRequest,
}

#[derive(Default)]
pub(super) struct Pool {
    lasting: FxHashMap<Pooled, View>,
    lasting_bytes: u32,
    pub prologue: Vec<Inst>,
    of_block: FxHashMap<Pooled, View>,
    is_in_loop: bool,
}

impl Pool {
    pub fn enter_block(&mut self, is_in_loop: bool) {
        self.of_block.clear();
        self.is_in_loop = is_in_loop;
    }
}

impl Selector<'_> {
    /// A constant, which `make` computes with no regard to the mask unless it is there already.
    pub(super) fn pooled(&mut self, key: Pooled, make: impl FnOnce(&mut Self) -> View) -> View {
        if let Some(&known) = self.pool.lasting.get(&key).or(self.pool.of_block.get(&key)) {
            return known;
        }
        let start = self.insts.len();
        let view = make(self);
        let bytes = self.pool.lasting_bytes + self.function[view.reg].bytes;
        // A subroutine keeps no register, and a routine has few.
        let has_room =
            self.linkage.is_none() && self.source.kernel.is_some() && bytes <= LASTING_BYTES;
        if (self.pool.is_in_loop || key == Pooled::BarrierRequest) && has_room {
            self.pool.prologue.extend(self.insts.drain(start..));
            self.pool.lasting_bytes = bytes;
            self.pool.lasting.insert(key, view);
        } else if self.linkage.is_none() {
            if self.pool.of_block.len() == BLOCK_CONSTANTS {
                self.pool.of_block.clear();
            }
            self.pool.of_block.insert(key, view);
        }
        view
    }
}
