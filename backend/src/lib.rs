//! The compiler: a front end from OpenCL C to a scalar SSA IR, and a back end from that to Gen.

mod allocate;
mod error;
mod frontend;
pub mod ir;
mod kernel;
mod laps;
mod machine;
pub mod passes;
pub mod process;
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
