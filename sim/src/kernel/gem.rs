//! Making, mapping and waiting for objects (`i915_gem_{create,userptr,mman,wait,busy,domain}.c`).

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cruller_gen::i915::*;
use cruller_gen::simulator::Feature;
use libc::{E2BIG, EFAULT, EINVAL, ENODEV, ENXIO};

use super::aperture::Aperture;
use super::mappings::{self, Mapping};
use super::relocation::GPU_DOMAINS;
use super::tiling::Fence;
use super::{File, Object, Refusal, Reply, require, unsupported, user};
use crate::error::Error;
use crate::gpu::Ticket;
use crate::rules::{Move, Views};

/// The kernel counts an object's pages in an `int`.
const MAX_OBJECT_BYTES: u64 = i32::MAX as u64 * PAGE_BYTES;
const USER_ADDRESS_END: u64 = 1 << 47;

#[derive(Clone)]
pub(super) struct Handle {
    pub object: Arc<Object>,
    /// The mmap offset of the object, cached. Those of its view through the aperture, and of the
    /// object uncached, follow it.
    map_offset: Option<u64>,
    aperture: Option<Arc<Aperture>>,
    pub fence: Fence,
    /// The last batch to list the object, and the last to flag it as written.
    pub last_use: Ticket,
    pub last_write: Ticket,
}

impl Handle {
    pub fn refresh_aperture(&self) {
        if let Some(aperture) = &self.aperture {
            aperture.refresh(&self.object, self.fence);
        }
    }

    /// What `mmap` maps at an offset, and whether through the CPU's caches.
    fn mapped_at(&self, offset: u64) -> Option<(Arc<Object>, bool)> {
        let view = self.aperture.as_ref().map(|aperture| &aperture.view);
        match offset.checked_sub(self.map_offset?)? {
            0 => Some((self.object.clone(), true)),
            beyond if beyond == 2 * self.object.bytes() => Some((self.object.clone(), false)),
            beyond => view.filter(|view| view.bytes() == beyond).map(|view| (view.clone(), false)),
        }
    }
}

impl File {
    fn add(&self, object: Object) -> u32 {
        object.set_coherent(object.is_userptr() || self.config.model.chip.facts().has_llc);
        let object = Arc::new(object);
        let (map_offset, aperture, fence, last_use, last_write) = Default::default();
        let handle = Handle { object, map_offset, aperture, fence, last_use, last_write };
        self.state().objects.insert(handle)
    }

    fn allocate(&self, size: &mut u64) -> Reply<u32> {
        let bytes = size.checked_next_multiple_of(PAGE_BYTES).unwrap_or(0);
        require(bytes != 0, EINVAL)?;
        require(bytes <= MAX_OBJECT_BYTES, E2BIG)?;
        *size = bytes;
        Ok(self.add(Object::allocate(bytes)?))
    }

    pub(super) fn create(&self, args: &mut drm_i915_gem_create) -> Reply {
        args.handle = self.allocate(&mut args.size)?;
        Ok(())
    }

    pub(super) fn create_extended(&self, args: &mut drm_i915_gem_create_ext) -> Reply {
        // The only flag is for parts with memory of their own.
        require(args.flags == 0, EINVAL)?;
        if args.extensions != 0 {
            // SAFETY: the ioctl's contract.
            let extension: i915_user_extension = unsafe { user::read(args.extensions, 0) }?;
            // With one memory region, a list of placements changes nothing.
            if extension.name != I915_GEM_CREATE_EXT_MEMORY_REGIONS || extension.next_extension != 0
            {
                return unsupported("GEM_CREATE_EXT with an extension other than memory regions");
            }
        }
        args.handle = self.allocate(&mut args.size)?;
        Ok(())
    }

    pub(super) fn userptr(&self, args: &mut drm_i915_gem_userptr) -> Reply {
        let drm_i915_gem_userptr { user_ptr: address, user_size: bytes, flags, .. } = *args;
        let probe = if self.config.refuses(Feature::UserptrProbe) { 0 } else { I915_USERPTR_PROBE };
        let known = I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED | probe;
        let read_only = flags & I915_USERPTR_READ_ONLY != 0;
        require(flags & !known == 0, EINVAL)?;
        require(bytes <= MAX_OBJECT_BYTES, E2BIG)?;
        require(bytes != 0 && (address | bytes).is_multiple_of(PAGE_BYTES), EINVAL)?;
        require(address <= USER_ADDRESS_END - bytes, EFAULT)?;
        require(flags & I915_USERPTR_UNSYNCHRONIZED == 0, ENODEV)?;
        require(!read_only || self.config.model.chip.facts().has_read_only_userptr, ENODEV)?;
        let object = Object::wrap(address, bytes, read_only);
        require(flags & I915_USERPTR_PROBE == 0 || object.has_pages(), EFAULT)?;
        args.handle = self.add(object);
        Ok(())
    }

