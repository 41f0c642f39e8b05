//! Sync objects (`drm_syncobj.c`), without timelines, and sync files (`sync_file.c`).

use std::time::{Duration, Instant};

use cruller_gen::i915::*;
use libc::{EINVAL, ETIME};

use super::descriptors::{self, Blank};
use super::{File, Handles, Refusal, Reply, require, unsupported, user};
use crate::gpu::Fence;

/// How often a wait looks for a batch that another thread has yet to submit, or at other queues.
const POLL: Duration = Duration::from_micros(200);

/// A hint for the clock's governor, which older headers lack.
const WAIT_DEADLINE: u32 = 1 << 3;

/// What an execbuffer's array has it wait for, and the sync objects that are to get its fence.
pub(super) fn fence_array(
    sync_objects: &mut Handles<Option<Fence>>,
    args: &drm_i915_gem_execbuffer2,
) -> Reply<(Fence, Vec<u32>)> {
    // SAFETY: the ioctl's contract. Without the flag for fences, the count was checked to be 0.
    let entries: Vec<drm_i915_gem_exec_fence> =
        unsafe { user::read_array(args.cliprects_ptr, args.num_cliprects) }?;
    let mut awaited = Fence::default();
    for entry in &entries {
        require(entry.flags & !(I915_EXEC_FENCE_WAIT | I915_EXEC_FENCE_SIGNAL) == 0, EINVAL)?;
        let fence = sync_objects.get(entry.handle)?;
        if entry.flags & I915_EXEC_FENCE_WAIT != 0 {
            awaited.add(fence.as_ref().ok_or(Refusal::Errno(EINVAL))?);
        }
    }
    let signalled = entries.iter().filter(|entry| entry.flags & I915_EXEC_FENCE_SIGNAL != 0);
    Ok((awaited, signalled.map(|entry| entry.handle).collect()))
}

/// # Safety
/// As for [`File::ioctl`].
pub unsafe fn sync_file_ioctl(fence: &Fence, request: u32, argument: u64) -> Reply {
    let describe = |info: &mut sync_file_info| {
        require(info.flags == 0 && info.pad == 0, EINVAL)?;
        if info.num_fences != 0 {
            return unsupported("listing a sync file's fences");
        }
        info.status = if fence.is_signalled() { fence.status() } else { 0 };
        info.num_fences = fence.requests().len().max(1) as u32;
        Ok(())
    };
    let merge = |args: &mut sync_merge_data| {
        require(args.flags == 0 && args.pad == 0, EINVAL)?;
        // The error differs here (`sync_file_ioctl_merge`).
        let mut both = descriptors::fence(args.fd2).map_err(|refusal| match refusal {
            Refusal::Errno(_) => Refusal::Errno(libc::ENOENT),
            stop => stop,
        })?;
        both.add(fence);
        args.fence = Blank::new()?.into_sync_file(both);
        Ok(())
    };
    // SAFETY: the caller's contract.
    unsafe {
        if u64::from(request) == ioctl::SYNC_FILE_INFO.request {
            user::call(ioctl::SYNC_FILE_INFO, request, argument, describe)
        } else if u64::from(request) == ioctl::SYNC_FILE_MERGE.request {
            user::call(ioctl::SYNC_FILE_MERGE, request, argument, merge)
        } else if (request >> 8) as u8 == SYNC_IOC_MAGIC {
            unsupported(format!("sync file ioctl {:#04x}", request as u8))
        } else {
            Err(Refusal::Errno(libc::ENOTTY))
        }
    }
}

/// The time left until a reading of the monotonic clock.
fn until(nanoseconds: i64) -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::from_nanos(nanoseconds.max(0) as u64)
        .saturating_sub(Duration::new(now.tv_sec as u64, now.tv_nsec as u32))
}

/// Without its one flag, the descriptor would stand for the sync object and not for its fence.
fn require_sync_file(args: &drm_syncobj_handle, flag: u32) -> Reply {
    require(args.pad == 0 && args.flags & !flag == 0, EINVAL)?;
    if args.flags == 0 { unsupported("sharing a sync object") } else { Ok(()) }
}

impl File {
    pub(super) fn create_sync_object(&self, args: &mut drm_syncobj_create) -> Reply {
        require(args.flags & !DRM_SYNCOBJ_CREATE_SIGNALED == 0, EINVAL)?;
        args.handle = self.state().sync_objects.insert((args.flags != 0).then(Fence::default));
        Ok(())
    }

    pub(super) fn destroy_sync_object(&self, args: &mut drm_syncobj_destroy) -> Reply {
        require(args.pad == 0, EINVAL)?;
        self.state().sync_objects.remove(args.handle).map(drop).map_err(|_| Refusal::Errno(EINVAL))
    }

