//! Functions: their signatures, and their text as it grows.

use std::mem;
use std::rc::Rc;

use cruller_gen::compiler::spirv::Instruction;
use rustc_hash::FxHashMap;
use spirv::FunctionParameterAttribute::{self, ByVal, NoAlias};
use spirv::{Decoration, Op};

use super::control::Flow;
use super::declarations::Symbol;
use super::{Entity, Id, Kind, Problem, Result, Translator, Ty, Value};
use crate::frontend::intermediate::assembly::list;

pub struct Function {
    pub id: Id,
    /// As an operand.
    pub name: String,
    pub result: Ty,
    pub parameters: Vec<Parameter>,
    linkage: &'static str,
}

pub struct Parameter {
    pub id: Id,
    pub ty: Ty,
    /// LLVM's.
    pub attributes: String,
}

/// The function that is being translated.
#[derive(Default)]
pub struct Body<'a> {
    pub function: Option<Rc<Function>>,
    /// What runs before the first block.
    pub prologue: Vec<String>,
    pub lines: Vec<String>,
    pub temporaries: usize,
    /// The function's own copies of inputs and samplers.
    pub copies: FxHashMap<Id, Value>,
    pub flow: Flow<'a>,
}

impl<'a> Translator<'a> {
    pub(super) fn has_attribute(&self, parameter: Id, which: FunctionParameterAttribute) -> bool {
        self.annotations.all(parameter, Decoration::FuncParamAttr).any(|it| it == [which as u32])
    }

    pub(super) fn is_restricted(&self, parameter: Id) -> bool {
        self.has_attribute(parameter, NoAlias)
            || self.annotations.find(parameter, Decoration::Restrict).is_some()
    }

    pub(super) fn declare_function(&mut self, instructions: &[Instruction<'a>]) -> Result<()> {
        let (result, id, _hints, ty) = (self.result_type()?, self.result, self.word()?, self.ty()?);
        let mut parameters = Vec::new();
        for instruction in instructions.iter().filter(|it| it.op() == Some(Op::FunctionParameter)) {
            self.words = instruction.operands;
            parameters.push(self.parameter()?);
        }
        let types = Vec::from_iter([&result].into_iter().chain(parameters.iter().map(|it| &it.ty)));
        if !matches!(ty.kind(), Kind::Function(declared) if Vec::from_iter(declared) == types) {
            return Err(Problem::Expected("of the type that the function has"));
        }
        let Symbol { name, linkage, .. } = self.symbol(id)?;
        self.define(
            id,
            Entity::Function(Rc::new(Function { id, name, result, parameters, linkage })),
        )
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let (ty, id) = (self.result_type()?, self.result);
        let attributes = if self.has_attribute(id, ByVal) {
            format!("byval({}){}", self.pointee(&ty)?, self.alignment_of(id)?.replace(',', ""))
        } else if self.is_restricted(id) && ty.space().is_ok() {
            "noalias".into()
        } else {
            String::new()
        };
        self.define(
            id,
            Entity::Value(Value::new(ty.fit_for_registers()?, format_args!("%v{id}"))),
        )?;
        Ok(Parameter { id, ty, attributes })
    }

    /// Any instruction from the first function on.
    pub(super) fn function_part(&mut self, op: Op) -> Result<()> {
        let is_in_function = self.body.function.is_some();
        match op {
            _ if self.is_note(op) => Ok(()),
            Op::Function if !is_in_function => {
                self.word()?;
                self.body.function = Some(self.function()?);
                Ok(())
            }
            _ if !is_in_function => Err(Problem::Misplaced),
            Op::FunctionParameter if self.body.lines.is_empty() => Ok(()),
            Op::FunctionEnd => self.end_function(),
            _ => self.block_part(op),
        }
    }

    /// Runs what `make` emits at the start of the function, which then takes the result for `id`.
    pub(super) fn copy_in(
        &mut self,
        id: Id,
        make: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let lines = mem::take(&mut self.body.lines);
        let value = make(self)?;
        self.body.prologue.extend(mem::replace(&mut self.body.lines, lines));
        self.body.copies.insert(id, value.clone());
        Ok(value)
    }

    fn end_function(&mut self) -> Result<()> {
        let first_block = self.complete_blocks()?;
        let Body { function, prologue, lines, temporaries, .. } = mem::take(&mut self.body);
        // So that one function's value has no meaning in another.
        self.body.temporaries = temporaries;
        let Function { name, result, parameters, linkage, .. } =
            &*function.ok_or(Problem::Misplaced)?;
        let parameters =
            list(parameters.iter().map(|it| format!("{} {} %v{}", it.ty, it.attributes, it.id)));
        let Some(first) = first_block else {
            self.assembly.declare(result, name, format_args!("({parameters})"));
            return Ok(());
        };
        let [prologue, lines] = [prologue, lines].map(|lines| lines.join("\n"));
        let header = format!("define {linkage} spir_func {result} {name}({parameters}) nounwind");
        self.assembly.reserve(name);
        self.assembly.add(format!("{header} {{\n{prologue}\nbr label %b{first}\n{lines}\n}}"));
        Ok(())
    }
}
