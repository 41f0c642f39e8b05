//! Memory objects: buffers, and what images share with them.

use std::sync::{Arc, Mutex};

use cruller_gen::gem::Span;
use opencl_sys::*;

use super::context::Context;
use super::image::Image;
use super::mapping::Mapping;
use super::pipe::Pipe;
pub use super::storage::HostPointer;
use super::storage::Storage;
use crate::error::{Error, Result, require};
use crate::object::{Kind, Object, Ref};

pub const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as cl_mem_flags;
pub const UNRESTRICTED: cl_mem_flags = CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as cl_mem_flags;

/// What the application says of every new memory object.
pub struct Request<'a> {
    pub context: Ref<Context>,
    pub properties: &'a [cl_mem_properties],
    pub flags: cl_mem_flags,
    /// The first contents, which with CL_MEM_USE_HOST_PTR are lent for good.
    pub host: Option<HostPointer>,
}

impl Request<'_> {
    pub(super) fn lent(&self) -> Option<HostPointer> {
        self.host.filter(|_| self.flags & CL_MEM_USE_HOST_PTR != 0)
    }
}

pub struct Memory {
    pub(super) storage: Arc<Storage>,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
    pub size: usize,
    /// Where it starts in the storage.
    pub offset: usize,
    /// The memory given with CL_MEM_USE_HOST_PTR. It is the storage, or else the storage shadows
    /// it.
    pub lent: Option<HostPointer>,
    pub(super) mappings: Mutex<Vec<Mapping>>,
    /// Absent for a buffer.
    pub image: Option<Image>,
    pub pipe: Option<Pipe>,
    pub parent: Option<Ref<Memory>>,
    pub context: Ref<Context>,
}

impl Kind for Memory {
    const INVALID: Error = Error::InvalidMemObject;
}

impl Memory {
    pub(super) fn new(
        request: Request,
        storage: Storage,
        size: usize,
        image: Option<Image>,
    ) -> Ref<Self> {
        Object::new(Self { image, ..Self::of(request, Arc::new(storage), size) })
    }

    pub(super) fn of(request: Request, storage: Arc<Storage>, size: usize) -> Self {
        Self {
            storage,
            flags: request.flags,
            properties: request.properties.to_vec(),
            size,
            offset: 0,
            lent: request.lent(),
            mappings: Mutex::default(),
            image: None,
            pipe: None,
            parent: None,
            context: request.context,
        }
    }

    /// # Safety
    /// The request's host memory must have `size` bytes, and outlive the buffer if it is lent.
    pub unsafe fn buffer(request: Request, size: usize) -> Result<Ref<Self>> {
        let shared = |lent: HostPointer| request.context.shared.find(lent.get().addr(), size);
        // A surface starts on a dword.
        if let Some((storage, offset)) = request.lent().and_then(shared).filter(|it| it.1 % 4 == 0)
        {
            return Ok(Object::new(Self { offset, ..Self::of(request, storage, size) }));
        }
        // SAFETY: the caller's contract.
        let storage = unsafe { Storage::holding(&request, size, 0) }?;
        Ok(Self::new(request, storage, size, None))
    }

    /// Where the CPU sees the contents.
    pub fn start(&self) -> HostPointer {
        let imported = self.storage.import.as_ref().map(|import| import.span(0).pointer().cast());
        imported.and_then(HostPointer::new).unwrap_or(self.storage.start).offset(self.offset)
    }

    /// Where a device of the context sees them.
    pub fn span(&self, engine: usize) -> Span {
        let part = |whole: &Span| whole.part(self.offset as u64, self.size as u64);
        match &self.storage.import {
            Some(import) => part(&import.span(engine)),
            None => part(&self.storage.spans[engine]),
        }
    }

    pub fn as_buffer(&self) -> Result<&Self> {
        require(self.image.is_none() && self.pipe.is_none(), Error::InvalidMemObject).map(|()| self)
    }

    pub fn as_image(&self) -> Result<&Image> {
        self.image.as_ref().ok_or(Error::InvalidMemObject)
    }
}

/// Memory that must outlive a launch.
#[derive(Clone)]
pub enum Held {
    Object(Ref<Memory>),
    Shared(Arc<Storage>),
}

impl Held {
    /// Where a device sees it, and where the CPU does.
    pub fn views(&self, engine: usize) -> (Span, HostPointer) {
        match self {
            Self::Object(memory) => (memory.span(engine), memory.start()),
            Self::Shared(storage) => (storage.spans[engine].clone(), storage.start),
        }
    }
}

impl Object<Memory> {
    /// A sub-buffer or an image that shares some of this object's bytes.
    pub fn part(
        self: &Ref<Memory>,
        properties: &[cl_mem_properties],
        flags: cl_mem_flags,
        bytes: std::ops::Range<usize>,
        image: Option<Image>,
    ) -> Ref<Memory> {
        Object::new(Memory {
            storage: self.storage.clone(),
            flags,
            properties: properties.to_vec(),
            size: bytes.len(),
            offset: self.offset + bytes.start,
            lent: self.lent.map(|lent| lent.offset(bytes.start)),
            mappings: Mutex::default(),
            image,
            pipe: None,
            parent: Some(self.clone()),
            context: self.context.clone(),
        })
    }
}
