//! Coarse-grained shared virtual memory. A case is trusted to stay inside its allocations.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, Sender};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Argument, Buffer, Event, Gpu, Kernel, Queue, poison};
use crate::{Outcome, check};

/// An allocation, which is freed once the GPU's queue has finished.
pub struct Shared<'a, T> {
    gpu: &'a Gpu,
    start: *mut T,
    length: usize,
}

#[derive(Clone, Copy)]
pub struct SharedPointer(pub *mut c_void);

impl<T> Drop for Shared<'_, T> {
    fn drop(&mut self) {
        // A queue that fails runs nothing more.
        let _ = self.gpu.queue.finish();
        // SAFETY: the allocation is ours, and no command uses it.
        unsafe { clSVMFree(self.gpu.context.handle, self.start.cast()) };
    }
}

impl<'a, T: Pod> Shared<'a, T> {
    pub fn new(gpu: &'a Gpu, length: usize, alignment: u32) -> Outcome<Self> {
        let bytes = length * size_of::<T>();
        // SAFETY: the context is live.
        let start = unsafe { clSVMAlloc(gpu.context.handle, CL_MEM_READ_WRITE, bytes, alignment) };
        check::ensure(!start.is_null(), format_args!("clSVMAlloc refused {bytes} bytes"))?;
        Ok(Self { gpu, start: start.cast(), length })
    }

    pub fn copy_of(gpu: &'a Gpu, contents: &[T]) -> Outcome<Self> {
        let shared = Self::new(gpu, contents.len(), 0)?;
        shared.map(CL_MAP_WRITE, |all| all.copy_from_slice(contents)).map(|()| shared)
    }

    pub fn at(&self, index: usize) -> SharedPointer {
        SharedPointer(self.start.wrapping_add(index).cast())
    }

    pub fn address(&self, index: usize) -> usize {
        self.at(index).0.addr()
    }

    pub fn map<R>(&self, flags: cl_map_flags, visit: impl FnOnce(&mut [T]) -> R) -> Outcome<R> {
        let (queue, bytes) = (self.gpu.queue.handle, self.length * size_of::<T>());
        // SAFETY: the map blocks, and the slice does not outlive it.
        unsafe {
            enqueue!(clEnqueueSVMMap(queue, CL_TRUE, flags, self.start.cast(), bytes))?;
            let result = visit(std::slice::from_raw_parts_mut(self.start, self.length));
            enqueue!(clEnqueueSVMUnmap(queue, self.start.cast())).map(|()| result)
        }
    }

    /// Reads it by a copy, not a map.
    pub fn read(&self) -> Outcome<Vec<T>> {
        let mut contents = vec![poison::<T>(); self.length];
        let (queue, bytes) = (self.gpu.queue.handle, size_of_val(&contents[..]));
        let (to, from) = (contents.as_mut_ptr().cast(), self.start.cast());
        // SAFETY: the copy blocks, and there is room for it.
        unsafe { enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, bytes)) }.map(|()| contents)
    }

    pub fn write(&self, index: usize, contents: &[T]) -> Outcome {
        let (queue, bytes) = (self.gpu.queue.handle, size_of_val(contents));
        let (to, from) = (self.at(index).0, contents.as_ptr().cast());
        // SAFETY: the copy blocks, and reads only the contents.
        unsafe { enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, bytes)) }
    }

    /// Shows `visit` a buffer that has this allocation as its storage.
    pub fn as_buffer(&self, visit: impl FnOnce(&Buffer<T>) -> Outcome) -> Outcome {
        // SAFETY: the buffer is released, and its commands end, before the allocation is freed.
        visit(&unsafe { Buffer::create(self.gpu, CL_MEM_USE_HOST_PTR, self.length, self.start) }?)
    }

    /// Leaves the freeing to the queue.
    pub fn free_after(self, after: &[&Event]) -> Outcome<Event> {
        let (queue, pointer) = (self.gpu.queue.handle, self.start.cast_const().cast());
        std::mem::forget(self);
        // SAFETY: the allocation was ours, and the list is copied.
        Event::of(after, |count, list, event| unsafe {
            call!(clEnqueueSVMFree(queue, 1, &pointer, None, null_mut(), count, list, event))
        })
    }
}

impl Argument for SharedPointer {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<Self>(), self.0.cast())
    }

    fn give_to(&self, kernel: &Kernel, index: cl_uint) -> Outcome {
        // SAFETY: the handle is live, and the driver does not follow the pointer.
        unsafe { call!(clSetKernelArgSVMPointer(kernel.handle, index, self.0)) }
    }
}

impl Kernel {
    /// Names the allocations that it reaches through stored pointers.
    pub fn will_use(&self, pointers: &[SharedPointer]) -> Outcome {
        let list: Vec<_> = pointers.iter().map(|pointer| pointer.0).collect();
        let (name, size) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(&list[..]));
        // SAFETY: the list has that size.
        unsafe { call!(clSetKernelExecInfo(self.handle, name, size, list.as_ptr().cast())) }
    }
}

unsafe extern "C" fn tell(
    _: cl_command_queue,
    count: u32,
    list: *mut *mut c_void,
    to: *mut c_void,
) {
    // SAFETY: `free_by_callback` gave the box to this callback, which runs once with its list.
    let (sender, list) = unsafe {
        (
            Box::<Sender<Vec<usize>>>::from_raw(to.cast()),
            std::slice::from_raw_parts(list, count as _),
        )
    };
    // Nobody need be listening.
    let _ = sender.send(list.iter().map(|pointer| pointer.addr()).collect());
}

impl Queue {
    pub fn copy_shared(
        &self,
        to: SharedPointer,
        from: SharedPointer,
        size: usize,
    ) -> Outcome<Event> {
        // SAFETY: both are in allocations.
        Event::of(&[], |count, list, event| unsafe {
            call!(clEnqueueSVMMemcpy(self.handle, CL_FALSE, to.0, from.0, size, count, list, event))
        })
    }

    pub fn fill_shared(&self, to: SharedPointer, pattern: &[u8], size: usize) -> Outcome<Event> {
        let (width, pattern) = (pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the driver copies the pattern before it returns.
        Event::of(&[], |count, list, event| unsafe {
            call!(clEnqueueSVMMemFill(self.handle, to.0, pattern, width, size, count, list, event))
        })
    }

    /// With no size, the whole allocation.
    pub fn migrate_shared(
        &self,
        at: SharedPointer,
        size: Option<usize>,
        flags: u64,
    ) -> Outcome<Event> {
        let (at, size) = (at.0.cast_const(), size.as_ref().map_or(null(), std::ptr::from_ref));
        // SAFETY: each list has one entry.
        Event::of(&[], |count, list, event| unsafe {
            call!(clEnqueueSVMMigrateMem(self.handle, 1, &at, size, flags, count, list, event))
        })
    }

    /// The callback frees nothing, and passes on the addresses that it is given.
    pub fn free_by_callback(&self, pointers: &[SharedPointer]) -> Outcome<Receiver<Vec<usize>>> {
        let (sender, receiver) = mpsc::channel::<Vec<usize>>();
        let list: Vec<_> = pointers.iter().map(|pointer| pointer.0.cast_const()).collect();
        let (count, sender) = (list.len() as u32, Box::into_raw(Box::new(sender)).cast());
        // SAFETY: the callback takes the box, and the list lasts until the queue has finished.
        unsafe {
            enqueue!(clEnqueueSVMFree(self.handle, count, list.as_ptr(), Some(tell), sender))
        }?;
        self.finish().map(|()| receiver)
    }
}
