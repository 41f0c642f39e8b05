//! Floating-point operations in integer code, for chips that lack them.

mod arithmetic;
mod convert;
mod digits;
mod float;
mod number;

use std::cell::RefCell;
use std::sync::LazyLock;

use crate::ir::Comparison::{Feq, Fle, Flt, Fne};
use crate::ir::Type::{F32, F64, I32};
use crate::ir::{BlockId, Builder, Exit, Function, Module, Op, Type};
use crate::passes::{clean, lay_out, split_wide};
use float::Float;
use number::Number;

/// Each operation that has a routine, with the type of its arguments and their number.
const ROUTINES: &[(Op, Type, usize)] = &[
    (Op::Fma, F32, 3),
    (Op::ExactDiv, F32, 2),
    (Op::ExactSqrt, F32, 1),
    (Op::FloatToFloat, F32, 1),
    (Op::UnsignedToFloat, I32, 1),
    (Op::SignedToFloat, I32, 1),
    (Op::Fadd, F64, 2),
    (Op::Fmul, F64, 2),
    (Op::Fma, F64, 3),
    (Op::ExactDiv, F64, 2),
    (Op::ExactSqrt, F64, 1),
    (Op::FloatToFloat, F64, 1),
    (Op::FloatToUnsigned, F64, 1),
    (Op::FloatToSigned, F64, 1),
    (Op::Fneg, F64, 1),
    (Op::Fabs, F64, 1),
    (Op::Fmin, F64, 2),
    (Op::Fmax, F64, 2),
    (Op::Cmp(Feq), F64, 2),
    (Op::Cmp(Fne), F64, 2),
    (Op::Cmp(Flt), F64, 2),
    (Op::Cmp(Fle), F64, 2),
];

/// The routines, ready for instruction selection. A float goes in and comes out as its dwords.
pub static LIBRARY: LazyLock<Module> = LazyLock::new(|| Module {
    functions: ROUTINES.iter().map(|&(op, ty, count)| define(op, ty, count)).collect(),
    ..Module::default()
});

/// The position in [`LIBRARY`] of the routine for an operation on arguments of this type.
pub fn find(op: Op, ty: Type) -> Option<usize> {
    ROUTINES.iter().position(|routine| (routine.0, routine.1) == (op, ty))
}

fn define(op: Op, ty: Type, count: usize) -> Function {
    let mut function = Function::new("routine");
    let params: Vec<_> = (0..count).map(|_| function.new_var(ty.as_integer())).collect();
    function[BlockId::ENTRY].params.clone_from(&params);
    let build = RefCell::new(Builder::new(&mut function));
    let args: Vec<_> =
        params.iter().map(|&param| Float(Number::new(&build, param.into()))).collect();
    let result = compute(op, &args).value;
    build.into_inner().exit(Exit::Return(vec![result]));
    split_wide(&mut function);
    clean(&mut function);
    lay_out(&mut function);
    function
}

fn compute<'a, 'f>(op: Op, args: &[Float<'a, 'f>]) -> Number<'a, 'f> {
    match (op, args) {
        (Op::Fadd, &[a, b]) => arithmetic::add(a, b),
        (Op::Fmul, &[a, b]) => arithmetic::multiply(a, b),
        (Op::Fma, &[a, b, c]) => arithmetic::multiply_add(a, b, c),
        (Op::ExactDiv, &[a, b]) => digits::divide(a, b),
        (Op::ExactSqrt, &[a]) => digits::root(a),
        (Op::FloatToFloat, &[a]) => convert::resize(a),
        (Op::UnsignedToFloat, &[a]) => convert::from_dword(a.0, false),
        (Op::SignedToFloat, &[a]) => convert::from_dword(a.0, true),
        (Op::FloatToUnsigned, &[a]) => convert::to_dword(a, false),
        (Op::FloatToSigned, &[a]) => convert::to_dword(a, true),
        (Op::Fneg, &[a]) => a.0 ^ i64::MIN,
        (Op::Fabs, &[a]) => a.magnitude(),
        (Op::Fmin, &[a, b]) => convert::extreme(convert::compare(Flt, a, b), a, b),
        (Op::Fmax, &[a, b]) => convert::extreme(convert::compare(Flt, b, a), a, b),
        (Op::Cmp(how), &[a, b]) => convert::compare(how, a, b),
        _ => unreachable!("{op} is not among the routines"),
    }
}
