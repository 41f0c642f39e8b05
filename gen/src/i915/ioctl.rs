//! Request numbers, each tied to the structure that it carries.

use std::marker::PhantomData;

use super::*;

/// An ioctl whose argument points to a `T`.
pub struct Ioctl<T> {
    pub request: libc::c_ulong,
    argument: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Ioctl<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ioctl<T> {}

/// The kernel reads the argument.
pub const IN: u32 = 1 << 30;
/// The kernel writes the argument.
pub const OUT: u32 = 1 << 31;

impl<T> Ioctl<T> {
    const fn new(direction: u32, family: u8, number: u32) -> Self {
        let size = size_of::<T>() as u32;
        let request = direction | size << 16 | (family as u32) << 8 | number;
        Self { request: request as libc::c_ulong, argument: PhantomData }
    }

    const fn drm(direction: u32, number: u32) -> Self {
        Self::new(direction, DRM_IOCTL_BASE, number)
    }

    const fn i915(direction: u32, number: u32) -> Self {
        Self::drm(direction, DRM_COMMAND_BASE + number)
    }

    /// The part of the request by which the kernel picks a handler.
    pub const fn number(self) -> u8 {
        self.request as u8
    }
}

// On a sync file.
pub const SYNC_FILE_MERGE: Ioctl<sync_merge_data> = Ioctl::new(IN | OUT, SYNC_IOC_MAGIC, 3);
pub const SYNC_FILE_INFO: Ioctl<sync_file_info> = Ioctl::new(IN | OUT, SYNC_IOC_MAGIC, 4);

// On a dma-buf. The last two came with Linux 6.0.
pub const DMA_BUF_SYNC: Ioctl<dma_buf_sync> = Ioctl::new(IN, DMA_BUF_BASE, 0);
pub const DMA_BUF_EXPORT_SYNC_FILE: Ioctl<dma_buf_export_sync_file> =
    Ioctl::new(IN | OUT, DMA_BUF_BASE, 2);
pub const DMA_BUF_IMPORT_SYNC_FILE: Ioctl<dma_buf_import_sync_file> =
    Ioctl::new(IN, DMA_BUF_BASE, 3);

// On the node.
pub const VERSION: Ioctl<drm_version> = Ioctl::drm(IN | OUT, 0x00);
pub const GEM_CLOSE: Ioctl<drm_gem_close> = Ioctl::drm(IN, 0x09);
pub const GET_CAP: Ioctl<drm_get_cap> = Ioctl::drm(IN | OUT, 0x0c);
pub const PRIME_HANDLE_TO_FD: Ioctl<drm_prime_handle> = Ioctl::drm(IN | OUT, 0x2d);
pub const PRIME_FD_TO_HANDLE: Ioctl<drm_prime_handle> = Ioctl::drm(IN | OUT, 0x2e);
pub const SYNCOBJ_CREATE: Ioctl<drm_syncobj_create> = Ioctl::drm(IN | OUT, 0xbf);
pub const SYNCOBJ_DESTROY: Ioctl<drm_syncobj_destroy> = Ioctl::drm(IN | OUT, 0xc0);
pub const SYNCOBJ_HANDLE_TO_FD: Ioctl<drm_syncobj_handle> = Ioctl::drm(IN | OUT, 0xc1);
pub const SYNCOBJ_FD_TO_HANDLE: Ioctl<drm_syncobj_handle> = Ioctl::drm(IN | OUT, 0xc2);
pub const SYNCOBJ_WAIT: Ioctl<drm_syncobj_wait> = Ioctl::drm(IN | OUT, 0xc3);
pub const SYNCOBJ_RESET: Ioctl<drm_syncobj_array> = Ioctl::drm(IN | OUT, 0xc4);
pub const SYNCOBJ_SIGNAL: Ioctl<drm_syncobj_array> = Ioctl::drm(IN | OUT, 0xc5);
pub const SYNCOBJ_TIMELINE_WAIT: Ioctl<drm_syncobj_timeline_wait> = Ioctl::drm(IN | OUT, 0xca);

pub const GETPARAM: Ioctl<drm_i915_getparam> = Ioctl::i915(IN | OUT, DRM_I915_GETPARAM);
pub const QUERY: Ioctl<drm_i915_query> = Ioctl::i915(IN | OUT, DRM_I915_QUERY);
pub const REG_READ: Ioctl<drm_i915_reg_read> = Ioctl::i915(IN | OUT, DRM_I915_REG_READ);
pub const GET_RESET_STATS: Ioctl<drm_i915_reset_stats> =
    Ioctl::i915(IN | OUT, DRM_I915_GET_RESET_STATS);
pub const GEM_GET_APERTURE: Ioctl<drm_i915_gem_get_aperture> =
    Ioctl::i915(OUT, DRM_I915_GEM_GET_APERTURE);
pub const GEM_CREATE: Ioctl<drm_i915_gem_create> = Ioctl::i915(IN | OUT, DRM_I915_GEM_CREATE);
pub const GEM_CREATE_EXT: Ioctl<drm_i915_gem_create_ext> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_CREATE_EXT);
pub const GEM_USERPTR: Ioctl<drm_i915_gem_userptr> = Ioctl::i915(IN | OUT, DRM_I915_GEM_USERPTR);
pub const GEM_MMAP: Ioctl<drm_i915_gem_mmap> = Ioctl::i915(IN | OUT, DRM_I915_GEM_MMAP);
pub const GEM_MMAP_OFFSET: Ioctl<drm_i915_gem_mmap_offset> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_MMAP_GTT);
pub const GEM_PREAD: Ioctl<drm_i915_gem_pread> = Ioctl::i915(IN, DRM_I915_GEM_PREAD);
pub const GEM_PWRITE: Ioctl<drm_i915_gem_pwrite> = Ioctl::i915(IN, DRM_I915_GEM_PWRITE);
pub const GEM_SET_DOMAIN: Ioctl<drm_i915_gem_set_domain> = Ioctl::i915(IN, DRM_I915_GEM_SET_DOMAIN);
pub const GEM_SW_FINISH: Ioctl<drm_i915_gem_sw_finish> = Ioctl::i915(IN, DRM_I915_GEM_SW_FINISH);
pub const GEM_SET_CACHING: Ioctl<drm_i915_gem_caching> = Ioctl::i915(IN, DRM_I915_GEM_SET_CACHING);
pub const GEM_GET_CACHING: Ioctl<drm_i915_gem_caching> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_GET_CACHING);
pub const GEM_SET_TILING: Ioctl<drm_i915_gem_set_tiling> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_SET_TILING);
pub const GEM_GET_TILING: Ioctl<drm_i915_gem_get_tiling> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_GET_TILING);
pub const GEM_MADVISE: Ioctl<drm_i915_gem_madvise> = Ioctl::i915(IN | OUT, DRM_I915_GEM_MADVISE);
pub const GEM_EXECBUFFER2: Ioctl<drm_i915_gem_execbuffer2> =
    Ioctl::i915(IN, DRM_I915_GEM_EXECBUFFER2);
