//! Events: how far a command has come, and who is to be told.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use opencl_sys::*;

use super::context::Context;
use super::queue::Queue;
use crate::device::Device;
use crate::error::Error;
use crate::lock;
use crate::object::{Kind, Object, Ref};

pub struct Callback {
    /// The status that it waits for.
    pub status: cl_int,
    pub call: Box<dyn FnOnce(*mut c_void, cl_int) + Send>,
}

/// A callback whose time has come. It runs with no lock held, since it may call the API.
pub struct Due {
    event: Ref<Event>,
    callback: Callback,
    reached: cl_int,
}

impl Due {
    fn run(self) {
        let status = if self.reached < CL_COMPLETE { self.reached } else { self.callback.status };
        (self.callback.call)(self.event.handle(), status);
    }
}

/// Runs callbacks in order. Those that become due within one run after it returns, so that a chain
/// of callbacks, each setting off the next, does not deepen the stack.
pub fn call_back(due: Vec<Due>) {
    thread_local! {
        /// Present while this thread is running callbacks. Having no destructor, it still works in
        /// the application's exit handlers.
        static WAITING: RefCell<ManuallyDrop<Option<VecDeque<Due>>>> =
            const { RefCell::new(ManuallyDrop::new(None)) };
    }

    if due.is_empty() {
        return;
    }
    let is_nested = WAITING.with_borrow_mut(|waiting| {
        let is_nested = waiting.is_some();
        waiting.get_or_insert_default().extend(due);
        is_nested
    });
    if !is_nested {
        while let Some(next) = WAITING.with_borrow_mut(|waiting| waiting.as_mut()?.pop_front()) {
            next.run();
        }
        WAITING.with_borrow_mut(|waiting| **waiting = None);
    }
}

#[derive(Clone, Copy)]
pub enum Moment {
    Queued,
    Submitted,
    Started,
    Ended,
    /// All that a kernel enqueued has ended too.
    Completed,
}

pub struct Event {
    pub context: Ref<Context>,
    /// A user event has none, nor has a GL fence's.
    pub queue: Option<Ref<Queue>>,
    pub command: cl_command_type,
    is_profiled: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Falls from CL_QUEUED to CL_COMPLETE, or below that on failure.
    status: cl_int,
    /// The engine that has the whole command in its batches.
    engine: Option<usize>,
    callbacks: Vec<Callback>,
    times: [Option<u64>; 5],
}

impl Kind for Event {
    const INVALID: Error = Error::InvalidEvent;
}

impl Event {
    pub fn user(context: Ref<Context>) -> Ref<Self> {
        Self::without_queue(context, CL_COMMAND_USER, CL_SUBMITTED)
    }

    pub fn without_queue(
        context: Ref<Context>,
        command: cl_command_type,
        status: cl_int,
    ) -> Ref<Self> {
        let state = State { status, ..State::default() }.into();
        Object::new(Self { context, queue: None, command, is_profiled: false, state })
    }

    pub fn queued(queue: &Ref<Queue>, command: cl_command_type) -> Ref<Self> {
        Self::of(queue, command, queue.flags() & CL_QUEUE_PROFILING_ENABLE != 0)
    }

    pub fn of(queue: &Ref<Queue>, command: cl_command_type, is_profiled: bool) -> Ref<Self> {
        let state = State { status: CL_QUEUED, ..State::default() }.into();
        let context = queue.context.clone();
        let event = Self { context, queue: Some(queue.clone()), command, is_profiled, state };
        event.stamp(Moment::Queued);
        Object::new(event)
    }

    pub fn status(&self) -> cl_int {
        lock(&self.state).status
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub fn engine(&self) -> Option<usize> {
        lock(&self.state).engine
    }

    pub fn set_engine(&self, engine: usize) {
        lock(&self.state).engine = Some(engine);
    }

    /// Starts the command on its way, because someone is watching it.
    pub fn flush(&self) {
        if self.status() == CL_QUEUED {
            self.context.scheduler.flush();
        }
    }

    /// The device whose clock times the command, if it is profiled.
    pub fn profiler(&self) -> Option<&Ref<Device>> {
        self.queue.as_ref().filter(|_| self.is_profiled).map(|queue| queue.device())
    }

    /// Notes that a moment is now, unless it has already come.
    pub fn stamp(&self, moment: Moment) {
        if let Some(device) = self.profiler() {
            let time = &mut lock(&self.state).times[moment as usize];
            *time = time.or_else(|| device.clock.now());
        }
    }

    /// Notes a moment from a timestamp that the GPU wrote.
    pub fn stamp_from_gpu(&self, moment: Moment, timestamp: u32) {
        let time = self.profiler().and_then(|device| device.clock.time_of(timestamp));
        lock(&self.state).times[moment as usize] = time;
    }

    pub fn time(&self, moment: Moment) -> Option<u64> {
        let state = lock(&self.state);
        let ended =
            state.times[Moment::Ended as usize].filter(|_| matches!(moment, Moment::Completed));
        state.times[moment as usize].or(ended).filter(|_| state.status == CL_COMPLETE)
    }
}

impl Object<Event> {
    /// Moves the status on, never back, and adds the callbacks that this releases to `due`.
    pub fn advance(self: &Ref<Event>, status: cl_int, due: &mut Vec<Due>) {
        let mut state = lock(&self.state);
        state.status = state.status.min(status);
        let released = state.callbacks.extract_if(.., |callback| status <= callback.status);
        due.extend(released.map(|callback| Due { event: self.clone(), callback, reached: status }));
    }

    pub fn add_callback(self: &Ref<Event>, callback: Callback) {
        let mut state = lock(&self.state);
        let reached = state.status;
        if reached <= callback.status {
            drop(state);
            call_back(vec![Due { event: self.clone(), callback, reached }]);
        } else {
            // Those for earlier statuses are called first.
            let place = state.callbacks.partition_point(|other| other.status >= callback.status);
            state.callbacks.insert(place, callback);
        }
    }
}
