//! What can be done with a dma-buf's descriptor (`dma-buf.c`, `i915_gem_dmabuf.c`).

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use cruller_gen::i915::ioctl::{DMA_BUF_EXPORT_SYNC_FILE, DMA_BUF_IMPORT_SYNC_FILE, DMA_BUF_SYNC};
use cruller_gen::i915::*;
use libc::EINVAL;

use super::descriptors::{self, Blank};
use super::gem::change_domain;
use super::mappings::{self, Kind, MapCall};
use super::{Object, Refusal, Reply, inject, require, unsupported, user};
use crate::config::Config;
use crate::rules::Move;

/// `DMA_BUF_SET_NAME`, which has two sizes.
const SET_NAME: u8 = 1;

#[derive(Clone)]
pub struct DmaBuf {
    pub object: Arc<Object>,
    /// The exporter's index.
    pub(super) gpu: usize,
    pub(super) is_writable: bool,
}

/// Whether flags that must name an access name a write.
fn is_write(flags: u64) -> Reply<bool> {
    require(flags != 0 && flags & !u64::from(DMA_BUF_SYNC_RW) == 0, EINVAL)?;
    Ok(flags & u64::from(DMA_BUF_SYNC_WRITE) != 0)
}

impl DmaBuf {
    /// # Safety
    /// As for [`super::File::ioctl`].
    pub unsafe fn ioctl(&self, request: u32, argument: u64) -> Reply {
        let is = |known| u64::from(request) == known;
        // SAFETY: the caller's contract.
        unsafe {
            if is(DMA_BUF_SYNC.request) {
                user::call(DMA_BUF_SYNC, request, argument, |args| self.bracket_access(args))
            } else if is(DMA_BUF_EXPORT_SYNC_FILE.request) {
                user::call(DMA_BUF_EXPORT_SYNC_FILE, request, argument, |it| self.export_fence(it))
            } else if is(DMA_BUF_IMPORT_SYNC_FILE.request) {
                user::call(DMA_BUF_IMPORT_SYNC_FILE, request, argument, |it| self.import_fence(it))
            } else if (request as u16).to_be_bytes() == [DMA_BUF_BASE, SET_NAME] {
                unsupported("naming a dma-buf")
            } else {
                Err(Refusal::Errno(libc::ENOTTY))
            }
        }
    }

    /// An access starts with a move to the CPU's domain (`i915_gem_begin_cpu_access`), and ends
    /// with one to the GTT's, for reading (`i915_gem_end_cpu_access`).
    fn bracket_access(&self, args: &mut dma_buf_sync) -> Reply {
        let (config, end) = (&Config::all()[self.gpu], u64::from(DMA_BUF_SYNC_END));
        let starts = args.flags & end == 0;
        let writes = is_write(args.flags & !end)? && starts;
        inject::interrupt(config)?;
        self.object.await_access(writes);
        let change = if starts { Move::ToCpu { writes } } else { Move::Away { writes } };
        change_domain(config, &self.object, change, "DMA_BUF_IOCTL_SYNC")
    }

    fn export_fence(&self, args: &mut dma_buf_export_sync_file) -> Reply {
        let fence = self.object.reservation.before(is_write(args.flags.into())?);
        args.fd = Blank::new()?.into_sync_file(fence);
        Ok(())
    }

    fn import_fence(&self, args: &mut dma_buf_import_sync_file) -> Reply {
        let writes = is_write(args.flags.into())?;
        self.object.reservation.add(&descriptors::fence(args.fd)?, writes);
        Ok(())
    }

    /// It only tells the size (`dma_buf_llseek`).
    pub fn seek(&self, offset: i64, whence: c_int) -> Reply<i64> {
        require(offset == 0 && matches!(whence, libc::SEEK_SET | libc::SEEK_END), EINVAL)?;
        Ok(if whence == libc::SEEK_END { self.object.bytes() as i64 } else { 0 })
    }

    /// It maps the pages themselves, cached and with no fence (`i915_gem_dmabuf_mmap`).
    ///
    /// # Safety
    /// As for `mmap`.
    pub unsafe fn map(&self, call: MapCall) -> Reply<*mut c_void> {
        let writes = call.protection & libc::PROT_WRITE != 0 && call.flags & libc::MAP_SHARED != 0;
        require(call.offset.is_multiple_of(PAGE_BYTES), EINVAL)?;
        require(self.is_writable || !writes, libc::EACCES)?;
        self.object.refresh_aperture();
        let kind = Kind { is_cached: true, is_of_frames: false };
        // SAFETY: the caller's contract.
        unsafe { mappings::map(&Config::all()[self.gpu], &self.object, call, kind) }
    }
}
