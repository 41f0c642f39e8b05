//! NV12 images: rows of luma, then half as many of chroma at the same pitch.

use cruller_gen::image::Tiling;
use cruller_gen::program::ImageType;
use opencl_sys::*;

use super::image::{Description, Image, chip_of};
use super::image_format::Format;
use super::memory::{Memory, Request};
use super::storage::Storage;
use crate::device::CACHE_LINE_BYTES;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// Both sides are multiples of this, as is the row of the chroma plane in a surface state (BXT PRM
/// volume 2c, RENDER_SURFACE_STATE).
pub const SIDE_UNIT: usize = 4;
/// The last row of Y tiles that a surface state's 14 bits can give as the chroma plane's.
pub const MAX_HEIGHT: usize = (1 << 14) - 32;

impl Memory {
    /// It is linear and has the pitch of the host's memory, so that a plane lies alike in both.
    ///
    /// # Safety
    /// The request's host memory must hold the image, and outlive it if it is lent.
    pub unsafe fn planar_image(request: Request, description: Description) -> Result<Ref<Self>> {
        let (layout, _) =
            description.given_layout(chip_of(&request)).ok_or(Error::InvalidImageSize)?;
        require(layout.pitch.is_multiple_of(2), Error::InvalidImageDescriptor)?;
        let size = description.pitches[0] * description.size[1] / 2 * 3;
        require(request.context.can_allocate(size), Error::MemObjectAllocationFailure)?;
        // SAFETY: the caller's contract.
        let storage = unsafe { Storage::holding(&request, size, CACHE_LINE_BYTES) }?;
        Ok(Self::new(request, storage, size, Some(Image { description, layout })))
    }

    /// Plane 0 or 1 of an NV12 image, as an image of its own.
    pub fn plane_of(
        parent: &Ref<Self>,
        request: Request,
        format: Format,
        plane: usize,
    ) -> Result<Ref<Self>> {
        let &order = [CL_R, CL_RG].get(plane).ok_or(Error::InvalidImageDescriptor)?;
        let is_bytes = matches!(format.channel_type, CL_UNORM_INT8 | CL_UNSIGNED_INT8);
        require(format.order == order && is_bytes, Error::InvalidImageFormatDescriptor)?;
        let whole = parent.as_image()?;
        let Description { size: [width, height, _], pitches: [pitch, _], .. } = whole.description;
        let size = [width >> plane, height >> plane, 1];
        let pitches = [pitch, pitch * size[1]];
        let description = Description { image_type: ImageType::Plane, format, size, pitches };
        let mut layout = description.layout(chip_of(&request), whole.layout.tiling);
        (layout.pitch, layout.is_swizzled) = (whole.layout.pitch, whole.layout.is_swizzled);
        let image = Image { description, layout };
        let start = plane * pitch * chroma_row(height, layout.tiling);
        let bytes = start..start + image.bytes_used();
        Ok(parent.part(request.properties, request.flags, bytes, Some(image)))
    }
}

/// A tiled plane starts a row of tiles.
pub(super) fn chroma_row(height: usize, tiling: Tiling) -> usize {
    height.next_multiple_of(tiling.tile()[1] as usize)
}
