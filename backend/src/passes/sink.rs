//! Puts off what takes more registers than it frees until its result is wanted. Scheduling moves
//! it up again as far as there is room.

use rustc_hash::FxHashMap;

use super::divergence::Divergence;
use crate::ir::{Block, Function, Inst, Op, Texel, Value, Var, VarMap};

/// Instructions go by their old positions in the block.
struct Sinker<'a> {
    divergence: &'a Divergence,
    /// How many uses of each variable are still to be seen.
    uses: &'a mut VarMap<u32>,
    waiting: Vec<Option<Inst>>,
    definitions: FxHashMap<Value, usize>,
    /// For each varying value, the arithmetic on it that was put off.
    users: FxHashMap<Var, Vec<usize>>,
    /// Those that may not pass an effect.
    reads: Vec<usize>,
    placed: Vec<Inst>,
}

pub fn sink(function: &mut Function, divergence: &Divergence) {
    let mut uses = VarMap::<u32>::default();
    for var in function.blocks.iter().flat_map(Block::uses).filter_map(Value::as_var) {
        *uses.slot(var).get_or_insert(0) += 1;
    }
    for block in &mut function.blocks {
        let mut this = Sinker {
            divergence,
            uses: &mut uses,
            waiting: Vec::new(),
            definitions: FxHashMap::default(),
            users: FxHashMap::default(),
            reads: Vec::new(),
            placed: Vec::new(),
        };
        block.insts.drain(..).for_each(|inst| this.consider(inst));
        this.placed.extend(this.waiting.into_iter().flatten());
        block.insts = this.placed;
    }
}

impl Sinker<'_> {
    fn consider(&mut self, inst: Inst) {
        let (op, position) = (inst.op, self.waiting.len());
        let is_varying = |var: &Var| self.divergence.is_varying((*var).into());
        let varying: Vec<_> =
            inst.args.iter().filter_map(|arg| arg.as_var()).filter(is_varying).collect();
        let mut freed = 0;
        for &var in &varying {
            let left = self.uses.slot(var).get_or_insert(1);
            *left -= 1;
            freed += usize::from(*left == 0);
        }
        let taken = inst.results.iter().filter(|&result| is_varying(result)).count();
        let waits = taken > freed || taken == freed && self.missing(&inst).is_some();
        self.definitions.extend(inst.results.iter().map(|&result| (result.into(), position)));
        self.waiting.push(Some(inst));
        if op.has_effect() {
            std::mem::take(&mut self.reads).into_iter().for_each(|read| self.place(read));
        }
        if op.has_effect() || !waits {
            return self.place(position);
        }
        if op.is_pure() {
            varying.into_iter().for_each(|var| self.users.entry(var).or_default().push(position));
        } else if !matches!(op, Op::Image(_, Texel::Load | Texel::Sample(_))) {
            self.reads.push(position);
        }
    }

    /// An instruction that this one needs, and that is not placed yet.
    fn missing(&self, inst: &Inst) -> Option<usize> {
        let sources = inst.args.iter().filter_map(|arg| self.definitions.get(arg));
        sources.copied().find(|&source| self.waiting[source].is_some())
    }

    /// Places an instruction after all that it needs, and then whatever alone still holds its
    /// arguments in registers.
    fn place(&mut self, position: usize) {
        let mut stack = vec![position];
        while let Some(&top) = stack.last() {
            if let Some(needed) = self.waiting[top].as_ref().and_then(|inst| self.missing(inst)) {
                stack.push(needed);
                continue;
            }
            stack.pop();
            let Some(inst) = self.waiting[top].take() else { continue };
            for var in
                inst.args.iter().filter_map(|arg| arg.as_var()).filter(|&var| self.uses[var] == 0)
            {
                stack.extend(self.users.remove(&var).into_iter().flatten().rev());
            }
            self.placed.push(inst);
        }
    }
}
