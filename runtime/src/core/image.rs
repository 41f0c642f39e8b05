//! Images: how each is stored, and where its regions lie.

use cruller_gen::batch::ImageArgument;
use cruller_gen::chip::{Chip, Generation};
use cruller_gen::i915::PAGE_BYTES;
use cruller_gen::image::{Image as Layout, Tiling};
use cruller_gen::program::{ImageAccess, ImageType};
use cruller_gen::state::SurfaceType;
use opencl_sys::CL_MEM_ALLOC_HOST_PTR;

use super::block::Block;
use super::image_format::Format;
use super::memory::{Memory, Request};
use super::planar;
use super::storage::Storage;
use super::transfer::Place;
use crate::device::CACHE_LINE_BYTES;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// The most that a surface state holds.
pub(super) const MAX_PITCH: usize = 256 << 10;
/// An image is not tiled if that would take more than this many times the memory.
const MAX_TILING_GROWTH: u64 = 2;

/// An image as the application sees it.
#[derive(Clone, Copy)]
pub struct Description {
    pub image_type: ImageType,
    pub format: Format,
    /// Columns, rows, and slices or layers. An axis that the type lacks has one.
    pub size: [usize; 3],
    /// Of rows and slices, in the memory that the image was made from. Else they leave no gaps.
    pub pitches: [usize; 2],
}

#[derive(Clone, Copy)]
pub struct Image {
    pub description: Description,
    pub(super) layout: Layout,
}

/// Texels of an image, along the axes of [`Description::size`].
#[derive(Clone, Copy)]
pub struct Region {
    pub origin: [usize; 3],
    pub extent: [usize; 3],
}

impl Description {
    pub(super) fn layout(&self, chip: Chip, tiling: Tiling) -> Layout {
        let kind = match self.image_type {
            ImageType::Buffer => SurfaceType::Buffer,
            ImageType::Volume => SurfaceType::Image3d,
            _ => SurfaceType::Image2d,
        };
        let [width, height, depth] = self.size.map(|texels| texels as u32);
        let is_lines = self.image_type == ImageType::LineArray;
        let size = if is_lines { [width, depth, 1] } else { [width, height, depth] };
        let mut layout = Layout::new(chip.generation(), kind, self.format.surface, tiling, size);
        // Even with one layer, so that the sampler takes the last coordinate for a layer.
        layout.array = self.image_type == ImageType::PlaneArray;
        layout
    }

    /// Y tiles put neighbouring rows in one cache line, which suits the sampler. Gen7 may swizzle
    /// their addresses (i915, `intel_ggtt_fencing.c`), and without an LLC our memory is snooped,
    /// which a tiled surface may not be (BXT PRM volume 2c, RENDER_SURFACE_STATE, "Tile Mode").
    fn fastest_layout(&self, chip: Chip) -> Layout {
        let linear = self.layout(chip, Tiling::Linear);
        if self.size[1] == 1 || chip.generation() < Generation::Gen8 || !chip.facts().has_llc {
            return linear;
        }
        let tiled = self.layout(chip, Tiling::Y);
        let limit = MAX_TILING_GROWTH * linear.bytes().next_multiple_of(PAGE_BYTES);
        if tiled.bytes() <= limit { tiled } else { linear }
    }

    /// The layout of the application's own memory and its size, if a surface can describe that.
    pub(super) fn given_layout(&self, chip: Chip) -> Option<(Layout, usize)> {
        let (mut layout, [pitch, _]) = (self.layout(chip, Tiling::Linear), self.pitches);
        match self.image_type {
            ImageType::Buffer | ImageType::Line => {}
            ImageType::Plane if pitch <= MAX_PITCH => layout.pitch = pitch as u32,
            _ => return None,
        }
        Some((layout, pitch * self.size[1]))
    }

    /// Where a region lies in memory with these pitches.
    fn block(&self, Region { origin, extent }: Region, pitches: [usize; 2]) -> Result<Block> {
        let fits = |axis: usize| {
            origin[axis].checked_add(extent[axis]).is_some_and(|end| end <= self.size[axis])
        };
        require((0..3).all(fits), Error::InvalidValue)?;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.format.bytes(), y, z];
        Block::new(in_bytes(origin), in_bytes(extent), pitches)
    }

    /// Where a region lies in the memory that the image was made from.
    pub fn given_block(&self, region: Region) -> Result<Block> {
        self.block(region, self.pitches)
    }
}

