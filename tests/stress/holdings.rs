//! What the process holds of the system's.

use std::time::{Duration, Instant};
use std::{fs, io, thread};

use cruller_gen::i915::ioctl::{self, Ioctl};
use cruller_gen::i915::{drm_i915_gem_busy, drm_i915_gem_context_destroy};
use cruller_utests::{Outcome, check};

/// i915 gives out the lowest free number, and no scenario has this many objects at once.
const MOST_HANDLES: u32 = 256;
/// The driver's threads let go of a context soon after the application does.
const PATIENCE: Duration = Duration::from_secs(10);

fn entries(folder: &str) -> Vec<i32> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| name.to_str()?.parse().ok()).collect()
}

/// # Safety
/// The argument must hold no pointer.
unsafe fn call<T>(node: i32, ioctl: Ioctl<T>, mut argument: T) -> io::Result<()> {
    // SAFETY: the caller's contract.
    let status = unsafe { libc::ioctl(node, ioctl.request, &raw mut argument) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn find_object(node: i32, handle: u32) -> io::Result<()> {
    // SAFETY: it holds no pointer.
    unsafe { call(node, ioctl::GEM_BUSY, drm_i915_gem_busy { handle, busy: 0 }) }
}

/// The descriptor that knows of GEM objects. No object has the handle 0.
fn node() -> Option<i32> {
    let is_node = |error: io::Error| error.kind() == io::ErrorKind::NotFound;
    entries("/proc/self/fd").into_iter().find(|&node| find_object(node, 0).is_err_and(is_node))
}

fn objects(node: i32) -> usize {
    (1..MOST_HANDLES).filter(|&handle| find_object(node, handle).is_ok()).count()
}

/// Any but the first and the simulator's, since a new thread takes a moment to get its name.
fn driver_threads() -> usize {
    let name = |id| fs::read_to_string(format!("/proc/self/task/{id}/comm")).unwrap_or_default();
    entries("/proc/self/task").into_iter().filter(|&id| name(id).trim() != "cruller-sim").count()
        - 1
}

fn soon(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_millis(1));
    }
    true
}

/// For when the application has released everything.
pub fn check_released() -> Outcome {
    let Some(node) = node() else { return Ok(()) };
    check::ensure(soon(|| driver_threads() == 0), "a thread of the driver's is left")?;
    check::equal("the number of GEM objects left", objects(node), 0)?;
    // SAFETY: it holds no pointer.
    let destroy = |&ctx_id: &u32| unsafe {
        call(node, ioctl::GEM_CONTEXT_DESTROY, drm_i915_gem_context_destroy { ctx_id, pad: 0 })
            .is_ok()
    };
    check::equal("the number of contexts left", (1..16).filter(destroy).count(), 0)
}

#[derive(Clone, Copy, Debug)]
pub struct Holdings {
    pub resident_kib: usize,
    pub descriptors: usize,
    pub objects: usize,
}

impl Holdings {
    pub fn now() -> Self {
        // SAFETY: it only gives free memory back to the system.
        unsafe { libc::malloc_trim(0) };
        let status = fs::read_to_string("/proc/self/status").expect("Linux has the file");
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let resident = resident.and_then(|it| it.trim_end_matches("kB").trim().parse().ok());
        Self {
            resident_kib: resident.expect("the file has the figure"),
            descriptors: entries("/proc/self/fd").len(),
            objects: objects(node().expect("the driver has a render node")),
        }
    }
}
