//! The parts of a storage that are mapped for writing. No two may overlap.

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
