//! Failures of ioctls that the user has asked for.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::AtomicU32;

use cruller_gen::i915::ioctl::*;
use cruller_gen::i915::*;
use cruller_gen::simulator::{Fault, Feature};
use libc::{EINTR, EINVAL, ENODEV, ENOMEM};

use super::{Refusal, Reply, require, user};
use crate::config::{Config, count};

const ALLOCATING: [u8; 3] = [GEM_CREATE.number(), GEM_CREATE_EXT.number(), GEM_USERPTR.number()];

/// They wait, or take a lock that a signal can interrupt.
const INTERRUPTIBLE: [u8; 10] = [
    GEM_EXECBUFFER2.number(),
    GEM_WAIT.number(),
    GEM_SET_DOMAIN.number(),
    GEM_SET_CACHING.number(),
    GEM_SET_TILING.number(),
    GEM_PREAD.number(),
    GEM_PWRITE.number(),
    GEM_MADVISE.number(),
    SYNCOBJ_WAIT.number(),
    SYNCOBJ_TIMELINE_WAIT.number(),
];

/// They only let go of something, or look without waiting, and so need no memory.
const INFALLIBLE: [u8; 5] = [
    GEM_CLOSE.number(),
    GEM_CONTEXT_DESTROY.number(),
    GEM_VM_DESTROY.number(),
    SYNCOBJ_DESTROY.number(),
    GEM_BUSY.number(),
];

/// Comes before each ioctl that a signal can interrupt.
pub(super) fn interrupt(config: &Config) -> Reply {
    thread_local!(static IS_RETRY: Cell<bool> = const { Cell::new(false) });
    require(!config.faults.contains(&Fault::Interrupt) || IS_RETRY.replace(!IS_RETRY.get()), EINTR)
}

/// Comes before each ioctl on the node.
///
/// # Safety
/// As for [`super::File::ioctl`].
pub(super) unsafe fn before(config: &Config, request: u32, argument: u64) -> Reply {
    static IOCTLS: AtomicU32 = AtomicU32::new(0);
    static ALLOCATIONS: AtomicU32 = AtomicU32::new(0);
    let number = request as u8;
    if INTERRUPTIBLE.contains(&number) {
        interrupt(config)?;
    }
    if !INFALLIBLE.contains(&number) {
        require(!config.injects(Fault::Ioctl(count(&IOCTLS))), ENOMEM)?;
    }
    if ALLOCATING.contains(&number) {
        require(!config.injects(Fault::Alloc(count(&ALLOCATIONS))), ENOMEM)?;
    }
    if config.faults.iter().any(|fault| matches!(fault, Fault::Refuse(_)))
        // SAFETY: the caller's contract.
        && let Some((feature, errno)) = unsafe { needed_feature(request, argument) }?
        && config.refuses(feature)
    {
        return Err(Refusal::Errno(errno));
    }
    Ok(())
}

/// The optional feature that a call asks for or about, and the error of a kernel that lacks it.
///
/// # Safety
/// As for [`super::File::ioctl`].
unsafe fn needed_feature(request: u32, argument: u64) -> Reply<Option<(Feature, c_int)>> {
    let is = |number: u8| request as u8 == number;
    // SAFETY: each argument is read as the structure of its request.
    let feature = unsafe {
        if is(GEM_USERPTR.number()) {
            return Ok(Some((Feature::Userptr, ENODEV)));
        } else if is(QUERY.number()) {
            Some(Feature::Topology)
        } else if is(REG_READ.number()) {
            Some(Feature::Timestamp)
        } else if request == GEM_MMAP_OFFSET.request as u32 {
            // The shorter GEM_MMAP_GTT has the same number.
            Some(Feature::MmapOffset)
        } else if is(GEM_CONTEXT_SETPARAM.number()) {
            let name = user::read::<drm_i915_gem_context_param>(argument, 0)?.param;
            (name == I915_CONTEXT_PARAM_RECOVERABLE.into()).then_some(Feature::Recoverable)
        } else if is(GETPARAM.number()) {
            match user::read::<drm_i915_getparam>(argument, 0)?.param as u32 {
                I915_PARAM_HAS_EXEC_SOFTPIN => Some(Feature::Softpin),
                I915_PARAM_MMAP_GTT_VERSION => Some(Feature::MmapOffset),
                I915_PARAM_HAS_USERPTR_PROBE => Some(Feature::Userptr),
                I915_PARAM_CS_TIMESTAMP_FREQUENCY => Some(Feature::Timestamp),
                I915_PARAM_EU_TOTAL
                | I915_PARAM_SUBSLICE_TOTAL
                | I915_PARAM_SLICE_MASK
                | I915_PARAM_SUBSLICE_MASK => Some(Feature::Topology),
                _ => None,
            }
        } else {
            None
        }
    };
    Ok(feature.map(|feature| (feature, EINVAL)))
}
