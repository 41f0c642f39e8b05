//! Conversions of numbers and of pointers.

use spirv::{Decoration, Op};

use super::emit::{int, overload};
use super::types::Sign::{self, Signed, Unsigned};
use super::types::integer;
use super::{Kind, Problem, Result, Translator, Ty, Value};
use crate::frontend::lower::{GLOBAL, LOCAL};

/// The end of the name of a function that rounds in this mode.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"]
        .get(mode as usize)
        .copied()
        .ok_or(Problem::Expected("a rounding mode"))
}

impl Translator<'_> {
    pub(super) fn conversion(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        let convert = |this: &mut Self, from, to| this.convert(op, from, ty, to);
        Ok(Some(match op {
            Op::SConvert | Op::FConvert | Op::ConvertSToF | Op::ConvertFToS => {
                convert(self, Signed, Signed)?
            }
            Op::UConvert | Op::ConvertUToF | Op::ConvertFToU => convert(self, Unsigned, Unsigned)?,
            Op::SatConvertSToU => convert(self, Signed, Unsigned)?,
            Op::SatConvertUToS => convert(self, Unsigned, Signed)?,
            Op::ConvertPtrToU => {
                let address = self.value().map(|pointer| self.as_number(&pointer))?;
                self.resize(&address, ty.bits()?, Unsigned)?
            }
            Op::ConvertUToPtr => {
                let address = self.value().and_then(|number| self.resize(&number, 64, Unsigned))?;
                self.reinterpret(&address, ty)
            }
            Op::Bitcast => self.value().map(|value| self.reinterpret(&value, ty))?,
            Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                self.value().map(|pointer| self.cast("addrspacecast", &pointer, ty))?
            }
            Op::GenericCastToPtrExplicit => {
                let name = match ty.space()? {
                    GLOBAL => "__to_global",
                    LOCAL => "__to_local",
                    _ => "__to_private",
                };
                self.value().map(|pointer| self.call(ty, name, &[pointer]))?
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.value()?.pointing_to("", "v")?;
                let flags = self.built_in(ty, "get_fence", [pointer]);
                self.binary("shl", &flags, &int(super::atomics::MEMORY_SHIFT))
            }
            _ => return Ok(None),
        }))
    }

    fn convert(&mut self, op: Op, from: Sign, ty: &Ty, to: Sign) -> Result<Value> {
        let value = self.value()?;
        let saturates =
            self.annotations.find(self.result, Decoration::SaturatedConversion).is_some();
        let saturation = if (saturates || from != to) && !ty.is_float() { "_sat" } else { "" };
        let mode = self.annotations.number(self.result, Decoration::FPRoundingMode);
        let rounding = mode.map_or(Ok(""), rounding_suffix)?;
        if !(saturation.is_empty() && rounding.is_empty()) {
            let name = format!("convert_{}{saturation}{rounding}", ty.spelling(to).0);
            return Ok(self.built_in(ty, &name, [value.with_sign(from)]));
        }
        let letter = if from == Signed { 's' } else { 'u' };
        Ok(match op {
            Op::FConvert if ty.bits()? < value.ty.bits()? => self.cast("fptrunc", &value, ty),
            Op::FConvert => self.cast("fpext", &value, ty),
            Op::ConvertSToF | Op::ConvertUToF => self.cast(&format!("{letter}itofp"), &value, ty),
            // As clang does for us, so that what is folded saturates as Gen does.
            Op::ConvertFToS | Op::ConvertFToU => {
                let name =
                    format!("llvm.fpto{letter}i.sat.{}.{}", overload(ty), overload(&value.ty));
                self.call(ty, &name, &[value])
            }
            _ => self.resize(&value, ty.bits()?, from)?,
        })
    }

    /// A number as it is, or the bits of a pointer or of a handle such as an event.
    pub(super) fn as_number(&mut self, value: &Value) -> Value {
        match value.ty.kind() {
            _ if value.ty.bits().is_ok() => value.clone(),
            Kind::Pointer { .. } => self.cast("ptrtoint", value, &integer(64)),
            _ => self.cast_handle(value, &integer(64)),
        }
    }

    fn cast_handle(&mut self, value: &Value, ty: &Ty) -> Value {
        let cast = self.assembly.cast_handle(&value.ty, &value.text, ty);
        self.emit(ty, cast)
    }

    fn reinterpret(&mut self, value: &Value, ty: &Ty) -> Value {
        if value.ty == *ty || value.ty.space().and(ty.space()).is_ok() {
            return self.cast("addrspacecast", value, ty);
        }
        let number = self.as_number(value);
        if ty.bits().is_ok() {
            return self.cast("bitcast", &number, ty);
        }
        let address = self.cast("bitcast", &number, &integer(64));
        if ty.space().is_ok() {
            self.cast("inttoptr", &address, ty)
        } else {
            self.cast_handle(&address, ty)
        }
    }
}
