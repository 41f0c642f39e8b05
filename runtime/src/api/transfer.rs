//! Commands that move the contents of buffers, and those that apply to any memory object.

use std::ffi::c_void;

use opencl_sys::*;

use super::argument::{Handles, In, Out};
use super::queue::Order;
use crate::core::block::Block;
use crate::core::bulk;
use crate::core::event::Event;
use crate::core::mapping::Intent;
use crate::core::memory::{Held, HostPointer, Memory};
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::core::transfer::Place;
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub(super) const FORBIDS_READING: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
pub(super) const FORBIDS_WRITING: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub(super) const MIGRATION_FLAGS: cl_mem_migration_flags =
    CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;

/// Part of an object, unless it has one of the `forbidding` flags.
pub(super) fn in_object(
    queue: &Queue,
    object: &Ref<Memory>,
    block: Block,
    forbidding: cl_mem_flags,
) -> Result<Place> {
    require(object.context == queue.context, Error::InvalidContext)?;
    let place = Place::in_object(object, block)?;
    require(object.flags & forbidding == 0, Error::InvalidOperation)?;
    object.check_acquired()?;
    Ok(place)
}

pub(super) fn in_buffer(
    queue: &Queue,
    buffer: &Ref<Memory>,
    block: Block,
    forbidding: cl_mem_flags,
) -> Result<Place> {
    buffer.as_buffer().and_then(|_| in_object(queue, buffer, block, forbidding))
}

pub(super) fn on_host(pointer: *const c_void, block: Block) -> Result<Place> {
    let pointer = HostPointer::new(pointer.cast_mut()).ok_or(Error::InvalidValue)?;
    require(block.can_start_at(pointer.get().addr()), Error::InvalidValue)?;
    // SAFETY: the application lends the memory until the command ends.
    Ok(unsafe { Place::on_host(pointer, block) })
}

pub(super) fn triple(values: &In<usize>) -> Result<[usize; 3]> {
    values.slice(3).and_then(|values| values.try_into().ok()).ok_or(Error::InvalidValue)
}

fn rectangle(origin: &In<usize>, region: &In<usize>, row: usize, slice: usize) -> Result<Block> {
    Block::rectangle(triple(origin)?, triple(region)?, [row, slice])
}

pub(super) fn copy_between_objects(from: Place, to: Place) -> Result<Work> {
    require(from.extent() == to.extent(), Error::InvalidValue)?;
    require(!from.overlaps(&to), Error::MemCopyOverlap)?;
    Ok(from.copy_to(to))
}

/// What a map's flags ask for, and the flags of an object that forbid it.
pub(super) fn map_intent(flags: cl_map_flags) -> Result<(Intent, cl_mem_flags)> {
    let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require(discards || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, Error::InvalidValue)?;
    let forbidding = if flags & CL_MAP_READ != 0 { FORBIDS_READING } else { 0 }
        | if flags & !CL_MAP_READ != 0 { FORBIDS_WRITING } else { 0 };
    Ok((Intent { discards, writes: flags != CL_MAP_READ }, forbidding))
}

pub fn read(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    order: Order,
) -> Result<()> {
    let from = in_buffer(&queue, &buffer, Block::linear(offset, size)?, FORBIDS_READING)?;
    let to = on_host(host, Block::linear(0, size)?)?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_READ_BUFFER, from.copy_to(to))
}

pub fn write(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    order: Order,
) -> Result<()> {
    let to = in_buffer(&queue, &buffer, Block::linear(offset, size)?, FORBIDS_WRITING)?;
    let from = on_host(host, Block::linear(0, size)?)?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_WRITE_BUFFER, from.copy_to(to))
}

pub fn copy(
    queue: Ref<Queue>,
    source: Ref<Memory>,
    target: Ref<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    let from = in_buffer(&queue, &source, Block::linear(source_offset, size)?, 0)?;
    let to = in_buffer(&queue, &target, Block::linear(target_offset, size)?, 0)?;
    let on_cpu = copy_between_objects(from, to)?;
    let (from, to) = ((Held::Object(source), source_offset), (Held::Object(target), target_offset));
    let work = bulk::copy(&queue, from, to, size).unwrap_or(on_cpu);
    order.enqueue(&queue, CL_COMMAND_COPY_BUFFER, work)
}

