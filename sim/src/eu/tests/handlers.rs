//! The vector handlers against the general path, on random instructions.

use cruller_gen::chip::Generation;
use cruller_gen::isa::Opcode::*;
use cruller_gen::isa::Type::{self, B, D, DF, F, HF, Q, UB, UD, UQ, UW, W};
use cruller_gen::isa::{
    Arf, Condition, Detail, Flag, GRF_BYTES, Immediate, Instruction, MathFunction, Register, Source,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::{KEEP_DENORMALS, r};
use crate::eu::general;
use crate::eu::registers::{Registers, SPARE, arf, locate};
use crate::eu::vector::Plan;

/// Operands start in the first 16 registers and end within these bytes.
const USED_BYTES: usize = 32 * GRF_BYTES;

fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

fn dword(random: &mut SmallRng) -> u32 {
    let edges = [
        0,
        0,
        1,
        31,
        32,
        0x7fff,
        0x80_0000,
        0x3f80_0000,
        0x7f80_0000,
        0x7ff0_0000,
        0x7fff_ffff,
        1 << 31,
        !0,
    ];
    if random.random() { pick(random, &edges) } else { random.random() }
}

fn instruction(random: &mut SmallRng) -> Instruction {
    const TYPES: &[Type] = &[UB, B, UW, W, UD, D, D, UQ, Q, HF, F, F, F, DF];
    let usual = pick(random, TYPES);
    let register = |random: &mut SmallRng| {
        let ty = if random.random_ratio(1, 3) { pick(random, TYPES) } else { usual };
        let register = r(random.random_range(0..16), ty).strided(pick(random, &[0, 1, 1, 2]));
        Register {
            negate: random.random_ratio(1, 6),
            absolute: random.random_ratio(1, 12),
            ..register
        }
    };
    let opcode =
        pick(random, &[Mov, Sel, Not, And, Or, Xor, Add, Mul, Mad, Shl, Shr, Asr, Cmp, Rndd, Math]);
    let dst = register(random);
    let sources = [(); 3].map(|()| match register(random) {
        Register { ty, .. } if random.random_ratio(1, 6) => Source::from(Immediate::new(
            ty,
            u64::from(dword(random)) << 32 | u64::from(dword(random)),
        )),
        register => register.into(),
    });
    let mut instruction = Instruction::ternary(opcode, pick(random, &[1, 4, 8, 16]), dst, sources);
    if opcode == Math {
        let function = MathFunction::from_repr(pick(random, &[1, 2, 3, 4, 5, 6, 7, 9]));
        instruction.detail = Detail::Math(function.unwrap());
    } else if opcode == Cmp || random.random_ratio(1, 3) {
        instruction = instruction
            .with_condition(Flag(1), Condition::from_repr(random.random_range(1..=6)).unwrap());
    }
    instruction
}

/// Gives all NaNs in the destination the same bits, since hardware promises none in particular.
fn settle(registers: &mut Registers, instruction: &Instruction) {
    let dst = instruction.dst;
    let start = locate(dst.place).unwrap().0;
    for offset in (start..)
        .step_by(usize::from(dst.stride) * dst.ty.bytes())
        .take(instruction.exec_size.into())
    {
        let bits = registers.read(offset, dst.ty.bytes());
        if dst.ty == F && f32::from_bits(bits as u32).is_nan()
            || dst.ty == HF && half::f16::from_bits(bits as u16).is_nan()
            || dst.ty == DF && f64::from_bits(bits).is_nan()
        {
            registers.write(offset, dst.ty.bytes(), u64::MAX);
        }
    }
}

#[test]
fn handlers_agree_with_the_general_path() {
    let random = &mut SmallRng::seed_from_u64(3);
    let (mut fast, mut reference) = (Registers::new(), Registers::new());
    let mut compared = 0;
    while compared < 100_000 {
        let (instruction, generation) =
            (instruction(random), pick(random, &[Generation::Gen75, Generation::Gen9]));
        let Some(plan) = Plan::new(generation, &instruction) else { continue };
        for offset in (0..USED_BYTES).step_by(4) {
            fast.set_dword(offset, dword(random));
        }
        fast.set_dword(arf(Arf::Flag), random.random());
        fast.set_dword(arf(Arf::Control), pick(random, &[0, KEEP_DENORMALS]));
        if !plan.suits(fast.control()) {
            continue;
        }
        reference.bytes = fast.bytes;
        let (mask, passing) = (dword(random) >> (32 - instruction.exec_size), random.random());
        plan.run(&mut fast, mask, passing);
        general::execute(&mut reference, generation, &instruction, mask, passing)
            .unwrap_or_else(|error| panic!("{instruction}: {error}"));
        settle(&mut fast, &instruction);
        settle(&mut reference, &instruction);
        assert!(
            fast.bytes[..SPARE] == reference.bytes[..SPARE],
            "{generation:?}, cr0 {:#x}: {instruction}",
            fast.control().0
        );
        compared += 1;
    }
}

#[test]
fn the_quick_multiply_agrees_too() {
    let random = &mut SmallRng::seed_from_u64(4);
    let (mut fast, mut reference) = (Registers::new(), Registers::new());
    let mut compared = 0;
    while compared < 20_000 {
        let ty = pick(random, &[D, UD]);
        let dst = pick(random, &[r(20, ty), Register::accumulator(ty), Register::null(ty)]);
        let (opcode, acc_write) = (pick(random, &[Mul, Mach]), random.random());
        let instruction = Instruction { opcode, acc_write, dst: dst.into(), ..instruction(random) };
        let generation = pick(random, &[Generation::Gen75, Generation::Gen9, Generation::Gen11]);
        for offset in (0..USED_BYTES).step_by(4) {
            fast.set_dword(offset, dword(random));
        }
        (reference.bytes, reference.wide_accumulator) = (fast.bytes, fast.wide_accumulator);
        let mask = dword(random) >> (32 - instruction.exec_size);
        if general::multiply::execute(&mut fast, generation, &instruction, mask).is_some() {
            general::execute(&mut reference, generation, &instruction, mask, mask).unwrap();
            let is_same = fast.bytes[..SPARE] == reference.bytes[..SPARE]
                && fast.wide_accumulator == reference.wide_accumulator;
            assert!(is_same, "{generation:?}: {instruction}");
            compared += 1;
        }
    }
}
