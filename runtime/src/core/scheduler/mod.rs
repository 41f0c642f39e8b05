//! Runs the commands of one context, from all its queues.
//!
//! Whichever thread changes something does the work that follows from it. Each device also has a
//! thread of its own, which submits and retires the batches that nobody is waiting for.

mod command;
mod engine;
mod host;
mod poller;
mod state;
mod watchdog;

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use cruller_gen::batch::Workspace;
use opencl_sys::cl_int;

pub use command::{Command, Work};

use super::context::{Context, Notify};
use super::event::{self, Event};
use super::spawn;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::Ref;
use engine::{Claim, Engine, Watch};
use host::NativeThread;
use poller::Poller;
use state::State;
use watchdog::Watchdog;

/// With more commands than this waiting for a busy GPU, enqueuing slows to the GPU's pace.
const MAX_UNFINISHED: usize = 1 << 14;

/// What EIO means when a context is made (`i915_gem_context_create_ioctl`).
const NO_MORE_CONTEXTS: &str = "i915 gives this process no more contexts: it has hung the GPU too \
                                often, or the GPU could not be reset";

type Locked<'a> = MutexGuard<'a, State>;

pub struct Scheduler {
    state: Mutex<State>,
    /// Wakes threads that wait for events.
    progress: Condvar,
    /// Wakes the engines' threads.
    alarm: Condvar,
    poller: Poller,
    /// One for each engine, whose launches take turns with it.
    pub workspaces: Vec<Mutex<Workspace>>,
    pub native_thread: NativeThread,
    notify: Option<Notify>,
}

impl Scheduler {
    pub fn start(devices: &[Ref<Device>], notify: Option<Notify>) -> io::Result<Arc<Self>> {
        let explain = |error: &io::Error| {
            if let (Some(notify), Some(libc::EIO)) = (&notify, error.raw_os_error()) {
                notify(NO_MORE_CONTEXTS);
            }
        };
        let engines = devices.iter().map(|device| Engine::new(&device.gpu).inspect_err(explain));
        let engines = engines.collect::<io::Result<_>>()?;
        let scheduler = Arc::new(Self {
            state: State::new(engines).into(),
            progress: Condvar::new(),
            alarm: Condvar::new(),
            poller: Poller::default(),
            workspaces: devices.iter().map(|_| Mutex::default()).collect(),
            native_thread: NativeThread::default(),
            notify,
        });
        for engine in 0..devices.len() {
            let shared = scheduler.clone();
            spawn::thread(move || shared.watch(engine)).inspect_err(|_| scheduler.close())?;
        }
        Ok(scheduler)
    }

    pub fn belong_to(&self, context: &Ref<Context>) {
        lock(&self.state).context = Arc::downgrade(context);
    }

