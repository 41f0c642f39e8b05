//! Images: where each texel lies, and the surface state that says so.
//!
//! Sources: Mesa's `isl.c` and `isl_surface_state.c`, and BXT PRM volume 2c, RENDER_SURFACE_STATE.

mod format;
#[cfg(test)]
mod tests;
mod texel;
mod tiling;

pub use format::Format;
pub use texel::{Colour, Texel};
pub use tiling::{SWIZZLED_BYTES, Tiling, swizzled};

use crate::chip::Generation::{self, Gen8, Gen9, Gen75};
use crate::command::{Layout, LayoutError};
use crate::state::{FORMAT_NV12, SurfaceState, SurfaceType};

const CUBE_FACES: u32 = 6;
/// A surface state has 15 bits for fours of rows.
const LAYER_PITCH_END: u32 = 4 << 15;
/// From Gen9, the levels of a linear 1D image start at multiples of this many texels.
const LINE_ALIGNMENT: u32 = 64;

/// How levels and layers are placed on the plane of texels that is then tiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Arrangement {
    /// Texels a pitch apart.
    Buffer,
    /// Each layer's levels follow one another in one row.
    Line,
    /// Level 1 is below level 0, and the rest go down its right side. Each layer repeats that.
    Layers,
    /// Before Gen9, each level of a 3D image has all its slices together, `2^level` to a row.
    Slices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    generation: Generation,
    arrangement: Arrangement,
    pub kind: SurfaceType,
    pub array: bool,
    pub format: Format,
    pub texel: Texel,
    pub tiling: Tiling,
    /// No state says this: it is how the machine's memory is set up.
    pub is_swizzled: bool,
    /// Present in an NV12 image, whose format is that of its luma.
    pub chroma_row: Option<u32>,
    /// Width, height, and depth or layers, of level 0. Each face of a cube is a layer.
    size: [u32; 3],
    /// Bytes from one row to the next, or from one texel of a buffer to the next.
    pub pitch: u32,
    /// Rows from one layer to the next, or texels in a [`Arrangement::Line`].
    layer_pitch: u32,
    /// Levels are padded to multiples of this width and height.
    alignment: [u32; 2],
    /// The column and row of the plane at which the image starts.
    origin: [u32; 2],
    /// The part of the image that the surface shows.
    first_layer: u32,
    first_level: u32,
    pub levels: u32,
}

impl Image {
    /// The most compact image of one level. `size` is width, height, and depth or layers, none of
    /// them zero. A buffer must be linear.
    pub fn new(
        generation: Generation,
        kind: SurfaceType,
        format: Format,
        tiling: Tiling,
        size: [u32; 3],
    ) -> Self {
        let (arrangement, texel) = (Arrangement::of(generation, kind, tiling), format.texel());
        let ([width, height, depth], [tile_bytes, tile_rows]) = (size, tiling.tile());
        let is_3d = kind == SurfaceType::Image3d;
        Self {
            generation,
            arrangement,
            kind,
            array: depth > 1 && !is_3d,
            format,
            texel,
            tiling,
            is_swizzled: false,
            chroma_row: None,
            size,
            pitch: match arrangement {
                Arrangement::Buffer => texel.bytes,
                _ => (width.next_multiple_of(4) * texel.bytes).next_multiple_of(tile_bytes),
            },
            layer_pitch: match arrangement {
                Arrangement::Buffer => 0,
                Arrangement::Line => width.next_multiple_of(LINE_ALIGNMENT),
                Arrangement::Layers if is_3d => height.next_multiple_of(tile_rows.max(4)),
                Arrangement::Layers | Arrangement::Slices => height.next_multiple_of(4),
            },
            alignment: [4, 4],
            origin: [0, 0],
            first_layer: 0,
            first_level: 0,
            levels: 1,
        }
    }

    /// The same bytes for another generation. All agree on a linear image of one level that is not 1D.
    pub fn on(self, generation: Generation) -> Self {
        Self {
            generation,
            arrangement: Arrangement::of(generation, self.kind, self.tiling),
            ..self
        }
    }

