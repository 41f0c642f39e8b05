//! Making, mapping and waiting for objects (`i915_gem_{create,userptr,mman,wait,busy,domain}.c`).

use std::ffi::c_void;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cruller_gen::i915::*;
use cruller_gen::simulator::Feature;
use libc::{E2BIG, EFAULT, EINVAL, ENODEV, ENXIO};

use super::mappings::{self, Kind, MapCall};
use super::object::identity;
use super::relocation::GPU_DOMAINS;
use super::{File, Object, Refusal, Reply, descriptors, require, unsupported, user};
use crate::config::Config;
use crate::error::Error;
use crate::rules::{Move, Views};

/// The kernel counts an object's pages in an `int`.
const MAX_OBJECT_BYTES: u64 = i32::MAX as u64 * PAGE_BYTES;
const USER_ADDRESS_END: u64 = 1 << 47;

pub(super) struct Handle {
    pub object: Arc<Object>,
    /// The mmap offset of the object, cached. Those of its view through the aperture, and of the
    /// object uncached, follow it.
    map_offset: Option<u64>,
}

impl Handle {
    pub fn new(object: Arc<Object>) -> Self {
        Self { object, map_offset: None }
    }

    /// What `mmap` maps at an offset, and whether through the CPU's caches.
    fn mapped_at(&self, offset: u64) -> Option<(Arc<Object>, bool)> {
        let Self { object, map_offset } = self;
        match offset.checked_sub((*map_offset)?)? {
            0 => Some((object.clone(), true)),
            beyond if beyond == 2 * object.bytes() => Some((object.clone(), false)),
            beyond if beyond == object.bytes() => {
                Some((object.aperture.lock().unwrap().view.clone()?, false))
            }
            _ => None,
        }
    }
}

pub(super) fn change_domain(config: &Config, object: &Object, change: Move, ioctl: &str) -> Reply {
    if config.checks_cpu_caches() {
        Views::change_domain(object, change)
            .map_err(|error| Error::at(format!("before {ioctl}"), error))?;
    }
    Ok(())
}

/// The host address of part of an object, once the kernel may copy from it or to it.
fn locate_part(object: &Object, offset: u64, bytes: u64, writes: bool) -> Reply<*mut u8> {
    require(offset < object.bytes() && bytes <= object.bytes() - offset, EINVAL)?;
    require(!object.is_userptr(), EINVAL)?;
    object.await_access(writes);
    Ok(object.host().wrapping_add(offset as usize))
}

impl File {
    pub(super) fn object(&self, handle: u32) -> Reply<Arc<Object>> {
        Ok(self.state().objects.get(handle)?.object.clone())
    }

    fn add(&self, object: Object) -> u32 {
        descriptors::sweep();
        object.set_coherent(object.is_userptr() || self.config.model.chip.facts().has_llc);
        self.state().objects.insert(Handle::new(Arc::new(object)))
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
        state.shared_handles.remove(&identity(&handle.object));
        drop(state);
        Views::check_domain(&handle.object)
            .map_err(|error| Error::at("before GEM_CLOSE".into(), error))?;
        // The kernel would keep the pages pinned past a later `munmap`. We cannot, so we wait.
        if handle.object.is_userptr() {
            handle.object.await_access(true);
        }
        Ok(())
    }

