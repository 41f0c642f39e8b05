//! GPU address spaces: which object is bound where.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::object::{Object, identity};

pub type SharedVm = Arc<Mutex<Vm>>;

#[derive(Default)]
pub struct Vm {
    objects: BTreeMap<u64, Arc<Object>>,
    /// Each object's address, by its [`identity`].
    addresses: FxHashMap<usize, u64>,
    /// Where the search for room goes on, so that an address is not soon used again.
    cursor: u64,
}

impl Vm {
    pub fn address(&self, object: &Arc<Object>) -> Option<u64> {
        self.addresses.get(&identity(object)).copied()
    }

    /// Binds the object, and evicts whatever was in its way.
    pub fn bind(&mut self, object: &Arc<Object>, address: u64) {
        self.unbind(object);
        while let Some((start, other)) = self.objects.range(..address + object.bytes()).next_back()
            && start + other.bytes() > address
        {
            self.unbind(&other.clone());
        }
        self.objects.insert(address, object.clone());
        self.addresses.insert(identity(object), address);
    }

    pub fn unbind(&mut self, object: &Arc<Object>) {
        if let Some(address) = self.addresses.remove(&identity(object)) {
            self.objects.remove(&address);
        }
    }

    pub fn unbind_all(&mut self) {
        *self = Self::default();
    }

    /// Finds room within `limits` that overlaps nothing in `taken`. It avoids bound objects if it can.
    pub fn find_room(
        &mut self,
        bytes: u64,
        alignment: u64,
        limits: Range<u64>,
        taken: &[Range<u64>],
    ) -> Option<u64> {
        let search = |from: u64, evicts: bool| {
            let mut start = from.max(limits.start);
            loop {
                start = start.checked_next_multiple_of(alignment)?;
                let end = start.checked_add(bytes).filter(|&end| end <= limits.end)?;
                let bound = self.objects.range(..end).next_back().filter(|_| !evicts);
                let bound = bound.map(|(&address, object)| address..address + object.bytes());
                let mut obstacles = taken.iter().cloned().chain(bound);
                match obstacles.find(|other| other.start < end && start < other.end) {
                    Some(obstacle) => start = obstacle.end,
                    None => return Some(start),
                }
            }
        };
        let start =
            search(self.cursor, false).or_else(|| search(0, false)).or_else(|| search(0, true))?;
        self.cursor = start + bytes;
        Some(start)
    }

    /// In order of address.
    pub fn bindings(&self) -> impl Iterator<Item = (u64, &Arc<Object>)> {
        self.objects.iter().map(|(&address, object)| (address, object))
    }
}
