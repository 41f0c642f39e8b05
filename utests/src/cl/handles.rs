//! The handles behind the wrappers, for cases that make calls of their own.

use opencl_sys::*;

use super::{Buffer, Event, Gpu, Kernel, Pipe, Program, Queue};

impl Gpu {
    pub fn device(&self) -> cl_device_id {
        self.context.device
    }

    pub fn context(&self) -> cl_context {
        self.context.handle
    }
}

macro_rules! handle_of {
    ($($wrapper:ident $(<$parameter:ident>)?: $handle:ty),*) => {$(
        impl$(<$parameter>)? $wrapper$(<$parameter>)? {
            pub fn handle(&self) -> $handle {
                self.handle
            }
        }
    )*};
}

handle_of!(Buffer<T>: cl_mem, Event: cl_event, Kernel: cl_kernel, Pipe: cl_mem, Program: cl_program, Queue: cl_command_queue);
