//! Legalised code computes what the original does: each operation at edge values, and each shape
//! of memory access.

use cruller_backend::ir::interpret::Environment;
use cruller_backend::ir::{
    Builder, Comparison, Exit, Function, KernelInfo, Module, Op, Space, Type, Value,
};
use cruller_backend::passes::legalize;
use cruller_gen::chip::Chip;
use cruller_gen::program::{Constant, Surface};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

fn edge_values(ty: Type) -> Vec<u64> {
    if ty.is_float() {
        let powers = [-1, 0, 7, 8, 15, 16, 24, 31, 32, 33, 51, 52, 53, 62, 63, 64, 65]
            .map(|exponent| ty.float_bits(2_f64.powi(exponent)));
        let near = powers
            .into_iter()
            .flat_map(|power| [power - 1, power, power + 1, ty.float_bits(ty.float(power) * 1.37)]);
        let others = [0.0, 0.4, 1.5, 2.5, f64::INFINITY, f64::NAN].map(|it| ty.float_bits(it));
        return near.chain(others).flat_map(|bits| [bits, bits | 1 << (ty.bits() - 1)]).collect();
    }
    let mut random = SmallRng::seed_from_u64(1);
    let powers = [0, 1, 3, 5, 6, 7, 15, 16, 31, 32, 33, 63].map(|exponent| 1_u64 << exponent);
    let near =
        powers.into_iter().flat_map(|power| [power - 1, power, power + 1, power.wrapping_neg()]);
    // Halfway between two floats, and just beyond.
    let ties = [0x8000_0080_0000_0000, 0x8000_0080_0000_0001, 0x1_0000_0100, 0x1_0000_0101];
    let ties = ties.into_iter().chain([0x8000_0000_0000_0400, 0x8000_0000_0000_0401]);
    let others = (0..8).map(|step| random.random::<u64>() >> (step * 7));
    let mut values: Vec<u64> =
        near.chain(ties).chain(others).map(|value| value & ty.ones()).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn legalized(function: &Function, chip: Chip) -> Function {
    function.verify().unwrap();
    let mut legal = function.clone();
    legalize(&mut legal, chip, 8);
    legal.verify().unwrap();
    let is_legal = |ty| matches!(ty, Type::I1 | Type::I32 | Type::F32 | Type::F64);
    assert!(
        legal.blocks.iter().flat_map(|block| block.definitions()).all(|var| is_legal(var.ty)),
        "{legal}"
    );
    legal
}

/// Compares `op` before and after, with its arguments as parameters but for a constant last one.
fn compare(op: Op, params: &[Type], constant: Option<Value>, to: Type, inputs: &[Vec<u64>]) {
    let mut function = Function::new("f");
    let params: Vec<_> = params.iter().map(|&ty| function.new_var(ty)).collect();
    function.blocks[0].params.clone_from(&params);
    let args: Vec<Value> = params.iter().map(|&param| param.into()).chain(constant).collect();
    let mut build = Builder::new(&mut function);
    let results = build.emit(op, &args, &[to]);
    build.exit(Exit::Return(results.to_vec()));
    let legal = legalized(&function, Chip::Skl);
    for input in inputs {
        let is_division = matches!(op, Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem);
        if is_division
            && constant.map_or_else(|| input[1] == 0, |divisor| divisor.as_const() == Some(0))
        {
            continue;
        }
        let words = params.iter().zip(input).flat_map(|(param, &bits)| match param.ty {
            Type::I64 => vec![bits & 0xFFFF_FFFF, bits >> 32],
            Type::I8 | Type::I16 => vec![bits | 0xDEAD_BEEF & !param.ty.ones()],
            _ => vec![bits],
        });
        let run = |function, args: &[u64]| {
            Environment::default().run(&Module::default(), function, args).unwrap()
        };
        let found =
            run(&legal, &words.collect::<Vec<_>>()).iter().rfold(0, |high, low| high << 32 | low)
                & to.ones();
        assert_eq!(found, run(&function, input)[0], "{input:x?} in\n{function}{legal}");
    }
}

fn singles(ty: Type) -> Vec<Vec<u64>> {
    edge_values(ty).into_iter().map(|value| vec![value]).collect()
}

#[test]
fn binary_operations() {
    use Comparison::{Eq, Ne, Sle, Slt, Ule, Ult};
    use Op::*;
    let arithmetic = [
        Add, Sub, Mul, UmulHigh, SmulHigh, Udiv, Sdiv, Urem, Srem, And, Or, Xor, Shl, Lshr, Ashr,
        Umin, Umax, Smin, Smax,
    ];
    for ty in INTEGERS {
        let values = edge_values(ty);
        let pairs: Vec<Vec<u64>> =
            values.iter().flat_map(|&a| values.iter().map(move |&b| vec![a, b])).collect();
        let comparisons = [Eq, Ne, Ult, Ule, Slt, Sle].map(|how| (Cmp(how), Type::I1));
        for (op, to) in arithmetic.map(|op| (op, ty)).into_iter().chain(comparisons) {
            compare(op, &[ty, ty], None, to, &pairs);
            values.iter().for_each(|&bits| {
                compare(op, &[ty], Some(Value::Const(ty, bits)), to, &singles(ty))
            });
        }
    }
}

/// A mask tells the compiler how large the dividend can be, which gives shorter code.
#[test]
fn quotients_of_small_numbers() {
    let shapes = [8, 12, 16, 17, 24, 31]
        .into_iter()
        .flat_map(|bits| [Op::Udiv, Op::Sdiv, Op::Srem].map(|op| (bits, op)));
    for ((bits, op), divisor) in
        shapes.flat_map(|shape| [3, 7, 9, 227, 255, 641, 65_537].map(|it: u32| (shape, it)))
    {
        let (mut function, mask) = (Function::new("f"), (1_u32 << bits) - 1);
        let param = function.new_var(Type::I32);
        function.blocks[0].params.push(param);
        let mut build = Builder::new(&mut function);
        let dividend = build.and(param, mask);
        let result = build.emit(op, &[dividend, divisor.into()], &[Type::I32]);
        build.exit(Exit::Return(result.to_vec()));
        let (legal, last) = (legalized(&function, Chip::Skl), mask - mask % divisor);
        for n in [0, divisor - 1, divisor, last.wrapping_sub(1), last, mask] {
            let found =
                Environment::default().run(&Module::default(), &legal, &[n.into()]).unwrap();
            let expected = if op == Op::Srem { (n & mask) % divisor } else { (n & mask) / divisor };
            assert_eq!(found, [expected.into()], "{n} in\n{legal}");
        }
    }
}

#[test]
fn a_pass_sees_what_an_instruction_is_simplified_to() {
    let text = "function f\nentry(%a:f64):\n%sum:f64 = fadd 2.0:f64, %a\nreturn %sum";
    let mut function = text.parse::<Module>().unwrap().functions.remove(0);
    function.rewrite(|_, inst| (inst.op == Op::Fadd).then(|| inst.args[..1].into()));
    assert_eq!(function.insts().count(), 0, "{function}");
}

#[test]
fn rotations() {
    let values = edge_values(Type::I32);
    let pairs: Vec<_> =
        values.iter().flat_map(|&a| (0..66).map(move |count| vec![a, count])).collect();
    compare(Op::Rotate, &[Type::I32; 2], None, Type::I32, &pairs);
}

#[test]
fn bit_counts_and_conversions() {
    for ty in INTEGERS {
        for op in [Op::LeadingZeros, Op::TrailingZeros, Op::CountOnes] {
            compare(op, &[ty], None, ty, &singles(ty));
        }
        for float in [Type::F32, Type::F64] {
            for (op, from, to) in [
                (Op::UnsignedToFloat, ty, float),
                (Op::SignedToFloat, ty, float),
                (Op::FloatToUnsigned, float, ty),
                (Op::FloatToSigned, float, ty),
            ] {
                compare(op, &[from], None, to, &singles(from));
            }
        }
        for narrower in
            INTEGERS.into_iter().chain([Type::I1]).filter(|other| other.bits() < ty.bits())
        {
            compare(Op::Truncate, &[ty], None, narrower, &singles(ty));
            compare(Op::ZeroExtend, &[narrower], None, ty, &singles(narrower));
            compare(Op::SignExtend, &[narrower], None, ty, &singles(narrower));
        }
    }
}

#[test]
fn doubles_round_and_give_their_bits() {
    for op in [Op::Floor, Op::Ceil, Op::RoundToZero, Op::RoundToEven] {
        compare(op, &[Type::F64], None, Type::F64, &singles(Type::F64));
    }
    compare(Op::Bitcast, &[Type::F64], None, Type::I64, &singles(Type::F64));
    compare(Op::Bitcast, &[Type::I64], None, Type::F64, &singles(Type::I64));
}

/// Copies elements of mixed types from a buffer through private and local memory and back, by
/// surface or by address.
#[test]
fn memory_accesses() {
    const SIZE: u32 = 256;
    const SIMD: usize = 8;
    for seed in 0..2000 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut function = Function::new("k");
        let info = KernelInfo { local_bytes: SIZE, private_bytes: SIZE, ..KernelInfo::default() };
        function.kernel = Some(KernelInfo { has_private_registers: random.random(), ..info });
        let mut build = Builder::new(&mut function);
        let mut buffer = build.wide_input(|half| Constant::Address(Surface::Argument(0), half));
        if random.random() {
            let zero = build.input(Constant::WorkDimensions);
            let zero = build.resize(zero, Type::I64);
            buffer = build.add(buffer, zero);
        }
        let choices = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
        let types: Vec<Type> =
            (0..random.random_range(1..10)).map(|_| *choices.choose(random).unwrap()).collect();
        let mut place = |build: &mut Builder, space| {
            let align = 1 << random.random_range(0..4);
            let offset =
                Value::Const(Type::I64, u64::from(align * random.random_range(0..160 / align)));
            let base = if space == Space::Global { buffer } else { Space::pointer(space, 0) };
            (align, build.binary(Op::PtrAdd, base, offset))
        };
        let (align, pointer) = place(&mut build, Space::Global);
        let mut values = build.emit(Op::Load(Space::Global, align), &[pointer], &types);
        for space in [Space::Private, Space::Local, Space::Global] {
            let (align, pointer) = place(&mut build, space);
            values.insert(0, pointer);
            build.emit(Op::Store(space, align), &values, &[]);
            values = build.emit(Op::Load(space, align), &[pointer], &types);
        }
        build.exit(Exit::Return(Vec::new()));

        let zeros = vec![0; SIZE as usize];
        let bytes = (0..SIZE).map(|_| random.random()).collect();
        let buffers = vec![(Surface::Argument(0), bytes), (Surface::Private, zeros.repeat(SIMD))];
        let mut expected =
            Environment { buffers, local: zeros.clone(), private: zeros, ..Environment::default() };
        let mut found = expected.clone();
        expected.run(&Module::default(), &function, &[]).unwrap();
        found.run(&Module::default(), &legalized(&function, Chip::Skl), &[]).unwrap();
        assert_eq!(
            (&found.buffers[0], &found.local),
            (&expected.buffers[0], &expected.local),
            "{function}"
        );
        let first_lane: Vec<u8> =
            found.buffers[1].1.chunks(4).step_by(SIMD).flatten().copied().collect();
        assert_eq!(first_lane, expected.private, "{function}");
    }
}
