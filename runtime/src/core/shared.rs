//! Shared virtual memory: buffers that every device of a context has at the CPU's address.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use cruller_gen::gem::Zone;

use super::storage::{HostPointer, Storage};
use crate::device::Device;
use crate::error::Result;
use crate::lock;
use crate::object::Ref;

/// A context's allocations, by their addresses. A command that uses one keeps it.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, Arc<Storage>>>);

impl SharedMemory {
    /// Whether the bytes start in an allocation and run past its end.
    pub fn is_overrun(&self, address: usize, size: usize) -> bool {
        self.find(address, 1).is_some() && self.find(address, size).is_none()
    }

    pub fn allocate(&self, devices: &[Ref<Device>], size: usize) -> Result<HostPointer> {
        let storage = Storage::allocate_in(devices, size, Zone::Host)?;
        let start = storage.start;
        lock(&self.0).insert(start.get().addr(), Arc::new(storage));
        Ok(start)
    }

    pub fn free(&self, address: usize) {
        let _unmapped_once_unlocked = lock(&self.0).remove(&address);
    }

    /// The allocation that holds `size` bytes at `address`, and how far in they start.
    pub fn find(&self, address: usize, size: usize) -> Option<(Arc<Storage>, usize)> {
        let allocations = lock(&self.0);
        let (start, storage) = allocations.range(..=address).next_back()?;
        let offset = address - start;
        let fits = offset.checked_add(size)? as u64 <= storage.spans[0].bytes();
        fits.then(|| (storage.clone(), offset))
    }

    pub fn all(&self) -> Vec<Arc<Storage>> {
        lock(&self.0).values().cloned().collect()
    }
}
