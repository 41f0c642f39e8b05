//! Surfaces: the buffers and images that a binding table names.

use crate::chip::Generation;
use crate::command::layout::{ABSENT, address, bit, bits, layout, values};
use crate::image::{Format, Tiling};

values! {
    SurfaceType { Image1d = 0, Image2d = 1, Image3d = 2, Cube = 3, Buffer = 4, Structured = 5, Null = 7 }
}

values! {
    /// Where a channel's value comes from.
    Channel { Zero = 0, One = 1, Red = 4, Green = 5, Blue = 6, Alpha = 7 }
}

const RGBA: [Channel; 4] = [Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha];

/// Bytes with no format, for untyped messages.
pub const FORMAT_RAW: u32 = 0x1ff;

/// `PLANAR_420_8` with its chroma interleaved, which only the sampler reads.
pub const FORMAT_NV12: u32 = 0x1a5;

layout! {
    /// [`crate::image::Image`] builds and reads the state of an image.
    SurfaceState = "RENDER_SURFACE_STATE", header None, dwords [Gen7: 8, Gen8: 16] {
        cube_faces: u32 = [Gen7: bits(0, 0, 5)],
        render_cache_read_write: bool = [Gen7: bit(0, 8)],
        sampler_l2_bypass_disable: bool = [Gen8: bit(0, 9)],
        /// Layers have no room between them for mip levels. Later chips take `layer_pitch`.
        single_level_layers: bool = [Gen7: bit(0, 10), Gen8: ABSENT],
        tiling: Tiling = [Gen7: bits(0, 13, 14), Gen8: bits(0, 12, 13)],
        horizontal_alignment: u32 = [Gen7: bit(0, 15), Gen8: bits(0, 14, 15)],
        vertical_alignment: u32 = [Gen7: bits(0, 16, 17)],
        /// A [`Format`], [`FORMAT_RAW`] or [`FORMAT_NV12`].
        format: u32 = [Gen7: bits(0, 18, 26), Gen9: bits(0, 18, 27)],
        array: bool = [Gen7: bit(0, 28)],
        kind: SurfaceType = [Gen7: bits(0, 29, 31)],
        address: u64 = [Gen7: address(1, 0, 31), Gen8: address(8, 0, 47)],
        /// In fours of rows; from Gen9, of texels in a linear 1D array.
        layer_pitch: u32 = [Gen8: bits(1, 0, 14)],
        /// Intel's driver sets it for some images (its `image_gen11.cpp`).
        no_tap_discard: bool = [Gen11: bit(1, 15)],
        mocs: u32 = [Gen7: bits(5, 16, 19), Gen8: bits(1, 24, 30)],
        unorm_colour_pipe: bool = [Gen11: bit(1, 31)],
        width_minus_one: u32 = [Gen7: bits(2, 0, 13)],
        height_minus_one: u32 = [Gen7: bits(2, 16, 29)],
        pitch_minus_one: u32 = [Gen7: bits(3, 0, 17)],
        /// Haswell then reads an integer border colour.
        integer_format: bool = [Gen75: bit(3, 18), Gen8: ABSENT],
        depth_minus_one: u32 = [Gen7: bits(3, 21, 31)],
        view_layers_minus_one: u32 = [Gen7: bits(4, 7, 17)],
        first_layer: u32 = [Gen7: bits(4, 18, 28)],
        levels_minus_one: u32 = [Gen7: bits(5, 0, 3)],
        first_level: u32 = [Gen7: bits(5, 4, 7)],
        mip_tail_start: u32 = [Gen9: bits(5, 8, 11)],
        cpu_coherent: bool = [Gen8: bit(5, 14)],
        /// In twos of rows; from Gen8, in fours.
        y_offset: u32 = [Gen7: bits(5, 20, 23), Gen8: bits(5, 21, 23)],
        /// In fours of texels.
        x_offset: u32 = [Gen7: bits(5, 25, 31)],
        /// The auxiliary surface records what the 3D pipeline has compressed or cleared.
        auxiliary_mode: u32 = [Gen7: bit(6, 0), Gen8: bits(6, 0, 2)],
        auxiliary_pitch: u32 = [Gen7: bits(6, 3, 11)],
        /// A planar surface has [another use](Self::chroma_row) for those two fields, and this one.
        chroma_row_top: u32 = [Gen8: bits(6, 12, 13)],
        auxiliary_layer_pitch: u32 = [Gen8: bits(6, 16, 30)],
        auxiliary_address: u64 = [Gen7: address(6, 12, 31), Gen8: address(10, 12, 47)],
        has_clear_address: bool = [Gen11: bit(10, 10)],
        clear_address: u64 = [Gen11: address(12, 6, 47)],
        alpha: Channel = [Gen75: bits(7, 16, 18)],
        blue: Channel = [Gen75: bits(7, 19, 21)],
        green: Channel = [Gen75: bits(7, 22, 24)],
        red: Channel = [Gen75: bits(7, 25, 27)],
    }
}

