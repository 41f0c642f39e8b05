//! Computes [`Op::Residual`] on a chip whose multiply-add may round twice.
//!
//! Dekker's method finds the product's rounding error, from halves whose products are exact ("A
//! floating-point technique for extending the available precision", 1971).

use crate::ir::{Builder, Comparison, Function, Op, Type, Value, Values};

pub fn expand_residuals(function: &mut Function) {
    function.rewrite(|build, inst| {
        let (Op::Residual, &[a, b, c]) = (inst.op, &inst.args[..]) else { return None };
        let product = build.fmul(a, b);
        let (rest, error) = (build.fadd(product, c), rounding_error(build, a, b, product));
        Some(Values::from_slice(&[build.fadd(rest, error)]))
    });
}

fn rounding_error(build: &mut Builder, a: Value, b: Value, product: Value) -> Value {
    let ty = product.ty();
    let ([a_high, a_low], [b_high, b_low]) = (halves(build, a), halves(build, b));
    let mut error = build.unary(Op::Fneg, product);
    for (x, y) in [(a_high, b_high), (a_high, b_low), (a_low, b_high), (a_low, b_low)] {
        error = build.value(Op::MulAdd, &[x, y, error], ty);
    }
    // The terms mean nothing if they overflow, or if some are so small that they are flushed.
    let least =
        Value::Const(ty, ty.float_bits(2_f64.powi(if ty == Type::F32 { -78 } else { -916 })));
    let infinity = Value::Const(ty, ty.float_bits(f64::INFINITY));
    let [least, infinity] = [least, infinity].map(|bound| build.top_dword(bound));
    let top = build.top_dword(product);
    let magnitude = build.and(top, u32::MAX >> 1);
    let (above, span) = (build.sub(magnitude, least), build.sub(infinity, least));
    let is_in_range = build.cmp(Comparison::Ult, above, span);
    build.select(is_in_range, error, Value::Const(ty, ty.float_bits(-0.0)))
}

/// The upper half of a float's digits, and the rest.
fn halves(build: &mut Builder, float: Value) -> [Value; 2] {
    let high = if float.ty() == Type::F32 {
        let bits = build.top_dword(float);
        let kept = build.and(bits, u32::MAX << f32::MANTISSA_DIGITS.div_ceil(2));
        build.convert(Op::Bitcast, kept, Type::F32)
    } else {
        let [low, top] = build.unpack(float);
        let kept = build.and(low, u32::MAX << f64::MANTISSA_DIGITS.div_ceil(2));
        build.value(Op::Pack, &[kept, top], Type::F64)
    };
    let negative = build.unary(Op::Fneg, high);
    [high, build.fadd(float, negative)]
}
