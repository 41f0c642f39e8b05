//! Running work-groups: starting their threads, and taking turns among them.

use cruller_gen::chip::Generation;
use cruller_gen::isa::GRF_BYTES;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use super::dispatch::{Dispatch, Group};
use super::shared::{Identity, SharedFunctions, local_block};
use crate::error::{Error, Result};
use crate::eu::{Counts, Environment, Launch, Request, Row, Stop, Thread};
use crate::timing::{Load, Program, Recorder};

/// A turn lasts a power of two of instructions from this range. A thread that spins on another's
/// write must let that one run.
const TURN_BITS: std::ops::RangeInclusive<u32> = 7..=14;
const BARRIERS: u64 = 16;
/// Bits of cr0.0.
const DOUBLE_AND_HALF_DENORMALS: u32 = 1 << 6 | 1 << 10;

/// Room on the chip for one work-group. Of `n` seats, each runs every `n`th group, so a group's
/// thread ids do not depend on the host's scheduling, and no two running groups share one.
pub struct Seat<'a> {
    dispatch: &'a Dispatch<'a>,
    threads: &'a mut [Box<Thread>],
    port: Port<'a>,
    /// The group that is running or comes next.
    ordinal: u64,
    group: Option<Group>,
    /// The estimated cycle at which it begins.
    group_start: u64,
    members: Vec<Member>,
    /// The threads yet to have a turn in this round, last first.
    round: Vec<usize>,
    random: SmallRng,
    /// Of the groups that have ended.
    pub executed: Counts,
}

// SAFETY: the shared functions' raw pointers lead to objects that the dispatch keeps alive, and to
// local memory that this seat alone borrows. Neither belongs to a host thread.
unsafe impl Send for Seat<'_> {}

struct Member {
    identity: Identity,
    /// Why the thread last stopped.
    stop: Stop,
    /// An estimate of how long it has run.
    cycles: u64,
}

/// What a seat did in one go.
#[derive(Default)]
pub struct Slice {
    pub instructions: u64,
    pub ended_a_thread: bool,
    pub load: Load,
    /// The estimated cycles of the oldest thread that ran.
    pub longest_thread: u64,
}

/// Stands between the running thread and the shared functions.
struct Port<'a> {
    shared: SharedFunctions<'a>,
    recorder: Option<Recorder>,
    program: &'a Program,
    thread: usize,
    /// That of the turn so far, less that of everything before the thread's next instruction.
    load: Load,
    /// The estimated cycle at which the turn began.
    turn_start: u64,
}

impl Environment for Port<'_> {
    type Error = Error;

    #[inline(always)]
    fn send(&mut self, request: &Request<'_>, response: &mut [u8]) -> Result<()> {
        self.shared.send(request, response)?;
        if let Some(recorder) = &mut self.recorder {
            recorder.message(self.thread, request, self.shared.touches());
        }
        Ok(())
    }

    #[inline(always)]
    fn read_row<const LANES: usize>(
        &mut self,
        surface: u8,
        offsets: &Row<LANES>,
        row: &mut Row<LANES>,
    ) -> bool {
        self.recorder.is_none() && self.shared.read_row(surface, offsets, row)
    }

    fn timestamp(&mut self, instruction: usize) -> u64 {
        let mut load = self.load;
        load += self.program.load_before(instruction);
        self.turn_start + load.thread_cycles()
    }

    #[inline(always)]
    fn jumped(&mut self, from: usize, to: usize) {
        self.load += self.program.load_before(from + 1);
        self.load -= self.program.load_before(to);
        if let Some(recorder) = &mut self.recorder {
            recorder.jump(self.thread, from, to);
        }
    }
}

