//! Puts off what takes more registers than it frees until its result is wanted. Scheduling moves
//! it up again as far as there is room.

use rustc_hash::FxHashMap;

use super::divergence::Divergence;
use crate::ir::{Block, Function, Inst, Op, Texel, Value, VarMap};

struct Sinker {
    /// What is not placed yet, by its old position.
    waiting: Vec<Option<Inst>>,
    placed: Vec<Inst>,
}

pub fn sink(function: &mut Function, divergence: &Divergence) {
    let mut uses = VarMap::<u32>::default();
    for var in function.blocks.iter().flat_map(Block::uses).filter_map(Value::as_var) {
        *uses.slot(var).get_or_insert(0) += 1;
    }
    for block in &mut function.blocks {
        let mut this = Sinker { waiting: Vec::new(), placed: Vec::new() };
        let (mut positions, mut reads) = (FxHashMap::default(), Vec::new());
        for inst in std::mem::take(&mut block.insts) {
            let mut freed = 0;
            for var in inst.args.iter().filter_map(|arg| arg.as_var()) {
                let left = uses.slot(var).get_or_insert(1);
                *left -= 1;
                freed += usize::from(*left == 0 && divergence.is_varying(var.into()));
            }
            let taken = inst.results.iter().filter(|&&it| divergence.is_varying(it.into())).count();
            let is_waiting =
                |arg| positions.get(arg).is_some_and(|&at: &usize| this.waiting[at].is_some());
            let waits = taken > freed || taken == freed && inst.args.iter().any(is_waiting);
            let (op, position) = (inst.op, this.waiting.len());
            positions.extend(inst.results.iter().map(|&result| (Value::from(result), position)));
            this.waiting.push(Some(inst));
            if op.has_effect() {
                reads.drain(..).for_each(|read| this.place(read, &positions));
            }
            if op.has_effect() || !waits {
                this.place(position, &positions);
            } else if !op.is_pure() && !matches!(op, Op::Image(_, Texel::Load | Texel::Sample(_))) {
                reads.push(position);
            }
        }
        this.placed.extend(this.waiting.into_iter().flatten());
        block.insts = this.placed;
    }
}

impl Sinker {
    /// Places an instruction, after all that it needs.
    fn place(&mut self, position: usize, positions: &FxHashMap<Value, usize>) {
        let mut stack = vec![position];
        while let Some(&top) = stack.last() {
            let args = self.waiting[top].iter().flat_map(|inst| &inst.args);
            match args.filter_map(|arg| positions.get(arg)).find(|&&at| self.waiting[at].is_some())
            {
                Some(&needed) => stack.push(needed),
                None => {
                    self.placed.extend(self.waiting[top].take());
                    stack.pop();
                }
            }
        }
    }
}
