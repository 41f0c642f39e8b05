//! Rules about where the elements of operands lie in Align1 mode.

use super::{Rule, Subject};
use crate::chip::Generation::{Gen8, Gen9};
use crate::isa::{Arf, GRF_BYTES, GRF_COUNT, Opcode, Place, Region, Register, Type};

pub const EXTENTS: &[Rule] = &[
    Rule {
        name: "element-alignment",
        requirement: "an operand must be aligned to its type",
        origin: "IVB 3.3.5",
        is_broken: |s| {
            operands(s).any(|operand| !byte(operand.place).is_multiple_of(operand.ty.bytes()))
        },
    },
    Rule {
        name: "two-registers",
        requirement: "an operand must lie within two adjacent general registers",
        origin: "BXT 3.1 and 3.2",
        is_broken: |s| {
            operands(s).any(|operand| {
                let Place::Grf { number, .. } = operand.place else { return false };
                let last = last_register(s, &operand);
                last > 1 || usize::from(number) + last >= GRF_COUNT
            })
        },
    },
];

/// For one- and two-source instructions.
pub const ALIGN1: &[Rule] = &[
    Rule {
        name: "width",
        requirement: "a region's width must not exceed the execution size",
        origin: "BXT 2.1",
        is_broken: |s| {
            s.registers().any(|register| register.region.width > s.instruction.exec_size)
        },
    },
    Rule {
        name: "single-row",
        requirement: "a region of one row must have a vertical stride of its width times its horizontal stride",
        origin: "BXT 2.2",
        is_broken: |s| {
            regions(s).any(|(vertical, width, horizontal)| {
                width == s.instruction.exec_size
                    && horizontal != 0
                    && vertical != width * horizontal
            })
        },
    },
    Rule {
        name: "single-column",
        requirement: "a region of width 1 must have a horizontal stride of 0",
        origin: "BXT 2.4",
        is_broken: |s| {
            s.registers()
                .any(|register| register.region.width == 1 && register.region.horizontal != 0)
        },
    },
    Rule {
        name: "scalar-region",
        requirement: "a single channel, or two strides of 0, must have the region <0;1,0>",
        origin: "BXT 2.5 and 2.6",
        is_broken: |s| {
            regions(s).any(|region| {
                (s.instruction.exec_size == 1 || (region.0, region.2) == (0, 0))
                    && region != (0, 1, 0)
            })
        },
    },
    Rule {
        name: "destination-stride",
        requirement: "the destination's stride must not be 0",
        origin: "BXT 2.7",
        is_broken: |s| s.instruction.dst.stride == 0,
    },
    Rule {
        name: "row-in-one-register",
        requirement: "a row must not cross from one register to the next",
        origin: "BXT 2.8",
        is_broken: |s| {
            s.registers().filter(|register| is_general(register)).any(|register| {
                let width = usize::from(register.region.width);
                channels(s).any(|channel| {
                    register_of(register, channel) != register_of(register, channel / width * width)
                })
            })
        },
    },
    Rule {
        name: "packed-bytes",
        requirement: "only a raw move may write consecutive bytes",
        origin: "BXT 4.1",
        is_broken: |s| {
            let dst = s.instruction.dst;
            dst.ty.bytes() == 1
                && dst.stride == 1
                && s.instruction.exec_size > 1
                && !is_byte_move(s)
        },
    },
    Rule {
        name: "narrowing",
        requirement: "a narrower destination must be strided and aligned like the execution type",
        origin: "BXT 1.2, 4.2 and 5",
        is_broken: |s| {
            let (dst, wide) = (s.instruction.dst, s.instruction.execution_type().bytes());
            let size = dst.ty.bytes();
            let packs_halves = s.mixes_floats() && s.has_mixed_mode();
            if size >= wide || s.instruction.exec_size == 1 || is_byte_move(s) || packs_halves {
                return false;
            }
            let slack = if size == 1 || size == 2 && s.generation >= Gen9 { size } else { 0 };
            // Intel's compiler also spreads the byte results of word arithmetic a dword apart.
            let is_spread = (size, wide, step(s)) == (1, 2, 4);
            step(s) != wide && !is_spread || byte(dst.place) % wide > slack
        },
    },
    Rule {
        name: "half-conversion",
        requirement: "a conversion between integers and halves must write aligned dwords",
        origin: "BXT, special restrictions",
        is_broken: |s| {
            let dst = s.instruction.dst;
            let converts = s.has_source_type(|ty| {
                ty == Type::HF && !dst.ty.is_float() || dst.ty == Type::HF && !ty.is_float()
            });
            converts
                && (!byte(dst.place).is_multiple_of(4)
                    || step(s) != 4 && s.instruction.exec_size > 1)
        },
    },
    Rule {
        name: "vector-immediate",
        requirement: "a vector immediate needs a destination aligned to 16 bytes, and strided like its elements or as up to 4 dwords",
        origin: "IVB 3.3.4; IGC's ReduceExecSize.cpp",
        is_broken: |s| {
            let aligned = byte(s.instruction.dst.place).is_multiple_of(16);
            let few_dwords = step(s) == 4 && s.instruction.exec_size <= 4;
            s.has_source_type(|ty| {
                ty.is_packed_vector() && !(aligned && (step(s) == ty.bytes() || few_dwords))
            })
        },
    },
    Rule {
        name: "even-split",
        requirement: "before Gen9, and in math, a destination in two registers must have half its channels in each",
        origin: "Mesa",
        is_broken: |s| {
            let dst = destination(s);
            let in_first = channels(s).filter(|&channel| register_of(&dst, channel) == 0).count();
            let applies = s.generation <= Gen8 || s.instruction.opcode == Opcode::Math;
            applies
                && is_general(&dst)
                && last_register(s, &dst) == 1
                && 2 * in_first != channels(s).len()
        },
    },
    Rule {
        name: "matching-span",
        requirement: "before Gen8 a destination in two registers needs sources that are in two, scalar, or words widened to dwords",
        origin: "Mesa",
        is_broken: |s| {
            let dst = destination(s);
            let is_short = |source: &Register| {
                let stride = source.region.stride(s.instruction.exec_size);
                let widens = source.ty.bytes() == 2 && stride == Some(1) && step(s) == 4;
                is_general(source) && last_register(s, source) == 0 && stride != Some(0) && !widens
            };
            s.generation < Gen8
                && is_general(&dst)
                && last_register(s, &dst) == 1
                && s.registers().any(is_short)
        },
    },
    Rule {
        name: "qword-regions",
        requirement: "on this chip, 64-bit operations and dword multiplies need sources that are scalar or line up with the destination on qwords",
        origin: "BXT 6",
        is_broken: |s| {
            let is_askew = |source: &Register| match source.region.stride(s.instruction.exec_size) {
                Some(0) => false,
                Some(stride) => {
                    let lined_up = usize::from(stride) * source.ty.bytes() == step(s)
                        && byte(source.place) == byte(s.instruction.dst.place);
                    !lined_up || !step(s).is_multiple_of(8)
                }
                None => true,
            };
            has_qword_rules(s) && s.registers().any(is_askew)
        },
    },
    Rule {
        name: "qword-operands",
        requirement: "on this chip, 64-bit operations and dword multiplies use neither indirect addressing nor architecture registers",
        origin: "BXT 6",
        is_broken: |s| {
            has_qword_rules(s)
                && operands(s).any(|operand| !is_general(&operand) && !operand.place.is_null())
        },
    },
    Rule {
        name: "row-addresses",
        requirement: "only an indirect src0 of at most 16 channels may have an address for each row",
        origin: "BXT 8",
        is_broken: |s| {
            s.registers().enumerate().any(|(slot, register)| {
                let may =
                    slot == 0 && register.place.byte().is_none() && s.instruction.exec_size <= 16;
                register.region.vertical.is_none() && !may
            })
        },
    },
    Rule {
        name: "accumulator-source",
        requirement: "before Gen8 only src0 may be the accumulator",
        origin: "IVB 3.3.3.5",
        is_broken: |s| {
            s.generation < Gen8
                && s.registers().skip(1).any(|register| register.place.is_arf(Arf::Accumulator))
        },
    },
];

