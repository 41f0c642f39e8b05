//! Which groups a walker starts, and in what order.

use std::ops::Range;

use cruller_gen::chip::Generation;
use cruller_gen::command::Walker;

pub struct Grid {
    /// The X and Y that the counters roll over to.
    corner: [u32; 2],
    /// From there to their ends.
    size: [u128; 2],
    /// The groups are the tail of a whole grid of that size.
    positions: Range<u128>,
}

impl Grid {
    /// On Gen7 the counters roll over to 0 (IVB PRM volume 2 part 2, 1.4.2.4.1). Later they return
    /// to their start (Intel's media driver, `media_render_cmd_packet.cpp`), which Intel's OpenCL
    /// driver needs for the edges of a non-uniform launch.
    pub fn new(generation: Generation, walker: &Walker) -> Self {
        let Walker { start_x, start_y, start_z, end_x, end_y, end_z, .. } = *walker;
        let (x, y) = (start_x.min(end_x), start_y.min(end_y));
        let [left, top] = if generation < Generation::Gen8 { [0, 0] } else { [x, y] };
        let [width, height] = [end_x - left, end_y - top].map(u128::from);
        let position = |x: u32, y: u32, z: u32| {
            (u128::from(z) * height + u128::from(y - top)) * width + u128::from(x - left)
        };
        let first = position(if y < end_y { x } else { left }, y, start_z);
        let positions = first..position(left, top, end_z);
        Self { corner: [left, top], size: [width, height], positions }
    }

    pub fn count(&self) -> u64 {
        self.positions.end.saturating_sub(self.positions.start).try_into().unwrap_or(u64::MAX)
    }

    pub fn id(&self, ordinal: u64) -> [u32; 3] {
        let (position, [width, height]) = (self.positions.start + u128::from(ordinal), self.size);
        let row = position / width;
        let [x, y, z] = [position % width, row % height, row / height].map(|id| id as u32);
        [self.corner[0] + x, self.corner[1] + y, z]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gen7_rolls_over_to_zero() {
        let walker =
            Walker { start_x: 1, start_y: 1, end_x: 2, end_y: 2, end_z: 2, ..Default::default() };
        let ids = |generation| {
            let grid = Grid::new(generation, &walker);
            Vec::from_iter((0..grid.count()).map(|ordinal| grid.id(ordinal)))
        };
        assert_eq!(ids(Generation::Gen8), [[1, 1, 0], [1, 1, 1]]);
        assert_eq!(ids(Generation::Gen75), [[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]]);
    }
}
