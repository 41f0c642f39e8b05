//! Sync files: descriptors that become readable when a batch ends, and tell how it did.
//!
//! Each is one end of a socket pair, to which the batch's status is sent.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;

use cruller_gen::fork::PerProcess;

use crate::preload::status;

/// A fence's status once it has ended well. It is 0 before that, or else a negated error.
const SIGNALLED: c_int = 1;

static INODES: PerProcess<Mutex<BTreeSet<(libc::dev_t, libc::ino_t)>>> = PerProcess::new();

fn inode(descriptor: c_int) -> Option<(libc::dev_t, libc::ino_t)> {
    status(descriptor).map(|status| (status.st_dev, status.st_ino))
}

/// The engine's end.
pub struct SyncFile(UnixStream);

impl SyncFile {
    /// Also gives the application's end.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = UnixStream::pair()?;
        INODES.get().lock().unwrap().extend(inode(theirs.as_raw_fd()));
        Ok((Self(ours), theirs.into()))
    }

    pub fn signal(mut self, errno: Option<c_int>) {
        // The application may have closed its end.
        let _ = self.0.write_all(&errno.map_or(SIGNALLED, |errno| -errno).to_ne_bytes());
    }

    /// The status of the application's end, if the descriptor is one.
    pub fn status(descriptor: c_int) -> Option<c_int> {
        INODES.get().lock().unwrap().contains(&inode(descriptor)?).then(|| {
            let mut status = [0; size_of::<c_int>()];
            let flags = libc::MSG_PEEK | libc::MSG_DONTWAIT;
            // SAFETY: the buffer is that long. It stays 0 if nothing has been sent.
            unsafe { libc::recv(descriptor, status.as_mut_ptr().cast(), status.len(), flags) };
            c_int::from_ne_bytes(status)
        })
    }
}
