//! Integer arithmetic on IR values, written as expressions.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

use crate::ir::{Builder, Comparison, Edge, Exit, Op, Type, Value};

/// A value of the function under construction. Each operation on it appends an instruction.
#[derive(Clone, Copy)]
pub struct Number<'a, 'f> {
    build: &'a RefCell<Builder<'f>>,
    pub value: Value,
}

/// The second operand of an operation. A constant takes the type of the first.
pub trait Operand: Copy {
    fn of_type(self, ty: Type) -> Value;
}

impl Operand for Number<'_, '_> {
    fn of_type(self, ty: Type) -> Value {
        self.resized(ty).value
    }
}

impl Operand for i64 {
    fn of_type(self, ty: Type) -> Value {
        Value::constant(ty, self.cast_unsigned())
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident => $op:ident),*) => {$(
        impl<T: Operand> $operator<T> for Number<'_, '_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        }
    )*};
}
operators!(Add add => Add, Sub sub => Sub, Mul mul => Mul, Shl shl => Shl, Shr shr => Lshr);
operators!(BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor);

impl Not for Number<'_, '_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl Neg for Number<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.constant(0) - self
    }
}

impl<'a, 'f> Number<'a, 'f> {
    pub fn new(build: &'a RefCell<Builder<'f>>, value: Value) -> Self {
        Self { build, value }
    }

    pub fn ty(self) -> Type {
        self.value.ty()
    }

    pub fn bits(self) -> i64 {
        self.ty().bits().into()
    }

    /// Another value of the same function.
    pub fn with(self, value: impl Into<Value>) -> Self {
        Self { value: value.into(), ..self }
    }

    /// A constant of the same type.
    pub fn constant(self, number: i64) -> Self {
        self.with(number.of_type(self.ty()))
    }

    pub fn apply(self, op: Op, args: &[Value], ty: Type) -> Self {
        self.with(self.build.borrow_mut().value(op, args, ty))
    }

    pub fn binary(self, op: Op, other: impl Operand) -> Self {
        self.apply(op, &[self.value, other.of_type(self.ty())], self.ty())
    }

    pub fn convert(self, op: Op, to: Type) -> Self {
        self.with(self.build.borrow_mut().convert(op, self.value, to))
    }

    pub fn resized(self, to: Type) -> Self {
        self.with(self.build.borrow_mut().resize(self.value, to))
    }

    pub fn compare(self, how: Comparison, other: impl Operand) -> Self {
        self.apply(Op::Cmp(how), &[self.value, other.of_type(self.ty())], Type::I1)
    }

    pub fn equals(self, other: impl Operand) -> Self {
        self.compare(Comparison::Eq, other)
    }

    pub fn is_set(self) -> Self {
        self.compare(Comparison::Ne, 0)
    }

    /// As unsigned numbers.
    pub fn is_below(self, other: impl Operand) -> Self {
        self.compare(Comparison::Ult, other)
    }

    /// As signed numbers.
    pub fn is_less(self, other: impl Operand) -> Self {
        self.compare(Comparison::Slt, other)
    }

    pub fn is_negative(self) -> Self {
        self.top_dword().is_less(0)
    }

    pub fn top_dword(self) -> Self {
        (self >> (self.bits() - 32)).resized(Type::I32)
    }

    /// An `I32`.
    pub fn leading_zeros(self) -> Self {
        self.apply(Op::LeadingZeros, &[self.value], self.ty()).resized(Type::I32)
    }

    /// `yes` if this boolean holds, else `no`.
    pub fn choose(self, yes: Self, no: impl Operand) -> Self {
        self.apply(Op::Select, &[self.value, yes.value, no.of_type(yes.ty())], yes.ty())
    }

    /// The same for several values, where `yes` is seldom needed and so is branched around.
    pub fn rarely<const N: usize>(
        self,
        yes: impl FnOnce() -> [Self; N],
        no: [Self; N],
    ) -> [Self; N] {
        let after = {
            let build = &mut *self.build.borrow_mut();
            let rare = build.function.new_block([]);
            let after = build.function.new_block(no.map(Self::ty));
            let around = Edge { target: after, args: no.map(|it| it.value).into() };
            build.exit(Exit::Branch(self.value, [Edge::to(rare), around]));
            build.block = rare;
            after
        };
        let args = yes().map(|it| it.value).into();
        let build = &mut *self.build.borrow_mut();
        build.exit(Exit::Jump(Edge { target: after, args }));
        build.block = after;
        std::array::from_fn(|index| self.with(build.function[after].params[index]))
    }

    /// Shifts right by any count that is not negative. The lowest bit is set if any set bit left.
    pub fn shifted_sticky(self, count: Self) -> Self {
        let count = count.binary(Op::Umin, self.bits() - 1);
        let kept = self >> count;
        kept | (kept << count).compare(Comparison::Ne, self)
    }
}

/// A number of twice the width.
#[derive(Clone, Copy)]
pub struct Long<'a, 'f> {
    pub high: Number<'a, 'f>,
    pub low: Number<'a, 'f>,
}

impl<'a, 'f> Long<'a, 'f> {
    pub fn product(a: Number<'a, 'f>, b: Number<'a, 'f>) -> Self {
        Self { high: a.binary(Op::UmulHigh, b), low: a * b }
    }

    pub fn choose(condition: Number<'a, 'f>, yes: Self, no: Self) -> Self {
        Self { high: condition.choose(yes.high, no.high), low: condition.choose(yes.low, no.low) }
    }

    pub fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.is_below(other.low), low }
    }

    pub fn negated_if(self, condition: Number<'a, 'f>) -> Self {
        let negative = Self { high: !self.high + self.low.equals(0), low: -self.low };
        Self::choose(condition, negative, self)
    }

    /// As [`Number::shifted_sticky`].
    pub fn shifted_sticky(self, count: Number<'a, 'f>) -> Self {
        let bits = self.low.bits();
        let count = count.binary(Op::Umin, 2 * bits - 1);
        let far = Self { high: self.high.constant(0), low: self.high | self.low.is_set() };
        let Self { high, low } = Self::choose(count.is_below(bits), self, far);
        // In two steps, because a shift takes its count modulo the width.
        let leaving = |word: Number<'a, 'f>| word << 1 << !count;
        Self { high: high >> count, low: low >> count | leaving(high) | leaving(low).is_set() }
    }

    /// The upper half, whose lowest bit is set if any bit of the lower half is.
    pub fn upper_sticky(self) -> Number<'a, 'f> {
        self.high | self.low.is_set()
    }
}
