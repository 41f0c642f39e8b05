//! Finds the values that differ between a thread's lanes, and where lanes wait for one another.
//!
//! It takes a function in the order that `layout` gives. Lanes *wait* for a later block when they
//! take an edge to it while others carry on with earlier blocks. That happens at a branch on a
//! varying condition, and on any edge that passes a block for which lanes already wait.

use std::collections::BTreeSet;

use super::loops::Loops;
use crate::ir::{BlockId, Exit, Function, Inst, Message, Op, Target, Value, Var, VarMap};

pub struct Divergence {
    varying: VarMap<()>,
    pub blocks: Vec<Flow>,
}

/// How lanes part and meet at one block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    /// The earliest block that may run while lanes wait for this one.
    pub awaited_from: Option<BlockId>,
    /// The nearest later block for which lanes may wait once this one has run.
    pub next_awaited: Option<BlockId>,
    /// For each edge, whether the lanes that take it may have to wait.
    pub waits: [bool; 2],
}

impl Divergence {
    /// Also gives a per-lane copy to each uniform value that is used after a loop which lanes
    /// leave at different times.
    pub fn analyze(function: &mut Function) -> Self {
        let mut analysis = Analysis::complete(function);
        analysis.copy_escaping_values(function);
        analysis.found
    }

    /// A value that escapes a loop counts as uniform, though its users do not.
    pub fn of(function: &Function) -> Self {
        Analysis::complete(function).found
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.varying.of(value).is_some()
    }
}

struct Analysis {
    found: Divergence,
    loops: Loops,
    /// For each loop, whether lanes may leave it in different iterations.
    is_divergent: Vec<bool>,
    /// For each block, how many edges lead forward to it.
    entrances: Vec<usize>,
    homes: VarMap<BlockId>,
    changed: bool,
}

impl Analysis {
    fn complete(function: &Function) -> Self {
        let mut analysis = Self::new(function);
        function[BlockId::ENTRY].params.iter().for_each(|&param| analysis.mark(param));
        while analysis.sweep(function) {}
        analysis
    }

    fn new(function: &Function) -> Self {
        let loops = Loops::of(function);
        let entrances = function.block_ids().zip(function.predecessors());
        let entrances =
            entrances.map(|(id, sources)| sources.partition_point(|&it| it < id)).collect();
        let (homes, is_divergent) = (function.homes(), vec![false; loops.all.len()]);
        let found = Divergence {
            varying: VarMap::default(),
            blocks: vec![Flow::default(); function.blocks.len()],
        };
        Self { found, loops, is_divergent, entrances, homes, changed: false }
    }

    /// The loops, innermost first, that hold `from` and end before `to`.
    fn loops_left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = usize> {
        self.loops.around(from).take_while(move |&left| self.loops.all[left].latch < to)
    }

    /// Whether lanes in `user` may hold `value` from different iterations of a loop.
    fn escapes(&self, value: Value, user: BlockId) -> bool {
        let home = self.homes.of(value);
        home.is_some_and(|&home| self.loops_left(home, user).any(|left| self.is_divergent[left]))
    }

    fn varies_in(&self, value: Value, user: BlockId) -> bool {
        self.found.is_varying(value) || self.escapes(value, user)
    }

    fn mark(&mut self, var: Var) {
        self.changed |= self.found.varying.insert(var, ()).is_none();
    }

    /// One pass from the entry to the end. Gives whether it learned anything.
    fn sweep(&mut self, function: &Function) -> bool {
        let mut awaited_from = vec![Vec::new(); function.blocks.len()];
        for (block, flow) in function.block_ids().zip(&self.found.blocks) {
            flow.awaited_from.inspect(|from| awaited_from[from.0].push(block));
        }
        let mut awaited = BTreeSet::new();
        for id in function.block_ids() {
            let block = &function[id];
            awaited.extend(&awaited_from[id.0]);
            awaited.remove(&id);
            if self.found.blocks[id.0].awaited_from.is_some() && self.entrances[id.0] > 1 {
                block.params.iter().for_each(|&param| self.mark(param));
            }
            for inst in &block.insts {
                // The first operand of these is what the lanes have in common.
                let pooled = usize::from(matches!(inst.op, Op::Ballot | Op::Shuffle));
                if is_source_of_divergence(inst.op)
                    || inst.args[pooled..].iter().any(|&arg| self.varies_in(arg, id))
                {
                    inst.results.iter().for_each(|&result| self.mark(result));
                }
            }
            self.follow_edges(function, id, &mut awaited);
            self.found.blocks[id.0].next_awaited = awaited.first().copied();
        }
        std::mem::take(&mut self.changed)
    }

    fn follow_edges(&mut self, function: &Function, id: BlockId, awaited: &mut BTreeSet<BlockId>) {
        let exit = &function[id].exit;
        let splits = matches!(exit, Exit::Branch(condition, _) if self.varies_in(*condition, id));
        let farthest = exit.successors().max();
        for (position, edge) in exit.edges().iter().enumerate() {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                if self.varies_in(arg, id.max(edge.target)) {
                    self.mark(param);
                }
            }
            let falls_through = edge.target.0 == id.0 + 1 && Some(edge.target) != farthest;
            let passes_awaited = awaited.first().is_some_and(|&first| first < edge.target);
            if edge.target > id && (passes_awaited || splits && !falls_through) {
                awaited.insert(edge.target);
                self.wait_on_edge(id, position, edge.target);
            }
        }
    }

    fn wait_on_edge(&mut self, source: BlockId, position: usize, target: BlockId) {
        if std::mem::replace(&mut self.found.blocks[source.0].waits[position], true) {
            return;
        }
        self.changed = true;
        let mut from = BlockId(source.0 + 1);
        for left in self.loops_left(source, target).collect::<Vec<_>>() {
            self.is_divergent[left] = true;
            from = self.loops.all[left].header;
        }
        let earliest = self.found.blocks[target.0].awaited_from.get_or_insert(from);
        *earliest = from.min(*earliest);
    }

    fn copy_escaping_values(&mut self, function: &mut Function) {
        let mut copies = VarMap::<Var>::default();
        for id in function.block_ids() {
            let mut block = std::mem::take(&mut function[id]);
            for value in block.uses_mut() {
                if let Some(var) = value
                    .as_var()
                    .filter(|_| !self.found.is_varying(*value) && self.escapes(*value, id))
                {
                    *value =
                        (*copies.slot(var).get_or_insert_with(|| function.new_var(var.ty))).into();
                }
            }
            function[id] = block;
        }
        for block in &mut function.blocks {
            let mut copy = |var: &Var| {
                let &copy = copies.get(*var)?;
                self.mark(copy);
                Some(Inst {
                    op: Op::Copy,
                    args: [(*var).into()][..].into(),
                    results: [copy].into(),
                })
            };
            let mut insts: Vec<Inst> = block.params.iter().filter_map(&mut copy).collect();
            for inst in std::mem::take(&mut block.insts) {
                let results = inst.results.clone();
                insts.push(inst);
                insts.extend(results.iter().filter_map(&mut copy));
            }
            block.insts = insts;
        }
    }
}

/// A load from a uniform address is uniform: the lanes would all read it at the same moment.
fn is_source_of_divergence(op: Op) -> bool {
    matches!(
        op,
        Op::LocalId(_)
            | Op::LaneId
            | Op::Call(_)
            | Op::Message(Target::Registers, _)
            | Op::Message(_, Message::Atomic(_) | Message::WideAtomic(_))
    )
}
