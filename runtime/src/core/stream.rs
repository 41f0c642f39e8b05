//! The standard streams, without `std`'s locks, which a forked child may inherit held.

use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Stream {
    Output = libc::STDOUT_FILENO,
    Error = libc::STDERR_FILENO,
}

impl Stream {
    /// A closed stream is no error.
    pub fn print(self, text: &str) {
        // SAFETY: the descriptor is only borrowed, and writing to a closed one just fails.
        let mut file = ManuallyDrop::new(unsafe { File::from_raw_fd(self as RawFd) });
        _ = file.write_all(text.as_bytes());
    }
}
