//! Polling and seeking, for the sake of dma-bufs and sync files.

use std::ffi::c_int;
use std::io;

use libc::{nfds_t, pollfd, sigset_t, timespec};

use super::fail;
use super::node::{dma_buf, refuse};
use crate::kernel;

/// # Safety
/// As for `poll`.
unsafe fn poll_with(
    entries: *mut pollfd,
    count: nfds_t,
    next: impl FnOnce(*mut pollfd) -> c_int,
) -> Option<c_int> {
    // SAFETY: the caller's contract.
    let entries = unsafe { std::ptr::slice_from_raw_parts_mut(entries, count as usize).as_mut() };
    let ready =
        kernel::poll(entries.filter(|entries| kernel::polls_a_fence(entries))?, |entries| {
            if next(entries.as_mut_ptr()) < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        });
    Some(
        ready
            .map_or_else(|error| fail(error.raw_os_error().unwrap_or(libc::EIO), -1), |it| it as _),
    )
}

hook!([poll] (entries: *mut pollfd, count: nfds_t, timeout: c_int) -> c_int {
    let next = next!(poll(*mut pollfd, nfds_t, c_int) -> c_int);
    poll_with(entries, count, |entries| next(entries, count, timeout))
});

hook!([ppoll] (entries: *mut pollfd, count: nfds_t, timeout: *const timespec, mask: *const sigset_t) -> c_int {
    let next = next!(ppoll(*mut pollfd, nfds_t, *const timespec, *const sigset_t) -> c_int);
    poll_with(entries, count, |entries| next(entries, count, timeout, mask))
});

hook!([__poll_chk] (entries: *mut pollfd, count: nfds_t, timeout: c_int, room: usize) -> c_int {
    (count as usize <= room / size_of::<pollfd>()).then_some(())?;
    poll_with(entries, count, |entries| poll(entries, count, timeout))
});

hook!([__ppoll_chk] (entries: *mut pollfd, count: nfds_t, timeout: *const timespec, mask: *const sigset_t, room: usize) -> c_int {
    (count as usize <= room / size_of::<pollfd>()).then_some(())?;
    poll_with(entries, count, |entries| ppoll(entries, count, timeout, mask))
});

hook!([lseek, lseek64] (descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    Some(dma_buf(descriptor)?.seek(offset, whence).unwrap_or_else(|refusal| refuse(refusal, -1)))
});
