//! The execution unit's arithmetic.

use std::f64::consts::TAU;

use cruller_gen::chip::Generation;
use cruller_gen::isa::MathFunction::{self, *};
use cruller_gen::isa::{
    Arf, Condition, Flag, Instruction, Opcode, Region, Register, Source, ThreadControl, Type,
};

use super::{is_gen7, is_gen8_or_later};
use crate::doctor::bench::{Bench, Outcome, each, same};
use crate::doctor::check::Check;
use crate::doctor::kernels::ulps;
use crate::doctor::thread::{LANES, Thread, UNTOUCHED, lanes};

pub const ALL: &[Check] = &[
    Check::new("division_by_zero", "quotient and remainder have the largest magnitude", by_zero)
        .not_relied_on(),
    Check::new("math_powers_of_two", "`math` is exact on powers of two", powers_of_two),
    Check::new("math_errors", "`math` keeps the simulator's bounds", errors).not_relied_on(),
    Check::new("math_denormals", "`math` keeps denormals when cr0 says so", math_denormals)
        .only_if(is_gen8_or_later),
    Check::new("math_large_angles", "the period of a sine is a single", large_angles)
        .not_relied_on(),
    Check::new("math_pow", "`pow` drops the base's sign", |bench| {
        let found = math(bench, Pow, &[-2.0, 2.0], 3.0)?;
        each("pow", &found[..2], |_, value| ulps(value, 8.0) <= 16.0, |_| "about 8".into())
    })
    .not_relied_on(),
    Check::new("math_halves", "halves are computed as singles, then rounded", halves)
        .only_if(|chip| chip.generation() >= Generation::Gen9)
        .not_relied_on(),
    Check::new("mad_rounds_twice", "`mad` rounds the product, then the sum", mad)
        .only_if(is_gen7)
        .not_relied_on(),
    Check::new("double_to_single", "the conversion rounds as cr0 says", double_to_single)
        .only_if(|chip| chip.facts().has_fp64 && is_gen8_or_later(chip)),
    Check::new("double_to_single", "the conversion rounds as cr0 says", double_to_single)
        .only_if(is_gen7)
        .not_relied_on(),
    Check::new("sel_zeros", "`sel` takes the two zeros for equal", zeros).not_relied_on(),
    Check::new("smov", "the immediate of `smov` masks the channels", smov)
        .only_if(|chip| Opcode::Smov.exists_on(chip.generation()))
        .not_relied_on(),
    Check::new("denormals_start_flushed", "a thread starts with all denormals flushed", flushed)
        .only_if(is_gen8_or_later),
];

/// In cr0.0 (Mesa's `brw_eu_defines.h`).
const KEEP_DENORMALS: u32 = 0x4c0;
const ROUND_TO_ZERO: u32 = 0x30;

/// The function of each value, and of `second` if it takes two. Denormals are kept if they can be.
fn math(bench: &Bench, function: MathFunction, values: &[f32], second: f32) -> Outcome<Vec<f32>> {
    let mut thread = Thread::new(bench);
    if bench.chip.facts().has_single_denormals {
        thread.set_modes(KEEP_DENORMALS);
    }
    let second = thread.floats(&[second; LANES]);
    let second = if function.source_count() == 2 { second.into() } else { Source::NULL };
    let rows: Vec<_> = values.chunks(LANES).map(|row| thread.floats(row)).collect();
    rows.iter().for_each(|&row| thread.push(Instruction::math(function, 8, row, row, second)));
    Ok(thread.run()?.from(rows[0])[..values.len()].iter().copied().map(f32::from_bits).collect())
}

fn by_zero(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let (dividends, zeros) = (thread.given(&[7, -7i32 as u32]), thread.given(&[0]));
    let cases = [(Type::UD, [u32::MAX; 2]), (Type::D, [i32::MAX as u32, i32::MIN as u32])];
    let cases = cases.map(|(ty, expected)| {
        let [a, b] = [dividends, zeros].map(|operand| operand.retyped(ty));
        let divide = |function| thread.compute(ty, |to| Instruction::math(function, 8, to, a, b));
        ([Quotient, Remainder].map(divide), expected)
    });
    let seen = thread.run()?;
    cases.into_iter().try_for_each(|([quotient, remainder], expected)| {
        same("quotient", seen.from(quotient), &expected)?;
        same("remainder", seen.from(remainder), &expected)
    })
}

fn exactly(bench: &Bench, function: MathFunction, pairs: &[(f32, f32)]) -> Outcome {
    let (values, expected): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let found = math(bench, function, &values, 8.0)?;
    let is_right = |index: usize, value: f32| value.to_bits() == expected[index].to_bits();
    each("result", &found, is_right, |index| format!("{:?}, for {function}", expected[index]))
}

fn powers_of_two(bench: &Bench) -> Outcome {
    let pairs = |pair: fn(i32) -> (f32, f32)| (-60..60).map(pair).collect::<Vec<_>>();
    exactly(bench, Exp, &pairs(|n| (n as f32, 2f32.powi(n))))?;
    exactly(bench, Log, &pairs(|n| (2f32.powi(n), n as f32)))?;
    exactly(bench, Inv, &pairs(|n| (2f32.powi(n), 2f32.powi(-n))))?;
    exactly(bench, Sqrt, &pairs(|n| (4f32.powi(n), 2f32.powi(n))))?;
    exactly(bench, Rsqrt, &pairs(|n| (4f32.powi(n), 2f32.powi(-n))))?;
    exactly(bench, Fdiv, &pairs(|n| (n as f32 + 0.3, (n as f32 + 0.3) / 8.0)))
}

