//! The instructions of `OpenCL.std`, most of which are named as libocl's functions are.

use spirv::{Op, OpenclStd100Op};

use super::conversions::rounding_suffix;
use super::types::Sign::{self, Signed, Unsigned};
use super::{Entity, Problem, Result, Translator, Ty, Value};
use crate::frontend::intermediate::assembly::{global, list};
use crate::frontend::lower::CONSTANT;

impl Translator<'_> {
    pub(super) fn extended(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        if op != Op::ExtInst {
            return Ok(None);
        }
        let set = self.word()?;
        let Some(Entity::Library) = self.entities.get(&set) else {
            return Err(Problem::Undefined(set, "a set of instructions"));
        };
        let name = format!("{:?}", self.enumerant(OpenclStd100Op::from_u32)?);
        Ok(Some(match &*name {
            "printf" => self.printf(ty)?,
            "prefetch" => Value::undefined(ty),
            "fclamp" => self.function_of_lanes(ty, "clamp", Signed)?,
            "fmax_common" => self.function_of_lanes(ty, "max", Signed)?,
            "fmin_common" => self.function_of_lanes(ty, "min", Signed)?,
            "nan" | "shuffle" | "shuffle2" => self.function_of_lanes(ty, &name, Unsigned)?,
            "s_upsample" => {
                let [high, low] = self.values()?;
                self.built_in(ty, "upsample", [high.signed(), low.unsigned()])
            }
            _ if name.starts_with("vload") || name.starts_with("vstore") => {
                self.vector_access(ty, &name)?
            }
            _ if let Some(name) = name.strip_prefix("u_") => {
                self.function_of_lanes(ty, name, Unsigned)?
            }
            _ => self.function_of_lanes(ty, name.strip_prefix("s_").unwrap_or(&name), Signed)?,
        }))
    }

    /// Calls a function whose integers all have one sign.
    fn function_of_lanes(&mut self, ty: &Ty, name: &str, sign: Sign) -> Result<Value> {
        let arguments = self.remaining(|this| {
            let value = this.value()?;
            if value.ty.space().is_err() {
                return Ok(value.with_sign(sign));
            }
            let pointee = this.pointee(&value.ty)?.spelling(sign).1;
            value.pointing_to("", &pointee)
        })?;
        Ok(self.built_in(ty, name, arguments))
    }

    /// `name` is one such as `vloadn` or `vstorea_halfn_r`.
    fn vector_access(&mut self, ty: &Ty, name: &str) -> Result<Value> {
        let data = name.starts_with("vstore").then(|| self.value()).transpose()?;
        let [offset, pointer] = self.values()?;
        let (name, rounding) = match name.strip_suffix("_r") {
            Some(name) => (name, rounding_suffix(self.word()?)?),
            None => (name, ""),
        };
        let (moved, qualifiers) = data.as_ref().map_or((ty, "K"), |data| (&data.ty, ""));
        let element =
            if name.contains("half") { "Dh".into() } else { moved.scalar().spelling(Signed).1 };
        // One half is as aligned as it can be.
        let name = if moved.lanes() == 1 { &name.replace("a_", "_") } else { name };
        let name = format!("{}{}{rounding}", name.trim_end_matches('n'), moved.width_suffix());
        let place = [
            self.resize(&offset, 64, Unsigned)?.unsigned(),
            pointer.pointing_to(qualifiers, &element)?,
        ];
        Ok(self.built_in(ty, &name, data.map(Value::signed).into_iter().chain(place)))
    }

    fn printf(&mut self, ty: &Ty) -> Result<Value> {
        let format = self.value().map(|format| self.in_space(&format, CONSTANT))?;
        let (name, parameters) = (global("printf"), format!("({}, ...)", format.ty));
        self.assembly.declare("i32", &name, &parameters);
        let arguments = list([format].into_iter().chain(self.remaining(Self::value)?));
        Ok(self.emit(ty, format_args!("call spir_func i32 {parameters} {name}({arguments})")))
    }
}
