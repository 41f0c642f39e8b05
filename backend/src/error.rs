//! Why a kernel has no code.

use cruller_gen::isa;

use crate::allocate::Clobbered;
use crate::ir::VerifyError;
use crate::passes::Recursion;

#[derive(Debug, thiserror::Error)]
#[error("kernel {kernel}: {cause}")]
pub struct KernelError {
    pub kernel: String,
    pub cause: Error,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Recursion(#[from] Recursion),
    #[error("it needs {needed} {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, needed: u64, limit: u64 },
    #[error("internal error: {0}")]
    InvalidIr(#[from] VerifyError),
    #[error("internal error: the registers do not fit even when spilled")]
    Unallocatable,
    #[error("internal error: a branch cannot reach its target")]
    OutOfReach,
    #[error("internal error: {0}")]
    Clobbered(#[from] Clobbered),
    #[error("internal error: {0}")]
    Encoding(#[from] isa::Error),
    #[error("internal error: {0}")]
    Assembly(#[from] isa::ErrorAt),
    #[error("internal error: {0}")]
    Illegal(#[from] isa::Violation),
}