fn math_denormals(bench: &Bench) -> Outcome {
    let tiny = f32::MIN_POSITIVE / 16.0;
    exactly(bench, Sqrt, &[(tiny, 2f32.powi(-65))])?;
    exactly(bench, Rsqrt, &[(tiny, 2f32.powi(65))])?;
    exactly(bench, Exp, &[(-130.0, tiny)])?;
    exactly(bench, Fdiv, &[(8.0 * tiny, tiny)])
}

fn errors(bench: &Bench) -> Outcome {
    type Exact = fn(f64) -> f64;
    let values: Vec<_> = (0..384).map(|step| 2.0 + step as f32 * 0.0731).collect();
    let cases: [(_, Exact, _); 8] = [
        (Inv, f64::recip, 1.0),
        (Sqrt, f64::sqrt, 1.0),
        (Rsqrt, |x| x.sqrt().recip(), 1.0),
        (Fdiv, |x| x / 7.0, 1.5),
        (Exp, f64::exp2, 2.0),
        (Log, f64::log2, 1.25),
        (Sin, f64::sin, SINE_ERROR),
        (Cos, f64::cos, SINE_ERROR),
    ];
    cases.into_iter().try_for_each(|(function, exact, bound)| {
        let exact = |index: usize| exact(values[index].into());
        let is_right = |index, value: f32| match function {
            Sin | Cos => (f64::from(value) - exact(index)).abs() <= bound,
            _ => ulps(value, exact(index)) <= bound,
        };
        let expected = |index| format!("about {}, for {function}({})", exact(index), values[index]);
        each("result", &math(bench, function, &values, 7.0)?, is_right, expected)
    })
}

const SINE_ERROR: f64 = 1.0 / 2048.0;

fn large_angles(bench: &Bench) -> Outcome {
    let angles = [1e3, 1e4, 1e5, 1e6, 1e7];
    let exact = |index: usize| (f64::from(angles[index]) % f64::from(TAU as f32)).sin();
    let is_right = |index, value: f32| (f64::from(value) - exact(index)).abs() <= SINE_ERROR;
    each("sin", &math(bench, Sin, &angles, 0.0)?, is_right, |it| format!("about {}", exact(it)))
}

fn halves(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    // 3, 5, 7 and 11, and the halves that are nearest to their reciprocals.
    let values = thread.given(&[0x4500_4200, 0x4980_4700]).retyped(Type::HF);
    thread.push(Instruction::math(Inv, 8, values, values, Source::NULL));
    same("reciprocals", thread.run()?.from(values), &[0x3266_3555, 0x2dd1_3092])
}

fn mad(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let near_one = 1.0 + f32::EPSILON;
    let (factor, addend) = (thread.floats(&[near_one]), thread.floats(&[-(near_one * near_one)]));
    let sum = thread
        .compute(Type::F, |to| Instruction::ternary(Opcode::Mad, 8, to, [addend, factor, factor]));
    same("sum", thread.run()?.from(sum), &[0])
}

fn double_to_single(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let bits = (1.0 + 0.75 * f64::from(f32::EPSILON)).to_bits();
    let double = thread.given(&[bits as u32, (bits >> 32) as u32].repeat(4)).retyped(Type::DF);
    let generation = bench.chip.generation();
    let convert = |to: Register| {
        let from = double.with_region(Region::new(4, 4, 1));
        Instruction::unary(Opcode::Mov, 4, to.strided(2), from)
            .unmasked()
            .in_half_doubles(generation)
    };
    let nearest = thread.compute(Type::F, convert);
    thread.set_modes(ROUND_TO_ZERO);
    let truncated = thread.compute(Type::F, convert);
    let seen = thread.run()?;
    same("nearest", seen.from(nearest), &[(1.0 + f32::EPSILON).to_bits()])?;
    same("truncated", seen.from(truncated), &[1f32.to_bits()])
}

fn zeros(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let (a, b) = (thread.floats(&[-0.0, 0.0]), thread.floats(&[0.0, -0.0]));
    let [least, greatest] = [Condition::Lt, Condition::Ge].map(|how| {
        let select =
            |to| Instruction::binary(Opcode::Sel, 8, to, a, b).with_condition(Flag(0), how);
        thread.compute(Type::F, select)
    });
    let seen = thread.run()?;
    same("sel.lt", seen.from(least), &[0, 1 << 31])?;
    same("sel.ge", seen.from(greatest), &[1 << 31, 0])
}

fn smov(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let values = thread.given(&lanes(|lane| lane));
    let moved =
        thread.compute(Type::UD, |to| Instruction::binary(Opcode::Smov, 4, to, values, 0b1010_u16));
    same("result", thread.run()?.from(moved), &[UNTOUCHED, 1, UNTOUCHED, 3])
}

fn flushed(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let control = Register::arf(Arf::Control, 0, 0, Type::UD);
    let modes = thread.compute(Type::UD, |to| Instruction {
        thread_control: ThreadControl::Switch,
        ..Instruction::binary(Opcode::And, 1, to, control, KEEP_DENORMALS).unmasked()
    });
    same("cr0", thread.run()?.from(modes), &[0])
}
