//! The batches of one device in one context, from the first command to their end.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cruller_gen::batch::{self, Batch, Ending, Launch, Printout, Settings, Slot};
use cruller_gen::gem::{self, Buffer, Gpu};
use opencl_sys::CL_SUBMITTED;

use super::command::{Command, Work};
use super::poller::Poller;
use crate::core::event::{Due, Event, Moment};
use crate::core::memory::Held;
use crate::core::printf;
use crate::object::Ref;

/// How long commands gather when nothing asks for them.
const GATHERING_TIME: Duration = Duration::from_millis(1);
/// Enough to keep the GPU busy. Further commands stay on the host.
const MAX_SUBMITTED: usize = 8;

/// A command that has work in a batch.
struct Member {
    event: Ref<Event>,
    timestamps: [Option<(Moment, Slot)>; 2],
    ends_here: bool,
}

/// A batch, and what depends on it.
struct Load {
    batch: Batch,
    members: Vec<Member>,
    memory: Vec<Held>,
    /// When it is submitted at the latest.
    deadline: Instant,
}

/// What the engine's thread is doing, so that it is woken only when it must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Awake,
    UntilDeadline,
    Asleep,
}

pub struct Engine {
    gpu: Arc<Gpu>,
    context: gem::Context,
    /// What the submitted batches leave in the context.
    settings: Settings,
    /// Whether a batch has been opened since the engine's thread last went to sleep.
    is_in_use: bool,
    open: Option<Load>,
    submitted: VecDeque<Load>,
    spare: Vec<Batch>,
    /// Commands that wait only for room in a batch.
    pub backlog: Vec<Command>,
    /// Whether a thread is waiting for the oldest batch, to retire it.
    is_claimed: bool,
    pub watch: Watch,
}

/// The duty to wait for the oldest batch and then call [`Engine::retire`].
pub struct Claim {
    ending: Ending,
    printout: Option<Printout>,
    memory: Vec<Held>,
}

impl Claim {
    /// The buffers go first, so that one released after its last command ends is freed at once.
    /// What a kernel printed is written out, and the application is told in `messages` of any loss.
    pub fn wait(self, poller: Option<&Poller>, messages: &mut Vec<String>) -> io::Result<()> {
        poller.inspect(|poller| poller.watch(|| self.ending.is_reached()));
        // The GPU may yet fetch the last commands, so the batch is not free until the kernel says so.
        let outcome = self.ending.fence().wait();
        drop(self.memory);
        if let Some(printed) = self.printout.and_then(Printout::collect) {
            printf::print(&printed);
            if printed.is_incomplete {
                messages.push("a kernel filled the printf buffer, so some output is lost".into());
            }
        }
        outcome
    }
}