fn channels(subject: &Subject<'_>) -> std::ops::Range<usize> {
    0..subject.instruction.exec_size.into()
}

fn byte(place: Place) -> usize {
    place.byte().unwrap_or(0).into()
}

/// Bytes between the destination's elements.
fn step(subject: &Subject<'_>) -> usize {
    usize::from(subject.instruction.dst.stride) * subject.instruction.dst.ty.bytes()
}

fn destination(subject: &Subject<'_>) -> Register {
    let dst = subject.instruction.dst;
    Register::new(dst.place, dst.ty, Region::strided(dst.stride))
}

fn operands<'a>(subject: &'a Subject<'_>) -> impl Iterator<Item = Register> + 'a {
    subject.registers().copied().chain([destination(subject)])
}

/// The sources' regions that have a vertical stride.
fn regions<'a>(subject: &'a Subject<'_>) -> impl Iterator<Item = (u8, u8, u8)> + 'a {
    let parts = |Region { vertical, width, horizontal }| Some((vertical?, width, horizontal));
    subject.registers().filter_map(move |register| parts(register.region))
}

fn is_general(register: &Register) -> bool {
    matches!(register.place, Place::Grf { .. })
}

/// Which register a channel's element is in, counted from the operand's first.
fn register_of(register: &Register, channel: usize) -> usize {
    (byte(register.place) + register.region.element(channel) * register.ty.bytes()) / GRF_BYTES
}

fn last_register(subject: &Subject<'_>, register: &Register) -> usize {
    channels(subject).map(|channel| register_of(register, channel)).max().unwrap_or(0)
}

fn is_byte_move(subject: &Subject<'_>) -> bool {
    let is_raw = matches!(subject.instruction.opcode, Opcode::Mov | Opcode::Smov)
        && !subject.instruction.saturate
        && !subject.is_modified();
    is_raw && !subject.has_type(|ty| ty.bytes() > 1)
}

fn has_qword_rules(subject: &Subject<'_>) -> bool {
    subject.chip.facts().has_qword_region_rules
        && (subject.has_type(|ty| ty.bytes() == 8) || subject.multiplies_dwords())
}