impl Image {
    /// Up to its last texel, or to the end of that texel's row of tiles.
    pub(super) fn bytes_used(&self) -> usize {
        let Description { format, size: [width, height, depth], .. } = self.description;
        let (pitch, tiling) = (self.layout.pitch as usize, self.layout.tiling);
        let rows_before = match self.description.image_type {
            _ if format.is_planar() => planar::chroma_row(height, tiling) + height / 2 - 1,
            ImageType::LineArray => depth - 1,
            _ => (depth - 1) * self.layout.slice_pitch() as usize / pitch + height - 1,
        };
        match tiling {
            Tiling::Linear => rows_before * pitch + width * format.bytes(),
            _ => (rows_before + 1).next_multiple_of(tiling.tile()[1] as usize) * pitch,
        }
    }

    /// Where a region lies in the storage.
    pub fn block(&self, region: Region) -> Result<Block> {
        require(!self.description.format.is_planar(), Error::InvalidOperation)?;
        let (row, slice) = (self.layout.pitch as usize, self.layout.slice_pitch() as usize);
        let pitches = match self.description.image_type {
            ImageType::Buffer | ImageType::Line => self.description.pitches,
            // Applications differ on which pitch steps through a 1D array's layers.
            ImageType::LineArray => [row; 2],
            _ => [row, slice],
        };
        self.description.block(region, pitches)
    }
}

pub(super) fn chip_of(request: &Request) -> Chip {
    request.context.devices[0].gpu.model.chip
}

impl Memory {
    /// # Safety
    /// The request's host memory must hold the image, and outlive it if it is lent.
    pub unsafe fn new_image(request: Request, description: Description) -> Result<Ref<Self>> {
        let (chip, devices) = (chip_of(&request), &request.context.devices);
        if let Some(lent) = request.lent()
            && let Some((layout, size)) = description.given_layout(chip)
            // SAFETY: the caller's contract.
            && let Some(storage) = unsafe { Storage::lent(devices, lent, size) }
        {
            return Ok(Self::new(request, storage, size, Some(Image { description, layout })));
        }
        // The flag asks for an image that is cheap to map. Only a linear one suits every chip.
        let is_linear = request.flags & CL_MEM_ALLOC_HOST_PTR != 0
            || devices.iter().any(|device| device.gpu.model.chip != chip);
        let layout = if is_linear {
            description.layout(chip, Tiling::Linear)
        } else {
            description.fastest_layout(chip)
        };
        // The sampler may read on past a linear image (ICL PRM volume 5, "Surface Padding").
        let padding = if layout.tiling == Tiling::Linear { CACHE_LINE_BYTES } else { 0 };
        let (size, host) = (layout.bytes() as usize, request.host);
        let storage = Storage::allocate(devices, size + padding)?;
        let image = Image { description, layout };
        let memory = Self::new(request, storage, size, Some(image));
        if let Some(host) = host {
            let all = Region { origin: [0; 3], extent: description.size };
            // SAFETY: the caller's contract.
            let contents = unsafe { Place::on_host(host, description.given_block(all)?) };
            contents.copy_now(&Place::in_object(&memory, image.block(all)?)?, None);
        }
        Ok(memory)
    }

    /// An image that shares the bytes of a buffer, or of an image with texels of the same size.
    pub fn image_of(
        parent: &Ref<Self>,
        request: Request,
        description: Description,
    ) -> Result<Ref<Self>> {
        let (layout, size) = match parent.image {
            Some(Image { mut layout, .. }) => {
                let surface = description.format.surface;
                (layout.format, layout.texel) = (surface, surface.texel());
                (layout, parent.size)
            }
            None => description.given_layout(chip_of(&request)).ok_or(Error::InvalidImageSize)?,
        };
        require(size <= parent.size, Error::InvalidImageDescriptor)?;
        let image = Some(Image { description, layout });
        Ok(parent.part(request.properties, request.flags, 0..size, image))
    }

    pub(super) fn tiling(&self) -> Tiling {
        self.image.map_or(Tiling::Linear, |image| image.layout.tiling)
    }

    pub(super) fn swizzle_bits(&self) -> u32 {
        self.image.map_or(0, |image| image.layout.swizzle_bits())
    }

    /// The image as a kernel on a device of the context gets it.
    pub fn image_argument(&self, engine: usize, access: ImageAccess) -> Result<ImageArgument> {
        let &Image { description: Description { format, size, .. }, mut layout } =
            self.as_image()?;
        if format.is_planar() {
            layout.chroma_row = Some(planar::chroma_row(size[1], layout.tiling) as u32);
        }
        if access == ImageAccess::WriteOnly {
            layout.format = format.for_writing();
        }
        Ok(ImageArgument {
            span: self.span(engine),
            layout,
            access,
            size: size.map(|texels| texels as u32),
            channel_order: format.order as u16,
            channel_type: format.channel_type as u16,
        })
    }
}
