use std::fs;
use std::path::PathBuf;

use cruller_gen::command::*;
use cruller_gen::isa::{Instruction, Opcode, Register, Type};
use cruller_gen::simulator;

use super::Expected::{Breaks, Passes, Stops};
use super::driver::*;

fn path(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap().into()
}

/// Two threads, each of which stores r2 at the offsets in r1.
fn two_kinds_of_constants() -> Launch {
    Launch::new([send(0, 1, STORE)]).threads(2).with(|it| it.descriptor.cross_thread_registers = 1)
}

scenario!(the_curbe_gives_cross_thread_data_first, Passes, || {
    // Both threads write to the shared offsets, and the second has only two lanes.
    let mut launch = two_kinds_of_constants().with(|it| it.walker.right_mask = 0b11);
    assert_eq!(launch.run(9)[2..], [40, 44, 48, 52, 56, 60, 0]);
});

scenario!(indirect_data_gives_per_thread_data_first, Passes, || {
    let mut launch = two_kinds_of_constants().with(|it| it.walker.indirect_bytes = 128);
    let shared = [0, 4, 8, 12, 16, 20, 24, 28];
    assert_eq!(launch.run(24), [[0; 8], shared, shared].concat());
});

scenario!(masks_trim_the_right_and_bottom_threads, Passes, || {
    let mut launch = Launch::new([set(2, 1), send(0, 1, STORE)]).threads(2).with(|it| {
        (it.descriptor.group_threads, it.walker.thread_height_minus_one) = (4, 1);
        (it.walker.right_mask, it.walker.bottom_mask) = (0x0f, 0x3c);
    });
    let lanes = launch.run(32).iter().rev().fold(0, |mask, lane| mask << 1 | lane);
    assert_eq!(lanes, 0x0c3c_0fff);
});

scenario!(group_counters_roll_over_to_their_start, Passes, || {
    let id = |dword: u16| Register::grf_at(4 * dword, Type::UD).scalar();
    let code = [
        Instruction::binary(Opcode::Shl, 8, register(2), id(6), 2u32),
        Instruction::binary(Opcode::Add, 8, register(2), register(2), id(1)),
        Instruction::binary(Opcode::Shl, 8, register(1), register(2), 2u32),
        send(0, 1, STORE),
    ];
    let mut launch = Launch::new(code);
    (launch.walker.start_x, launch.walker.end_x, launch.walker.end_y) = (2, 3, 2);
    assert_eq!(launch.run(8), [0, 0, 2, 0, 0, 0, 6, 0]);
});

