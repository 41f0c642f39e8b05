//! Instructions that we construct, as `iga64` reads them.

use cruller_gen::chip::Generation::{self, Gen7, Gen8, Gen9, Gen11, Gen75};
use cruller_gen::isa::Type::{D, DF, F, UD, UW};
use cruller_gen::isa::iga::{self, Disagreement};
use cruller_gen::isa::message::{Access, Message, Space};
use cruller_gen::isa::{
    self, Arf, Condition, Error, Flag, Instruction, MathFunction, Opcode, Place, Predicate,
    PredicateControl, Region, Register, Source,
};
use strum::IntoEnumIterator;

fn r(number: u8, ty: isa::Type) -> Register {
    Register::grf(number, ty)
}

/// Instructions, and the text that each must be.
fn samples(generation: Generation) -> Vec<(Instruction, &'static str)> {
    let any = Predicate { control: PredicateControl::Any(16), invert: true };
    let indirect =
        Register::new(Place::Indirect { address: 2, offset: -8 }, F, Region::PER_CHANNEL);
    let scalar = |offset| Register::grf_at(offset, F).scalar();
    let write = Message::Untyped {
        access: Access::Write,
        space: Space::Surface(3),
        lanes: 16,
        channels: 1,
    };
    let mut all = vec![
        (
            Instruction::binary(Opcode::Add, 8, r(1, F), r(2, F).abs().negated(), 1.5_f32)
                .saturated()
                .at_channel(24),
            "add (8|M24) (sat)r1.0<1>:f -(abs)r2.0<1;1,0>:f 0x3FC00000:f",
        ),
        (
            Instruction::binary(Opcode::Cmp, 16, Register::null(D), r(2, D), -3_i16)
                .with_condition(Flag(3), Condition::Le),
            "cmp (16|M0) (le)f1.1 null<1>:d r2.0<1;1,0>:d -3:w",
        ),
        (
            Instruction::unary(Opcode::Mov, 8, r(1, F), indirect)
                .predicated(Flag(1), any)
                .unmasked(),
            "(W&~f0.1.any16h) mov (8|M0) r1.0<1>:f r[a0.2,-8]<1,0>:f",
        ),
        (
            Instruction::binary(Opcode::Addc, 8, r(1, UD), r(2, UD), r(3, UD))
                .writing_accumulator(),
            "addc (8|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud {AccWrEn}",
        ),
        (
            Instruction::unary(
                Opcode::Mov,
                1,
                Flag(2).register(),
                Register::arf(Arf::State, 0, 1, UW),
            ),
            "mov (1|M0) f1.0<1>:uw sr0.1<0;1,0>:uw",
        ),
        (
            Instruction::math(MathFunction::Sqrt, 8, r(1, F), r(2, F), Source::NULL),
            "math.sqt (8|M0) r1.0<1>:f r2.0<1;1,0>:f",
        ),
        (
            Instruction::ternary(Opcode::Mad, 1, scalar(40), [scalar(68), scalar(96), scalar(156)])
                .unmasked(),
            "(W) mad (1|M0) r1.2<1>:f r2.1<0;0>:f r3.0<0;0>:f r4.7<0>:f",
        ),
        (Instruction::jump(Opcode::Jmpi, 1, -32, 0), "(W) jmpi -32"),
        (
            Instruction::jump(Opcode::If, 16, 16, 32).predicated(Flag(0), Predicate::SET),
            "(f0.0) if (16|M0) 16 32",
        ),
        (Instruction::jump(Opcode::While, 16, -64, 0), "while (16|M0) -64"),
        (
            Instruction { dst: r(9, D).into(), ..Instruction::jump(Opcode::Call, 8, 16, 0) },
            "call (8|M0) r9.0 16",
        ),
        (Instruction::wait(), "(W) wait n0.0<0;1,0>:ud"),
    ];
    if generation >= Gen8 {
        all.push((Instruction::jump(Opcode::Goto, 16, 16, -48), "goto.b (16|M0) 16 -48"));
        all.push((Instruction::jump(Opcode::Join, 16, 16, 0), "join (16|M0) 16"));
    }
    if (Gen8..=Gen9).contains(&generation) {
        let double = |offset| Register::grf_at(offset, DF).scalar();
        all.push((
            Instruction::unary(Opcode::Mov, 4, r(1, DF), 2.0_f64),
            "mov (4|M0) r1.0<1>:df 0x4000000000000000:df",
        ));
        all.push((
            Instruction::ternary(Opcode::Mad, 1, double(40), [double(88), double(96), double(144)])
                .unmasked(),
            "(W) mad (1|M0) r1.1<1>:df r2.3<0;0>:df r3.0<0;0>:df r4.2<0>:df",
        ));
    }
    if generation >= Gen9 {
        let message = write.pack(generation, true).unwrap();
        all.push((
            Instruction::send(16, Register::null(UD), r(4, UD), Some(r(8, UD)), message),
            "sends (16|M0) null:ud r4 r8 0x8C 0x04025E03",
        ));
    }
    all
}