    pub(super) fn close(&self, args: &mut drm_gem_close) -> Reply {
        let mut state = self.state();
        let handle = state.objects.remove(args.handle).map_err(|_| Refusal::Errno(EINVAL))?;
        for vm in state.contexts.iter().map(|context| &context.vm).chain(state.vms.iter()) {
            vm.lock().unwrap().unbind(&handle.object);
        }
        drop(state);
        Views::check_domain(&handle.object)
            .map_err(|error| Error::at("before GEM_CLOSE".into(), error))?;
        // The kernel would keep the pages pinned past a later `munmap`. We cannot, so we wait.
        if handle.object.is_userptr() {
            self.engine.wait(handle.last_use, None);
        }
        Ok(())
    }

    pub(super) fn map_legacy(&self, args: &mut drm_i915_gem_mmap) -> Reply {
        require(args.flags & !u64::from(I915_MMAP_WC) == 0, EINVAL)?;
        let object = self.state().objects.get(args.handle)?.object.clone();
        require(!object.is_userptr(), ENXIO)?;
        require(args.offset < object.bytes() && args.size <= object.bytes() - args.offset, EINVAL)?;
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the range was checked, and the mapping replaces nothing.
        args.addr_ptr =
            unsafe { object.map(args.offset, args.size as usize, protection, None) }? as u64;
        let (address, bytes) = (args.addr_ptr as usize, args.size as usize);
        let mapping =
            Mapping { end: address + bytes, object: Arc::downgrade(&object), is_of_frames: false };
        mappings::add(address, mapping);
        if self.config.strict {
            Views::add(&object, address, bytes, args.offset, args.flags == 0);
        }
        Ok(())
    }

    pub(super) fn map_offset(&self, args: &mut drm_i915_gem_mmap_offset) -> Reply {
        require(args.extensions == 0 && args.flags <= I915_MMAP_OFFSET_FIXED.into(), EINVAL)?;
        let state = &mut *self.state();
        let handle = state.objects.get(args.handle)?;
        require(
            !handle.object.is_userptr() && args.flags != I915_MMAP_OFFSET_FIXED.into(),
            ENODEV,
        )?;
        let bytes = handle.object.bytes();
        args.offset = *handle.map_offset.get_or_insert_with(|| {
            state.next_map_offset += 3 * bytes;
            state.next_map_offset - 3 * bytes
        });
        if args.flags == I915_MMAP_OFFSET_GTT.into() {
            if handle.aperture.is_none() {
                handle.aperture = Some(Arc::new(Aperture::new(bytes)?));
            }
            handle.refresh_aperture();
            args.offset += bytes;
        } else if args.flags != I915_MMAP_OFFSET_WB.into() {
            args.offset += 2 * bytes;
        }
        Ok(())
    }

    /// `mmap` on the node.
    ///
    /// # Safety
    /// As for `mmap`.
    pub unsafe fn map(
        &self,
        address: *mut c_void,
        bytes: usize,
        protection: c_int,
        flags: c_int,
        offset: u64,
    ) -> Reply<*mut c_void> {
        let state = self.state();
        let object = state.objects.iter().find_map(|handle| handle.mapped_at(offset));
        let (object, is_cached) = object.ok_or(Refusal::Errno(EINVAL))?;
        require(bytes as u64 <= object.bytes(), EINVAL)?;
        if flags & (libc::MAP_SHARED | libc::MAP_FIXED_NOREPLACE) != libc::MAP_SHARED {
            return unsupported(format!("mmap of an object with flags {flags:#x}"));
        }
        let fixed = (flags & libc::MAP_FIXED != 0).then_some(address);
        // SAFETY: the size was checked, and the caller answers for a fixed address.
        let address = unsafe { object.map(0, bytes, protection, fixed) }?;
        let end = address.addr() + bytes;
        let mapping = Mapping { end, object: Arc::downgrade(&object), is_of_frames: true };
        mappings::add(address.addr(), mapping);
        if self.config.strict {
            Views::add(&object, address.addr(), bytes, 0, is_cached);
        }
        Ok(address)
    }

    pub(super) fn wait(&self, args: &mut drm_i915_gem_wait) -> Reply {
        require(args.flags == 0, EINVAL)?;
        let handle = self.state().objects.get(args.bo_handle)?.clone();
        let timeout = u64::try_from(args.timeout_ns).ok().map(Duration::from_nanos);
        let start = Instant::now();
        let done = self.engine.wait(handle.last_use, timeout);
        handle.refresh_aperture();
        if let Some(timeout) = timeout {
            args.timeout_ns = timeout.saturating_sub(start.elapsed()).as_nanos() as i64;
        }
        require(done, libc::ETIME)
    }

