//! Replaces the operations that Gen has for singles but not for doubles: rounding to an integer.

use crate::ir::{Builder, Comparison, Function, Op, Type, Value, Values};

/// From here up, every double is an integer.
const WHOLE: f64 = (1_u64 << (f64::MANTISSA_DIGITS - 1)) as f64;

pub fn expand_double_rounding(function: &mut Function) {
    function.rewrite(|build, inst| {
        let &x = inst.args.first().filter(|arg| arg.ty() == Type::F64)?;
        if !matches!(inst.op, Op::RoundToEven | Op::RoundToZero | Op::Floor | Op::Ceil) {
            return None;
        }
        Some(Values::from_slice(&[round(build, inst.op, x)]))
    });
}

fn round(build: &mut Builder, op: Op, x: Value) -> Value {
    let magnitude = build.unary(Op::Fabs, x);
    let unsigned = nearest_integer(build, magnitude);
    let nearest = build.copy_sign(unsigned, x);
    let rounded = match op {
        Op::Floor => return step_if_below(build, [x, nearest], nearest, -1.0),
        Op::Ceil => step_if_below(build, [nearest, x], nearest, 1.0),
        Op::RoundToZero => step_if_below(build, [magnitude, unsigned], unsigned, -1.0),
        _ => return nearest,
    };
    build.copy_sign(rounded, x)
}

/// Lets an addition do the rounding.
fn nearest_integer(build: &mut Builder, magnitude: Value) -> Value {
    let raised = build.fadd(magnitude, WHOLE);
    let rounded = build.fadd(raised, -WHOLE);
    let has_fraction = build.cmp(Comparison::Flt, magnitude, WHOLE);
    build.select(has_fraction, rounded, magnitude)
}

fn step_if_below(build: &mut Builder, [a, b]: [Value; 2], value: Value, step: f64) -> Value {
    let (is_below, stepped) = (build.cmp(Comparison::Flt, a, b), build.fadd(value, step));
    build.select(is_below, stepped, value)
}
