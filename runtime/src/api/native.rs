//! Commands that run a function of the application's.

use std::ffi::c_void;

use opencl_sys::*;

use super::argument::{Handles, NativeFunction, Out, Pieces};
use super::queue::Order;
use crate::core::memory::Memory;
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::core::sharing::CpuAccess;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// Storage that is aligned for any structure of arguments, even one with a `cl_long16`.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Chunk([u8; 128]);

fn aligned_copy(bytes: &[u8]) -> Vec<Chunk> {
    let padded = |part: &[u8]| Chunk(std::array::from_fn(|at| *part.get(at).unwrap_or(&0)));
    bytes.chunks(size_of::<Chunk>()).map(padded).collect()
}

pub fn enqueue(
    queue: Ref<Queue>,
    function: Option<NativeFunction>,
    arguments: Out<c_void>,
    size: usize,
    count: cl_uint,
    buffers: Handles<Memory>,
    places: Pieces<c_void>,
    order: Order,
) -> Result<()> {
    let function = function.ok_or(Error::InvalidValue)?;
    let arguments = arguments.as_input();
    require(arguments.is_null() == (size == 0), Error::InvalidValue)?;
    let given = arguments.bytes(size).unwrap_or_default();
    let offsets = places.offsets_from(given.as_ptr(), count)?;
    let buffers = buffers.list_with_nulls(count)?;

    let mut bytes = given.to_vec();
    for (buffer, offset) in buffers.iter().zip(offsets) {
        let mut address = 0;
        if let Some(buffer) = buffer {
            require(buffer.as_buffer()?.context == queue.context, Error::InvalidContext)?;
            buffer.check_acquired()?;
            address = buffer.start().get().expose_provenance();
        }
        let place = bytes.get_mut(offset..).and_then(|rest| rest.first_chunk_mut());
        *place.ok_or(Error::InvalidValue)? = address.to_ne_bytes();
    }
    let mut copy = aligned_copy(&bytes);
    let accesses: Vec<_> = buffers.iter().flatten().map(|buffer| buffer.cpu_access(true)).collect();
    let work = Work::Native(Box::new(move |_| {
        let arguments = if copy.is_empty() { std::ptr::null_mut() } else { copy.as_mut_ptr() };
        // SAFETY: the application gave the function for these arguments, whose buffers are alive.
        let outcome = CpuAccess::around(&accesses, || unsafe { function(arguments.cast()) });
        drop(buffers);
        outcome
    }));
    order.enqueue(&queue, CL_COMMAND_NATIVE_KERNEL, work)
}
