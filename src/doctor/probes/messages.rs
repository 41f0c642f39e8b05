//! Messages with an address for each lane.

use cruller_gen::isa::message::Access::{Read, Write};
use cruller_gen::isa::message::{AtomicOp, BlockSize, LOCAL_MEMORY, Message, STATELESS, Space};

use super::is_gen8_or_later;
use crate::doctor::bench::{Bench, Outcome, same};
use crate::doctor::check::Check;
use crate::doctor::thread::{LANES, MEMORY, Thread, UNTOUCHED, lanes, untyped};

pub const ALL: &[Check] = &[
    Check::new("beyond_a_surface", "reads give zero, and writes are dropped", beyond),
    Check::new("partly_beyond", "each dword of an access is checked by itself", partly_beyond),
    Check::new("one_address", "lanes with one address act from the lowest up", one_address)
        .not_relied_on(),
    Check::new("local_offsets", "only the low 16 bits of a local offset count", local_offsets)
        .not_relied_on(),
    Check::new("beyond_local_memory", "reads beyond the group's share give zero", beyond_local)
        .not_relied_on(),
    Check::new("message_headers", "a header masks or offsets the lanes", headers).not_relied_on(),
    Check::new("misaligned_addresses", "an address's low bits are ignored", misaligned)
        .breaking_a_rule(),
    Check::new("unmapped_addresses", "reads give zero, and writes are dropped", unmapped)
        .only_if(is_gen8_or_later)
        .breaking_a_rule(),
];

const SURFACE: Space = Space::Surface(MEMORY);
const INCREMENT: Message = Message::Atomic {
    op: AtomicOp::Increment,
    space: SURFACE,
    lanes: LANES as u8,
    wide: false,
    returns: true,
};

/// Each dword of its memory holds 100 more than its index.
fn numbered(bench: &Bench) -> Thread<'_> {
    let mut thread = Thread::new(bench);
    thread.memory = (100..116).collect();
    thread
}

fn beyond(bench: &Bench) -> Outcome {
    let mut thread = numbered(bench);
    thread.dwords_beyond = 12;
    let payload = thread.given(&[lanes(|lane| 4 * lane), [7; LANES]].concat());
    let read = thread.send(untyped(Read, MEMORY), payload)?;
    thread.fence(0)?;
    thread.send(untyped(Write, MEMORY), payload)?;
    let seen = thread.run()?;
    same("read", seen.from(read), &[100, 101, 102, 103, 0, 0, 0, 0])?;
    same("memory", &seen.memory, &[7, 7, 7, 7, 104, 105, 106, 107])
}

fn partly_beyond(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    thread.dwords_beyond = thread.memory.len() - 1;
    let (start, middle) = (thread.given(&[0]), thread.given(&[2]));
    let pair = Message::Untyped { access: Read, space: SURFACE, lanes: 8, channels: 0b11 };
    let pair = thread.send(pair, start)?;
    let bytes = Message::ByteScattered { access: Read, space: SURFACE, lanes: 8, bytes: 4 };
    let bytes = thread.send(bytes, middle)?;
    thread.fence(0)?;
    let payload = thread.given(&[[2; LANES], [0; LANES]].concat());
    thread.send(
        Message::ByteScattered { access: Write, space: SURFACE, lanes: 8, bytes: 4 },
        payload,
    )?;
    let seen = thread.run()?;
    same("memory", &seen.memory, &[UNTOUCHED & 0xffff, UNTOUCHED])?;
    same("pair", seen.from(pair), &[[UNTOUCHED; LANES], [0; LANES]].concat())?;
    same("bytes", seen.from(bytes), &[UNTOUCHED >> 16])
}

fn one_address(bench: &Bench) -> Outcome {
    let mut thread = numbered(bench);
    let payload = thread.given(&[[0; LANES], lanes(|lane| lane)].concat());
    thread.send(untyped(Write, MEMORY), payload)?;
    let second = thread.given(&[4; LANES]);
    let before = thread.send(INCREMENT, second)?;
    let seen = thread.run()?;
    same("memory", &seen.memory, &[7, 109])?;
    same("atomic", seen.from(before), &lanes(|lane| 101 + lane))
}

/// Writes the first dwords of local memory, then reads from `start` on.
fn read_local(bench: &Bench, start: u32, expected: [u32; LANES]) -> Outcome {
    let mut thread = Thread::new(bench);
    thread.local_bytes = 4096;
    let payload = thread.given(&[lanes(|lane| 4 * lane), lanes(|lane| lane + 1)].concat());
    thread.send(untyped(Write, LOCAL_MEMORY), payload)?;
    thread.fence(LOCAL_MEMORY)?;
    let offsets = thread.given(&lanes(|lane| start + 4 * lane));
    let read = thread.send(untyped(Read, LOCAL_MEMORY), offsets)?;
    same("read", thread.run()?.from(read), &expected)
}

fn local_offsets(bench: &Bench) -> Outcome {
    read_local(bench, 1 << 28, lanes(|lane| lane + 1))
}

fn beyond_local(bench: &Bench) -> Outcome {
    read_local(bench, 4096, [0; LANES])
}

fn headers(bench: &Bench) -> Outcome {
    let mut thread = numbered(bench);
    let masking = thread.header(&[(2, 0), (7, 0b0101)]);
    thread.given(&[lanes(|lane| 4 * lane), [7; LANES]].concat());
    thread.send_with_header(untyped(Write, MEMORY), masking)?;
    let offsetting = thread.header(&[(2, 8)]);
    thread.given(&lanes(|lane| lane));
    let scattered =
        Message::DwordScattered { access: Read, surface: MEMORY, lanes: 8, constant_cache: false };
    let read = thread.send_with_header(scattered, offsetting)?;
    let seen = thread.run()?;
    same("memory", &seen.memory, &[7, 101, 7, 103, 104])?;
    same("read", seen.from(read), &lanes(|lane| 108 + lane))
}

fn misaligned(bench: &Bench) -> Outcome {
    let mut thread = numbered(bench);
    let offsets = thread.given(&lanes(|lane| 4 * lane + lane % 4));
    let read = thread.send(untyped(Read, MEMORY), offsets)?;
    let (header, size) = (thread.header(&[(2, 7)]), BlockSize::OWords(2));
    let block = Message::Block {
        access: Read,
        space: SURFACE,
        size,
        aligned: false,
        constant_cache: false,
    };
    let block = thread.send(block, header)?;
    let later = thread.given(&lanes(|lane| 4 * (9 + lane.min(6)) + lane % 4));
    let atomic = thread.send(INCREMENT, later)?;
    let seen = thread.run()?;
    same("untyped", seen.from(read), &lanes(|lane| 100 + lane))?;
    same("block", seen.from(block), &lanes(|lane| 101 + lane))?;
    same("atomic", seen.from(atomic), &[109, 110, 111, 112])
}

fn unmapped(bench: &Bench) -> Outcome {
    /// Buffers are placed from the top of the address space down.
    const NOWHERE: u32 = 0x1000_0000;
    let mut thread = Thread::new(bench);
    let addresses = lanes(|lane| NOWHERE + 4 * lane).map(|low| [low, 0]);
    let payload = thread.given(&[addresses.as_flattened(), &[7; LANES]].concat());
    let message =
        |access| Message::Untyped { access, space: Space::A64(STATELESS), lanes: 8, channels: 1 };
    thread.send(message(Write), payload)?;
    thread.fence(0)?;
    let read = thread.send(message(Read), payload)?;
    same("read", thread.run()?.from(read), &[0; LANES])
}
