//! GEM objects that the CPU and the GPU both reach. Our own are coherent.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::thread;
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};

use super::addresses::END;
use super::import::DmaBuf;
use super::{Gpu, Zone};
use crate::i915::*;

/// How soon a wait is tried again after the kernel has run short of memory.
const RETRY: Duration = Duration::from_millis(1);

/// A GEM object with a GPU address. It must outlive the GPU's use of it, or its address could be
/// given to another; [`super::Residency`] sees to that.
#[derive(Debug)]
pub struct Buffer {
    pub(super) gpu: Arc<Gpu>,
    pub(super) handle: u32,
    addresses: Range<u64>,
    /// Where the kernel last put it, if it moves buffers.
    pub(super) last_location: AtomicU64,
    /// Absent if the memory is the host's own.
    pub(super) mapping: Option<MmapRaw>,
    /// Present if it is another driver's. The CPU must then say when it uses the memory.
    pub(super) dma_buf: Option<DmaBuf>,
}

impl Buffer {
    /// Makes a buffer of zeros. The kernel gives it pages when they are first used.
    pub fn allocate(gpu: &Arc<Gpu>, bytes: u64, zone: Zone) -> io::Result<Span> {
        let size =
            bytes.max(1).checked_next_multiple_of(PAGE_BYTES).ok_or(io::ErrorKind::OutOfMemory)?;
        let create = drm_i915_gem_create { size, ..Default::default() };
        // SAFETY: the argument holds no pointer.
        let create = || Ok(unsafe { gpu.node.call(ioctl::GEM_CREATE, create) }?.handle);
        let mut buffer = Self::place(gpu, size, zone, create)?;
        let handle = buffer.handle;
        if !gpu.model.chip.facts().has_llc {
            // Have the GPU snoop the CPU's caches (i915, `i915_gem_domain.c`).
            let caching = drm_i915_gem_caching { handle, caching: I915_CACHING_CACHED };
            // SAFETY: the argument holds no pointer.
            unsafe { gpu.node.call(ioctl::GEM_SET_CACHING, caching) }?;
        }
        let mapping = buffer.map_through_node(size)?;
        buffer.follow_host(zone, mapping.as_ptr().addr() as u64)?;
        buffer.mapping = Some(mapping);
        Ok(Span { buffer: Arc::new(buffer), offset: 0, bytes })
    }

    pub(super) fn map_through_node(&self, size: u64) -> io::Result<MmapRaw> {
        let (node, flags) = (&self.gpu.node, I915_MMAP_OFFSET_WB.into());
        let map = drm_i915_gem_mmap_offset { handle: self.handle, flags, ..Default::default() };
        // SAFETY: the argument's one pointer, to extensions, is null.
        let offset = unsafe { node.call(ioctl::GEM_MMAP_OFFSET, map) }?.offset;
        MmapOptions::new().offset(offset).len(size as usize).map_raw(node)
    }

    /// Gives the GPU the pages that hold some host memory.
    ///
    /// # Safety
    /// The memory must stay mapped for as long as batches use the buffer.
    pub unsafe fn of_host_memory(
        gpu: &Arc<Gpu>,
        start: *mut u8,
        bytes: u64,
        zone: Zone,
    ) -> io::Result<Span> {
        let start = start.expose_provenance() as u64;
        let offset = start % PAGE_BYTES;
        let user_size = (offset + bytes).next_multiple_of(PAGE_BYTES);
        let wrap =
            drm_i915_gem_userptr { user_ptr: start - offset, user_size, flags: 0, handle: 0 };
        // SAFETY: the caller's contract.
        let create = || Ok(unsafe { gpu.node.call(ioctl::GEM_USERPTR, wrap) }?.handle);
        let mut buffer = Self::place(gpu, user_size, zone, create)?;
        buffer.follow_host(zone, start - offset)?;
        // This pins the pages (i915, `i915_gem_domain.c`). Memory that cannot be pinned, such as a
        // read-only mapping, would otherwise fail the first batch to use it. Linux 5.6 does nothing
        // if it is asked for the CPU's domain, where a new object is already.
        let read_domains = I915_GEM_DOMAIN_GTT;
        let check =
            drm_i915_gem_set_domain { handle: buffer.handle, read_domains, write_domain: 0 };
        // SAFETY: the argument holds no pointer.
        unsafe { gpu.node.call(ioctl::GEM_SET_DOMAIN, check) }?;
        Ok(Span { buffer: Arc::new(buffer), offset, bytes })
    }

    pub(super) fn place(
        gpu: &Arc<Gpu>,
        size: u64,
        zone: Zone,
        create: impl FnOnce() -> io::Result<u32>,
    ) -> io::Result<Self> {
        let addresses = gpu.addresses().reserve(size, zone).ok_or(io::ErrorKind::OutOfMemory)?;
        let handle = create().inspect_err(|_| gpu.addresses().free(addresses.clone()))?;
        let (gpu, last_location) = (gpu.clone(), 0.into());
        Ok(Self { gpu, handle, addresses, last_location, mapping: None, dma_buf: None })
    }