    /// The same with its layers this many rows apart, if a surface can say so.
    pub fn with_layer_rows(self, rows: u32) -> Option<Self> {
        let is_free = self.generation >= Gen8 && self.arrangement == Arrangement::Layers;
        let is_3d = self.kind == SurfaceType::Image3d;
        let unit = if is_3d { self.tiling.tile()[1].max(4) } else { 4 };
        let suits =
            (self.layer_pitch..LAYER_PITCH_END).contains(&rows) && rows.is_multiple_of(unit);
        (rows == self.layer_pitch || is_free && suits).then_some(Self { layer_pitch: rows, ..self })
    }

    #[inline]
    pub fn swizzle_bits(&self) -> u32 {
        if self.is_swizzled { self.tiling.swizzle_bits() } else { 0 }
    }

    /// The memory that an image from [`new`](Self::new) needs.
    pub fn bytes(&self) -> u64 {
        let layers = u64::from(self.layer_pitch) * u64::from(self.size[2]);
        match self.arrangement {
            Arrangement::Buffer => u64::from(self.size[0]) * u64::from(self.pitch),
            Arrangement::Line => layers * u64::from(self.texel.bytes),
            _ => layers.next_multiple_of(self.tiling.tile()[1].into()) * u64::from(self.pitch),
        }
    }

    /// Bytes from one slice or layer to the next, on the plane that is then tiled.
    pub fn slice_pitch(&self) -> u64 {
        let unit =
            if self.arrangement == Arrangement::Line { self.texel.bytes } else { self.pitch };
        u64::from(self.layer_pitch) * u64::from(unit)
    }

    /// The surface of an image from [`new`](Self::new). A tiled one starts on a page.
    pub fn state(&self, address: u64, mocs: u32) -> SurfaceState {
        let (generation, [width, height, depth]) = (self.generation, self.size);
        let is_cube = self.kind == SurfaceType::Cube;
        let depth_minus_one = if is_cube { depth / CUBE_FACES } else { depth } - 1;
        let shape = match self.arrangement {
            Arrangement::Buffer => SurfaceState::buffer(generation, width.into()),
            _ => SurfaceState {
                kind: self.kind,
                array: self.array,
                cube_faces: if is_cube { (1 << CUBE_FACES) - 1 } else { 0 },
                width_minus_one: width - 1,
                height_minus_one: height - 1,
                depth_minus_one,
                view_layers_minus_one: depth_minus_one,
                single_level_layers: generation < Gen8,
                layer_pitch: if generation < Gen8 { 0 } else { self.layer_pitch / 4 },
                ..SurfaceState::unswizzled(generation)
            },
        };
        let state = SurfaceState {
            address,
            mocs,
            format: self.format as u32,
            integer_format: generation == Gen75 && self.texel.is_integer(),
            tiling: self.tiling,
            pitch_minus_one: self.pitch - 1,
            ..shape
        };
        self.chroma_row.map_or(state, |row| state.into_nv12(row))
    }

    /// The image that hardware finds in a surface state.
    pub fn from_state(generation: Generation, state: &SurfaceState) -> Result<Self, LayoutError> {
        let unknown = |field, value: u32| LayoutError::UnknownValue {
            layout: SurfaceState::NAME,
            field,
            value: value.into(),
        };
        let is_nv12 = state.format == FORMAT_NV12 && generation >= Gen8;
        let chroma_row = is_nv12.then(|| state.chroma_row());
        let format = if is_nv12 { Some(Format::R8_UNORM) } else { Format::from_repr(state.format) };
        let format = format.ok_or_else(|| unknown("format", state.format))?;
        let (width, height) = (state.width_minus_one + 1, state.height_minus_one + 1);
        let depth = state.depth_minus_one + 1;
        let size = match state.kind {
            SurfaceType::Buffer => [state.buffer_elements().try_into().unwrap_or(u32::MAX), 1, 1],
            SurfaceType::Image1d => [width, 1, depth],
            SurfaceType::Image2d | SurfaceType::Image3d => [width, height, depth],
            SurfaceType::Cube => [width, height, depth * CUBE_FACES],
            SurfaceType::Structured | SurfaceType::Null => {
                return Err(unknown("kind", state.kind as u32));
            }
        };
        let is_gen7 = generation < Gen8;
        let columns = if is_gen7 { 4 } else { 2 } << state.horizontal_alignment;
        let rows = 2 << state.vertical_alignment;
        let level_rows = |level| minified(size[1], level).next_multiple_of(rows);
        Ok(Self {
            generation,
            arrangement: Arrangement::of(generation, state.kind, state.tiling),
            kind: state.kind,
            array: state.array,
            format,
            texel: format.texel(),
            tiling: state.tiling,
            is_swizzled: false,
            chroma_row,
            size,
            pitch: state.pitch_minus_one + 1,
            layer_pitch: match (is_gen7, state.single_level_layers) {
                (false, _) => 4 * state.layer_pitch,
                (true, true) => level_rows(0),
                (true, false) => level_rows(0) + level_rows(1) + 12 * rows,
            },
            alignment: [columns, rows],
            origin: [4 * state.x_offset, if is_gen7 { 2 } else { 4 } * state.y_offset],
            first_layer: state.first_layer,
            first_level: state.first_level,
            levels: state.levels_minus_one + 1,
        })
    }

