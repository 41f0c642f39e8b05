//! Operands before register assignment.

use cruller_gen::isa::{Immediate, Instruction, Register, Source, Type};

use super::Reg;

/// The channels that an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub first: u8,
    pub count: u8,
    pub masked: bool,
}

impl Lanes {
    pub const SCALAR: Self = Self::unmasked(1);

    pub const fn masked(count: u8) -> Self {
        Self { first: 0, count, masked: true }
    }

    pub const fn unmasked(count: u8) -> Self {
        Self { first: 0, count, masked: false }
    }

    pub fn of(instruction: &Instruction) -> Self {
        Self {
            first: instruction.channel_offset,
            count: instruction.exec_size,
            masked: !instruction.no_mask,
        }
    }

    /// The same channels in groups of at most `most`.
    pub fn groups(self, most: u8) -> impl Iterator<Item = Self> {
        let count = self.count.min(most);
        (self.first..self.first + self.count).step_by(count.into()).map(move |first| Self {
            first,
            count,
            ..self
        })
    }

    pub fn apply(self, instruction: Instruction) -> Instruction {
        Instruction {
            exec_size: self.count,
            channel_offset: self.first,
            no_mask: !self.masked,
            ..instruction
        }
    }
}

/// Evenly spaced elements of a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub reg: Reg,
    /// In bytes.
    pub offset: u32,
    pub ty: Type,
    /// In elements; 0 for a scalar.
    pub stride: u8,
    pub negate: bool,
    pub absolute: bool,
    /// Whether it holds one group of lanes, and is the same for every group.
    pub repeats: bool,
    /// See [`Register::extension`].
    pub extension: Option<u8>,
}

impl View {
    pub const fn new(reg: Reg, ty: Type, stride: u8) -> Self {
        Self {
            reg,
            offset: 0,
            ty,
            stride,
            negate: false,
            absolute: false,
            repeats: false,
            extension: None,
        }
    }

    pub const fn at(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    pub const fn has_modifier(self) -> bool {
        self.negate || self.absolute
    }

    pub const fn is_narrow(self) -> bool {
        self.ty.bytes() < 4
    }

    /// Whether it is consecutive dwords or doubles from the register's start.
    pub const fn is_packed(self) -> bool {
        self.offset == 0 && self.stride == 1 && !self.is_narrow()
    }

    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    /// The low end of each element, as a type that is no wider.
    pub const fn retyped(self, ty: Type) -> Self {
        Self { ty, stride: self.stride * (self.ty.bytes() / ty.bytes()) as u8, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Virtual(View),
    /// An immediate or an architecture register.
    Physical(Source),
}

impl Operand {
    pub fn immediate(ty: Type, bits: u64) -> Self {
        Self::Physical(Immediate::new(ty, bits).into())
    }

    pub fn null(ty: Type) -> Self {
        Register::null(ty).into()
    }

    pub fn view(&self) -> Option<View> {
        match *self {
            Self::Virtual(view) => Some(view),
            Self::Physical(_) => None,
        }
    }

    /// Those of an immediate, and else none.
    pub fn bits(&self) -> u64 {
        if let Self::Physical(Source::Immediate(immediate)) = self { immediate.bits } else { 0 }
    }

    pub fn reg(&self) -> Option<Reg> {
        self.view().map(|view| view.reg)
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Virtual(view) => view.ty,
            Self::Physical(source) => source.ty(),
        }
    }

    /// The bytes that each lane counts for, in the limit of two registers to an operand.
    pub fn lane_bytes(&self) -> u32 {
        let stride = self.view().map_or(1, |view| view.stride.max(1));
        u32::from(stride) * self.ty().bytes() as u32
    }

    pub fn starting_at(self, lane: u8) -> Self {
        let skip = |view: View| u32::from(lane * view.stride) * view.ty.bytes() as u32;
        self.view()
            .filter(|view| !view.repeats)
            .map_or(self, |view| view.at(view.offset + skip(view)).into())
    }
}

impl From<View> for Operand {
    fn from(view: View) -> Self {
        Self::Virtual(view)
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Physical(register.into())
    }
}
