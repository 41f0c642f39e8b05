//! Addresses, loads, stores and atomic operations.

use crate::ir::{Atomic, Comparison, Op, Space, Type, Value};
use llvm_sys::LLVMAtomicRMWBinOp::*;
use llvm_sys::LLVMOpcode;

use super::bits::{BitString, as_integer};
use super::integer::Width;
use super::shape::{Leaf, lane, leaves};
use super::spaces::Spaces;
use super::{Error, Lowering, Result, data, unsupported};
use crate::frontend::llvm::{self, Layout, Shape, Ty};

// SPIR's address spaces.
pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;

/// A pointer, with what an access through it needs to know.
#[derive(Clone, Copy)]
pub struct Place {
    pub spaces: Spaces,
    pub pointer: Value,
    pub alignment: u32,
}

impl Place {
    pub fn within(space: Space, pointer: Value, alignment: u32) -> Self {
        Self { spaces: space.into(), pointer, alignment }
    }
}

/// The bytes that a `getelementptr` adds: a constant, and indices that each have a stride.
pub fn offset_terms<'m>(
    layout: Layout<'m>,
    inst: llvm::Value<'m>,
) -> (u64, Vec<(llvm::Value<'m>, u64)>) {
    let (mut constant, mut variable) = (0_u64, Vec::new());
    let mut outer: Option<Ty> = None;
    for index in inst.operands().into_iter().skip(1) {
        let known = index.as_integer().map(|(signed, _)| signed.cast_unsigned());
        let (inner, stride) = match (outer, outer.map(Ty::shape), known) {
            (_, Some(Shape::Array(element, _) | Shape::Vector(element, _)), _) => {
                (element, layout.size(element))
            }
            (Some(record), _, Some(field)) => {
                let (ty, offset) = layout.members(record)[field as usize];
                constant = constant.wrapping_add(offset);
                (ty, 0)
            }
            _ => (inst.indexed_type(), layout.size(inst.indexed_type())),
        };
        match known {
            Some(count) => constant = constant.wrapping_add(count.wrapping_mul(stride)),
            None => variable.push((index, stride)),
        }
        outer = Some(inner);
    }
    (constant, variable)
}

/// What a leaf is in memory: itself, or bytes if its width is an odd one.
fn stored_form(leaf: Leaf) -> Vec<Leaf> {
    if leaf.bits == leaf.ty.bits() && leaf.ty != Type::I1 {
        return vec![leaf];
    }
    (0..leaf.bits.div_ceil(8))
        .map(|byte| Leaf::whole(Type::I8, leaf.offset + u64::from(byte)))
        .collect()
}

/// The groups of leaves that have no gap within them.
fn runs(leaves: &[Leaf]) -> impl Iterator<Item = &[Leaf]> {
    leaves.chunk_by(|a, b| a.offset + u64::from(a.ty.bytes()) == b.offset)
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn offset_pointer(&mut self, pointer: Value, offset: u64) -> Value {
        self.build.binary(Op::PtrAdd, pointer, Value::Const(Type::I64, offset))
    }

    pub(super) fn place(&mut self, pointer: llvm::Value<'m>, alignment: u32) -> Result<Place> {
        Ok(Place { spaces: self.spaces(pointer)?, pointer: self.scalar(pointer)?, alignment })
    }

    pub(super) fn advance(&mut self, place: Place, offset: u64) -> Place {
        let alignment = 1 << (offset | u64::from(place.alignment)).trailing_zeros();
        Place { pointer: self.offset_pointer(place.pointer, offset), alignment, ..place }
    }

    pub(super) fn read(&mut self, place: Place, types: &[Type]) -> Vec<Value> {
        self.access(place, |space| Op::Load(space, place.alignment), &[], types)
    }

    pub(super) fn write(&mut self, place: Place, values: &[Value]) {
        self.access(place, |space| Op::Store(space, place.alignment), values, &[]);
    }

    pub(super) fn private_variable(&mut self, alloca: llvm::Value<'m>) -> Result<Value> {
        if alloca.operand(0).as_integer() != Some((1, 1)) {
            return unsupported(alloca);
        }
        let offset = data::allocate_variable(
            self.layout,
            &mut self.kernel.info.private_bytes,
            alloca,
            "private",
        )?;
        Ok(Space::Private.pointer(offset))
    }

    pub(super) fn element_pointer(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let mut pointer = self.scalar(inst.operand(0))?;
        let (constant, variable) = offset_terms(self.layout, inst);
        for (index, stride) in variable {
            let (width, index) = (self.width(index)?, self.scalar(index)?);
            let index = width.sign_extend(&mut self.build, index, Width(64));
            let offset = self.build.mul(index, Value::Const(Type::I64, stride));
            pointer = self.build.binary(Op::PtrAdd, pointer, offset);
        }
        Ok(vec![self.offset_pointer(pointer, constant)])
    }

    fn leaves_in_memory(&self, ty: Ty<'m>) -> Result<Vec<Leaf>> {
        // The elements of such a vector are packed bit against bit.
        if matches!(ty.shape(), Shape::Vector(..))
            && !matches!(lane(self.layout, ty)?.bits, 8 | 16 | 32 | 64)
        {
            return Err(Error::Type(ty.to_string()));
        }
        leaves(self.layout, ty)
    }

    pub(super) fn load(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let leaves = self.leaves_in_memory(inst.ty())?;
        if let Some(&(argument, offset)) = self.argument_views.get(&inst.operand(0)) {
            return Ok(self.read_argument(argument, offset, &leaves));
        }
        let place = self.place(inst.operand(0), inst.alignment())?;
        let stored: Vec<_> = leaves.iter().copied().flat_map(stored_form).collect();
        let mut loaded = Vec::new();
        for run in runs(&stored) {
            let start = self.advance(place, run[0].offset);
            loaded.extend(self.read(start, &run.iter().map(|leaf| leaf.ty).collect::<Vec<_>>()));
        }
        let mut loaded = loaded.into_iter();
        let assemble = |leaf: Leaf| {
            let parts: Vec<_> = loaded.by_ref().take(stored_form(leaf).len()).collect();
            BitString::of(&parts).read(&mut self.build, 0, leaf)
        };
        Ok(leaves.into_iter().map(assemble).collect())
    }

    pub(super) fn store(&mut self, inst: llvm::Value<'m>) -> Result<()> {
        let (value, place) = (inst.operand(0), self.place(inst.operand(1), inst.alignment())?);
        let (mut stored, mut parts) = (Vec::new(), Vec::new());
        for (leaf, scalar) in
            self.leaves_in_memory(value.ty())?.into_iter().zip(self.scalars(value)?)
        {
            let form = stored_form(leaf);
            parts.extend(BitString::new(&[scalar], &[leaf]).cut(&mut self.build, 0, &form));
            stored.extend(form);
        }
        for run in runs(&stored) {
            let start = self.advance(place, run[0].offset);
            self.write(start, parts.drain(..run.len()).as_slice());
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let operands = inst.operands();
        let is_update = inst.opcode() == Some(LLVMOpcode::LLVMAtomicRMW);
        let atomic = match is_update.then(|| inst.atomic_operation()) {
            _ if !matches!(self.width(operands[1])?.0, 32 | 64) => return unsupported(inst),
            None => Atomic::CompareExchange,
            Some(LLVMAtomicRMWBinOpXchg) => Atomic::Exchange,
            Some(LLVMAtomicRMWBinOpAdd) => Atomic::Add,
            Some(LLVMAtomicRMWBinOpSub) => Atomic::Sub,
            Some(LLVMAtomicRMWBinOpAnd) => Atomic::And,
            Some(LLVMAtomicRMWBinOpOr) => Atomic::Or,
            Some(LLVMAtomicRMWBinOpXor) => Atomic::Xor,
            Some(LLVMAtomicRMWBinOpMin) => Atomic::Smin,
            Some(LLVMAtomicRMWBinOpMax) => Atomic::Smax,
            Some(LLVMAtomicRMWBinOpUMin) => Atomic::Umin,
            Some(LLVMAtomicRMWBinOpUMax) => Atomic::Umax,
            Some(_) => return unsupported(inst),
        };
        let place = self.place(operands[0], 4)?;
        let mut arguments = Vec::new();
        for &operand in &operands[1..] {
            arguments.extend(self.by_lane(&[operand], |build, x| as_integer(build, x[0]))?);
        }
        let ty = arguments[0].ty();
        if ty == Type::I64 && place.spaces != Space::Global.into() {
            return unsupported(inst);
        }
        let old = self.access(place, |space| Op::Atomic(space, atomic), &arguments, &[ty])[0];
        Ok(if is_update {
            let ty = self.types(inst)?[0];
            vec![self.build.convert(Op::Bitcast, old, ty)]
        } else {
            vec![old, self.build.cmp(Comparison::Eq, old, arguments[0])]
        })
    }
}
