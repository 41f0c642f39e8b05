//! Constant folding and algebraic identities. LLVM has done the deep work; these clean up after
//! scalarising and legalising. No rule may make an operation that legalising removes.

use cruller_gen::program::Half;

use super::evaluate::evaluate;
use super::{Builder, Comparison, Op, Type, Value, Values};

impl Builder<'_> {
    pub(super) fn simplify(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        if !op.is_pure() || op == Op::Copy {
            return None;
        }
        let from = args.first()?.ty();
        if args.iter().all(|arg| arg.as_var().is_none()) {
            if matches!(op, Op::Bitcast | Op::Truncate) && args[0].as_const().is_none() {
                return Some(Value::Undefined(ty));
            }
            let bits: Vec<u64> = args.iter().map(|arg| arg.as_const().unwrap_or(0)).collect();
            return evaluate(op, from, ty, &bits).map(|bits| Value::Const(ty, bits));
        }
        if let Some(simpler) = self.simplify_by_limits(op, args, ty) {
            return Some(simpler);
        }
        match *args {
            _ if op == Op::PackNarrow => self.simplify_pack_narrow(args),
            [a] => self.simplify_unary(op, a, ty),
            [low, high] if op == Op::Pack => self.simplify_pack([low, high], ty),
            [a @ Value::Const(..), b] if op.is_commutative() => Some(self.value(op, &[b, a], ty)),
            [a, Value::Const(_, b)] => self.simplify_by_constant(op, a, b),
            [Value::Const(_, 0), _] if matches!(op, Op::Shl | Op::Lshr | Op::Ashr) => Some(args[0]),
            [Value::Const(_, 0), b] if op == Op::Cmp(Comparison::Ult) => {
                Some(self.cmp(Comparison::Ne, b, args[0]))
            }
            [a, b] if op == Op::Sub && a != b => self.simplify_difference(a, b),
            [a, b] if a == b => simplify_twins(op, a),
            [condition, a, b] if op == Op::Select => self.simplify_select(condition, a, b),
            [Value::Const(_, one), b, c] if op == Op::Residual && ty.float(one) == 1.0 => {
                Some(self.fadd(b, c))
            }
            _ => None,
        }
    }

    fn simplify_by_limits(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        use Comparison::{Eq, Ne, Sle, Slt, Ule, Ult};
        let (most, is_natural) = (|it| self.limits.most(it), |it| self.limits.is_natural(it));
        let is_unsigned = |how, a, b| matches!(how, Ult | Ule) || is_natural(a) && is_natural(b);
        Some(match (op, args) {
            (Op::ZeroExtendLow(bits), &[a]) if most(a) >> bits == 0 => a,
            (Op::SignExtendLow(bits), &[a]) if most(a) >> (bits - 1) == 0 => a,
            (Op::SignExtend, &[a]) if is_natural(a) => self.value(Op::ZeroExtend, args, ty),
            (Op::Ashr, &[a, b]) if is_natural(a) => self.lshr(a, b),
            (Op::Sdiv, &[a, b]) if is_natural(a) && is_natural(b) => self.binary(Op::Udiv, a, b),
            (Op::Srem, &[a, b]) if is_natural(a) && is_natural(b) => self.binary(Op::Urem, a, b),
            (Op::Lshr, &[a, Value::Const(_, count)])
                if count < ty.bits().into() && most(a) >> count == 0 =>
            {
                Value::Const(ty, 0)
            }
            (Op::UmulHigh, &[a, b]) if most(a).checked_mul(most(b))? <= ty.ones() => {
                Value::Const(ty, 0)
            }
            (Op::Umin, &[a, Value::Const(_, limit)]) if most(a) <= limit => a,
            (Op::Smax, &[a, Value::Const(_, 0)]) if is_natural(a) => a,
            (Op::Smin, &[a, b @ Value::Const(_, limit)]) if is_natural(b) && most(a) <= limit => a,
            (Op::Cmp(how @ (Eq | Ne)), &[a, Value::Const(_, b)]) if most(a) < b => {
                (how == Ne).into()
            }
            (Op::Cmp(how @ (Ult | Ule | Slt | Sle)), &[a, b]) if is_unsigned(how, a, b) => {
                match (a, b) {
                    (_, Value::Const(_, b)) if most(a) < b => true.into(),
                    (Value::Const(_, a), _) if a > most(b) => false.into(),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// The greater of two less the lesser.
    fn simplify_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let [(Op::Umax, pair), (Op::Umin, other)] = [self.definition(a)?, self.definition(b)?]
        else {
            return None;
        };
        let suits =
            |&it: &Value| it.ty() == Type::I32 && self.limits.is_natural(it) && other.contains(&it);
        (pair[0] != pair[1] && pair.iter().all(suits))
            .then(|| self.value(Op::Distance, &pair, Type::I32))
    }

    fn simplify_pack_narrow(&mut self, parts: &[Value]) -> Option<Value> {
        let bits = 32 / parts.len() as u32;
        let bare = |&part: &Value| match self.definition(part) {
            Some((Op::ZeroExtendLow(kept) | Op::SignExtendLow(kept), args)) if kept >= bits => {
                args[0]
            }
            _ => part,
        };
        let bare: Values = parts.iter().map(bare).collect();
        let is_in_place = |(&part, index): (&Value, u32)| {
            self.definition(part) == Some((Op::Lshr, [bare[0], (index * bits).into()][..].into()))
        };
        if bare.iter().zip(0..).skip(1).all(is_in_place) {
            return Some(bare[0]);
        }
        (bare[..] != *parts).then(|| self.value(Op::PackNarrow, &bare, Type::I32))
    }

    fn simplify_unary(&mut self, op: Op, a: Value, ty: Type) -> Option<Value> {
        let (inner, args) = self.definition(a)?;
        let source = *args.first()?;
        match (op, inner) {
            (Op::Fneg, Op::Fneg) | (Op::Unpack(Half::Low), Op::Pack) => Some(source),
            (Op::Unpack(Half::High), Op::Pack) => Some(args[1]),
            (Op::FromHalfBits, Op::ZeroExtendLow(16)) => Some(self.value(op, &[source], ty)),
            (Op::Fabs, Op::Fneg | Op::Fabs) => Some(self.unary(op, source)),
            (Op::Bitcast, Op::Bitcast)
            | (Op::Truncate, Op::ZeroExtend | Op::SignExtend | Op::Pack) => {
                (source.ty() == ty).then_some(source)
            }
            (
                Op::ZeroExtendLow(bits) | Op::SignExtendLow(bits),
                Op::ZeroExtendLow(kept) | Op::SignExtendLow(kept),
            ) if bits <= kept => Some(self.unary(op, source)),
            _ => None,
        }
    }

    fn simplify_pack(&self, halves: [Value; 2], ty: Type) -> Option<Value> {
        match halves.map(|half| self.definition(half)) {
            [Some((Op::Unpack(Half::Low), a)), Some((Op::Unpack(Half::High), b))] => {
                (a == b && ty == Type::F64).then_some(a[0])
            }
            _ => None,
        }
    }

    fn simplify_by_constant(&mut self, op: Op, a: Value, b: u64) -> Option<Value> {
        let ty = a.ty();
        let constant = |bits| Value::constant(ty, bits);
        let is_shift = matches!(op, Op::Shl | Op::Lshr | Op::Ashr);
        let known_ones = self.limits.mask(a);
        Some(match op {
            _ if is_shift && b >= ty.bits().into() => {
                self.binary(op, a, constant(b % u64::from(ty.bits())))
            }
            Op::Add
            | Op::PtrAdd
            | Op::Or
            | Op::Xor
            | Op::Shl
            | Op::Lshr
            | Op::Ashr
            | Op::Rotate
                if b == 0 =>
            {
                a
            }
            Op::Sub => self.add(a, constant(b.wrapping_neg())),
            Op::Mul | Op::And | Op::SmulHigh if b == 0 => constant(0),
            Op::UmulHigh if b <= 1 => constant(0),
            Op::And if b & known_ones == known_ones => a,
            Op::And if ty == Type::I32 && matches!(b, 0xFF | 0xFFFF) => {
                self.unary(Op::ZeroExtendLow(b.count_ones()), a)
            }
            Op::Or if b == ty.ones() => constant(b),
            Op::Mul if b.is_power_of_two() => self.shl(a, constant(b.ilog2().into())),
            Op::Udiv if b.is_power_of_two() => self.lshr(a, constant(b.ilog2().into())),
            Op::Urem if b.is_power_of_two() => self.and(a, constant(b - 1)),
            Op::Cmp(Comparison::Ult) if b == 0 => false.into(),
            Op::Cmp(Comparison::Ule) if b == 0 => self.cmp(Comparison::Eq, a, constant(0)),
            _ => return self.combine_constants(op, a, b),
        })
    }

    /// Folds `(x op c) op b`.
    fn combine_constants(&mut self, op: Op, a: Value, b: u64) -> Option<Value> {
        let ty = a.ty();
        let (inner, args) = self.definition(a)?;
        let &[x, Value::Const(_, c)] = &args[..] else { return None };
        let combined = match op {
            _ if inner != op => return None,
            Op::Add | Op::PtrAdd | Op::And | Op::Or | Op::Xor => evaluate(op, ty, ty, &[b, c])?,
            Op::Shl | Op::Lshr | Op::Ashr if b + c < ty.bits().into() => b + c,
            _ => return None,
        };
        Some(self.binary(op, x, Value::constant(ty, combined)))
    }

    fn simplify_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        Some(match (condition, a, b) {
            (Value::Const(_, 0), ..) | (_, Value::Undefined(_), _) => b,
            (Value::Const(..) | Value::Undefined(_), ..) | (.., Value::Undefined(_)) => a,
            _ if a == b => a,
            (_, Value::Const(Type::I1, 1), _) => self.or(condition, b),
            (.., Value::Const(Type::I1, 0)) => self.and(condition, a),
            (_, Value::Const(Type::I32, 0xFFFF_FFFF), Value::Const(_, 0)) => {
                self.convert(Op::SignExtend, condition, Type::I32)
            }
            _ => return None,
        })
    }
}

/// An operation whose two arguments are the same variable.
fn simplify_twins(op: Op, a: Value) -> Option<Value> {
    use Comparison::{Eq, Ne, Sle, Slt, Ule, Ult};
    match op {
        Op::And | Op::Or | Op::Umin | Op::Umax | Op::Smin | Op::Smax => Some(a),
        Op::Sub | Op::Xor => Some(Value::Const(a.ty(), 0)),
        Op::Cmp(Eq | Ule | Sle) => Some(true.into()),
        Op::Cmp(Ne | Ult | Slt) => Some(false.into()),
        _ => None,
    }
}
