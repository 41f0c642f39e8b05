//! Strict mode's watch on unwritten registers. Only `r0` to `r3` start written.

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::isa::Opcode::{Add, And, Cmp, Jmpi, Mach, Mov, Or, Sel, Shl, Shr};
use cruller_gen::isa::Type::{D, F, UB, UD, UW};
use cruller_gen::isa::message::{
    Access, AtomicOp, Lengths, Message, SamplerMode, SamplerOp, Space,
};
use cruller_gen::isa::{
    Arf, Condition, Flag, GRF_BYTES, Instruction, Opcode, Place, Predicate, PredicateControl,
    Region, Register, Source,
};

use super::{Bench, r};
use crate::eu::Stop;

/// The error, if there is one, of a program that runs with the channels in `mask`.
fn complaint(mask: u32, program: &[Instruction]) -> Option<String> {
    let mut bench = Bench::new(Chip::Skl);
    bench.launch.mask = mask;
    let kernel = bench.load(program);
    bench.thread.watch_unwritten(4 * GRF_BYTES);
    let outcome = bench.resume(&kernel);
    outcome.map(|stop| assert_eq!(stop, Stop::Ended)).err().map(|fault| fault.to_string())
}

#[track_caller]
fn passes(program: &[Instruction]) {
    assert_eq!(complaint(0xff, program), None);
}

#[track_caller]
fn breaks(program: &[Instruction], part: &str) {
    let text = complaint(0xff, program).expect("no rule was broken");
    assert!(text.contains(part), "{text}");
}

fn binary(opcode: Opcode, dst: u8, a: impl Into<Source>, b: impl Into<Source>) -> Instruction {
    Instruction::binary(opcode, 8, r(dst, UD), a, b)
}

fn copy(dst: u8, source: u8) -> Instruction {
    Instruction::unary(Mov, 8, r(dst, UD), r(source, UD))
}

fn send(message: Message, payload: u8) -> Instruction {
    let message = message.pack(Generation::Gen9, false).unwrap();
    Instruction::send(8, r(20, UD), r(payload, UD), None, message)
}

fn untyped(access: Access, payload: u8) -> Instruction {
    send(Message::Untyped { access, space: Space::Surface(0), lanes: 8, channels: 1 }, payload)
}

/// Loads `r20` from the addresses in a register.
fn load(addresses: u8) -> Instruction {
    untyped(Access::Read, addresses)
}

fn compare(source: u8) -> Instruction {
    Instruction::binary(Cmp, 8, Register::null(D), r(source, D), 0)
        .with_condition(Flag(0), Condition::Eq)
}

fn skip_if(control: PredicateControl) -> Instruction {
    Instruction::jump(Jmpi, 1, 16, 0).predicated(Flag(0), Predicate { control, invert: false })
}

#[test]
fn the_error_names_the_instruction_and_the_register() {
    breaks(&[copy(11, 10), load(11)], "at kernel offset 0x10, `send");
    breaks(&[copy(11, 10), load(11)], "byte 0 of r11 decides an address");
    passes(&[copy(11, 1), load(11), load(20)]);
}

#[test]
fn copying_and_computing_are_harmless() {
    passes(&[copy(11, 10), Instruction::binary(Add, 8, r(12, F), r(11, F), 1.0_f32), compare(12)]);
}

#[test]
fn flags_decide_branches_and_messages() {
    let skip = skip_if(PredicateControl::Normal);
    breaks(&[skip], "decides a branch");
    breaks(&[compare(10), skip], "decides a branch");
    passes(&[compare(1), skip]);
    breaks(&[load(1).predicated(Flag(0), Predicate::SET)], "decides a message's channels");
    // One channel that passes settles `any`, but not `all`.
    passes(&[compare(1), skip_if(PredicateControl::Any(16))]);
    breaks(&[compare(1), skip_if(PredicateControl::All(16))], "decides a branch");
}