fn code(generation: Generation) -> Vec<u8> {
    let instructions = samples(generation).into_iter().map(|sample| sample.0);
    let padding = [Instruction::new(Opcode::Nop, 1); 2];
    isa::assemble(generation, &instructions.chain(padding).collect::<Vec<_>>()).unwrap()
}

#[test]
fn constructed_instructions_come_back_as_meant() {
    for generation in Generation::iter() {
        let decoded = isa::disassemble(generation, &code(generation)).unwrap();
        for ((_, instruction), (_, text)) in decoded.iter().zip(samples(generation)) {
            assert_eq!(instruction.display(generation).to_string(), text, "{generation:?}");
            assert_eq!(instruction.ignored_bits, 0, "{text}");
        }
    }
}

#[test]
fn iga_reads_them_as_we_do() {
    for generation in [Gen75, Gen8, Gen9, Gen11] {
        iga::compare(generation, &code(generation))
            .unwrap_or_else(|error| panic!("{generation:?}: {error}"));
    }
}

#[test]
fn the_comparison_notices_any_field() {
    let code = code(Gen9);
    let listing = isa::listing(Gen9, &code).unwrap();
    let changes = [
        ("addc", "subb"),
        ("M24", "M16"),
        ("(sat)", ""),
        ("(le)", "(lt)"),
        ("f1.1", "f1.0"),
        ("W&~", "W&"),
        ("r4.7", "r4.6"),
        ("<1,0>", "<2,0>"),
        ("-3:w", "-3:d"),
        ("0x3FC", "0x3FD"),
        ("-48", "-32"),
        ("0x8C", "0x4C"),
        (" {AccWrEn}", ""),
        ("nop\n", "\n"),
    ];
    for (from, to) in changes {
        let result = iga::compare_listing(Gen9, &code, &listing.replacen(from, to, 1));
        assert!(matches!(result, Err(Disagreement::Differs { .. })), "{from}: {result:?}");
    }
}

/// Tries each entry of each compaction table, in an `add` and a `mov` that are otherwise fixed.
#[test]
fn iga_expands_compacted_instructions_as_we_do() {
    for generation in [Gen75, Gen8, Gen9, Gen11] {
        let plain =
            Instruction::binary(Opcode::Add, 8, r(0, F), r(0, F).scalar(), r(0, F).scalar());
        let plain =
            isa::encode(generation, &Instruction { compacted: true, ..plain }).unwrap() as u64;
        let variants = [8, 13, 18, 30, 35]
            .map(|low| (0..32).map(move |index| plain & !(31 << low) | index << low));
        let readable = |bytes: &[u8; 8]| {
            isa::decode(generation, bytes).is_ok_and(|instruction| {
                let mut sources = instruction.sources().iter().filter_map(Source::register);
                !instruction.align16 && !sources.any(|source| source.place.is_null())
            })
        };
        let adds = variants.into_iter().flatten();
        let both = adds.flat_map(|add| [add, add & !0x7f | Opcode::Mov as u64]);
        let code: Vec<u8> = both.map(u64::to_le_bytes).filter(readable).flatten().collect();
        let count = iga::compare(generation, &code)
            .unwrap_or_else(|error| panic!("{generation:?}: {error}"));
        assert!(count > 240, "{generation:?}: {count}");
    }
}

