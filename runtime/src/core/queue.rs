//! Command queues. A queue only decides what each command waits for; the scheduler does the rest.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;

use super::context::Context;
use super::event::Event;
use super::scheduler::{Command, Work};
use super::sharing::{ACQUISITIONS, RELEASES};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::{Kind, Object, Ref};

pub struct Queue {
    pub context: Ref<Context>,
    /// The index of the device in the context.
    pub engine: usize,
    flags: AtomicU64,
    /// The size that was asked for, if it is on the device.
    pub bytes: Option<u32>,
    pub properties: Vec<cl_queue_properties>,
    history: Mutex<History>,
}

/// Earlier commands that may not have ended. The scheduler keeps those alive.
#[derive(Default)]
struct History {
    /// What every new command follows. In an in-order queue each command is a barrier.
    barrier: Weak<Object<Event>>,
    since_barrier: Vec<Weak<Object<Event>>>,
}

impl History {
    fn all(&self) -> impl Iterator<Item = Ref<Event>> {
        self.since_barrier.iter().chain([&self.barrier]).filter_map(Weak::upgrade)
    }

    /// Adds a command, and gives the earlier ones that it must follow.
    fn add(&mut self, event: &Ref<Event>, follows_all: bool, is_barrier: bool) -> Vec<Ref<Event>> {
        let earlier =
            if follows_all { self.all().collect() } else { Vec::from_iter(self.barrier.upgrade()) };
        if follows_all {
            self.since_barrier.clear();
        }
        if is_barrier {
            self.barrier = Arc::downgrade(event);
        } else {
            if self.since_barrier.len() == self.since_barrier.capacity() {
                self.since_barrier.retain(|event| event.strong_count() > 0);
                self.since_barrier.reserve(self.since_barrier.len());
            }
            self.since_barrier.push(Arc::downgrade(event));
        }
        earlier
    }
}

impl Kind for Queue {
    const INVALID: Error = Error::InvalidCommandQueue;
}

impl Queue {
    pub fn create(
        context: Ref<Context>,
        engine: usize,
        flags: cl_command_queue_properties,
        bytes: Option<u32>,
        properties: &[cl_queue_properties],
    ) -> Ref<Self> {
        let (flags, properties) = (flags.into(), properties.to_vec());
        Object::new(Self { context, engine, flags, bytes, properties, history: Mutex::default() })
    }

    pub fn flags(&self) -> cl_command_queue_properties {
        self.flags.load(Ordering::Relaxed)
    }

    /// Sets or clears flags for later commands, and gives those from before. A change of order
    /// waits for the earlier commands, as OpenCL 1.0 says.
    pub fn change_flags(
        &self,
        flags: cl_command_queue_properties,
        enable: bool,
    ) -> Result<cl_command_queue_properties> {
        let changed = |old| if enable { old | flags } else { old & !flags };
        let old = self.flags.update(Ordering::Relaxed, Ordering::Relaxed, changed);
        if (old ^ changed(old)) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.finish()?;
        }
        Ok(old)
    }

    /// Such a queue takes commands only from kernels.
    pub fn is_on_device(&self) -> bool {
        self.flags() & CL_QUEUE_ON_DEVICE != 0
    }

    pub fn device(&self) -> &Ref<Device> {
        &self.context.devices[self.engine]
    }

    pub fn finish(&self) -> Result<()> {
        let events: Vec<_> = lock(&self.history).all().collect();
        self.context.scheduler.wait(&events);
        self.context.scheduler.check_alive()
    }
}

impl Object<Queue> {
    pub fn make_default(self: &Ref<Queue>) {
        lock(&self.context.default_queues)[self.engine] = Arc::downgrade(self);
    }

    pub fn enqueue(
        self: &Ref<Queue>,
        command: cl_command_type,
        work: Work,
        wait_list: Vec<Ref<Event>>,
        blocking: bool,
    ) -> Result<Ref<Event>> {
        require(!self.is_on_device(), Error::InvalidCommandQueue)?;
        let scheduler = &self.context.scheduler;
        scheduler.check_alive()?;
        if let Work::Native(_) = work {
            scheduler.native_thread.start()?;
        }
        let event = Event::queued(self, command);
        let in_order = self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let only_orders = matches!(command, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        let follows_all =
            in_order || only_orders && wait_list.is_empty() || RELEASES.contains(&command);
        let is_barrier =
            in_order || command == CL_COMMAND_BARRIER || ACQUISITIONS.contains(&command);
        let earlier = lock(&self.history).add(&event, follows_all, is_barrier);

        scheduler.run(Command::new(event.clone(), self.engine, work, wait_list, earlier), blocking);
        if blocking {
            scheduler.check_alive()?;
            require(event.status() == CL_COMPLETE, Error::WaitListFailed)?;
        }
        Ok(event)
    }
}
