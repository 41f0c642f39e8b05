//! What comes before a module's functions.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, LinkageType, MemoryModel, Op};

use super::operands::split_string;
use super::{Entity, Id, Problem, Result, Translator, Value, capabilities, unsupported};
use crate::frontend::intermediate::assembly::global;
use crate::frontend::lower::{CONSTANT, GLOBAL, LOCAL};

const OPENCL_C: u32 = spirv::SourceLanguage::OpenCL_C as u32;

/// An enumerant, and its operands.
pub type Annotation<'a> = (u32, &'a [u32]);

#[derive(Default)]
pub struct Annotations<'a> {
    pub names: FxHashMap<Id, String>,
    pub strings: Vec<String>,
    /// Whether the source was OpenCL C 1.x, which may count on groups of one size.
    pub has_early_source: bool,
    pub kernel_names: FxHashSet<String>,
    pub modes: FxHashMap<Id, Vec<Annotation<'a>>>,
    decorations: FxHashMap<Id, Vec<Annotation<'a>>>,
}

impl<'a> Annotations<'a> {
    /// The operands of each decoration of a kind.
    pub fn all(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &'a [u32]> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter_map(move |&(its, operands)| (its == kind as u32).then_some(operands))
    }

    pub fn find(&self, id: Id, kind: Decoration) -> Option<&'a [u32]> {
        self.all(id, kind).next()
    }

    pub fn number(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.find(id, kind)?.first().copied()
    }
}

/// How a function or a variable is known to other modules.
pub struct Symbol {
    /// As an operand.
    pub name: String,
    /// LLVM's keyword for a definition.
    pub linkage: &'static str,
    pub is_imported: bool,
}

