//! Tiles: pages that hold a rectangle of an image. Source: ICL PRM volume 5, "Tile Formats".

use crate::command::layout::values;
use crate::i915::PAGE_BYTES;

values! {
    Tiling { Linear = 0, X = 2, Y = 3 }
}

/// A Y tile is a row of columns this wide.
const COLUMN_BYTES: u64 = 16;
const X_TILE_BYTES: u64 = Tiling::X.tile()[0] as u64;

/// Swizzling swaps neighbouring runs of this many bytes.
pub const SWIZZLED_BYTES: u64 = 1 << 6;

/// Where a byte of a tile lies if its offset's `bits` swizzle it.
#[inline]
pub fn swizzled(offset: u64, bits: u32) -> u64 {
    offset ^ (u64::from((offset as u32 & bits).count_ones() % 2) * SWIZZLED_BYTES)
}

impl Tiling {
    /// The bytes of a row that lie together in a tile. A linear image has tiles of one byte.
    pub const fn column_bytes(self) -> u32 {
        if matches!(self, Self::Y) { COLUMN_BYTES as u32 } else { self.tile()[0] }
    }

    /// With two memory channels, Gen7 adds these bits of an address to its bit 6 (i915,
    /// `intel_ggtt_fencing.c`).
    pub const fn swizzle_bits(self) -> u32 {
        match self {
            Self::Linear => 0,
            Self::X => 1 << 9 | 1 << 10,
            Self::Y => 1 << 9,
        }
    }

    /// A tile's width in bytes, and its height.
    pub const fn tile(self) -> [u32; 2] {
        match self {
            Self::Linear => [1, 1],
            Self::X => [512, 8],
            Self::Y => [128, 32],
        }
    }

    /// How many bytes of a row lie side by side, from byte `x` on.
    #[inline]
    pub fn run(self, x: u64) -> u64 {
        match self {
            Self::Linear => u64::MAX,
            Self::X => X_TILE_BYTES - x % X_TILE_BYTES,
            Self::Y => COLUMN_BYTES - x % COLUMN_BYTES,
        }
    }

    /// Where byte `x` of row `y` lies, in an image whose rows are `pitch` bytes long.
    #[inline]
    pub fn offset(self, pitch: u32, x: u64, y: u64) -> u64 {
        let pitch = u64::from(pitch);
        let tiled = |tiling: Self, column| {
            let [width, height] = tiling.tile().map(u64::from);
            let tile = y / height * height * pitch + x / width * PAGE_BYTES;
            tile + x % width / column * column * height + y % height * column + x % column
        };
        match self {
            Self::Linear => y * pitch + x,
            Self::X => tiled(Self::X, X_TILE_BYTES),
            Self::Y => tiled(Self::Y, COLUMN_BYTES),
        }
    }
}
