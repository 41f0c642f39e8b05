use std::ops;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::*;

use super::gpu::Context;
use super::{Buffer, Event, Gpu, Kernel, poison};
use crate::Outcome;

/// The work-items of a launch.
#[derive(Clone, Debug)]
pub struct Range {
    global: Vec<usize>,
    local: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
}

impl Range {
    pub fn new(global: impl Into<Vec<usize>>) -> Self {
        Self { global: global.into(), local: None, offset: None }
    }

    pub fn local(self, local: impl Into<Vec<usize>>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    pub fn offset(self, offset: impl Into<Vec<usize>>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    fn pointer(&self, sizes: Option<&[usize]>) -> *const usize {
        sizes.map_or(null(), |sizes| {
            assert_eq!(sizes.len(), self.global.len(), "the dimensions of {self:?} disagree");
            sizes.as_ptr()
        })
    }
}

/// One dimension, with the local size left to the driver.
impl From<usize> for Range {
    fn from(items: usize) -> Self {
        Self::new([items])
    }
}

/// Commands that touch host memory block. The others return their event.
pub struct Queue {
    pub(super) handle: cl_command_queue,
}

release_with!(clReleaseCommandQueue, Queue);

// SAFETY: calls on a queue are thread-safe.
unsafe impl Send for Queue {}

impl Queue {
    pub fn new(gpu: &Gpu, properties: cl_command_queue_properties) -> Outcome<Self> {
        Self::in_context(&gpu.context, properties)
    }

    pub(super) fn in_context(
        context: &Context,
        bits: cl_command_queue_properties,
    ) -> Outcome<Self> {
        Self::with_properties(context, &[CL_QUEUE_PROPERTIES.into(), bits])
    }

    pub(super) fn with_properties(context: &Context, pairs: &[u64]) -> Outcome<Self> {
        let list = [pairs, &[0]].concat();
        // SAFETY: the handles are live, and the list ends in 0.
        let handle = unsafe {
            create!(clCreateCommandQueueWithProperties(
                context.handle,
                context.device,
                list.as_ptr()
            ))
        }?;
        Ok(Self { handle })
    }

    pub fn flush(&self) -> Outcome {
        // SAFETY: the handle is live.
        unsafe { call!(clFlush(self.handle)) }
    }

    pub fn finish(&self) -> Outcome {
        // SAFETY: the handle is live.
        unsafe { call!(clFinish(self.handle)) }
    }

    pub fn launch(
        &self,
        kernel: &Kernel,
        range: impl Into<Range>,
        after: &[&Event],
    ) -> Outcome<Event> {
        let range = range.into();
        // SAFETY: every list of sizes has one entry for each dimension.
        Event::of(after, |count, list, event| unsafe {
            call!(clEnqueueNDRangeKernel(
                self.handle,
                kernel.handle,
                range.global.len() as cl_uint,
                range.pointer(range.offset.as_deref()),
                range.global.as_ptr(),
                range.pointer(range.local.as_deref()),
                count,
                list,
                event
            ))
        })
    }

    pub fn marker(&self, after: &[&Event]) -> Outcome<Event> {
        // SAFETY: the handles are live.
        Event::of(after, |count, list, event| unsafe {
            call!(clEnqueueMarkerWithWaitList(self.handle, count, list, event))
        })
    }

    pub fn barrier(&self, after: &[&Event]) -> Outcome<Event> {
        // SAFETY: the handles are live.
        Event::of(after, |count, list, event| unsafe {
            call!(clEnqueueBarrierWithWaitList(self.handle, count, list, event))
        })
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, elements: ops::Range<usize>) -> Outcome<Vec<T>> {
        let mut contents = vec![poison::<T>(); elements.len()];
        let (offset, size) = Buffer::<T>::bytes(&elements);
        let (queue, from, to) = (self.handle, buffer.handle, contents.as_mut_ptr().cast());
        // SAFETY: the read blocks, and there is room for it.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue,
                from,
                CL_TRUE,
                offset,
                size,
                to,
                0,
                null(),
                null_mut()
            ))
        }?;
        Ok(contents)
    }

    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, start: usize, contents: &[T]) -> Outcome {
        let (offset, size) = Buffer::<T>::bytes(&(start..start + contents.len()));
        let (queue, to, from) = (self.handle, buffer.handle, contents.as_ptr().cast());
        // SAFETY: the write blocks, and reads only the contents.
        unsafe {
            call!(clEnqueueWriteBuffer(
                queue,
                to,
                CL_TRUE,
                offset,
                size,
                from,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Fills some elements with a pattern, which may be longer than one of them.
    pub fn fill<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        elements: ops::Range<usize>,
        pattern: &[T],
        after: &[&Event],
    ) -> Outcome<Event> {
        let (offset, size) = Buffer::<T>::bytes(&elements);
        let (queue, to) = (self.handle, buffer.handle);
        let (pattern, width) = (pattern.as_ptr().cast(), size_of_val(pattern));
        // SAFETY: the driver copies the pattern before it returns.
        Event::of(after, |count, list, event| unsafe {
            call!(clEnqueueFillBuffer(queue, to, pattern, width, offset, size, count, list, event))
        })
    }

    pub fn copy<T: Pod>(
        &self,
        from: &Buffer<T>,
        elements: ops::Range<usize>,
        to: &Buffer<T>,
        start: usize,
    ) -> Outcome<Event> {
        let (offset, size) = Buffer::<T>::bytes(&elements);
        let (queue, from, to, start) =
            (self.handle, from.handle, to.handle, start * size_of::<T>());
        // SAFETY: the handles are live.
        Event::of(&[], |count, list, event| unsafe {
            call!(clEnqueueCopyBuffer(queue, from, to, offset, start, size, count, list, event))
        })
    }

    /// Maps some elements for the duration of `visit`.
    pub fn map<T: Pod, R>(
        &self,
        buffer: &Buffer<T>,
        flags: cl_map_flags,
        elements: ops::Range<usize>,
        visit: impl FnOnce(&mut [T]) -> Outcome<R>,
    ) -> Outcome<R> {
        let (offset, size) = Buffer::<T>::bytes(&elements);
        let (queue, memory, none) = (self.handle, buffer.handle, null_mut());
        // SAFETY: the map blocks, and the slice does not outlive it.
        unsafe {
            let start = create!(clEnqueueMapBuffer(
                queue,
                memory,
                CL_TRUE,
                flags,
                offset,
                size,
                0,
                null(),
                none
            ))?;
            let result = visit(std::slice::from_raw_parts_mut(start.cast(), elements.len()));
            call!(clEnqueueUnmapMemObject(queue, memory, start, 0, null(), none))?;
            result
        }
    }
}
