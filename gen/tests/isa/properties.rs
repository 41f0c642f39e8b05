//! What holds for random instructions, on every generation.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{self, Arf, Detail, Instruction, Opcode};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use strum::IntoEnumIterator;

const COMPACTED: u128 = 1 << 29;

/// The instructions among random bits, each with its bits.
fn instructions(generation: Generation, are_short: bool, tries: usize) -> Vec<(u128, Instruction)> {
    let mut random = SmallRng::seed_from_u64(1);
    let found = (0..tries).filter_map(|_| {
        let bits = match are_short {
            true => u128::from(random.random::<u64>()) | COMPACTED,
            // Sparse bits are more often an instruction.
            false => random.random::<u128>() & (random.random::<u128>() | 0x7f) & !COMPACTED,
        };
        Some((bits, isa::decode(generation, &bits.to_le_bytes()).ok()?))
    });
    let found = Vec::from_iter(found);
    assert!(found.len() > tries / 20, "{generation:?}: {}", found.len());
    found
}

#[test]
fn whatever_decodes_encodes_to_the_same_bits() {
    for generation in Generation::iter() {
        for (bits, instruction) in instructions(generation, false, 200_000) {
            let changed = isa::encode(generation, &instruction).unwrap() ^ bits;
            assert!(changed == 0, "{generation:?}: bits {changed:#x} of {instruction}");
            assert!(!instruction.display(generation).to_string().is_empty());
        }
    }
}

/// The bits may differ, since the short form has some that mean nothing.
#[test]
fn a_compacted_instruction_is_the_same_in_both_forms() {
    for generation in Generation::iter() {
        for (bits, instruction) in instructions(generation, true, 100_000) {
            for compacted in [true, false] {
                let form = Instruction { compacted, ..instruction };
                let encoded = isa::encode(generation, &form);
                let decoded = encoded.and_then(|it| isa::decode(generation, &it.to_le_bytes()));
                assert_eq!(decoded, Ok(form), "{generation:?}: {bits:#x}");
            }
        }
    }
}

/// Each instruction in its long form, with jumps that count instructions in place of bytes.
fn meaning(generation: Generation, code: &[u8]) -> Vec<Instruction> {
    let decoded = isa::disassemble(generation, code).unwrap();
    let plain = |&(offset, instruction): &(usize, Instruction)| {
        let position = |distance| {
            let target = offset as i32 + distance;
            decoded.iter().position(|it| it.0 as i32 == target).expect("a jump hits a start") as i32
        };
        let detail = match instruction.detail {
            Detail::Jump { jip, uip } if instruction.opcode.has_uip(generation) => {
                Detail::Jump { jip: position(jip), uip: position(uip) }
            }
            Detail::Jump { jip, .. } => Detail::Jump { jip: position(jip), uip: 0 },
            other => other,
        };
        Instruction { compacted: false, detail, ..instruction }
    };
    decoded.iter().map(plain).collect()
}

#[test]
fn compaction_shortens_a_kernel_and_keeps_its_meaning() {
    const LENGTH: i32 = 40;
    const JUMPS: [Opcode; 6] =
        [Opcode::Jmpi, Opcode::If, Opcode::Else, Opcode::Endif, Opcode::While, Opcode::Break];
    for generation in Generation::iter() {
        let both = [true, false].map(|are_short| instructions(generation, are_short, 20_000));
        let long = both.iter().flatten().map(|it| Instruction { compacted: false, ..it.1 });
        let straight =
            Vec::from_iter(long.filter(|it| {
                !it.opcode.is_branch() && !it.dst.place.is_arf(Arf::InstructionPointer)
            }));
        for seed in 0..500 {
            let random = &mut SmallRng::seed_from_u64(seed);
            let mut kernel = Vec::from_iter((0..LENGTH).map(|position| {
                let [jip, uip] = [(); 2].map(|()| 16 * (random.random_range(0..LENGTH) - position));
                match random.random_ratio(1, 5) {
                    true => Instruction::jump(*JUMPS.choose(random).unwrap(), 1, jip, uip),
                    false => *straight.choose(random).unwrap(),
                }
            }));
            let before = isa::assemble(generation, &kernel).unwrap();
            isa::compact(generation, &mut kernel);
            let after = isa::assemble(generation, &kernel).unwrap();
            let case = format!("{generation:?}, seed {seed}");
            assert!(after.len() < before.len() && after.len().is_multiple_of(16), "{case}");
            assert_eq!(meaning(generation, &after), meaning(generation, &before), "{case}");
        }
    }
}
