//! Where the application has objects mapped.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use cruller_gen::fork::PerProcess;

use super::{Object, Reply, require, unsupported};
use crate::config::Config;
use crate::error::Result;
use crate::rules::Views;

/// The arguments of `mmap`.
#[derive(Clone, Copy)]
pub struct MapCall {
    pub address: *mut c_void,
    pub bytes: usize,
    pub protection: c_int,
    pub flags: c_int,
    pub offset: u64,
}

struct Mapping {
    end: usize,
    object: Weak<Object>,
    is_of_frames: bool,
}

pub(super) struct Kind {
    /// Whether it goes through the CPU's caches.
    pub is_cached: bool,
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

/// Maps an object of our own, from the call's offset within it.
///
/// # Safety
/// As for `mmap`.
pub(super) unsafe fn map(
    config: &Config,
    object: &Arc<Object>,
    MapCall { address, bytes, protection, flags, offset }: MapCall,
    Kind { is_cached, is_of_frames }: Kind,
) -> Reply<*mut c_void> {
    require(offset < object.bytes() && bytes as u64 <= object.bytes() - offset, libc::EINVAL)?;
    if flags & (libc::MAP_SHARED | libc::MAP_FIXED_NOREPLACE) != libc::MAP_SHARED {
        return unsupported(format!("mmap of an object with flags {flags:#x}"));
    }
    let fixed = (flags & libc::MAP_FIXED != 0).then_some(address);
    // SAFETY: the range was checked, and the caller answers for a fixed address.
    let address = unsafe { object.map(offset, bytes, protection, fixed) }?;
    let end = address.addr() + bytes;
    let mapping = Mapping { end, object: Arc::downgrade(object), is_of_frames };
    with_mappings(|all| all.insert(address.addr(), mapping));
    if config.strict {
        Views::add(object, address.addr(), bytes, offset, is_cached);
    }
    Ok(address)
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
