//! Where a pointer, an image or a sampler comes from.

use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use super::{HANDLE_CAST, Lowering};
use crate::frontend::llvm::Value;
use crate::ir::{Edge, Exit, Type, Value as Scalar};

impl<'m> Lowering<'_, 'm> {
    /// The values that `value` may be, or be an offset from, followed back through calls.
    pub(super) fn sources(&self, value: Value<'m>) -> Vec<Value<'m>> {
        let (mut sources, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![value]);
        while let Some(value) = pending.pop() {
            match (value.opcode(), value.as_parameter()) {
                _ if value.is_undefined() || !seen.insert(value) => {}
                (Some(LLVMPHI | LLVMFreeze), _) => pending.extend(value.operands()),
                (Some(LLVMSelect), _) => pending.extend(&value.operands()[1..]),
                (Some(LLVMGetElementPtr | LLVMAddrSpaceCast), _) => pending.push(value.operand(0)),
                _ if value.callee().is_some_and(|it| it.name().starts_with(HANDLE_CAST)) => {
                    pending.push(value.operand(0));
                }
                (_, Some((function, position))) if !function.is_kernel() => {
                    let calls = function.users().into_iter();
                    let calls = calls.filter(|user| user.callee() == Some(function));
                    pending.extend(calls.map(|call| call.operand(position)));
                }
                // Another kernel's call is to a copy of its own.
                (_, Some((function, _))) if function != self.kernel.source => {}
                _ => sources.push(value),
            }
        }
        sources
    }

    /// Runs what `lower` makes for the first case that `applies`, or else for the last.
    pub(super) fn by_case<Case: Copy, Error>(
        &mut self,
        cases: &[Case],
        types: &[Type],
        applies: impl Fn(&mut Self, Case) -> Scalar,
        lower: impl Fn(&mut Self, Case) -> Result<Vec<Scalar>, Error>,
    ) -> Result<Vec<Scalar>, Error> {
        if let &[only] = cases {
            return lower(self, only);
        }
        let after = self.build.function.new_block(types.iter().copied());
        for (position, &case) in cases.iter().enumerate() {
            let mut next = after;
            if position + 1 < cases.len() {
                let (chosen, holds) = (self.build.function.new_block([]), applies(self, case));
                next = self.build.function.new_block([]);
                self.build.exit(Exit::Branch(holds, [chosen, next].map(Edge::to)));
                self.build.block = chosen;
            }
            let args = lower(self, case)?;
            self.build.exit(Exit::Jump(Edge { target: after, args }));
            self.build.block = next;
        }
        Ok(self.build.function[after].params.iter().map(|&param| param.into()).collect())
    }
}
