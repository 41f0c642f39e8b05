use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::mpsc::{self, Receiver, Sender};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Gpu, Info};
use crate::Outcome;

pub struct Buffer<T> {
    pub(super) handle: cl_mem,
    pub(super) length: usize,
    element: PhantomData<T>,
}

release_with!(clReleaseMemObject, Buffer<T>, T);

/// The host memory under a CL_MEM_USE_HOST_PTR buffer, which is freed after the buffer is.
pub struct HostMemory {
    pub address: usize,
    /// Receives a message when the driver destroys the buffer.
    pub destroyed: Receiver<()>,
}

struct Allocation {
    start: *mut u8,
    layout: Layout,
    destroyed: Sender<()>,
}

unsafe extern "C" fn free_allocation(_: cl_mem, allocation: *mut c_void) {
    // SAFETY: `in_host_memory` gave the box to this callback, which runs once.
    let allocation = unsafe { Box::from_raw(allocation.cast::<Allocation>()) };
    // SAFETY: the driver has finished with the memory.
    unsafe { alloc::dealloc(allocation.start, allocation.layout) };
    // Nobody need be listening.
    let _ = allocation.destroyed.send(());
}

impl<T: Pod> Buffer<T> {
    /// # Safety
    /// `host` must be null, or hold `length` elements for as long as `flags` require.
    pub(super) unsafe fn create(
        gpu: &Gpu,
        flags: cl_mem_flags,
        length: usize,
        host: *mut T,
    ) -> Outcome<Self> {
        let (context, bytes) = (gpu.context.handle, length * size_of::<T>());
        // SAFETY: the caller's contract.
        let handle = unsafe { create!(clCreateBuffer(context, flags, bytes, host.cast())) }?;
        Ok(Self { handle, length, element: PhantomData })
    }

    pub fn new(gpu: &Gpu, flags: cl_mem_flags, length: usize) -> Outcome<Self> {
        // SAFETY: there is no host memory.
        unsafe { Self::create(gpu, flags, length, null_mut()) }
    }

    /// The driver takes the descriptor.
    pub fn imported(gpu: &Gpu, dma_buf: i32, length: usize) -> Outcome<Self> {
        let properties = [CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into(), dma_buf as u64, 0];
        let (context, list, bytes) =
            (gpu.context.handle, properties.as_ptr(), length * size_of::<T>());
        // SAFETY: the list ends in 0, and there is no host memory.
        let handle =
            unsafe { create!(clCreateBufferWithProperties(context, list, 0, bytes, null_mut())) }?;
        Ok(Self { handle, length, element: PhantomData })
    }

    pub fn copy_of(gpu: &Gpu, flags: cl_mem_flags, contents: &[T]) -> Outcome<Self> {
        let host = contents.as_ptr().cast_mut();
        // SAFETY: the driver only reads the contents, before it returns.
        unsafe { Self::create(gpu, flags | CL_MEM_COPY_HOST_PTR, contents.len(), host) }
    }

    /// A buffer that uses host memory, starting `offset` bytes into a page.
    pub fn in_host_memory(gpu: &Gpu, contents: &[T], offset: usize) -> Outcome<(Self, HostMemory)> {
        let bytes: &[u8] = bytemuck::cast_slice(contents);
        let layout = Layout::from_size_align((offset + bytes.len()).max(1), 4096)
            .expect("a slice's size fits a layout");
        let (sender, destroyed) = mpsc::channel();
        // SAFETY: the allocation has room for the contents, and only the callback frees it.
        unsafe {
            let start = alloc::alloc(layout);
            if start.is_null() {
                alloc::handle_alloc_error(layout);
            }
            let host = start.add(offset);
            host.copy_from(bytes.as_ptr(), bytes.len());
            let buffer = Self::create(gpu, CL_MEM_USE_HOST_PTR, contents.len(), host.cast())?;
            let allocation =
                Box::into_raw(Box::new(Allocation { start, layout, destroyed: sender }));
            call!(clSetMemObjectDestructorCallback(
                buffer.handle,
                Some(free_allocation),
                allocation.cast()
            ))?;
            Ok((buffer, HostMemory { address: host.addr(), destroyed }))
        }
    }

    pub fn sub_buffer(&self, elements: Range<usize>) -> Outcome<Self> {
        let (origin, size) = Self::bytes(&elements);
        let region = cl_buffer_region { origin, size };
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast());
        // SAFETY: this kind of sub-buffer is described by a region.
        let handle = unsafe { create!(clCreateSubBuffer(self.handle, 0, kind, region)) }?;
        Ok(Self { handle, length: elements.len(), element: PhantomData })
    }

    pub fn info(&self, name: cl_mem_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetMemObjectInfo(self.handle, name)) }
    }

    /// The offset and the size of some elements.
    pub(super) fn bytes(elements: &Range<usize>) -> (usize, usize) {
        (elements.start * size_of::<T>(), elements.len() * size_of::<T>())
    }
}
