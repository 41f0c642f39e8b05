//! An open render node.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::i915::ioctl::{self, Ioctl};
use crate::i915::*;

/// Moves a descriptor off 0, 1 and 2. It lands there if the application has closed them, and would
/// then receive whatever the application prints.
pub fn above_standard_streams(descriptor: OwnedFd) -> io::Result<OwnedFd> {
    if descriptor.as_raw_fd() > libc::STDERR_FILENO {
        Ok(descriptor)
    } else {
        descriptor.try_clone()
    }
}

/// Makes an ioctl, again if it is interrupted, and returns its argument.
///
/// # Safety
/// Any pointer in `argument` must be valid for what the kernel does with it.
pub unsafe fn call<T>(file: &impl AsRawFd, ioctl: Ioctl<T>, mut argument: T) -> io::Result<T> {
    // SAFETY: `Ioctl<T>` ties the request to its structure, and the caller vouches for the rest.
    while unsafe { libc::ioctl(file.as_raw_fd(), ioctl.request, &raw mut argument) } != 0 {
        let error = io::Error::last_os_error();
        if !matches!(error.raw_os_error(), Some(libc::EINTR | libc::EAGAIN)) {
            return Err(error);
        }
    }
    Ok(argument)
}

/// Owns its descriptor.
#[derive(Debug)]
pub struct Node(AtomicI32);

impl AsRawFd for Node {
    fn as_raw_fd(&self) -> RawFd {
        self.0.load(Ordering::Acquire)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this node's alone.
        drop(unsafe { OwnedFd::from_raw_fd(self.as_raw_fd()) });
    }
}

impl Node {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::options().read(true).write(true).open(path)?.into())
    }

    pub fn new(descriptor: OwnedFd) -> io::Result<Self> {
        Ok(Self(above_standard_streams(descriptor)?.into_raw_fd().into()))
    }

    /// The old descriptor is not closed: a forked child may have done that and reused its number.
    pub fn replace(&self, new: Self) {
        self.0.store(new.as_raw_fd(), Ordering::Release);
        std::mem::forget(new);
    }

    /// # Safety
    /// As for [`call`].
    pub unsafe fn call<T>(&self, ioctl: Ioctl<T>, argument: T) -> io::Result<T> {
        // SAFETY: the caller's contract.
        unsafe { call(self, ioctl, argument) }
    }

    pub fn close(&self, handle: u32) -> io::Result<()> {
        // SAFETY: the argument holds no pointer.
        unsafe { self.call(ioctl::GEM_CLOSE, drm_gem_close { handle, pad: 0 }) }.map(drop)
    }

    /// Other drivers give the same ioctl numbers other meanings, so ask this first.
    pub fn is_i915(&self) -> io::Result<bool> {
        let mut name = [0u8; 4];
        let version = drm_version {
            name: name.as_mut_ptr().cast(),
            name_len: name.len() as _,
            ..Default::default()
        };
        // SAFETY: the kernel writes at most `name_len` bytes.
        let version = unsafe { self.call(ioctl::VERSION, version) }?;
        Ok(version.name_len as usize == name.len() && &name == b"i915")
    }

    pub fn parameter(&self, name: u32) -> io::Result<u32> {
        let mut value = 0;
        let query = drm_i915_getparam { param: name as i32, value: &raw mut value };
        // SAFETY: the kernel writes one int.
        unsafe { self.call(ioctl::GETPARAM, query) }?;
        Ok(value as u32)
    }

    pub fn address_space_bytes(&self) -> io::Result<u64> {
        let param = I915_CONTEXT_PARAM_GTT_SIZE.into();
        let query = drm_i915_gem_context_param { param, ..Default::default() };
        // SAFETY: this parameter's value is no pointer.
        Ok(unsafe { self.call(ioctl::GEM_CONTEXT_GETPARAM, query) }?.value)
    }
}
