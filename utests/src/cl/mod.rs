//! A small wrapper of OpenCL, which reaches drivers through the system's ICD loader.
//!
//! It keeps handles alive and host memory valid. A kernel is trusted to stay inside its buffers.

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::status(stringify!($function), opencl_sys::$function($($argument),*))
    };
}

/// Calls a function that returns an object, and a status through one more argument.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        let object = opencl_sys::$function($($argument,)* &mut status);
        $crate::cl::status(stringify!($function), status).map(|()| object)
    }};
}

/// Calls a function that enqueues a command, with no wait list and no event.
macro_rules! enqueue {
    ($function:ident($($argument:expr),*)) => {
        call!($function($($argument,)* 0, std::ptr::null(), std::ptr::null_mut()))
    };
}

/// Calls a `clGet*Info` function for the size of its answer, then for the answer.
macro_rules! info {
    ($function:ident($($argument:expr),*)) => {{
        let mut size = 0;
        call!($function($($argument,)* 0, std::ptr::null_mut(), &mut size)).and_then(|()| {
            let mut bytes = vec![0u8; size];
            call!($function($($argument,)* size, bytes.as_mut_ptr().cast(), std::ptr::null_mut()))?;
            Ok($crate::cl::Info(bytes))
        })
    }};
}

/// Gives up a wrapper's reference when it is dropped.
macro_rules! release_with {
    ($function:ident, $wrapper:ty $(, $parameter:ident)?) => {
        impl$(<$parameter>)? Drop for $wrapper {
            fn drop(&mut self) {
                // SAFETY: the wrapper owns one reference.
                unsafe { opencl_sys::$function(self.handle) };
            }
        }
    };
}

mod buffer;
mod callbacks;
mod event;
mod gpu;
mod handles;
mod image;
mod intermediate;
mod link;
mod optional;
mod pipe;
mod program;
mod queue;
mod svm;

pub use buffer::{Buffer, HostMemory};
use bytemuck::Pod;
pub use event::Event;
pub use gpu::{Gpu, poison};
pub use image::{Format, Image, Region, Sampler, Shape, Source};
pub use intermediate::assemble;
use opencl_sys::{CL_SUCCESS, cl_int};
pub use pipe::Pipe;
pub use program::{Argument, Kernel, Local, Null, Program};
pub use queue::{Queue, Range};
pub use svm::{Shared, SharedPointer};

use crate::{Failure, Outcome};

fn status(call: &'static str, status: cl_int) -> Outcome {
    if status == CL_SUCCESS { Ok(()) } else { Err(Failure::Call { call, status }) }
}

/// The answer to a query.
pub struct Info(Vec<u8>);

impl Info {
    pub fn value<T: Pod>(&self) -> Outcome<T> {
        crate::check::equal("the size of a query's answer", self.0.len(), size_of::<T>())?;
        Ok(bytemuck::pod_read_unaligned(&self.0))
    }

    /// A list of `cl_name_version`.
    pub fn versioned_names(&self) -> Vec<(String, u32)> {
        let entry = |entry: &[u8; 68]| {
            let (version, name) = entry.split_at(4);
            let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
            (String::from_utf8_lossy(name).into(), bytemuck::pod_read_unaligned(version))
        };
        self.0.as_chunks().0.iter().map(entry).collect()
    }

    pub fn list<T: Pod>(&self) -> Vec<T> {
        self.0.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').to_owned()
    }
}
