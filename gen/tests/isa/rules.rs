//! Each rule of the validator, tripped.

use cruller_gen::chip::Chip::{self, Bdw, Bxt, Hsw, Icl, Ivb, Skl};
use cruller_gen::isa::Opcode::{
    self, Add, Addc, And, Bfi1, Cbit, Cmp, Mach, Mad, Mov, Mul, Sel, Shl,
};
use cruller_gen::isa::Type::{self, B, D, DF, F, HF, Q, UD, V, W};
use cruller_gen::isa::message::{MessageDescriptor, SharedFunction};
use cruller_gen::isa::{
    self, Arf, Condition, Destination, Flag, Immediate, Instruction, MathFunction, Place, Region,
    Register, Source,
};

fn r(number: u8, ty: Type) -> Register {
    Register::grf(number, ty)
}

fn mov(size: u8, dst: impl Into<Destination>, source: impl Into<Source>) -> Instruction {
    Instruction::unary(Mov, size, dst, source)
}

fn binary(opcode: Opcode, size: u8, [dst, first, second]: [Type; 3]) -> Instruction {
    Instruction::binary(opcode, size, r(2, dst), r(4, first), r(6, second))
}

/// A message with a payload of two registers, and a second as long if there is one.
fn send(
    function: SharedFunction,
    response: u32,
    payload: Register,
    second: Option<Register>,
) -> Instruction {
    let extended = if second.is_some() { 2 << 6 } else { 0 };
    let message = MessageDescriptor { function, descriptor: 2 << 25 | response << 20, extended };
    Instruction::send(8, r(126, UD), payload, second, message)
}

