//! From OpenCL C, SPIR or SPIR-V to our IR. Nothing else knows LLVM.

mod clang;
mod files;
mod float_modes;
mod hoisting;
mod inlining;
mod intermediate;
mod link;
mod llvm;
mod lower;
mod mangling;
mod objects;
mod options;
mod relaxed;
#[cfg(test)]
mod tests;

use std::ffi::CStr;

use crate::ir;
use crate::laps::Laps;
use cruller_gen::compiler::files::Observation;
use cruller_gen::compiler::{Job, Language, MOST_SOURCE_BYTES, Request};

pub use llvm::on_fatal_error;
pub use options::{InvalidOptions, Options};

/// LLVM's standard pipelines take four times as long, and make odd integer widths and library calls.
const BEFORE_INLINING: &CStr = c"function(lower-expect,sroa,early-cse,simplifycfg)";
const AFTER_INLINING: &CStr = c"globaldce,\
    function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,lower-constant-intrinsics,\
    loop-mssa(loop-rotate,licm,loop-deletion),simplifycfg,loop(loop-unroll-full),\
    loop-unroll<O3;no-runtime;partial;no-peeling>,\
    loop-unroll<O3;runtime;partial;upperbound;no-peeling>,sroa,gvn,\
    instcombine<no-verify-fixpoint>,dse,adce,div-rem-pairs,simplifycfg),globaldce";

/// Short loops are unrolled up to four times, so that their loads overlap, and again if their
/// length is known. A whole loop may grow much more, since that takes its private arrays out of
/// memory; that comes first, so that a loop within it can follow. Sizes are in LLVM's instructions.
const UNROLLING: &[&CStr] = &[
    c"-unroll-max-count=4",
    c"-unroll-partial-threshold=200",
    c"-unroll-threshold=1200",
    c"-unroll-peel-max-count=0",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a file name holds a null byte")]
    FileName(#[from] std::ffi::NulError),
    /// Clang has already said what is wrong.
    #[error("the source has errors")]
    Diagnosed,
    #[error("the source, with its headers and macro expansions, passes the limit of {} MiB", MOST_SOURCE_BYTES >> 20)]
    SourceTooLarge,
    #[error("OpenCL C does not allow recursion: {}", .0.join(" calls "))]
    Recursion(Vec<String>),
    #[error("{}", .0.iter().map(|name| format!("undefined function '{name}'")).collect::<Vec<_>>().join("\nerror: "))]
    Undefined(Vec<String>),
    #[error("there is nothing to link")]
    NothingToLink,
    #[error("{0}")]
    Link(String),
    #[error("'{0}' is declared differently in two of the programs that are linked")]
    Conflict(String),
    #[error("in kernel '{0}': {1}")]
    Lowering(String, lower::Error),
    #[error(transparent)]
    Intermediate(#[from] intermediate::Error),
    #[error(transparent)]
    Llvm(#[from] llvm::Error),
    #[error(transparent)]
    InvalidIr(#[from] ir::VerifyError),
}

/// What a job leaves behind, whether or not it succeeds.
#[derive(Default)]
pub struct Notes {
    /// Clang's diagnostics.
    pub log: String,
    pub files: Vec<Observation>,
    /// Whether the source read the clock, or something that cannot be read twice.
    pub is_unrepeatable: bool,
    pub laps: Laps,
}

pub enum Output {
    Program(ir::Module),
    Object(Vec<u8>),
    Library(Vec<u8>),
}

pub fn run(request: &Request, options: &Options, notes: &mut Notes) -> Result<Output, Error> {
    let mut object = || Ok(objects::make(&gather(&llvm::Context::new(), request, options, notes)?));
    match request.job {
        Job::Compile(_) => object().map(Output::Object),
        Job::Link { .. } if options.creates_library => object().map(Output::Library),
        Job::Build(_) | Job::Link { .. } => ir(request, options, notes).map(Output::Program),
    }
}

/// All of the user's code, as one module.
fn gather<'c>(
    context: &'c llvm::Context,
    request: &Request,
    options: &Options,
    notes: &mut Notes,
) -> Result<llvm::Module<'c>, Error> {
    let module = match &request.job {
        Job::Build(source) | Job::Compile(source) => match source.language {
            Language::OpenClC => return clang::compile(context, source, request, options, notes),
            Language::Spir => intermediate::read_spir(context, &source.text, options)?,
            Language::SpirV => {
                intermediate::read_spirv(context, &source.text, request.chip, options)?
            }
        },
        Job::Link { objects, .. } => objects::combine(context, objects)?,
    };
    if options.rounds_correctly {
        float_modes::ask_for_correct_rounding(&module);
    }
    Ok(module)
}

fn optimised<'c>(
    context: &'c llvm::Context,
    request: &Request,
    options: &Options,
    notes: &mut Notes,
) -> Result<llvm::Module<'c>, Error> {
    llvm::set_options(UNROLLING);
    let mut module = gather(context, request, options, notes)?;
    notes.laps.end("front end");
    link::keep_only_kernels(&mut module)?;
    float_modes::agree_on_denormals(&module, request.chip);
    let math_functions = hoisting::math_functions(&module);
    link::add_built_ins(&mut module, request.chip)?;
    intermediate::check_calls(&module)?;
    link::set_attributes(&module);
    float_modes::allow_default_errors(&module);
    float_modes::allow_contraction(&module);
    notes.laps.end("built-ins");
    module.run_passes(BEFORE_INLINING)?;
    hoisting::hoist(&mut module, &math_functions)?;
    inlining::inline(&mut module)?;
    module.run_passes(AFTER_INLINING)?;
    link::check_defined(&module)?;
    notes.laps.end("optimiser");
    Ok(module)
}

/// The IR of the executable that the request's job makes.
pub fn ir(request: &Request, options: &Options, notes: &mut Notes) -> Result<ir::Module, Error> {
    let context = llvm::Context::new();
    let module = lower::lower(&optimised(&context, request, options, notes)?, request.chip)?;
    module.functions.iter().try_for_each(ir::Function::verify)?;
    notes.laps.end("lowering");
    Ok(module)
}

/// The LLVM assembly that [`ir()`] would lower.
pub fn llvm_assembly(
    request: &Request,
    options: &Options,
    notes: &mut Notes,
) -> Result<String, Error> {
    let context = llvm::Context::new();
    Ok(optimised(&context, request, options, notes)?.to_string())
}
