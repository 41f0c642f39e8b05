//! Types and values.

use strum::{Display, EnumString};

/// Integers have no sign: operations do. A pointer is an `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    I1,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    pub const fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer type of the same size.
    pub const fn as_integer(self) -> Self {
        match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            integer => integer,
        }
    }

    /// Reads `bits` as a float of this type.
    pub const fn float(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            _ => f32::from_bits(bits as u32) as f64,
        }
    }

    /// The bits of the float of this type that is nearest to `number`.
    pub const fn float_bits(self, number: f64) -> u64 {
        match self {
            Self::F64 => number.to_bits(),
            _ => (number as f32).to_bits() as u64,
        }
    }

    pub fn integer(bits: u32) -> Option<Self> {
        [Self::I1, Self::I8, Self::I16, Self::I32, Self::I64]
            .into_iter()
            .find(|ty| ty.bits() == bits)
    }

    /// The value with every bit set.
    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Reads the low bits of `bits` as a signed number of this type.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused).cast_signed() >> unused
    }
}

/// A block's parameter or an instruction's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var {
    pub(super) id: u32,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Var(Var),
    /// Bits beyond the type's width are zero; [`Value::constant`] sees to it.
    Const(Type, u64),
    /// Any bits, and not necessarily the same at each use.
    Undefined(Type),
}

impl Value {
    pub const fn constant(ty: Type, bits: u64) -> Self {
        Self::Const(ty, bits & ty.ones())
    }

    pub const fn ty(self) -> Type {
        match self {
            Self::Var(Var { ty, .. }) | Self::Const(ty, _) | Self::Undefined(ty) => ty,
        }
    }

    pub const fn as_var(self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(var),
            _ => None,
        }
    }

    pub const fn as_const(self) -> Option<u64> {
        match self {
            Self::Const(_, bits) => Some(bits),
            _ => None,
        }
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Const(Type::I1, value.into())
    }
}

impl From<u32> for Value {
    fn from(value: u32) -> Self {
        Self::Const(Type::I32, value.into())
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::Const(Type::F32, value.to_bits().into())
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Const(Type::F64, value.to_bits())
    }
}

/// A dense table over one function's variables.
#[derive(Clone, Debug)]
pub struct VarMap<T>(Vec<Option<T>>);

impl<T> Default for VarMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> VarMap<T> {
    pub fn get(&self, var: Var) -> Option<&T> {
        self.0.get(var.id as usize)?.as_ref()
    }

    /// The entry for a value, if it is a variable and has one.
    pub fn of(&self, value: Value) -> Option<&T> {
        self.get(value.as_var()?)
    }

    pub fn contains(&self, var: Var) -> bool {
        self.get(var).is_some()
    }

    pub fn insert(&mut self, var: Var, entry: T) -> Option<T> {
        self.slot(var).replace(entry)
    }

    pub fn slot(&mut self, var: Var) -> &mut Option<T> {
        let index = var.id as usize;
        if index >= self.0.len() {
            self.0.resize_with(index + 1, || None);
        }
        &mut self.0[index]
    }
}

impl<T> std::ops::Index<Var> for VarMap<T> {
    type Output = T;

    fn index(&self, var: Var) -> &T {
        self.get(var).expect("a definition precedes its uses")
    }
}

impl<T> FromIterator<(Var, T)> for VarMap<T> {
    fn from_iter<I: IntoIterator<Item = (Var, T)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (var, entry) in entries {
            map.insert(var, entry);
        }
        map
    }
}