impl<'a> Seat<'a> {
    pub fn new(
        dispatch: &'a Dispatch<'a>,
        index: u64,
        threads: &'a mut [Box<Thread>],
        local_memory: &'a mut [u8],
        recorder: Option<Recorder>,
    ) -> Self {
        let mut shared = SharedFunctions::new(dispatch, local_memory);
        if recorder.is_some() {
            shared.record_touches();
        }
        let (program, load) = (&*dispatch.program, Load::default());
        Self {
            dispatch,
            threads,
            port: Port { shared, recorder, program, thread: 0, load, turn_start: 0 },
            ordinal: index,
            group: None,
            group_start: dispatch.start_cycle,
            members: Vec::new(),
            round: Vec::new(),
            random: SmallRng::seed_from_u64(dispatch.seed ^ index),
            executed: Counts::default(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.ordinal >= self.dispatch.groups
    }

    /// Runs about `budget` instructions. With `haste`, one thread gets most of them.
    pub fn run(&mut self, budget: u64, haste: bool) -> Result<Slice> {
        let mut slice = Slice::default();
        while slice.instructions < budget && !self.is_done() {
            let group = self.group.unwrap_or_else(|| self.start_group());
            match self.round.pop() {
                Some(index) => {
                    let is_hastened = haste && !slice.ended_a_thread && self.is_first(index);
                    let turn = 1 << self.random.random_range(TURN_BITS);
                    self.take_turn(index, if is_hastened { budget } else { turn }, &mut slice)
                        .map_err(|error| Error::at(format!("group {:?}", group.id), error))?;
                }
                None => self.next_round(group)?,
            }
        }
        Ok(slice)
    }

    fn is_first(&self, index: usize) -> bool {
        self.members[..index].iter().all(|member| member.stop != Stop::OutOfBudget)
    }

    fn take_turn(&mut self, index: usize, turn: u64, slice: &mut Slice) -> Result<()> {
        let (thread, member) = (&mut self.threads[index], &mut self.members[index]);
        (self.port.thread, self.port.shared.sender) = (index, member.identity);
        let before = thread.executed().instructions;
        self.port.turn_start = self.group_start + member.cycles;
        self.port.load = Load::default();
        self.port.load -= self.port.program.load_before(thread.position());
        member.stop = thread
            .run(&self.dispatch.kernel, &mut self.port, turn)
            .map_err(|fault| Error::at(format!("thread {index}"), fault))?;
        // Mesa changes the mode without that bit, and claims to keep denormals so.
        let Dispatch { config, descriptor, .. } = self.dispatch;
        let may_keep = config.excuses || descriptor.kernel_sets_denormals;
        config.rule(may_keep || !thread.keeps_single_denormals(), || {
            "the kernel turns denormals on, but its descriptor says to flush them".into()
        })?;
        slice.instructions += thread.executed().instructions - before;
        let has_ended = member.stop == Stop::Ended;
        slice.ended_a_thread |= has_ended;
        self.port.load += self.port.program.load_before(thread.position() + usize::from(has_ended));
        slice.load += &self.port.load;
        member.cycles += self.port.load.thread_cycles();
        slice.longest_thread = slice.longest_thread.max(member.cycles);
        Ok(())
    }

    fn next_round(&mut self, group: Group) -> Result<()> {
        if self.port.shared.open_barrier() {
            for (thread, member) in self.threads.iter_mut().zip(&mut self.members) {
                thread.notify();
                if member.stop == Stop::Waiting {
                    member.stop = Stop::OutOfBudget;
                }
            }
        }
        let members = &self.members;
        self.round.extend((0..members.len()).filter(|&at| members[at].stop == Stop::OutOfBudget));
        self.round.shuffle(&mut self.random);
        if !self.round.is_empty() {
            return Ok(());
        }
        match members.iter().filter(|member| member.stop == Stop::Waiting).count() {
            0 => self.end_group(group),
            waiting => {
                return Err(Error::Hang(format!(
                    "{waiting} of {} threads wait at a barrier that the rest of group {:?} never reach",
                    members.len(),
                    group.id
                )));
            }
        }
        Ok(())
    }

    fn start_group(&mut self) -> Group {
        let dispatch = self.dispatch;
        let group = dispatch.group(self.ordinal);
        self.port.shared.start_group(dispatch.junk);
        self.members.clear();
        for (index, thread) in (0..).zip(self.threads.iter_mut()) {
            let identity = Identity {
                thread_id: dispatch.thread_id(self.ordinal, index),
                barrier: (dispatch.seed.wrapping_add(self.ordinal) % BARRIERS) as u32,
                group: group.id,
                index,
                local_block: local_block(dispatch, self.ordinal),
            };
            start(thread, dispatch, group.id, index, identity);
            self.members.push(Member { identity, stop: Stop::OutOfBudget, cycles: 0 });
        }
        if let Some(recorder) = &mut self.port.recorder {
            recorder.start_group(group.ordinal, dispatch.group_threads);
        }
        *self.group.insert(group)
    }

    fn end_group(&mut self, group: Group) {
        for counts in self.threads.iter().map(|thread| thread.executed()) {
            self.executed.instructions += counts.instructions;
            self.executed.sends += counts.sends;
        }
        if let Some(recorder) = &mut self.port.recorder {
            recorder.end_group(self.threads.iter().map(|thread| thread.executed().instructions));
        }
        self.group = None;
        self.group_start += self.members.iter().map(|member| member.cycles).max().unwrap_or(0);
        self.ordinal = group.ordinal + u64::from(self.dispatch.seats);
    }
}

/// Sources: IVB PRM volume 2 part 2, 1.7.1.5, for r0; volume 4 part 3 for cr0 and sr0.
fn start(
    thread: &mut Thread,
    dispatch: &Dispatch,
    group: [u32; 3],
    index: u32,
    identity: Identity,
) {
    let Dispatch { descriptor, vfe, walker, .. } = dispatch;
    let header = [
        identity.local_block << 24,
        group[0],
        identity.barrier << 24 | walker.descriptor << 4,
        descriptor.sampler_offset | vfe.scratch_size,
        descriptor.binding_table_offset | vfe.stack_size,
        dispatch.scratch_offset(identity.thread_id) as u32 | identity.thread_id,
        group[1],
        group[2],
    ];
    let registers = thread.registers_mut();
    if let Some(junk) = dispatch.junk {
        registers.copy_from_slice(&junk[..registers.len()]);
    }
    registers[..GRF_BYTES].copy_from_slice(header.map(u32::to_le_bytes).as_flattened());
    let [first, second] = dispatch.constants(index);
    registers[GRF_BYTES..][..first.len()].copy_from_slice(first);
    registers[GRF_BYTES + first.len()..][..second.len()].copy_from_slice(second);

    // BXT PRM volume 2c, INTERFACE_DESCRIPTOR_DATA, "Denorm Mode".
    let is_preset =
        dispatch.config.generation() >= Generation::Gen8 && !descriptor.kernel_sets_denormals;
    let denormals = if is_preset { DOUBLE_AND_HALF_DENORMALS } else { 0 };
    let threads_per_eu = dispatch.config.model.topology.threads_per_eu;
    thread.start(Launch {
        mask: dispatch.mask(index),
        state: (identity.thread_id / threads_per_eu) << 8 | (identity.thread_id % threads_per_eu),
        control: (descriptor.rounding as u32) << 4
            | u32::from(descriptor.single_program_flow) << 2
            | denormals,
    });
    if dispatch.config.strict {
        thread.watch_unwritten(GRF_BYTES + first.len() + second.len());
    }
}
