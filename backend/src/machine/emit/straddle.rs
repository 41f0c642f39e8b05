//! A read of several dwords that starts just before its buffer is out of bounds as a whole. Its
//! lanes then read the later dwords again, one at a time.
//!
//! This uses f1, which nothing else does. Its bits for idle lanes stay as they were, which at worst
//! runs the reads for no lane.

use cruller_gen::chip::Chip;
use cruller_gen::isa::message::Message;
use cruller_gen::isa::{
    Condition, Flag, GRF_BYTES, Instruction, Opcode, Place, Predicate, PredicateControl, Register,
    Type,
};

use crate::machine::{Lanes, SPARE_FLAG};

pub fn guard(chip: Chip, read: Instruction, offsets: Register, code: &mut Vec<Instruction>) {
    let (lanes, generation) = (Lanes::of(&read), chip.generation());
    let message = read.message().and_then(|it| Message::unpack(generation, it).ok());
    let (Some(Message::Untyped { access, space, channels, .. }), Place::Grf { number, .. }) =
        (message, read.dst.place)
    else {
        unreachable!("only an untyped read is guarded");
    };
    let single = Message::Untyped { access, space, lanes: lanes.count, channels: 1 };
    let single = single.pack(generation, false).expect("the chip has the longer form");
    let later = channels.count_ones() as i32 - 1;
    let for_strays = |instruction| lanes.apply(instruction).predicated(SPARE_FLAG, Predicate::SET);
    let step = |bytes: i32| {
        let offsets = offsets.retyped(Type::D);
        for_strays(Instruction::binary(Opcode::Add, 1, offsets, offsets, bytes))
    };
    let mut mending = Vec::new();
    for dword in 1..=later as usize {
        let start = usize::from(number) * GRF_BYTES + dword * 4 * usize::from(lanes.count);
        let response = Register::grf_at(start as u16, Type::UD);
        mending
            .extend([step(4), for_strays(Instruction::send(1, response, offsets, None, single))]);
    }
    mending.push(step(-4 * later));

    let test = Instruction::binary(
        Opcode::Cmp,
        1,
        Register::null(Type::UD),
        offsets,
        (-4 * later).cast_unsigned(),
    );
    let control = PredicateControl::Any(lanes.count);
    let skip = Instruction::jump(Opcode::Jmpi, 1, ((mending.len() + 1) * read.size()) as i32, 0);
    code.push(lanes.apply(test).with_condition(SPARE_FLAG, Condition::Ge));
    code.push(read);
    code.push(
        skip.predicated(Flag(SPARE_FLAG.0 + lanes.first / 16), Predicate { control, invert: true }),
    );
    code.extend(mending);
}
