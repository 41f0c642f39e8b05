//! Buffers, and the memory behind them.

use std::ffi::c_void;
use std::io;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use cruller_gen::gem::{Buffer, Span, Zone};
use memmap2::{MmapMut, MmapRaw};
use opencl_sys::{CL_MEM_USE_HOST_PTR, cl_mem_flags, cl_mem_properties};

use super::context::Context;
use super::scheduler::Work;
use super::transfer::{Block, Place};
use super::write_maps::{Reservation, WriteMaps};
use crate::device::{CACHE_LINE_BYTES, Device};
use crate::error::{Error, Result};
use crate::lock;
use crate::object::{Kind, Object, Ref};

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

    fn offset(self, bytes: usize) -> Self {
        Self(self.0.map_addr(|address| address.saturating_add(bytes)))
    }
}

/// The bytes of a buffer and its sub-buffers. The CPU and every device see them coherently.
struct Storage {
    start: HostPointer,
    /// One for each device of the context.
    spans: Vec<Span>,
    /// The pages, if several devices share them. They are unmapped after the spans have gone.
    _pages: Option<MmapRaw>,
}

impl Storage {
    fn allocate(devices: &[Ref<Device>], size: usize) -> io::Result<Self> {
        let start =
            |pointer: *mut u8| HostPointer::new(pointer.cast()).ok_or(io::ErrorKind::OutOfMemory);
        if let [device] = devices {
            let span = Buffer::allocate(&device.gpu, size as u64, Zone::Any)?;
            return Ok(Self { start: start(span.pointer())?, spans: vec![span], _pages: None });
        }
        let pages = MmapRaw::from(MmapMut::map_anon(size)?);
        // SAFETY: the storage keeps the pages.
        let storage = unsafe { Self::in_place(devices, start(pages.as_mut_ptr())?, size) }?;
        Ok(Self { _pages: Some(pages), ..storage })
    }

    /// # Safety
    /// The memory must outlive the storage.
    unsafe fn in_place(
        devices: &[Ref<Device>],
        start: HostPointer,
        size: usize,
    ) -> io::Result<Self> {
        // SAFETY: the caller's contract; and a batch keeps its buffers' storage until it ends.
        let span = |device: &Ref<Device>| unsafe {
            Buffer::of_host_memory(&device.gpu, start.get(), size as u64)
        };
        Ok(Self {
            start,
            spans: devices.iter().map(span).collect::<io::Result<_>>()?,
            _pages: None,
        })
    }
}

/// Part of a buffer that the application has mapped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mapping {
    pub offset: usize,
    pub size: usize,
    /// The application will not read what was there.
    pub discards: bool,
    pub writes: bool,
}

pub struct Memory {
    storage: Arc<Storage>,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
    pub size: usize,
    /// Where a sub-buffer starts in its parent.
    pub offset: usize,
    /// The memory given with CL_MEM_USE_HOST_PTR. It is the storage, or else the storage shadows
    /// it.
    pub lent: Option<HostPointer>,
    mappings: Mutex<Vec<(Mapping, Option<Reservation>)>>,
    write_maps: WriteMaps,
    pub parent: Option<Ref<Memory>>,
    pub context: Ref<Context>,
}

impl Kind for Memory {
    const INVALID: Error = Error::InvalidMemObject;
}

impl Memory {
    /// Makes a buffer, which starts with the contents of `host` if that is given.
    ///
    /// # Safety
    /// `host` must lead to `size` bytes, which with CL_MEM_USE_HOST_PTR must outlive the buffer.
    pub unsafe fn buffer(
        context: Ref<Context>,
        properties: &[cl_mem_properties],
        flags: cl_mem_flags,
        size: usize,
        host: Option<HostPointer>,
    ) -> Result<Ref<Self>> {
        let lent = host.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
        // The GPU writes back whole lines, so it must share none with the application's other data.
        // Memory that the kernel will not pin, such as a read-only mapping, is shadowed too.
        let in_place = lent
            .filter(|lent| (lent.get().addr() | size).is_multiple_of(CACHE_LINE_BYTES))
            // SAFETY: the caller's contract.
            .and_then(|lent| unsafe { Storage::in_place(&context.devices, lent, size) }.ok());
        let storage = in_place.map_or_else(|| Storage::allocate(&context.devices, size), Ok);
        let storage = storage.map_err(|_| Error::MemObjectAllocationFailure)?;
        if let Some(host) = host.filter(|&host| host != storage.start) {
            // SAFETY: both hold `size` bytes, and the storage is new.
            unsafe { storage.start.get().copy_from_nonoverlapping(host.get(), size) };
        }
        Ok(Object::new(Self {
            storage: Arc::new(storage),
            flags,
            properties: properties.to_vec(),
            size,
            offset: 0,
            lent,
            mappings: Mutex::default(),
            write_maps: WriteMaps::default(),
            parent: None,
            context,
        }))
    }