pub fn read_rectangle(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *mut c_void,
    order: Order,
) -> Result<()> {
    let from =
        in_buffer(&queue, &buffer, rectangle(&origin, &region, row, slice)?, FORBIDS_READING)?;
    let to = on_host(host, rectangle(&host_origin, &region, host_row, host_slice)?)?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_READ_BUFFER_RECT, from.copy_to(to))
}

pub fn write_rectangle(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *const c_void,
    order: Order,
) -> Result<()> {
    let to = in_buffer(&queue, &buffer, rectangle(&origin, &region, row, slice)?, FORBIDS_WRITING)?;
    let from = on_host(host, rectangle(&host_origin, &region, host_row, host_slice)?)?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_WRITE_BUFFER_RECT, from.copy_to(to))
}

pub fn copy_rectangle(
    queue: Ref<Queue>,
    source: Ref<Memory>,
    target: Ref<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<usize>,
    source_row: usize,
    source_slice: usize,
    target_row: usize,
    target_slice: usize,
    order: Order,
) -> Result<()> {
    let from = rectangle(&source_origin, &region, source_row, source_slice)?;
    let to = rectangle(&target_origin, &region, target_row, target_slice)?;
    require(source != target || from.shares_a_pitch_with(&to), Error::InvalidValue)?;
    let (from, to) = (in_buffer(&queue, &source, from, 0)?, in_buffer(&queue, &target, to, 0)?);
    order.enqueue(&queue, CL_COMMAND_COPY_BUFFER_RECT, copy_between_objects(from, to)?)
}

pub fn fill(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    pattern: In<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    let place = in_buffer(&queue, &buffer, Block::linear(offset, size)?, 0)?;
    let pattern = fill_pattern(&pattern, pattern_size, offset, size)?;
    let on_gpu = bulk::fill(&queue, (Held::Object(buffer), offset), size, pattern);
    order.enqueue(&queue, CL_COMMAND_FILL_BUFFER, on_gpu.unwrap_or_else(|| place.fill(pattern)))
}

/// A pattern that tiles `size` bytes from `start`.
pub(super) fn fill_pattern(
    pattern: &In<c_void>,
    bytes: usize,
    start: usize,
    size: usize,
) -> Result<&[u8]> {
    let is_valid = bytes.is_power_of_two()
        && bytes <= size_of::<[cl_long; 16]>()
        && (start | size).is_multiple_of(bytes);
    require(is_valid, Error::InvalidValue)?;
    pattern.bytes(bytes).ok_or(Error::InvalidValue)
}

pub fn map(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    list: Handles<Event>,
    event: Out<cl_event>,
) -> Result<*mut c_void> {
    let order = Order::new(count, list, event)?.blocking(blocking);
    let ((intent, forbidding), block) = (map_intent(flags)?, Block::linear(offset, size)?);
    require(size > 0, Error::InvalidValue)?;
    in_buffer(&queue, &buffer, block, forbidding)?;
    let enqueue = |work| order.enqueue(&queue, CL_COMMAND_MAP_BUFFER, work);
    let (pointer, _) = buffer.map([block; 2], intent, enqueue)?;
    Ok(pointer.get().cast())
}

pub fn unmap(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    pointer: *mut c_void,
    order: Order,
) -> Result<()> {
    require(buffer.pipe.is_none(), Error::InvalidMemObject)?;
    require(buffer.context == queue.context, Error::InvalidContext)?;
    let pointer = HostPointer::new(pointer).ok_or(Error::InvalidValue)?;
    buffer.check_acquired()?;
    buffer.unmap(pointer, |work| order.enqueue(&queue, CL_COMMAND_UNMAP_MEM_OBJECT, work))
}

/// Every device reaches the same system memory, so nothing moves.
pub fn migrate(
    queue: Ref<Queue>,
    count: cl_uint,
    objects: Handles<Memory>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    let objects = objects.nonempty_list(count)?;
    require(objects.iter().all(|object| object.context == queue.context), Error::InvalidContext)?;
    require(flags & !MIGRATION_FLAGS == 0, Error::InvalidValue)?;
    order.enqueue(&queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, Work::Nothing)
}
