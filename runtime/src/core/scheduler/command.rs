//! A command that has yet to start, and what holds it back.

use cruller_gen::batch::Launch;
use opencl_sys::CL_COMPLETE;

use crate::core::event::Event;
use crate::core::memory::Held;
use crate::error::{Error, Result};
use crate::object::Ref;

pub type Job = Box<dyn FnOnce(&Event) -> Result<()> + Send>;

pub enum Work {
    /// A command that only takes its place in the order.
    Nothing,
    /// Work for the CPU, done once all that it waits for has ended.
    Host(Job),
    /// The same for work that may take any time: a function of the application's, or a kernel that
    /// enqueues others.
    Native(Job),
    /// A wait for another driver, which must hold up nothing else.
    Waiting(Job),
    /// Kernels, and the buffers that must outlive them.
    Launches(Vec<Launch>, Vec<Held>),
}

impl Work {
    pub fn on_host(work: impl FnOnce() + Send + 'static) -> Self {
        Self::Host(Box::new(move |_| {
            work();
            Ok(())
        }))
    }
}

pub struct Command {
    pub(super) event: Ref<Event>,
    pub(super) engine: usize,
    pub(super) work: Work,
    /// The wait list, then the commands that the queue puts first. Only the former pass on failure.
    pub(super) dependencies: Vec<Ref<Event>>,
    wait_list_length: usize,
    /// How many dependencies are known to be out of the way.
    satisfied: usize,
    /// Why the work will not be done. The command still ends in its turn, since others follow it.
    pub(super) failure: Option<Error>,
    /// Whether any of the work is in a batch.
    pub(super) has_started: bool,
}

impl Command {
    pub fn new(
        event: Ref<Event>,
        engine: usize,
        work: Work,
        wait_list: Vec<Ref<Event>>,
        mut earlier: Vec<Ref<Event>>,
    ) -> Self {
        let wait_list_length = wait_list.len();
        earlier.splice(..0, wait_list);
        Self {
            event,
            engine,
            work,
            dependencies: earlier,
            wait_list_length,
            satisfied: 0,
            failure: None,
            has_started: false,
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        if self.failure.is_none() {
            (self.failure, self.satisfied) = (Some(error), 0);
        }
    }

    /// The first dependency that is in the way. An engine runs its batches in order, so work for
    /// the GPU need only wait until a dependency is in one of them.
    pub(super) fn obstacle(&mut self) -> Option<&Ref<Event>> {
        while let Some(event) = self.dependencies.get(self.satisfied) {
            let status = event.status();
            if status < CL_COMPLETE
                && self.satisfied < self.wait_list_length
                && self.failure.is_none()
            {
                self.fail(Error::WaitListFailed);
                continue;
            }
            let can_follow =
                self.failure.is_none() && matches!(self.work, Work::Nothing | Work::Launches(..));
            if status > CL_COMPLETE && !(can_follow && event.engine() == Some(self.engine)) {
                break;
            }
            self.satisfied += 1;
        }
        self.dependencies.get(self.satisfied)
    }

    /// Whether a command with no obstacle goes into a batch. One with no work does if it follows
    /// something that is still there.
    pub(super) fn is_for_gpu(&self) -> bool {
        self.failure.is_none()
            && match self.work {
                Work::Nothing => !self.dependencies.iter().all(|event| event.has_ended()),
                Work::Host(_) | Work::Native(_) | Work::Waiting(_) => false,
                Work::Launches(..) => true,
            }
    }
}
