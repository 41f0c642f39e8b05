//! The layout of variables, and the bytes of the program's constants and variables.

use cruller_gen::program::Data;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMValueKind::*;
use rustc_hash::FxHashMap;

use super::memory::{GLOBAL, offset_terms};
use super::{Error, Result, unsupported};
use crate::frontend::llvm::{Layout, Shape, Value};

const MAX_BYTES: u64 = 1 << 30;

/// Makes room at the end of a region of `extent` bytes, and gives the offset.
pub fn allocate(extent: &mut u32, bytes: u64, alignment: u32, region: &'static str) -> Result<u32> {
    let start = u64::from(*extent).next_multiple_of(alignment.into());
    if start.saturating_add(bytes) > MAX_BYTES {
        return Err(Error::TooLarge(region));
    }
    *extent = (start + bytes) as u32;
    Ok(start as u32)
}

pub fn allocate_variable<'m>(
    layout: Layout<'m>,
    extent: &mut u32,
    variable: Value<'m>,
    region: &'static str,
) -> Result<u32> {
    let ty = variable.stored_type();
    allocate(extent, layout.size(ty), variable.alignment().max(layout.alignment(ty)), region)
}

/// Gathers the program-scope variables that kernels use.
pub struct DataBuilder<'m> {
    layout: Layout<'m>,
    data: Data,
    offsets: FxHashMap<Value<'m>, u32>,
}

impl<'m> DataBuilder<'m> {
    pub fn new(layout: Layout<'m>) -> Self {
        Self { layout, data: Data::default(), offsets: FxHashMap::default() }
    }

    pub fn finish(self) -> Data {
        self.data
    }

    /// The variable's offset. The first request adds it, and whatever it points to.
    pub fn place(&mut self, variable: Value<'m>) -> Result<u32> {
        if let Some(&offset) = self.offsets.get(&variable) {
            return Ok(offset);
        }
        let contents =
            variable.initializer().ok_or_else(|| Error::UndefinedVariable(variable.name()))?;
        let mut extent = self.data.bytes.len() as u32;
        let offset = allocate_variable(self.layout, &mut extent, variable, "global and constant")?;
        if matches!(variable.ty().shape(), Shape::Pointer(GLOBAL)) {
            self.data.variable_bytes += extent - offset;
        }
        self.data.bytes.resize(extent as usize, 0);
        self.offsets.insert(variable, offset);
        self.write(contents, offset as usize)?;
        Ok(offset)
    }

    fn write(&mut self, constant: Value<'m>, at: usize) -> Result<()> {
        let ty = constant.ty();
        let bits = match (ty.shape(), constant.as_integer()) {
            _ if constant.is_zero() || constant.is_undefined() => return Ok(()),
            (_, Some((_, bits))) => bits,
            (Shape::Half | Shape::Float | Shape::Double, _)
                if constant.kind() == LLVMConstantFPValueKind =>
            {
                constant.float_bits()
            }
            (Shape::Pointer(_) | Shape::Integer(64), _) => {
                let (is_relative, address) = self.address(constant)?;
                self.data.pointers.extend(is_relative.then_some(at as u32));
                address
            }
            (Shape::Vector(..) | Shape::Array(..) | Shape::Struct(_), _) => {
                for (index, (_, offset)) in self.layout.members(ty).into_iter().enumerate() {
                    let Some(element) = constant.element(index) else {
                        return unsupported(constant);
                    };
                    self.write(element, at + offset as usize)?;
                }
                return Ok(());
            }
            _ => return unsupported(constant),
        };
        let size = self.layout.size(ty) as usize;
        self.data.bytes[at..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    /// Whether a constant address counts from the start of the data, and its value.
    fn address(&mut self, constant: Value<'m>) -> Result<(bool, u64)> {
        match (constant.opcode(), constant.as_integer()) {
            _ if constant.is_zero() => Ok((false, 0)),
            // Only a block holds one, and it is called directly.
            _ if constant.kind() == LLVMFunctionValueKind => Ok((false, 0)),
            _ if constant.kind() == LLVMGlobalVariableValueKind => {
                Ok((true, self.place(constant)?.into()))
            }
            (_, Some((_, bits))) => Ok((false, bits)),
            (Some(LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr), _) => {
                self.address(constant.operand(0))
            }
            (Some(LLVMGetElementPtr), _)
                if let (offset, variable) = offset_terms(self.layout, constant)
                    && variable.is_empty() =>
            {
                let (is_relative, base) = self.address(constant.operand(0))?;
                Ok((is_relative, base.wrapping_add(offset)))
            }
            _ => unsupported(constant),
        }
    }
}
