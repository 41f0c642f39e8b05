//! Images that lie where another driver put them.

use std::sync::Arc;

use cruller_gen::i915::PAGE_BYTES;
use cruller_gen::image::Tiling;
use cruller_gen::program::ImageType;

use super::{Import, holds};
use crate::core::image::{Description, Image, MAX_PITCH, chip_of};
use crate::core::image_format::Format;
use crate::core::memory::{Memory, Request};
use crate::core::storage::Storage;
use crate::error::{Error, Result, require};
use crate::object::{Object, Ref};

/// DRM's format modifiers for the layouts that we can read (Linux, `drm_fourcc.h`). Intel's others
/// are compressed, or have tiles that its drivers do not export on these chips.
const MODIFIERS: [(u64, Tiling); 3] =
    [(0, Tiling::Linear), (1 << 56 | 1, Tiling::X), (1 << 56 | 2, Tiling::Y)];

/// Where an image starts in a dma-buf, and how it is laid out. A pitch of 0 is the least possible.
#[derive(Clone, Copy)]
pub struct Placement {
    pub offset: usize,
    pub tiling: Tiling,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Placement {
    pub(super) fn exported(modifier: u64, offset: usize, row_pitch: u32) -> Result<Self> {
        let known = MODIFIERS.into_iter().find(|&(known, _)| known == modifier);
        let (_, tiling) = known.ok_or(Error::InvalidImageFormatDescriptor)?;
        Ok(Self { offset, tiling, row_pitch: row_pitch as usize, slice_pitch: 0 })
    }

    /// A bare dma-buf has no modifier, only the tiling that its exporter gave the kernel.
    pub fn of_whole(import: &Import, [row_pitch, slice_pitch]: [usize; 2]) -> Result<Self> {
        let tiling = import.span(0).buffer().tiling().map_err(|_| Error::OutOfResources)?;
        Ok(Self { offset: 0, tiling, row_pitch, slice_pitch })
    }

    /// Gives nothing if no surface can describe it.
    fn image(&self, request: &Request, mut description: Description) -> Option<Image> {
        let Description { image_type, format, size: [width, _, depth], .. } = description;
        let devices = &request.context.devices;
        let chip = chip_of(request);
        let is_linear = self.tiling == Tiling::Linear;
        let mut layout = description.layout(chip, self.tiling);
        let widest_texel = if format.is_planar() { 2 } else { format.bytes() };
        let unit = if is_linear { widest_texel } else { self.tiling.tile()[0] as usize };
        let least = (width * format.bytes()).next_multiple_of(unit);
        let row_pitch = if self.row_pitch == 0 { least } else { self.row_pitch };
        let is_given = self.slice_pitch != 0 && depth > 1;
        let pitch = match image_type {
            ImageType::Buffer => format.bytes(),
            ImageType::LineArray if is_given => self.slice_pitch,
            _ => row_pitch,
        };
        let suits = row_pitch >= least
            && pitch <= MAX_PITCH
            && pitch.is_multiple_of(unit)
            && self.offset.is_multiple_of(if is_linear { unit } else { PAGE_BYTES as usize })
            && (is_linear || image_type.axes().contains(&1))
            && (is_linear || devices.iter().all(|device| device.gpu.model.chip == chip));
        suits.then_some(())?;
        layout.pitch = pitch as u32;
        let slice_pitch = match image_type {
            ImageType::PlaneArray | ImageType::Volume => {
                if depth > 1 {
                    let bytes =
                        if is_given { self.slice_pitch } else { pitch * description.size[1] };
                    bytes.is_multiple_of(pitch).then_some(())?;
                    layout = layout.with_layer_rows((bytes / pitch).try_into().ok()?)?;
                }
                layout.slice_pitch() as usize
            }
            ImageType::LineArray => pitch,
            _ => row_pitch * description.size[1],
        };
        description.pitches = [row_pitch, slice_pitch];
        Some(Image { description, layout })
    }
}

impl Description {
    /// Of an image that another API has made, if our kernels can use it as the request says.
    pub(super) fn exported(
        request: &Request,
        image_type: ImageType,
        format: Format,
        size: [usize; 3],
    ) -> Result<Self> {
        let device = &request.context.devices[0];
        let mut offered = Format::offered(device.gpu.generation(), image_type, request.flags);
        require(offered.any(|it| it == format), Error::InvalidImageFormatDescriptor)?;
        let limits = device.max_image_size(image_type);
        let fits = (0..3).all(|axis| (1..=limits[axis]).contains(&size[axis]));
        require(fits, Error::InvalidImageSize)?;
        Ok(Self { image_type, format, size, pitches: [0; 2] })
    }
}

impl Memory {
    /// The description's pitches are not used.
    pub fn imported_image(
        request: Request,
        import: Import,
        description: Description,
        placement: Placement,
    ) -> Result<Ref<Self>> {
        let mut image =
            placement.image(&request, description).ok_or(Error::InvalidImageDescriptor)?;
        if placement.tiling != Tiling::Linear {
            let swizzles = request.context.devices[0].gpu.swizzles();
            image.layout.is_swizzled = swizzles.map_err(|_| Error::OutOfResources)?;
        }
        let (offset, size) = (placement.offset, image.bytes_used());
        require(holds(&import.span(0), offset, size), Error::InvalidImageSize)?;
        let whole = Self::of(request, Arc::new(Storage::imported(import)), size);
        Ok(Object::new(Self { offset, image: Some(image), ..whole }))
    }
}
