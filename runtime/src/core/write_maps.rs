//! The parts of a buffer and its sub-buffers that are mapped for writing. No two may overlap.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::error::{Error, Result, require};
use crate::lock;

#[derive(Clone, Default)]
pub struct WriteMaps(Arc<Mutex<Vec<Range<usize>>>>);

/// Keeps other maps for writing off some bytes, until it is dropped.
pub struct Reservation {
    maps: WriteMaps,
    bytes: Range<usize>,
}

impl WriteMaps {
    pub fn reserve(&self, bytes: Range<usize>) -> Result<Reservation> {
        let mut taken = lock(&self.0);
        let is_free =
            taken.iter().all(|other| other.end <= bytes.start || bytes.end <= other.start);
        require(is_free, Error::InvalidOperation)?;
        taken.push(bytes.clone());
        Ok(Reservation { maps: self.clone(), bytes })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.maps.0).retain(|bytes| *bytes != self.bytes);
    }
}
