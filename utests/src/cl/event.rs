use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver};

use opencl_sys::*;

use super::Gpu;
use crate::Outcome;

pub struct Event {
    pub(super) handle: cl_event,
}

release_with!(clReleaseEvent, Event);

// SAFETY: calls on an event are thread-safe.
unsafe impl Send for Event {}

impl Event {
    /// Calls `enqueue` with the last three arguments of a `clEnqueue*` function.
    pub fn of(
        after: &[&Event],
        enqueue: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> Outcome,
    ) -> Outcome<Self> {
        let handles: Vec<_> = after.iter().map(|event| event.handle).collect();
        let list = if handles.is_empty() { null() } else { handles.as_ptr() };
        let mut handle = null_mut();
        enqueue(handles.len() as cl_uint, list, &mut handle)?;
        Ok(Self { handle })
    }

    pub fn user(gpu: &Gpu) -> Outcome<Self> {
        // SAFETY: the context is live.
        Ok(Self { handle: unsafe { create!(clCreateUserEvent(gpu.context.handle)) }? })
    }

    pub fn set_status(&self, status: cl_int) -> Outcome {
        // SAFETY: the handle is live.
        unsafe { call!(clSetUserEventStatus(self.handle, status)) }
    }

    pub fn status(&self) -> Outcome<cl_int> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetEventInfo(self.handle, CL_EVENT_COMMAND_EXECUTION_STATUS)) }?.value()
    }

    pub fn command(&self) -> Outcome<cl_command_type> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetEventInfo(self.handle, CL_EVENT_COMMAND_TYPE)) }?.value()
    }

    pub fn time(&self, name: cl_profiling_info) -> Outcome<u64> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetEventProfilingInfo(self.handle, name)) }?.value()
    }

    pub fn wait(&self) -> Outcome {
        // SAFETY: the list holds one live event.
        unsafe { call!(clWaitForEvents(1, &self.handle)) }
    }

    /// Registers a callback for `status`, which passes on the status that it is given.
    pub fn notify(&self, status: cl_int) -> Outcome<Receiver<cl_int>> {
        let (sender, receiver) = mpsc::channel();
        // Nobody need be listening.
        self.on(status, move |status| sender.send(status).unwrap_or_default())?;
        Ok(receiver)
    }
}
