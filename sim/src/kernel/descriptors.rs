//! The application's descriptors for dma-bufs and sync files.
//!
//! Each is a socket with an abstract name, which follows it through `dup` and is free again once
//! the last copy is closed. So the simulator keeps no copy, and need not see `close`.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::mem::offset_of;
use std::ops::Bound::{Excluded, Unbounded};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::os::unix::net::UnixDatagram;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use cruller_gen::fork::PerProcess;

use super::dma_buf::DmaBuf;
use super::{Refusal, Reply, unsupported};
use crate::gpu::{Fence, SyncFile};

const PREFIX: [u8; 14] = *b"\0cruller-sim: ";

/// A `sockaddr_un`, cut to its length.
#[repr(C)]
#[derive(Default)]
struct Address {
    family: libc::sa_family_t,
    prefix: [u8; PREFIX.len()],
    name: Name,
}

const _: () = assert!(offset_of!(Address, prefix) == offset_of!(libc::sockaddr_un, sun_path));

#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name(u64);

impl Name {
    /// It takes no lock, so a signal handler may ask it of any descriptor.
    pub fn of(descriptor: c_int) -> Option<Self> {
        let (mut address, mut bytes) = (Address::default(), size_of::<Address>() as u32);
        // SAFETY: the address is that long, and any bits will do for it.
        let status =
            unsafe { libc::getsockname(descriptor, (&raw mut address).cast(), &mut bytes) };
        let is_ours = address.family == libc::AF_UNIX as u16 && address.prefix == PREFIX;
        (status == 0 && is_ours).then_some(address.name)
    }

    fn bind(self, socket: &UnixDatagram) -> io::Result<()> {
        let address = Address { family: libc::AF_UNIX as u16, prefix: PREFIX, name: self };
        let (socket, bytes) = (socket.as_raw_fd(), size_of::<Address>() as u32);
        // SAFETY: the address is that long.
        match unsafe { libc::bind(socket, (&raw const address).cast(), bytes) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn is_free(self) -> bool {
        UnixDatagram::unbound().and_then(|socket| self.bind(&socket)).is_ok()
    }
}

/// What a descriptor stands for.
#[derive(Clone)]
pub enum Described {
    DmaBuf(DmaBuf),
    SyncFile(Arc<SyncFile>),
}

#[derive(Default)]
struct Table {
    entries: BTreeMap<Name, Described>,
    /// The last that [`sweep`] tried.
    cursor: Name,
}

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

fn table() -> MutexGuard<'static, Table> {
    static TABLE: PerProcess<Mutex<Table>> = PerProcess::new();
    TABLE.get().lock().unwrap()
}

/// Whether this process, or an ancestor before a fork, has made any.
pub fn is_in_use() -> bool {
    IS_IN_USE.load(Relaxed)
}

/// Lets go of some whose descriptors are closed. It comes whenever a descriptor or an object is
/// made, and tries more than one, so it keeps up.
pub(super) fn sweep() {
    const TRIES: usize = 2;
    if !is_in_use() {
        return;
    }
    let Table { entries, cursor } = &mut *table();
    for _ in 0..TRIES.min(entries.len()) {
        let next = entries.range((Excluded(*cursor), Unbounded)).chain(&*entries).next();
        *cursor = next.map_or(*cursor, |(&name, _)| name);
        if cursor.is_free() {
            entries.remove(cursor);
        }
    }
}

/// Gives `None` for any other descriptor.
pub fn find(descriptor: c_int) -> Option<Reply<Described>> {
    let name = Name::of(descriptor)?;
    let found = table().entries.get(&name).cloned();
    Some(found.map_or_else(|| unsupported("a dma-buf or sync file of another process"), Ok))
}

/// That of a sync file (`sync_file_get_fence`).
pub(super) fn fence(descriptor: c_int) -> Reply<Fence> {
    match find(descriptor).transpose()? {
        Some(Described::SyncFile(sync_file)) => Ok(sync_file.fence.clone()),
        _ => Err(Refusal::Errno(libc::EINVAL)),
    }
}

/// A descriptor that stands for nothing yet. It closes on `exec`.
pub(super) struct Blank {
    name: Name,
    socket: UnixDatagram,
    peer: UnixDatagram,
}

impl Blank {
    pub fn new() -> io::Result<Self> {
        sweep();
        let name = Name(RandomState::new().hash_one(std::process::id()));
        let (socket, peer) = UnixDatagram::pair()?;
        name.bind(&socket)?;
        IS_IN_USE.store(true, Relaxed);
        Ok(Self { name, socket, peer })
    }

    pub fn into_sync_file(self, fence: Fence) -> c_int {
        let sync_file = SyncFile::new(fence, self.peer);
        table().entries.insert(self.name, Described::SyncFile(sync_file));
        self.socket.into_raw_fd()
    }

    pub fn into_dma_buf(self, dma_buf: DmaBuf) -> io::Result<(Name, OwnedFd)> {
        // To `select` and `epoll`, which we do not see, it is always ready.
        self.peer.send(&[0])?;
        table().entries.insert(self.name, Described::DmaBuf(dma_buf));
        Ok((self.name, self.socket.into()))
    }
}

/// Another descriptor for the same file, if `descriptor` still has that name.
pub(super) fn duplicate(descriptor: c_int, name: Name) -> Option<OwnedFd> {
    // Closing a copy of some other file would drop the application's locks on it.
    Name::of(descriptor).filter(|&found| found == name)?;
    // SAFETY: nothing else owns the new descriptor.
    let copy = unsafe {
        let copy = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0);
        (copy >= 0).then(|| OwnedFd::from_raw_fd(copy))?
    };
    (Name::of(copy.as_raw_fd()) == Some(name)).then_some(copy)
}
