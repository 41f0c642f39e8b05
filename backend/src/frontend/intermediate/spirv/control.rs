//! Blocks, branches, phis and calls. Each block of SPIR-V is one block of LLVM.

use std::mem;

use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op};

use super::{Id, Problem, Result, Translator, Ty, Value};
use crate::frontend::intermediate::assembly::list;

#[derive(Default)]
pub struct Flow<'a> {
    first: Option<Id>,
    current: Option<Id>,
    /// The blocks that are yet to be looked at, since a branch leads to them.
    pub reached: Vec<Id>,
    /// How many ways lead from one block to another.
    edges: FxHashMap<(Id, Id), usize>,
    /// Their operands may be defined later.
    phis: Vec<Phi<'a>>,
    /// For a loop's header, the metadata of the branches back to it.
    hints: FxHashMap<Id, String>,
}

struct Phi<'a> {
    line: usize,
    block: Id,
    ty: Ty,
    operands: &'a [u32],
}

impl Flow<'_> {
    pub fn add_block(&mut self, label: Id) {
        if self.first.is_none() {
            self.first = Some(label);
            self.reached.push(label);
        }
    }
}

impl Translator<'_> {
    pub(super) fn block_part(&mut self, op: Op) -> Result<()> {
        let Some(block) = self.body.flow.current else {
            let label =
                if op == Op::Label { self.word()? } else { return Err(Problem::Misplaced) };
            self.body.flow.current = Some(label);
            self.perform(format_args!("b{label}:"));
            return Ok(());
        };
        let mut hint = None;
        let mut target = |this: &mut Self| {
            let (label, flow) = (this.word()?, &mut this.body.flow);
            flow.reached.push(label);
            *flow.edges.entry((block, label)).or_default() += 1;
            hint = hint.take().or(flow.hints.get(&label).cloned());
            Ok::<_, Problem>(format!("label %b{label}"))
        };
        let terminator = match op {
            Op::Label | Op::Function | Op::FunctionParameter => return Err(Problem::Misplaced),
            Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop => return Ok(()),
            Op::LoopMerge => return self.loop_hint(block),
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.value()?),
            Op::Unreachable => "unreachable".into(),
            Op::Branch => format!("br {}", target(self)?),
            Op::BranchConditional => {
                format!("br {}, {}, {}", self.value()?, target(self)?, target(self)?)
            }
            Op::Switch => {
                let (selector, default, mut cases) = (self.value()?, target(self)?, String::new());
                while !self.words.is_empty() {
                    cases += &format!(
                        " {} {}, {}",
                        selector.ty,
                        self.literal(&selector.ty)?,
                        target(self)?
                    );
                }
                format!("switch {selector}, {default} [{cases}]")
            }
            _ => return self.instruction(op),
        };
        self.perform(terminator + &hint.unwrap_or_default());
        self.body.flow.current = None;
        Ok(())
    }

    fn loop_hint(&mut self, header: Id) -> Result<()> {
        let (_merge, _continue, control) = (self.word()?, self.word()?, self.word()?);
        let hint = match LoopControl::from_bits_truncate(control) {
            control if control.contains(LoopControl::DONT_UNROLL) => "disable",
            control if control.contains(LoopControl::UNROLL) => "enable",
            _ => return Ok(()),
        };
        self.body.temporaries += 1;
        let node = format!("!{}", self.body.temporaries);
        self.assembly
            .add(format!(r#"{node} = distinct !{{{node}, !{{!"llvm.loop.unroll.{hint}"}}}}"#));
        self.body.flow.hints.insert(header, format!(", !llvm.loop {node}"));
        Ok(())
    }

    pub(super) fn flow(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::Phi => {
                let (line, block) =
                    (self.body.lines.len(), self.body.flow.current.ok_or(Problem::Misplaced)?);
                self.body.flow.phis.push(Phi { line, block, ty: ty.clone(), operands: self.words });
                self.emit(ty, format_args!("phi {ty} "))
            }
            Op::FunctionCall => {
                let (callee, arguments) = (self.function()?, self.remaining(Self::value)?);
                self.emit(
                    ty,
                    format_args!("call spir_func {ty} {}({})", callee.name, list(arguments)),
                )
            }
            _ => return Ok(None),
        }))
    }

    /// Gives the phis their operands, one for each edge. Returns the first block, if there is any.
    pub(super) fn complete_blocks(&mut self) -> Result<Option<Id>> {
        let Flow { first, current: None, edges, phis, .. } = mem::take(&mut self.body.flow) else {
            return Err(Problem::Misplaced);
        };
        for Phi { line, block, ty, operands } in phis {
            let (mut pairs, mut incoming) = (operands.as_chunks().0.to_vec(), Vec::new());
            pairs.sort_by_key(|&[_, from]| from);
            pairs.dedup();
            for [value, from] in pairs {
                for _ in 0..edges.get(&(from, block)).copied().unwrap_or(0) {
                    let value = self.value_with(value)?;
                    if value.ty != ty {
                        return Err(Problem::Expected("of its phi's type"));
                    }
                    incoming.push(format!("[{}, %b{from}]", value.text));
                }
            }
            self.body.lines[line] += &list(incoming);
        }
        Ok(first)
    }
}
