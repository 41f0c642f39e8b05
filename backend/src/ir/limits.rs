//! The largest that each integer can be, read as unsigned. Nothing is known of a block's parameters.

use cruller_gen::program::Constant;

use super::{Function, Inst, Op, Value, VarMap};

/// A work-group has at most 64 threads of 32 lanes.
const MOST_GROUP_ITEMS: u64 = 2048;

#[derive(Default)]
pub struct Limits(VarMap<u64>);

impl Limits {
    /// Definitions must come before their uses.
    pub fn of(function: &Function) -> Self {
        let mut limits = Self::default();
        function.insts().for_each(|inst| limits.note(inst));
        limits
    }

    pub fn most(&self, value: Value) -> u64 {
        value.as_const().or(self.0.of(value).copied()).unwrap_or(value.ty().ones())
    }

    /// Whether its sign bit is sure to be clear.
    pub fn is_natural(&self, value: Value) -> bool {
        self.most(value) <= value.ty().ones() >> 1
    }

    /// The bits that can be set.
    pub fn mask(&self, value: Value) -> u64 {
        u64::MAX.checked_shr(self.most(value).leading_zeros()).unwrap_or(0)
    }

    pub fn note(&mut self, inst: &Inst) {
        if let [result] = inst.results[..]
            && !result.ty.is_float()
            && let Some(most) = self.derive(inst).filter(|&most| most < result.ty.ones())
        {
            self.0.insert(result, most);
        }
    }

    /// A limit beyond the result's type means that it may wrap.
    fn derive(&self, inst: &Inst) -> Option<u64> {
        let (most, bits) = (|value| self.most(value), inst.results[0].ty.bits());
        Some(match (inst.op, &inst.args[..]) {
            (Op::Add, &[a, b]) => most(a).checked_add(most(b))?,
            (Op::Sub, &[Value::Const(_, a), b]) if most(b) <= a => a,
            (Op::Mul, &[a, b]) => most(a).checked_mul(most(b))?,
            (Op::UmulHigh, &[a, b]) => ((u128::from(most(a)) * u128::from(most(b))) >> bits) as u64,
            (Op::Shl, &[a, Value::Const(_, count)]) => {
                most(a).checked_mul(1 << (count % u64::from(bits)))?
            }
            (Op::Lshr, &[a, count]) => most(a) >> (count.as_const().unwrap_or(0) % u64::from(bits)),
            (Op::Udiv, &[a, Value::Const(_, divisor)]) => most(a).checked_div(divisor)?,
            (Op::Urem, &[_, Value::Const(_, divisor)]) => divisor.checked_sub(1)?,
            (Op::And | Op::Umin, &[a, b]) => most(a).min(most(b)),
            (Op::Or | Op::Xor, &[a, b]) => self.mask(a) | self.mask(b),
            (Op::Umax | Op::Distance, &[a, b]) | (Op::Select, &[_, a, b]) => most(a).max(most(b)),
            (Op::Smax, &[a, b]) if self.is_natural(a) || self.is_natural(b) => {
                most(a).max(most(b)).min(a.ty().ones() >> 1)
            }
            (Op::Smin, &[a, b]) if self.is_natural(a) && self.is_natural(b) => most(a).min(most(b)),
            (Op::ZeroExtend | Op::Truncate, &[a]) => most(a),
            (Op::ZeroExtendLow(kept), &[a]) => most(a).min((1 << kept) - 1),
            (Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes, _) => bits.into(),
            (Op::ToHalfBits | Op::Half(_), _) => u16::MAX.into(),
            (Op::LocalId(_) | Op::LaneId, _) => MOST_GROUP_ITEMS - 1,
            (Op::Input(Constant::LocalSize(_) | Constant::EnqueuedSize(_)), _) => MOST_GROUP_ITEMS,
            _ => return None,
        })
    }
}