impl Translator<'_> {
    pub(super) fn declaration(&mut self, op: Op) -> Result<()> {
        match op {
            Op::Capability => match self.enumerant(Capability::from_u32)? {
                capability if capabilities::is_offered(capability, self.chip) => {}
                capability => return unsupported(format!("the capability {capability:?}")),
            },
            Op::MemoryModel => {
                match (
                    self.enumerant(AddressingModel::from_u32)?,
                    self.enumerant(MemoryModel::from_u32)?,
                ) {
                    (AddressingModel::Physical64, MemoryModel::OpenCL) => {}
                    (addresses, memory) => {
                        return unsupported(format!("the model {addresses:?} {memory:?}"));
                    }
                }
            }
            Op::ExtInstImport => {
                let (id, name) = (self.word()?, self.string()?);
                let set = match &*name {
                    "OpenCL.std" => Entity::Library,
                    "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => Entity::Notes,
                    _ if name.starts_with("NonSemantic.") => Entity::Notes,
                    _ => return unsupported(format!("the instruction set '{name}'")),
                };
                self.define(id, set)?;
            }
            Op::EntryPoint => {
                let (_model, _function, name) = (self.word()?, self.word()?, self.string()?);
                self.annotations.kernel_names.insert(name);
            }
            Op::Name | Op::String => match (self.word()?, self.string()?) {
                (id, name) if op == Op::Name => _ = self.annotations.names.insert(id, name),
                (_, text) => self.annotations.strings.push(text),
            },
            Op::ExecutionMode | Op::ExecutionModeId | Op::Decorate | Op::DecorateId => {
                let (id, kind, all) = (self.word()?, self.word()?, &mut self.annotations);
                let lists = if op.is_annotation() { &mut all.decorations } else { &mut all.modes };
                lists.entry(id).or_default().push((kind, self.words));
            }
            Op::GroupDecorate => {
                let group = self.word()?;
                let group = self.annotations.decorations.get(&group).cloned().unwrap_or_default();
                self.spend(size_of_val(&group[..]) * self.words.len())?;
                for &id in self.words {
                    self.annotations.decorations.entry(id).or_default().extend(&group);
                }
            }
            Op::Source => {
                self.annotations.has_early_source =
                    matches!(*self.words, [OPENCL_C, 1..200_000, ..]);
            }
            Op::Variable => self.declare_variable()?,
            // An extension shows itself in capabilities and instructions.
            Op::Extension => {}
            _ if op.is_annotation() || self.is_note(op) => {}
            _ if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(op)?,
            _ => self.declare_constant(op)?,
        }
        Ok(())
    }

    /// Whether the current instruction has no effect on what the program does.
    pub(super) fn is_note(&self, op: Op) -> bool {
        let set = || self.entities.get(self.words.get(2)?);
        op.is_debug() || op == Op::Nop || op == Op::ExtInst && matches!(set(), Some(Entity::Notes))
    }

    /// `align N` after a comma, or nothing.
    pub(super) fn alignment_of(&mut self, id: Id) -> Result<String> {
        let alignment = match self.annotations.number(id, Decoration::AlignmentId) {
            Some(constant) => self.value_with(constant)?.as_integer(),
            None => self.annotations.number(id, Decoration::Alignment).map(u64::from),
        };
        Ok(alignment
            .filter(|&bytes| bytes > 0)
            .map(|bytes| format!(", align {bytes}"))
            .unwrap_or_default())
    }

    pub(super) fn symbol(&self, id: Id) -> Result<Symbol> {
        let declared = self.annotations.find(id, Decoration::LinkageAttributes);
        if let Some((name, rest)) = declared.map(split_string).transpose()?
            // The kernel takes the name, and with it any calls from other modules.
            && !self.annotations.kernel_names.contains(&name)
        {
            let kind = rest.first().copied().and_then(LinkageType::from_u32);
            let kind = kind.ok_or(Problem::Expected("a type of linkage"))?;
            // Unlike `linkonce_odr`, this survives a link with an object that does not need it.
            let linkage = if kind == LinkageType::LinkOnceODR { "weak_odr" } else { "" };
            return Ok(Symbol {
                name: global(&name),
                linkage,
                is_imported: kind == LinkageType::Import,
            });
        }
        let name = self.annotations.names.get(&id).map_or("", String::as_str);
        // LLVM keeps the names that start with `llvm.` to itself.
        let name = format!("{}.{id}", name.replace('.', "_").replace("llvm", "LLVM"));
        Ok(Symbol { name: global(&name), linkage: "internal", is_imported: false })
    }

    fn declare_variable(&mut self) -> Result<()> {
        let (ty, id, space) = (self.result_type()?, self.result, self.space()?);
        if let Some(number) = self.annotations.number(id, Decoration::BuiltIn) {
            let which =
                BuiltIn::from_u32(number).ok_or(Problem::Expected("a built-in variable"))?;
            return self.define(id, Entity::Input(ty, which));
        }
        if let &[sampler] = self.words
            && let Some(Entity::Sampler(_)) = self.entities.get(&sampler)
        {
            return self.define(id, Entity::SamplerVariable(sampler));
        }
        let (stored, initial) = (self.pointee(&ty)?, self.remaining(Self::value)?.pop());
        let Symbol { name, linkage, is_imported } = self.symbol(id)?;
        let (kind, contents) = match (space, initial) {
            (LOCAL, Some(value)) if &*value.text != "undef" => {
                return unsupported("an initialiser in local memory");
            }
            (LOCAL, _) => ("global", Value::undefined(&stored)),
            (GLOBAL, initial) => ("global", initial.unwrap_or_else(|| Value::zero(&stored))),
            (CONSTANT, initial) => ("constant", initial.unwrap_or_else(|| Value::zero(&stored))),
            _ => return Err(Problem::Misplaced),
        };
        let (alignment, place) =
            (self.alignment_of(id)?, format!("addrspace({space}) {kind} {stored}"));
        let declaration = format!("{name} = external {place}{alignment}");
        let definition = format!("{name} = {linkage} {place} {}{alignment}", contents.text);
        self.assembly.add(if is_imported { declaration.clone() } else { definition });
        self.variables.push((name.clone(), declaration));
        self.define(id, Entity::Value(Value::new(&ty, name)))
    }
}
