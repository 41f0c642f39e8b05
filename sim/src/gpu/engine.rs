//! An open node's queue of batches, and the host thread that runs them in order.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, Weak};
use std::time::Duration;

use cruller_gen::simulator::Fault;

use super::clock::Clock;
use super::dispatch::Dispatcher;
use super::fetch::Commands;
use super::request::Request;
use super::reset::{Client, SharedStanding};
use super::streamer::Streamer;
use super::trace::Trace;
use super::{Fence, Memory, RenderState, SyncFile};
use crate::config::{Config, count};
use crate::error::{Error, Result, notify, stop, without_unwinding};
use crate::rules::{Audit, Place, Ticket};

/// Whether a reset has failed. That stops all of a process's open nodes.
static IS_WEDGED: AtomicBool = AtomicBool::new(false);

pub struct Batch {
    pub commands: Commands,
    pub memory: Memory,
    pub state: Arc<Mutex<RenderState>>,
    pub standing: SharedStanding,
    /// It starts only when this has signalled.
    pub after: Fence,
}

#[derive(Default)]
struct Queue {
    batches: VecDeque<(Batch, Arc<Request>)>,
    submitted: Place,
    done: Ticket,
    /// Each awaits a batch that has yet to end.
    sync_files: Vec<(Ticket, Weak<SyncFile>)>,
    /// The process that has the thread. A forked child must start its own.
    runner: Option<u32>,
    /// In strict mode, the memory of the last batch, until the CPU is told that it is done.
    unsettled: Option<Memory>,
}

impl Queue {
    fn settle(&mut self, views_tell: bool) {
        let memory = self.unsettled.take().filter(|_| self.runner == Some(std::process::id()));
        if let Some(memory) = memory {
            or_stop(memory.audit(|audit| audit.settle(&memory, views_tell)));
        }
    }

    /// Whether a batch is done. If so, the CPU or another queue may now use its memory.
    fn release(&mut self, ticket: Ticket) -> bool {
        if ticket == self.done {
            self.settle(true);
        }
        self.done >= ticket
    }
}

