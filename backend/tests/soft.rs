//! The software floating-point routines give what the host's hardware does, bit for bit.

use cruller_backend::ir::interpret::Environment;
use cruller_backend::ir::{Builder, Comparison, Exit, Function, Op, Type, Value};
use cruller_backend::soft;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const SAMPLES: usize = 12_000;

/// Mostly floats at the edges of their range or near `near`, with runs of equal bits.
fn sample(random: &mut SmallRng, ty: Type, near: u64) -> u64 {
    if ty == Type::I32 {
        return (random.random::<i32>() >> random.random_range(0..32)).cast_unsigned().into();
    }
    let digits = if ty == Type::F32 { 23 } else { 52 };
    let top = (ty.ones() >> (digits + 1)).cast_signed();
    let centre =
        *[0, top / 2, top / 2 - 127, top / 2 + 31, top / 2 + 128, top].choose(random).unwrap();
    let centre = if random.random() { centre } else { (near >> digits).cast_signed() & top };
    let spread = *[0, 1, 3, 2 * digits, top].choose(random).unwrap();
    let exponent = (centre + random.random_range(-spread..=spread)).clamp(0, top).cast_unsigned();
    let run = u64::MAX << random.random_range(0..=digits);
    let fractions =
        [0, run, !run, random.random(), random.random::<u64>() & run, near, near ^ !run];
    let fraction = fractions.choose(random).unwrap() & !(u64::MAX << digits);
    u64::from(random.random::<bool>()) << (ty.bits() - 1) | exponent << digits | fraction
}

fn check(op: Op, from: Type, count: usize, to: Type) {
    let routine = &soft::LIBRARY.functions[soft::find(op, from).unwrap()];
    routine.verify().unwrap();
    let mut plain = Function::new("plain");
    let params: Vec<_> = (0..count).map(|_| plain.new_var(from)).collect();
    plain.blocks[0].params.clone_from(&params);
    let mut build = Builder::new(&mut plain);
    let result = build.emit(op, &params.into_iter().map(Value::from).collect::<Vec<_>>(), &[to]);
    build.exit(Exit::Return(result.to_vec()));

    let run = |function, args: &[u64]| {
        Environment::default().run(&soft::LIBRARY, function, args).unwrap()
    };
    let random = &mut SmallRng::seed_from_u64(1);
    for _ in 0..SAMPLES * count * count {
        let a = sample(random, from, 0);
        let b = sample(random, from, a);
        let c = sample(random, from, from.float_bits(from.float(a) * from.float(b)));
        let args = &[a, b, c][..count];
        let dwords = args.iter().flat_map(|bits| {
            [bits & 0xffff_ffff, bits >> 32].into_iter().take(from.bytes() as usize / 4)
        });
        let found =
            run(routine, &dwords.collect::<Vec<_>>()).iter().rfold(0, |high, low| high << 32 | low);
        let expected = run(&plain, args)[0];
        let [x, y] = [found, expected].map(|bits| to.float(bits));
        // A NaN's bits are open, and so is the lesser of the two zeros.
        let is_open = to.is_float()
            && (x.is_nan() && y.is_nan() || matches!(op, Op::Fmin | Op::Fmax) && x == y);
        assert!(found == expected || is_open, "{op} {args:x?} gives {found:x}, not {expected:x}");
    }
}

#[test]
fn singles() {
    for (op, count) in [(Op::Fma, 3), (Op::ExactDiv, 2), (Op::ExactSqrt, 1)] {
        check(op, Type::F32, count, Type::F32);
    }
}

#[test]
fn doubles() {
    use Op::*;
    for (ops, count) in
        [(&[Fma][..], 3), (&[Fadd, Fmul, ExactDiv, Fmin, Fmax], 2), (&[ExactSqrt, Fneg, Fabs], 1)]
    {
        ops.iter().for_each(|&op| check(op, Type::F64, count, Type::F64));
    }
    for how in [Comparison::Feq, Comparison::Fne, Comparison::Flt, Comparison::Fle] {
        check(Cmp(how), Type::F64, 2, Type::I1);
    }
}

#[test]
fn conversions() {
    use Type::{F32, F64, I32};
    for (op, from, to) in [
        (Op::FloatToFloat, F32, F64),
        (Op::FloatToFloat, F64, F32),
        (Op::UnsignedToFloat, I32, F64),
        (Op::SignedToFloat, I32, F64),
        (Op::FloatToUnsigned, F64, I32),
        (Op::FloatToSigned, F64, I32),
    ] {
        check(op, from, 1, to);
    }
}
