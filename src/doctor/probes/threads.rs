//! What tells threads apart, and their control flow.

use std::collections::HashMap;

use cruller_gen::isa::{
    self, Arf, Condition, Flag, Instruction, Opcode, Predicate, Register, ThreadControl, Type,
};

use super::{is_gen7, is_gen8_or_later};
use crate::doctor::bench::{Bench, Outcome, each, same};
use crate::doctor::check::Check;
use crate::doctor::thread::{LANES, NOTHING, Thread, element, lanes};

pub const ALL: &[Check] = &[
    Check::new("thread_ids", "every thread's id is one that scratch space covers", thread_ids),
    Check::new("scratch_offsets", "r0.5 holds the thread's own scratch offset", scratch_offsets)
        .not_relied_on(),
    Check::new("thread_places", "sr0.0 splits the id into an EU and a slot", places)
        .not_relied_on(),
    Check::new("one_channel_branches", "a branch of one channel decides for all", one_channel)
        .only_if(is_gen8_or_later),
    Check::new("jumps_through_ifs", "a `jmpi` may leave an `if` and come back", jumps_through_ifs)
        .only_if(is_gen7),
];

const SCRATCH_BYTES: u32 = 2048;
/// Of an instruction that is not compacted.
const STEP: i32 = 16;

/// The id, the scratch offset and sr0.0 of many threads.
fn identities(bench: &Bench) -> Outcome<Vec<[u32; 3]>> {
    let mut thread = Thread::new(bench);
    (thread.groups, thread.scratch_bytes) = (4096, SCRATCH_BYTES);
    let (header, state) = (thread.header(&[]), Register::arf(Arf::State, 0, 0, Type::UD));
    let copy = Instruction::unary(Opcode::Mov, 1, element(header, 0), state).unmasked();
    thread.push(Instruction { thread_control: ThreadControl::Switch, ..copy });
    let mask = bench.chip.facts().thread_id_mask;
    Ok(thread.run()?.threads(header).map(|it| [it[5] & mask, it[5] & !0x3ff, it[0]]).collect())
}

fn thread_ids(bench: &Bench) -> Outcome {
    let ids: Vec<_> = identities(bench)?.into_iter().map(|[id, ..]| id).collect();
    let limit = bench.gpu.model.topology.most_thread_ids(bench.chip);
    each("id", &ids, |_, id| id < limit, |_| format!("below {limit}"))
}

fn scratch_offsets(bench: &Bench) -> Outcome {
    let start = |[id, offset, _]: [u32; 3]| offset.wrapping_sub(id * SCRATCH_BYTES);
    let starts: Vec<_> = identities(bench)?.into_iter().map(start).collect();
    same("start", &starts, &vec![starts[0]; starts.len()])
}

fn places(bench: &Bench) -> Outcome {
    let all = identities(bench)?;
    let ids: HashMap<_, _> = all.iter().map(|&[id, _, place]| (place & 0xffff, id)).collect();
    let slots = bench.gpu.model.topology.threads_per_eu;
    let is_right =
        |_, [id, _, place]: [u32; 3]| ids[&(place & 0xffff)] == id && place & 7 == id % slots;
    each("id, offset and sr0.0", &all, is_right, |_| "one place for each id".into())
}

/// The flag is set in the first lane alone, or in all the others.
fn set_flag(thread: &mut Thread, in_first: bool) {
    let ids = thread.given(&lanes(|lane| lane));
    let how = if in_first { Condition::Eq } else { Condition::Ne };
    let compare =
        Instruction::binary(Opcode::Cmp, 8, NOTHING, ids, 0u32).with_condition(Flag(0), how);
    thread.push(Instruction { thread_control: ThreadControl::Switch, ..compare });
}

fn one_channel(bench: &Bench) -> Outcome {
    let jumps_on_true = isa::goto_jumps_on_true(bench.chip.generation());
    [false, true].into_iter().try_for_each(|jumps| {
        let mut thread = Thread::new(bench);
        set_flag(&mut thread, jumps == jumps_on_true);
        let passed = thread.given(&[0]);
        thread.push(
            Instruction::jump(Opcode::Goto, 1, 2 * STEP, 2 * STEP)
                .predicated(Flag(0), Predicate::SET),
        );
        thread.push(Instruction::unary(Opcode::Mov, 8, passed, 1u32));
        thread.push(Instruction::jump(Opcode::Join, 8, STEP, 0));
        same("passed", thread.run()?.from(passed), &[u32::from(!jumps); LANES])
    })
}

fn jumps_through_ifs(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    set_flag(&mut thread, false);
    let sum = thread.given(&[0]);
    let add = |amount: u32| Instruction::binary(Opcode::Add, 8, sum, sum, amount);
    let jump = |steps: i32| Instruction::jump(Opcode::Jmpi, 1, steps * STEP, 0);
    let code = [
        Instruction::jump(Opcode::If, 8, 3 * STEP, 3 * STEP).predicated(Flag(0), Predicate::SET),
        jump(5),
        add(10),
        Instruction::jump(Opcode::Endif, 8, STEP, 0),
        add(100),
        jump(3),
        // Only the lanes that took the `if` run here.
        add(1),
        jump(-5),
    ];
    code.into_iter().for_each(|instruction| thread.push(instruction));
    same("sum", thread.run()?.from(sum), &lanes(|lane| if lane == 0 { 100 } else { 111 }))
}
