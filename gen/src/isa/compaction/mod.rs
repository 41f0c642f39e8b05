//! The 8-byte form of instructions. Its layout is from Mesa's `elk_eu_compact.c`.

mod tables;

use super::field::{self, Field, Runs, Word, moved, same, ternary};
use super::{Arf, Detail, Error, Instruction, Opcode, encode};
use crate::chip::Generation::{self, Gen7, Gen8, Gen11, Gen75};

/// Marks every instruction that has an 8-byte form and shortens the jumps across them.
/// One of them stays whole if that keeps the length a multiple of 16.
///
/// Code that computes addresses, or jumps outside itself or into an instruction, is left as it is.
pub fn compact(generation: Generation, instructions: &mut [Instruction]) {
    let before = offsets(instructions);
    let index_of =
        |from: usize, distance: i32| before.binary_search(&(before[from] + distance)).ok();
    let mut jumps = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        match (instruction.opcode, instruction.detail) {
            (Opcode::Calla, _) => return,
            (opcode, Detail::Jump { jip, uip }) => {
                let uip = if opcode.has_uip(generation) { uip } else { 0 };
                let (Some(jip), Some(uip)) = (index_of(index, jip), index_of(index, uip)) else {
                    return;
                };
                jumps.push((index, jip, uip));
            }
            (opcode, _) if opcode.is_branch() && opcode != Opcode::Ret => return,
            _ if instruction.dst.place.is_arf(Arf::InstructionPointer) => return,
            _ => {}
        }
    }
    for instruction in instructions.iter_mut() {
        let opcode = instruction.opcode;
        let eligible = !opcode.is_branch()
            && !opcode.is_send()
            && !instruction.is_macro()
            && !matches!(opcode, Opcode::Wait | Opcode::Nop);
        instruction.compacted = eligible
            && encode::encode_full(generation, instruction)
                .is_ok_and(|bits| shrink(generation, opcode, bits).is_some());
    }
    if instructions.iter().filter(|instruction| instruction.compacted).count() % 2 == 1
        && let Some(last) = instructions.iter_mut().rfind(|instruction| instruction.compacted)
    {
        last.compacted = false;
    }
    let after = offsets(instructions);
    for (index, jip, uip) in jumps {
        instructions[index].detail =
            Detail::Jump { jip: after[jip] - after[index], uip: after[uip] - after[index] };
    }
}

