//! Replaces the floating-point operations that a chip lacks with routines of [`crate::soft`].

use cruller_gen::chip::{Chip, Workaround};
use cruller_gen::program::Half;

use super::inline::splice;
use super::retype::retype;
use crate::ir::{Builder, Function, Inst, Op, Type, Value, Values};
use crate::soft;

/// A longer routine is called, where the chip can, and not copied into each place that uses it.
const MOST_INLINED: usize = 64;

/// Gives whether there were any.
pub fn soften(function: &mut Function, chip: Chip) -> bool {
    let facts = chip.facts();
    let splits_doubles = !facts.has_fp64 && function.has_doubles();
    if !splits_doubles && function.insts().all(|inst| routine_for(inst, chip).is_none()) {
        return false;
    }
    let flushes = !facts.has_single_denormals
        || function.kernel.as_ref().is_some_and(|kernel| kernel.flushes_denormals);
    function.rewrite(|build, inst| {
        // Routines keep denormals. The hardware's own conversions do too.
        let flushed = |build: &mut Builder, value: Value| {
            let is_arithmetic = value.ty() == Type::F32 && inst.op != Op::FloatToFloat;
            if flushes && is_arithmetic { build.fadd(value, -0.0_f32) } else { value }
        };
        let index = routine_for(inst, chip)?;
        let routine = &soft::LIBRARY.functions[index];
        let args: Vec<Value> = inst
            .args
            .iter()
            .flat_map(|&arg| {
                let arg = flushed(build, arg);
                dwords(build, arg)
            })
            .collect();
        let ty = inst.results[0].ty;
        let results = if facts.has_goto && routine.insts().count() > MOST_INLINED {
            build.emit(Op::Call(index), &args, &[Type::I32; 2][..ty.bytes() as usize / 4])
        } else {
            splice(build, routine, &args)
        };
        let result = match results[..] {
            [low, high] => build.value(Op::Pack, &[low, high], ty),
            _ => build.convert(Op::Bitcast, results[0], ty),
        };
        Some(Values::from_slice(&[flushed(build, result)]))
    });
    if splits_doubles {
        retype(function, |ty| ty == Type::F64, move_halves);
    }
    true
}

fn routine_for(inst: &Inst, chip: Chip) -> Option<usize> {
    let facts = chip.facts();
    let (from, to) = (inst.args.first()?.ty(), inst.results.first()?.ty);
    let op = if matches!(inst.op, Op::MulAdd | Op::Residual) { Op::Fma } else { inst.op };
    let is_lacking = match inst.op {
        _ if !facts.has_fp64 && (from == Type::F64 || to == Type::F64) => true,
        Op::Fma => !facts.has_fused_mad,
        Op::ExactDiv | Op::ExactSqrt => !facts.has_exact_macros,
        Op::FloatToFloat => to == Type::F32 && chip.needs(Workaround::RoundDoublesInSoftware),
        _ => false,
    };
    is_lacking.then(|| soft::find(op, from))?
}

fn dwords(build: &mut Builder, value: Value) -> Values {
    match value.ty() {
        Type::F64 => Values::from_slice(&build.unpack(value)),
        _ => Values::from_slice(&[build.convert(Op::Bitcast, value, Type::I32)]),
    }
}

/// What is left of doubles once nothing computes with them.
fn move_halves(build: &mut Builder, inst: &Inst, args: &[Value]) -> Values {
    match (inst.op, args) {
        (Op::Unpack(half), _) => Values::from_slice(&[args[usize::from(half == Half::High)]]),
        (Op::Select, &[condition, a0, a1, b0, b1]) => {
            Values::from_slice(&[build.select(condition, a0, b0), build.select(condition, a1, b1)])
        }
        (Op::Pack | Op::Copy, _) => args.into(),
        _ => unreachable!("a routine stands for `{inst}`"),
    }
}