struct Shared {
    config: Config,
    clock: Clock,
    client: Mutex<Client>,
    queue: Mutex<Queue>,
    on_submit: Condvar,
    on_done: Condvar,
}

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Engine {
    pub fn new(config: Config) -> Self {
        let clock = Clock::new(&config);
        let (client, queue, on_submit, on_done) = Default::default();
        Self(Arc::new(Shared { config, clock, client, queue, on_submit, on_done }))
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    pub fn takes_new_contexts(&self) -> bool {
        !IS_WEDGED.load(Relaxed) && !self.0.client.lock().unwrap().is_banned()
    }

    pub fn takes_work_from(&self, context: &SharedStanding) -> bool {
        may_run(context)
    }

    pub fn submit(&self, batch: Batch) -> io::Result<Fence> {
        let mut queue = self.0.queue.lock().unwrap();
        queue.settle(true);
        let process = Some(std::process::id());
        if queue.runner != process {
            let shared = self.0.clone();
            let thread = std::thread::Builder::new().name("cruller-sim".into());
            thread.spawn(move || without_unwinding(|| shared.run()))?;
            queue.runner = process;
        }
        let is_idle = queue.done == queue.submitted.ticket && batch.after.status() != 0;
        let awaited = batch.after.requests().map(|request| &request.place);
        queue.submitted = queue.submitted.next(awaited, self.0.config.strict);
        let (memory, place) = (&batch.memory, &queue.submitted);
        or_stop(memory.audit(|audit| audit.start_watching(memory, place, is_idle)));
        self.0.clock.follow_the_host();
        let request = Arc::new(Request::new(self.clone(), place.clone()));
        queue.batches.push_back((batch, request.clone()));
        // A thread that wakes to a held lock costs two more switches.
        drop(queue);
        self.0.on_submit.notify_one();
        Ok(request.into())
    }

    /// The CPU's wait.
    pub(super) fn wait(&self, request: &Request, timeout: Duration) -> bool {
        let is_done = self.0.wait(request.ticket(), timeout);
        if is_done {
            request.place.tell_the_cpu();
        }
        is_done
    }

    /// Has the sync file updated when the batch ends, unless it has ended already.
    pub(super) fn notify(&self, request: &Request, sync_file: &Arc<SyncFile>) {
        let mut queue = self.0.queue.lock().unwrap();
        if !queue.release(request.ticket()) {
            queue.sync_files.retain(|(_, other)| other.strong_count() != 0);
            queue.sync_files.push((request.ticket(), Arc::downgrade(sync_file)));
        }
    }
}

fn may_run(context: &SharedStanding) -> bool {
    !IS_WEDGED.load(Relaxed) && !context.lock().unwrap().is_banned
}

fn or_stop(outcome: Result<()>) {
    if let Err(error) = outcome {
        stop(&error);
    }
}

impl Shared {
    fn wait(&self, ticket: Ticket, timeout: Duration) -> bool {
        let queue = self.queue.lock().unwrap();
        let waited = self.on_done.wait_timeout_while(queue, timeout, |queue| queue.done < ticket);
        waited.unwrap().0.release(ticket)
    }

    fn run(&self) {
        leave_the_application_behind();
        let mut dispatcher = Dispatcher::new(&self.config, &self.clock);
        let mut trace = Trace::new(&self.config);
        loop {
            let queue = self.queue.lock().unwrap();
            let queue = self.on_submit.wait_while(queue, |queue| queue.batches.is_empty());
            let (batch, request) = queue.unwrap().batches.pop_front().expect("it is not empty");
            for other in batch.after.requests().filter(|other| other.engine != request.engine) {
                other.engine.0.wait(other.ticket(), Duration::MAX);
            }
            let errno = match self.execute(&batch, &mut dispatcher, trace.as_mut()) {
                Ok(errno) => errno,
                Err(error) if error.is_hang() => {
                    self.reset(&batch, &error);
                    Some(libc::EIO)
                }
                Err(error) => stop(&error),
            };
            self.retire(batch, &request, errno);
        }
    }

    /// Gives the error that the batch's fence is to carry.
    fn execute(
        &self,
        batch: &Batch,
        dispatcher: &mut Dispatcher,
        mut trace: Option<&mut Trace>,
    ) -> Result<Option<c_int>> {
        static BATCHES: AtomicU32 = AtomicU32::new(0);
        let number = count(&BATCHES);
        if self.config.injects(Fault::Wedge(number)) {
            IS_WEDGED.store(true, Relaxed);
        }
        if self.config.injects(Fault::Freeze(number)) {
            std::thread::sleep(Duration::MAX);
        }
        if !may_run(&batch.standing) {
            return Ok(Some(libc::EIO));
        }
        self.clock.start_batch();
        if let Some(trace) = &mut trace {
            trace.batch(number.get(), &batch.memory)?;
        }
        if self.config.injects(Fault::Hang(number)) {
            self.clock.count_cycles(self.clock.cycle_limit());
            return Err(Error::Hang(format!("batch {number} makes no progress")));
        }
        dispatcher.switch_to(&batch.state);
        let state = &mut batch.state.lock().unwrap();
        // i915 replays a request that was not to blame (`intel_ring_submission.c`, `reset_rewind`).
        let is_replayed = self.config.injects(Fault::Reset(number));
        if is_replayed {
            Streamer::new(dispatcher, &batch.memory, state).run(&batch.commands, None)?;
            batch.memory.tell_audit(Audit::abandon);
            batch.standing.lock().unwrap().innocent += 1;
        }
        Streamer::new(dispatcher, &batch.memory, state).run(&batch.commands, trace)?;
        Ok(is_replayed.then_some(libc::EAGAIN))
    }

    /// The rest of the batch is skipped, and its context goes on from the default state, if at all.
    fn reset(&self, batch: &Batch, hang: &Error) {
        *batch.state.lock().unwrap() = RenderState::default();
        batch.memory.tell_audit(Audit::abandon);
        let standing = &mut batch.standing.lock().unwrap();
        self.client.lock().unwrap().blame(standing, self.clock.now());
        let fate = if standing.is_banned { "is banned" } else { "goes on" };
        notify(format_args!("{hang}; the engine is reset, and the context {fate}"));
    }

    fn retire(&self, Batch { memory, .. }: Batch, request: &Request, errno: Option<c_int>) {
        let mut queue = self.queue.lock().unwrap();
        if self.config.strict {
            memory.tell_audit(|audit| {
                for (later, _) in &queue.batches {
                    later.memory.tell_audit(|later| later.follow(audit));
                }
            });
            queue.unsettled = Some(memory);
            // The next batch will change memory, and its submission has reset the views.
            if !queue.batches.is_empty() {
                queue.settle(false);
            }
        }
        let awaiting = queue.sync_files.extract_if(.., |(ticket, _)| *ticket == request.ticket());
        let sync_files: Vec<_> =
            awaiting.filter_map(|(_, sync_file)| sync_file.upgrade()).collect();
        if !sync_files.is_empty() {
            // The CPU may wait for one unseen.
            queue.settle(true);
        }
        request.end(errno);
        sync_files.iter().for_each(|sync_file| sync_file.update());
        queue.done = request.ticket();
        drop(queue);
        self.on_done.notify_all();
    }
}

/// A GPU takes none of the application's signals and shares none of its floating-point modes.
fn leave_the_application_behind() {
    unsafe extern "C" {
        fn fesetenv(environment: isize) -> libc::c_int;
    }
    const FE_DFL_ENV: isize = -1;
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the set is filled before it is read, and Rust expects the default environment.
    unsafe {
        libc::sigfillset(signals.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
        fesetenv(FE_DFL_ENV);
    }
}
