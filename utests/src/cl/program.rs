use std::ffi::CString;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Buffer, Gpu, Info};
use crate::{Failure, Outcome};

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text).expect("names and options hold no NUL")
}

pub struct Program {
    pub(super) handle: cl_program,
    pub(super) device: cl_device_id,
}

release_with!(clReleaseProgram, Program);

impl Program {
    pub fn from_source(gpu: &Gpu, pieces: &[&str]) -> Outcome<Self> {
        let starts: Vec<_> = pieces.iter().map(|piece| piece.as_ptr().cast()).collect();
        let lengths: Vec<_> = pieces.iter().map(|piece| piece.len()).collect();
        let (context, count) = (gpu.context.handle, pieces.len() as cl_uint);
        assert!(!lengths.contains(&0), "a length of 0 would promise a NUL");
        // SAFETY: both lists describe the pieces.
        let handle = unsafe {
            create!(clCreateProgramWithSource(context, count, starts.as_ptr(), lengths.as_ptr()))
        }?;
        Ok(Self { handle, device: gpu.context.device })
    }

    pub fn from_binary(gpu: &Gpu, binary: &[u8]) -> Outcome<Self> {
        let (context, device) = (gpu.context.handle, gpu.context.device);
        let (length, start) = (binary.len(), binary.as_ptr());
        // SAFETY: each list has one entry.
        let handle = unsafe {
            create!(clCreateProgramWithBinary(context, 1, &device, &length, &start, null_mut()))
        }?;
        Ok(Self { handle, device })
    }

    pub fn build(&self, options: &str) -> Outcome {
        let options = c_string(options);
        // SAFETY: the handle is live, and the options end in NUL.
        self.verdict(unsafe {
            clBuildProgram(self.handle, 0, null(), options.as_ptr(), None, null_mut())
        })
    }

    /// A failure comes with the log.
    pub(super) fn verdict(&self, status: cl_int) -> Outcome {
        match status {
            CL_SUCCESS => Ok(()),
            status => {
                Err(Failure::Build { status, log: self.build_info(CL_PROGRAM_BUILD_LOG)?.text() })
            }
        }
    }

    pub fn info(&self, name: cl_program_info) -> Outcome<Info> {
        assert_ne!(name, CL_PROGRAM_BINARIES, "this query writes through pointers");
        // SAFETY: the handle is live.
        unsafe { info!(clGetProgramInfo(self.handle, name)) }
    }

    pub fn build_info(&self, name: cl_program_build_info) -> Outcome<Info> {
        // SAFETY: the handles are live.
        unsafe { info!(clGetProgramBuildInfo(self.handle, self.device, name)) }
    }

    pub fn binary(&self) -> Outcome<Vec<u8>> {
        let mut binary = vec![0u8; self.info(CL_PROGRAM_BINARY_SIZES)?.value()?];
        let mut list = [binary.as_mut_ptr()];
        let (size, list) = (size_of_val(&list), list.as_mut_ptr().cast());
        // SAFETY: the one device's binary has the room that the driver asked for.
        unsafe {
            call!(clGetProgramInfo(self.handle, CL_PROGRAM_BINARIES, size, list, null_mut()))
        }?;
        Ok(binary)
    }

    pub fn kernel(&self, name: &str) -> Outcome<Kernel> {
        let name = c_string(name);
        // SAFETY: the handle is live, and the name ends in NUL.
        let handle = unsafe { create!(clCreateKernel(self.handle, name.as_ptr())) }?;
        Ok(Kernel { handle, device: self.device })
    }
}

pub struct Kernel {
    pub(super) handle: cl_kernel,
    pub(super) device: cl_device_id,
}

release_with!(clReleaseKernel, Kernel);

impl Kernel {
    pub fn duplicate(&self) -> Outcome<Self> {
        // SAFETY: the handle is live.
        Ok(Self { handle: unsafe { create!(clCloneKernel(self.handle)) }?, device: self.device })
    }

    pub fn set(&self, index: cl_uint, argument: &dyn Argument) -> Outcome {
        argument.give_to(self, index)
    }

    pub fn set_all(&self, arguments: &[&dyn Argument]) -> Outcome {
        (0..).zip(arguments).try_for_each(|(index, &argument)| self.set(index, argument))
    }

    pub fn info(&self, name: cl_kernel_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetKernelInfo(self.handle, name)) }
    }

    pub fn group_info(&self, name: cl_kernel_work_group_info) -> Outcome<Info> {
        // SAFETY: the handles are live.
        unsafe { info!(clGetKernelWorkGroupInfo(self.handle, self.device, name)) }
    }

    pub fn argument_info(&self, index: cl_uint, name: cl_kernel_arg_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetKernelArgInfo(self.handle, index, name)) }
    }
}

/// Something that can be passed to a kernel: plain data, a [`Buffer`], [`Local`] or [`Null`].
pub trait Argument {
    fn size_and_value(&self) -> (usize, *const u8);

    fn give_to(&self, kernel: &Kernel, index: cl_uint) -> Outcome {
        let (size, value) = self.size_and_value();
        // SAFETY: the value is null, or borrowed from the argument.
        unsafe { call!(clSetKernelArg(kernel.handle, index, size, value.cast())) }
    }
}

/// A number of bytes of local memory.
pub struct Local(pub usize);

/// A null buffer.
pub struct Null;

impl<T: Pod> Argument for T {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<T>(), bytemuck::bytes_of(self).as_ptr())
    }
}

impl<T> Argument for Buffer<T> {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<cl_mem>(), (&raw const self.handle).cast())
    }
}

impl Argument for Local {
    fn size_and_value(&self) -> (usize, *const u8) {
        (self.0, null())
    }
}

impl Argument for Null {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<cl_mem>(), null())
    }
}