    /// Moves a buffer of [`Zone::Host`] to `start`, which must be clear of the other zones.
    fn follow_host(&mut self, zone: Zone, start: u64) -> io::Result<()> {
        if zone == Zone::Host {
            let addresses = start..start + self.bytes();
            if addresses.start < END || addresses.end > self.gpu.address_space_bytes {
                return Err(io::ErrorKind::AddrNotAvailable.into());
            }
            self.addresses = addresses;
        }
        Ok(())
    }

    pub fn address(&self) -> u64 {
        self.addresses.start
    }

    /// Buffers that may have a page in common have the same value. The host's memory can be in
    /// several, and no handle is 0.
    pub fn pages_id(&self) -> u32 {
        if self.mapping.is_some() { self.handle } else { 0 }
    }

    /// The address space that it takes, with any guard page.
    pub fn bytes(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    /// The cache policy for its surfaces. The display may be reading another driver's buffer.
    pub fn mocs(&self) -> u32 {
        let facts = self.gpu.model.chip.facts();
        if self.is_imported() { facts.imported_mocs } else { facts.mocs }
    }

    /// Waits for every batch that uses the buffer. A batch that hung counts as ended.
    pub fn wait(&self) -> io::Result<()> {
        let wait = drm_i915_gem_wait { bo_handle: self.handle, flags: 0, timeout_ns: -1 };
        loop {
            // SAFETY: the argument holds no pointer.
            match unsafe { self.gpu.node.call(ioctl::GEM_WAIT, wait) } {
                // The batch is still running, and may write to memory that the caller would free.
                Err(error) if error.kind() == io::ErrorKind::OutOfMemory => thread::sleep(RETRY),
                outcome => return outcome.map(drop),
            }
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.mapping = None;
        // Until the handle is closed, an import would be given it again.
        let mut imports = self.is_imported().then(|| self.gpu.lock_imports());
        imports.as_mut().map(|imports| imports.remove(&self.handle));
        if self.gpu.node.close(self.handle).is_ok() {
            self.gpu.addresses().free(self.addresses.clone());
        }
    }
}

/// Part of a buffer.
#[derive(Clone, Debug)]
pub struct Span {
    buffer: Arc<Buffer>,
    offset: u64,
    bytes: u64,
}

impl Span {
    pub(super) fn whole(buffer: Arc<Buffer>) -> Self {
        let bytes = buffer.mapping.as_ref().map_or(0, |mapping| mapping.len() as u64);
        Self { offset: 0, bytes, buffer }
    }

    pub fn buffer(&self) -> &Arc<Buffer> {
        &self.buffer
    }

    /// What a pointer in a kernel holds.
    pub fn address(&self) -> u64 {
        self.buffer.address() + self.offset
    }

    /// What commands and state hold. If the kernel moves buffers, a [`super::Relocation`] completes it.
    pub fn location(&self) -> u64 {
        if self.buffer.gpu.moves_buffers() { self.offset } else { self.address() }
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn part(&self, offset: u64, bytes: u64) -> Self {
        self.check(offset, bytes);
        Self { buffer: self.buffer.clone(), offset: self.offset + offset, bytes }
    }

    /// Where the CPU sees a span that is not of host memory. The GPU may write there, so no
    /// reference to the memory is ever made.
    pub fn pointer(&self) -> *mut u8 {
        let mapping =
            self.buffer.mapping.as_ref().expect("host memory is reached by its own pointer");
        mapping.as_mut_ptr().wrapping_add(self.offset as usize)
    }

    /// # Safety
    /// No other thread may be using those bytes.
    pub unsafe fn write<T: Copy>(&self, offset: u64, values: &[T]) {
        let bytes = size_of_val(values);
        self.check(offset, bytes as u64);
        // SAFETY: the range is mapped, and the caller has it alone.
        unsafe { self.pointer().add(offset as usize).copy_from(values.as_ptr().cast(), bytes) };
    }

    /// Writes the first `bytes` back from the CPU's caches, for a reader that does not snoop.
    pub fn flush(&self, bytes: u64) {
        use std::arch::x86_64::{_mm_clflush, _mm_mfence};
        const LINE_BYTES: usize = 64;
        self.check(0, bytes);
        // SAFETY: the lines are mapped, and every x86-64 processor has both instructions.
        unsafe {
            _mm_mfence();
            (0..bytes as usize)
                .step_by(LINE_BYTES)
                .for_each(|line| _mm_clflush(self.pointer().add(line)));
            _mm_mfence();
        }
    }

    /// Reads what the GPU wrote.
    pub fn read_dword(&self, offset: u64) -> u32 {
        self.check(offset, 4);
        // SAFETY: the range is mapped, and an array of bytes has no alignment.
        u32::from_le_bytes(unsafe {
            self.pointer().add(offset as usize).cast::<[u8; 4]>().read_volatile()
        })
    }

    fn check(&self, offset: u64, bytes: u64) {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "outside the span");
    }
}
