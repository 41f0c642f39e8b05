//! Commands that move the contents of images.

use std::ffi::c_void;

use cruller_gen::program::ImageType;
use opencl_sys::*;

use super::argument::{Handles, In, Out};
use super::image::slice_pitch;
use super::queue::Order;
use super::transfer::{
    FORBIDS_READING, FORBIDS_WRITING, copy_between_objects, in_buffer, in_object, map_intent,
    on_host, triple,
};
use crate::core::block::Block;
use crate::core::event::Event;
use crate::core::image::Region;
use crate::core::memory::Memory;
use crate::core::queue::Queue;
use crate::core::transfer::Place;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// OpenCL gives a 1D array's layers second, where other images have rows.
fn along_axes(image_type: ImageType, values: &In<usize>) -> Result<[usize; 3]> {
    let [x, y, z] = triple(values)?;
    Ok(if image_type == ImageType::LineArray { [x, z, y] } else { [x, y, z] })
}

fn region_of(image: &Memory, origin: &In<usize>, region: &In<usize>) -> Result<Region> {
    let image_type = image.as_image()?.description.image_type;
    Ok(Region { origin: along_axes(image_type, origin)?, extent: along_axes(image_type, region)? })
}

/// Part of an image, unless the image has one of the `forbidding` flags.
fn in_image(
    queue: &Queue,
    image: &Ref<Memory>,
    origin: &In<usize>,
    region: &In<usize>,
    forbidding: cl_mem_flags,
) -> Result<Place> {
    let block = image.as_image()?.block(region_of(image, origin, region)?)?;
    in_object(queue, image, block, forbidding)
}

/// The host's side of a read or a write.
fn beside(
    image: &Memory,
    place: &Place,
    host: *const c_void,
    pitches: [usize; 2],
) -> Result<Place> {
    let image_type = image.as_image()?.description.image_type;
    require(slice_pitch(image_type, pitches[1]) == pitches[1], Error::InvalidValue)?;
    on_host(host, Block::new([0; 3], place.extent(), pitches)?)
}

/// The same bytes with no gaps, from `offset` on in a buffer.
fn packed_in(queue: &Queue, buffer: &Ref<Memory>, offset: usize, like: &Place) -> Result<Place> {
    in_buffer(queue, buffer, Block::new([offset, 0, 0], like.extent(), [0; 2])?, 0)
}

/// OpenCL forbids copies between a 1D image and the buffer that it was made from.
fn check_apart(image: &Memory, buffer: &Ref<Memory>) -> Result<()> {
    let is_line = image.as_image()?.description.image_type == ImageType::Buffer;
    require(!is_line || image.parent.as_ref() != Some(buffer), Error::InvalidMemObject)
}

pub fn read(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocking: bool,
    origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host: *mut c_void,
    order: Order,
) -> Result<()> {
    let from = in_image(&queue, &image, &origin, &region, FORBIDS_READING)?;
    let to = beside(&image, &from, host, [row, slice])?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_READ_IMAGE, from.copy_to(to))
}

pub fn write(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocking: bool,
    origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host: *const c_void,
    order: Order,
) -> Result<()> {
    let to = in_image(&queue, &image, &origin, &region, FORBIDS_WRITING)?;
    let from = beside(&image, &to, host, [row, slice])?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_WRITE_IMAGE, from.copy_to(to))
}

pub fn copy(
    queue: Ref<Queue>,
    source: Ref<Memory>,
    target: Ref<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<usize>,
    order: Order,
) -> Result<()> {
    let formats = [source.as_image()?, target.as_image()?].map(|image| image.description.format);
    require(formats[0] == formats[1], Error::ImageFormatMismatch)?;
    let from = in_image(&queue, &source, &source_origin, &region, 0)?;
    let to = in_image(&queue, &target, &target_origin, &region, 0)?;
    // Between a 1D array and another type, layers stand for rows.
    let (from, to) = match from.extent() == to.extent() {
        true => (from, to),
        false => (from.with_layers_as_rows(), to.with_layers_as_rows()),
    };
    order.enqueue(&queue, CL_COMMAND_COPY_IMAGE, copy_between_objects(from, to)?)
}

pub fn copy_to_buffer(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    buffer: Ref<Memory>,
    origin: In<usize>,
    region: In<usize>,
    offset: usize,
    order: Order,
) -> Result<()> {
    check_apart(&image, &buffer)?;
    let from = in_image(&queue, &image, &origin, &region, 0)?;
    let to = packed_in(&queue, &buffer, offset, &from)?;
    order.enqueue(&queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, from.copy_to(to))
}

pub fn copy_from_buffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    image: Ref<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<usize>,
    order: Order,
) -> Result<()> {
    check_apart(&image, &buffer)?;
    let to = in_image(&queue, &image, &origin, &region, 0)?;
    let from = packed_in(&queue, &buffer, offset, &to)?;
    order.enqueue(&queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, from.copy_to(to))
}

pub fn fill(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    colour: In<c_void>,
    origin: In<usize>,
    region: In<usize>,
    order: Order,
) -> Result<()> {
    let place = in_image(&queue, &image, &origin, &region, 0)?;
    let format = image.as_image()?.description.format;
    let channels = if format.order == CL_DEPTH { 1 } else { 4 };
    let (given, _) = colour.bytes(4 * channels).ok_or(Error::InvalidValue)?.as_chunks();
    let colour = std::array::from_fn(|channel| u32::from_ne_bytes(given[channel % channels]));
    let texel = format.surface.texel().encode(colour).to_le_bytes();
    order.enqueue(&queue, CL_COMMAND_FILL_IMAGE, place.fill(&texel[..format.bytes()]))
}

pub fn map(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<usize>,
    row: Out<usize>,
    slice: Out<usize>,
    count: cl_uint,
    list: Handles<Event>,
    event: Out<cl_event>,
) -> Result<*mut c_void> {
    let order = Order::new(count, list, event)?.blocking(blocking);
    let (image, (intent, forbidding)) = (memory.as_image()?, map_intent(flags)?);
    in_image(&queue, &memory, &origin, &region, forbidding)?;
    let (image_type, region) =
        (image.description.image_type, region_of(&memory, &origin, &region)?);
    let has_slices = image_type.axes().contains(&2);
    require(!(row.is_null() || has_slices && slice.is_null()), Error::InvalidValue)?;
    let blocks = [image.block(region)?, image.description.given_block(region)?];
    let enqueue = |work| order.enqueue(&queue, CL_COMMAND_MAP_IMAGE, work);
    let (pointer, pitches) = memory.map(blocks, intent, enqueue)?;
    row.set(|| pitches[0]);
    slice.set(|| slice_pitch(image_type, pitches[1]));
    Ok(pointer.get().cast())
}
