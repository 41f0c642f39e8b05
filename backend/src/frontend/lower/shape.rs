//! The scalars that stand for a value of an LLVM type.

use crate::ir::{Type, Value};

use super::{Error, Result};
use crate::frontend::llvm::{Layout, Shape, Ty};

/// An integer of more than 64 bits is a list of digits of this size, the lowest first.
const DIGIT_BITS: u32 = 32;

#[derive(Clone, Copy)]
pub struct Leaf {
    pub ty: Type,
    /// How many of the type's bits are in use. The others are always zero.
    pub bits: u32,
    /// Where it lies in memory, from the start of the whole value.
    pub offset: u64,
}

impl Leaf {
    pub fn whole(ty: Type, offset: u64) -> Self {
        Self { ty, bits: ty.bits(), offset }
    }

    pub fn integer(bits: u32, offset: u64) -> Self {
        let roomy = if bits < 32 { Type::I32 } else { Type::I64 };
        Self { ty: Type::integer(bits).unwrap_or(roomy), bits, offset }
    }

    pub fn undefined(self) -> Value {
        if self.bits == self.ty.bits() {
            Value::Undefined(self.ty)
        } else {
            Value::Const(self.ty, 0)
        }
    }
}

pub fn leaves<'m>(layout: Layout<'m>, ty: Ty<'m>) -> Result<Vec<Leaf>> {
    Ok(match ty.shape() {
        Shape::Void => Vec::new(),
        // Arithmetic widens it to a single, and rounds the result.
        Shape::Half => vec![Leaf::whole(Type::I16, 0)],
        Shape::Float => vec![Leaf::whole(Type::F32, 0)],
        Shape::Double => vec![Leaf::whole(Type::F64, 0)],
        Shape::Pointer(_)
        | Shape::Handle
        | Shape::Queue
        | Shape::Pipe { .. }
        | Shape::Image(..)
        | Shape::Sampler => {
            vec![Leaf::whole(Type::I64, 0)]
        }
        Shape::Integer(bits @ ..=64) => vec![Leaf::integer(bits, 0)],
        Shape::Integer(bits) => {
            let starts = (0..bits).step_by(DIGIT_BITS as usize);
            starts
                .map(|start| Leaf::integer(DIGIT_BITS.min(bits - start), (start / 8).into()))
                .collect()
        }
        Shape::Vector(element, _) if matches!(element.shape(), Shape::Integer(65..)) => {
            return Err(Error::Type(ty.to_string()));
        }
        Shape::Vector(..) | Shape::Array(..) | Shape::Struct(_) => {
            let mut all = Vec::new();
            for (member, start) in layout.members(ty) {
                let inner = leaves(layout, member)?.into_iter();
                all.extend(inner.map(|leaf| Leaf { offset: start + leaf.offset, ..leaf }));
            }
            all
        }
        Shape::Other => return Err(Error::Type(ty.to_string())),
    })
}

/// The leaf of each lane of a scalar or a vector.
pub fn lane<'m>(layout: Layout<'m>, ty: Ty<'m>) -> Result<Leaf> {
    match leaves(layout, ty.scalar())?[..] {
        [leaf] => Ok(leaf),
        _ => Err(Error::Type(ty.to_string())),
    }
}

/// The positions, among an aggregate's scalars, of the member that `path` leads to.
pub fn member_range<'m>(
    layout: Layout<'m>,
    mut ty: Ty<'m>,
    path: &[u32],
) -> Result<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in path {
        let members = layout.members(ty);
        for &(earlier, _) in &members[..index as usize] {
            start += leaves(layout, earlier)?.len();
        }
        ty = members[index as usize].0;
    }
    Ok(start..start + leaves(layout, ty)?.len())
}
