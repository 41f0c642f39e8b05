//! `cl_khr_external_memory`, with dma-bufs as its handles.

use std::os::fd::{BorrowedFd, RawFd};

use opencl_sys::*;

use super::argument::{Handles, In};
use super::info::Info;
use super::memory::HOST_POINTER;
use super::queue::Order;
use super::sharing::Objects;
use crate::core::context::Context;
use crate::core::memory::{Memory, Request};
use crate::core::queue::Queue;
use crate::core::sharing::{Import, Origin};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

const DMA_BUF: cl_mem_properties = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as cl_mem_properties;

pub fn handle_types() -> Info {
    CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into()
}

/// What a memory object's properties ask for.
pub struct External {
    descriptor: RawFd,
    devices: Vec<Ref<Device>>,
}

impl External {
    /// Also gives the whole list, which is not all in pairs.
    pub fn read<'a>(
        context: &Context,
        list: &'a In<cl_mem_properties>,
    ) -> Result<(&'a [cl_mem_properties], Option<Self>)> {
        let mut length = 0;
        let mut next = || {
            length += 1;
            list.slice(length).map_or(0, |read| read[length - 1])
        };
        let (mut descriptor, mut devices) = (None, None);
        loop {
            match next() {
                0 => break,
                DMA_BUF if descriptor.is_none() => descriptor = Some(next()),
                CL_MEM_DEVICE_HANDLE_LIST_KHR if devices.is_none() => {
                    let find = |handle| {
                        context.devices.iter().find(|it| it.handle().addr() as u64 == handle)
                    };
                    let handles = std::iter::repeat_with(&mut next).take_while(|&it| it != 0);
                    let listed =
                        handles.map(|handle| find(handle).cloned()).collect::<Option<Vec<_>>>();
                    devices = Some(listed.ok_or(Error::InvalidDevice)?);
                }
                _ => return Err(Error::InvalidProperty),
            }
        }
        let whole = list.slice(length).unwrap_or_default();
        let Some(descriptor) = descriptor else {
            return require(devices.is_none(), Error::InvalidProperty).map(|()| (whole, None));
        };
        let descriptor = descriptor.try_into().map_err(|_| Error::InvalidProperty)?;
        let devices = devices.unwrap_or_else(|| context.devices.clone());
        require(!devices.is_empty(), Error::InvalidDevice)?;
        Ok((whole, Some(Self { descriptor, devices })))
    }

    /// The descriptor becomes ours, and is closed, only if `make` succeeds.
    pub fn import(
        self,
        request: Request,
        make: impl FnOnce(Request, Import) -> Result<Ref<Memory>>,
    ) -> Result<Ref<Memory>> {
        require(request.flags & HOST_POINTER == 0, Error::InvalidValue)?;
        // SAFETY: it is not -1, and the kernel refuses it if it is not open.
        let dma_buf = unsafe { BorrowedFd::borrow_raw(self.descriptor) };
        let import = Import::new(&request.context.devices, dma_buf, Origin::DmaBuf(self.devices))?;
        let memory = make(request, import)?;
        // SAFETY: the application has given it up. The import has a descriptor of its own.
        unsafe { libc::close(self.descriptor) };
        Ok(memory)
    }
}

fn objects(queue: &Queue, count: cl_uint, handles: &Handles<Memory>) -> Result<Objects> {
    let allows = |origin: &Origin| match origin {
        Origin::DmaBuf(devices) => Some(devices.contains(queue.device())),
        _ => None,
    };
    let (objects, allowed) = Objects::listed(count, handles, Error::InvalidMemObject, allows)?;
    require(objects.are_of(queue) && !allowed.contains(&false), Error::InvalidCommandQueue)?;
    Ok(objects)
}

pub fn acquire(
    queue: Ref<Queue>,
    count: cl_uint,
    handles: Handles<Memory>,
    order: Order,
) -> Result<()> {
    let command = CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR;
    objects(&queue, count, &handles)?.acquire(&queue, command, order)
}

pub fn release(
    queue: Ref<Queue>,
    count: cl_uint,
    handles: Handles<Memory>,
    order: Order,
) -> Result<()> {
    let command = CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR;
    objects(&queue, count, &handles)?.release(&queue, command, order, false)
}
