//! From SPIR-V to LLVM assembly, an instruction at a time.
//!
//! Only what translation needs is checked here. LLVM's parser and verifier find the rest.

mod arithmetic;
mod atomics;
mod capabilities;
mod composites;
mod constants;
mod control;
mod conversions;
mod declarations;
mod emit;
mod enqueue;
mod functions;
mod groups;
mod images;
mod inputs;
mod kernels;
mod library;
mod memory;
mod operands;
mod types;

use std::rc::Rc;

use cruller_gen::chip::Chip;
use cruller_gen::compiler::spirv::{Instruction, Module, VERSIONS};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Op};

use super::Error;
use super::assembly::Assembly;
use crate::frontend::llvm::Context;
use emit::Value;
use types::{Kind, Ty};

type Id = u32;
type Result<T> = std::result::Result<T, Problem>;

/// Types and constants are spelled out wherever they are used, so a short module could ask for
/// any amount of text.
const MOST_TEXT_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("an operand is missing")]
    Truncated,
    #[error("%{0} is not {1} that has been defined")]
    Undefined(Id, &'static str),
    #[error("%{0} is defined twice")]
    Redefined(Id),
    #[error("an operand or the result is not {0}")]
    Expected(&'static str),
    #[error("it is out of place")]
    Misplaced,
    #[error("this device does not support {0}")]
    Unsupported(String),
    #[error("a type or a constant is too large")]
    TooLarge,
}

fn unsupported<T>(what: impl ToString) -> Result<T> {
    Err(Problem::Unsupported(what.to_string()))
}

/// What an id stands for.
#[derive(Clone)]
enum Entity {
    Type(Ty),
    Value(Value),
    Function(Rc<functions::Function>),
    Label,
    /// Each function makes its own copy of these two.
    Input(Ty, spirv::BuiltIn),
    Sampler(u32),
    /// A constant variable that holds the sampler with this id.
    SamplerVariable(Id),
    /// The set of instructions `OpenCL.std`.
    Library,
    /// A set of instructions that only describe the program.
    Notes,
}

struct Translator<'a> {
    context: &'a Context,
    chip: Chip,
    assembly: Assembly,
    entities: FxHashMap<Id, Entity>,
    annotations: declarations::Annotations<'a>,
    /// The name of each variable so far, as an operand, and a declaration of it.
    variables: Vec<(String, String)>,
    body: functions::Body<'a>,
    /// The operands of the current instruction that have not been read.
    words: &'a [u32],
    /// Its result's id, or 0.
    result: Id,
    text_bytes: usize,
}

/// Translates an instruction with this type of result, if it is one of a family.
type Family<'a> = fn(&mut Translator<'a>, Op, &Ty) -> Result<Option<Value>>;

#[rustfmt::skip]
const WITHOUT_RESULT: &[Op] = {
    use Op::*;
    &[
        Store, CopyMemory, CopyMemorySized, ImageWrite, ControlBarrier, MemoryBarrier, AtomicStore,
        AtomicFlagClear, GroupWaitEvents, CommitReadPipe, CommitWritePipe, GroupCommitReadPipe,
        GroupCommitWritePipe, RetainEvent, ReleaseEvent, SetUserEventStatus,
        CaptureEventProfilingInfo, SubgroupBlockWriteINTEL, SubgroupImageBlockWriteINTEL,
        SubgroupImageMediaBlockWriteINTEL,
    ]
};

