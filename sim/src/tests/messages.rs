use cruller_gen::isa::message::Access::{Read, Write};
use cruller_gen::isa::message::{
    Access, AtomicOp, BlockSize, LOCAL_MEMORY, Message, STATELESS, Space,
};
use cruller_gen::isa::{
    Arf, Detail, Flag, Instruction, Opcode, Predicate, Register, ThreadControl, Type,
};
use cruller_gen::simulator::NO_EXCUSES;
use cruller_gen::state::{SurfaceState, SurfaceType};

use super::Expected::{Breaks, Passes, Says, Stops};
use super::driver::*;

const BUFFER: Space = Space::Surface(0);
const LOCAL: Space = Space::Surface(LOCAL_MEMORY);

fn untyped(access: Access, space: Space) -> Message {
    Message::Untyped { access, space, lanes: 8, channels: 1 }
}

/// Writes r2 to the buffer, at the offsets in r1.
fn store() -> Instruction {
    send(0, 1, untyped(Write, BUFFER))
}

fn scratch(access: Access, offset: u16) -> Message {
    Message::Scratch { access, registers: 1, offset, dword_channels: true }
}

/// Saves r1 in scratch, and reads it back into r2.
fn spill(offset: u16) -> [Instruction; 2] {
    [send(0, 0, scratch(Write, offset)), send(2, 0, scratch(Read, offset))]
}

fn barrier() -> [Instruction; 3] {
    [copy(9, 0), send(0, 9, Message::Barrier).unmasked(), Instruction::wait()]
}

fn with_surface(bytes: u64, launch: Launch) -> Launch {
    launch.with(|it| it.surface = SurfaceState::raw_buffer(GENERATION, DATA, bytes, 0))
}

fn is_strict() -> bool {
    std::env::var_os(cruller_gen::simulator::STRICT).is_some()
}

scenario!(a_surface_is_bounded_by_whole_dwords, Passes, || {
    let code = [
        send(2, 1, untyped(Read, BUFFER)),
        Instruction::binary(Opcode::Add, 8, register(2), register(2), 1u32),
        store(),
    ];
    let mut launch = with_surface(9, Launch::new(code));
    launch.data.put(0, &[10, 20, 30, 40]);
    assert_eq!(launch.run(4), [11, 21, 31, 40]);
    launch.surface.width_minus_one = 9;
    assert_eq!(launch.run(4), [12, 22, 31, 40]);
    assert_eq!(with_surface(0, launch).run(1), [12]);
});

scenario!(reads_beyond_a_surface_give_zero, Passes, || {
    let code = [set(2, 7), set(3, 64), send(2, 3, untyped(Read, BUFFER)), store()];
    let mut launch = with_surface(64, Launch::new(code));
    launch.data.put(0, &[1; 32]);
    assert_eq!(launch.run(2), [0, 0]);
});

scenario!(bytes_move_at_any_address, Passes, || {
    let halves = |access| Message::ByteScattered { access, space: BUFFER, lanes: 8, bytes: 2 };
    let code = [set(3, 3), send(4, 3, halves(Read)), set(3, 9), send(0, 3, halves(Write))];
    let mut launch = Launch::new(code);
    launch.data.put(0, &[0x4433_2211, 0x8877_6655]);
    assert_eq!(launch.run(3)[2], 0x0055_4400);
});

scenario!(a_gather_across_the_end_keeps_the_bytes_within, Passes, || {
    let gather = Message::ByteScattered { access: Read, space: BUFFER, lanes: 8, bytes: 4 };
    let mut launch = Launch::new([set(3, 5), send(2, 3, gather), store()]);
    launch.surface = SurfaceState::raw_buffer(GENERATION, DATA, 8, 0);
    launch.data.put(0, &[0, 0x8877_6655, 0xff]);
    assert_eq!(launch.run(1), [0x88_7766]);
});

scenario!(a64_messages_take_whole_addresses, Passes, || {
    let gather = Message::A64Scattered {
        access: Read,
        index: STATELESS,
        lanes: 8,
        element_bytes: 4,
        count: 2,
    };
    let code = [send(3, 1, gather), copy(3, 4), send(0, 1, untyped(Write, Space::A64(STATELESS)))];
    let mut launch = Launch::new(code).with(|it| it.descriptor.per_thread_registers = 2);
    launch.constants = (0..8).flat_map(|lane| [8 * lane, (DATA >> 32) as u32]).collect();
    launch.data.put(0, &[1, 2, 3, 4]);
    assert_eq!(launch.run(4), [2, 2, 4, 4]);
});

