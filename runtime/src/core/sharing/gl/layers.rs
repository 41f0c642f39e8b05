//! How far apart Mesa puts a texture's layers, which its export does not say.
//!
//! That depends on how many mip levels it made room for. So every number of levels is tried, and
//! there is an answer only if all that fit the dma-buf agree. The rules are from Mesa's `isl.c`:
//! `isl_calc_phys_slice0_extent_sa_gfx4_2d` and `isl_calc_array_pitch_el_rows_gfx4_2d`.

use cruller_gen::chip::Generation;
use cruller_gen::image::Tiling;

/// Levels are padded to this many rows. Gen7 may pad to half as many.
const ALIGNMENT: usize = 4;

pub struct Texture {
    pub generation: Generation,
    pub is_3d: bool,
    pub tiling: Tiling,
    pub size: [usize; 3],
    pub least_levels: u32,
    /// The dma-buf's size, over the pitch.
    pub rows_available: usize,
}

impl Texture {
    /// Level 1 is below level 0, and the rest go down beside it.
    fn layer_height(&self, levels: u32) -> usize {
        let padded = |level: u32| (self.size[1] >> level).max(1).next_multiple_of(self.alignment());
        match levels {
            1 => self.size[1],
            _ => padded(0) + padded(1).max((2..levels).map(padded).sum()),
        }
    }

    fn alignment(&self) -> usize {
        if self.generation < Generation::Gen8 { ALIGNMENT / 2 } else { ALIGNMENT }
    }

    pub fn layer_rows(&self) -> Option<usize> {
        let ([width, height, depth], tile_rows) = (self.size, self.tiling.tile()[1] as usize);
        let padded = height.next_multiple_of(ALIGNMENT);
        (height.next_multiple_of(self.alignment()) == padded).then_some(())?;
        if self.is_3d && self.generation < Generation::Gen9 {
            // The slices of level 0 come first, whatever follows.
            return Some(padded);
        }
        let unit = if self.is_3d { tile_rows.max(ALIGNMENT) } else { ALIGNMENT };
        let longest = width.max(height).max(if self.is_3d { depth } else { 1 });
        let mut fitting = (self.least_levels.max(1)..=longest.ilog2() + 1).filter_map(|levels| {
            let height = self.layer_height(levels);
            // With levels, Gen7 leaves more room than this, which our surfaces cannot describe.
            let is_known = levels == 1 || self.generation >= Generation::Gen8;
            let rows = height.next_multiple_of(if is_known { unit } else { 1 });
            let all = ((depth - 1) * rows + height).next_multiple_of(tile_rows);
            (all <= self.rows_available).then_some(is_known.then_some(rows))
        });
        let first = fitting.next()?;
        first.filter(|_| fitting.all(|rows| rows == first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn array(generation: Generation, height: usize, levels: u32, rows: usize) -> Option<usize> {
        let (is_3d, tiling, size) = (false, Tiling::Y, [64, height, 4]);
        let (least_levels, rows_available) = (levels, rows);
        Texture { generation, is_3d, tiling, size, least_levels, rows_available }.layer_rows()
    }

    #[test]
    fn there_is_an_answer_only_if_no_other_fits() {
        assert_eq!(array(Generation::Gen9, 64, 0, 256), Some(64));
        assert_eq!(array(Generation::Gen9, 64, 0, 255), None);
        assert_eq!(array(Generation::Gen9, 64, 0, 384), None);
        assert_eq!(array(Generation::Gen9, 64, 2, 384), Some(96));
        assert_eq!(array(Generation::Gen9, 64, 2, 448), None);
        assert_eq!(array(Generation::Gen9, 64, 7, 448), Some(100));
        assert_eq!(array(Generation::Gen75, 64, 1, 256), Some(64));
        assert_eq!(array(Generation::Gen75, 62, 1, 256), None);
        assert_eq!(array(Generation::Gen75, 64, 7, 640), None);
    }
}