pub fn translate(
    context: &Context,
    bytes: &[u8],
    chip: Chip,
    needs_uniform_groups: bool,
) -> std::result::Result<String, Error> {
    let module = Module::read(bytes)?;
    if !VERSIONS.contains(&module.version()) {
        return Err(Error::Version("SPIR-V", module.version()));
    }
    let instructions: Vec<_> = module.instructions().collect();
    let all = |op| instructions.iter().filter(move |instruction| instruction.op() == Some(op));
    if all(Op::MemoryModel)
        .any(|it| it.operands.first() == Some(&(AddressingModel::Physical32 as u32)))
    {
        return Err(Error::NarrowAddresses);
    }
    let mut translator = Translator {
        context,
        chip,
        assembly: Assembly::default(),
        entities: FxHashMap::default(),
        annotations: Default::default(),
        variables: Vec::new(),
        body: Default::default(),
        words: &[],
        result: 0,
        text_bytes: 0,
    };
    let mut parts = instructions.chunk_by(|_, next| next.op() != Some(Op::Function));
    let (declarations, functions) = (parts.next().unwrap_or_default(), Vec::from_iter(parts));
    translator.each(declarations, Translator::declaration)?;
    // A call may come before its callee.
    for function in &functions {
        translator.each(&function[..1], |this, _| this.declare_function(function))?;
    }
    for function in &functions {
        translator.function_body(function)?;
    }
    let needs_uniform_groups = needs_uniform_groups || translator.annotations.has_early_source;
    translator.each(all(Op::EntryPoint), |this, _| this.entry_point(needs_uniform_groups))?;
    Ok(translator.assembly.to_string())
}

impl<'a> Translator<'a> {
    fn each<'i>(
        &mut self,
        instructions: impl IntoIterator<Item = &'i Instruction<'a>>,
        translate: impl Fn(&mut Self, Op) -> Result<()>,
    ) -> std::result::Result<(), Error>
    where
        'a: 'i,
    {
        instructions.into_iter().try_for_each(|instruction| {
            (self.words, self.result) = (instruction.operands, 0);
            let Instruction { position, opcode, .. } = *instruction;
            let outcome =
                instruction.op().map_or_else(|| unsupported("it"), |op| translate(self, op));
            outcome.and_then(|()| self.spend(0)).map_err(|problem| {
                let name =
                    instruction.op().map_or(format!("opcode {opcode}"), |op| format!("Op{op:?}"));
                Error::Instruction { name, position, problem }
            })
        })
    }

    /// Khronos's translator does not always put a block after those that dominate it, so blocks
    /// are taken as branches reach them.
    fn function_body(
        &mut self,
        instructions: &[Instruction<'a>],
    ) -> std::result::Result<(), Error> {
        let end = instructions.iter().position(|it| it.op() == Some(Op::FunctionEnd));
        let end = end.ok_or(Error::Invalid("a function has no end".into()))?;
        let mut parts = instructions[..end].chunk_by(|_, next| next.op() != Some(Op::Label));
        self.each(parts.next().unwrap_or_default(), Self::function_part)?;
        let mut blocks = FxHashMap::default();
        for block in parts {
            self.each(&block[..1], |this, _| {
                let label = this.word()?;
                this.body.flow.add_block(label);
                this.define(label, Entity::Label)
            })?;
            blocks.insert(block[0].operands[0], block);
        }
        while let Some(label) = self.body.flow.reached.pop() {
            self.each(blocks.remove(&label).unwrap_or_default(), Self::function_part)?;
        }
        self.each(&instructions[end..], Self::function_part)
    }

    fn define(&mut self, id: Id, entity: Entity) -> Result<()> {
        self.entities.insert(id, entity).map_or(Ok(()), |_| Err(Problem::Redefined(id)))
    }

    /// An instruction within a block, other than its last.
    fn instruction(&mut self, op: Op) -> Result<()> {
        if WITHOUT_RESULT.contains(&op) {
            return self.operation(op, &Kind::Void.into()).map(drop);
        }
        let ty = self.result_type()?;
        let value = self.operation(op, ty.fit_for_registers()?)?;
        if value.ty != ty {
            return Err(Problem::Expected("of the right type"));
        }
        // LLVM's pointers have no pointee.
        self.define(self.result, Entity::Value(Value { ty, ..value }))
    }

    fn operation(&mut self, op: Op, ty: &Ty) -> Result<Value> {
        let families: [Family; _] = [
            Self::arithmetic,
            Self::memory,
            Self::composite,
            Self::conversion,
            Self::comparison,
            Self::flow,
            Self::extended,
            Self::atomic,
            Self::image,
            Self::group,
            Self::intel_sub_group,
            Self::pipe,
            Self::enqueue,
        ];
        let value = families.into_iter().find_map(|family| family(self, op, ty).transpose());
        value.unwrap_or_else(|| unsupported("it"))
    }
}