scenario!(each_walker_and_kernel_is_recorded, Passes, || {
    let mut launch =
        Launch::new([set(2, 1), send(0, 1, STORE)]).threads(3).with(|it| it.walker.end_x = 5);
    launch.run(0);
    launch.run(0);
    let stats = fs::read_to_string(path(simulator::STATS_FILE)).unwrap();
    let (first, second) = stats.split_at(stats.len() / 2);
    assert!(first.starts_with(r#"{"simd":8,"threads":15,"instructions":60,"sends":30,"cycles":"#));
    assert_eq!(first, second);
    let files =
        fs::read_dir(path(simulator::KERNEL_FOLDER)).unwrap().map(|entry| entry.unwrap().path());
    let kernels = files.filter(|file| file.extension().is_some_and(|extension| extension == "isa"));
    assert_eq!(
        kernels.map(|file| fs::read(file).unwrap()).collect::<Vec<_>>(),
        [launch.machine_code()]
    );
});

scenario!(new_code_at_an_old_address_is_seen, Passes, || {
    let mut launch = Launch::new([set(2, 1), send(0, 1, STORE)]);
    assert_eq!(launch.run(1), [1]);
    launch.code[0] = set(2, 2);
    assert_eq!(launch.run(1), [2]);
});

scenario!(commands_write_memory_in_order, Passes, || {
    let general = register::GENERAL.start;
    let write = |post_sync, offset| PipeControl {
        post_sync,
        address: DATA + offset,
        immediate: 5 << 32 | 6,
        ..stall()
    };
    let mut launch = Launch::new([])
        .then(write(PostSync::WriteTimestamp, 0))
        .then(write(PostSync::WriteTimestamp, 8))
        .then(write(PostSync::WriteImmediate, 16))
        .then(LoadRegisterMem { register: general, address: DATA + 20 })
        .then(BatchBufferStart { per_process: true, second_level: true, address: SCRATCH })
        .then(StoreRegisterMem { register: general + 8, address: DATA + 24 });
    let called = [
        packed(LoadRegisterReg { source: general, destination: general + 8 }),
        packed(BatchBufferEnd {}),
    ];
    launch.scratch.put(0, &called.concat());
    let data = launch.run(7);
    assert!(0 < data[0] && data[0] < data[2]);
    assert_eq!(data[4..], [6, 5, 5]);
});

scenario!(a_draw_is_named, Stops("not simulated: a draw"), || {
    Launch::new([]).with(|it| it.tail.extend([0x7b00_0005, 4, 3, 0, 1, 0, 0])).finish()
});

scenario!(an_unknown_register_is_named, Stops("writing register 0x7010"), || {
    let load = [0x1100_0003, register::GENERAL.start, 0, 0x7010, 0];
    Launch::new([]).with(|it| it.tail.extend(load)).finish()
});

scenario!(an_unknown_bit_is_named, Stops("PIPE_CONTROL sets unknown bits 0x00200000"), || {
    Launch::new([]).with(|it| it.tail.extend([0x7a00_0004, 1 << 21, 0, 0, 0, 0])).finish()
});

scenario!(an_unknown_setting_is_named, Stops("alternate floating-point mode"), || {
    Launch::new([]).with(|it| it.descriptor.alternate_float_mode = true).finish()
});

scenario!(a_jump_to_nowhere_faults, Stops("no object is at 0x5000"), || {
    let jump = BatchBufferStart { per_process: true, second_level: false, address: 0x5000 };
    Launch::new([]).then(jump).finish()
});

scenario!(
    a_heap_bounds_its_offsets,
    Stops("the kernel at offset 0x4000 is beyond the limit"),
    || { Launch::new([]).with(|it| it.bases.instruction_pages = 4).finish() }
);

scenario!(
    missing_constants_fault,
    Stops("needs 96 bytes of constants, but the CURBE has 64"),
    || { Launch::new([]).threads(3).with(|it| it.constants.truncate(16)).finish() }
);

scenario!(an_illegal_instruction_breaks_a_rule, Breaks("breaks the rule"), || {
    let spans_four_registers = register(4).strided(2);
    Launch::new([Instruction::unary(Opcode::Mov, 16, register(2), spans_four_registers)]).finish()
});

scenario!(an_unlisted_object_breaks_a_rule, Breaks("absent from the execbuffer list"), || {
    let mut launch = Launch::new([set(2, 1), send(0, 1, STORE)]);
    launch.run(0);
    (launch.code[0], launch.lists_data) = (set(2, 2), false);
    assert_eq!(launch.run(1), [2]);
});

scenario!(local_memory_needs_the_l3_set_up, Breaks("L3 cache has no part set aside"), || {
    Launch::new([]).with(|it| (it.descriptor.local_size, it.l3.local_memory) = (1, false)).finish()
});

scenario!(a_group_must_fit_a_subslice, Breaks("too many threads in a group: 57"), || {
    Launch::new([]).threads(57).finish()
});

scenario!(the_descriptor_must_count_the_threads, Breaks("but the descriptor says 1"), || {
    Launch::new([]).with(|it| it.walker.thread_width_minus_one = 1).finish()
});

scenario!(the_thread_limit_must_be_real, Breaks("allows more threads than"), || {
    Launch::new([]).with(|it| it.vfe.max_threads_minus_one = 448).finish()
});

scenario!(the_urb_needs_an_entry, Breaks("there must be a URB entry"), || {
    Launch::new([]).with(|it| it.vfe.urb_entries = 0).finish()
});

scenario!(the_curbe_must_be_allocated, Breaks("that MEDIA_VFE_STATE allocates"), || {
    Launch::new([]).with(|it| it.vfe.curbe_registers = 2).finish()
});

scenario!(the_curbe_comes_in_pairs_of_registers, Breaks("multiple of 64"), || {
    Launch::new([]).with(|it| it.constants.truncate(8)).finish()
});

scenario!(a_walker_needs_its_flush, Breaks("must be followed by MEDIA_STATE_FLUSH"), || {
    Launch::new([]).with(|it| it.tail.clear()).finish()
});

scenario!(a_state_change_needs_a_stall, Breaks("command streamer stall"), || {
    let launch = Launch::new([]);
    let vfe = launch.vfe;
    launch.then(vfe).finish()
});
