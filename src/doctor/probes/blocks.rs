//! Messages that move whole registers, and which lanes they heed.

use cruller_gen::isa::message::Access::{self, Read, Write};
use cruller_gen::isa::message::{BlockSize, Message, STATELESS, Space};

use super::is_gen8_or_later;
use crate::doctor::bench::{Bench, Outcome, same};
use crate::doctor::check::Check;
use crate::doctor::thread::{LANES, MEMORY, Thread, UNTOUCHED, lanes};

pub const ALL: &[Check] = &[
    Check::new("block_writes", "each dword of a block follows its channel", block_writes)
        .not_relied_on(),
    Check::new("block_reads", "aligned reads go by four channels, and others by none", block_reads)
        .not_relied_on(),
    Check::new("a64_blocks", "a block at a 64-bit address ignores the mask", a64_blocks)
        .only_if(is_gen8_or_later)
        .not_relied_on(),
    Check::new("scratch_masks", "scratch goes by one channel or by four, as asked", scratch_masks)
        .not_relied_on(),
    Check::new("stateless_scratch", "the scratch pointer bounds a stateless message", stateless)
        .only_if(is_gen8_or_later)
        .breaking_a_rule(),
];

const SCRATCH_BYTES: u32 = 2048;
const U: u32 = UNTOUCHED;

fn with_three_lanes(bench: &Bench) -> Thread<'_> {
    let mut thread = Thread::new(bench);
    (thread.lanes, thread.memory) = (3, (100..116).collect());
    thread
}

fn block(access: Access, space: Space, aligned: bool) -> Message {
    Message::Block { access, space, size: BlockSize::OWords(2), aligned, constant_cache: false }
}

fn block_writes(bench: &Bench) -> Outcome {
    let mut thread = with_three_lanes(bench);
    let header = thread.header(&[(2, 0)]);
    thread.given(&[7; LANES]);
    thread.send(block(Write, Space::Surface(MEMORY), true), header)?;
    same("memory", &thread.run()?.memory, &[7, 7, 7, 103, 104, 105, 106, 107])
}

fn block_reads(bench: &Bench) -> Outcome {
    let mut thread = with_three_lanes(bench);
    let header = thread.header(&[(2, 0)]);
    let aligned = thread.send(block(Read, Space::Surface(MEMORY), true), header)?;
    let unaligned = thread.send(block(Read, Space::Surface(MEMORY), false), header)?;
    let seen = thread.run()?;
    same("aligned", seen.from(aligned), &[100, 101, 102, 103, U, U, U, U])?;
    same("unaligned", seen.from(unaligned), &lanes(|lane| 100 + lane))
}

fn a64_blocks(bench: &Bench) -> Outcome {
    let mut thread = with_three_lanes(bench);
    let header = thread.memory_address();
    let read = thread.send(block(Read, Space::A64(STATELESS), true), header)?;
    same("read", thread.run()?.from(read), &lanes(|lane| 100 + lane))
}

fn scratch_masks(bench: &Bench) -> Outcome {
    let mut thread = with_three_lanes(bench);
    thread.scratch_bytes = SCRATCH_BYTES;
    let scratch = |access, dword_channels| Message::Scratch {
        access,
        registers: 1,
        offset: 0,
        dword_channels,
    };
    let (header, _) = (thread.header(&[]), thread.given(&[1; LANES]));
    thread.send(scratch(Write, true), header)?;
    thread.unmask_last();
    let (header, _) = (thread.header(&[]), thread.given(&[2; LANES]));
    thread.send(scratch(Write, true), header)?;
    let read = thread.send(scratch(Read, false), header)?;
    same("read", thread.run()?.from(read), &[2, 2, 2, 1, U, U, U, U])
}

/// Unbounded, the second write would reach another thread's share, and be read back.
fn stateless(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    thread.scratch_bytes = SCRATCH_BYTES;
    let mut round_trip = |offset: u32| -> Outcome<_> {
        let (header, _) = (thread.header(&[(2, offset / 16)]), thread.given(&[7; LANES]));
        thread.send(block(Write, Space::Surface(STATELESS), true), header)?;
        thread.fence(0)?;
        thread.send(block(Read, Space::Surface(STATELESS), true), header)
    };
    let (inside, outside) = (round_trip(0)?, round_trip(SCRATCH_BYTES)?);
    let seen = thread.run()?;
    same("inside", seen.from(inside), &[7; LANES])?;
    same("outside", seen.from(outside), &[0; LANES])
}
