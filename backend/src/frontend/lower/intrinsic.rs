//! LLVM's intrinsic functions.

use crate::ir::{Op, Type, Value};
use llvm_sys::LLVMIntPredicate::*;
use llvm_sys::LLVMOpcode;

use super::integer::{Sign, Width};
use super::{Lowering, Result, float, unsupported};
use crate::frontend::float_modes::{Accuracy, accuracy};
use crate::frontend::llvm;

fn float_operation(name: &str) -> Option<Op> {
    Some(match name {
        "fabs" => Op::Fabs,
        "fma" => Op::Fma,
        "fmuladd" => Op::MulAdd,
        "minnum" => Op::Fmin,
        "maxnum" => Op::Fmax,
        "floor" => Op::Floor,
        "ceil" => Op::Ceil,
        "trunc" => Op::RoundToZero,
        "rint" | "nearbyint" | "roundeven" => Op::RoundToEven,
        _ => return None,
    })
}

fn integer_operation(name: &str) -> Option<Op> {
    Some(match name {
        "add" => Op::Add,
        "sub" => Op::Sub,
        "mul" => Op::Mul,
        "and" => Op::And,
        "or" => Op::Or,
        "xor" => Op::Xor,
        "smin" => Op::Smin,
        "smax" => Op::Smax,
        "umin" => Op::Umin,
        "umax" => Op::Umax,
        _ => return None,
    })
}

/// Reads a name such as `sadd` or `umul`.
fn signed_operation(name: &str) -> Option<(Op, Sign)> {
    let sign = if name.starts_with('s') { Sign::Signed } else { Sign::Unsigned };
    Some((integer_operation(name.get(1..)?)?, sign))
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn intrinsic(
        &mut self,
        call: llvm::Value<'m>,
        name: &str,
        arguments: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        match name.split('.').collect::<Vec<_>>()[..] {
            ["assume" | "lifetime" | "donothing" | "sideeffect" | "prefetch" | "trap", ..]
            | ["experimental", "noalias", ..] => Ok(Vec::new()),
            ["memcpy" | "memmove" | "memset", ..] => {
                self.block_copy(call, name).map(|()| Vec::new())
            }
            ["canonicalize", _] => self.scalars(arguments[0]),
            ["copysign", _] => {
                self.by_float_lane(arguments, |build, x| build.copy_sign(x[0], x[1]))
            }
            ["sqrt", _] if accuracy(call) == Accuracy::Exact => {
                self.float_operation(Op::ExactSqrt, arguments)
            }
            ["sqrt", _] => self.float_operation(Op::Sqrt, arguments),
            ["is", "fpclass", _] => self.by_lane(arguments, |build, x| {
                float::is_in_class(
                    build,
                    x[0],
                    x[1].as_const().expect("the classes are a constant"),
                )
            }),
            // Our conversions saturate, at the widths that they have.
            [name @ ("fptosi" | "fptoui"), "sat", ..]
                if matches!(self.width(call)?.0, 8 | 16 | 32 | 64) =>
            {
                let opcode =
                    if name == "fptosi" { LLVMOpcode::LLVMFPToSI } else { LLVMOpcode::LLVMFPToUI };
                self.conversion(opcode, arguments[0], call)
            }
            [name, _] if let Some(op) = float_operation(name) => {
                self.float_operation(op, arguments)
            }
            ref words if let Some(&first) = arguments.first() => {
                let width = self.width(first)?;
                self.integer_intrinsic(call, words, width, arguments)
            }
            _ => unsupported(call),
        }
    }

    fn integer_intrinsic(
        &mut self,
        call: llvm::Value<'m>,
        words: &[&str],
        width: Width,
        arguments: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        match *words {
            ["abs", _] => self.by_lane(arguments, |build, x| width.absolute(build, x[0])),
            ["ctlz", _] => {
                self.by_lane(arguments, |build, x| width.count(build, Op::LeadingZeros, x[0]))
            }
            ["cttz", _] => {
                self.by_lane(arguments, |build, x| width.count(build, Op::TrailingZeros, x[0]))
            }
            ["ctpop", _] => {
                self.by_lane(arguments, |build, x| width.count(build, Op::CountOnes, x[0]))
            }
            ["bswap", _] => self.by_lane(arguments, |build, x| width.reverse(build, x[0], 8)),
            ["bitreverse", _] => self.by_lane(arguments, |build, x| width.reverse(build, x[0], 1)),
            [name @ ("fshl" | "fshr"), _] => {
                self.by_lane(arguments, |build, x| width.funnel_shift(build, name == "fshl", x))
            }
            [name @ ("scmp" | "ucmp"), ..] => {
                let (less, to) =
                    (if name == "scmp" { LLVMIntSLT } else { LLVMIntULT }, self.width(call)?);
                self.by_lane(arguments, |build, x| {
                    let [above, below] = [(x[1], x[0]), (x[0], x[1])].map(|(a, b)| {
                        let holds = width.compare(build, less, a, b);
                        build.resize(holds, to.working_type())
                    });
                    to.binary(build, Op::Sub, above, below)
                })
            }
            ["ptrmask", ..] => self.by_lane(arguments, |build, x| {
                let masked = build.and(x[0], x[1]);
                let step = build.sub(masked, x[0]);
                build.value(Op::PtrAdd, &[x[0], step], Type::I64)
            }),
            [name, _] if let Some(op) = integer_operation(name) => {
                self.by_lane(arguments, |build, x| width.binary(build, op, x[0], x[1]))
            }
            [name, "sat", _] if let Some((op, sign)) = signed_operation(name) => {
                self.by_lane(arguments, |build, x| width.saturating(build, op, sign, x[0], x[1]))
            }
            [name, "with", "overflow", _] if let Some((op, sign)) = signed_operation(name) => {
                let mut flags = Vec::new();
                let results = self.by_lane(arguments, |build, x| {
                    let [result, overflowed] = width.overflowing(build, op, sign, x[0], x[1]);
                    flags.push(overflowed);
                    result
                })?;
                Ok([results, flags].concat())
            }
            ["vector", "reduce", name, _] if let Some(op) = integer_operation(name) => {
                let lanes = self.scalars(arguments[0])?.into_iter();
                Ok(lanes
                    .reduce(|a, b| width.binary(&mut self.build, op, a, b))
                    .into_iter()
                    .collect())
            }
            _ => unsupported(call),
        }
    }
}