#[test]
fn a_flag_keeps_its_state_through_a_spill() {
    let flag = Flag(0).register();
    let spill = Instruction::unary(Mov, 1, r(10, UW), flag).unmasked();
    let fill = Instruction::unary(Mov, 1, flag, r(10, UW).scalar()).unmasked();
    let program = [compare(1), spill, compare(11), fill, skip_if(PredicateControl::Normal)];
    assert_eq!(complaint(0b01, &program), None);
    assert!(complaint(0b10, &program).is_some());
}

#[test]
fn the_address_register_and_the_accumulator_are_watched() {
    let indirect = Register::new(Place::Indirect { address: 0, offset: 0 }, UD, Region::SCALAR);
    let gather = Instruction::unary(Mov, 8, r(10, UD), indirect);
    let point = Instruction::unary(Mov, 1, Register::arf(Arf::Address, 0, 0, UW), 32_u16);
    breaks(&[gather], "of a0 decides an operand's place");
    passes(&[point, gather, load(10)]);

    let high = binary(Mach, 10, r(1, UD), r(2, UD)).writing_accumulator();
    breaks(&[high, load(10)], "decides an address");
    passes(&[Instruction::unary(Mov, 8, Register::accumulator(UD), 0_u32), high, load(10)]);
}

#[test]
fn only_enabled_channels_count_and_are_written() {
    assert_eq!(complaint(0x0f, &[copy(10, 1), load(10), load(20)]), None);
    assert!(complaint(0x0f, &[copy(10, 1), load(10).unmasked()]).is_some());
    assert!(complaint(0x0f, &[load(1), load(20).unmasked()]).is_some());
}

#[test]
fn bits_that_are_masked_or_shifted_away_do_not_count() {
    let low_bytes = Instruction::unary(Mov, 8, r(10, UB).strided(4), r(1, UD));
    let then = |instruction| [low_bytes, instruction, load(11)];
    passes(&then(binary(And, 11, r(10, UD), 0xff_u32)));
    passes(&then(binary(Or, 11, r(10, UD), !0xff_u32)));
    passes(&then(binary(Shl, 11, r(10, UD), 24_u32)));
    breaks(&then(binary(And, 11, r(10, UD), 0x1ff_u32)), "an address");
    breaks(&then(binary(Shl, 11, r(10, UD), 23_u32)), "an address");
    breaks(&then(binary(Shr, 11, r(10, UD), 24_u32)), "an address");
}

#[test]
fn a_selection_depends_on_its_predicate_and_its_choice() {
    let select = |predicate| binary(Sel, 11, r(1, UD), r(10, UD)).predicated(Flag(0), predicate);
    passes(&[compare(1), select(Predicate::SET), load(11)]);
    breaks(&[compare(1), select(Predicate::CLEAR), load(11)], "an address");
    let blind = copy(11, 2).predicated(Flag(0), Predicate::SET);
    breaks(&[copy(11, 1), blind, load(11)], "an address");
}

#[test]
fn stores_and_atomics_need_their_data() {
    let space = Space::Surface(0);
    let add = Message::Atomic { op: AtomicOp::Add, space, lanes: 8, wide: false, returns: false };
    passes(&[untyped(Access::Write, 2), send(add, 2)]);
    breaks(&[untyped(Access::Write, 3)], "of r4 decides what is stored");
    breaks(&[send(add, 3)], "decides an atomic operand");
}

#[test]
fn an_image_message_follows_all_its_lanes_and_its_header() {
    let load = |payload, header| {
        let (op, mode) = (SamplerOp::Load, SamplerMode::Simd16);
        let message = Message::Sample { op, surface: 0, sampler: 0, mode, half: false };
        let lengths =
            Lengths { payload: 2 + u8::from(header), response: 8, header, ..Default::default() };
        let message = message.pack_with(Generation::Gen9, lengths).unwrap();
        Instruction::send(16, r(20, UD), r(payload, UD), None, message)
    };
    assert!(complaint(0xffff, &[load(3, false)]).unwrap().contains("a coordinate"));
    breaks(&[copy(5, 1), load(4, true)], "a header");
    let use_of = |number| [load(1, false), untyped(Access::Read, number)];
    passes(&use_of(20));
    breaks(&use_of(21), "an address");
}
