//! Creating buffers, and what every memory object reports.

use std::ffi::c_void;

use cruller_gen::program::MAX_TYPE_ALIGNMENT;
use opencl_sys::*;

use super::argument::In;
use super::external::External;
use super::info::Info;
use super::{image, va};
use crate::core::context::Context;
use crate::core::memory::{HostPointer, Memory, NO_ACCESS, Request, UNRESTRICTED};
use crate::error::{Error, Result, require};
use crate::object::Ref;

const KERNEL_ACCESS: cl_mem_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | NO_ACCESS;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub(super) const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub(super) fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let at_most_one = |group: cl_mem_flags| (flags & group).count_ones() <= 1;
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | UNRESTRICTED) == 0
        && at_most_one(KERNEL_ACCESS)
        && at_most_one(HOST_ACCESS)
        && (flags & CL_MEM_USE_HOST_PTR == 0 || at_most_one(HOST_POINTER));
    require(is_valid, Error::InvalidValue)
}

/// Checks what buffers and images have in common.
pub(super) fn request(
    context: Ref<Context>,
    properties: &[cl_mem_properties],
    flags: cl_mem_flags,
    host: *mut c_void,
) -> Result<Request<'_>> {
    check_flags(flags)?;
    let host = HostPointer::new(host);
    let needs_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require(needs_pointer == host.is_some(), Error::InvalidHostPtr)?;
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    Ok(Request { context, properties, flags, host })
}

fn new_buffer(request: Request, size: usize) -> Result<Ref<Memory>> {
    require(size > 0 && request.context.can_allocate(size), Error::InvalidBufferSize)?;
    let overruns = |host: HostPointer| request.context.shared.is_overrun(host.get().addr(), size);
    require(!request.host.is_some_and(overruns), Error::InvalidBufferSize)?;
    // SAFETY: the application lends `size` bytes, for good if it sets CL_MEM_USE_HOST_PTR.
    unsafe { Memory::buffer(request, size) }
}

pub fn create_buffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    new_buffer(request(context, &[], flags, host)?, size)
}

pub fn create_buffer_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    let (properties, external) = External::read(&context, &properties)?;
    let request = request(context, properties, flags, host)?;
    let import = |request: Request, import| Memory::imported_buffer(request, import, 0, size);
    match external {
        Some(external) => external.import(request, import),
        None => new_buffer(request, size),
    }
}

/// An object made from another may narrow its access, and inherits what it leaves unsaid.
pub(super) fn inherited_flags(parent: cl_mem_flags, flags: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    let choose = |group| if flags & group == 0 { parent & group } else { flags & group };
    let (kernel, host) = (choose(KERNEL_ACCESS), choose(HOST_ACCESS));
    let narrows = |limits, ours, none| parent & limits == 0 || parent & ours != 0 || ours == none;
    let is_narrower = narrows(KERNEL_ACCESS & !CL_MEM_READ_WRITE, kernel, NO_ACCESS)
        && narrows(HOST_ACCESS, host, CL_MEM_HOST_NO_ACCESS);
    let is_free = parent & UNRESTRICTED != 0;
    require(flags & HOST_POINTER == 0 && (is_narrower || is_free), Error::InvalidValue)?;
    // No flag gives the host full access, so a free object has it unless it says otherwise.
    let host = if is_free { flags & HOST_ACCESS } else { host };
    Ok(kernel | host | parent & HOST_POINTER)
}

pub fn create_sub_buffer(
    parent: Ref<Memory>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    region: In<c_void>,
) -> Result<Ref<Memory>> {
    require(parent.as_buffer()?.parent.is_none(), Error::InvalidMemObject)?;
    let flags = inherited_flags(parent.flags, flags)?;
    require(create_type == CL_BUFFER_CREATE_TYPE_REGION, Error::InvalidValue)?;
    let cl_buffer_region { origin, size } = region.read().ok_or(Error::InvalidValue)??;
    require(size > 0, Error::InvalidBufferSize)?;
    require(origin.checked_add(size).is_some_and(|end| end <= parent.size), Error::InvalidValue)?;
    require(origin.is_multiple_of(MAX_TYPE_ALIGNMENT as usize), Error::MisalignedSubBufferOffset)?;
    Ok(parent.part(&[], flags, origin..origin + size, None))
}

pub fn info(memory: Ref<Memory>, name: cl_mem_info) -> Result<Info> {
    Ok(match name {
        CL_MEM_TYPE => image::object_type(&memory).into(),
        CL_MEM_FLAGS => memory.flags.into(),
        CL_MEM_SIZE => memory.size.into(),
        CL_MEM_HOST_PTR => memory.lent.map_or(0, |host| host.get().expose_provenance()).into(),
        CL_MEM_MAP_COUNT => (memory.map_count() as cl_uint).into(),
        CL_MEM_REFERENCE_COUNT => memory.references().into(),
        CL_MEM_CONTEXT => (&memory.context).into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent.as_ref().into(),
        CL_MEM_OFFSET => {
            let whole = memory.parent.as_ref().filter(|_| memory.image.is_none());
            whole.map_or(0, |whole| memory.offset - whole.offset).into()
        }
        CL_MEM_USES_SVM_POINTER => {
            let (shared, lent) =
                (&memory.context.shared, memory.lent.filter(|_| memory.image.is_none()));
            lent.is_some_and(|lent| shared.find(lent.get().addr(), 1).is_some()).into()
        }
        va::MEM_SURFACE => va::plane_of(&memory)?.surface_address.into(),
        CL_MEM_PROPERTIES => memory.properties.iter().copied().collect(),
        _ => return Err(Error::InvalidValue),
    })
}
