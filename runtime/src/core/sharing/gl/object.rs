//! Making memory objects of GL's buffers, textures and renderbuffers.

use std::ops::RangeInclusive;
use std::os::fd::AsFd;

use cruller_gen::program::ImageType;
use opencl_sys::*;

use super::{Context, format, interop, layers};
use crate::core::image::Description;
use crate::core::memory::{Memory, Request};
use crate::core::sharing::{Import, Origin, Placement};
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::Ref;

pub const BUFFER: u32 = 0x8892;
pub const RENDERBUFFER: u32 = 0x8d41;
const TEXTURE_1D: u32 = 0x0de0;
const TEXTURE_2D: u32 = 0x0de1;
const TEXTURE_3D: u32 = 0x806f;
const TEXTURE_RECTANGLE: u32 = 0x84f5;
const TEXTURE_1D_ARRAY: u32 = 0x8c18;
const TEXTURE_2D_ARRAY: u32 = 0x8c1a;
const TEXTURE_BUFFER: u32 = 0x8c2a;
const CUBE_FACES: RangeInclusive<u32> = 0x8515..=0x851a;
const EGL_GL_TEXTURE_2D: u32 = 0x30b1;
const EGL_GL_RENDERBUFFER: u32 = 0x30b9;

/// What a memory object was made from.
#[derive(Clone, Copy)]
pub struct Name {
    pub target: u32,
    pub object: u32,
    pub level: i32,
}

impl Name {
    /// Gives nothing for a target that cannot be shared.
    pub fn kind(&self) -> Option<cl_gl_object_type> {
        Some(match self.target {
            BUFFER => CL_GL_OBJECT_BUFFER,
            RENDERBUFFER => CL_GL_OBJECT_RENDERBUFFER,
            TEXTURE_1D => CL_GL_OBJECT_TEXTURE1D,
            TEXTURE_2D | TEXTURE_RECTANGLE => CL_GL_OBJECT_TEXTURE2D,
            TEXTURE_3D => CL_GL_OBJECT_TEXTURE3D,
            TEXTURE_1D_ARRAY => CL_GL_OBJECT_TEXTURE1D_ARRAY,
            TEXTURE_2D_ARRAY => CL_GL_OBJECT_TEXTURE2D_ARRAY,
            TEXTURE_BUFFER => CL_GL_OBJECT_TEXTURE_BUFFER,
            target if CUBE_FACES.contains(&target) => CL_GL_OBJECT_TEXTURE2D,
            _ => return None,
        })
    }

    pub fn is_texture(&self) -> bool {
        !matches!(self.kind(), None | Some(CL_GL_OBJECT_BUFFER | CL_GL_OBJECT_RENDERBUFFER))
    }

    pub(super) fn is_in_buffer(&self) -> bool {
        matches!(self.target, BUFFER | TEXTURE_BUFFER)
    }

    /// EGL's name for its kind, if it may have been made of an EGL image.
    fn image_target(&self) -> Option<u32> {
        match self.target {
            TEXTURE_2D => Some(EGL_GL_TEXTURE_2D),
            RENDERBUFFER => Some(EGL_GL_RENDERBUFFER),
            _ => None,
        }
    }

    pub(super) fn request(&self) -> interop::Request {
        let (version, Self { target, object, level }) = (interop::VERSION, *self);
        interop::Request { version, target, object, level: level as u32, ..Default::default() }
    }
}

impl Context {
    pub fn share(&self, request: Request, name: Name) -> Result<Ref<Memory>> {
        require(name.level == 0, Error::InvalidMipLevel)?;
        // Until it is flushed, iris may keep an object inside another (`iris_flush_resource`).
        self.flush(&[name])?;
        let (export, dma_buf) = self.export(name)?;
        let import = Import::new(&request.context.devices, dma_buf.as_fd(), Origin::Gl(name))?;
        if name.target == BUFFER {
            let (offset, size) = (export.buffer_offset, export.buffer_bytes);
            return Memory::imported_buffer(request, import, offset, size);
        }
        let format = format::of(&self.binding, name, export.internal_format)?;
        let mut size = export.size.map(|texels| texels as usize);
        let image_type = match name.target {
            TEXTURE_BUFFER => {
                size = [export.buffer_bytes / format.bytes(), 1, 1];
                ImageType::Buffer
            }
            TEXTURE_1D => ImageType::Line,
            TEXTURE_1D_ARRAY => return Err(Error::InvalidOperation),
            TEXTURE_2D_ARRAY => ImageType::PlaneArray,
            TEXTURE_3D => ImageType::Volume,
            _ => ImageType::Plane,
        };
        let description = Description::exported(&request, image_type, format, size)?;
        let mut placement = place(&request, &import, name, &export, size)?;
        if let Some(target) = name.image_target() {
            let _turn = lock(&self.turn);
            placement.offset = self.binding.image_offset(target, name.object)?;
        }
        Memory::imported_image(request, import, description, placement).map_err(|error| match error
        {
            Error::InvalidImageDescriptor => Error::InvalidOperation,
            other => other,
        })
    }
}

/// Refuses what the export does not locate for certain.
fn place(
    request: &Request,
    import: &Import,
    name: Name,
    export: &interop::Export,
    [width, height, depth]: [usize; 3],
) -> Result<Placement> {
    if name.target == TEXTURE_BUFFER {
        return Placement::exported(0, export.buffer_offset, 0);
    }
    require(export.first_level == 0 && export.first_layer == 0, Error::InvalidOperation)?;
    // The stride of a 1D texture means nothing.
    let stride = if name.target == TEXTURE_1D { 0 } else { export.stride };
    let mut placement = Placement::exported(export.modifier, 0, stride)?;
    let face = if CUBE_FACES.contains(&name.target) { name.target - CUBE_FACES.start() } else { 0 };
    if depth > 1 || face > 0 {
        let rows = (import.span(0).bytes() as usize).checked_div(placement.row_pitch);
        let texture = layers::Texture {
            generation: request.context.devices[0].gpu.generation(),
            is_3d: name.target == TEXTURE_3D,
            tiling: placement.tiling,
            size: [width, height, if face > 0 { CUBE_FACES.count() } else { depth }],
            least_levels: export.levels,
            rows_available: rows.unwrap_or(0),
        };
        let rows = texture.layer_rows().ok_or(Error::InvalidOperation)?;
        let rows_before = face as usize * rows;
        let starts_tile = rows_before.is_multiple_of(placement.tiling.tile()[1] as usize);
        require(starts_tile, Error::InvalidOperation)?;
        placement.offset = rows_before * placement.row_pitch;
        placement.slice_pitch = rows * placement.row_pitch;
    }
    Ok(placement)
}
