//! Keeps single operations clear of what a chip lacks, and of the operands that it gets wrong.

use cruller_gen::chip::{Chip, Workaround};
use cruller_gen::isa::Opcode;

use crate::ir::{Builder, Comparison, Function, Inst, Op, Value, Values};

pub fn avoid_quirks(function: &mut Function, chip: Chip) {
    function.rewrite(|build, inst| {
        let args = match inst.op {
            Op::Rotate if !Opcode::Rol.exists_on(chip.generation()) => {
                let (value, rest) = (inst.args[0], build.sub(32, inst.args[1]));
                let [up, down] = [build.shl(value, inst.args[1]), build.lshr(value, rest)];
                return Some([build.or(down, up)][..].into());
            }
            Op::Fdiv if chip.needs(Workaround::ScaleLargeDivisor) => {
                scaled_if(build, inst, |divisor| [2_f32.powi(125).into(), divisor], 0.25)?
            }
            Op::Fdiv if chip.needs(Workaround::ScaleDenormalDivisor) => scaled_if(
                build,
                inst,
                |divisor| [divisor, f32::MIN_POSITIVE.into()],
                2_f32.powi(32),
            )?,
            Op::Fmin | Op::Fmax if chip.needs(Workaround::QuietBeforeExtreme) => {
                let ty = inst.results[0].ty;
                [0, 1].map(|slot| build.fmul(inst.args[slot], Value::Const(ty, ty.float_bits(1.0))))
            }
            _ => return None,
        };
        Some(Values::from_slice(&[build.binary(inst.op, args[0], args[1])]))
    });
}

/// A division's operands, times `factor` if the first of `pair` is less than the second. `pair`
/// gets the divisor's magnitude.
fn scaled_if(
    build: &mut Builder,
    division: &Inst,
    pair: fn(Value) -> [Value; 2],
    factor: f32,
) -> Option<[Value; 2]> {
    let [a, b] = pair(build.unary(Op::Fabs, division.args[1]));
    let is_extreme =
        Some(build.cmp(Comparison::Flt, a, b)).filter(|&holds| holds != false.into())?;
    let factor = build.select(is_extreme, factor, 1.0_f32);
    Some([0, 1].map(|slot| build.fmul(division.args[slot], factor)))
}
