//! Pipes.

use opencl_sys::*;

use super::argument::In;
use super::info::Info;
use crate::core::context::Context;
use crate::core::memory::{Memory, Request};
use crate::core::pipe::Pipe;
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    capacity: cl_uint,
    properties: In<cl_pipe_properties>,
) -> Result<Ref<Memory>> {
    const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    require(flags & !FLAGS == 0 && properties.properties().len() <= 1, Error::InvalidValue)?;
    let fits = context.devices.iter().all(|it| packet_bytes <= it.descriptor.max_packet_bytes);
    require(fits && packet_bytes > 0 && capacity > 0, Error::InvalidPipeSize)?;
    let properties = &[0][..properties.properties().len()];
    Pipe { packet_bytes, capacity }.create(Request {
        context,
        properties,
        flags: FLAGS,
        host: None,
    })
}

pub fn info(memory: Ref<Memory>, name: cl_pipe_info) -> Result<Info> {
    let pipe = memory.pipe.ok_or(Error::InvalidMemObject)?;
    Ok(match name {
        CL_PIPE_PACKET_SIZE => pipe.packet_bytes.into(),
        CL_PIPE_MAX_PACKETS => pipe.capacity.into(),
        CL_PIPE_PROPERTIES => memory.properties.iter().copied().collect(),
        _ => return Err(Error::InvalidValue),
    })
}
