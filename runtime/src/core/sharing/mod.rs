//! Memory objects whose memory is another driver's. Each comes as a dma-buf, and nothing is copied.

pub mod gl;
mod placement;
pub mod va;

use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cruller_gen::gem::{Buffer, ImportError, Span};
use opencl_sys::{
    CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, CL_COMMAND_ACQUIRE_GL_OBJECTS, cl_command_type,
};
use opencl_sys::{CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, CL_COMMAND_RELEASE_GL_OBJECTS};

pub use placement::Placement;

use super::memory::{HostPointer, Memory, Request};
use super::scheduler::Work;
use super::storage::Storage;
use crate::device::Device;
use crate::error::{Error, Result, require};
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

/// What a storage knows of its exporter.
pub struct Import {
    pub origin: Origin,
    /// How many acquisitions have been enqueued and not released.
    holds: AtomicU32,
}

impl Import {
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

impl Storage {
    /// The descriptor stays the caller's.
    pub fn import(devices: &[Ref<Device>], dma_buf: BorrowedFd, origin: Origin) -> Result<Self> {
        let import = |device: &Ref<Device>| match Buffer::import(&device.gpu, dma_buf) {
            Ok(span) => Ok(span),
            Err(ImportError::Descriptor) => Err(origin.refusal()),
            Err(ImportError::System(_)) => Err(Error::OutOfResources),
        };
        let spans: Vec<Span> = devices.iter().map(import).collect::<Result<_>>()?;
        let start = HostPointer::new(spans[0].pointer().cast()).ok_or(Error::OutOfResources)?;
        let mut storage = Self::new(start, spans);
        storage.import = Some(Import { origin, holds: 0.into() });
        Ok(storage)
    }

    fn holds(&self, offset: usize, size: usize) -> bool {
        offset.checked_add(size).is_some_and(|end| end as u64 <= self.spans[0].bytes())
    }
}

impl Memory {
    pub fn imported_buffer(
        request: Request,
        storage: Storage,
        offset: usize,
        size: usize,
    ) -> Result<Ref<Self>> {
        let fits = size > 0 && storage.holds(offset, size) && request.context.can_allocate(size);
        require(fits, Error::InvalidBufferSize)?;
        // A surface starts on a dword.
        require(offset.is_multiple_of(4), Error::InvalidOperation)?;
        Ok(Object::new(Self { offset, ..Self::of(request, Arc::new(storage), size) }))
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

    pub fn cpu_access(&self, writes: bool) -> CpuAccess {
        let buffer = self.storage.import.as_ref().map(|_| self.storage.spans[0].buffer().clone());
        CpuAccess { buffer, writes }
    }
}

/// Waits for the work that the objects' exporters have submitted, after `first`.
pub fn await_exporters(
    objects: Vec<Ref<Memory>>,
    first: impl FnOnce() -> Result<()> + Send + 'static,
) -> Work {
    Work::Native(Box::new(move |_| {
        first()?;
        let wait = |object: &Ref<Memory>| object.storage.spans[0].buffer().wait();
        objects.iter().try_for_each(wait).map_err(|_| Error::OutOfResources)
    }))
}

/// A use of memory by the CPU. The kernel must be told of it if the memory is imported.
#[derive(Clone, Default)]
pub struct CpuAccess {
    buffer: Option<Arc<Buffer>>,
    writes: bool,
}

impl CpuAccess {
    pub fn writing(self) -> Self {
        Self { writes: true, ..self }
    }

    fn tell(&self, how: fn(&Buffer, bool) -> std::io::Result<()>) -> Result<()> {
        self.buffer
            .iter()
            .try_for_each(|it| how(it, self.writes))
            .map_err(|_| Error::OutOfResources)
    }

    pub fn around(accesses: &[Self], body: impl FnOnce()) -> Result<()> {
        accesses.iter().try_for_each(|access| access.tell(Buffer::begin_cpu_access))?;
        body();
        accesses.iter().try_for_each(|access| access.tell(Buffer::end_cpu_access))
    }

    /// With imported memory it may wait for another program, which no application thread should.
    pub fn work<const N: usize>(accesses: [Self; N], body: impl FnOnce() + Send + 'static) -> Work {
        if accesses.iter().all(|access| access.buffer.is_none()) {
            return Work::Host(Box::new(body));
        }
        Work::Native(Box::new(move |_| Self::around(&accesses, body)))
    }

    /// The work of mapping the memory itself.
    pub fn begin(self) -> Work {
        self.telling(Buffer::begin_cpu_access)
    }

    pub fn end(self) -> Work {
        self.telling(Buffer::end_cpu_access)
    }

    fn telling(self, how: fn(&Buffer, bool) -> std::io::Result<()>) -> Work {
        match self.buffer {
            Some(_) => Work::Native(Box::new(move |_| self.tell(how))),
            None => Work::Nothing,
        }
    }
}
