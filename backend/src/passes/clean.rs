//! Removes what other passes leave behind: constant branches, needless blocks and parameters,
//! repeated computations and dead code.

use rustc_hash::FxHashMap;

use crate::ir::cfg::Dominators;
use crate::ir::{BlockId, Edge, Exit, Function, Op, Type, Value, Values, Var, VarMap};

pub fn clean(function: &mut Function) {
    // The second round sees the constants and straight lines that the first uncovers.
    for _ in 0..2 {
        share_computations(function);
        skip_empty_blocks(function);
        remove_dead_code(function);
        remove_settled_params(function);
        merge_blocks(function);
    }
    remove_dead_code(function);
}

/// Simplifies each instruction, and reuses an equal one that dominates it.
fn share_computations(function: &mut Function) {
    function.rewrite(|_, _| None);
    let dominators = Dominators::of(function);
    let mut known = FxHashMap::<(Op, Values, Type), (BlockId, Var)>::default();
    function.rewrite(|build, inst| {
        let &[result] = &inst.results[..] else { return None };
        if !inst.op.is_pure() || inst.op == Op::Copy {
            return None;
        }
        let here = (build.block, result);
        let earlier = known.entry((inst.op, inst.args.clone(), result.ty)).or_insert(here);
        if !dominators.dominates(earlier.0, build.block) {
            *earlier = here;
        }
        (*earlier != here).then(|| Values::from_slice(&[earlier.1.into()]))
    });
}

/// Decides constant branches, and leads edges past blocks that only jump.
fn skip_empty_blocks(function: &mut Function) {
    for id in function.block_ids().rev() {
        let mut exit = match std::mem::take(&mut function[id].exit) {
            Exit::Branch(Value::Const(_, 0), [_, edge]) => Exit::Jump(edge),
            Exit::Branch(Value::Const(..) | Value::Undefined(_), [edge, _]) => Exit::Jump(edge),
            exit => exit,
        };
        for edge in exit.edges_mut() {
            let target = &function[edge.target];
            if let (Exit::Jump(onward), [], []) =
                (&target.exit, &target.params[..], &target.insts[..])
            {
                *edge = onward.clone();
            }
        }
        function[id].exit = exit;
    }
    function.rebuild(|rewriter, insts, exit| {
        insts.into_iter().for_each(|inst| rewriter.carry(inst, |_, _| None));
        match exit {
            Exit::Branch(condition, [a, b]) if a.target == b.target => {
                let choose = |(x, y)| {
                    let [condition, x, y] = [condition, x, y].map(|value| rewriter.current(value));
                    rewriter.build.select(condition, x, y)
                };
                Exit::Jump(Edge {
                    target: a.target,
                    args: a.args.into_iter().zip(b.args).map(choose).collect(),
                })
            }
            exit => exit,
        }
    });
}

/// Keeps the parameters that pass `keep`, and their arguments. The entry's all stay.
fn retain_params(function: &mut Function, keep: impl Fn(Var) -> bool) {
    let params: Vec<Vec<Var>> = function.blocks.iter().map(|block| block.params.clone()).collect();
    for edge in function.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
        let mut kept = params[edge.target.0].iter().map(|&param| keep(param));
        edge.args.retain(|_| kept.next() == Some(true));
    }
    function.blocks[1..].iter_mut().for_each(|block| block.params.retain(|&param| keep(param)));
}

/// For each parameter, the values that reach it.
pub(super) fn incoming_values(function: &Function) -> VarMap<Vec<Value>> {
    let mut incoming = VarMap::<Vec<Value>>::default();
    for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
        for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
            incoming.slot(param).get_or_insert_default().push(arg);
        }
    }
    incoming
}

/// Replaces each parameter that only ever receives one value.
fn remove_settled_params(function: &mut Function) {
    let incoming = incoming_values(function);
    let mut settled = VarMap::<Value>::default();
    let resolve = |settled: &VarMap<Value>, mut value| {
        while let Some(&replacement) = settled.of(value) {
            value = replacement;
        }
        value
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &param in function.blocks[1..].iter().flat_map(|block| &block.params) {
            let values = incoming[param].iter().map(|&value| resolve(&settled, value));
            let mut others = values.filter(|&value| value != param.into());
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first))
                && !settled.contains(param)
            {
                settled.insert(param, only);
                changed = true;
            }
        }
    }
    retain_params(function, |param| !settled.contains(param));
    function
        .blocks
        .iter_mut()
        .flat_map(|block| block.uses_mut())
        .for_each(|value| *value = resolve(&settled, *value));
}

/// Joins each block to its only predecessor, where that has no other successor.
fn merge_blocks(function: &mut Function) {
    let predecessors = function.predecessors();
    for id in function.block_ids() {
        while let Exit::Jump(Edge { target, ref args }) = function[id].exit
            && args.is_empty()
            && predecessors[target.0].len() == 1
        {
            let next = std::mem::take(&mut function[target]);
            function[id].insts.extend(next.insts);
            function[id].exit = next.exit;
        }
    }
    function.sort_blocks();
}

pub(super) fn remove_dead_code(function: &mut Function) {
    let mut needs = incoming_values(function);
    let mut pending: Vec<Value> =
        function.blocks.iter().flat_map(|block| block.exit.operands()).copied().collect();
    for inst in function.insts() {
        if inst.op.has_effect() {
            pending.extend(&inst.args);
        }
        inst.results.iter().for_each(|&result| _ = needs.insert(result, inst.args.to_vec()));
    }
    let mut live = VarMap::default();
    while let Some(value) = pending.pop() {
        if let Some(var) = value.as_var().filter(|&var| live.insert(var, ()).is_none()) {
            pending.extend(needs.get(var).into_iter().flatten());
        }
    }
    retain_params(function, |param| live.contains(param));
    for block in &mut function.blocks {
        block.insts.retain(|inst| {
            inst.op.has_effect() || inst.results.iter().any(|&result| live.contains(result))
        });
    }
}
