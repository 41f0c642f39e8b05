//! Rules about types, modifiers and particular opcodes.

use std::ops::Range;

use super::{Rule, Subject, is_dword};
use crate::chip::Generation::{Gen8, Gen11};
use crate::isa::Opcode::*;
use crate::isa::{
    Arf, Detail, GRF_BYTES, GRF_COUNT, MathFunction, Place, Source, ThreadControl, Type,
};

/// The first register that a thread's last message may come from.
const FIRST_FINAL_REGISTER: usize = 112;

pub const ANY: &[Rule] = &[
    Rule {
        name: "encodable",
        requirement: "the generation must have an encoding for the instruction",
        origin: "Mesa",
        is_broken: |s| crate::isa::encode(s.generation, s.encoded).is_err(),
    },
    Rule {
        name: "channel-offset",
        requirement: "the channel offset must be a multiple of the execution size",
        origin: "IVB, the QtrCtrl field",
        is_broken: |s| {
            // Mesa's Haswell code sets NibCtrl on 8 channels.
            let ignored = if s.generation < Gen8 { 4 } else { 0 };
            !(s.instruction.channel_offset & !ignored).is_multiple_of(s.instruction.exec_size)
        },
    },
    Rule {
        name: "control-switch",
        requirement: "an instruction with cr0 as an operand must switch threads",
        origin: "IVB 3.3.3.8",
        is_broken: |s| {
            let places = s.registers().map(|register| register.place);
            places.chain([s.instruction.dst.place]).any(|place| place.is_arf(Arf::Control))
                && s.instruction.thread_control != ThreadControl::Switch
        },
    },
    Rule {
        name: "no-align16",
        requirement: "Gen11 has no Align16 mode",
        origin: "Mesa",
        is_broken: |s| s.generation >= Gen11 && s.instruction.align16,
    },
    Rule {
        name: "return-region",
        requirement: "a return reads its address and its mask, as a row of two",
        origin: "IVB, ret; Intel's compiler varies the vertical stride",
        is_broken: |s| {
            let link = s.instruction.src[0].register();
            s.instruction.opcode == Ret
                && link.is_none_or(|it| (it.region.width, it.region.horizontal) != (2, 1))
        },
    },
];

pub const SEND: &[Rule] = &[
    Rule {
        name: "send-payload",
        requirement: "a payload must start a general register, directly addressed",
        origin: "Mesa",
        is_broken: |s| {
            !s.registers()
                .next()
                .is_some_and(|first| matches!(first.place, Place::Grf { byte: 0, .. }))
        },
    },
    Rule {
        name: "send-extent",
        requirement: "payloads and the response must end within the general registers",
        origin: "IVB, send",
        is_broken: |s| spans(s).iter().any(|span| span.end > GRF_COUNT),
    },
    Rule {
        name: "end-of-thread-registers",
        requirement: "the last message must come from r112 to r127",
        origin: "Mesa",
        is_broken: |s| {
            let is_low = |place| number(place).is_some_and(|number| number < FIRST_FINAL_REGISTER);
            s.instruction.ends_thread() && s.registers().any(|register| is_low(register.place))
        },
    },
    Rule {
        name: "send-result",
        requirement: "a send neither saturates nor writes the accumulator",
        origin: "IVB, send",
        is_broken: |s| s.instruction.saturate || s.instruction.dst.place.is_arf(Arf::Accumulator),
    },
    Rule {
        name: "send-r127",
        requirement: "a response that overlaps the payload must not include r127",
        origin: "Mesa",
        is_broken: |s| {
            let [payload, _, response] = spans(s);
            s.generation >= Gen8
                && !s.instruction.opcode.is_split_send()
                && response.end == GRF_COUNT
                && overlap(&payload, &response)
        },
    },
    Rule {
        name: "split-send-overlap",
        requirement: "the two payloads must not overlap",
        origin: "Mesa",
        is_broken: |s| {
            let [first, second, _] = spans(s);
            overlap(&first, &second)
        },
    },
];

