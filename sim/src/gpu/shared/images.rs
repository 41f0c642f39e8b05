//! The images and samplers of one walker. The state of each is read at its first use.

use cruller_gen::chip::Generation;
use cruller_gen::command::Layout;
use cruller_gen::i915::PAGE_BYTES;
use cruller_gen::image::{Colour, Image, Tiling};
use cruller_gen::state::{BorderColour, Channel, SamplerState, SurfaceState, SurfaceType};

use super::window::{Window, surface_state};
use crate::error::{Error, Result};
use crate::gpu::dispatch::Dispatch;

const SAMPLER_BYTES: u32 = 16;

pub struct Picture<'a> {
    pub image: Image,
    pub window: Window<'a>,
    pub swizzle: [Channel; 4],
    pub border: BorderColour,
}

impl Picture<'_> {
    /// What the kernel sees of a colour.
    #[inline]
    pub fn select(&self, colour: Colour) -> Colour {
        self.swizzle.map(|channel| match (source(channel), channel) {
            (Some(index), _) => colour[index],
            (None, Channel::One) => self.image.texel.one(),
            (None, _) => 0,
        })
    }
}

/// Which of the image's channels a shader channel select names.
pub fn source(channel: Channel) -> Option<usize> {
    (channel as usize).checked_sub(Channel::Red as usize)
}

pub struct Images<'a> {
    dispatch: &'a Dispatch<'a>,
    /// By binding table index. A null surface has no picture.
    pictures: Vec<(u8, Option<Picture<'a>>)>,
    /// By offset into the dynamic state.
    samplers: Vec<(u32, SamplerState)>,
}

fn cached<K: Copy + PartialEq, V>(
    cache: &mut Vec<(K, V)>,
    key: K,
    read: impl FnOnce() -> Result<V>,
) -> Result<&mut V> {
    let slot = cache.iter().position(|entry| entry.0 == key).unwrap_or(cache.len());
    if slot == cache.len() {
        cache.push((key, read()?));
    }
    Ok(&mut cache[slot].1)
}

impl<'a> Images<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>) -> Self {
        Self { dispatch, pictures: Vec::new(), samplers: Vec::new() }
    }

    pub fn picture(&mut self, index: u8) -> Result<Option<&mut Picture<'a>>> {
        let read = || {
            picture(self.dispatch, index)
                .map_err(|error| Error::at(format!("surface {index}"), error))
        };
        Ok(cached(&mut self.pictures, index, read)?.as_mut())
    }

    pub fn sampler(&mut self, table: u32, index: u8) -> Result<SamplerState> {
        let offset = table.wrapping_add(u32::from(index) * SAMPLER_BYTES);
        let read = || {
            let packed = dynamic_state(self.dispatch, "a sampler", offset, 4)?;
            SamplerState::unpack(self.dispatch.config.generation(), &packed)
                .map_err(|error| Error::at(format!("sampler {index}"), Error::from(error)))
        };
        cached(&mut self.samplers, offset, read).copied()
    }
}

fn dynamic_state(
    dispatch: &Dispatch,
    what: &str,
    offset: u32,
    dwords: usize,
) -> Result<smallvec::SmallVec<[u32; 24]>> {
    let (heap, generation) = (dispatch.state.dynamic, dispatch.config.generation());
    dispatch.memory.dwords(heap.locate(generation, what, offset.into(), 4 * dwords as u64)?, dwords)
}

/// The colour outside the image, in the image's own channels.
pub fn border(picture: &Picture, sampler: &SamplerState) -> Result<Colour> {
    let dispatch = picture.window.dispatch;
    let generation = dispatch.config.generation();
    // Source: `intel_gpgpu_set_base_address_gen7` in Beignet.
    let is_bounded = dispatch.state.dynamic.limit(generation) < 1 << 32;
    dispatch.config.rule(is_bounded || generation >= Generation::Gen8, || {
        "a border colour is ignored unless the dynamic state has an upper bound".into()
    })?;
    let (what, dwords) = ("the border colour", picture.border.dwords());
    let packed = dynamic_state(dispatch, what, sampler.border_offset, dwords)?;
    Ok(picture.image.texel.border(picture.border.unpack(&packed)))
}

fn picture<'a>(dispatch: &'a Dispatch<'a>, index: u8) -> Result<Option<Picture<'a>>> {
    let generation = dispatch.config.generation();
    let state = surface_state(dispatch, index)?;
    if state.kind == SurfaceType::Null {
        return Ok(None);
    }
    let mut image = Image::from_state(generation, &state)?;
    image.is_swizzled = dispatch.config.swizzles();
    check(dispatch, &state, &image)?;
    Ok(Some(Picture {
        image,
        window: Window::image(dispatch, state.address),
        swizzle: state.swizzle(generation),
        border: BorderColour::new(generation, &image.texel, state.integer_format),
    }))
}

/// Source: BXT PRM volume 2c, RENDER_SURFACE_STATE.
fn check(dispatch: &Dispatch, state: &SurfaceState, image: &Image) -> Result<()> {
    let (config, SurfaceState { address, kind, tiling, .. }) = (dispatch.config, *state);
    let (pitch, tile_bytes) = (image.pitch, tiling.tile()[0]);
    let is_linear = tiling == Tiling::Linear;
    let has_rows = !matches!(kind, SurfaceType::Buffer | SurfaceType::Image1d);
    let row_bytes = (state.width_minus_one + 1) * image.texel.bytes;
    let is_layered = matches!(kind, SurfaceType::Image1d | SurfaceType::Image2d);
    config.rule(is_linear || kind != SurfaceType::Buffer, || "a buffer is tiled".into())?;
    config.rule(is_linear || address.is_multiple_of(PAGE_BYTES), || {
        format!("a tiled image starts at {address:#x}, which is not on a page")
    })?;
    config.rule(pitch.is_multiple_of(tile_bytes), || {
        format!("a pitch of {pitch} is no whole number of tiles of {tile_bytes} bytes")
    })?;
    config.rule(!has_rows || row_bytes <= pitch, || {
        format!("rows of {row_bytes} bytes do not fit a pitch of {pitch}")
    })?;
    config.rule(image.chroma_row.is_none_or(|row| row.is_multiple_of(4)), || {
        "a chroma plane starts at a row that is no multiple of 4".into()
    })?;
    config.rule(!is_layered || state.array || state.depth_minus_one == 0, || {
        "an image has layers but is not marked as an array".into()
    })
}