    pub(super) fn busy(&self, args: &mut drm_i915_gem_busy) -> Reply {
        const RENDER_READS: u32 = 1 << 16;
        const RENDER_WRITES: u32 = 1;
        let &mut Handle { last_use, last_write, .. } = self.state().objects.get(args.handle)?;
        let flag = |ticket, flag| if self.engine.is_done(ticket) { 0 } else { flag };
        args.busy = flag(last_write, RENDER_WRITES | RENDER_READS) | flag(last_use, RENDER_READS);
        Ok(())
    }

    pub(super) fn set_domain(&self, args: &mut drm_i915_gem_set_domain) -> Reply {
        require((args.read_domains | args.write_domain) & GPU_DOMAINS == 0, EINVAL)?;
        require(args.write_domain == 0 || args.write_domain == args.read_domains, EINVAL)?;
        if args.read_domains != 0 {
            let handle = self.state().objects.get(args.handle)?.clone();
            // An uncached domain wins over the CPU's (`i915_gem_set_domain_ioctl`).
            let to_cpu = args.read_domains & (I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC) == 0;
            let skips_pinning = to_cpu && self.config.refuses(Feature::UserptrProbe);
            require(skips_pinning || handle.object.can_pin(), EFAULT)?;
            let writes = args.write_domain != 0;
            self.await_access(&handle, writes);
            let change = if to_cpu { Move::ToCpu { writes } } else { Move::Away { writes } };
            self.change_domain(&handle.object, change, "GEM_SET_DOMAIN")?;
        }
        Ok(())
    }

    pub(super) fn change_domain(&self, object: &Object, change: Move, ioctl: &str) -> Reply {
        if self.config.checks_cpu_caches() {
            Views::change_domain(object, change)
                .map_err(|error| Error::at(format!("before {ioctl}"), error))?;
        }
        Ok(())
    }

    /// Waits until the CPU may read the object, or write it.
    pub(super) fn await_access(&self, handle: &Handle, writes: bool) {
        self.engine.wait(if writes { handle.last_use } else { handle.last_write }, None);
        handle.refresh_aperture();
    }

    /// The host address of part of an object, once the kernel may copy from it or to it.
    fn locate_part(
        &self,
        handle: &Handle,
        offset: u64,
        bytes: u64,
        writes: bool,
    ) -> Reply<*mut u8> {
        let object = &handle.object;
        require(offset < object.bytes() && bytes <= object.bytes() - offset, EINVAL)?;
        require(!object.is_userptr(), EINVAL)?;
        self.await_access(handle, writes);
        Ok(object.host().wrapping_add(offset as usize))
    }

    pub(super) fn read(&self, args: &mut drm_i915_gem_pread) -> Reply {
        if args.size != 0 {
            let handle = self.state().objects.get(args.handle)?.clone();
            let part = self.locate_part(&handle, args.offset, args.size, false)?;
            // SAFETY: the part was checked, and the rest is the ioctl's contract.
            unsafe { part.copy_to(user::pointer(args.data_ptr)?, args.size as usize) };
        }
        Ok(())
    }

    pub(super) fn write(&self, args: &mut drm_i915_gem_pwrite) -> Reply {
        if args.size != 0 {
            let handle = self.state().objects.get(args.handle)?.clone();
            let part = self.locate_part(&handle, args.offset, args.size, true)?;
            // SAFETY: the part was checked, and the rest is the ioctl's contract.
            unsafe { part.copy_from(user::pointer(args.data_ptr)?, args.size as usize) };
            handle.refresh_aperture();
        }
        Ok(())
    }

    /// It flushes only what is on display.
    pub(super) fn finish_writing(&self, args: &mut drm_i915_gem_sw_finish) -> Reply {
        self.state().objects.get(args.handle).map(drop)
    }

    /// Memory never runs short, so nothing is purged.
    pub(super) fn advise(&self, args: &mut drm_i915_gem_madvise) -> Reply {
        require(matches!(args.madv, I915_MADV_WILLNEED | I915_MADV_DONTNEED), EINVAL)?;
        self.state().objects.get(args.handle)?;
        args.retained = 1;
        Ok(())
    }

    pub(super) fn set_caching(&self, args: &mut drm_i915_gem_caching) -> Reply {
        require(args.caching <= I915_CACHING_DISPLAY, EINVAL)?;
        let handle = self.state().objects.get(args.handle)?.clone();
        let is_cached = args.caching == I915_CACHING_CACHED;
        require(is_cached || !handle.object.is_userptr(), ENXIO)?;
        if is_cached != handle.object.is_coherent() {
            self.await_access(&handle, true);
            handle.object.set_coherent(is_cached);
        }
        Ok(())
    }

    pub(super) fn get_caching(&self, args: &mut drm_i915_gem_caching) -> Reply {
        let is_cached = self.state().objects.get(args.handle)?.object.is_coherent();
        args.caching = if is_cached { I915_CACHING_CACHED } else { I915_CACHING_NONE };
        Ok(())
    }
}
