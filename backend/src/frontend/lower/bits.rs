//! Values as strings of bits, which can be cut up in another way.

use crate::ir::{Builder, Op, Type, Value};

use super::shape::Leaf;
use crate::frontend::llvm;

/// Scalars and their widths, from the lowest bit up. Zeros lie below and above them.
pub struct BitString(Vec<(Value, u32)>);

pub fn as_integer(build: &mut Builder, value: Value) -> Value {
    build.convert(Op::Bitcast, value, value.ty().as_integer())
}

pub fn low_ones(ty: Type, bits: u32) -> Value {
    Value::constant(ty, u64::MAX >> (64 - bits))
}

impl BitString {
    pub fn new(values: &[Value], leaves: &[Leaf]) -> Self {
        Self(values.iter().zip(leaves).map(|(&value, leaf)| (value, leaf.bits)).collect())
    }

    /// For values that use all of their bits.
    pub fn of(values: &[Value]) -> Self {
        Self(values.iter().map(|&value| (value, value.ty().bits())).collect())
    }

    /// The bits from `start` on, as one scalar.
    pub fn read(&self, build: &mut Builder, start: i64, leaf: Leaf) -> Value {
        let (ty, end) = (Leaf::integer(leaf.bits, 0).ty, start + i64::from(leaf.bits));
        let mut result = Value::Const(ty, 0);
        let mut words = [Value::from(0); 2];
        let mut next = 0;
        for &(piece, bits) in &self.0 {
            let low = next;
            next += i64::from(bits);
            if (low, next) == (start, end) && piece.ty() == leaf.ty {
                return piece;
            }
            if next <= start || end <= low {
                continue;
            }
            let mut part = as_integer(build, piece);
            if low < start {
                part = build.lshr(part, Value::constant(part.ty(), (start - low) as u64));
            }
            let position = (low - start).max(0) as u64;
            if ty == Type::I64 && bits == 32 && (low - start) % 32 == 0 {
                words[position as usize / 32] = part;
                continue;
            }
            part = build.resize(part, ty);
            if position > 0 {
                part = build.shl(part, Value::constant(ty, position));
            }
            result = build.or(part, result);
        }
        if ty == Type::I64 {
            let packed = build.pack(words[0], words[1]);
            result = build.or(packed, result);
        }
        result = build.and(result, low_ones(ty, leaf.bits));
        build.convert(Op::Bitcast, result, leaf.ty)
    }

    /// The bits from `start` on, as one scalar after another.
    pub fn cut(&self, build: &mut Builder, mut start: i64, leaves: &[Leaf]) -> Vec<Value> {
        let read = |leaf: &Leaf| {
            start += i64::from(leaf.bits);
            self.read(build, start - i64::from(leaf.bits), *leaf)
        };
        leaves.iter().map(read).collect()
    }
}

/// The digits of an integer constant of more than 64 bits. The C interface gives it only as text.
pub fn wide_constant(constant: llvm::Value, leaves: &[Leaf]) -> Vec<Value> {
    let text = constant.to_string();
    let is_negative = text.contains('-');
    let mut digits = vec![0_u32; leaves.len()];
    let decimal = text.rsplit([' ', '-']).next().unwrap_or_default();
    for figure in decimal.chars().filter_map(|figure| figure.to_digit(10)) {
        digits.iter_mut().fold(figure, |mut carry, digit| {
            (*digit, carry) = digit.carrying_mul(10, carry);
            carry
        });
    }
    let mut borrow = false;
    let value = |(mut digit, leaf): (u32, &Leaf)| {
        if is_negative {
            (digit, borrow) = 0_u32.borrowing_sub(digit, borrow);
        }
        Value::Const(leaf.ty, (digit & u32::MAX >> (32 - leaf.bits)).into())
    };
    digits.into_iter().zip(leaves).map(value).collect()
}