impl Engine {
    pub fn new(gpu: &Arc<Gpu>) -> io::Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            context: gem::Context::new(gpu)?,
            settings: Settings::default(),
            is_in_use: false,
            open: None,
            submitted: VecDeque::new(),
            spare: Vec::new(),
            backlog: Vec::new(),
            is_claimed: false,
            watch: Watch::Awake,
        })
    }

    pub fn has_room(&self) -> bool {
        let seconds: f64 = self.submitted.iter().map(|load| load.batch.seconds()).sum();
        self.submitted.len() < MAX_SUBMITTED && seconds < batch::QUEUED_SECONDS
    }

    pub fn is_busy(&self) -> bool {
        self.open.is_some() || !self.submitted.is_empty()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.open.as_ref().map(|load| load.deadline)
    }

    /// Notes that the engine's thread goes to sleep, and says for how long. While batches keep
    /// coming it wakes by itself before any of them is due, so that no enqueue pays for waking it.
    pub fn start_sleep(&mut self) -> Duration {
        let left = self.deadline().map(|end| end.saturating_duration_since(Instant::now()));
        let left = left.or(std::mem::take(&mut self.is_in_use).then_some(GATHERING_TIME));
        self.watch = if left.is_some() { Watch::UntilDeadline } else { Watch::Asleep };
        left.unwrap_or(Duration::MAX)
    }

    pub fn is_open_batch_full(&self) -> bool {
        self.open.as_ref().is_some_and(|load| load.batch.is_full())
    }

    /// Puts a command, or its next part, in the open batch. Says whether that was all of it.
    pub fn record(&mut self, command: &mut Command) -> Result<bool, batch::Error> {
        let load = match &mut self.open {
            Some(load) => load,
            None => {
                let mut batch = self.spare.pop().map_or_else(|| Batch::new(&self.gpu), Ok)?;
                batch.restart(self.settings)?;
                self.is_in_use = true;
                let deadline = Instant::now() + GATHERING_TIME;
                self.open.insert(Load { batch, members: Vec::new(), memory: Vec::new(), deadline })
            }
        };
        let is_profiled = command.event.profiler().is_some();
        let timestamp = |batch: &mut Batch, moment, is_now: bool| {
            (is_profiled && is_now)
                .then(|| batch.timestamp().map(|slot| (moment, slot)))
                .transpose()
        };
        let start = timestamp(&mut load.batch, Moment::Started, !command.has_started)?;
        command.has_started = true;
        let mut ends_here = true;
        if let Work::Launches(launches, memory) = &mut command.work {
            load.memory.extend(memory.iter().cloned());
            if let Some(launch) = launches.iter_mut().find(|launch| !launch.is_recorded()) {
                load.batch.add_in_time(launch)?;
            }
            ends_here = launches.iter().all(Launch::is_recorded);
        }
        let end = timestamp(&mut load.batch, Moment::Ended, ends_here)?;
        load.members.push(Member {
            event: command.event.clone(),
            timestamps: [start, end],
            ends_here,
        });
        Ok(ends_here)
    }

    /// Submits the open batch, if there is one. One that is refused still ends in its turn.
    pub fn submit(&mut self, due: &mut Vec<Due>) -> Result<(), batch::Error> {
        let Some(mut load) = self.open.take() else { return Ok(()) };
        for member in &load.members {
            member.event.stamp(Moment::Submitted);
            member.event.advance(CL_SUBMITTED, due);
        }
        let outcome = load.batch.submit(&self.context);
        self.settings = match outcome {
            Ok(()) => load.batch.settings_left(&self.context),
            Err(_) => Settings::default(),
        };
        self.submitted.push_back(load);
        outcome
    }

    pub fn has_replayed(&self) -> io::Result<bool> {
        self.context.has_replayed()
    }

    pub fn needs_claim(&self) -> bool {
        !self.is_claimed && !self.submitted.is_empty()
    }

    pub fn claim(&mut self) -> Option<Claim> {
        let load = self.submitted.front_mut().filter(|_| !self.is_claimed)?;
        self.is_claimed = true;
        Some(Claim {
            ending: load.batch.ending(),
            printout: load.batch.take_printout(),
            memory: std::mem::take(&mut load.memory),
        })
    }

    /// The oldest batch's fence, if no more batches may be submitted.
    pub fn bottleneck(&self) -> Option<Arc<Buffer>> {
        self.submitted.front().filter(|_| !self.has_room()).map(|load| load.batch.fence().clone())
    }

    /// Removes the claimed batch. Gives the commands that end with it, and whether it ran to its
    /// end.
    pub fn retire(&mut self) -> (Vec<Ref<Event>>, bool) {
        self.is_claimed = false;
        let Load { mut batch, members, .. } =
            self.submitted.pop_front().expect("a batch was claimed");
        let ran_to_end = batch.ran_to_end();
        for member in &members {
            for &(moment, slot) in member.timestamps.iter().flatten() {
                member.event.stamp_from_gpu(moment, batch.read_timestamp(slot));
            }
        }
        if ran_to_end {
            batch.learn();
            batch.clear();
            self.spare.push(batch);
        }
        let ended = members.into_iter().filter(|member| member.ends_here);
        (ended.map(|member| member.event).collect(), ran_to_end)
    }
}
