//! Creating images, and what they report.

use std::ffi::c_void;
use std::ptr::null_mut;

use cruller_gen::program::ImageType;
use opencl_sys::*;

use super::argument::{Argument, In, Out};
use super::external::External;
use super::info::Info;
use super::memory::{check_flags, inherited_flags, request};
use super::va;
use crate::core::block::Block;
use crate::core::context::Context;
use crate::core::image::Description;
use crate::core::image_format::{self, Format};
use crate::core::memory::{Memory, Request};
use crate::core::planar;
use crate::core::sharing::Placement;
use crate::error::{Error, Result, require};
use crate::object::Ref;

const TYPES: [(cl_mem_object_type, ImageType); 6] = [
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageType::Buffer),
    (CL_MEM_OBJECT_IMAGE1D, ImageType::Line),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageType::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageType::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageType::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageType::Volume),
];

fn type_of(code: cl_mem_object_type) -> Option<ImageType> {
    TYPES.into_iter().find(|&(known, _)| known == code).map(|(_, image_type)| image_type)
}

pub(super) fn object_type(memory: &Memory) -> cl_mem_object_type {
    let image_type = memory.image.map(|image| image.description.image_type);
    let row = TYPES.into_iter().find(|&(_, known)| Some(known) == image_type);
    let other = if memory.pipe.is_some() { CL_MEM_OBJECT_PIPE } else { CL_MEM_OBJECT_BUFFER };
    row.map_or(other, |(code, _)| code)
}

/// What OpenCL reports as a slice pitch: none, for a type without slices or layers.
pub(super) fn slice_pitch(image_type: ImageType, pitch: usize) -> usize {
    if image_type.axes().contains(&2) { pitch } else { 0 }
}

fn offered(
    context: &Context,
    image_type: ImageType,
    flags: cl_mem_flags,
) -> impl Iterator<Item = Format> {
    Format::offered(context.devices[0].gpu.generation(), image_type, flags)
}

pub fn formats(
    context: Ref<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    room: cl_uint,
    list: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let image_type = type_of(image_type).ok_or(Error::InvalidValue)?;
    require(room > 0 || list.is_null(), Error::InvalidValue)?;
    // A kernel can read and write whatever it can write.
    let flags = if flags & CL_MEM_KERNEL_READ_AND_WRITE == 0 { flags } else { CL_MEM_READ_WRITE };
    let formats = || offered(&context, image_type, flags);
    count.set(|| formats().count() as cl_uint);
    list.set_all(formats().take(room as usize).map(|format| cl_image_format {
        image_channel_order: format.order,
        image_channel_data_type: format.channel_type,
    }));
    Ok(())
}

fn checked_size(
    context: &Context,
    image_type: ImageType,
    given: &cl_image_desc,
) -> Result<[usize; 3]> {
    let depth = if image_type.is_array() { given.image_array_size } else { given.image_depth };
    let (given, mut size) = ([given.image_width, given.image_height, depth], [1; 3]);
    image_type.axes().iter().for_each(|&axis| size[axis] = given[axis]);
    require(!size.contains(&0), Error::InvalidImageDescriptor)?;
    let mut limits = context.devices.iter().map(|device| device.max_image_size(image_type));
    let fits = limits.any(|limit| (0..3).all(|axis| size[axis] <= limit[axis]));
    require(fits, Error::InvalidImageSize).map(|()| size)
}

/// The pitches of the memory that an image is made from, with no gaps where none is given.
fn checked_pitches(
    image_type: ImageType,
    format: Format,
    [width, height, depth]: [usize; 3],
    given: &cl_image_desc,
    has_source: bool,
) -> Option<[usize; 2]> {
    let row = if image_type == ImageType::Buffer { 0 } else { given.image_row_pitch };
    let given = [row, slice_pitch(image_type, given.image_slice_pitch)];
    let all = Block::rectangle([0; 3], [width * format.bytes(), height, depth], given).ok()?;
    let is_valid = (has_source || given == [0; 2])
        && row.is_multiple_of(format.bytes())
        && all.pitches()[1].checked_mul(depth).is_some_and(|bytes| isize::try_from(bytes).is_ok());
    is_valid.then(|| all.pitches())
}

fn checked_parent(
    request: &Request,
    image_type: ImageType,
    given: &cl_image_desc,
) -> Result<Option<Ref<Memory>>> {
    // SAFETY: the application must give null or a memory object.
    let parent = unsafe { <Option<Ref<Memory>>>::from_raw(given.buffer) };
    let parent = parent.map_err(|_| Error::InvalidImageDescriptor)?;
    let parent_type = parent.as_ref().map(|parent| object_type(parent));
    let is_valid = match image_type {
        ImageType::Buffer => parent_type == Some(CL_MEM_OBJECT_BUFFER),
        ImageType::Plane => {
            matches!(parent_type, None | Some(CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_IMAGE2D))
        }
        _ => parent.is_none(),
    };
    let is_ours = parent.iter().all(|parent| parent.context == request.context);
    require(is_valid && is_ours, Error::InvalidImageDescriptor).map(|()| parent)
}

fn check_planar(flags: cl_mem_flags, given: &cl_image_desc) -> Result<()> {
    require(flags & CL_MEM_HOST_NO_ACCESS != 0, Error::InvalidValue)?;
    let is_valid = (given.image_width | given.image_height).is_multiple_of(planar::SIDE_UNIT)
        && given.image_depth <= 1
        && given.buffer.is_null();
    require(is_valid, Error::InvalidImageDescriptor)?;
    require(given.image_height <= planar::MAX_HEIGHT, Error::InvalidImageSize)
}

