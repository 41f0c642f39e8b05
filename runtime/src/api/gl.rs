//! `cl_khr_gl_sharing` and `cl_khr_gl_event`.

use std::ffi::c_void;

use opencl_sys::*;

use super::argument::{Handles, In, Out};
use super::context;
use super::info::Info;
use super::queue::Order;
use super::sharing::{Objects, request};
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::memory::Memory;
use crate::core::platform::Platform;
use crate::core::queue::Queue;
use crate::core::sharing::gl::{self, Name};
use crate::core::sharing::{Origin, Partner};
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub fn context_info(
    properties: In<cl_context_properties>,
    name: cl_gl_context_info,
) -> Result<Info> {
    let most = match name {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => 1,
        CL_DEVICES_FOR_GL_CONTEXT_KHR => usize::MAX,
        _ => return Err(Error::InvalidValue),
    };
    let Some(Partner::Gl(partner)) =
        context::partner(properties.properties(), Error::InvalidValue)?
    else {
        return Err(Error::InvalidGlShareGroup);
    };
    let devices = Platform::get().devices().iter();
    Ok(devices.filter(|device| partner.runs_on(device)).take(most).collect())
}

fn partner(context: &Context) -> Result<&gl::Context> {
    match &context.partner {
        Some(Partner::Gl(partner)) => Ok(partner),
        _ => Err(Error::InvalidContext),
    }
}

fn name(origin: &Origin) -> Option<Name> {
    if let Origin::Gl(name) = origin { Some(*name) } else { None }
}

fn name_of(memory: &Memory) -> Result<Name> {
    memory.import().and_then(|import| name(&import.origin)).ok_or(Error::InvalidGlObject)
}

pub fn buffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    object: cl_GLuint,
) -> Result<Ref<Memory>> {
    partner(&context)?
        .share(request(&context, flags)?, Name { target: gl::BUFFER, object, level: 0 })
}

pub fn renderbuffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    object: cl_GLuint,
) -> Result<Ref<Memory>> {
    let name = Name { target: gl::RENDERBUFFER, object, level: 0 };
    partner(&context)?.share(request(&context, flags)?, name)
}

pub fn texture(
    context: Ref<Context>,
    flags: cl_mem_flags,
    target: cl_GLenum,
    level: cl_GLint,
    object: cl_GLuint,
) -> Result<Ref<Memory>> {
    let (partner, name) = (partner(&context)?, Name { target, object, level });
    require(name.is_texture(), Error::InvalidValue)?;
    partner.share(request(&context, flags)?, name)
}

/// OpenCL 1.1 has a call for each of two kinds.
pub fn texture_of_kind<const KIND: cl_gl_object_type>(
    context: Ref<Context>,
    flags: cl_mem_flags,
    target: cl_GLenum,
    level: cl_GLint,
    object: cl_GLuint,
) -> Result<Ref<Memory>> {
    partner(&context)?;
    require(Name { target, object, level }.kind() == Some(KIND), Error::InvalidValue)?;
    texture(context, flags, target, level, object)
}

pub fn object_info(
    memory: Ref<Memory>,
    kind: Out<cl_gl_object_type>,
    object: Out<cl_GLuint>,
) -> Result<()> {
    let name = name_of(&memory)?;
    kind.set_all(name.kind());
    object.set(|| name.object);
    Ok(())
}

pub fn texture_info(
    memory: Ref<Memory>,
    wanted: cl_gl_texture_info,
    room: usize,
    value: Out<c_void>,
    size: Out<usize>,
) -> Result<()> {
    let name = name_of(&memory)?;
    require(name.is_texture(), Error::InvalidGlObject)?;
    require(!value.is_null() || !size.is_null(), Error::InvalidValue)?;
    let info: Info = match wanted {
        CL_GL_TEXTURE_TARGET => name.target.into(),
        CL_GL_MIPMAP_LEVEL => name.level.into(),
        _ => return Err(Error::InvalidValue),
    };
    info.answer(room, &value, &size)
}

fn objects(
    queue: &Queue,
    count: cl_uint,
    handles: &Handles<Memory>,
) -> Result<(Objects, Vec<Name>)> {
    let (objects, names) = Objects::listed(count, handles, Error::InvalidGlObject, name)?;
    require(objects.are_of(queue), Error::InvalidContext)?;
    Ok((objects, names))
}

pub fn acquire(
    queue: Ref<Queue>,
    count: cl_uint,
    handles: Handles<Memory>,
    order: Order,
) -> Result<()> {
    let partner = partner(&queue.context)?;
    let (objects, names) = objects(&queue, count, &handles)?;
    partner.prepare(&objects.0, &names)?;
    objects.acquire(&queue, CL_COMMAND_ACQUIRE_GL_OBJECTS, order)
}

pub fn release(
    queue: Ref<Queue>,
    count: cl_uint,
    handles: Handles<Memory>,
    order: Order,
) -> Result<()> {
    let waits = partner(&queue.context)?.thread_has_context();
    let (objects, _) = objects(&queue, count, &handles)?;
    objects.release(&queue, CL_COMMAND_RELEASE_GL_OBJECTS, order, waits)
}

/// Only a thread with a GL context can watch a fence, so this one waits for it.
pub fn event(context: Ref<Context>, sync: *mut c_void) -> Result<Ref<Event>> {
    partner(&context)?.await_fence(sync.expose_provenance())?;
    Ok(Event::without_queue(context, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR, CL_COMPLETE))
}
