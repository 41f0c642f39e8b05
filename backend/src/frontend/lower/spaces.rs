//! Generic pointers. A cast changes no bits, since a pointer's upper half tells its space.

use std::convert::Infallible;

use llvm_sys::LLVMValueKind::{LLVMArgumentValueKind, LLVMGlobalVariableValueKind};

use super::memory::{CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, Place};
use super::{Error, Lowering, Result};
use crate::frontend::llvm::{self, Shape};
use crate::ir::{Comparison, Op, Space, Type, Value};

/// Global comes last, as it is whatever has no tag.
const ALL: [Space; 3] = [Space::Private, Space::Local, Space::Global];

/// Those that a pointer may be in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Spaces([bool; 3]);

impl From<Space> for Spaces {
    fn from(space: Space) -> Self {
        Self(ALL.map(|other| other == space))
    }
}

impl Spaces {
    fn list(self) -> Vec<Space> {
        ALL.into_iter().zip(self.0).filter_map(|(space, is_in)| is_in.then_some(space)).collect()
    }
}

/// `None` for a generic pointer.
fn declared(pointer: llvm::Value) -> Result<Option<Space>> {
    match pointer.ty().shape() {
        Shape::Pointer(PRIVATE) => Ok(Some(Space::Private)),
        Shape::Pointer(GLOBAL | CONSTANT) => Ok(Some(Space::Global)),
        Shape::Pointer(LOCAL) => Ok(Some(Space::Local)),
        Shape::Pointer(GENERIC) => Ok(None),
        _ => Err(Error::Type(pointer.ty().to_string())),
    }
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn spaces(&self, pointer: llvm::Value<'m>) -> Result<Spaces> {
        let is_variable = |source: &llvm::Value| source.kind() == LLVMGlobalVariableValueKind;
        match declared(pointer)? {
            // Some SPIR leaves its program-scope variables without an address space.
            Some(Space::Private) if self.sources(pointer).iter().any(is_variable) => {
                return Ok(Spaces([true, false, true]));
            }
            Some(space) => return Ok(space.into()),
            None => {}
        }
        let mut found = Vec::new();
        for source in self.sources(pointer).into_iter().filter(|source| !source.is_zero()) {
            match declared(source)? {
                Some(space) => found.push(space),
                // The block of a kernel that was enqueued.
                None if source.kind() == LLVMArgumentValueKind => found.push(Space::Global),
                None => found.extend(ALL),
            }
        }
        Ok(if found.is_empty() {
            Space::Global.into()
        } else {
            Spaces(ALL.map(|it| found.contains(&it)))
        })
    }

    fn has_tag(&mut self, pointer: Value, space: Space) -> Value {
        let high = self.build.lshr(pointer, Value::Const(Type::I64, 32));
        let high = self.build.resize(high, Type::I32);
        self.build.cmp(Comparison::Eq, high, space.tag())
    }

    /// The [`Space::tag`] of a generic pointer.
    pub(super) fn tag(&mut self, pointer: llvm::Value<'m>) -> Result<Value> {
        let (mut spaces, pointer) = (self.spaces(pointer)?.list(), self.scalar(pointer)?);
        let last = spaces.pop().expect("a pointer has a space").tag().into();
        Ok(spaces.into_iter().fold(last, |other, space| {
            let is_there = self.has_tag(pointer, space);
            self.build.select(is_there, space.tag(), other)
        }))
    }

    /// An operation on the pointer and `data`, in whichever space the pointer turns out to be.
    pub(super) fn access(
        &mut self,
        place: Place,
        op: impl Fn(Space) -> Op,
        data: &[Value],
        results: &[Type],
    ) -> Vec<Value> {
        let args = [&[place.pointer], data].concat();
        let is_there = |this: &mut Self, space| this.has_tag(place.pointer, space);
        let emit = |this: &mut Self, space| {
            Ok::<_, Infallible>(this.build.emit(op(space), &args, results).to_vec())
        };
        let Ok(values) = self.by_case(&place.spaces.list(), results, is_there, emit);
        values
    }
}
