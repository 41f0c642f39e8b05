//! The memory behind buffers and images.

use std::ffi::c_void;
use std::ptr::NonNull;

use cruller_gen::gem::{Buffer, Span, Zone};
use memmap2::{MmapMut, MmapRaw};

use super::memory::Request;
use super::sharing::Import;
use super::write_maps::WriteMaps;
use crate::device::{CACHE_LINE_BYTES, Device};
use crate::error::{Error, Result};
use crate::object::Ref;

/// An address in the CPU's memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HostPointer(NonNull<u8>);

// SAFETY: it is only an address. Those who use it say why they may.
unsafe impl Send for HostPointer {}
// SAFETY: as above.
unsafe impl Sync for HostPointer {}

impl HostPointer {
    pub fn new(pointer: *mut c_void) -> Option<Self> {
        NonNull::new(pointer.cast()).map(Self)
    }

    pub fn get(self) -> *mut u8 {
        self.0.as_ptr()
    }

    pub(super) fn offset(self, bytes: usize) -> Self {
        Self(self.0.map_addr(|address| address.saturating_add(bytes)))
    }
}

/// The bytes of a memory object and of those made from it. The CPU and every device see them
/// coherently, unless they are imported.
pub struct Storage {
    pub start: HostPointer,
    pub(super) write_maps: WriteMaps,
    /// One for each device of the context.
    pub spans: Vec<Span>,
    /// If it is present, it has the memory, and `start` and `spans` have none.
    pub(super) import: Option<Import>,
    /// The pages, if several devices share them. They are unmapped after the spans have gone.
    _pages: Option<MmapRaw>,
}

impl Storage {
    fn new(start: HostPointer, spans: Vec<Span>) -> Self {
        Self { start, write_maps: WriteMaps::default(), spans, import: None, _pages: None }
    }

    pub(super) fn imported(import: Import) -> Self {
        Self { import: Some(import), ..Self::new(HostPointer(NonNull::dangling()), Vec::new()) }
    }

    /// It starts on a page, and holds zeros.
    pub fn allocate(devices: &[Ref<Device>], size: usize) -> Result<Self> {
        Self::allocate_in(devices, size, Zone::Any)
    }

    pub fn allocate_in(devices: &[Ref<Device>], size: usize, zone: Zone) -> Result<Self> {
        let allocate = || {
            if let [device] = devices {
                let span = Buffer::allocate(&device.gpu, size as u64, zone).ok()?;
                return Some(Self::new(HostPointer::new(span.pointer().cast())?, vec![span]));
            }
            let (start, pages) = new_pages(size)?;
            // SAFETY: the storage keeps the pages.
            let storage = unsafe { Self::in_place(devices, start, size, zone) }?;
            Some(Self { _pages: Some(pages), ..storage })
        };
        allocate().ok_or(Error::MemObjectAllocationFailure)
    }

    /// The request's host memory, or else a copy of it with `padding` to spare.
    ///
    /// # Safety
    /// That memory must have `size` bytes, and outlive the storage if it is lent.
    pub(super) unsafe fn holding(request: &Request, size: usize, padding: usize) -> Result<Self> {
        let devices = &request.context.devices;
        // SAFETY: the caller's contract.
        let in_place = request.lent().and_then(|lent| unsafe { Self::lent(devices, lent, size) });
        let storage = in_place.map_or_else(|| Self::allocate(devices, size + padding), Ok)?;
        if let Some(host) = request.host.filter(|&host| host != storage.start) {
            // SAFETY: both hold `size` bytes, and the storage is new.
            unsafe { storage.start.get().copy_from_nonoverlapping(host.get(), size) };
        }
        Ok(storage)
    }

    /// The application's own memory, if the GPU can use it. The GPU writes back whole lines, so it
    /// must share none with other data. Nor will the kernel pin a read-only mapping.
    ///
    /// # Safety
    /// The memory must outlive the storage.
    pub unsafe fn lent(devices: &[Ref<Device>], start: HostPointer, size: usize) -> Option<Self> {
        let is_aligned = (start.get().addr() | size).is_multiple_of(CACHE_LINE_BYTES);
        // SAFETY: the caller's contract.
        is_aligned.then(|| unsafe { Self::in_place(devices, start, size, Zone::Any) })?
    }

    /// # Safety
    /// The memory must outlive the storage.
    unsafe fn in_place(
        devices: &[Ref<Device>],
        start: HostPointer,
        size: usize,
        zone: Zone,
    ) -> Option<Self> {
        // SAFETY: the caller's contract; and a batch keeps its buffers' storage until it ends.
        let span = |device: &Ref<Device>| unsafe {
            Buffer::of_host_memory(&device.gpu, start.get(), size as u64, zone).ok()
        };
        Some(Self::new(start, devices.iter().map(span).collect::<Option<_>>()?))
    }
}

/// Pages that no device has.
pub(super) fn new_pages(size: usize) -> Option<(HostPointer, MmapRaw)> {
    let pages = MmapRaw::from(MmapMut::map_anon(size).ok()?);
    Some((HostPointer::new(pages.as_mut_ptr().cast())?, pages))
}
