//! An execution unit in the replay: threads that issue in order, and the pipes that they share.

use super::cost::{Cost, Kind, Pipe, Scoreboard};
use super::trace::{Trace, Visit};

/// A thread that cannot go on until something else happens.
pub const NEVER: u64 = u64::MAX;

/// A thread, and how far it is through its trace.
pub struct Player {
    /// Its index among the replay's running groups.
    pub group: usize,
    pub scoreboard: Scoreboard,
    trace: Trace,
    pub next: usize,
    jumps: usize,
    visits: usize,
    lines: usize,
    /// When it can issue again, whatever its operands.
    pub free: u64,
    /// When all its messages so far are complete.
    pub settled: u64,
    /// How many barriers it has arrived at.
    pub barriers: u64,
    start: u64,
    pub issued: u64,
}

impl Player {
    pub fn new(group: usize, trace: Trace, start: u64) -> Box<Self> {
        Box::new(Self {
            group,
            scoreboard: Scoreboard::new(),
            trace,
            next: 0,
            jumps: 0,
            visits: 0,
            lines: 0,
            free: start,
            settled: 0,
            barriers: 0,
            start,
            issued: 0,
        })
    }

    /// When it ends, if what its trace had no room for runs at the same pace.
    pub fn projected_end(&self) -> u64 {
        let whole = u128::from(self.free - self.start) * u128::from(self.trace.instructions);
        self.start + (whole / u128::from(self.issued)) as u64
    }

    /// When its operands let the next instruction issue.
    #[inline]
    pub fn ready(&self, cost: &Cost) -> u64 {
        self.scoreboard.ready(cost, || self.trace.visits[self.visits].lengths).max(self.free)
    }

    /// The message of the send that is issuing, and the lines that it touches.
    pub fn take_visit(&mut self) -> (Visit, &[u64]) {
        let (visit, first) = (self.trace.visits[self.visits], self.lines);
        self.visits += 1;
        self.lines += usize::from(visit.lines);
        (visit, &self.trace.lines[first..self.lines])
    }

    /// Goes on to the next instruction. Returns false if the trace was cut here.
    #[inline]
    pub fn advance(&mut self) -> bool {
        match self.trace.jumps.get_mut(self.jumps) {
            Some(jump) if jump.from as usize == self.next => {
                self.next = jump.to as usize;
                jump.count -= 1;
                self.jumps += usize::from(jump.count == 0);
                !self.trace.is_cut || self.jumps < self.trace.jumps.len()
            }
            _ => {
                self.next += 1;
                true
            }
        }
    }
}

/// What the arbiter knows of a thread's next instruction.
#[derive(Clone, Copy)]
pub struct Bid {
    pub ready: u64,
    pub pipe: Pipe,
    /// Whether it concerns anything outside the unit.
    pub is_outward: bool,
}

impl Bid {
    pub fn new(cost: &Cost, ready: u64) -> Self {
        Self { ready, pipe: cost.pipe, is_outward: matches!(cost.kind, Kind::Send { .. }) }
    }
}

#[derive(Default)]
pub struct Unit {
    pub threads: Vec<(Bid, Box<Player>)>,
    /// When each [`Pipe`] is free.
    pipes: [u64; 5],
}

impl Unit {
    /// When the next instruction issues, and whose it is. The thread that has been ready for
    /// longest wins a tie, so that they take turns.
    #[inline]
    pub fn arbitrate(&self) -> (u64, usize) {
        let (mut best, mut winner) = (u128::MAX, 0);
        for (index, (bid, _)) in self.threads.iter().enumerate() {
            let time = bid.ready.max(self.pipes[bid.pipe as usize]);
            let rank = u128::from(time) << 64 | u128::from(bid.ready);
            (best, winner) = if rank < best { (rank, index) } else { (best, winner) };
        }
        ((best >> 64) as u64, winner)
    }

    #[inline]
    pub fn occupy(&mut self, pipe: Pipe, now: u64, cycles: u64) {
        let pipe = match pipe {
            Pipe::Either if self.pipes[Pipe::First as usize] <= now => Pipe::First,
            Pipe::Either => Pipe::Second,
            pipe => pipe,
        };
        self.pipes[pipe as usize] = now + cycles;
        self.pipes[Pipe::Either as usize] =
            self.pipes[Pipe::First as usize].min(self.pipes[Pipe::Second as usize]);
    }
}
