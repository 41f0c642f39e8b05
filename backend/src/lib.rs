//! The Gen back end: from a scalar SSA IR to machine code.

mod allocate;
mod error;
pub mod ir;
mod kernel;
mod machine;
pub mod passes;
mod routine;
mod select;
pub mod soft;

use cruller_gen::chip::Chip;
use cruller_gen::program::Program;

pub use error::{Error, KernelError};

/// Compiles every kernel of `module`, at the width `simd` if that is given and will do.
pub fn generate(module: ir::Module, chip: Chip, simd: Option<u8>) -> Result<Program, KernelError> {
    let kernels = module.functions.iter().filter_map(|function| {
        let compiled = kernel::compile(function, function.kernel.as_ref()?, &module, chip, simd);
        Some(compiled.map_err(|cause| KernelError { kernel: function.name.clone(), cause }))
    });
    let kernels = kernels.collect::<Result<_, _>>()?;
    Ok(Program { chip, kernels, data: module.data })
}
