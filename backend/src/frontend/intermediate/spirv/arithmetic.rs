//! Arithmetic, logic and comparisons.

use spirv::{Decoration, Op};

use super::emit::overload;
use super::types::Sign;
use super::{Result, Translator, Ty, Value};

fn operator(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul | Op::VectorTimesScalar => "fmul",
        Op::FDiv => "fdiv",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::SGreaterThan => "icmp sgt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::SGreaterThanEqual => "icmp sge",
        Op::ULessThan => "icmp ult",
        Op::SLessThan => "icmp slt",
        Op::ULessThanEqual => "icmp ule",
        Op::SLessThanEqual => "icmp sle",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        Op::FOrdEqual => "fcmp oeq",
        Op::FUnordEqual => "fcmp ueq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FUnordNotEqual => "fcmp une",
        Op::FOrdLessThan => "fcmp olt",
        Op::FUnordLessThan => "fcmp ult",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            _ if let Some(operator) = operator(op) => {
                let [a, b] = self.values()?;
                let b = match operator {
                    "shl" | "lshr" | "ashr" => self.resize(&b, ty.bits()?, Sign::Unsigned)?,
                    _ if op == Op::VectorTimesScalar => self.with_lanes(&b, ty.lanes()),
                    _ => b,
                };
                self.binary(&self.with_flags(operator), &a, &b)
            }
            Op::SNegate => {
                let [value] = self.values()?;
                self.binary(&self.with_flags("sub"), &Value::zero(ty), &value)
            }
            Op::FNegate => {
                let [value] = self.values()?;
                self.emit(ty, format_args!("{} {value}", self.with_flags("fneg")))
            }
            Op::Not | Op::LogicalNot => {
                let ([value], ones) = (self.values()?, format!("splat ({} -1)", ty.scalar()));
                self.binary(
                    "xor",
                    &value,
                    &Value::new(ty, if ty.lanes() > 1 { &ones } else { "-1" }),
                )
            }
            Op::SMod | Op::FRem | Op::FMod => self.remainder(op, ty)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.with_overflow(op, ty)?
            }
            Op::BitCount => {
                let [value] = self.values()?;
                let count = self.built_in(&value.ty.clone(), "popcount", [value.unsigned()]);
                self.resize(&count, ty.bits()?, Sign::Unsigned)?
            }
            Op::Dot => {
                let [a, b] = self.values()?.map(|vector| self.lanes(&vector));
                let (mut sum, mad) =
                    (self.binary("fmul", &a[0], &b[0]), format!("llvm.fmuladd.{}", overload(ty)));
                for (a, b) in a.into_iter().zip(b).skip(1) {
                    sum = self.call(ty, &mad, &[a, b, sum]);
                }
                sum
            }
            _ => return Ok(None),
        }))
    }

    fn with_flags(&self, operator: &str) -> String {
        let promises = [(Decoration::NoUnsignedWrap, " nuw"), (Decoration::NoSignedWrap, " nsw")];
        let made =
            promises.into_iter().filter(|it| self.annotations.find(self.result, it.0).is_some());
        match operator {
            "add" | "sub" | "mul" | "shl" => {
                [operator].into_iter().chain(made.map(|it| it.1)).collect()
            }
            _ if operator.starts_with('f') => operator.to_owned() + &self.permissions(),
            _ => operator.into(),
        }
    }

    /// A `Rem` has the sign of the dividend, and a `Mod` that of the divisor.
    fn remainder(&mut self, op: Op, ty: &Ty) -> Result<Value> {
        let [a, b] = self.values()?;
        let remainder = match op {
            Op::SMod => self.binary("srem", &a, &b),
            // Only the folder of constants has this instruction.
            _ if self.body.function.is_none() => self.binary("frem", &a, &b),
            _ => self.built_in(ty, "fmod", [a.signed(), b.clone().signed()]),
        };
        let (differs, is_less, add) = match op {
            Op::FRem => return Ok(remainder),
            Op::FMod => ("fcmp one", "fcmp olt", "fadd"),
            _ => ("icmp ne", "icmp slt", "add"),
        };
        let [is_left, is_negative, divisor_is_negative] =
            [(differs, &remainder), (is_less, &remainder), (is_less, &b)]
                .map(|(predicate, value)| self.compare(predicate, value, &Value::zero(ty)));
        let signs_differ = self.binary("xor", &is_negative, &divisor_is_negative);
        let (wraps, wrapped) =
            (self.binary("and", &is_left, &signs_differ), self.binary(add, &remainder, &b));
        Ok(self.select(&wraps, &wrapped, &remainder))
    }

    /// A structure of the result's low half, and what did not fit.
    fn with_overflow(&mut self, op: Op, ty: &Ty) -> Result<Value> {
        let [a, b] = self.values()?;
        let (low, high) = if let Op::IAddCarry | Op::ISubBorrow = op {
            let low = self.binary(if op == Op::IAddCarry { "add" } else { "sub" }, &a, &b);
            let carries = self.compare("icmp ult", if op == Op::IAddCarry { &low } else { &a }, &b);
            (low, self.cast("zext", &carries, &a.ty))
        } else {
            let sign = if op == Op::SMulExtended { Sign::Signed } else { Sign::Unsigned };
            let low = self.binary("mul", &a, &b);
            let high = self.built_in(&low.ty, "mul_hi", [a, b].map(|it| it.with_sign(sign)));
            (low, high)
        };
        Ok(self.aggregate(ty, &[low, high]))
    }

    pub(super) fn comparison(&mut self, op: Op, _: &Ty) -> Result<Option<Value>> {
        let class = match op {
            _ if let Some(predicate) = predicate(op) => {
                let [a, b] = self.values()?;
                return Ok(Some(self.compare(predicate, &a, &b)));
            }
            Op::Select => {
                let [condition, yes, no] = self.values()?;
                return Ok(Some(self.select(&condition, &yes, &no)));
            }
            Op::Any | Op::All => {
                let [vector] = self.values()?;
                let (lanes, operator) =
                    (self.lanes(&vector), if op == Op::Any { "or" } else { "and" });
                return Ok(lanes.into_iter().reduce(|a, b| self.binary(operator, &a, &b)));
            }
            Op::IsNan => "isnan",
            Op::IsInf => "isinf",
            Op::IsFinite => "isfinite",
            Op::IsNormal => "isnormal",
            Op::SignBitSet => "signbit",
            _ => return Ok(None),
        };
        let [value] = self.values()?;
        let answers: Vec<_> =
            self.lanes(&value).into_iter().map(|lane| self.test(class, [lane.signed()])).collect();
        Ok(Some(self.vector(&answers)))
    }
}