/// The same, but the kernel writes the argument back, for a sync file.
pub const GEM_EXECBUFFER2_WR: Ioctl<drm_i915_gem_execbuffer2> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_EXECBUFFER2_WR);
pub const GEM_BUSY: Ioctl<drm_i915_gem_busy> = Ioctl::i915(IN | OUT, DRM_I915_GEM_BUSY);
pub const GEM_WAIT: Ioctl<drm_i915_gem_wait> = Ioctl::i915(IN | OUT, DRM_I915_GEM_WAIT);
pub const GEM_CONTEXT_CREATE_EXT: Ioctl<drm_i915_gem_context_create_ext> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_CONTEXT_CREATE);
pub const GEM_CONTEXT_DESTROY: Ioctl<drm_i915_gem_context_destroy> =
    Ioctl::i915(IN, DRM_I915_GEM_CONTEXT_DESTROY);
pub const GEM_CONTEXT_GETPARAM: Ioctl<drm_i915_gem_context_param> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_CONTEXT_GETPARAM);
pub const GEM_CONTEXT_SETPARAM: Ioctl<drm_i915_gem_context_param> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_CONTEXT_SETPARAM);
pub const GEM_VM_CREATE: Ioctl<drm_i915_gem_vm_control> =
    Ioctl::i915(IN | OUT, DRM_I915_GEM_VM_CREATE);
pub const GEM_VM_DESTROY: Ioctl<drm_i915_gem_vm_control> = Ioctl::i915(IN, DRM_I915_GEM_VM_DESTROY);