    pub(super) fn map_legacy(&self, args: &mut drm_i915_gem_mmap) -> Reply {
        require(args.flags & !u64::from(I915_MMAP_WC) == 0, EINVAL)?;
        let object = self.object(args.handle)?;
        require(!object.is_userptr(), ENXIO)?;
        let call = MapCall {
            address: std::ptr::null_mut(),
            bytes: args.size as usize,
            protection: libc::PROT_READ | libc::PROT_WRITE,
            flags: libc::MAP_SHARED,
            offset: args.offset,
        };
        let kind = Kind { is_cached: args.flags == 0, is_of_frames: false };
        // SAFETY: the mapping replaces nothing.
        args.addr_ptr = unsafe { mappings::map(&self.config, &object, call, kind) }? as u64;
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
            handle.object.aperture.lock().unwrap().open(&handle.object)?;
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
    pub unsafe fn map(&self, call: MapCall) -> Reply<*mut c_void> {
        let found = self.state().objects.iter().find_map(|handle| handle.mapped_at(call.offset));
        let (object, is_cached) = found.ok_or(Refusal::Errno(EINVAL))?;
        let kind = Kind { is_cached, is_of_frames: true };
        // SAFETY: the caller's contract.
        unsafe { mappings::map(&self.config, &object, MapCall { offset: 0, ..call }, kind) }
    }

    pub(super) fn wait(&self, args: &mut drm_i915_gem_wait) -> Reply {
        require(args.flags == 0, EINVAL)?;
        let object = self.object(args.bo_handle)?;
        let timeout = u64::try_from(args.timeout_ns).ok().map(Duration::from_nanos);
        let start = Instant::now();
        let done = object.reservation.before(true).wait_for(timeout.unwrap_or(Duration::MAX));
        object.refresh_aperture();
        if let Some(timeout) = timeout {
            args.timeout_ns = timeout.saturating_sub(start.elapsed()).as_nanos() as i64;
        }
        require(done, libc::ETIME)
    }

    pub(super) fn busy(&self, args: &mut drm_i915_gem_busy) -> Reply {
        const RENDER_READS: u32 = 1 << 16;
        const RENDER_WRITES: u32 = 1;
        let reservation = &self.object(args.handle)?.reservation;
        let flag = |writes, flag| if reservation.before(writes).is_signalled() { 0 } else { flag };
        args.busy = flag(false, RENDER_WRITES | RENDER_READS) | flag(true, RENDER_READS);
        Ok(())
    }

    pub(super) fn set_domain(&self, args: &mut drm_i915_gem_set_domain) -> Reply {
        require((args.read_domains | args.write_domain) & GPU_DOMAINS == 0, EINVAL)?;
        require(args.write_domain == 0 || args.write_domain == args.read_domains, EINVAL)?;
        if args.read_domains != 0 {
            let object = self.object(args.handle)?;
            // An uncached domain wins over the CPU's (`i915_gem_set_domain_ioctl`).
            let to_cpu = args.read_domains & (I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC) == 0;
            let skips_pinning = to_cpu && self.config.refuses(Feature::UserptrProbe);
            require(skips_pinning || object.can_pin(), EFAULT)?;
            let writes = args.write_domain != 0;
            object.await_access(writes);
            let change = if to_cpu { Move::ToCpu { writes } } else { Move::Away { writes } };
            change_domain(&self.config, &object, change, "GEM_SET_DOMAIN")?;
        }
        Ok(())
    }

    pub(super) fn read(&self, args: &mut drm_i915_gem_pread) -> Reply {
        if args.size != 0 {
            let object = self.object(args.handle)?;
            let part = locate_part(&object, args.offset, args.size, false)?;
            // SAFETY: the part was checked, and the rest is the ioctl's contract.
            unsafe { part.copy_to(user::pointer(args.data_ptr)?, args.size as usize) };
        }
        Ok(())
    }

    pub(super) fn write(&self, args: &mut drm_i915_gem_pwrite) -> Reply {
        if args.size != 0 {
            let object = self.object(args.handle)?;
            let part = locate_part(&object, args.offset, args.size, true)?;
            // SAFETY: the part was checked, and the rest is the ioctl's contract.
            unsafe { part.copy_from(user::pointer(args.data_ptr)?, args.size as usize) };
            object.refresh_aperture();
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
        let object = self.object(args.handle)?;
        let is_cached = args.caching == I915_CACHING_CACHED;
        require(is_cached || !object.is_userptr(), ENXIO)?;
        if is_cached != object.is_coherent() {
            object.await_access(true);
            object.set_coherent(is_cached);
        }
        Ok(())
    }

    pub(super) fn get_caching(&self, args: &mut drm_i915_gem_caching) -> Reply {
        let is_cached = self.state().objects.get(args.handle)?.object.is_coherent();
        args.caching = if is_cached { I915_CACHING_CACHED } else { I915_CACHING_NONE };
        Ok(())
    }
}
