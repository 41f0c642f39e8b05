//! What a thread did that its code alone does not tell: its jumps, and where its messages went.

use std::sync::mpsc::SyncSender;

use cruller_gen::isa::message::{Access, AtomicOp, Lengths, Message};

use super::parameters::{LINE_BYTES, LOCAL_BANKS, TEXELS_PER_CYCLE};
use crate::eu::Request;
use crate::gpu::{Cache, Touch};

/// A thread's trace stops at its first jump beyond this many entries, so that one which never ends
/// does not fill the host's memory.
const MAX_ENTRIES: usize = 1 << 17;

/// A jump, taken `count` times with no other between.
#[derive(Clone, Copy)]
pub struct Jump {
    pub from: u32,
    pub to: u32,
    pub count: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Global(Access),
    Sampler,
    Local,
    Fence,
    Barrier,
    Spawner,
}

/// One message.
#[derive(Clone, Copy)]
pub struct Visit {
    pub target: Target,
    pub lengths: Lengths,
    /// How long it occupies its shared function.
    pub cycles: u16,
    /// How many of the trace's lines are its own.
    pub lines: u16,
}

#[derive(Default)]
pub struct Trace {
    pub jumps: Vec<Jump>,
    pub visits: Vec<Visit>,
    pub lines: Vec<u64>,
    /// The thread went on after its last jump here.
    pub is_cut: bool,
    /// All that it executed.
    pub instructions: u64,
}

/// A group's place in the hardware's order, and its threads' traces.
pub type GroupTrace = (u64, Vec<Trace>);

/// Traces one group at a time, and sends each to the replay as it ends.
pub struct Recorder {
    ordinal: u64,
    traces: Vec<Trace>,
    replay: SyncSender<GroupTrace>,
    /// What the message at hand touches.
    pieces: Vec<u64>,
}

/// A shared function takes in a line's worth of registers in a cycle, and gives one back.
pub fn transfer_cycles(lengths: Lengths) -> u16 {
    (lengths.payload + lengths.second_payload).max(lengths.response).div_ceil(2).into()
}

impl Recorder {
    pub fn new(replay: SyncSender<GroupTrace>) -> Self {
        Self { ordinal: 0, traces: Vec::new(), replay, pieces: Vec::new() }
    }

    pub fn start_group(&mut self, ordinal: u64, threads: u32) {
        self.ordinal = ordinal;
        self.traces.resize_with(threads as usize, Trace::default);
    }

    /// Takes how many instructions each thread executed.
    pub fn end_group(&mut self, executed: impl Iterator<Item = u64>) {
        self.traces.iter_mut().zip(executed).for_each(|(trace, count)| trace.instructions = count);
        // The replay listens until every recorder is gone, unless it has panicked and says so itself.
        let _ = self.replay.send((self.ordinal, std::mem::take(&mut self.traces)));
    }

    #[inline]
    pub fn jump(&mut self, thread: usize, from: usize, to: usize) {
        let (trace, from, to) = (&mut self.traces[thread], from as u32, to as u32);
        if trace.is_cut {
            return;
        }
        match trace.jumps.last_mut() {
            Some(last) if (last.from, last.to) == (from, to) && last.count < MAX_ENTRIES as u32 => {
                last.count += 1;
            }
            _ => trace.jumps.push(Jump { from, to, count: 1 }),
        }
        trace.is_cut = trace.jumps.len() + trace.visits.len() + trace.lines.len() > MAX_ENTRIES;
    }

    pub fn message(&mut self, thread: usize, request: &Request, touches: &[Touch]) {
        if self.traces[thread].is_cut {
            return;
        }
        let target = match (request.message, touches.first()) {
            _ if request.end_of_thread => Target::Spawner,
            (Message::Barrier, _) => Target::Barrier,
            (Message::Fence { .. }, _) => Target::Fence,
            (Message::Sample { .. }, _) => Target::Sampler,
            (_, Some(Touch { cache: Cache::Local, .. })) => Target::Local,
            (_, touch) => Target::Global(touch.map_or(Access::Read, |touch| touch.access)),
        };
        let atomic = match request.message {
            Message::Atomic { op, .. } | Message::TypedAtomic { op, .. } => Some(op),
            _ => None,
        };
        let mut cycles = match (target, atomic) {
            // Lanes that name one dword share an access, unless it is atomic.
            (Target::Local, _) => deepest_bank(self.split(touches, 4, atomic.is_none())),
            (_, Some(_)) => atomic_cycles(self.split(touches, 4, false)),
            (Target::Sampler, _) => u16::from(request.exec_size) / TEXELS_PER_CYCLE,
            _ => 0,
        };
        // The tables give it half the rate of an increment.
        if let Some(AtomicOp::CompareExchange | AtomicOp::FloatCompareExchange) = atomic {
            cycles = cycles.max(request.mask.count_ones().div_ceil(8) as u16);
        }
        let touches = if target == Target::Local { &[] } else { touches };
        let lines = self.split(touches, LINE_BYTES, true).len() as u16;
        let cycles = cycles.max(lines).max(transfer_cycles(request.lengths));
        let trace = &mut self.traces[thread];
        trace.lines.extend(&self.pieces);
        trace.visits.push(Visit { target, lengths: request.lengths, cycles, lines });
    }

    /// The numbers of the pieces of `size` bytes that are touched, in order.
    #[inline]
    fn split(&mut self, touches: &[Touch], size: u64, distinct: bool) -> &[u64] {
        self.pieces.clear();
        for touch in touches {
            for piece in
                touch.address / size..(touch.address + u64::from(touch.bytes)).div_ceil(size)
            {
                if !distinct || self.pieces.last() != Some(&piece) {
                    self.pieces.push(piece);
                }
            }
        }
        self.pieces.sort_unstable();
        if distinct {
            self.pieces.dedup();
        }
        &self.pieces
    }
}

fn deepest_bank(dwords: &[u64]) -> u16 {
    let mut depths = [0; LOCAL_BANKS];
    for &dword in dwords {
        depths[dword as usize % LOCAL_BANKS] += 1;
    }
    depths.into_iter().max().unwrap_or(0)
}

/// In a cycle, each dword of one line can be updated once (the tables).
fn atomic_cycles(dwords: &[u64]) -> u16 {
    let line = |dword: &u64| dword / (LINE_BYTES / 4);
    dwords.chunk_by(|a, b| line(a) == line(b)).map(deepest_bank).sum()
}
