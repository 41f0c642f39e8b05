//! From SPIR and SPIR-V to the LLVM module that clang would have made of the source.

mod assembly;
mod image;
mod spir;
mod spirv;
mod symbols;

use cruller_gen::chip::Chip;
use llvm_sys::LLVMOpcode::{LLVMCall, LLVMFDiv};
use llvm_sys::{LLVMFastMathAllowReciprocal, LLVMFastMathApproxFunc};

use super::llvm::{self, Block, Context, Module, Shape, Value};
use super::{Options, float_modes, mangling};

/// The attribute of functions whose calls no compiler of ours has checked.
const FOREIGN: &str = "cruller-foreign";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the module is for 32-bit addresses, and this device takes only 64-bit modules")]
    NarrowAddresses,
    #[error("the module is for the target '{0}', and not for spir64")]
    Target(String),
    #[error("this device does not support {0} {major}.{minor}", major = .1.0, minor = .1.1)]
    Version(&'static str, cruller_gen::language::Version),
    #[error("the module is malformed: {0}")]
    Malformed(#[from] cruller_gen::compiler::spirv::Malformed),
    #[error("in {name} at word {position}: {problem}")]
    Instruction { name: String, position: usize, problem: spirv::Problem },
    #[error("the module is not valid: {0}")]
    Invalid(String),
    #[error("a call of '{0}' has the wrong types")]
    Call(String),
}

impl From<llvm::Error> for Error {
    /// A position in our own assembly would tell the user nothing.
    fn from(llvm::Error(message): llvm::Error) -> Self {
        let message = message.split_once("error: ").map_or(&*message, |(_, rest)| rest);
        let lines = message.lines().take(2).map(|line| line.chars().take(200).collect::<String>());
        Self::Invalid(lines.collect::<Vec<_>>().join("\n"))
    }
}

pub fn read_spir<'c>(
    context: &'c Context,
    bitcode: &[u8],
    options: &Options,
) -> Result<Module<'c>, Error> {
    finish(spir::adapt(context, bitcode)?, options)
}

pub fn read_spirv<'c>(
    context: &'c Context,
    bytes: &[u8],
    chip: Chip,
    options: &Options,
) -> Result<Module<'c>, Error> {
    let text = spirv::translate(context, bytes, chip, options.needs_uniform_groups)?;
    finish(context.assemble(&text)?, options)
}

fn instructions<'m>(function: Value<'m>) -> impl Iterator<Item = Value<'m>> {
    function.blocks().into_iter().flat_map(Block::instructions)
}

/// Checks the module, and gives it the attributes that clang would, for these options.
fn finish<'c>(module: Module<'c>, options: &Options) -> Result<Module<'c>, Error> {
    module.verify()?;
    for function in
        module.functions().filter(|function| !super::lower::is_primitive(&function.name()))
    {
        // Any function may hold a barrier, which the optimiser must not duplicate.
        function.add_attribute("convergent");
        function.set_text_attribute(FOREIGN, "");
        if options.flushes_denormals {
            float_modes::allow_flushing(function);
        }
        if options.relaxes_math {
            instructions(function).for_each(relax);
        }
    }
    check_calls(&module)?;
    Ok(module)
}

fn relax(inst: Value) {
    let is_single = matches!(inst.ty().scalar().shape(), Shape::Float);
    if is_single && matches!(inst.opcode(), Some(LLVMCall | LLVMFDiv)) {
        inst.add_fast_math_flag(LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc);
    }
}

/// Refuses calls that do not suit their callees, which LLVM would take for unreachable code. A
/// calling convention is just put right, since an import cannot say that it is a kernel.
pub fn check_calls(module: &Module) -> Result<(), Error> {
    let foreign = module.functions().filter(|function| function.text_attribute(FOREIGN).is_some());
    for call in foreign.flat_map(instructions) {
        let Some(callee) = call.callee() else { continue };
        call.adopt_convention();
        if !call.suits_callee() {
            return Err(Error::Call(mangling::source_name(&callee.name()).into()));
        }
    }
    Ok(())
}
