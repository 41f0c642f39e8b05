//! The shape of a launch, and the slices in which it runs.

/// Dimensions beyond `dimensions` have offset 0 and sizes of 1.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// Where one is no multiple of `local`, the last group is smaller.
    pub global: [u64; 3],
    pub local: [u32; 3],
}

/// The box of work-groups that one walker runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub first: [u64; 3],
    pub counts: [u32; 3],
}

impl Slice {
    pub(super) fn groups(&self) -> u64 {
        self.counts.into_iter().map(u64::from).product()
    }
}

impl Range {
    pub fn group_items(&self) -> u32 {
        self.local.iter().product()
    }

    pub fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis].into()))
    }

    /// It can pass 2^64.
    pub(super) fn group_count(&self) -> f64 {
        self.groups().into_iter().map(|groups| groups as f64).product()
    }

    /// The boxes that hold groups of one size, as a walker needs: the full groups, then the edges.
    pub(super) fn uniform_parts(self) -> impl Iterator<Item = Self> {
        let rest: [_; 3] =
            std::array::from_fn(|axis| self.global[axis] % u64::from(self.local[axis]));
        (0..8).filter_map(move |edges| {
            let mut part = self;
            for (axis, rest) in rest.into_iter().enumerate() {
                part.global[axis] -= rest;
                if edges >> axis & 1 != 0 {
                    part.offset[axis] += part.global[axis];
                    (part.global[axis], part.local[axis]) = (rest, rest as u32);
                }
            }
            (!part.global.contains(&0)).then_some(part)
        })
    }

    /// The slice that starts at group `first`, with at most `items` work-items or else one group,
    /// and where the next one starts.
    pub(super) fn slice(&self, first: [u64; 3], items: u64) -> (Slice, Option<[u64; 3]>) {
        let groups = self.groups();
        let mut room = (items / u64::from(self.group_items())).clamp(1, u32::MAX.into());
        let mut counts = [1; 3];
        for axis in 0..3 {
            counts[axis] = room.min(groups[axis] - first[axis]) as u32;
            // Only whole rows are stacked, and whole planes.
            if u64::from(counts[axis]) < groups[axis] {
                break;
            }
            room /= groups[axis];
        }
        let mut next = first;
        for axis in 0..3 {
            next[axis] += u64::from(counts[axis]);
            if next[axis] < groups[axis] {
                return (Slice { first, counts }, Some(next));
            }
            next[axis] = 0;
        }
        (Slice { first, counts }, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slices(groups: [u64; 3], items: u64) -> Vec<Slice> {
        let global = [groups[0] * 4, groups[1], groups[2]];
        let range = Range { dimensions: 3, offset: [0; 3], global, local: [4, 1, 1] };
        let mut next = Some([0; 3]);
        std::iter::from_fn(|| {
            let (slice, after) = range.slice(next?, items);
            next = after;
            Some(slice)
        })
        .collect()
    }

    #[test]
    fn slices_cover_each_group_once_within_the_limit() {
        for items in 1..500 {
            let mut visits = [[[0; 7]; 5]; 3];
            for Slice { first, counts } in slices([7, 5, 3], items) {
                assert!(u64::from(counts.iter().product::<u32>()) * 4 <= items.max(4));
                let along = |axis: usize| (first[axis] as usize..).take(counts[axis] as usize);
                along(2).for_each(|z| {
                    along(1).for_each(|y| along(0).for_each(|x| visits[z][y][x] += 1))
                });
            }
            assert_eq!(visits, [[[1; 7]; 5]; 3], "{items} items");
        }
        assert_eq!(slices([7, 5, 3], 420).len(), 1);
    }

    #[test]
    fn edges_are_parts_of_their_own() {
        let range =
            Range { dimensions: 2, offset: [100, 0, 0], global: [10, 7, 1], local: [4, 3, 1] };
        let parts = range.uniform_parts().map(|part| (part.offset, part.global, part.local));
        let want = [
            ([100, 0, 0], [8, 6, 1], [4, 3, 1]),
            ([108, 0, 0], [2, 6, 1], [2, 3, 1]),
            ([100, 6, 0], [8, 1, 1], [4, 1, 1]),
            ([108, 6, 0], [2, 1, 1], [2, 1, 1]),
        ];
        assert_eq!(parts.collect::<Vec<_>>(), want);
    }

    #[test]
    fn group_ids_pass_32_bits() {
        let last = Slice { first: [1 << 33, 0, 0], counts: [5, 1, 1] };
        assert_eq!(slices([(1 << 33) + 5, 1, 1], 1 << 24).last(), Some(&last));
    }
}