pub const ARITHMETIC: &[Rule] = &[
    Rule {
        name: "null-source",
        requirement: "a source must not be the null register",
        origin: "Mesa",
        is_broken: |s| s.registers().any(|register| register.place.is_null()),
    },
    Rule {
        name: "missing-type",
        requirement: "the chip must have the 64-bit types that are used",
        origin: "Mesa",
        is_broken: |s| {
            let facts = s.chip.facts();
            s.has_type(|ty| {
                ty.bytes() == 8 && !if ty.is_float() { facts.has_fp64 } else { facts.has_int64 }
            })
        },
    },
    Rule {
        name: "operand-size",
        requirement: "the execution size times the widest type must not exceed 64 bytes",
        origin: "BXT 1.1",
        is_broken: |s| {
            // Intel's compiler uses `smov` on 16 qwords, with one of them enabled.
            s.instruction.opcode != Smov
                && s.generation >= Gen8
                && s.has_type(|ty| ty.bytes() * usize::from(s.instruction.exec_size) > 64)
        },
    },
    Rule {
        name: "conversion",
        requirement: "nothing converts directly between a 64-bit type and a byte or a half",
        origin: "Mesa",
        is_broken: |s| {
            let (dst, is_small) =
                (s.instruction.dst.ty, |ty: Type| ty.bytes() == 1 || ty == Type::HF);
            // The manual says it of moves, and Intel's compiler gives bytes to other qword operations.
            let is_bare = s.instruction.opcode == Mov || dst.is_float();
            let widens = |ty| ty == Type::HF || is_small(ty) && is_bare;
            dst.bytes() == 8 && s.has_source_type(widens)
                || is_small(dst) && s.has_source_type(|ty| ty.bytes() == 8)
        },
    },
    Rule {
        name: "mixed-sources",
        requirement: "sources must be all integers or all floats",
        origin: "IVB, the type table of each opcode",
        is_broken: |s| s.has_source_type(Type::is_float) && s.has_source_type(|ty| !ty.is_float()),
    },
    Rule {
        name: "mixed-float-size",
        requirement: "mixing halves and singles is limited to 8 channels, except in a move or to strided halves",
        origin: "BXT 7; Mesa",
        is_broken: |s| {
            let wide = s.instruction.exec_size > 8 && s.instruction.dst.stride == 1;
            s.mixes_floats() && wide && s.instruction.opcode != Mov
        },
    },
    Rule {
        name: "byte-source",
        requirement: "on Gen11 only src0 may be a byte",
        origin: "Mesa",
        is_broken: |s| {
            s.generation >= Gen11
                && s.instruction.sources().iter().skip(1).any(|source| source.ty().bytes() == 1)
        },
    },
    Rule {
        name: "integer-opcode",
        requirement: "logic, shifts and bit operations take integers",
        origin: "IVB, the type table of each opcode",
        is_broken: |s| {
            let opcode = s.instruction.opcode;
            let on_bits = matches!(opcode, Shl | Shr | Asr | Rol | Ror | Bfe | Bfi1 | Bfi2 | Bfrev);
            let counts = matches!(opcode, Avg | Mach | Addc | Subb | Lzd | Cbit | Fbl | Fbh);
            (on_bits || counts || opcode.is_logic()) && s.has_source_type(Type::is_float)
        },
    },
    Rule {
        name: "carry",
        requirement: "addc and subb need AccWrEn, and a destination other than the accumulator",
        origin: "IVB, addc and subb",
        is_broken: |s| {
            let fits = s.instruction.acc_write && !s.instruction.dst.place.is_arf(Arf::Accumulator);
            matches!(s.instruction.opcode, Addc | Subb) && !fits
        },
    },
    Rule {
        name: "dword-accumulator",
        requirement: "the accumulator holds 8 channels of dwords",
        origin: "IVB 3.3.3.5",
        is_broken: |s| {
            let implicit = s.instruction.acc_write || matches!(s.instruction.opcode, Mac | Mach);
            let dst = s.instruction.dst;
            let uses = implicit && is_dword(s.instruction.execution_type())
                || dst.place.is_arf(Arf::Accumulator) && is_dword(dst.ty);
            uses && s.instruction.exec_size > 8 && s.generation < Gen11
        },
    },
    Rule {
        name: "compare-condition",
        requirement: "cmp, cmpn and csel need a condition",
        origin: "Mesa",
        is_broken: |s| {
            matches!(s.instruction.opcode, Cmp | Cmpn | Csel) && s.instruction.condition.is_none()
        },
    },
    Rule {
        name: "select",
        requirement: "sel needs either a predicate or a condition",
        origin: "Mesa",
        is_broken: |s| {
            s.instruction.opcode == Sel
                && s.instruction.predicate.is_some() == s.instruction.condition.is_some()
        },
    },
    Rule {
        name: "logic-abs",
        requirement: "a logic instruction takes no absolute value",
        origin: "Mesa",
        is_broken: |s| {
            s.generation >= Gen8
                && s.instruction.opcode.is_logic()
                && s.registers().any(|register| register.absolute)
        },
    },
    Rule {
        name: "multiply-order",
        requirement: "when a dword is multiplied by a narrower integer, the dword must be src0",
        origin: "Mesa",
        is_broken: |s| {
            let [first, second, _] = s.instruction.src.map(|source| source.ty());
            s.instruction.opcode == Mul && first.bytes() < 4 && is_dword(second)
        },
    },
    Rule {
        name: "multiply-modifiers",
        requirement: "a dword multiply takes neither saturation nor a condition",
        origin: "Mesa",
        is_broken: |s| {
            let modifies = s.instruction.saturate || s.instruction.condition.is_some();
            s.instruction.opcode == Mul
                && s.has_source_type(is_dword)
                && s.instruction.dst.ty.bytes() < 8
                && modifies
        },
    },
    Rule {
        name: "multiply-width",
        requirement: "no multiplier takes a 64-bit integer, nor Gen11's two dwords",
        origin: "IGC's HWConformity.cpp, fixMULInst",
        is_broken: |s| {
            let takes_qword = s.instruction.opcode == Mul
                && s.has_source_type(|ty| matches!(ty, Type::Q | Type::UQ));
            takes_qword || s.generation >= Gen11 && s.multiplies_dwords()
        },
    },
    Rule {
        name: "math-operands",
        requirement: "math uses directly addressed general registers, and immediates only from Gen8",
        origin: "IVB, math; Mesa's elk_eu_emit.c",
        is_broken: |s| {
            let is_barred = |source: &Source| match source {
                Source::Register(register) => number(register.place).is_none(),
                Source::Immediate(_) => s.generation < Gen8,
            };
            s.instruction.opcode == Math
                && (number(s.instruction.dst.place).is_none()
                    || s.instruction.sources().iter().any(is_barred))
        },
    },
    Rule {
        name: "integer-division",
        requirement: "integer division takes 8 channels of dwords of one signedness, without modifiers",
        origin: "IVB, math; Mesa",
        is_broken: |s| {
            let [first, second, _] = s.instruction.src.map(|source| source.ty());
            let fits = s.instruction.exec_size <= 8
                && is_dword(first)
                && first == second
                && !s.is_modified();
            matches!(s.instruction.detail, Detail::Math(function) if function.is_integer_division())
                && !fits
        },
    },
    Rule {
        name: "after-division",
        requirement: "on Gen8 and Gen9 a write to two registers must not follow fdiv or pow",
        origin: "Mesa's elk_fs_generator.cpp; IGC's SWWA.cpp",
        is_broken: |s| {
            let detail = s.previous.map(|previous| previous.detail);
            (Gen8..Gen11).contains(&s.generation)
                && matches!(detail, Some(Detail::Math(MathFunction::Fdiv | MathFunction::Pow)))
                && s.destination_bytes() > GRF_BYTES
        },
    },
];

fn number(place: Place) -> Option<usize> {
    if let Place::Grf { number, .. } = place { Some(number.into()) } else { None }
}

/// The registers of a send's two payloads and its response, as far as they are known.
fn spans(subject: &Subject<'_>) -> [Range<usize>; 3] {
    let instruction = subject.instruction;
    let lengths = instruction.message().map(|message| message.lengths()).unwrap_or_default();
    let source = |slot: usize| {
        instruction.src[slot].register().map_or(Place::NULL, |register| register.place)
    };
    [
        (source(0), lengths.payload),
        (source(1), lengths.second_payload),
        (instruction.dst.place, lengths.response),
    ]
    .map(|(place, length)| number(place).map_or(0..0, |first| first..first + usize::from(length)))
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}
