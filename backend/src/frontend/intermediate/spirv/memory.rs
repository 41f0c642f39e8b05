//! Private variables, addresses, loads, stores and copies.

use spirv::{Decoration, MemoryAccess, Op};

use super::emit::overload;
use super::types::{Sign, integer};
use super::{Kind, Problem, Result, Translator, Ty, Value};
use crate::frontend::intermediate::assembly::{global, list};
use crate::frontend::lower::PRIVATE;

#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    alignment: Option<u32>,
}

impl Access {
    /// What goes before and after the operands of a load or a store.
    fn words(self) -> (&'static str, String) {
        let alignment = self.alignment.map(|bytes| format!(", align {bytes}"));
        (if self.is_volatile { "volatile " } else { "" }, alignment.unwrap_or_default())
    }
}

fn size_of(ty: &Ty) -> Value {
    Value::new(
        &integer(64),
        format_args!("ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i64)"),
    )
}

impl Translator<'_> {
    pub(super) fn memory(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::Variable if ty.space()? != PRIVATE => return Err(Problem::Misplaced),
            Op::Variable => {
                let (_, stored, alignment) =
                    (self.space()?, self.pointee(ty)?, self.alignment_of(self.result)?);
                let variable = self.allocate(&stored, &alignment);
                if let Some(initial) = self.remaining(Self::value)?.pop() {
                    self.perform(format_args!("store {initial}, {variable}{alignment}"));
                }
                variable
            }
            Op::Load => {
                let (pointer, (), access) = self.pointer_then(|_| Ok(()))?;
                let (before, after) = access.words();
                self.emit(ty, format_args!("load {before}{ty}, {pointer}{after}"))
            }
            Op::Store => {
                let (pointer, value, access) = self.pointer_then(Self::value)?;
                let (before, after) = access.words();
                self.perform(format_args!("store {before}{value}, {pointer}{after}"))
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op)?,
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => self.access_chain(op)?,
            Op::PtrDiff => {
                let pointers = self.values::<2>()?;
                let size = size_of(&self.pointee(&pointers[0].ty)?);
                let [a, b] = pointers.map(|pointer| self.as_number(&pointer));
                let bytes = self.binary("sub", &a, &b);
                let count = self.binary("sdiv exact", &bytes, &size);
                self.resize(&count, ty.bits()?, Sign::Signed)?
            }
            Op::SizeOf => {
                let pointee = self.value().and_then(|pointer| self.pointee(&pointer.ty))?;
                self.resize(&size_of(&pointee), ty.bits()?, Sign::Unsigned)?
            }
            _ => return Ok(None),
        }))
    }

    fn access(&mut self) -> Result<Option<Access>> {
        let Ok(mask) = self.word().map(MemoryAccess::from_bits_truncate) else { return Ok(None) };
        let alignment = mask.contains(MemoryAccess::ALIGNED).then(|| self.word()).transpose()?;
        let is_volatile = mask.contains(MemoryAccess::VOLATILE);
        Ok(Some(Access { is_volatile, alignment: alignment.filter(|&bytes| bytes > 0) }))
    }

    /// A pointer, the operands that `others` reads, and how the pointer is accessed.
    fn pointer_then<T>(
        &mut self,
        others: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<(Value, T, Access)> {
        let id = self.word()?;
        let (pointer, others) = (self.value_with(id)?, others(self)?);
        let mut access = self.access()?.unwrap_or_default();
        access.is_volatile |= self.annotations.find(id, Decoration::Volatile).is_some();
        Ok((pointer, others, access))
    }

    fn copy_memory(&mut self, op: Op) -> Result<Value> {
        let (target, (source, size), writing) = self.pointer_then(|this| {
            let source = this.value()?;
            let size = if op == Op::CopyMemory {
                size_of(&this.pointee(&source.ty)?)
            } else {
                this.value()?
            };
            Ok((source, size))
        })?;
        let (reading, size) =
            (self.access()?.unwrap_or(writing), self.resize(&size, 64, Sign::Unsigned)?);
        let name =
            global(&format!("llvm.memcpy.{}.{}.i64", overload(&target.ty), overload(&source.ty)));
        self.assembly.declare(
            "void",
            &name,
            format_args!("({}, {}, i64, i1)", target.ty, source.ty),
        );
        let [target, source] =
            [(target, writing), (source, reading)].map(|(Value { ty, text }, access)| {
                format!("{ty} align {} {text}", access.alignment.unwrap_or(1))
            });
        let is_volatile = writing.is_volatile || reading.is_volatile;
        Ok(self.perform(format_args!(
            "call void {name}({target}, {source}, {size}, i1 {is_volatile})"
        )))
    }

    fn access_chain(&mut self, op: Op) -> Result<Value> {
        let base = self.value()?;
        let has_element = matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let mut indices = vec![if has_element { self.value()? } else { Value::zero(&integer(64)) }];
        let pointee = self.pointee(&base.ty)?;
        let mut outer = pointee.clone();
        for index in self.remaining(Self::value)? {
            let (known, is_field) =
                (index.as_integer(), matches!(outer.kind(), Kind::Struct { .. }));
            outer = outer.member(known)?;
            // LLVM numbers a structure's fields in 32 bits.
            indices.push(
                known.filter(|_| is_field).map_or(index, |field| Value::new(&integer(32), field)),
            );
        }
        let is_in_bounds = matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        let promise = if is_in_bounds { "inbounds " } else { "" };
        Ok(self.emit(
            &base.ty,
            format_args!("getelementptr {promise}{pointee}, {base}, {}", list(indices)),
        ))
    }
}
