//! The state behind a kernel's images and samplers.

use crate::chip::{Chip, Workaround};
use crate::gem::Span;
use crate::image::{Format, Image, Tiling};
use crate::program::{Addressing, ImageAccess, ImageFact, Sampling};
use crate::state::{AddressMode, Channel, Filter, SamplerState, SurfaceState};

/// Transparent black, in every format. The sampler gives an alpha of one if the format has none.
pub(super) const BORDER_COLOUR: [u32; 4] = [0; 4];
/// Every coordinate, when minifying and when magnifying.
const ROUND_ALL: u32 = 0x3f;

#[derive(Clone, Debug)]
pub struct ImageArgument {
    pub span: Span,
    pub layout: Image,
    pub access: ImageAccess,
    /// Columns, rows, and slices or layers.
    pub size: [u32; 3],
    /// As OpenCL numbers them.
    pub channel_order: u16,
    pub channel_type: u16,
}

impl ImageArgument {
    pub(super) fn state(&self, chip: Chip) -> SurfaceState {
        let (location, mocs) = (self.span.location(), self.span.buffer().mocs());
        let state = self.layout.on(chip.generation()).state(location, mocs);
        let needs = |workaround| self.access == ImageAccess::ReadOnly && chip.needs(workaround);
        match self.layout.format {
            Format::R32_FLOAT | Format::R32G32_FLOAT | Format::R8G8_UNORM
                if needs(Workaround::SelectOpaqueAlpha) =>
            {
                SurfaceState { alpha: Channel::One, ..state }
            }
            Format::R32G32_FLOAT if needs(Workaround::SelectZeroBlue) => {
                SurfaceState { blue: Channel::Zero, ..state }
            }
            _ => state,
        }
    }

    /// Whether [`ImageFact::Packing`] says enough about it.
    pub fn has_plain_tiles(&self) -> bool {
        self.layout.tiling != Tiling::X && self.layout.swizzle_bits() == 0
    }

    pub(super) fn fact(&self, fact: ImageFact) -> u32 {
        let [width, height, depth] = self.size;
        match fact {
            ImageFact::Width => width,
            ImageFact::HeightAndDepth => height | depth << 16,
            ImageFact::Format => u32::from(self.channel_order) | u32::from(self.channel_type) << 16,
            ImageFact::RowPitch => self.layout.pitch,
            ImageFact::LayerRows => {
                (self.layout.slice_pitch() / u64::from(self.layout.pitch)) as u32
            }
            ImageFact::Packing => {
                self.layout.texel.bytes | u32::from(self.layout.tiling == Tiling::Y) << 8
            }
            ImageFact::Tiles => {
                let Image { texel, tiling, .. } = self.layout;
                let (rows, column) = (tiling.tile()[1].ilog2(), tiling.column_bytes().ilog2());
                texel.bytes | rows << 8 | column << 12 | self.layout.swizzle_bits() << 16
            }
        }
    }
}

/// The modes and the rounding are those of Intel's driver (its `sampler.inl`).
pub(super) fn sampler_state(sampling: Sampling, border_offset: u32) -> SamplerState {
    let mode = match sampling.addressing() {
        Addressing::None | Addressing::Clamp => AddressMode::Border,
        Addressing::Repeat if sampling.is_normalised() => AddressMode::Wrap,
        Addressing::MirroredRepeat if sampling.is_normalised() => AddressMode::Mirror,
        // Coordinates that count texels may not repeat (BXT PRM volume 2c, SAMPLER_STATE).
        _ => AddressMode::Clamp,
    };
    let (filter, rounding) =
        if sampling.is_linear() { (Filter::Linear, ROUND_ALL) } else { (Filter::Nearest, 0) };
    SamplerState {
        minify: filter,
        magnify: filter,
        rounding,
        u_mode: mode,
        v_mode: mode,
        r_mode: mode,
        unnormalised: !sampling.is_normalised(),
        border_offset,
        ..Default::default()
    }
}
