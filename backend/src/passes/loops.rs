//! The loops of a function whose blocks are laid out.

use crate::ir::{BlockId, Function};

#[derive(Clone, Copy)]
pub struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
    /// The block before it, if only one edge leads in.
    pub entry: Option<BlockId>,
    pub is_innermost: bool,
    parent: Option<usize>,
}

pub struct Loops {
    /// In the order of their headers.
    pub all: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

impl Loops {
    pub fn of(function: &Function) -> Self {
        let (mut all, mut innermost) = (Vec::<Loop>::new(), Vec::new());
        let mut current: Option<usize> = None;
        for (header, sources) in function.block_ids().zip(function.predecessors()) {
            if let Some(&latch) = sources.last().filter(|&&last| last >= header) {
                let entry = (sources.len() == 2).then(|| sources[0]);
                current.inspect(|&parent| all[parent].is_innermost = false);
                all.push(Loop { header, latch, entry, is_innermost: true, parent: current });
                current = Some(all.len() - 1);
            }
            innermost.push(current);
            if let Some(ending) = current.filter(|&open| all[open].latch == header) {
                current = all[ending].parent;
            }
        }
        Self { all, innermost }
    }

    /// The positions of the loops that hold a block, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[block.0], |&inner| self.all[inner].parent)
    }
}
