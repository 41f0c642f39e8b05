//! The model against code whose timing can be worked out by hand.

use std::sync::mpsc::sync_channel;

use cruller_gen::chip::Chip::{self, Hsw, Icl, Skl};
use cruller_gen::isa::Opcode::{Add, Jmpi, Mad};
use cruller_gen::isa::Type::{self, D, F, UD};
use cruller_gen::isa::message::{Access, AtomicOp, LOCAL_MEMORY, Message, Space};
use cruller_gen::isa::{Instruction, MathFunction, Register, Source};

use super::{Launch, Parameters, Program, Recorder, replay};
use crate::eu::Request;
use crate::gpu::{Cache, Touch};

const TRIPS: u64 = 200;
const GLOBAL: Space = Space::Surface(0);
const LOCAL: Space = Space::Surface(LOCAL_MEMORY);

/// A loop of `TRIPS` trips, run by groups of one size.
struct Loop {
    chip: Chip,
    body: Vec<(Instruction, Option<Message>)>,
    groups: u64,
    group_threads: u32,
    local_bytes: u32,
    latency_percent: u16,
    /// From the number of a message among all, and a lane.
    address: fn(u64, u64) -> u64,
    backwards: bool,
    /// How many times as long as its trace the first thread ran.
    overrun: u64,
}

fn r(number: u8, ty: Type) -> Register {
    Register::grf(number, ty)
}

fn send(message: Message) -> (Instruction, Option<Message>) {
    let descriptor = message.pack(Skl.generation(), false).unwrap();
    (Instruction::send(16, r(20, UD), r(10, UD), None, descriptor), Some(message))
}

fn read(space: Space) -> (Instruction, Option<Message>) {
    send(Message::Untyped { access: Access::Read, space, lanes: 16, channels: 1 })
}

/// Sixteen instructions, of which each depends on the one `distance` before.
fn arithmetic(
    distance: u8,
    make: impl Fn(u8) -> Instruction,
) -> Vec<(Instruction, Option<Message>)> {
    (0..16).map(|index| (make(30 + 2 * (index % distance)), None)).collect()
}

fn adds(ty: Type, distance: u8) -> Vec<(Instruction, Option<Message>)> {
    arithmetic(distance, |at| Instruction::binary(Add, 16, r(at, ty), r(at, ty), r(2, ty)))
}

impl Loop {
    fn alone(chip: Chip, body: Vec<(Instruction, Option<Message>)>) -> Self {
        let address = |_, lane| 4 * lane;
        Self {
            chip,
            body,
            groups: 1,
            group_threads: 1,
            local_bytes: 0,
            latency_percent: 100,
            address,
            backwards: false,
            overrun: 1,
        }
    }

    fn filling(chip: Chip, body: Vec<(Instruction, Option<Message>)>) -> Self {
        let groups = chip.default_model().topology.threads().into();
        Self { groups, ..Self::alone(chip, body) }
    }

    fn record(&self, recorder: &mut Recorder, thread: usize, message: Message, number: u64) {
        let descriptor = message.pack(Skl.generation(), false).unwrap();
        let (cache, lanes) = match message {
            Message::Untyped { space: LOCAL, .. } => (Cache::Local, 16),
            Message::Barrier | Message::EndOfThread => (Cache::Data, 0),
            _ => (Cache::Data, 16),
        };
        let touch = |lane| Touch {
            cache,
            access: Access::Read,
            address: (self.address)(number, lane),
            bytes: 4,
        };
        let request = Request {
            message,
            descriptor,
            lengths: descriptor.lengths(),
            offset: 0,
            exec_size: 16,
            first_channel: 0,
            local_block: 0,
            mask: 0xffff,
            payload: &[],
            end_of_thread: message == Message::EndOfThread,
            is_regular: false,
        };
        recorder.message(thread, &request, &(0..lanes).map(touch).collect::<Vec<_>>());
    }

    /// Cycles for each trip.
    fn time(&self) -> f64 {
        let (sender, traces) = sync_channel(self.groups as usize);
        let (mut recorder, mut number) = (Recorder::new(sender), 0);
        for group in 0..self.groups {
            recorder.start_group(group, self.group_threads);
            for thread in 0..self.group_threads as usize {
                for trip in 1..=TRIPS {
                    for message in self.body.iter().filter_map(|step| step.1) {
                        self.record(&mut recorder, thread, message, number);
                        number += 1;
                    }
                    if trip < TRIPS {
                        recorder.jump(thread, self.body.len(), 0);
                    }
                }
                self.record(&mut recorder, thread, Message::EndOfThread, 0);
            }
            let executed = TRIPS * (self.body.len() as u64 + 1) + 1;
            let first = if group == 0 { self.overrun * executed } else { executed };
            recorder.end_group(std::iter::once(first).chain(std::iter::repeat(executed)));
        }
        let mut traces: Vec<_> = traces.try_iter().collect();
        if self.backwards {
            traces.reverse();
        }
        let ending = [Instruction::jump(Jmpi, 1, 0, 0), send(Message::EndOfThread).0];
        let code = self.body.iter().map(|step| &step.0).chain(&ending);
        let model = self.chip.default_model();
        let parameters = Parameters::new(&model, self.latency_percent);
        let program = Program::new(&parameters, (0..).step_by(16).zip(code));
        let launch = Launch {
            topology: model.topology,
            groups: self.groups,
            group_threads: self.group_threads,
            local_bytes: self.local_bytes,
            has_barrier: self.group_threads > 1,
            max_threads: u32::MAX,
            payload_registers: 1,
        };
        let each = TRIPS * (self.body.len() as u64 + 1) + 1;
        let instructions = self.groups * u64::from(self.group_threads) * each;
        let replayed = replay(&parameters, &program, &launch, traces.into_iter());
        replayed.cycles(instructions) as f64 / TRIPS as f64
    }

