//! Tests of any OpenCL driver, and what they need: a small wrapper of the API, inputs and comparisons.

#[macro_use]
mod registry;

mod cases;
pub mod check;
pub mod cl;
pub mod demo;
mod features;
pub mod inputs;
pub mod portable;
pub mod random;
pub mod runner;
pub mod sgemm;

use opencl_sys::cl_int;

/// Why a case failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("no OpenCL device was found")]
    NoDevice,
    #[error("{call} returned {status}")]
    Call { call: &'static str, status: cl_int },
    #[error("clBuildProgram returned {status}:\n{log}")]
    Build { status: cl_int, log: String },
    #[error("{0}")]
    Wrong(String),
}

pub type Outcome<T = ()> = Result<T, Failure>;
