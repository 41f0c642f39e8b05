//! Programs in intermediate languages, and assembling them.

use std::ffi::c_void;
use std::io::{self, Seek, Write};
use std::process::Command;

use bytemuck::Pod;
use opencl_sys::*;

use super::{Gpu, Program};
use crate::{Failure, Outcome, check};

type Creator =
    unsafe extern "system" fn(cl_context, *const c_void, usize, *mut cl_int) -> cl_program;

/// What a command makes of `text`, from its standard input to its standard output.
pub fn assemble(command: &[&str], text: &str) -> Outcome<Vec<u8>> {
    let run = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(text.as_bytes()).and_then(|()| input.rewind())?;
        Command::new(command[0]).args(&command[1..]).stdin(input).output()
    };
    let output =
        run().map_err(|error: io::Error| Failure::Wrong(format!("{}: {error}", command[0])))?;
    check::ensure(output.status.success(), String::from_utf8_lossy(&output.stderr))?;
    Ok(output.stdout)
}

impl Program {
    pub fn from_il(gpu: &Gpu, module: &[u8]) -> Outcome<Self> {
        Self::created_by(clCreateProgramWithIL, gpu, module)
    }

    /// Through the function of `cl_khr_il_program`.
    pub fn from_il_by_extension(gpu: &Gpu, module: &[u8]) -> Outcome<Self> {
        let platform = gpu.platform()?;
        // SAFETY: the platform is live, and the extension gives the function this type.
        let create: Option<Creator> = unsafe {
            let name = c"clCreateProgramWithILKHR".as_ptr();
            std::mem::transmute(clGetExtensionFunctionAddressForPlatform(platform, name))
        };
        let create = create.ok_or(Failure::Wrong("clCreateProgramWithILKHR is missing".into()))?;
        Self::created_by(create, gpu, module)
    }

    fn created_by(create: Creator, gpu: &Gpu, module: &[u8]) -> Outcome<Self> {
        let mut status = 0;
        // SAFETY: the context is live, and the length is the module's.
        let handle =
            unsafe { create(gpu.context(), module.as_ptr().cast(), module.len(), &mut status) };
        super::status("clCreateProgramWithIL", status)
            .map(|()| Self { handle, device: gpu.device() })
    }

    pub fn specialise<T: Pod>(&self, id: cl_uint, value: T) -> Outcome {
        let (size, value) = (size_of::<T>(), (&raw const value).cast());
        // SAFETY: the handle is live, and the size is the value's.
        unsafe { call!(clSetProgramSpecializationConstant(self.handle, id, size, value)) }
    }

    pub fn il(&self) -> Outcome<Vec<u8>> {
        self.info(CL_PROGRAM_IL).map(|info| info.0)
    }
}
