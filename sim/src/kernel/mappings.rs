//! Where the application has objects mapped.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, Weak};

use cruller_gen::fork::PerProcess;

use super::Object;
use crate::error::Result;
use crate::rules::Views;

pub(super) struct Mapping {
    pub end: usize,
    pub object: Weak<Object>,
    /// Whether it maps bare page frames, which nothing can pin. Any that is made through the node
    /// does (`i915_gem_object_mmap`).
    pub is_of_frames: bool,
}

/// By address.
type Mappings = BTreeMap<usize, Mapping>;

/// Does nothing within itself, where it is the allocator that maps and unmaps.
fn with_mappings<T: Default>(work: impl FnOnce(&mut Mappings) -> T) -> T {
    static MAPPINGS: PerProcess<Mutex<Mappings>> = PerProcess::new();
    thread_local!(static IS_HELD: Cell<bool> = const { Cell::new(false) });
    if IS_HELD.replace(true) {
        return T::default();
    }
    let result = work(&mut MAPPINGS.get().lock().unwrap());
    IS_HELD.set(false);
    result
}

fn within(all: &Mappings, range: Range<usize>) -> impl Iterator<Item = (&usize, &Mapping)> {
    all.range(..range.end).rev().take_while(move |(_, mapping)| mapping.end > range.start)
}

pub(super) fn add(address: usize, mapping: Mapping) {
    with_mappings(|all| all.insert(address, mapping));
}

pub(super) fn has_frames(range: Range<usize>) -> bool {
    with_mappings(|all| within(all, range).any(|(_, mapping)| mapping.is_of_frames))
}

/// Comes before any memory is unmapped. A mapping that loses a part is forgotten whole.
pub fn before_unmapping(range: Range<usize>) -> Result<()> {
    let take = |all: &mut Mappings| {
        let start = *within(all, range.clone()).next()?.0;
        all.remove_entry(&start)
    };
    while let Some((start, mapping)) = with_mappings(take) {
        if let Some(object) = mapping.object.upgrade() {
            Views::remove(&object, start)?;
        }
    }
    Ok(())
}
