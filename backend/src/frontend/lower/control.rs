//! Blocks, phis and branches.

use crate::ir::{Comparison, Edge, Exit, Type, Value};
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use super::integer::Sign;
use super::shape::leaves;
use super::{Lowering, Result, unsupported};
use crate::frontend::llvm::{self, Block};

/// The most cases that a switch tests one after another. More are halved first.
const MAX_LINEAR_CASES: usize = 3;

fn phis(block: Block) -> impl Iterator<Item = llvm::Value> {
    block.instructions().take_while(|inst| inst.opcode() == Some(LLVMPHI))
}

/// The blocks that can run, each after one of its predecessors and so after all that dominate it.
fn reachable(entry: Block) -> Vec<Block> {
    let (mut order, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![entry]);
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            order.push(block);
            pending.extend(block.terminator().successors().into_iter().rev());
        }
    }
    order
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn types(&self, value: llvm::Value<'m>) -> Result<Vec<Type>> {
        Ok(leaves(self.layout, value.ty())?.iter().map(|leaf| leaf.ty).collect())
    }

    pub(super) fn body(&mut self, kernel: llvm::Value<'m>) -> Result<()> {
        let order = reachable(kernel.blocks()[0]);
        self.blocks.insert(order[0], self.build.block);
        for &block in &order[1..] {
            let id = self.build.function.new_block([]);
            self.blocks.insert(block, id);
            for phi in phis(block) {
                let params: Vec<_> = self
                    .types(phi)?
                    .into_iter()
                    .map(|ty| self.build.function.new_var(ty))
                    .collect();
                self.kernel.values.insert(phi, params.iter().map(|&param| param.into()).collect());
                self.build.function[id].params.extend(params);
            }
        }
        for block in order {
            self.build.block = self.blocks[&block];
            let terminator = block.terminator();
            for inst in block
                .instructions()
                .skip(phis(block).count())
                .take_while(|&inst| inst != terminator)
            {
                if !self.argument_views.contains_key(&inst) {
                    let scalars = self.instruction(inst)?;
                    self.kernel.values.insert(inst, scalars);
                }
            }
            self.leave(block, terminator)?;
        }
        Ok(())
    }

    fn edge(&mut self, from: Block<'m>, to: Block<'m>) -> Result<Edge> {
        let mut edge = Edge::to(self.blocks[&to]);
        for phi in phis(to) {
            edge.args
                .extend(self.scalars(phi.incoming(from).expect("a phi covers each predecessor"))?);
        }
        Ok(edge)
    }

    fn leave(&mut self, block: Block<'m>, terminator: llvm::Value<'m>) -> Result<()> {
        let edges = terminator.successors().into_iter().map(|to| self.edge(block, to));
        let edges = edges.collect::<Result<Vec<_>>>()?;
        let exit = match (terminator.opcode(), &edges[..]) {
            (Some(LLVMRet), _) => {
                self.give_result(terminator)?;
                Exit::Return(Vec::new())
            }
            (Some(LLVMUnreachable), _) => Exit::Unreachable,
            (Some(LLVMBr), [only]) => Exit::Jump(only.clone()),
            (Some(LLVMBr), [yes, no]) => {
                Exit::Branch(self.scalar(terminator.operand(0))?, [yes.clone(), no.clone()])
            }
            (Some(LLVMSwitch), [default, targets @ ..]) => {
                let selector = terminator.operand(0);
                let (width, selector) = (self.width(selector)?, self.scalar(selector)?);
                let selector = width.widen(&mut self.build, selector, Sign::Unsigned);
                let keys = terminator.case_values().into_iter().filter_map(llvm::Value::as_integer);
                let mut cases: Vec<_> =
                    keys.map(|(_, key)| Value::Const(selector.ty(), key)).zip(targets).collect();
                cases.sort_by_key(|&(key, _)| key);
                Exit::Jump(self.search(selector, &cases, default))
            }
            _ => return unsupported(terminator),
        };
        self.build.exit(exit);
        Ok(())
    }

    /// An edge to new blocks that find `selector` among the sorted cases.
    fn search(&mut self, selector: Value, cases: &[(Value, &Edge)], default: &Edge) -> Edge {
        let (how, key, edges) = match cases {
            [] => return default.clone(),
            &[(key, target), ref rest @ ..] if cases.len() <= MAX_LINEAR_CASES => {
                (Comparison::Eq, key, [target.clone(), self.search(selector, rest, default)])
            }
            _ => {
                let (below, rest) = cases.split_at(cases.len() / 2);
                (
                    Comparison::Ult,
                    rest[0].0,
                    [below, rest].map(|half| self.search(selector, half, default)),
                )
            }
        };
        let test = self.build.function.new_block([]);
        let current = std::mem::replace(&mut self.build.block, test);
        let condition = self.build.cmp(how, selector, key);
        self.build.exit(Exit::Branch(condition, edges));
        self.build.block = current;
        Edge::to(test)
    }
}
