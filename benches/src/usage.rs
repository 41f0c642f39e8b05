//! The CPU time and memory of a command with all its descendants, such as Cruller's compiler.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::mem::zeroed;
use std::process::Command;

use crate::{Result, child};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub seconds: f64,
    /// The peak of the largest process.
    pub mebibytes: f64,
}

/// This process must have no other children.
pub fn of(command: &mut Command) -> Result<Usage> {
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("log");
    child::confine(command, folder.path());
    // SAFETY: it takes no pointer. Orphans then come here to be waited for, and so counted.
    if unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) } != 0 {
        return Err(io::Error::last_os_error().into());
    }
    let first = command.stderr(File::create(&log)?).spawn()?.id();
    let (mut total, mut has_failed) = (Usage::default(), false);
    loop {
        // SAFETY: zeros are a valid `rusage`, and both pointers are to live values.
        let (ended, status, usage) = unsafe {
            let (mut status, mut usage) = (0, zeroed());
            (libc::wait4(-1, &mut status, 0, &mut usage), status, usage)
        };
        match ended {
            -1 if io::Error::last_os_error().kind() == ErrorKind::Interrupted => continue,
            -1 => break,
            _ => has_failed |= ended as u32 == first && status != 0,
        }
        for time in [usage.ru_utime, usage.ru_stime] {
            total.seconds += time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
        }
        total.mebibytes = total.mebibytes.max(usage.ru_maxrss as f64 / 1024.0);
    }
    if has_failed {
        return Err(format!("{command:?} failed:\n{}", fs::read_to_string(log)?).into());
    }
    Ok(total)
}
