//! Objects of OpenGL, which Mesa exports. GL's numbers are from Khronos's `glcorearb.h`.

mod binding;
mod format;
mod interop;
mod layers;
mod object;

use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::sync::Mutex;

pub use binding::System;
pub use object::{BUFFER, Name, RENDERBUFFER};

use crate::core::memory::Memory;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::Ref;
use binding::{Binding, call};

const INTEL: u32 = 0x8086;
const SYNC_FLUSH_COMMANDS: u32 = 1;
const TIMEOUT_EXPIRED: u32 = 0x911b;
const WAIT_FAILED: u32 = 0x911d;
const WAIT_NANOSECONDS: u64 = 1_000_000_000;

pub struct Context {
    binding: Binding,
    pci_id: u32,
    export: interop::ExportObject,
    flush: interop::FlushObjects,
    /// Both work within the GL context, which takes one thread at a time.
    turn: Mutex<()>,
}

impl Context {
    /// Gives nothing unless it is a context of Mesa's, with the interface, on an Intel GPU.
    ///
    /// # Safety
    /// Under GLX the handles must be valid. They must outlast their use.
    pub unsafe fn new(system: System, display: usize, context: usize) -> Option<Self> {
        let binding = Binding::new(system, display, context)?;
        let mut device = interop::DeviceInfo { version: 1, ..Default::default() };
        // SAFETY: the caller's contract, and the types are those of Mesa's header.
        let (status, export, flush) = unsafe {
            let query: interop::QueryDevice = binding.interop("QueryDeviceInfo")?;
            let status = query(display, context, &raw mut device);
            (status, binding.interop("ExportObject")?, binding.interop("FlushObjects")?)
        };
        // GLX gives a function for any name, and one that it does not know does nothing.
        let is_intel = status == 0 && device.vendor_id == INTEL;
        is_intel.then(|| Self { binding, pci_id: device.device_id, export, flush, turn: ().into() })
    }

    pub fn runs_on(&self, device: &Device) -> bool {
        self.pci_id == device.gpu.model.pci_id.into()
    }

    pub fn thread_has_context(&self) -> bool {
        self.binding.current().is_some()
    }

    /// Has Mesa undo any compression, and submit its work.
    fn flush(&self, names: &[Name]) -> Result<()> {
        let mut requests: Vec<_> = names.iter().map(Name::request).collect();
        let (Binding { display, context, .. }, mut fence) = (&self.binding, -1);
        // Asking for a fence is the only way to submit from outside, but Mesa leaks a little for it.
        let is_current = self.binding.current() == Some(*context);
        let wanted = if is_current { std::ptr::null_mut() } else { &raw mut fence };
        let mut flush = interop::Flush { version: 1, sync: 0, fence: wanted };
        let (count, _turn) = (requests.len() as u32, lock(&self.turn));
        // SAFETY: the types are Mesa's and GL's, and any descriptor is the caller's to close.
        unsafe {
            let list = requests.as_mut_ptr();
            interop::outcome((self.flush)(*display, *context, count, list, &raw mut flush))?;
            drop((fence >= 0).then(|| OwnedFd::from_raw_fd(fence)));
            if is_current {
                call!(self.binding, glFlush())?;
                // A call with an answer waits for Mesa's own thread to get that far.
                call!(self.binding, glIsBuffer(0 => u32) -> u8)?;
            }
        }
        Ok(())
    }

    fn export(&self, name: Name) -> Result<(interop::Export, OwnedFd)> {
        let (Binding { display, context, .. }, mut request) = (&self.binding, name.request());
        let mut export =
            interop::Export { version: interop::VERSION, dma_buf: -1, ..Default::default() };
        let _turn = lock(&self.turn);
        // SAFETY: as above.
        let dma_buf = unsafe {
            interop::outcome((self.export)(*display, *context, &raw mut request, &raw mut export))?;
            require(export.dma_buf >= 0, Error::InvalidOperation)?;
            OwnedFd::from_raw_fd(export.dma_buf)
        };
        require(export.version >= interop::VERSION, Error::InvalidOperation)?;
        Ok((export, dma_buf))
    }

    /// Comes before objects are acquired, so that they follow all that this thread has asked of GL.
    pub fn prepare(&self, objects: &[Ref<Memory>], names: &[Name]) -> Result<()> {
        let current = self.binding.current();
        let is_current = current == Some(self.binding.context);
        if current.is_some() && !is_current {
            // SAFETY: it takes nothing, and a context is current.
            unsafe { call!(self.binding, glFinish()) }?;
        }
        // Another thread may be inside the context, so it is left alone if it can be. Iris gives up
        // compressing an object at its first flush, but crocus needs one each time.
        let may_be_compressed = objects.iter().any(|object| {
            let chip = object.context.devices[0].gpu.model.chip;
            object.image.is_some() && chip.facts().has_crocus
        });
        if is_current || may_be_compressed {
            self.flush(names)?;
        }
        // Rather than wait to overwrite a busy buffer, Mesa gives it new memory (`tc_invalidate_buffer`).
        for (object, &name) in objects.iter().zip(names).filter(|(_, name)| name.is_in_buffer()) {
            let (export, dma_buf) = self.export(name)?;
            object.move_to(dma_buf.as_fd(), export.buffer_offset)?;
        }
        Ok(())
    }

    /// Returns once a sync object has been signalled.
    pub fn await_fence(&self, sync: usize) -> Result<()> {
        let binding = &self.binding;
        // SAFETY: the types are GL's, and it checks the name.
        binding.with_context(|| unsafe {
            require(call!(binding, glIsSync(sync => usize) -> u8)? != 0, Error::InvalidGlObject)?;
            loop {
                match call!(binding, glClientWaitSync(
                    sync => usize, SYNC_FLUSH_COMMANDS => u32, WAIT_NANOSECONDS => u64
                ) -> u32)?
                {
                    TIMEOUT_EXPIRED => {}
                    status => return require(status != WAIT_FAILED, Error::InvalidGlObject),
                }
            }
        })
    }
}
