//! A GEM object: its memory, and what else every open node that has it shares.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cruller_gen::i915::PAGE_BYTES;
use memmap2::MmapRaw;

use super::aperture::Aperture;
use super::mappings;
use super::prime::Export;
use super::reservation::Reservation;
use crate::rules::{History, Views};

pub fn memory_file(close_on_exec: bool) -> io::Result<File> {
    let flags = if close_on_exec { libc::MFD_CLOEXEC } else { 0 };
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    unsafe {
        match libc::memfd_create(c"cruller-sim".as_ptr(), flags) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

enum Pages {
    /// A memfd, which takes memory only where it is touched and lasts as long as any mapping of it.
    Own(MmapRaw),
    User {
        address: u64,
        read_only: bool,
    },
}

pub struct Object {
    pages: Pages,
    bytes: u64,
    coherent: AtomicBool,
    pub(super) aperture: Mutex<Aperture>,
    pub(super) reservation: Reservation,
    pub(super) export: Mutex<Option<Export>>,
    /// These two are followed only in strict mode.
    pub views: Views,
    pub history: History,
}

pub(super) fn identity(object: &Arc<Object>) -> usize {
    Arc::as_ptr(object).addr()
}

impl Object {
    fn new(pages: Pages, bytes: u64) -> Self {
        let (aperture, reservation, export, views, history) = Default::default();
        Self { pages, bytes, coherent: true.into(), aperture, reservation, export, views, history }
    }

    pub(super) fn allocate(bytes: u64) -> io::Result<Self> {
        let file = memory_file(true)?;
        file.set_len(bytes)?;
        Ok(Self::new(Pages::Own(MmapRaw::map_raw(&file)?), bytes))
    }

    pub(super) fn wrap(address: u64, bytes: u64, read_only: bool) -> Self {
        Self::new(Pages::User { address, read_only }, bytes)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Where the object lies in this process.
    pub fn host(&self) -> *mut u8 {
        match &self.pages {
            Pages::Own(map) => map.as_mut_ptr(),
            Pages::User { address, .. } => *address as *mut u8,
        }
    }

    /// Whether the GPU sees what the CPU's caches hold: through a shared cache, or by snooping.
    pub fn is_coherent(&self) -> bool {
        self.coherent.load(Relaxed)
    }

    pub(super) fn set_coherent(&self, coherent: bool) {
        self.coherent.store(coherent, Relaxed);
    }

    pub(super) fn refresh_aperture(&self) {
        self.aperture.lock().unwrap().refresh(self);
    }

    /// Waits until the CPU may read the object, or write it.
    pub(super) fn await_access(&self, writes: bool) {
        self.reservation.before(writes).wait();
        self.refresh_aperture();
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.pages, Pages::User { read_only: true, .. })
    }

    pub fn is_userptr(&self) -> bool {
        matches!(self.pages, Pages::User { .. })
    }

    pub fn is_mapped(&self) -> bool {
        // SAFETY: an asynchronous `msync` changes nothing, and fails on a range with holes.
        unsafe { libc::msync(self.host().cast(), self.bytes as usize, libc::MS_ASYNC) == 0 }
    }

    /// Whether a userptr's range is all mapped, and to ordinary memory (`probe_range`).
    pub(super) fn has_pages(&self) -> bool {
        let start = self.host().addr();
        self.is_mapped() && !mappings::has_frames(start..start + self.bytes as usize)
    }

    /// Whether the kernel could pin the pages. Permissions are tried at the two ends only, so that
    /// a large object stays unpopulated.
    pub(super) fn can_pin(&self) -> bool {
        let advice =
            if self.is_read_only() { libc::MADV_POPULATE_READ } else { libc::MADV_POPULATE_WRITE };
        let populate = |offset: u64| {
            let page = self.host().wrapping_add(offset as usize);
            // SAFETY: populating a page does not change its contents.
            unsafe { libc::madvise(page.cast(), PAGE_BYTES as usize, advice) == 0 }
        };
        !self.is_userptr() || self.has_pages() && populate(0) && populate(self.bytes - PAGE_BYTES)
    }

    /// Maps part of an object of our own a second time, at `fixed` or else anywhere.
    ///
    /// # Safety
    /// The part is within the object. Whatever is mapped at `fixed` may be replaced.
    pub(super) unsafe fn map(
        &self,
        offset: u64,
        bytes: usize,
        protection: c_int,
        fixed: Option<*mut c_void>,
    ) -> io::Result<*mut c_void> {
        let flags = libc::MREMAP_MAYMOVE | fixed.map_or(0, |_| libc::MREMAP_FIXED);
        // SAFETY: the caller's contract. With an old size of 0, `mremap` leaves the original alone.
        unsafe {
            let original = self.host().add(offset as usize).cast();
            let copy = libc::mremap(original, 0, bytes, flags, fixed.unwrap_or_default());
            if copy == libc::MAP_FAILED || libc::mprotect(copy, bytes, protection) != 0 {
                return Err(io::Error::last_os_error());
            }
            Ok(copy)
        }
    }
}
