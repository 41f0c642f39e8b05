//! The parts of a storage that are mapped for writing. No two may overlap.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::block::Block;
use crate::error::{Error, Result, require};
use crate::lock;

#[derive(Clone, Default)]
pub struct WriteMaps(Arc<Mutex<Vec<Block>>>);

/// Keeps other maps for writing off some bytes, until it is dropped.
pub struct Reservation {
    maps: WriteMaps,
    bytes: Block,
}

impl WriteMaps {
    /// The bytes that are mapped for writing, in rising order, as offsets from `start`.
    pub fn bytes_from(&self, start: usize) -> Vec<Range<usize>> {
        let moved =
            |row: Range<usize>| row.start.saturating_sub(start)..row.end.saturating_sub(start);
        let mut rows: Vec<_> =
            lock(&self.0).iter().flat_map(|block| block.rows()).map(moved).collect();
        rows.sort_unstable_by_key(|row| row.end);
        rows
    }

    pub fn reserve(&self, bytes: Block) -> Result<Reservation> {
        let mut taken = lock(&self.0);
        require(!taken.iter().any(|other| other.overlaps(bytes)), Error::InvalidOperation)?;
        taken.push(bytes);
        Ok(Reservation { maps: self.clone(), bytes })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.maps.0).retain(|bytes| *bytes != self.bytes);
    }
}
