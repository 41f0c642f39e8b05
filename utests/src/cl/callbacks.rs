//! Calls that run the application's code: callbacks and native kernels.

use std::ffi::c_void;
use std::ptr::null;

use opencl_sys::*;

use super::{Buffer, Event, Gpu, Queue};
use crate::Outcome;

/// A closure as the one pointer that C carries for a callback.
fn lend<F>(closure: F) -> *mut c_void {
    Box::into_raw(Box::new(closure)).cast()
}

/// # Safety
/// `closure` must have come from [`lend`], and be taken only once.
unsafe fn take<F>(closure: *mut c_void) -> F {
    // SAFETY: the caller's contract.
    *unsafe { Box::from_raw(closure.cast()) }
}

unsafe extern "C" fn destroyed<F: FnOnce()>(_: *mut c_void, closure: *mut c_void) {
    // SAFETY: a destructor callback runs once.
    unsafe { take::<F>(closure)() };
}

impl Event {
    /// Registers a callback for `status`, which gets the status that the driver gives.
    pub fn on<F: FnOnce(cl_int) + Send + 'static>(&self, status: cl_int, closure: F) -> Outcome {
        extern "C" fn reached<F: FnOnce(cl_int)>(_: cl_event, status: cl_int, data: *mut c_void) {
            // SAFETY: an event's callback runs once.
            unsafe { take::<F>(data)(status) };
        }

        // SAFETY: the callback takes over the closure.
        unsafe { call!(clSetEventCallback(self.handle, status, Some(reached::<F>), lend(closure))) }
    }
}

impl<T> Buffer<T> {
    pub fn on_destroy<F: FnOnce() + Send + 'static>(&self, closure: F) -> Outcome {
        let (callback, data) = (destroyed::<F>, lend(closure));
        // SAFETY: the callback takes over the closure.
        unsafe { call!(clSetMemObjectDestructorCallback(self.handle, Some(callback), data)) }
    }
}

impl Gpu {
    pub fn on_destroy<F: FnOnce() + Send + 'static>(&self, closure: F) -> Outcome {
        let (callback, data) = (destroyed::<F>, lend(closure));
        // SAFETY: the callback takes over the closure.
        unsafe { call!(clSetContextDestructorCallback(self.context.handle, Some(callback), data)) }
    }
}

#[repr(C)]
struct NativeArguments {
    closure: *mut c_void,
    /// A handle, which the driver replaces with a pointer.
    buffer: *mut c_void,
    length: usize,
}

impl Queue {
    /// Enqueues a native kernel that gets the contents of a buffer.
    pub fn native<T, F: FnOnce(&mut [T]) + Send + 'static>(
        &self,
        buffer: &Buffer<T>,
        closure: F,
    ) -> Outcome<Event> {
        extern "C" fn run<T, F: FnOnce(&mut [T])>(arguments: *mut c_void) {
            // SAFETY: these are a copy of the arguments below, and the kernel runs once.
            unsafe {
                let NativeArguments { closure, buffer, length } =
                    arguments.cast::<NativeArguments>().read();
                take::<F>(closure)(std::slice::from_raw_parts_mut(buffer.cast(), length));
            }
        }

        let mut arguments = NativeArguments {
            closure: lend(closure),
            buffer: buffer.handle,
            length: buffer.length,
        };
        let arguments = &raw mut arguments;
        // SAFETY: the driver copies the arguments before it returns.
        Event::of(&[], |_, _, event| unsafe {
            call!(clEnqueueNativeKernel(
                self.handle,
                Some(run::<T, F>),
                arguments.cast(),
                size_of::<NativeArguments>(),
                1,
                &buffer.handle,
                [(&raw const (*arguments).buffer).cast()].as_mut_ptr(),
                0,
                null(),
                event
            ))
        })
    }
}