/// `flags` are as given: the request's have defaults, where an image with a parent inherits.
fn new_image(
    mut request: Request,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    given: Option<&cl_image_desc>,
    external: Option<External>,
) -> Result<Ref<Memory>> {
    let format = format.first().map(|it| (it.image_channel_order, it.image_channel_data_type));
    let is_valid = |&(order, channel_type): &_| image_format::is_valid(order, channel_type);
    let wanted = format.filter(is_valid).ok_or(Error::InvalidImageFormatDescriptor)?;
    let given = given.filter(|given| given.num_mip_levels == 0 && given.num_samples == 0);
    let given = given.ok_or(Error::InvalidImageDescriptor)?;
    let image_type = type_of(given.image_type).ok_or(Error::InvalidImageDescriptor)?;
    let parent = checked_parent(&request, image_type, given)?;
    let is_planar =
        |parent: &&Ref<Memory>| parent.image.is_some_and(|it| it.description.format.is_planar());
    let planar_parent = parent.as_ref().filter(is_planar);
    // A plane's size is its parent's affair.
    let size = if planar_parent.is_some() {
        [0; 3]
    } else {
        checked_size(&request.context, image_type, given)?
    };
    if let Some(parent) = &parent {
        require(external.is_none(), Error::InvalidImageDescriptor)?;
        request.flags = inherited_flags(parent.flags, flags)?;
    }
    if wanted.0 == CL_NV12_INTEL {
        check_planar(request.flags, given)?;
    }
    let format = offered(&request.context, image_type, request.flags)
        .find(|format| (format.order, format.channel_type) == wanted)
        .ok_or(Error::ImageFormatNotSupported)?;
    if let Some(parent) = planar_parent {
        return Memory::plane_of(parent, request, format, given.image_depth);
    }
    let has_source = request.host.is_some() || parent.is_some() || external.is_some();
    let pitches = checked_pitches(image_type, format, size, given, has_source);
    let pitches = pitches.ok_or(Error::InvalidImageDescriptor)?;
    let mut description = Description { image_type, format, size, pitches };

    if let Some(external) = external {
        let pitches = [given.image_row_pitch, slice_pitch(image_type, given.image_slice_pitch)];
        return external.import(request, |request, import| {
            let placement = Placement::of_whole(&import, pitches)?;
            Memory::imported_image(request, import, description, placement)
        });
    }
    let Some(parent) = parent else {
        let bytes = size.iter().product::<usize>() * format.bytes();
        require(request.context.can_allocate(bytes), Error::MemObjectAllocationFailure)?;
        // SAFETY: the application lends the texels, for good if it sets CL_MEM_USE_HOST_PTR.
        return unsafe {
            match format.is_planar() {
                true => Memory::planar_image(request, description),
                false => Memory::new_image(request, description),
            }
        };
    };
    // Only a buffer that is imported, or in shared virtual memory, can start elsewhere.
    let is_aligned = parent.start().get().addr().is_multiple_of(format.bytes());
    require(is_aligned, Error::InvalidImageFormatDescriptor)?;
    if let Some(viewed) = parent.image.map(|image| image.description) {
        let same_pitch = given.image_row_pitch == 0 || pitches == viewed.pitches;
        let matches = size == viewed.size && same_pitch && format.can_view(viewed.format);
        require(matches, Error::InvalidImageFormatDescriptor)?;
        description.pitches = viewed.pitches;
    }
    Memory::image_of(&parent, request, description)
}

pub fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    given: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    new_image(request(context, &[], flags, host)?, flags, format, given.first(), None)
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    given: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    let (properties, external) = External::read(&context, &properties)?;
    new_image(request(context, properties, flags, host)?, flags, format, given.first(), external)
}

/// OpenCL 1.1 has no descriptor, and calls every fault of one a wrong size.
fn create_as_of_old(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    let given = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let request = request(context, &[], flags, host)?;
    new_image(request, flags, format, Some(&given), None).map_err(|error| match error {
        Error::InvalidImageDescriptor => Error::InvalidImageSize,
        other => other,
    })
}

pub fn create_2d(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row: usize,
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    let size = [width, height, 1];
    create_as_of_old(context, flags, format, CL_MEM_OBJECT_IMAGE2D, size, [row, 0], host)
}

pub fn create_3d(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: *mut c_void,
) -> Result<Ref<Memory>> {
    require(depth > 1, Error::InvalidImageSize)?;
    let size = [width, height, depth];
    create_as_of_old(context, flags, format, CL_MEM_OBJECT_IMAGE3D, size, [row, slice], host)
}

pub fn info(memory: Ref<Memory>, name: cl_image_info) -> Result<Info> {
    let Description { image_type, format, size, pitches } = memory.as_image()?.description;
    let size_if = |is_there: bool, axis: usize| Info::from(if is_there { size[axis] } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => Info::from_iter([format.order, format.channel_type]),
        CL_IMAGE_ELEMENT_SIZE => format.bytes().into(),
        CL_IMAGE_ROW_PITCH => pitches[0].into(),
        CL_IMAGE_SLICE_PITCH => slice_pitch(image_type, pitches[1]).into(),
        CL_IMAGE_WIDTH => size[0].into(),
        CL_IMAGE_HEIGHT => size_if(image_type.axes().contains(&1), 1),
        CL_IMAGE_DEPTH => size_if(image_type == ImageType::Volume, 2),
        CL_IMAGE_ARRAY_SIZE => size_if(image_type.is_array(), 2),
        CL_IMAGE_BUFFER => memory.parent.as_ref().filter(|parent| parent.image.is_none()).into(),
        va::IMAGE_PLANE => va::plane_of(&memory)?.index.into(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(Error::InvalidValue),
    })
}