scenario!(a_block_read_counts_owords, Passes, || {
    let size = BlockSize::OWords(2);
    let block =
        Message::Block { access: Read, space: BUFFER, size, aligned: true, constant_cache: true };
    let mut launch = Launch::new([set(3, 3), send(2, 3, block), store()]);
    launch.data.put(48, &[1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(launch.run(8), [1, 2, 3, 4, 5, 6, 7, 8]);
});

scenario!(atomics_take_each_lane_in_turn, Passes, || {
    let add =
        Message::Atomic { op: AtomicOp::Add, space: BUFFER, lanes: 8, wide: false, returns: true };
    let mut launch = Launch::new([set(3, 32), set(4, 5), send(2, 3, add), store()]);
    assert_eq!(launch.run(9), [0, 5, 10, 15, 20, 25, 30, 35, 40]);
});

scenario!(threads_keep_their_scratch_across_a_barrier, Passes, || {
    let [save, restore] = spill(31);
    let code = [&[save][..], &barrier(), &[restore, store()]].concat();
    let mut launch = Launch::new(code)
        .threads(56)
        .with(|it| (it.descriptor.barrier, it.walker.end_x) = (true, 9));
    assert_eq!(launch.run(448), launch.constants[..448]);
});

scenario!(a_barrier_orders_local_memory, Passes, || {
    let other_thread =
        Instruction::binary(Opcode::Xor, 8, register(3), register(1), 1 << 28 | 32u32);
    let before = [copy(2, 1), send(0, 1, untyped(Write, LOCAL)), other_thread];
    let code = [&before[..], &barrier(), &[send(2, 3, untyped(Read, LOCAL)), store()]].concat();
    let mut launch = Launch::new(code).threads(2);
    (launch.descriptor.barrier, launch.descriptor.local_size) = (true, 1);
    assert_eq!(launch.run(16), (0..16).map(|lane| (4 * lane) ^ 32).collect::<Vec<_>>());
});

scenario!(strict_mode_starts_with_junk, Passes, || {
    let local = Launch::new([send(2, 1, untyped(Read, LOCAL)), store()]);
    let [_, restore] = spill(0);
    let spilled = Launch::new([copy(8, 0), send(0, 8, scratch(Write, 0)), restore, store()]);
    for mut launch in [spilled, local.with(|it| it.descriptor.local_size = 1)] {
        assert_eq!(launch.run(8).iter().all(|&dword| dword != 0), is_strict());
    }
});

scenario!(an_unwritten_register_is_not_stored, Breaks("of r2 decides what is stored"), || {
    Launch::new([store()]).finish()
});

scenario!(an_image_is_no_buffer, Stops("message to a surface of type Image2d"), || {
    Launch::new([set(2, 0), store()]).with(|it| it.surface.kind = SurfaceType::Image2d).finish()
});

scenario!(a_wrong_length_faults, Stops("sends 2 registers and receives 0, not 1 and 1"), || {
    let lengths = untyped(Read, BUFFER).lengths(false).unwrap();
    let descriptor = untyped(Write, BUFFER).pack_with(GENERATION, lengths).unwrap();
    Launch::new([Instruction::send(8, register(2), register(1), None, descriptor)]).finish()
});

scenario!(a_barrier_must_be_enabled, Stops("enables no barrier"), || Launch::new(barrier())
    .finish());

scenario!(a_barrier_must_be_the_groups_own, Stops("the barrier id is not the one in r0.2"), || {
    Launch::new(barrier())
        .with(|it| (it.descriptor.barrier, it.code[0]) = (true, set(9, 0)))
        .finish()
});

scenario!(a_wait_that_cannot_end_is_a_hang, Says("hang: 2 of 2 threads wait"), || {
    Launch::new([Instruction::wait()]).threads(2).finish()
});

scenario!(scratch_is_bounded_for_each_thread, Breaks("too little scratch: offset 0x400"), || {
    Launch::new(spill(32)).finish()
});

scenario!(scratch_must_cover_every_thread_id, Breaks("too little scratch: 224 thread ids"), || {
    Launch::new(spill(0)).with(|it| it.vfe.scratch_offset += 1024).finish()
});

scenario!(scratch_needs_the_threads_header, Breaks("must hold r0.3 and r0.5"), || {
    Launch::new([set(3, 0), send(2, 3, scratch(Read, 0))]).finish()
});

scenario!(local_memory_is_bounded, Breaks("beyond the group's 1024 bytes"), || {
    let code = [set(1, 1024), set(2, 0), send(0, 1, untyped(Write, LOCAL))];
    Launch::new(code).with(|it| it.descriptor.local_size = 1).finish()
});

scenario!(an_untyped_address_must_be_aligned, Breaks("0x6 is not a multiple of 4"), || {
    assert_eq!(Launch::new([set(1, 6), set(2, 1), store()]).run(3), [0, 1, 0]);
});

scenario!(an_untyped_surface_must_be_raw, Breaks("format RAW"), || {
    Launch::new([set(2, 0), store()]).with(|it| it.surface.format = 0).finish()
});

scenario!(an_untyped_write_has_no_gaps, Breaks("have a gap"), || {
    let second_channel = Message::Untyped { access: Write, space: BUFFER, lanes: 8, channels: 2 };
    Launch::new([set(2, 0), send(0, 1, second_channel)]).finish()
});

scenario!(
    a_send_is_no_wider_than_its_message,
    Breaks("16 channels carries a message of 8"),
    || { Launch::new([set(2, 0), Instruction { exec_size: 16, ..store() }]).finish() }
);

scenario!(a_stray_address_breaks_a_rule, Breaks("no object is at 0x700000007000"), || {
    Launch::new([set(1, 0x7000), set(2, 0x7000), send(3, 1, untyped(Read, Space::A64(STATELESS)))])
        .finish()
});

scenario!(a_thread_ends_with_its_own_header, Breaks("not a copy of r0"), || {
    let thread_id = Register::grf_at(20, Type::UD);
    Launch::new([Instruction::unary(Opcode::Mov, 1, thread_id, 0x3ffu32).unmasked()]).finish()
});

/// Each of two threads writes its dwords of the buffer, passes a barrier, and reads those that lie
/// `distance` bytes away.
fn exchange(fenced: bool, distance: u32) {
    let fence = send(8, 0, Message::Fence { commit: true, flushes: 0, surface: 0 }).unmasked();
    let other = Instruction::binary(Opcode::Xor, 8, register(3), register(1), distance);
    let before = [copy(2, 1), store(), if fenced { fence } else { other }, other];
    let code = [&before[..], &barrier(), &[send(2, 3, untyped(Read, BUFFER))]].concat();
    Launch::new(code).threads(2).with(|it| it.descriptor.barrier = true).finish()
}

scenario!(a_fence_publishes_a_buffer, [(NO_EXCUSES, "1")], Passes, || exchange(true, 32));

scenario!(
    a_barrier_alone_does_not,
    [(NO_EXCUSES, "1")],
    Breaks("no fence before the barrier"),
    || exchange(false, 32)
);

scenario!(a_thread_sees_its_own_writes, [(NO_EXCUSES, "1")], Passes, || exchange(false, 0));

scenario!(only_the_spawner_ends_a_thread, Stops("must end with its message"), || {
    let mut last = send(0, 112, untyped(Write, BUFFER));
    let Detail::Send(detail) = &mut last.detail else { panic!("it is a send") };
    detail.end_of_thread = true;
    Launch::new([copy(112, 1), copy(113, 1), last]).finish()
});

scenario!(the_spawner_only_ends_threads, Stops("must end with its message"), || {
    let mut last = send(0, 0, Message::EndOfThread);
    let Detail::Send(detail) = &mut last.detail else { panic!("it is a send") };
    detail.end_of_thread = false;
    Launch::new([last]).finish()
});

scenario!(a_barrier_takes_no_predicate, Stops("a predicate on"), || {
    let always = Instruction::unary(Opcode::Mov, 1, Flag(0).register(), 0xffff_u16).unmasked();
    let arrival = Instruction { predicate: Some(Predicate::SET), ..barrier()[1] };
    Launch::new([always, arrival]).finish()
});

/// Doubles the least denormal, after setting bits of cr0.
fn denormal(control: u32, kernel_sets_denormals: bool) -> u32 {
    let cr0 = Register::arf(Arf::Control, 0, 0, Type::UD);
    let mode = Instruction::binary(Opcode::Or, 1, cr0, cr0.scalar(), control).unmasked();
    let float = Register::grf(2, Type::F);
    let mode = Instruction { thread_control: ThreadControl::Switch, ..mode };
    let code = [mode, set(2, 1), Instruction::binary(Opcode::Add, 8, float, float, float), store()];
    Launch::new(code).with(|it| it.descriptor.kernel_sets_denormals = kernel_sets_denormals).run(1)
        [0]
}

scenario!(a_kernel_may_keep_denormals, [(NO_EXCUSES, "1")], Passes, || {
    assert_eq!([denormal(0, false), denormal(0, true), denormal(1 << 7, true)], [0, 0, 2]);
});

scenario!(if_its_descriptor_agrees, [(NO_EXCUSES, "1")], Breaks("says to flush them"), || {
    denormal(1 << 7, false);
});
