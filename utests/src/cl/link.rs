//! Compiling and linking as separate steps.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use opencl_sys::*;

use super::program::c_string;
use super::{Gpu, Program};
use crate::{Failure, Outcome};

const CALLBACK_PATIENCE: Duration = Duration::from_secs(600);

/// A list as OpenCL takes it, which is null if it is empty.
fn start<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}

impl Program {
    /// Makes an object. Each header comes with the name by which it is included.
    pub fn compile(&self, options: &str, headers: &[(&str, &Program)]) -> Outcome {
        let names: Vec<_> = headers.iter().map(|(name, _)| c_string(name)).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let headers: Vec<_> = headers.iter().map(|(_, header)| header.handle).collect();
        let (options, count) = (c_string(options), headers.len() as cl_uint);
        // SAFETY: the handles are live, the texts end in NUL, and both lists have `count` entries.
        self.verdict(unsafe {
            let (headers, names) = (start(&headers), start(&names));
            let options = options.as_ptr();
            clCompileProgram(
                self.handle,
                0,
                null(),
                options,
                count,
                headers,
                names,
                None,
                null_mut(),
            )
        })
    }

    pub fn link(gpu: &Gpu, options: &str, inputs: &[&Program]) -> Outcome<Self> {
        Self::link_calling(gpu, options, inputs, None, null_mut())
    }

    /// Links with a callback. Gives whether that was called with the program that was returned.
    pub fn link_with_callback(gpu: &Gpu, inputs: &[&Program]) -> Outcome<(Self, bool)> {
        extern "C" fn linked(program: cl_program, sender: *mut c_void) {
            // SAFETY: the data is the boxed sender, and a link's callback runs once.
            _ = unsafe { Box::from_raw(sender.cast::<Sender<usize>>()) }.send(program.addr());
        }

        let (sender, receiver) = mpsc::channel::<usize>();
        let sender = Box::into_raw(Box::new(sender)).cast();
        let program = Self::link_calling(gpu, "", inputs, Some(linked), sender)?;
        let was_called = receiver.recv_timeout(CALLBACK_PATIENCE) == Ok(program.handle.addr());
        Ok((program, was_called))
    }

    fn link_calling(
        gpu: &Gpu,
        options: &str,
        inputs: &[&Program],
        callback: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
        data: *mut c_void,
    ) -> Outcome<Self> {
        let inputs: Vec<_> = inputs.iter().map(|input| input.handle).collect();
        let (options, count, mut status) = (c_string(options), inputs.len() as cl_uint, 0);
        // SAFETY: the handles are live, the options end in NUL, and the list has `count` entries.
        let handle = unsafe {
            let (context, options, inputs) = (gpu.context.handle, options.as_ptr(), start(&inputs));
            clLinkProgram(context, 0, null(), options, count, inputs, callback, data, &mut status)
        };
        if handle.is_null() {
            return Err(Failure::Call { call: "clLinkProgram", status });
        }
        let program = Self { handle, device: gpu.context.device };
        program.verdict(status).map(|()| program)
    }
}