#[test]
fn compaction_keeps_jumps_on_their_targets() {
    let add = Instruction::binary(Opcode::Add, 8, r(1, D), r(2, D).scalar(), 1);
    let mut kernel = [
        Instruction::jump(Opcode::If, 8, 48, 64),
        add,
        add,
        add,
        Instruction::jump(Opcode::Jmpi, 1, -48, 0),
    ];
    isa::compact(Gen9, &mut kernel);
    assert_eq!(kernel.map(|instruction| instruction.size()), [16, 8, 8, 16, 16]);
    assert_eq!(
        (kernel[0].to_string(), kernel[4].to_string()),
        ("if (8|M0) 32 48".into(), "(W) jmpi -32".into())
    );
}

#[test]
fn what_does_not_fit_is_refused() {
    let far = Register::new(Place::Indirect { address: 0, offset: 512 }, D, Region::SCALAR);
    let encode = |generation, instruction| isa::encode(generation, &instruction).unwrap_err();
    let mov = |source: Source| Instruction::unary(Opcode::Mov, 8, r(1, D), source);
    assert_eq!(
        encode(Gen9, mov(far.into())),
        Error::Overflow { field: "src0 address offset", value: 512 }
    );
    assert_eq!(
        encode(Gen7, Instruction::jump(Opcode::Endif, 8, 1 << 18, 0)),
        Error::Overflow { field: "JIP", value: 1 << 18 }
    );
    for (generation, instruction) in [
        (Gen9, mov(r(128, D).into())),
        (Gen9, mov(r(2, D).strided(3).into())),
        (Gen7, mov(1_i64.into())),
        (Gen75, Instruction::jump(Opcode::Goto, 8, 16, 16)),
        (Gen9, Instruction::binary(Opcode::Add, 8, r(1, D), 1, r(2, D))),
        (Gen9, Instruction::ternary(Opcode::Mad, 8, r(1, F), [r(2, F).strided(2); 3])),
    ] {
        assert!(matches!(encode(generation, instruction), Error::Unencodable(_)), "{instruction}");
    }
}

/// A listing leaves out the operands that a branch implies, so only its bytes can show them wrong.
/// On Gen7 we fill them as Mesa does, in `elk_eu_emit.c`.
#[test]
fn branches_have_the_bytes_that_iga_gives_them() {
    use Opcode::*;
    let link = r(9, D).with_region(Region::new(2, 2, 1));
    let branch = |opcode, size| Instruction {
        detail: isa::Detail::Jump { jip: 16, uip: 16 },
        ..Instruction::new(opcode, size)
    };
    let free = [Goto, Join].map(|opcode| branch(opcode, 16));
    let calls = [
        Instruction { dst: link.into(), ..branch(Call, 16) },
        Instruction::unary(Ret, 16, Register::null(UD), link),
    ];
    let jump = [branch(Jmpi, 1).unmasked()];
    let free_and_calls = [free, calls].concat();
    let all = [(Gen8, &free[..]), (Gen9, &free), (Gen11, &free_and_calls)];
    for (generation, branches) in all {
        for branch in branches.iter().chain(&jump) {
            let code = isa::assemble(generation, &[*branch, Instruction::new(Nop, 1)]).unwrap();
            let listing = isa::listing(generation, &code).unwrap();
            let theirs = iga::assemble(generation, &listing).unwrap();
            assert_eq!(code[..16], theirs[..16], "{generation:?}: {listing}");
        }
    }
}
