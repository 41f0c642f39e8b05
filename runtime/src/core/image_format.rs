//! OpenCL's image formats, and the surface formats that hold them.

use cruller_gen::chip::Generation;
use cruller_gen::image::Format::{self as Surface, *};
use cruller_gen::isa::message::Access;
use cruller_gen::program::ImageType;
use opencl_sys::*;

use super::memory::NO_ACCESS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    pub surface: Surface,
}

/// In an order that lets each channel order take a run of them.
const CHANNEL_TYPES: [cl_channel_type; 12] = [
    CL_UNORM_INT8,
    CL_UNORM_INT16,
    CL_FLOAT,
    CL_HALF_FLOAT,
    CL_SNORM_INT8,
    CL_SNORM_INT16,
    CL_SIGNED_INT8,
    CL_SIGNED_INT16,
    CL_SIGNED_INT32,
    CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32,
];

/// Each order's first channel type, as a position in [`CHANNEL_TYPES`], and its surface formats.
#[rustfmt::skip]
const ORDERS: [(cl_channel_order, usize, &[Surface]); 10] = [
    (CL_RGBA, 0, &[
        R8G8B8A8_UNORM, R16G16B16A16_UNORM, R32G32B32A32_FLOAT, R16G16B16A16_FLOAT,
        R8G8B8A8_SNORM, R16G16B16A16_SNORM,
        R8G8B8A8_SINT, R16G16B16A16_SINT, R32G32B32A32_SINT,
        R8G8B8A8_UINT, R16G16B16A16_UINT, R32G32B32A32_UINT,
    ]),
    (CL_RG, 0, &[
        R8G8_UNORM, R16G16_UNORM, R32G32_FLOAT, R16G16_FLOAT, R8G8_SNORM, R16G16_SNORM,
        R8G8_SINT, R16G16_SINT, R32G32_SINT, R8G8_UINT, R16G16_UINT, R32G32_UINT,
    ]),
    (CL_R, 0, &[
        R8_UNORM, R16_UNORM, R32_FLOAT, R16_FLOAT, R8_SNORM, R16_SNORM,
        R8_SINT, R16_SINT, R32_SINT, R8_UINT, R16_UINT, R32_UINT,
    ]),
    (CL_BGRA, 0, &[B8G8R8A8_UNORM]),
    (CL_sRGBA, 0, &[R8G8B8A8_SRGB]),
    (CL_sBGRA, 0, &[B8G8R8A8_SRGB]),
    (CL_A, 0, &[A8_UNORM, A16_UNORM, A32_FLOAT, A16_FLOAT]),
    (CL_INTENSITY, 0, &[I8_UNORM, I16_UNORM, I32_FLOAT, I16_FLOAT]),
    (CL_LUMINANCE, 0, &[L8_UNORM, L16_UNORM, L32_FLOAT, L16_FLOAT]),
    (CL_DEPTH, 1, &[R16_UNORM, R32_FLOAT]),
];

impl Format {
    /// Its element is a byte of luma.
    pub const NV12: Self =
        Self { order: CL_NV12_INTEL, channel_type: CL_UNORM_INT8, surface: R8_UNORM };

    pub fn is_planar(self) -> bool {
        self == Self::NV12
    }

    fn all() -> impl Iterator<Item = Self> {
        ORDERS.into_iter().flat_map(|(order, first, surfaces)| {
            let pairs = CHANNEL_TYPES[first..].iter().zip(surfaces);
            pairs.map(move |(&channel_type, &surface)| Self { order, channel_type, surface })
        })
    }

    pub fn find(order: cl_channel_order, channel_type: cl_channel_type) -> Option<Self> {
        Self::all().find(|format| (format.order, format.channel_type) == (order, channel_type))
    }

    /// Those that an image of this type can have, if kernels may do to it what `flags` allow.
    pub fn offered(
        generation: Generation,
        image_type: ImageType,
        flags: cl_mem_flags,
    ) -> impl Iterator<Item = Self> {
        let has_depth = matches!(image_type, ImageType::Plane | ImageType::PlaneArray);
        let is_written = flags & (CL_MEM_READ_ONLY | NO_ACCESS) == 0;
        // An application that takes every listed format in turn would fail to create this one.
        let is_read = flags & CL_MEM_HOST_NO_ACCESS != 0 && generation >= Generation::Gen8;
        let has_planar =
            image_type == ImageType::Plane && (flags & NO_ACCESS != 0 || is_read && !is_written);
        let plain = Self::all().filter(move |format| {
            (has_depth || format.order != CL_DEPTH)
                && (!is_written || format.for_writing().is_typed(Access::Write, generation))
        });
        plain.chain(has_planar.then_some(Self::NV12))
    }

    /// Luminance and intensity are written as the red that they store.
    pub fn for_writing(self) -> Surface {
        let order =
            if matches!(self.order, CL_LUMINANCE | CL_INTENSITY) { CL_R } else { self.order };
        Self::find(order, self.channel_type).unwrap_or(self).surface
    }

    pub fn bytes(self) -> usize {
        self.surface.texel().bytes as usize
    }

    /// Whether an image of this format may be made from one of the other.
    pub fn can_view(self, other: Self) -> bool {
        let plain = |order| match order {
            opencl_sys::CL_sRGBA => CL_RGBA,
            opencl_sys::CL_sBGRA => CL_BGRA,
            CL_DEPTH => CL_R,
            _ => order,
        };
        self.channel_type == other.channel_type && plain(self.order) == plain(other.order)
    }
}

/// Whether the specification has such a format, offered or not.
pub fn is_valid(order: cl_channel_order, channel_type: cl_channel_type) -> bool {
    let is_one_of = |orders: &[cl_channel_order]| orders.contains(&order);
    let is_among = |count: usize| CHANNEL_TYPES[..count].contains(&channel_type);
    let is_bytes = [CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8];
    match channel_type {
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010 => {
            is_one_of(&[CL_RGB, CL_RGBx])
        }
        CL_UNORM_INT_101010_2 => order == CL_RGBA,
        _ if is_one_of(&[CL_R, CL_Rx, CL_A, CL_RG, CL_RGx, CL_RA, CL_RGBA]) => is_among(12),
        _ if is_one_of(&[CL_INTENSITY, CL_LUMINANCE]) => is_among(6),
        _ if is_one_of(&[CL_ARGB, CL_BGRA, CL_ABGR]) => is_bytes.contains(&channel_type),
        CL_UNORM_INT8 => is_one_of(&[CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA, CL_NV12_INTEL]),
        CL_UNORM_INT16 | CL_FLOAT => order == CL_DEPTH,
        _ => false,
    }
}
