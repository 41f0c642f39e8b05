//! Choosing addresses, at which objects are pinned in every context. Where the kernel moves them
//! instead, an address is only what a pointer in a kernel holds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::i915::PAGE_BYTES;

const FOUR_GIB: u64 = 1 << 32;
/// Far below where Linux maps anything in a process, so that those addresses stay free for sharing.
pub const END: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Under 4 GiB, where a 32-bit offset from a base of 0 reaches: for code and scratch space.
    Low,
    /// Over 4 GiB if there is room, to leave the low zone free.
    Any,
    /// Where the CPU has it. Nothing is reserved.
    Host,
}

#[derive(Debug)]
pub struct Addresses(Mutex<[FreeRanges; 2]>);

impl Addresses {
    pub fn new(space_bytes: u64) -> Self {
        // Nothing lies at the null address, nor in the last page, which a heap's limit cannot
        // cover.
        let low = PAGE_BYTES..space_bytes.min(FOUR_GIB).saturating_sub(PAGE_BYTES);
        let high = FOUR_GIB..space_bytes.min(END);
        Self(Mutex::new([low, high].map(FreeRanges::new)))
    }

    /// Finds room for whole pages, and an unmapped page after them to catch overruns.
    pub fn reserve(&self, bytes: u64, zone: Zone) -> Option<Range<u64>> {
        if zone == Zone::Host {
            return Some(END..END.checked_add(bytes)?);
        }
        let [low, high] = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = bytes.checked_add(PAGE_BYTES)?;
        (zone == Zone::Any).then(|| high.take(bytes)).flatten().or_else(|| low.take(bytes))
    }

    pub fn free(&self, range: Range<u64>) {
        let mut zones = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if range.start < END {
            zones[usize::from(range.start >= FOUR_GIB)].give(range);
        }
    }
}

/// The end of each free range, by its start. No two touch.
#[derive(Debug, PartialEq)]
struct FreeRanges(BTreeMap<u64, u64>);

impl FreeRanges {
    fn new(range: Range<u64>) -> Self {
        Self((!range.is_empty()).then_some((range.start, range.end)).into_iter().collect())
    }

    /// Takes from the top, far from what a null pointer and an index can reach.
    fn take(&mut self, bytes: u64) -> Option<Range<u64>> {
        let (&start, &end) = self.0.iter().rev().find(|&(start, end)| end - start >= bytes)?;
        if end - start == bytes {
            self.0.remove(&start);
        } else {
            self.0.insert(start, end - bytes);
        }
        Some(end - bytes..end)
    }

    fn give(&mut self, range: Range<u64>) {
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        let before =
            self.0.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.0.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn ranges_never_overlap_and_merge_when_freed() {
        let mut random = SmallRng::seed_from_u64(1);
        let mut free = FreeRanges::new(10..1000);
        let mut held: Vec<Range<u64>> = Vec::new();
        for _ in 0..5000 {
            match free.take(random.random_range(1..50)) {
                Some(new) => {
                    assert!(new.start >= 10 && new.end <= 1000);
                    assert!(held.iter().all(|old| old.end <= new.start || new.end <= old.start));
                    held.push(new);
                }
                None => free.give(held.swap_remove(random.random_range(..held.len()))),
            }
        }
        held.into_iter().for_each(|range| free.give(range));
        assert_eq!(free, FreeRanges::new(10..1000));
    }

    #[test]
    fn reservations_keep_to_their_zones_and_fail_only_without_room() {
        for (seed, space) in (0..).zip([1 << 31, FOUR_GIB, 3 * FOUR_GIB, 1 << 48]) {
            let (mut random, addresses) = (SmallRng::seed_from_u64(seed), Addresses::new(space));
            let (low, high) =
                (PAGE_BYTES..space.min(FOUR_GIB) - PAGE_BYTES, FOUR_GIB..space.min(END));
            let (mut held, mut refusals) = (Vec::<Range<u64>>::new(), 0);
            for _ in 0..5000 {
                let (zone, most_pages) = match random.random() {
                    true => (Zone::Low, 1 << random.random_range(0..20)),
                    false => (Zone::Any, 1 << random.random_range(0..28)),
                };
                let bytes = PAGE_BYTES * random.random_range(1..=most_pages);
                let has_room = |area: &&Range<u64>| {
                    let inside = held.iter().filter(|it| area.contains(&it.start));
                    let starts = [area.start].into_iter().chain(inside.clone().map(|it| it.end));
                    let ends = inside.map(|it| it.start).chain([area.end]);
                    starts.zip(ends).any(|(start, end)| start + bytes + PAGE_BYTES <= end)
                };
                let area =
                    [&high, &low][usize::from(zone == Zone::Low)..].iter().copied().find(has_room);
                match (addresses.reserve(bytes, zone), area) {
                    (Some(new), Some(area)) => {
                        assert!(area.start <= new.start && new.end <= area.end);
                        assert_eq!(
                            (new.start % PAGE_BYTES, new.end - new.start),
                            (0, bytes + PAGE_BYTES)
                        );
                        held.insert(held.partition_point(|it| it.start < new.start), new);
                        assert!(held.is_sorted_by(|a, b| a.end <= b.start));
                    }
                    (None, None) => refusals += 1,
                    other => panic!("{bytes} bytes in {zone:?} of {space}: {other:?}"),
                }
                if !held.is_empty() && random.random_ratio(2, 3) {
                    addresses.free(held.remove(random.random_range(..held.len())));
                }
            }
            assert!(refusals > 0);
            held.into_iter().for_each(|range| addresses.free(range));
            assert_eq!(addresses.0.into_inner().unwrap(), [low, high].map(FreeRanges::new));
        }
    }

    #[test]
    fn zones_follow_the_size_of_the_space() {
        let (wide, narrow) = (Addresses::new(1 << 48), Addresses::new(FOUR_GIB));
        assert!(wide.reserve(PAGE_BYTES, Zone::Low).unwrap().end < FOUR_GIB);
        assert!(wide.reserve(PAGE_BYTES, Zone::Any).unwrap().start >= FOUR_GIB);
        assert!(narrow.reserve(PAGE_BYTES, Zone::Any).unwrap().end < FOUR_GIB);
        assert_eq!(narrow.reserve(FOUR_GIB, Zone::Any), None);
    }
}
