//! Sync objects (`drm_syncobj.c`), without timelines, and sync files (`sync_file.c`).

use std::time::{Duration, Instant};

use cruller_gen::i915::*;
use libc::{EINVAL, ETIME};

use super::{File, Handles, Refusal, Reply, require, unsupported, user};
use crate::gpu::{SyncFile, Ticket};

/// How often a wait looks for a batch that another thread has yet to submit.
const POLL: Duration = Duration::from_micros(200);

/// A hint for the clock's governor, which older headers lack.
const WAIT_DEADLINE: u32 = 1 << 3;

/// The fences of an execbuffer, checked. Batches run in order, so waiting for one takes no work.
pub(super) fn fences_to_signal(
    sync_objects: &mut Handles<Option<Ticket>>,
    args: &drm_i915_gem_execbuffer2,
) -> Reply<Vec<u32>> {
    // SAFETY: the ioctl's contract. Without the flag for fences, the count was checked to be 0.
    let fences: Vec<drm_i915_gem_exec_fence> =
        unsafe { user::read_array(args.cliprects_ptr, args.num_cliprects) }?;
    for fence in &fences {
        require(fence.flags & !(I915_EXEC_FENCE_WAIT | I915_EXEC_FENCE_SIGNAL) == 0, EINVAL)?;
        let is_submitted = sync_objects.get(fence.handle)?.is_some();
        require(is_submitted || fence.flags & I915_EXEC_FENCE_WAIT == 0, EINVAL)?;
    }
    let signalled = fences.iter().filter(|fence| fence.flags & I915_EXEC_FENCE_SIGNAL != 0);
    Ok(signalled.map(|fence| fence.handle).collect())
}

/// Gives `None` if the descriptor is no sync file of ours.
///
/// # Safety
/// As for [`File::ioctl`].
pub unsafe fn sync_file_ioctl(descriptor: i32, request: u32, argument: u64) -> Option<Reply> {
    let status = SyncFile::status(descriptor)?;
    if request != ioctl::SYNC_FILE_INFO.request as u32 {
        return Some(unsupported(format!("sync file ioctl {:#04x}", request as u8)));
    }
    let describe = |info: &mut sync_file_info| {
        require(info.flags == 0 && info.pad == 0, EINVAL)?;
        if info.num_fences != 0 {
            return unsupported("listing a sync file's fences");
        }
        (info.status, info.num_fences) = (status, 1);
        Ok(())
    };
    // SAFETY: the caller's contract.
    Some(unsafe { user::call(ioctl::SYNC_FILE_INFO, request, argument, describe) })
}

/// The time left until a reading of the monotonic clock.
fn until(nanoseconds: i64) -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::from_nanos(nanoseconds.max(0) as u64)
        .saturating_sub(Duration::new(now.tv_sec as u64, now.tv_nsec as u32))
}

impl File {
    pub(super) fn create_sync_object(&self, args: &mut drm_syncobj_create) -> Reply {
        require(args.flags & !DRM_SYNCOBJ_CREATE_SIGNALED == 0, EINVAL)?;
        args.handle = self.state().sync_objects.insert((args.flags != 0).then(Ticket::default));
        Ok(())
    }

    pub(super) fn destroy_sync_object(&self, args: &mut drm_syncobj_destroy) -> Reply {
        require(args.pad == 0, EINVAL)?;
        self.state().sync_objects.remove(args.handle).map(drop).map_err(|_| Refusal::Errno(EINVAL))
    }

    pub(super) fn reset_sync_objects(&self, args: &mut drm_syncobj_array) -> Reply {
        self.set_sync_objects(args, None)
    }

    pub(super) fn signal_sync_objects(&self, args: &mut drm_syncobj_array) -> Reply {
        self.set_sync_objects(args, Some(Ticket::default()))
    }

    fn set_sync_objects(&self, args: &drm_syncobj_array, ticket: Option<Ticket>) -> Reply {
        require(args.pad == 0 && args.count_handles != 0, EINVAL)?;
        // SAFETY: the ioctl's contract.
        let handles: Vec<u32> = unsafe { user::read_array(args.handles, args.count_handles) }?;
        let objects = &mut self.state().sync_objects;
        handles.iter().try_for_each(|&handle| objects.get(handle).map(drop))?;
        handles.iter().try_for_each(|&handle| objects.get(handle).map(|slot| *slot = ticket))
    }

    pub(super) fn wait_for_sync_objects(&self, args: &mut drm_syncobj_wait) -> Reply {
        let wants_all = args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL != 0;
        let awaits_submits = args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT != 0;
        let known = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
        require(args.flags & !(known | WAIT_DEADLINE) == 0, EINVAL)?;
        // As in `drm_syncobj_wait_ioctl`.
        if args.count_handles == 0 {
            return Ok(());
        }
        // SAFETY: the ioctl's contract.
        let handles: Vec<u32> = unsafe { user::read_array(args.handles, args.count_handles) }?;
        let (start, allowed) = (Instant::now(), until(args.timeout_nsec));
        let mut tickets = vec![None; handles.len()];
        loop {
            for (ticket, &handle) in tickets.iter_mut().zip(&handles) {
                if ticket.is_none() {
                    *ticket = *self.state().sync_objects.get(handle)?;
                }
            }
            let all_submitted = !tickets.contains(&None);
            require(all_submitted || awaits_submits, EINVAL)?;
            let left = allowed.saturating_sub(start.elapsed());
            let patience = if all_submitted { left } else { left.min(POLL) };
            let submitted = tickets.iter().flatten().copied();
            let decisive = submitted.reduce(|a, b| if (a < b) == wants_all { b } else { a });
            match decisive.filter(|_| all_submitted || !wants_all) {
                Some(ticket) if self.engine.wait(ticket, Some(patience)) => break,
                Some(_) => {}
                None => std::thread::sleep(patience),
            }
            require(!left.is_zero(), ETIME)?;
        }
        let is_done = |ticket: &Option<Ticket>| ticket.is_some_and(|it| self.engine.is_done(it));
        args.first_signaled = tickets.iter().position(is_done).unwrap_or(0) as u32;
        Ok(())
    }
}
