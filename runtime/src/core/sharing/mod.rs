//! Memory objects whose memory is another driver's. Each comes as a dma-buf, and nothing is copied.

mod cpu_access;
pub mod gl;
mod placement;
pub mod va;

use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use cruller_gen::gem::{Buffer, ImportError, Span};
use opencl_sys::*;

pub use cpu_access::CpuAccess;
pub use placement::Placement;

use super::memory::{Memory, Request};
use super::scheduler::Work;
use super::storage::Storage;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::{Object, Ref};

/// Whatever the queue, later commands follow these.
pub const ACQUISITIONS: [cl_command_type; 3] =
    [CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, CL_COMMAND_ACQUIRE_GL_OBJECTS, va::ACQUIRE];
/// And these follow all earlier commands.
pub const RELEASES: [cl_command_type; 3] =
    [CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, CL_COMMAND_RELEASE_GL_OBJECTS, va::RELEASE];

/// The other API that a context was made to share with.
pub enum Partner {
    Va(va::Display),
    Gl(gl::Context),
}

impl Partner {
    pub fn runs_on(&self, device: &Device) -> bool {
        match self {
            Self::Va(display) => display.runs_on(device),
            Self::Gl(context) => context.runs_on(device),
        }
    }
}

pub enum Origin {
    /// With the devices that may acquire it.
    DmaBuf(Vec<Ref<Device>>),
    Va(va::Plane),
    Gl(gl::Name),
}

/// Another driver's memory.
pub struct Import {
    pub origin: Origin,
    /// How many acquisitions have been enqueued and not released.
    holds: AtomicU32,
    /// For each device. A command keeps those that it was enqueued with.
    spans: Mutex<Vec<Span>>,
}

impl Import {
    /// The descriptor stays the caller's.
    pub fn new(devices: &[Ref<Device>], dma_buf: BorrowedFd, origin: Origin) -> Result<Self> {
        let spans = import_for_each(devices, dma_buf, &origin)?.into();
        Ok(Self { origin, holds: 0.into(), spans })
    }

    pub fn span(&self, engine: usize) -> Span {
        lock(&self.spans)[engine].clone()
    }

    pub fn is_acquired(&self) -> bool {
        self.holds.load(Ordering::Acquire) > 0
    }

    pub fn acquire(&self) {
        self.holds.update(Ordering::AcqRel, Ordering::Acquire, |holds| holds.saturating_add(1));
    }

    pub fn release(&self) {
        self.holds.update(Ordering::AcqRel, Ordering::Acquire, |holds| holds.saturating_sub(1));
    }
}

impl Origin {
    /// The error for memory that is no use.
    fn refusal(&self) -> Error {
        match self {
            Self::DmaBuf(_) => Error::InvalidProperty,
            Self::Va(_) => Error::InvalidMediaSurface,
            Self::Gl(_) => Error::InvalidGlObject,
        }
    }
}

fn import_for_each(
    devices: &[Ref<Device>],
    dma_buf: BorrowedFd,
    origin: &Origin,
) -> Result<Vec<Span>> {
    let import = |device: &Ref<Device>| match Buffer::import(&device.gpu, dma_buf) {
        Ok(span) => Ok(span),
        Err(ImportError::Descriptor) => Err(origin.refusal()),
        Err(ImportError::System(_)) => Err(Error::OutOfResources),
    };
    devices.iter().map(import).collect()
}

fn holds(span: &Span, offset: usize, size: usize) -> bool {
    offset.checked_add(size).is_some_and(|end| end as u64 <= span.bytes())
}

impl Memory {
    pub fn imported_buffer(
        request: Request,
        import: Import,
        offset: usize,
        size: usize,
    ) -> Result<Ref<Self>> {
        let fits =
            size > 0 && holds(&import.span(0), offset, size) && request.context.can_allocate(size);
        require(fits, Error::InvalidBufferSize)?;
        // A surface starts on a dword.
        require(offset.is_multiple_of(4), Error::InvalidOperation)?;
        Ok(Object::new(Self {
            offset,
            ..Self::of(request, Arc::new(Storage::imported(import)), size)
        }))
    }

    /// Follows an exporter that has put an imported object's contents in other memory.
    fn move_to(&self, dma_buf: BorrowedFd, offset: usize) -> Result<()> {
        let import = self.import().ok_or(Error::InvalidMemObject)?;
        let spans = import_for_each(&self.context.devices, dma_buf, &import.origin)?;
        require(
            offset == self.offset && holds(&spans[0], offset, self.size),
            import.origin.refusal(),
        )?;
        *lock(&import.spans) = spans;
        Ok(())
    }

    /// Absent also for an object that was made from an imported one.
    pub fn import(&self) -> Option<&Import> {
        self.storage.import.as_ref().filter(|_| self.parent.is_none())
    }

    /// Refuses memory that its exporter may be using.
    pub fn check_acquired(&self) -> Result<()> {
        match self.storage.import.as_ref().filter(|import| !import.is_acquired()) {
            None => Ok(()),
            Some(Import { origin: Origin::Va(_), .. }) => Err(Error::MediaSurfaceNotAcquired),
            Some(_) => Err(Error::InvalidOperation),
        }
    }
}

/// Waits for the work that the objects' exporters have submitted.
pub fn await_exporters(objects: &[Ref<Memory>]) -> Work {
    let spans: Vec<_> = objects.iter().map(|object| object.span(0)).collect();
    Work::Waiting(Box::new(move |_| {
        spans.iter().try_for_each(|span| span.buffer().wait()).map_err(|_| Error::OutOfResources)
    }))
}
