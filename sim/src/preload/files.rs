//! Opening the device's files, and asking about them.

use std::ffi::{c_char, c_int, c_uint};
use std::fs::File;
use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;

use cruller_gen::simulator::NodeFault;
use libc::{FILE, stat as Stat, statx as Statx};

use super::tree::{Entry, find, render_minor};
use super::{fail, node};
use crate::kernel::memory_file;

const DRM_MAJOR: u32 = 226;

fn open_entry(entry: Result<Entry, c_int>, flags: c_int) -> c_int {
    let open = || -> io::Result<File> {
        let entry = entry.map_err(io::Error::from_raw_os_error)?;
        let file = memory_file(flags & libc::O_CLOEXEC != 0)?;
        match entry {
            Entry::Node(config) if config.node_is(NodeFault::Denied) => {
                return Err(io::Error::from_raw_os_error(libc::EACCES));
            }
            Entry::Node(config) => node::adopt(&file, config),
            Entry::Text(_) if flags & libc::O_ACCMODE != libc::O_RDONLY => {
                return Err(io::Error::from_raw_os_error(libc::EACCES));
            }
            Entry::Text(text) => file.write_all_at(text.as_bytes(), 0)?,
            Entry::Folder(_) => return Err(io::Error::from_raw_os_error(libc::EISDIR)),
        }
        Ok(file)
    };
    open()
        .map_or_else(|error| fail(error.raw_os_error().unwrap_or(libc::EIO), -1), File::into_raw_fd)
}

hook!([open, open64] (path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    Some(open_entry(find(path)?, flags))
});

hook!([__open_2, __open64_2] (path: *const c_char, flags: c_int) -> c_int {
    Some(open_entry(find(path)?, flags))
});

hook!([openat, openat64] (folder: c_int, path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    Some(open_entry(find(path)?, flags))
});

hook!([fopen, fopen64] (path: *const c_char, mode: *const c_char) -> *mut FILE {
    let entry = find(path)?;
    let access = if *mode as u8 == b'r' { libc::O_RDONLY } else { libc::O_RDWR };
    let descriptor = open_entry(entry, access | libc::O_CLOEXEC);
    Some(if descriptor < 0 { null_mut() } else { libc::fdopen(descriptor, mode) })
});

hook!([access] (path: *const c_char, mode: c_int) -> c_int {
    Some(find(path)?.map_or_else(|errno| fail(errno, -1), |_| 0))
});

const NODE_MODE: libc::mode_t = libc::S_IFCHR | 0o666;

impl Entry {
    /// The file's mode, and its device number's major and minor parts.
    fn identity(&self) -> (libc::mode_t, u32, u32) {
        match self {
            Self::Node(config) => (NODE_MODE, DRM_MAJOR, render_minor(config)),
            Self::Text(_) => (libc::S_IFREG | 0o444, 0, 0),
            Self::Folder(_) => (libc::S_IFDIR | 0o755, 0, 0),
        }
    }
}

hook!([stat, stat64, lstat, lstat64] (path: *const c_char, out: *mut Stat) -> c_int {
    Some(find(path)?.map_or_else(|errno| fail(errno, -1), |entry| {
        let (mode, major, minor) = entry.identity();
        out.write_bytes(0, 1);
        ((*out).st_mode, (*out).st_nlink, (*out).st_rdev) = (mode, 1, libc::makedev(major, minor));
        0
    }))
});

hook!([statx] (folder: c_int, path: *const c_char, flags: c_int, mask: c_uint, out: *mut Statx) -> c_int {
    Some(find(path)?.map_or_else(|errno| fail(errno, -1), |entry| {
        let (mode, major, minor) = entry.identity();
        out.write_bytes(0, 1);
        ((*out).stx_mask, (*out).stx_mode, (*out).stx_nlink) = (libc::STATX_BASIC_STATS, mode as u16, 1);
        ((*out).stx_rdev_major, (*out).stx_rdev_minor) = (major, minor);
        0
    }))
});

hook!([fstat, fstat64] (descriptor: c_int, out: *mut Stat) -> c_int {
    if let Some(dma_buf) = node::dma_buf(descriptor) {
        out.write(node::status(descriptor)?);
        // It has no type (`dma_buf_getfile`).
        ((*out).st_mode, (*out).st_size) = (0o600, dma_buf.object.bytes() as i64);
        return Some(0);
    }
    let minor = render_minor(&node::file(descriptor)?.config);
    out.write(node::status(descriptor)?);
    ((*out).st_mode, (*out).st_rdev) = (NODE_MODE, libc::makedev(DRM_MAJOR, minor));
    Some(0)
});
