//! Replaces division by a constant with multiplication, and other 64-bit division with a routine.

use std::sync::LazyLock;

use super::inline::splice;
use crate::ir::{Builder, Function, Module, Op, Type, Value, Values};

static LONG_DIVISION: LazyLock<Module> =
    LazyLock::new(|| include_str!("divide.ir").parse().expect("the routine is valid IR"));

pub fn expand_divisions(function: &mut Function) {
    function.rewrite(|build, inst| {
        let (signed, remainder) = match inst.op {
            Op::Udiv => (false, false),
            Op::Urem => (false, true),
            Op::Sdiv => (true, false),
            Op::Srem => (true, true),
            _ => return None,
        };
        let (n, d) = (inst.args[0], inst.args[1]);
        let result = match d {
            Value::Const(_, divisor @ 1..) => {
                let quotient = if signed {
                    signed_quotient(build, n, divisor)
                } else {
                    unsigned_quotient(build, n, divisor)
                };
                let whole = build.mul(quotient, d);
                if remainder { build.sub(n, whole) } else { quotient }
            }
            _ if n.ty() != Type::I64 => return None,
            _ if signed => {
                let [n_sign, d_sign] = [n, d].map(|value| sign_mask(build, value));
                let magnitudes = [negate_if(build, n, n_sign), negate_if(build, d, d_sign)];
                let results = splice(build, &LONG_DIVISION.functions[0], &magnitudes);
                let sign = if remainder { n_sign } else { build.xor(n_sign, d_sign) };
                negate_if(build, results[usize::from(remainder)], sign)
            }
            _ => splice(build, &LONG_DIVISION.functions[0], &[n, d])[usize::from(remainder)],
        };
        Some(Values::from_slice(&[result]))
    });
}

/// All ones if `value` is negative, else zero.
pub(super) fn sign_mask(build: &mut Builder, value: Value) -> Value {
    build.ashr(value, Value::constant(value.ty(), u64::from(value.ty().bits()) - 1))
}

pub(super) fn negate_if(build: &mut Builder, value: Value, mask: Value) -> Value {
    let flipped = build.xor(value, mask);
    build.sub(flipped, mask)
}

/// Granlund and Montgomery, "Division by invariant integers using multiplication", section 4.
/// The builder has already turned powers of two into shifts.
fn unsigned_quotient(build: &mut Builder, n: Value, divisor: u64) -> Value {
    let constant = |bits| Value::constant(n.ty(), bits);
    let divisor = u128::from(divisor);
    let (bits, most) = (n.ty().bits(), u128::from(build.limits.most(n)));
    // A rounded-up reciprocal will do if its error, times any dividend, stays below its scale.
    let exact = |shift: u32| {
        let multiplier = (1_u128 << shift).div_ceil(divisor);
        let error = multiplier * divisor - (1 << shift);
        (multiplier >> bits == 0 && error * most < 1 << shift).then_some((multiplier, shift))
    };
    match (0..2 * bits).find_map(exact) {
        Some((multiplier, shift)) if shift < bits && (multiplier * most) >> bits == 0 => {
            let product = build.mul(n, constant(multiplier as u64));
            return build.lshr(product, constant(shift.into()));
        }
        _ if let Some((multiplier, shift)) = (bits..2 * bits).find_map(exact) => {
            let high = build.binary(Op::UmulHigh, n, constant(multiplier as u64));
            return build.lshr(high, constant((shift - bits).into()));
        }
        _ => {}
    }
    let ceiling = divisor.next_power_of_two();
    let multiplier = ((ceiling - divisor) << n.ty().bits()) / divisor + 1;
    let high = build.binary(Op::UmulHigh, n, constant(multiplier as u64));
    let rest = build.sub(n, high);
    let half = build.lshr(rest, constant(1));
    let sum = build.add(high, half);
    build.lshr(sum, constant(u64::from(ceiling.ilog2()) - 1))
}

/// The same paper, section 5.
fn signed_quotient(build: &mut Builder, n: Value, divisor: u64) -> Value {
    let ty = n.ty();
    let constant = |bits| Value::constant(ty, bits);
    let magnitude = u128::from(ty.signed(divisor).unsigned_abs());
    let log = magnitude.next_power_of_two().ilog2();
    let sign = sign_mask(build, n);
    let quotient = if magnitude.is_power_of_two() {
        let bias = match magnitude {
            2 => build.lshr(n, constant(u64::from(ty.bits()) - 1)),
            _ => build.and(sign, constant(magnitude as u64 - 1)),
        };
        let biased = build.add(n, bias);
        build.ashr(biased, constant(log.into()))
    } else {
        let multiplier = (1 << (ty.bits() + log - 1)) / magnitude + 1;
        let high = build.binary(Op::SmulHigh, n, constant(multiplier as u64));
        let sum = build.add(high, n);
        let floor = build.ashr(sum, constant(u64::from(log) - 1));
        build.sub(floor, sign)
    };
    if ty.signed(divisor) < 0 { build.sub(constant(0), quotient) } else { quotient }
}
