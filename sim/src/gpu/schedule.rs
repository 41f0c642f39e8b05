//! Sharing a walker's seats among the host's cores, and noticing that it will never end.

use std::collections::VecDeque;
use std::sync::{Mutex, mpsc};
use std::thread;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use super::dispatch::Dispatch;
use super::group::Seat;
use crate::error::{Error, Result};
use crate::eu::{Counts, Thread};
use crate::timing::{self, Load, Recorder};

/// The instructions that a seat runs before the next has its go, so that a group which waits for
/// another lets it run. A walker with fewer in all is not worth a second host thread.
const SLICE: u64 = 1 << 15;
/// After this many instructions in which no thread ended, one thread is hastened: it alone need
/// be run up to the time-out to show that the walker hangs.
const PATIENCE: u64 = 1 << 26;
/// How much more the hastened seat runs than all the others together.
const HASTE: u64 = 8;
/// How many groups' traces may wait for the replay before their seats must.
const BACKLOG: usize = 64;

pub struct Executed {
    pub counts: Counts,
    /// Modelled with `--stats`, and otherwise estimated.
    pub cycles: u64,
}

/// What seats are made from. It lasts from walker to walker.
pub struct Resources {
    threads: Vec<Box<Thread>>,
    local_memory: Vec<u8>,
    host_cores: usize,
}

impl Resources {
    pub fn new() -> Self {
        let host_cores = thread::available_parallelism().map_or(1, usize::from);
        Self { threads: Vec::new(), local_memory: Vec::new(), host_cores }
    }

    pub fn clear_local_memory(&mut self) {
        self.local_memory.clear();
    }

    /// Runs a walker and times it.
    pub fn run(&mut self, dispatch: &Dispatch) -> Result<Executed> {
        if dispatch.config.stats_file.is_none() {
            return self.run_seats(dispatch, || None);
        }
        let (sender, traces) = mpsc::sync_channel(BACKLOG);
        let (parameters, program, launch) =
            (dispatch.parameters, &dispatch.program, dispatch.launch());
        thread::scope(|scope| {
            let replay =
                scope.spawn(|| timing::replay(parameters, program, &launch, traces.into_iter()));
            let recorder = move || Some(Recorder::new(sender.clone()));
            let Executed { counts, .. } = self.run_seats(dispatch, recorder)?;
            let cycles = replay.join().map_err(|_| Error::Panic)?.cycles(counts.instructions);
            check_time(dispatch, cycles)?;
            Ok(Executed { counts, cycles })
        })
    }

    fn run_seats(
        &mut self,
        dispatch: &Dispatch,
        recorder: impl Fn() -> Option<Recorder>,
    ) -> Result<Executed> {
        let count = dispatch.groups.min(dispatch.seats.into()) as usize;
        let (size, bytes) = (dispatch.group_threads as usize, dispatch.local_bytes as usize);
        self.threads.resize_with(self.threads.len().max(count * size), Thread::new);
        self.local_memory.resize(self.local_memory.len().max(count * bytes), 0);
        let mut local_memory = &mut self.local_memory[..];
        let mut seats = Vec::with_capacity(count);
        for (index, threads) in (0..count as u64).zip(self.threads.chunks_mut(size)) {
            let share = local_memory.split_off_mut(..bytes).expect("there is one for each seat");
            seats.push(Seat::new(dispatch, index, threads, share, recorder()));
        }
        let cycles = share_out(dispatch, &mut seats, self.host_cores)?;
        let counts = Counts {
            instructions: seats.iter().map(|seat| seat.executed.instructions).sum(),
            sends: seats.iter().map(|seat| seat.executed.sends).sum(),
        };
        Ok(Executed { counts, cycles })
    }
}

fn check_time(dispatch: &Dispatch, cycles: u64) -> Result<u64> {
    match cycles <= dispatch.cycle_limit {
        true => Ok(cycles),
        false => Err(Error::Hang("the kernel outlasts i915's time-out".into())),
    }
}

struct Queue<'s, 'a> {
    waiting: VecDeque<(usize, &'s mut Seat<'a>)>,
    instructions: u64,
    since_a_thread_ended: u64,
    hastened: Option<usize>,
    load: Load,
    longest_thread: u64,
    object_bytes: u64,
    /// The estimated cycles so far.
    outcome: Result<u64>,
}

/// Runs every seat to its end, on up to `cores` host threads. Returns the estimated cycles.
fn share_out(dispatch: &Dispatch, seats: &mut [Seat], cores: usize) -> Result<u64> {
    let helpers = cores.min(seats.len()).saturating_sub(1);
    let mut waiting: Vec<_> = seats.iter_mut().enumerate().collect();
    waiting.shuffle(&mut SmallRng::seed_from_u64(dispatch.seed));
    let queue = Mutex::new(Queue {
        waiting: waiting.into(),
        instructions: 0,
        since_a_thread_ended: 0,
        hastened: None,
        load: Load::default(),
        longest_thread: 0,
        object_bytes: dispatch.memory.listed_bytes(),
        outcome: Ok(0),
    });
    if work(dispatch, &queue, SLICE) {
        thread::scope(|scope| {
            for _ in 0..helpers {
                // It inherits this thread's signal mask and floating-point modes. If the host has
                // no thread to give, the others do its share.
                let builder = thread::Builder::new().name("cruller-sim".into());
                let _ = builder.spawn_scoped(scope, || work(dispatch, &queue, u64::MAX));
            }
            work(dispatch, &queue, u64::MAX);
        });
    }
    queue.into_inner().unwrap().outcome
}

/// Runs seats until the walker has executed `until` instructions. Returns whether any are left.
fn work(dispatch: &Dispatch, shared: &Mutex<Queue>, until: u64) -> bool {
    let mut queue = shared.lock().unwrap();
    while queue.outcome.is_ok() {
        if queue.instructions >= until {
            return !queue.waiting.is_empty();
        }
        let Some((index, seat)) = queue.waiting.pop_front() else { break };
        let haste =
            queue.since_a_thread_ended > PATIENCE && *queue.hastened.get_or_insert(index) == index;
        let budget = if haste { SLICE * HASTE * u64::from(dispatch.seats) } else { SLICE };
        drop(queue);
        let slice = seat.run(budget, haste);
        queue = shared.lock().unwrap();
        let outcome = slice.and_then(|slice| {
            queue.instructions += slice.instructions;
            queue.since_a_thread_ended += slice.instructions;
            if slice.ended_a_thread {
                (queue.since_a_thread_ended, queue.hastened) = (0, None);
            }
            queue.load += &slice.load;
            queue.longest_thread = queue.longest_thread.max(slice.longest_thread);
            let Queue { load, longest_thread, object_bytes, .. } = *queue;
            let launch = dispatch.launch();
            check_time(
                dispatch,
                load.estimate(dispatch.parameters, &launch, longest_thread, object_bytes),
            )
        });
        if queue.outcome.is_ok() {
            queue.outcome = outcome;
        }
        if !seat.is_done() {
            queue.waiting.push_back((index, seat));
        }
    }
    false
}