#[test]
fn every_rule_can_be_broken() {
    use SharedFunction::{DataCache, ThreadSpawner};
    let region = |size, vertical, width, horizontal| {
        mov(size, r(2, D), r(4, D).with_region(Region::new(vertical, width, horizontal)))
    };
    let indirect = Register::new(Place::Indirect { address: 0, offset: 0 }, D, Region::PER_CHANNEL);
    let compare = binary(Cmp, 16, [D; 3]).with_condition(Flag(0), Condition::Lt);
    let division = Instruction::math(MathFunction::Fdiv, 8, r(2, F), r(4, F), r(6, F));
    let cases: &[(&str, Chip, Instruction)] = &[
        ("encodable", Hsw, mov(8, r(2, HF), r(4, HF))),
        ("channel-offset", Skl, binary(Add, 16, [D; 3]).at_channel(8)),
        ("control-switch", Skl, mov(1, Register::arf(Arf::Control, 0, 0, UD), 0)),
        ("no-align16", Icl, Instruction { align16: true, ..binary(Add, 8, [F; 3]) }),
        (
            "return-region",
            Icl,
            Instruction::unary(Opcode::Ret, 16, Register::null(UD), r(2, D).scalar()),
        ),
        ("send-payload", Skl, send(DataCache, 0, indirect, None)),
        ("send-extent", Skl, send(DataCache, 3, r(4, UD), None)),
        ("end-of-thread-registers", Skl, send(ThreadSpawner, 0, r(111, UD), None)),
        ("send-result", Skl, send(DataCache, 1, r(4, UD), None).saturated()),
        ("send-r127", Skl, send(DataCache, 2, r(125, UD), None)),
        ("split-send-overlap", Skl, send(DataCache, 0, r(4, UD), Some(r(5, UD)))),
        ("null-source", Skl, mov(8, r(2, D), Source::NULL)),
        ("missing-type", Icl, binary(Add, 8, [Q; 3])),
        ("operand-size", Skl, binary(Add, 16, [DF; 3])),
        ("conversion", Skl, mov(8, r(2, Q), r(4, B))),
        ("mixed-sources", Skl, binary(Add, 8, [F, F, D])),
        ("mixed-float-size", Skl, binary(Add, 16, [F, F, HF])),
        ("byte-source", Icl, binary(Add, 8, [W, W, B])),
        ("integer-opcode", Skl, binary(Shl, 8, [F; 3])),
        ("carry", Skl, binary(Addc, 8, [UD; 3])),
        ("dword-accumulator", Skl, binary(Mach, 16, [D; 3])),
        ("compare-condition", Skl, binary(Cmp, 8, [D; 3])),
        ("select", Skl, binary(Sel, 8, [D; 3])),
        ("logic-abs", Skl, Instruction::binary(And, 8, r(2, D), r(4, D).abs(), 1)),
        ("multiply-order", Skl, binary(Mul, 8, [D, W, D])),
        ("multiply-modifiers", Skl, binary(Mul, 8, [D; 3]).saturated()),
        ("multiply-width", Icl, binary(Mul, 8, [D; 3])),
        ("math-operands", Hsw, Instruction::math(MathFunction::Pow, 8, r(2, F), r(4, F), 2.0_f32)),
        (
            "integer-division",
            Skl,
            Instruction::math(MathFunction::Quotient, 16, r(2, D), r(4, D), r(6, D)),
        ),
        ("after-division", Skl, binary(Add, 16, [F; 3])),
        ("opcode-types", Skl, Instruction::ternary(Mad, 8, r(2, D), [r(4, D); 3])),
        ("opcode-destination", Skl, Instruction::unary(Cbit, 4, r(2, Q), r(4, UD))),
        ("opcode-modifiers", Skl, binary(And, 8, [D; 3]).saturated()),
        ("mixed-mode", Bdw, binary(Add, 8, [F, F, HF])),
        (
            "half-math-size",
            Skl,
            Instruction::math(MathFunction::Pow, 16, r(2, HF), r(4, HF), r(6, HF)),
        ),
        ("element-alignment", Skl, mov(4, r(2, D), Register::grf_at(130, D))),
        (
            "two-registers",
            Skl,
            Instruction::ternary(Mad, 16, Register::grf_at(80, F), [r(8, F); 3]),
        ),
        ("width", Skl, region(4, 8, 8, 1)),
        ("single-row", Skl, region(8, 4, 8, 1)),
        ("single-column", Skl, region(8, 1, 1, 1)),
        ("scalar-region", Skl, region(1, 1, 1, 0)),
        ("destination-stride", Skl, mov(8, Destination { stride: 0, ..r(2, D).into() }, 1)),
        ("row-in-one-register", Skl, region(16, 16, 16, 1)),
        ("packed-bytes", Skl, binary(Add, 8, [B; 3])),
        ("narrowing", Skl, mov(8, r(2, W), r(4, D))),
        ("half-conversion", Skl, mov(8, r(2, HF), r(4, W))),
        ("vector-immediate", Skl, mov(8, r(2, D), Immediate::new(V, 0x7654_3210))),
        ("even-split", Hsw, mov(8, Register::grf_at(68, D), 1)),
        ("matching-span", Hsw, mov(16, r(2, D), r(4, B))),
        ("qword-regions", Bxt, mov(4, r(2, DF), r(4, F))),
        ("qword-operands", Bxt, mov(4, Register::accumulator(DF), r(4, DF))),
        ("row-addresses", Skl, Instruction::binary(Add, 8, r(2, D), r(4, D), indirect)),
        (
            "accumulator-source",
            Hsw,
            Instruction::binary(Add, 8, r(2, F), r(4, F), Register::accumulator(F)),
        ),
        ("double-pairs", Ivb, mov(8, r(2, DF), r(4, DF).scalar())),
        ("double-channels", Ivb, mov(16, r(2, DF), r(4, DF).with_region(Region::new(8, 8, 1)))),
        ("second-half-channels", Hsw, mov(8, r(2, D).strided(2), 1)),
        ("three-source-size", Ivb, Instruction::ternary(Mad, 16, r(2, F), [r(4, F); 3])),
        ("compare-size", Ivb, compare),
        ("compare-switch", Hsw, Instruction { dst: Register::null(D).into(), ..compare }),
        ("insert-size", Hsw, binary(Bfi1, 16, [UD; 3])),
        ("second-accumulator", Ivb, binary(Mach, 8, [D; 3]).at_channel(8)),
    ];
    for (name, chip, instruction) in cases {
        let previous = (*name == "after-division").then_some(&division);
        assert_eq!(
            isa::validate_after(*chip, previous, instruction).map_err(|violation| violation.name),
            Err(*name),
            "{instruction}"
        );
    }
    assert!(isa::rule_names().eq(cases.iter().map(|case| case.0)));
}