/// Where each instruction starts, and where the last one ends.
fn offsets(instructions: &[Instruction]) -> Vec<i32> {
    let ends = instructions.iter().scan(0, |end, instruction| {
        *end += instruction.size() as i32;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// A field of the compacted form, the bits it stands for, and the table between them, if any.
struct Part {
    short: Field,
    full: Field,
    table: Option<&'static [u64]>,
}

const fn copied(short: Runs, full: Field) -> Part {
    Part { short: same(full.name, short), full, table: None }
}

const fn indexed(short: Runs, full: Field, table: &'static [u64]) -> Part {
    Part { table: Some(table), ..copied(short, full) }
}

fn types(generation: Generation) -> Part {
    let table = match generation {
        Gen7 | Gen75 => tables::GEN7_TYPES,
        Gen11 => tables::GEN11_TYPES,
        _ => tables::GEN8_TYPES,
    };
    indexed(
        &[(17, 13)],
        moved("types", &[(46, 32), (63, 61)], &[(46, 35), (94, 89), (63, 61)]),
        table,
    )
}

const CONTROL: Field = moved(
    "control",
    &[(23, 8), (31, 31), (90, 89)],
    &[(8, 8), (34, 34), (10, 9), (23, 12), (33, 31)],
);

const BASIC: &[Part] = &[
    copied(&[(6, 0)], field::OPCODE),
    copied(&[(7, 7)], field::BREAKPOINT),
    indexed(&[(12, 8)], CONTROL, tables::CONTROL),
    copied(&[(23, 23)], field::ACC_WRITE),
    copied(&[(27, 24)], field::CONDITION),
    indexed(&[(34, 30)], same("src0 region", &[(88, 77)]), tables::SOURCE),
    copied(&[(47, 40)], field::DST.number),
    copied(&[(55, 48)], field::SRC[0].place.number),
];
const SUBREGISTERS: Part = indexed(
    &[(22, 18)],
    same("subregisters", &[(52, 48), (68, 64), (100, 96)]),
    tables::SUBREGISTERS,
);
const SECOND_REGISTER: &[Part] = &[
    indexed(&[(39, 35)], same("src1 region", &[(120, 109)]), tables::SOURCE),
    copied(&[(63, 56)], field::SRC[1].place.number),
];
/// Sign-extended to 32 bits.
const IMMEDIATE: Field = same("compacted immediate", &[(63, 56), (39, 35)]);

const TERNARY_SOURCES: Field =
    same("sources", &[(55, 37), (72, 65), (93, 86), (114, 107), (84, 83), (105, 104), (126, 125)]);
const TERNARY: &[Part] = &[
    copied(&[(6, 0)], field::OPCODE),
    indexed(&[(9, 8)], same("control", &[(28, 8), (36, 32)]), tables::TERNARY_CONTROL),
    indexed(&[(11, 10)], TERNARY_SOURCES, tables::TERNARY_SOURCES),
    copied(&[(18, 12)], ternary::DST_NUMBER),
    copied(&[(28, 28)], ternary::REPLICATE[0]),
    copied(&[(30, 30)], field::BREAKPOINT),
    copied(&[(31, 31)], field::SATURATE),
    copied(&[(32, 32)], ternary::REPLICATE[1]),
    copied(&[(33, 33)], ternary::REPLICATE[2]),
    copied(&[(36, 34)], ternary::DWORD[0]),
    copied(&[(39, 37)], ternary::DWORD[1]),
    copied(&[(42, 40)], ternary::DWORD[2]),
    copied(&[(49, 43)], ternary::NUMBER[0]),
    copied(&[(56, 50)], ternary::NUMBER[1]),
    copied(&[(63, 57)], ternary::NUMBER[2]),
];

impl Part {
    fn expand(&self, short: &mut Word, full: &mut Word) -> Result<(), Error> {
        let value = short.get(self.short);
        full.set(self.full, self.table.map_or(value, |table| table[value as usize]))
    }

    fn shrink(&self, full: &mut Word, short: &mut Word) -> Option<()> {
        let mut value = full.get(self.full);
        if let Some(table) = self.table {
            value = table.iter().position(|&row| row == value)? as u64;
        }
        short.set(self.short, value).ok()
    }
}

fn has_immediate(full: &mut Word) -> bool {
    field::SRC.iter().any(|source| full.byte(source.place.file) == field::FILE_IMMEDIATE)
}

pub(super) fn expand(generation: Generation, opcode: Opcode, bits: u64) -> Result<u128, Error> {
    let (short, full) = (&mut Word::new(generation, bits.into()), &mut Word::new(generation, 0));
    if opcode.is_three_source() {
        if generation < Gen8 {
            return Err(Error::Reserved { field: field::COMPACTED.name, value: 1 });
        }
        TERNARY.iter().try_for_each(|part| part.expand(short, full))?;
        return Ok(full.bits);
    }
    BASIC
        .iter()
        .chain([&types(generation), &SUBREGISTERS])
        .try_for_each(|part| part.expand(short, full))?;
    if has_immediate(full) {
        full.set(field::IMMEDIATE32, short.signed(IMMEDIATE) as u32)?;
    } else {
        SECOND_REGISTER.iter().try_for_each(|part| part.expand(short, full))?;
    }
    Ok(full.bits)
}

pub(super) fn shrink(generation: Generation, opcode: Opcode, bits: u128) -> Option<u64> {
    let (full, short) = (&mut Word::new(generation, bits), &mut Word::new(generation, 0));
    short.set(field::COMPACTED, true).ok()?;
    if opcode.is_three_source() {
        TERNARY.iter().try_for_each(|part| part.shrink(full, short))?;
    } else {
        if has_immediate(full) {
            short.set_signed(IMMEDIATE, full.signed(field::IMMEDIATE32).into(), 1).ok()?;
            full.set(field::IMMEDIATE32, 0_u8).ok()?;
            // The immediate replaces a row's third subregister, so Intel's compiler takes any.
            let first_two = full.get(SUBREGISTERS.full);
            let row = tables::SUBREGISTERS.iter().find(|&row| row & 0x3ff == first_two)?;
            full.set(SUBREGISTERS.full, *row).ok()?;
        } else {
            SECOND_REGISTER.iter().try_for_each(|part| part.shrink(full, short))?;
        }
        BASIC
            .iter()
            .chain([&types(generation), &SUBREGISTERS])
            .try_for_each(|part| part.shrink(full, short))?;
    }
    // A set bit that no part carries shows up here.
    let short = short.bits as u64;
    (expand(generation, opcode, short) == Ok(bits)).then_some(short)
}

#[cfg(test)]
mod tests {
    use crate::chip::Generation::Gen9;
    use crate::isa::{Instruction, Opcode, Register, Type, decode, encode};

    #[test]
    fn an_immediate_frees_the_third_subregister() {
        let [dst, src] = [5, 30].map(|number| Register::grf_at(32 * number + 4, Type::UD).scalar());
        let add = Instruction::binary(Opcode::Add, 1, dst, src, u32::MAX).unmasked();
        let compacted = Instruction { compacted: true, ..add };
        let bits = encode(Gen9, &compacted).unwrap();
        assert_eq!(decode(Gen9, &bits.to_le_bytes()), Ok(compacted));
    }
}
