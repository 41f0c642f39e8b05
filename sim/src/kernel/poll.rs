//! Polling dma-bufs (`dma_buf_poll`) and sync files.

use std::ffi::c_short;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixDatagram;

use libc::{POLLIN, POLLOUT, pollfd};

use super::descriptors::{self, Described, Name};
use crate::gpu::{Fence, SyncFile};

/// Whether the host's `poll` would not do.
pub fn polls_a_fence(entries: &[pollfd]) -> bool {
    descriptors::is_in_use() && entries.iter().any(|entry| Name::of(entry.fd).is_some())
}

/// Each event that an entry asks for, with the fence that it waits for.
fn awaited(entry: &pollfd) -> Option<Vec<(c_short, Fence)>> {
    let mut events = match descriptors::find(entry.fd)?.ok()? {
        Described::SyncFile(sync_file) => vec![(POLLIN, sync_file.fence.clone())],
        Described::DmaBuf(dma_buf) => {
            let before = |writes| dma_buf.object.reservation.before(writes);
            vec![(POLLIN, before(false)), (POLLOUT, before(true))]
        }
    };
    events.retain(|(event, _)| entry.events & event != 0);
    Some(events)
}

/// Has `host_poll` wait with a sync file in the place of each of our descriptors. Gives the number
/// of entries that are ready.
pub fn poll(
    entries: &mut [pollfd],
    host_poll: impl FnOnce(&mut [pollfd]) -> io::Result<()>,
) -> io::Result<usize> {
    let awaited: Vec<_> = entries.iter().map(awaited).collect();
    let (mut replaced, mut stand_ins) = (entries.to_vec(), Vec::new());
    for (entry, events) in replaced.iter_mut().zip(&awaited) {
        let Some(events) = events else { continue };
        *entry = pollfd { fd: -1, events: POLLIN, revents: 0 };
        // The first signals no later than the second.
        if let Some((_, fence)) = events.first() {
            let (socket, peer) = UnixDatagram::pair()?;
            entry.fd = socket.as_raw_fd();
            stand_ins.push((socket, SyncFile::new(fence.clone(), peer)));
        }
    }
    host_poll(&mut replaced)?;
    for ((entry, replaced), events) in entries.iter_mut().zip(replaced).zip(awaited) {
        entry.revents = events.map_or(replaced.revents, |events| {
            events.iter().filter(|(_, fence)| fence.is_signalled()).map(|(event, _)| event).sum()
        });
    }
    Ok(entries.iter().filter(|entry| entry.revents != 0).count())
}
