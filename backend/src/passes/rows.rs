//! Keeps accesses to private registers within them, and finds the rows that varying ones can reach.

use super::divergence::Divergence;
use super::memory::private_bytes_per_thread;
use super::starts::Starts;
use crate::ir::{Builder, Function, Inst, Limits, Message, Op, Rows, Target, Value, VarMap};

/// With more rows than this, indirect addressing reads faster than a comparison for each.
const MOST_COMPARED: u16 = 5;

pub fn bound_rows(function: &mut Function, simd: u32) {
    if !function.kernel.as_ref().is_some_and(|kernel| kernel.has_private_registers) {
        return;
    }
    let divergence = Divergence::of(function);
    let (starts, limits) = (Starts::of(function), Limits::of(function));
    let sums: VarMap<_> = function.insts().filter_map(Inst::constant_sum).collect();
    let (row_bytes, last) = (4 * simd, private_bytes_per_thread(function, simd) - 4 * simd);
    let reach = |offset: Value| {
        let (base, constant) = sums.of(offset).copied().unwrap_or((offset, 0));
        let period = match starts.period_of(base) {
            period if limits.most(base) < u32::MAX.into() => period,
            // Only a power of two is still a factor of a value that has wrapped.
            period => period & period.wrapping_neg(),
        };
        let step = if period.is_multiple_of(row_bytes) { period.max(row_bytes) } else { row_bytes };
        let first = i64::from(constant).rem_euclid(step.into()) as u32 / row_bytes * row_bytes;
        let span = limits.most(offset).min(last.into()).checked_sub(first.into());
        let count = span.map_or(0, |span| span / u64::from(step) + 1);
        Rows { first: first as u16, step: step as u16, count: count as u16 }
    };
    let mut build = Builder::new(function);
    for id in build.function.block_ids() {
        build.block = id;
        for mut inst in std::mem::take(&mut build.function[id].insts) {
            if let Op::Message(Target::Registers, message) = inst.op {
                let rows = divergence.is_varying(inst.args[0]).then(|| reach(inst.args[0]));
                match (message, rows) {
                    (Message::Write, Some(rows)) => {
                        inst.op = Op::Message(Target::Registers, Message::WriteAmong(rows))
                    }
                    (_, Some(rows)) if rows.count <= MOST_COMPARED => {
                        inst.op = Op::Message(Target::Registers, Message::ReadAmong(rows));
                    }
                    _ => inst.args[0] = build.binary(Op::Umin, inst.args[0], last.into()),
                }
            }
            build.function[id].insts.push(inst);
        }
    }
}
