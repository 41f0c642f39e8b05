//! Buffers that another driver made, and gave as a dma-buf.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;

use memmap2::{MmapOptions, MmapRaw};

use super::node::{self, above_standard_streams};
use super::{Buffer, Gpu, Span, Zone};
use crate::i915::*;
use crate::image::Tiling;

/// By handle. The kernel gives one handle however often a dma-buf is imported, and one close ends
/// it (`drm_prime.c`, `drm_gem_prime_fd_to_handle`).
pub(super) type Imports = BTreeMap<u32, Weak<Buffer>>;

#[derive(Debug)]
pub(super) struct DmaBuf {
    file: File,
    rights: Rights,
}

/// What the exporter lets the CPU do.
#[derive(Debug, PartialEq, PartialOrd)]
enum Rights {
    /// The mapping only gives the buffer an address.
    None,
    Read,
    Write,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("the descriptor is no dma-buf that this GPU can use")]
    Descriptor,
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Gpu {
    pub(super) fn lock_imports(&self) -> MutexGuard<'_, Imports> {
        Mutex::lock(self.imports.get()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether tiles have bit 6 of their addresses swizzled. That depends on the memory fitted, and
    /// only a tiled object tells (`intel_ggtt_fencing.c`, `detect_bit_6_swizzle`).
    pub fn swizzles(self: &Arc<Self>) -> io::Result<bool> {
        let probe = || {
            let object = Buffer::allocate(self, PAGE_BYTES, Zone::Any)?;
            let tiling = drm_i915_gem_set_tiling {
                handle: object.buffer().handle,
                tiling_mode: I915_TILING_X,
                stride: Tiling::X.tile()[0],
                swizzle_mode: 0,
            };
            // SAFETY: the argument holds no pointer.
            let mode = unsafe { self.node.call(ioctl::GEM_SET_TILING, tiling) }?.swizzle_mode;
            Ok(mode != I915_BIT_6_SWIZZLE_NONE)
        };
        if self.model.chip.facts().may_swizzle {
            self.swizzles.get_or_try_init(probe)
        } else {
            Ok(false)
        }
    }
}

impl Buffer {
    /// All of a dma-buf. The descriptor stays the caller's.
    pub fn import(gpu: &Arc<Gpu>, dma_buf: BorrowedFd) -> Result<Span, ImportError> {
        let prime = drm_prime_handle { fd: dma_buf.as_raw_fd(), ..Default::default() };
        loop {
            let mut imports = gpu.lock_imports();
            // SAFETY: the argument holds no pointer.
            let handle = match unsafe { gpu.node.call(ioctl::PRIME_FD_TO_HANDLE, prime) } {
                Ok(prime) => prime.handle,
                Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                    return Err(error.into());
                }
                Err(_) => return Err(ImportError::Descriptor),
            };
            let Some(known) = imports.get(&handle) else {
                let buffer = Arc::new(Self::adopt(gpu, handle, dma_buf)?);
                imports.insert(handle, Arc::downgrade(&buffer));
                return Ok(Span::whole(buffer));
            };
            if let Some(buffer) = known.upgrade() {
                return Ok(Span::whole(buffer));
            }
            // Another thread is about to close the handle.
            drop(imports);
            thread::yield_now();
        }
    }

    /// Closes the handle if it fails.
    fn adopt(gpu: &Arc<Gpu>, handle: u32, dma_buf: BorrowedFd) -> io::Result<Self> {
        let place = || {
            let mut file = File::from(above_standard_streams(dma_buf.try_clone_to_owned()?)?);
            let size = file.seek(SeekFrom::End(0))?;
            io::Result::Ok((Self::place(gpu, size, Zone::Any, || Ok(handle))?, file, size))
        };
        let (mut buffer, file, size) = place().inspect_err(|_| drop(gpu.node.close(handle)))?;
        let (mapping, rights) = buffer.map_imported(&file, size)?;
        (buffer.mapping, buffer.dma_buf) = (Some(mapping), Some(DmaBuf { file, rights }));
        Ok(buffer)
    }

    fn map_imported(&self, file: &File, size: u64) -> io::Result<(MmapRaw, Rights)> {
        let mut options = MmapOptions::new();
        let options = options.len(size as usize);
        // Intel's media driver exports for reading only, but i915 maps its own objects anyway.
        match options.map_raw(file).or_else(|_| self.map_through_node(size)) {
            Ok(mapping) => Ok((mapping, Rights::Write)),
            // It maps no other device's (`i915_gem_mman.c`, `__assign_mmap_offset`).
            Err(error) if error.raw_os_error() == Some(libc::ENODEV) => {
                match options.map_raw_read_only(file) {
                    Ok(mapping) => Ok((mapping, Rights::Read)),
                    Err(_) => Ok((options.map_anon()?.into(), Rights::None)),
                }
            }
            Err(error) => Err(error),
        }
    }

    pub fn is_imported(&self) -> bool {
        self.dma_buf.is_some()
    }

    /// What the exporter has told the kernel.
    pub fn tiling(&self) -> io::Result<Tiling> {
        let query = drm_i915_gem_get_tiling { handle: self.handle, ..Default::default() };
        // SAFETY: the argument holds no pointer.
        match unsafe { self.gpu.node.call(ioctl::GEM_GET_TILING, query) }?.tiling_mode {
            I915_TILING_NONE => Ok(Tiling::Linear),
            I915_TILING_X => Ok(Tiling::X),
            I915_TILING_Y => Ok(Tiling::Y),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// The exporter chose the caching, so the CPU may need its caches flushed before it reads.
    /// This also waits for the devices' work. The CPU must keep off the memory if it fails.
    pub fn begin_cpu_access(&self, writes: bool) -> io::Result<()> {
        self.synchronise(DMA_BUF_SYNC_START, writes)
    }

    pub fn end_cpu_access(&self, writes: bool) -> io::Result<()> {
        // i915 flushes only if the CPU's domain is still current, and any other user of the object
        // may have changed that (`i915_gem_domain.c`, `flush_write_domain`).
        if writes {
            self.begin_cpu_access(writes)?;
        }
        self.synchronise(DMA_BUF_SYNC_END, writes)
    }

    fn synchronise(&self, moment: u32, writes: bool) -> io::Result<()> {
        let Some(DmaBuf { file, rights }) = &self.dma_buf else { return Ok(()) };
        if *rights < if writes { Rights::Write } else { Rights::Read } {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let flags = (moment | if writes { DMA_BUF_SYNC_RW } else { DMA_BUF_SYNC_READ }).into();
        // SAFETY: the argument holds no pointer.
        unsafe { node::call(file, ioctl::DMA_BUF_SYNC, dma_buf_sync { flags }) }.map(drop)
    }
}