impl SurfaceState {
    /// The alignment of a surface state within its heap.
    pub const fn alignment(generation: Generation) -> u32 {
        if matches!(generation, Generation::Gen7 | Generation::Gen75) { 32 } else { 64 }
    }

    /// A surface on which reads give zero and writes are dropped.
    /// Source: `null_fill_state_s` in Mesa's `isl_surface_state.c`.
    pub fn null(generation: Generation) -> Self {
        let (kind, format) = (SurfaceType::Null, Format::R32_UINT as u32);
        Self { kind, format, tiling: Tiling::Y, ..Self::aligned_by_four(generation) }
    }

    /// A buffer for untyped messages, rounded up to whole dwords. An empty one is a null surface.
    /// One of more than 4 GiB fails to pack. Source: `buffer_fill_state_s`, in the same file.
    pub fn raw_buffer(generation: Generation, address: u64, bytes: u64, mocs: u32) -> Self {
        if bytes == 0 {
            return Self { mocs, ..Self::null(generation) };
        }
        Self {
            format: FORMAT_RAW,
            address,
            mocs,
            ..Self::buffer(generation, bytes.next_multiple_of(4))
        }
    }

    /// A buffer's count of elements is spread over three fields.
    pub(crate) fn buffer(generation: Generation, elements: u64) -> Self {
        let last = elements - 1;
        Self {
            kind: SurfaceType::Buffer,
            width_minus_one: last as u32 & 0x7f,
            height_minus_one: (last >> 7) as u32 & 0x3fff,
            depth_minus_one: u32::try_from(last >> 21).unwrap_or(u32::MAX),
            ..Self::unswizzled(generation)
        }
    }

    /// The row at which the chroma of a [`FORMAT_NV12`] surface starts.
    pub fn chroma_row(&self) -> u32 {
        self.auxiliary_mode | self.auxiliary_pitch << 3 | self.chroma_row_top << 12
    }

    pub(crate) fn into_nv12(self, chroma_row: u32) -> Self {
        Self {
            format: FORMAT_NV12,
            // As Intel's driver has it.
            alpha: Channel::One,
            auxiliary_mode: chroma_row & 7,
            auxiliary_pitch: chroma_row >> 3 & 0x1ff,
            chroma_row_top: chroma_row >> 12,
            ..self
        }
    }

    pub fn buffer_elements(&self) -> u64 {
        let last = u64::from(self.depth_minus_one) << 21
            | u64::from(self.height_minus_one) << 7
            | u64::from(self.width_minus_one & 0x7f);
        last + 1
    }

    pub fn buffer_bytes(&self) -> u64 {
        self.buffer_elements() * u64::from(self.pitch_minus_one + 1)
    }

    /// What a kernel sees as red, green, blue and alpha. Before Haswell there is no choice.
    pub fn swizzle(&self, generation: Generation) -> [Channel; 4] {
        match generation {
            Generation::Gen7 => RGBA,
            _ => [self.red, self.green, self.blue, self.alpha],
        }
    }

    pub(crate) fn unswizzled(generation: Generation) -> Self {
        let [red, green, blue, alpha] =
            if generation >= Generation::Gen75 { RGBA } else { Default::default() };
        Self { red, green, blue, alpha, ..Self::aligned_by_four(generation) }
    }

    fn aligned_by_four(generation: Generation) -> Self {
        let horizontal_alignment = u32::from(generation >= Generation::Gen8);
        Self { horizontal_alignment, vertical_alignment: 1, ..Self::default() }
    }
}
