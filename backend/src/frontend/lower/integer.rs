//! Integer arithmetic at any width up to 64 bits.

use crate::ir::{Builder, Comparison, Op, Type, Value};
use llvm_sys::LLVMIntPredicate::{self, *};

use super::bits::{BitString, low_ones};
use super::shape::Leaf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// The number of bits in an LLVM integer, for which our IR may have no type.
#[derive(Clone, Copy)]
pub struct Width(pub u32);

impl Width {
    /// The type to compute in.
    pub fn working_type(self) -> Type {
        if self.0 == 1 { Type::I32 } else { Leaf::integer(self.0, 0).ty }
    }

    fn constant(self, bits: u64) -> Value {
        Value::constant(self.working_type(), bits)
    }

    fn padding(self) -> Value {
        self.constant((self.working_type().bits() - self.0).into())
    }

    /// The same number in the working type.
    pub fn widen(self, build: &mut Builder, value: Value, sign: Sign) -> Value {
        let value = build.resize(value, self.working_type());
        if sign == Sign::Unsigned {
            return value;
        }
        let raised = build.shl(value, self.padding());
        build.ashr(raised, self.padding())
    }

    /// The low bits of any integer, as a scalar of this width.
    pub fn narrow(self, build: &mut Builder, value: Value) -> Value {
        let ty = Leaf::integer(self.0, 0).ty;
        let value = build.resize(value, ty);
        build.and(value, low_ones(ty, self.0))
    }

    pub fn sign_extend(self, build: &mut Builder, value: Value, to: Width) -> Value {
        let value = if self.0 == 1 { value } else { self.widen(build, value, Sign::Signed) };
        let extended = build.convert(Op::SignExtend, value, to.working_type().max(value.ty()));
        to.narrow(build, extended)
    }

    pub fn binary(self, build: &mut Builder, op: Op, a: Value, b: Value) -> Value {
        if matches!(op, Op::And | Op::Or | Op::Xor) {
            return build.binary(op, a, b);
        }
        let is_signed = matches!(op, Op::Sdiv | Op::Srem | Op::Ashr | Op::Smin | Op::Smax);
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        let [a, b] = [a, b].map(|value| self.widen(build, value, sign));
        let result = build.binary(op, a, b);
        self.narrow(build, result)
    }

    pub fn compare(self, build: &mut Builder, how: LLVMIntPredicate, a: Value, b: Value) -> Value {
        let (how, a, b) = match how {
            LLVMIntEQ => (Comparison::Eq, a, b),
            LLVMIntNE => (Comparison::Ne, a, b),
            LLVMIntULT => (Comparison::Ult, a, b),
            LLVMIntULE => (Comparison::Ule, a, b),
            LLVMIntUGT => (Comparison::Ult, b, a),
            LLVMIntUGE => (Comparison::Ule, b, a),
            LLVMIntSLT => (Comparison::Slt, a, b),
            LLVMIntSLE => (Comparison::Sle, a, b),
            LLVMIntSGT => (Comparison::Slt, b, a),
            LLVMIntSGE => (Comparison::Sle, b, a),
        };
        let sign = if how.is_signed() { Sign::Signed } else { Sign::Unsigned };
        let [a, b] = [a, b].map(|value| self.widen(build, value, sign));
        build.cmp(how, a, b)
    }

    /// `Op::LeadingZeros`, `Op::TrailingZeros` or `Op::CountOnes`.
    pub fn count(self, build: &mut Builder, op: Op, value: Value) -> Value {
        let value = self.widen(build, value, Sign::Unsigned);
        let mut count = build.unary(op, value);
        if op == Op::LeadingZeros {
            count = build.sub(count, self.padding());
        } else if self.0 < self.working_type().bits() {
            count = build.binary(Op::Umin, count, self.constant(self.0.into()));
        }
        self.narrow(build, count)
    }

    pub fn absolute(self, build: &mut Builder, value: Value) -> Value {
        let negated = self.binary(build, Op::Sub, Value::Const(value.ty(), 0), value);
        self.binary(build, Op::Smax, value, negated)
    }