    pub(super) fn export_sync_object(&self, args: &mut drm_syncobj_handle) -> Reply {
        require_sync_file(args, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE)?;
        let fence = self.state().sync_objects.get(args.handle)?.clone();
        args.fd = Blank::new()?.into_sync_file(fence.ok_or(Refusal::Errno(EINVAL))?);
        Ok(())
    }

    pub(super) fn import_sync_object(&self, args: &mut drm_syncobj_handle) -> Reply {
        require_sync_file(args, DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE)?;
        let fence = descriptors::fence(args.fd)?;
        *self.state().sync_objects.get(args.handle)? = Some(fence);
        Ok(())
    }

    pub(super) fn reset_sync_objects(&self, args: &mut drm_syncobj_array) -> Reply {
        self.set_sync_objects(args, None)
    }

    pub(super) fn signal_sync_objects(&self, args: &mut drm_syncobj_array) -> Reply {
        self.set_sync_objects(args, Some(Fence::default()))
    }

    fn set_sync_objects(&self, args: &drm_syncobj_array, fence: Option<Fence>) -> Reply {
        require(args.pad == 0 && args.count_handles != 0, EINVAL)?;
        // SAFETY: the ioctl's contract.
        let handles: Vec<u32> = unsafe { user::read_array(args.handles, args.count_handles) }?;
        let objects = &mut self.state().sync_objects;
        handles.iter().try_for_each(|&handle| objects.get(handle).map(drop))?;
        handles.iter().try_for_each(|&handle| objects.get(handle).map(|slot| *slot = fence.clone()))
    }

    pub(super) fn wait_for_sync_objects(&self, args: &mut drm_syncobj_wait) -> Reply {
        require(args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE == 0, EINVAL)?;
        self.await_sync_objects(args)
    }

    /// Point 0 is a sync object's one fence. With no list, each point is that
    /// (`drm_syncobj_array_wait_timeout`).
    pub(super) fn wait_for_points(&self, args: &mut drm_syncobj_timeline_wait) -> Reply {
        let drm_syncobj_timeline_wait {
            handles, points, timeout_nsec, count_handles, flags, ..
        } = *args;
        let listed = if points == 0 { 0 } else { count_handles };
        // SAFETY: the ioctl's contract.
        if unsafe { user::read_array::<u64>(points, listed) }?.iter().any(|&point| point != 0) {
            return unsupported("a point on a timeline");
        }
        let mut wait =
            drm_syncobj_wait { handles, timeout_nsec, count_handles, flags, ..Default::default() };
        self.await_sync_objects(&mut wait)?;
        args.first_signaled = wait.first_signaled;
        Ok(())
    }

    fn await_sync_objects(&self, args: &mut drm_syncobj_wait) -> Reply {
        let wants_all = args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL != 0;
        let only_submits = args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE != 0;
        let patient =
            DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;
        let (awaits_submits, known) =
            (args.flags & patient != 0, patient | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL);
        require(args.flags & !(known | WAIT_DEADLINE) == 0, EINVAL)?;
        // As in `drm_syncobj_wait_ioctl`.
        if args.count_handles == 0 {
            return Ok(());
        }
        // SAFETY: the ioctl's contract.
        let handles: Vec<u32> = unsafe { user::read_array(args.handles, args.count_handles) }?;
        let (start, allowed) = (Instant::now(), until(args.timeout_nsec));
        let mut fences = vec![None; handles.len()];
        let is_ready = |fence: &Option<Fence>| {
            fence.as_ref().is_some_and(|it| only_submits || it.is_signalled())
        };
        loop {
            for (fence, &handle) in fences.iter_mut().zip(&handles) {
                if fence.is_none() {
                    *fence = self.state().sync_objects.get(handle)?.clone();
                }
            }
            require(awaits_submits || fences.iter().all(Option::is_some), EINVAL)?;
            let pending: Vec<_> = fences.iter().filter(|fence| !is_ready(fence)).collect();
            if pending.is_empty() || !wants_all && pending.len() < fences.len() {
                break;
            }
            let left = allowed.saturating_sub(start.elapsed());
            require(!left.is_zero(), ETIME)?;
            let is_needed = wants_all || fences.len() == 1;
            match pending[0] {
                Some(fence) => _ = fence.wait_for(if is_needed { left } else { left.min(POLL) }),
                None => std::thread::sleep(left.min(POLL)),
            }
        }
        args.first_signaled = fences.iter().position(is_ready).unwrap_or(0) as u32;
        Ok(())
    }
}
