//! Exchanging handles and dma-bufs (`drm_prime.c`, `i915_gem_dmabuf.c`).

use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd};

use cruller_gen::i915::*;
use libc::{EBADF, EINVAL};

use super::descriptors::{self, Blank, Described, Name};
use super::dma_buf::DmaBuf;
use super::gem::Handle;
use super::object::identity;
use super::{File, Refusal, Reply, require, unsupported};
use crate::preload::status;

/// An object's latest dma-buf.
#[derive(Clone, Copy)]
pub(super) struct Export {
    is_writable: bool,
    name: Name,
    /// The application may have closed it.
    descriptor: c_int,
}

impl File {
    /// An object has one dma-buf, whose first export decides whether it can be written
    /// (`drm_gem_prime_handle_to_fd`).
    pub(super) fn export(&self, args: &mut drm_prime_handle) -> Reply {
        require(args.flags & !(DRM_CLOEXEC | DRM_RDWR) == 0, EINVAL)?;
        let state = &mut *self.state();
        let object = &state.objects.get(args.handle)?.object;
        // From `i915_gem_userptr_dmabuf_export`.
        require(!object.is_userptr(), EINVAL)?;
        let mut export = object.export.lock().unwrap();
        let descriptor = match export.and_then(|it| descriptors::duplicate(it.descriptor, it.name))
        {
            Some(copy) => copy,
            None => {
                let is_writable = export.map_or(args.flags & DRM_RDWR != 0, |it| it.is_writable);
                let dma_buf =
                    DmaBuf { object: object.clone(), gpu: self.config.index, is_writable };
                let (name, descriptor) = Blank::new()?.into_dma_buf(dma_buf)?;
                *export = Some(Export { is_writable, name, descriptor: descriptor.as_raw_fd() });
                descriptor
            }
        };
        if args.flags & DRM_CLOEXEC == 0 {
            // SAFETY: it only changes a flag of our descriptor.
            unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_SETFD, 0) };
        }
        object.refresh_aperture();
        object.history.start();
        state.shared_handles.insert(identity(object), args.handle);
        args.fd = descriptor.into_raw_fd();
        Ok(())
    }

    /// It gives the exporter's own object (`i915_gem_prime_import`). If this file has a handle for
    /// that, it is given again, and counts no further reference (`drm_gem_prime_fd_to_handle`).
    pub(super) fn import(&self, args: &mut drm_prime_handle) -> Reply {
        let Some(Described::DmaBuf(dma_buf)) = descriptors::find(args.fd).transpose()? else {
            // From `dma_buf_get`.
            return Err(Refusal::Errno(if status(args.fd).is_some() { EINVAL } else { EBADF }));
        };
        if dma_buf.gpu != self.config.index {
            return unsupported("importing a dma-buf of another GPU");
        }
        let state = &mut *self.state();
        let known = state.shared_handles.entry(identity(&dma_buf.object));
        args.handle = *known.or_insert_with(|| state.objects.insert(Handle::new(dma_buf.object)));
        Ok(())
    }
}
