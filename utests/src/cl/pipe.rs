use std::ptr::null;

use opencl_sys::*;

use super::{Argument, Gpu, Info};
use crate::Outcome;

pub struct Pipe {
    pub(super) handle: cl_mem,
}

release_with!(clReleaseMemObject, Pipe);

impl Pipe {
    pub fn new(gpu: &Gpu, packet_bytes: usize, packets: usize) -> Outcome<Self> {
        let (context, bytes, packets) = (gpu.context.handle, packet_bytes as u32, packets as u32);
        // SAFETY: the context is live.
        Ok(Self { handle: unsafe { create!(clCreatePipe(context, 0, bytes, packets, null())) }? })
    }

    pub fn info(&self, name: cl_pipe_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetPipeInfo(self.handle, name)) }
    }

    pub fn memory_info(&self, name: cl_mem_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetMemObjectInfo(self.handle, name)) }
    }
}

impl Argument for Pipe {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<cl_mem>(), (&raw const self.handle).cast())
    }
}