    #[track_caller]
    fn takes(&self, cycles: u32) {
        let (time, cycles) = (self.time(), f64::from(cycles));
        assert!((time / cycles - 1.0).abs() < 0.08, "a trip takes {time} cycles, not {cycles}");
    }
}

#[test]
fn a_dependency_costs_its_latency_until_other_work_hides_it() {
    Loop::alone(Skl, adds(F, 1)).takes(16 * 8);
    Loop::alone(Hsw, adds(F, 1)).takes(16 * 12);
    Loop::alone(Skl, adds(F, 4)).takes(16 * 4 + 8);
    Loop::filling(Skl, adds(F, 1)).takes(7 * 16 * 2);
}

#[test]
fn only_some_chips_have_two_pipes_for_integers() {
    for (chip, pipes) in [(Hsw, 1), (Skl, 2), (Icl, 1)] {
        Loop::filling(chip, adds(D, 4)).takes(7 * 16 * 4 / pipes);
    }
}

#[test]
fn math_takes_two_channels_in_a_cycle() {
    let root = |at| Instruction::math(MathFunction::Sqrt, 16, r(at, F), r(2, F), Source::NULL);
    Loop::filling(Skl, arithmetic(8, root)).takes(7 * 16 * 8);
}

#[test]
fn a_register_bank_conflict_costs_a_cycle_for_each_register() {
    for (last, cycles) in [(5, 4), (68, 4), (4, 6)] {
        let mad = |at| Instruction::ternary(Mad, 16, r(at, F), [at, 2, last].map(|it| r(it, F)));
        Loop::alone(Skl, arithmetic(8, mad)).takes(16 * cycles + 8);
    }
}

#[test]
fn a_read_waits_for_the_cache_or_for_memory() {
    for latency_percent in [50, 100, 200] {
        let hits = Loop { latency_percent, ..Loop::alone(Skl, vec![read(GLOBAL)]) };
        hits.takes(140 * u32::from(latency_percent) / 100);
        let misses = Loop { address: |number, _| 64 * number, ..hits };
        misses.takes(460 * u32::from(latency_percent) / 100);
    }
}

#[test]
fn a_port_takes_a_cycle_for_each_line() {
    Loop { address: |_, lane| 64 * lane, ..Loop::filling(Skl, vec![read(GLOBAL)]) }.takes(56 * 16);
    Loop { address: |_, lane| 32 * lane, ..Loop::filling(Skl, vec![read(GLOBAL)]) }.takes(56 * 8);
}

#[test]
fn local_memory_takes_a_cycle_for_each_dword_of_its_busiest_bank() {
    let strided = |address| Loop { address, ..Loop::filling(Skl, vec![read(LOCAL)]) };
    strided(|_, lane| 64 * lane).takes(56 * 16);
    strided(|_, lane| 68 * lane).takes(140);
    strided(|_, _| 0).takes(140);
}

#[test]
fn atomics_on_one_dword_take_turns() {
    let op = AtomicOp::Increment;
    let count = send(Message::Atomic { op, space: GLOBAL, lanes: 16, wide: false, returns: true });
    Loop { address: |_, _| 0, ..Loop::filling(Skl, vec![count]) }.takes(56 * 16);
}

#[test]
fn local_memory_limits_occupancy() {
    let one_in_each_subslice =
        Loop { groups: 6, local_bytes: 64 << 10, ..Loop::alone(Skl, adds(F, 1)) };
    one_in_each_subslice.takes(2 * 16 * 8);
    Loop { local_bytes: 32 << 10, ..one_in_each_subslice }.takes(16 * 8);
}

#[test]
fn a_barrier_holds_every_thread() {
    let body = vec![send(Message::Barrier), (Instruction::wait(), None)];
    Loop { group_threads: 8, ..Loop::alone(Skl, body) }.takes(90 + 2 + 8);
}

#[test]
fn a_loop_that_overflows_the_instruction_cache_stalls() {
    let time = |copies| Loop::alone(Skl, adds(F, 4).repeat(copies)).time() / copies as f64;
    assert!(time(200) > 2.0 * time(180));
}

#[test]
fn the_order_in_which_the_host_finishes_groups_changes_nothing() {
    let address = |number: u64, lane| (number * number + lane) % 30_011 * 64;
    let forwards = Loop { groups: 200, address, ..Loop::alone(Skl, vec![read(GLOBAL)]) };
    assert_eq!(forwards.time(), Loop { backwards: true, ..forwards }.time());
}

#[test]
fn other_threads_do_not_hasten_one_whose_trace_was_cut() {
    let time = |overrun| Loop { groups: 24, overrun, ..Loop::alone(Skl, adds(F, 1)) }.time();
    assert!(time(100) > 99.0 * time(1));
}
