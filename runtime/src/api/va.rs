//! `cl_intel_va_api_media_sharing`.

use std::ffi::c_void;

use opencl_sys::*;

use super::argument::{Handles, In, Out};
use super::platform::list;
use super::queue::Order;
use super::sharing::{Objects, request};
use crate::core::context::Context;
use crate::core::memory::Memory;
use crate::core::platform::Platform;
use crate::core::queue::Queue;
use crate::core::sharing::va::{self, Display, Plane};
use crate::core::sharing::{Import, Origin, Partner};
use crate::error::{Error, Result, require};
use crate::object::Ref;

const DISPLAY_SOURCE: cl_uint = 0x4094;
const PREFERRED_DEVICES: cl_uint = 0x4095;
const ALL_DEVICES: cl_uint = 0x4096;
pub const CONTEXT_DISPLAY: cl_context_properties = 0x4097;
pub const MEM_SURFACE: cl_mem_info = 0x4098;
pub const IMAGE_PLANE: cl_image_info = 0x4099;

pub fn devices(
    platform: Option<Ref<Platform>>,
    source: cl_uint,
    display: *const c_void,
    set: cl_uint,
    room: cl_uint,
    handles: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    let is_known = source == DISPLAY_SOURCE && matches!(set, PREFERRED_DEVICES | ALL_DEVICES);
    require(is_known, Error::InvalidValue)?;
    // SAFETY: the application gives null or a display.
    let display = unsafe { Display::new(display, false) };
    let mut devices = platform.as_ref().unwrap_or(Platform::get()).devices().to_vec();
    devices.retain(|device| display.as_ref().is_some_and(|display| display.runs_on(device)));
    list(&devices, room, handles, count)?;
    require(!devices.is_empty(), Error::DeviceNotFound)
}

fn display(context: &Context) -> Option<&Display> {
    if let Some(Partner::Va(display)) = &context.partner { Some(display) } else { None }
}

fn plane(origin: &Origin) -> Option<Plane> {
    if let Origin::Va(plane) = origin { Some(*plane) } else { None }
}

pub fn plane_of(memory: &Memory) -> Result<Plane> {
    memory.import().and_then(|import| plane(&import.origin)).ok_or(Error::InvalidMediaSurface)
}

pub fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    surface: In<u32>,
    index: cl_uint,
) -> Result<Ref<Memory>> {
    let request = request(&context, flags)?;
    let (display, surface) =
        display(&context).zip(surface.first()).ok_or(Error::InvalidMediaSurface)?;
    let surface_address = std::ptr::from_ref(surface).expose_provenance();
    display.image(request, Plane { surface: *surface, surface_address, index })
}

fn objects<'a>(
    queue: &'a Queue,
    count: cl_uint,
    handles: &Handles<Memory>,
) -> Result<(&'a Display, Objects, Vec<Plane>)> {
    let display = display(&queue.context).ok_or(Error::InvalidContext)?;
    let (objects, planes) = Objects::listed(count, handles, Error::InvalidMemObject, plane)?;
    require(objects.are_of(queue), Error::InvalidContext)?;
    Ok((display, objects, planes))
}

pub fn acquire(
    queue: Ref<Queue>,
    count: cl_uint,
    handles: Handles<Memory>,
    order: Order,
) -> Result<()> {
    let (display, objects, planes) = objects(&queue, count, &handles)?;
    require(!objects.imports().any(Import::is_acquired), Error::MediaSurfaceAlreadyAcquired)?;
    if !display.user_synchronises {
        planes.iter().for_each(|plane| display.await_surface(plane));
    }
    objects.acquire(&queue, va::ACQUIRE, order)
}

pub fn release(
    queue: Ref<Queue>,
    count: cl_uint,
    handles: Handles<Memory>,
    order: Order,
) -> Result<()> {
    let (display, objects, _) = objects(&queue, count, &handles)?;
    require(objects.imports().all(Import::is_acquired), Error::MediaSurfaceNotAcquired)?;
    objects.release(&queue, va::RELEASE, order, !display.user_synchronises)
}