    /// Lets the threads end. Every command holds its context, so none is left by now.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.alarm.notify_all();
    }

    pub fn tell(&self, message: &str) {
        if let Some(notify) = &self.notify {
            notify(message);
        }
    }

    pub fn check_alive(&self) -> Result<()> {
        require(!lock(&self.state).is_lost, Error::OutOfResources)
    }

    /// Takes a new command, and returns once it has ended if the call is `blocking`.
    pub fn run(&self, command: Command, blocking: bool) {
        let _watchdog = Watchdog(self);
        let event = blocking.then(|| command.event.clone());
        if blocking {
            // The command can then run on this thread.
            self.wait(&command.dependencies);
        }
        let mut state = lock(&self.state);
        let bottleneck = state.engines[command.engine]
            .bottleneck()
            .filter(|_| state.unfinished > MAX_UNFINISHED);
        state.add(command);
        self.conclude(state);
        if let Some(fence) = bottleneck {
            // Whoever retires the batch reports any failure.
            let _ = fence.wait();
        }
        self.wait(event.as_slice());
    }

    pub fn flush(&self) {
        let _watchdog = Watchdog(self);
        let mut state = lock(&self.state);
        state.submit_all();
        self.conclude(state);
    }

    pub fn finish_user_event(&self, event: &Ref<Event>, status: cl_int) -> Result<()> {
        let _watchdog = Watchdog(self);
        let mut state = lock(&self.state);
        require(!event.has_ended(), Error::InvalidOperation)?;
        state.end(event.clone(), status);
        self.conclude(state);
        Ok(())
    }

    fn end(&self, event: Ref<Event>, status: cl_int) {
        let mut state = lock(&self.state);
        state.end(event, status);
        self.conclude(state);
    }

    /// Returns once the events have ended, well or badly, or the scheduler has broken down.
    pub fn wait(&self, events: &[Ref<Event>]) {
        let _watchdog = Watchdog(self);
        for event in events {
            while !event.has_ended() {
                let mut state = lock(&self.state);
                if event.has_ended() || state.is_broken {
                    break;
                }
                let has_open_batch = state.engines.iter().any(|engine| engine.deadline().is_some());
                state.submit_all();
                // Waiting for the GPU here saves being woken by another thread, which a callback may
                // be holding up. That goes for a command that has no room in a batch yet, too.
                let own = event.queue.as_ref().map(|queue| queue.engine);
                let crowded = own.filter(|&engine| !state.engines[engine].backlog.is_empty());
                if let Some(engine) = event.engine().or(crowded)
                    && let Some(claim) = state.engines[engine].claim()
                {
                    self.retire(state, engine, claim, Some(&self.poller));
                } else if has_open_batch {
                    self.conclude(state);
                } else {
                    state.sleepers += 1;
                    self.progress.wait(state).unwrap_or_else(PoisonError::into_inner).sleepers -= 1;
                }
            }
        }
    }

    /// The life of an engine's thread.
    fn watch(&self, index: usize) {
        let _watchdog = Watchdog(self);
        loop {
            let mut state = lock(&self.state);
            if state.is_closed {
                return;
            }
            let engine = &mut state.engines[index];
            if engine.deadline().is_some_and(|deadline| deadline <= Instant::now()) {
                state.submit(index);
                self.conclude(state);
            } else if let Some(claim) = engine.claim() {
                self.retire(state, index, claim, None);
            } else {
                let sleep = engine.start_sleep();
                let woken = self.alarm.wait_timeout(state, sleep);
                woken.unwrap_or_else(PoisonError::into_inner).0.engines[index].watch = Watch::Awake;
            }
        }
    }

    /// Waits for a claimed batch, and ends its commands.
    fn retire(&self, mut state: Locked, engine: usize, claim: Claim, poller: Option<&Poller>) {
        self.signal(&mut state);
        drop(state);
        let mut messages = Vec::new();
        let wait = claim.wait(poller, &mut messages);
        let mut state = lock(&self.state);
        state.chores.messages.append(&mut messages);
        state.retire(engine, wait);
        self.conclude(state);
    }

    /// Wakes the threads that have something to do.
    fn signal(&self, state: &mut State) {
        if state.sleepers > 0 {
            self.progress.notify_all();
        }
        for engine in &mut state.engines {
            let must_wake = match engine.watch {
                Watch::Awake => false,
                Watch::UntilDeadline => engine.needs_claim(),
                Watch::Asleep => engine.needs_claim() || engine.deadline().is_some(),
            };
            if must_wake {
                engine.watch = Watch::Awake;
                self.alarm.notify_all();
            }
        }
    }

    /// Follows up a change of state, releases the lock and does the chores.
    fn conclude<'a>(&'a self, mut state: Locked<'a>) {
        let mut host = VecDeque::new();
        loop {
            state.settle();
            self.signal(&mut state);
            let chores = std::mem::take(&mut state.chores);
            // Its destructors must wait, since they may free what its callback uses.
            let context = (!chores.messages.is_empty()).then(|| state.context.upgrade());
            drop(state);
            chores.messages.iter().for_each(|message| self.tell(message));
            drop(context);
            event::call_back(chores.callbacks);
            drop((chores.spent_commands, chores.spent_events));
            for command in chores.host {
                match command.work {
                    Work::Native(_) if command.failure.is_none() => {
                        self.native_thread.send(command)
                    }
                    Work::Waiting(_) => host.extend(host::run_on_new_thread(command)),
                    _ => host.push_back(command),
                }
            }
            let Some(command) = host.pop_front() else { return };
            let (event, status) = host::run(command);
            state = lock(&self.state);
            state.end(event, status);
        }
    }
}