    /// Where the CPU sees the contents.
    pub fn start(&self) -> HostPointer {
        self.storage.start.offset(self.offset)
    }

    /// Where a device of the context sees them.
    pub fn span(&self, engine: usize) -> Span {
        self.storage.spans[engine].part(self.offset as u64, self.size as u64)
    }

    pub fn map_count(&self) -> usize {
        lock(&self.mappings).len()
    }

    fn pointer_to(&self, mapping: Mapping) -> HostPointer {
        self.lent.unwrap_or(self.start()).offset(mapping.offset)
    }

    /// Removes the latest mapping that gave `pointer`.
    fn take_mapping(&self, pointer: HostPointer) -> Option<(Mapping, Option<Reservation>)> {
        let mut mappings = lock(&self.mappings);
        let index =
            mappings.iter().rposition(|&(mapping, _)| self.pointer_to(mapping) == pointer)?;
        Some(mappings.remove(index))
    }
}

impl Object<Memory> {
    /// The region must lie within the buffer.
    pub fn sub_buffer(
        self: &Ref<Memory>,
        flags: cl_mem_flags,
        offset: usize,
        size: usize,
    ) -> Ref<Memory> {
        Object::new(Memory {
            storage: self.storage.clone(),
            flags,
            properties: Vec::new(),
            size,
            offset,
            lent: self.lent.map(|lent| lent.offset(offset)),
            mappings: Mutex::default(),
            write_maps: self.write_maps.clone(),
            parent: Some(self.clone()),
            context: self.context.clone(),
        })
    }

    /// The mapped bytes in the storage and in the lent memory, if those are not the same.
    fn shadow_of(self: &Ref<Memory>, mapping: Mapping) -> Result<Option<(Place, Place)>> {
        let block = Block::linear(mapping.offset, mapping.size)?;
        let storage = Place::in_buffer(self, block)?;
        let lent = self.lent.filter(|&lent| lent != self.start());
        // SAFETY: the lent memory is as large as the buffer, which `storage` keeps alive.
        Ok(lent.map(|lent| (storage, unsafe { Place::on_host(lent, block) })))
    }

    /// Adds a mapping, if `enqueue` accepts the work that it needs.
    pub fn map(
        self: &Ref<Memory>,
        mapping: Mapping,
        enqueue: impl FnOnce(Work) -> Result<()>,
    ) -> Result<HostPointer> {
        let start = self.offset + mapping.offset;
        let reserve = || self.write_maps.reserve(start..start + mapping.size);
        let reservation = mapping.writes.then(reserve).transpose()?;
        let shadow = self.shadow_of(mapping)?.filter(|_| !mapping.discards);
        enqueue(shadow.map_or(Work::Nothing, |(storage, lent)| storage.update(lent)))?;
        lock(&self.mappings).push((mapping, reservation));
        Ok(self.pointer_to(mapping))
    }

    /// Removes a mapping, if `enqueue` accepts the work that it needs.
    pub fn unmap(
        self: &Ref<Memory>,
        pointer: HostPointer,
        enqueue: impl FnOnce(Work) -> Result<()>,
    ) -> Result<()> {
        let (mapping, reservation) = self.take_mapping(pointer).ok_or(Error::InvalidValue)?;
        let shadow = self.shadow_of(mapping)?.filter(|_| mapping.writes);
        enqueue(shadow.map_or(Work::Nothing, |(storage, lent)| lent.copy_to(storage)))
            .inspect_err(|_| lock(&self.mappings).push((mapping, reservation)))
    }
}
