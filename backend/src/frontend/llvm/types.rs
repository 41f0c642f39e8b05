//! Types and their sizes.

use std::ffi::CStr;
use std::marker::PhantomData;

use cruller_gen::program::{ImageAccess, ImageType};
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::target::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty<'m>(pub(super) LLVMTypeRef, pub(super) PhantomData<&'m ()>);

pub enum Shape<'m> {
    Void,
    Integer(u32),
    Half,
    Float,
    Double,
    /// Holds the address space.
    Pointer(u32),
    /// An event or a pipe's reservation, which has a pointer's size.
    Handle,
    Queue,
    Pipe {
        is_written: bool,
    },
    Image(ImageType, ImageAccess),
    Sampler,
    Vector(Ty<'m>, u32),
    Array(Ty<'m>, u64),
    Struct(Vec<Ty<'m>>),
    Other,
}

impl<'m> Ty<'m> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    pub fn shape(self) -> Shape<'m> {
        let raw = self.0;
        // SAFETY: the type is live, and each query suits its kind.
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => Shape::Integer(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind => Shape::Half,
                LLVMFloatTypeKind => Shape::Float,
                LLVMDoubleTypeKind => Shape::Double,
                LLVMPointerTypeKind => Shape::Pointer(LLVMGetPointerAddressSpace(raw)),
                LLVMVectorTypeKind => {
                    Shape::Vector(Self::new(LLVMGetElementType(raw)), LLVMGetVectorSize(raw))
                }
                LLVMArrayTypeKind => {
                    Shape::Array(Self::new(LLVMGetElementType(raw)), LLVMGetArrayLength2(raw))
                }
                LLVMStructTypeKind => {
                    let fields = 0..LLVMCountStructElementTypes(raw);
                    Shape::Struct(
                        fields.map(|i| Self::new(LLVMStructGetTypeAtIndex(raw, i))).collect(),
                    )
                }
                LLVMTargetExtTypeKind => {
                    let numbers = 0..LLVMGetTargetExtTypeNumIntParams(raw);
                    let numbers: Vec<_> =
                        numbers.map(|i| LLVMGetTargetExtTypeIntParam(raw, i)).collect();
                    match CStr::from_ptr(LLVMGetTargetExtTypeName(raw)).to_bytes() {
                        b"spirv.Event" | b"spirv.DeviceEvent" | b"spirv.ReserveId" => Shape::Handle,
                        b"spirv.Queue" => Shape::Queue,
                        b"spirv.Pipe" => Shape::Pipe { is_written: numbers == [1] },
                        b"spirv.Image" => image(&numbers).unwrap_or(Shape::Other),
                        b"spirv.Sampler" => Shape::Sampler,
                        _ => Shape::Other,
                    }
                }
                _ => Shape::Other,
            }
        }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Self {
        if let Shape::Vector(element, _) = self.shape() { element } else { self }
    }
}

/// From the operands of SPIR-V's `OpTypeImage`. No image has several samples.
fn image<'m>(operands: &[u32]) -> Option<Shape<'m>> {
    let &[dimensions, _depth, arrayed, 0, _sampled, _format, access] = operands else {
        return None;
    };
    let image_type = match (dimensions, arrayed) {
        (0, 0) => ImageType::Line,
        (0, 1) => ImageType::LineArray,
        (1, 0) => ImageType::Plane,
        (1, 1) => ImageType::PlaneArray,
        (2, 0) => ImageType::Volume,
        (5, 0) => ImageType::Buffer,
        _ => return None,
    };
    let access = [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite]
        .get(access as usize)?;
    Some(Shape::Image(image_type, *access))
}

impl std::fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the type is live, and the text is ours to free.
        f.write_str(&unsafe { super::take_message(LLVMPrintTypeToString(self.0)) })
    }
}

#[derive(Clone, Copy)]
pub struct Layout<'m>(pub(super) LLVMTargetDataRef, pub(super) PhantomData<&'m ()>);

impl<'m> Layout<'m> {
    /// The distance between elements of an array.
    pub fn size(self, ty: Ty<'m>) -> u64 {
        // SAFETY: both are live, and the type has a size.
        unsafe {
            assert!(LLVMTypeIsSized(ty.0) != 0, "{ty} has no size");
            LLVMABISizeOfType(self.0, ty.0)
        }
    }

    pub fn alignment(self, ty: Ty<'m>) -> u32 {
        // SAFETY: both are live, and the type has a size.
        unsafe {
            assert!(LLVMTypeIsSized(ty.0) != 0, "{ty} has no size");
            LLVMABIAlignmentOfType(self.0, ty.0)
        }
    }

    /// The type and byte offset of each member of a vector, array or struct.
    pub fn members(self, ty: Ty<'m>) -> Vec<(Ty<'m>, u64)> {
        let repeat =
            |element, count| (0..count).map(|i| (element, i * self.size(element))).collect();
        match ty.shape() {
            Shape::Vector(element, count) => repeat(element, u64::from(count)),
            Shape::Array(element, count) => repeat(element, count),
            Shape::Struct(fields) => {
                // SAFETY: both are live, and `index` names a field of the struct.
                let offset = |index| unsafe { LLVMOffsetOfElement(self.0, ty.0, index) };
                fields.into_iter().zip((0..).map(offset)).collect()
            }
            _ => Vec::new(),
        }
    }
}
