//! Entry points.

use spirv::FunctionParameterAttribute::{ByVal, NoWrite};
use spirv::{Decoration, ExecutionMode, ExecutionModel};

use super::functions::Parameter;
use super::types::{Sign, integer};
use super::{Id, Kind, Problem, Result, Translator, Ty, unsupported};
use crate::frontend::intermediate::assembly::{Description, Kernel, Passed, list};
use crate::frontend::lower::GENERIC;

impl Translator<'_> {
    pub(super) fn entry_point(&mut self, needs_uniform_groups: bool) -> Result<()> {
        let model = self.enumerant(ExecutionModel::from_u32)?;
        if model != ExecutionModel::Kernel {
            return unsupported(format!("the execution model {model:?}"));
        }
        let (function, name) = (self.function()?, self.string()?);
        let parameters = &function.parameters;
        // A block, for which `enqueue.rs` makes a kernel where it is needed.
        if parameters.first().is_some_and(|first| matches!(first.ty.space(), Ok(GENERIC))) {
            return Ok(());
        }
        let types = match self.recorded("kernel_arg_type", &name, parameters.len()) {
            Some(types) => types,
            None => parameters.iter().map(|it| self.type_name(it)).collect::<Result<_>>()?,
        };
        let qualifiers = self.recorded("kernel_arg_type_qual", &name, parameters.len());
        let description = Description {
            names: parameters
                .iter()
                .map(|it| self.annotations.names.get(&it.id).cloned().unwrap_or_default())
                .collect(),
            types,
            qualifiers: qualifiers
                .unwrap_or_else(|| parameters.iter().map(|it| self.qualifiers(it.id)).collect()),
        };
        let pass = |it: &Parameter| Passed {
            attributes: it.attributes.clone(),
            ..Passed::new(&it.ty, &it.ty)
        };
        let (parameters, body) = (parameters.iter().map(pass).collect(), function.name.clone());
        let attributes = self.attributes(function.id)?;
        self.assembly.kernel(Kernel {
            name,
            body,
            parameters,
            description,
            attributes,
            needs_uniform_groups,
        });
        Ok(())
    }

    /// What the source said of each parameter, if Khronos's translator left it in a string.
    fn recorded(&self, what: &str, kernel: &str, count: usize) -> Option<Vec<String>> {
        let start = format!("{what}.{kernel}.");
        let items = self.annotations.strings.iter().find_map(|text| text.strip_prefix(&start))?;
        Some(items.split_terminator(',').map(String::from).collect())
            .filter(|it: &Vec<_>| it.len() == count)
    }

    fn type_name(&mut self, Parameter { id, ty, .. }: &Parameter) -> Result<String> {
        let is_pointer = ty.space().is_ok();
        let named = if is_pointer { self.pointee(ty)? } else { ty.clone() };
        let star = if is_pointer && !self.has_attribute(*id, ByVal) { "*" } else { "" };
        Ok(named.spelling(Sign::Signed).0 + star)
    }

    fn qualifiers(&self, parameter: Id) -> String {
        let is_volatile = self.annotations.find(parameter, Decoration::Volatile).is_some();
        let words = [
            (self.has_attribute(parameter, NoWrite), "const "),
            (self.is_restricted(parameter), "restrict "),
            (is_volatile, "volatile "),
        ];
        words.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect()
    }

    fn attributes(&mut self, function: Id) -> Result<Vec<(&'static str, String)>> {
        use ExecutionMode::*;
        let mut attributes = Vec::new();
        for (mode, operands) in self.annotations.modes.get(&function).cloned().unwrap_or_default() {
            self.words = operands;
            let mode =
                ExecutionMode::from_u32(mode).ok_or(Problem::Expected("an execution mode"))?;
            let (name, count) = match mode {
                LocalSize | LocalSizeId => ("reqd_work_group_size", 3),
                LocalSizeHint | LocalSizeHintId => ("work_group_size_hint", 3),
                SubgroupSize => ("intel_reqd_sub_group_size", 1),
                VecTypeHint => {
                    attributes.push((
                        "vec_type_hint",
                        format!("{} undef, i32 1", hinted_type(self.word()?)?),
                    ));
                    continue;
                }
                // Nothing is contracted but what the module spells as `mad`.
                ContractionOff => continue,
                _ => return unsupported(format!("the execution mode {mode:?}")),
            };
            let are_ids = matches!(mode, LocalSizeId | LocalSizeHintId);
            let size = |_| match if are_ids { self.constant()? } else { self.word()?.into() } {
                size @ 1..=0xffff_ffff => Ok(format!("i32 {size}")),
                _ => Err(Problem::Expected("a possible size")),
            };
            attributes.push((name, list((0..count).map(size).collect::<Result<Vec<_>>>()?)));
        }
        Ok(attributes)
    }
}

fn hinted_type(hint: u32) -> Result<Ty> {
    let element = match hint & 0xffff {
        number @ 0..4 => integer(8 << number),
        number @ 4..7 => Kind::Float(1 << number).into(),
        _ => return Err(Problem::Expected("a type of vector")),
    };
    Ok(element.times((hint >> 16).max(1)))
}
