//! The image formats of GL's internal formats.

use opencl_sys::*;

use super::binding::{Binding, call};
use super::object::Name;
use crate::core::image_format::Format;
use crate::error::{Error, Result};

const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80e1;
const RGBA8: u32 = 0x8058;
const SRGB8_ALPHA8: u32 = 0x8c43;
const UNSIGNED_BYTE: u32 = 0x1401;
const UNSIGNED_SHORT: u32 = 0x1403;
const READ_FRAMEBUFFER: u32 = 0x8ca8;
const READ_FRAMEBUFFER_BINDING: u32 = 0x8caa;
const COLOR_ATTACHMENT0: u32 = 0x8ce0;
const FRAMEBUFFER_COMPLETE: u32 = 0x8cd5;
const COLOR_READ_TYPE: u32 = 0x8b9a;
const COLOR_READ_FORMAT: u32 = 0x8b9b;

const ORDERS: [cl_channel_order; 3] = [CL_R, CL_RG, CL_RGBA];
/// For each channel type, the internal format with each of [`ORDERS`].
const SIZED: [(cl_channel_type, [u32; 3]); 12] = [
    (CL_UNORM_INT8, [0x8229, 0x822b, RGBA8]),
    (CL_UNORM_INT16, [0x822a, 0x822c, 0x805b]),
    (CL_SNORM_INT8, [0x8f94, 0x8f95, 0x8f97]),
    (CL_SNORM_INT16, [0x8f98, 0x8f99, 0x8f9b]),
    (CL_HALF_FLOAT, [0x822d, 0x822f, 0x881a]),
    (CL_FLOAT, [0x822e, 0x8230, 0x8814]),
    (CL_SIGNED_INT8, [0x8231, 0x8237, 0x8d8e]),
    (CL_SIGNED_INT16, [0x8233, 0x8239, 0x8d88]),
    (CL_SIGNED_INT32, [0x8235, 0x823b, 0x8d82]),
    (CL_UNSIGNED_INT8, [0x8232, 0x8238, 0x8d7c]),
    (CL_UNSIGNED_INT16, [0x8234, 0x823a, 0x8d76]),
    (CL_UNSIGNED_INT32, [0x8236, 0x823c, 0x8d70]),
];

pub fn of(binding: &Binding, name: Name, internal_format: u32) -> Result<Format> {
    let sized = |(channel_type, formats): (_, [u32; 3])| {
        Format::find(ORDERS[formats.iter().position(|&it| it == internal_format)?], channel_type)
    };
    let stored = || binding.with_context(|| read_format(binding, name));
    let format = match internal_format {
        SRGB8_ALPHA8 => Format::find(CL_sRGBA, CL_UNORM_INT8),
        // One that was made of an EGL image may have its channels the other way round.
        RGBA8 if !name.is_in_buffer() && stored().is_ok_and(|[order, _]| order == BGRA) => {
            Format::find(CL_BGRA, CL_UNORM_INT8)
        }
        // Mesa stores these as their first texels were given (`st_format.c`, `st_choose_format`).
        RGBA | BGRA => match stored()? {
            [RGBA, UNSIGNED_BYTE] => Format::find(CL_RGBA, CL_UNORM_INT8),
            [BGRA, UNSIGNED_BYTE] => Format::find(CL_BGRA, CL_UNORM_INT8),
            [RGBA, UNSIGNED_SHORT] => Format::find(CL_RGBA, CL_UNORM_INT16),
            _ => None,
        },
        _ => SIZED.into_iter().find_map(sized),
    };
    format.ok_or(Error::InvalidImageFormatDescriptor)
}

/// The format and type in which GL prefers to read an image, which for Mesa are how it is stored
/// (`framebuffer.c`, `_mesa_get_color_read_format`). It leaves GL's state as it was.
fn read_format(gl: &Binding, name: Name) -> Result<[u32; 2]> {
    let (to, place, Name { target, object, .. }) = (READ_FRAMEBUFFER, COLOR_ATTACHMENT0, name);
    // SAFETY: the types are GL's, a context is current, and each query gives one number.
    unsafe {
        let get = |what| {
            let mut value = 0;
            call!(gl, glGetIntegerv(what => u32, &raw mut value => *mut u32)).map(|()| value)
        };
        let (bound, mut ours) = (get(READ_FRAMEBUFFER_BINDING)?, 0);
        call!(gl, glGenFramebuffers(1 => i32, &raw mut ours => *mut u32))?;
        call!(gl, glBindFramebuffer(to => u32, ours => u32))?;
        match name.kind() {
            Some(CL_GL_OBJECT_RENDERBUFFER) => {
                call!(gl, glFramebufferRenderbuffer(to => u32, place => u32, target => u32, object => u32))
            }
            Some(CL_GL_OBJECT_TEXTURE1D) => {
                call!(gl, glFramebufferTexture1D(to => u32, place => u32, target => u32, object => u32, 0 => i32))
            }
            Some(CL_GL_OBJECT_TEXTURE2D) => {
                call!(gl, glFramebufferTexture2D(to => u32, place => u32, target => u32, object => u32, 0 => i32))
            }
            _ => {
                call!(gl, glFramebufferTextureLayer(to => u32, place => u32, object => u32, 0 => i32, 0 => i32))
            }
        }?;
        let format = match call!(gl, glCheckFramebufferStatus(to => u32) -> u32)? {
            FRAMEBUFFER_COMPLETE => [get(COLOR_READ_FORMAT)?, get(COLOR_READ_TYPE)?],
            _ => [0; 2],
        };
        call!(gl, glBindFramebuffer(to => u32, bound => u32))?;
        call!(gl, glDeleteFramebuffers(1 => i32, &raw const ours => *const u32))?;
        Ok(format)
    }
}