    /// Width, height, and depth or layers, of one of the surface's levels.
    pub fn size(&self, level: u32) -> [u32; 3] {
        self.stored_size(level.saturating_add(self.first_level))
    }

    fn stored_size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size;
        let depth_level = if self.kind == SurfaceType::Image3d { level } else { 0 };
        [minified(width, level), minified(height, level), minified(depth, depth_level)]
    }

    /// How far from the surface's address a texel lies, or `None` if there is no such texel.
    #[inline]
    pub fn offset(&self, level: u32, [x, y, z]: [u32; 3]) -> Option<u64> {
        let [width, height, depth] = self.size(level);
        if level >= self.levels || x >= width || y >= height || z >= depth {
            return None;
        }
        let (level, z) = (level + self.first_level, z + self.first_layer);
        let padded = |level, axis: usize| {
            self.stored_size(level)[axis].next_multiple_of(self.alignment[axis])
        };
        let [left, top] = match self.arrangement {
            Arrangement::Buffer => return Some(u64::from(x) * u64::from(self.pitch)),
            Arrangement::Line => {
                let line = |level| self.stored_size(level)[0].next_multiple_of(LINE_ALIGNMENT);
                [z * self.layer_pitch + (0..level).map(line).sum::<u32>(), 0]
            }
            Arrangement::Layers => {
                let above = (0..level).filter(|&level| level != 1).map(|level| padded(level, 1));
                [
                    if level > 1 { padded(1, 0) } else { 0 },
                    z * self.layer_pitch + above.sum::<u32>(),
                ]
            }
            Arrangement::Slices => {
                let rows =
                    |level| padded(level, 1) * self.stored_size(level)[2].div_ceil(1 << level);
                let above: u32 = (0..level).map(rows).sum();
                [z % (1 << level) * padded(level, 0), above + (z >> level) * padded(level, 1)]
            }
        };
        let byte = u64::from(self.origin[0] + left + x) * u64::from(self.texel.bytes);
        let offset = self.tiling.offset(self.pitch, byte, (self.origin[1] + top + y).into());
        Some(swizzled(offset, self.swizzle_bits()))
    }

    /// Where the two bytes of chroma lie that a texel of an NV12 image shares with three others.
    pub fn chroma_offset(&self, [x, y, _]: [u32; 3]) -> Option<u64> {
        let row = self.chroma_row? + y / 2;
        Some(self.tiling.offset(self.pitch, (x & !1).into(), row.into()))
    }
}

impl Arrangement {
    fn of(generation: Generation, kind: SurfaceType, tiling: Tiling) -> Self {
        match (kind, tiling) {
            (SurfaceType::Buffer, _) => Self::Buffer,
            (SurfaceType::Image1d, Tiling::Linear) if generation >= Gen9 => Self::Line,
            (SurfaceType::Image3d, _) if generation < Gen9 => Self::Slices,
            _ => Self::Layers,
        }
    }
}

fn minified(size: u32, level: u32) -> u32 {
    size.unbounded_shr(level).max(1)
}