    /// Reverses the order of the groups of `group` bits.
    pub fn reverse(self, build: &mut Builder, value: Value, group: u32) -> Value {
        let (whole, part) = (Leaf::integer(self.0, 0), Leaf::integer(group, 0));
        let parts = vec![part; (self.0 / group) as usize];
        let mut groups = BitString::new(&[value], &[whole]).cut(build, 0, &parts);
        groups.reverse();
        BitString::new(&groups, &parts).read(build, 0, whole)
    }

    /// Shifts `high` and `low` as one number: left, giving the high half, or right, giving the low.
    pub fn funnel_shift(self, build: &mut Builder, is_left: bool, operands: &[Value]) -> Value {
        let [high, low, count] = [0, 1, 2].map(|i| self.widen(build, operands[i], Sign::Unsigned));
        if self.0 == 32 && high == low {
            let count = if is_left { count } else { build.sub(32, count) };
            return build.binary(Op::Rotate, high, count);
        }
        let count = build.binary(Op::Urem, count, self.constant(self.0.into()));
        let (kept, toward, other, away) =
            if is_left { (high, Op::Shl, low, Op::Lshr) } else { (low, Op::Lshr, high, Op::Shl) };
        // In two steps, since the other half moves by the whole width when the count is 0.
        let rest = build.sub(self.constant((self.0 - 1).into()), count);
        let other = match rest.as_const() {
            Some(rest) if rest + 1 < self.0.into() => {
                build.binary(away, other, self.constant(rest + 1))
            }
            _ => {
                let stepped = build.binary(away, other, self.constant(1));
                build.binary(away, stepped, rest)
            }
        };
        let kept = build.binary(toward, kept, count);
        let result = build.or(kept, other);
        self.narrow(build, result)
    }

    /// The wrapped result of `Op::Add`, `Op::Sub` or `Op::Mul`, and whether it overflowed.
    pub fn overflowing(
        self,
        build: &mut Builder,
        op: Op,
        sign: Sign,
        a: Value,
        b: Value,
    ) -> [Value; 2] {
        let result = self.binary(build, op, a, b);
        let overflowed = match (op, sign) {
            (Op::Add, Sign::Unsigned) => self.compare(build, LLVMIntULT, result, a),
            (Op::Sub, Sign::Unsigned) => self.compare(build, LLVMIntULT, a, b),
            (Op::Add | Op::Sub, Sign::Signed) => {
                let should_fall = if op == Op::Add { LLVMIntSLT } else { LLVMIntSGT };
                let should_fall = self.compare(build, should_fall, b, Value::Const(b.ty(), 0));
                let fell = self.compare(build, LLVMIntSLT, result, a);
                build.xor(should_fall, fell)
            }
            _ => {
                let [a, b] = [a, b].map(|value| self.widen(build, value, sign));
                let a = build.shl(a, self.padding());
                let (high, expected) = if sign == Sign::Signed {
                    let (low, top) = (build.mul(a, b), self.constant((a.ty().bits() - 1).into()));
                    (Op::SmulHigh, build.ashr(low, top))
                } else {
                    (Op::UmulHigh, self.constant(0))
                };
                let high = build.binary(high, a, b);
                build.cmp(Comparison::Ne, high, expected)
            }
        };
        [result, overflowed]
    }

    /// `Op::Add` or `Op::Sub`, held within the range.
    pub fn saturating(self, build: &mut Builder, op: Op, sign: Sign, a: Value, b: Value) -> Value {
        let [result, overflowed] = self.overflowing(build, op, sign, a, b);
        let (ty, ones) = (a.ty(), u64::MAX >> (64 - self.0));
        let limit = match sign {
            Sign::Unsigned => Value::Const(ty, if op == Op::Add { ones } else { 0 }),
            Sign::Signed => {
                let is_negative = self.compare(build, LLVMIntSLT, a, Value::Const(ty, 0));
                build.select(
                    is_negative,
                    Value::Const(ty, ones / 2 + 1),
                    Value::Const(ty, ones / 2),
                )
            }
        };
        build.select(overflowed, limit, result)
    }
}
