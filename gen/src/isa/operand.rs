//! Operands: where they are, how they are laid out, and their types.

use strum::{Display, EnumIter, FromRepr};

use super::GRF_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    UB,
    B,
    UW,
    W,
    UD,
    D,
    UQ,
    Q,
    HF,
    F,
    DF,
    /// Eight unsigned 4-bit integers in an immediate.
    UV,
    /// Eight signed 4-bit integers in an immediate.
    V,
    /// Four 8-bit floats in an immediate.
    VF,
}

impl Type {
    /// The size of an element; for a packed vector, of the element it expands to.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::UB | Self::B => 1,
            Self::UW | Self::W | Self::HF | Self::UV | Self::V => 2,
            Self::UD | Self::D | Self::F | Self::VF => 4,
            Self::UQ | Self::Q | Self::DF => 8,
        }
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::VF)
    }

    #[inline]
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    pub const fn is_packed_vector(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }

    /// The bits that an immediate of this type occupies.
    pub const fn immediate_bits(self) -> u32 {
        if self.is_packed_vector() { 32 } else { self.bytes() as u32 * 8 }
    }
}

/// A kind of architecture register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u8)]
pub enum Arf {
    Null = 0,
    Address = 1,
    Accumulator = 2,
    Flag = 3,
    ChannelEnable = 4,
    MessageControl = 5,
    StackPointer = 6,
    State = 7,
    Control = 8,
    Notification = 9,
    InstructionPointer = 10,
    ThreadDependency = 11,
    Timestamp = 12,
    FlowControl = 13,
    Debug = 15,
}

/// Where an operand's first element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Grf {
        number: u8,
        byte: u8,
    },
    Arf {
        kind: Arf,
        number: u8,
        byte: u8,
    },
    /// In the general registers, `offset` bytes past the address in word `address` of `a0`.
    Indirect {
        address: u8,
        offset: i16,
    },
}

impl Place {
    pub const NULL: Self = Self::Arf { kind: Arf::Null, number: 0, byte: 0 };

    #[inline]
    pub const fn is_null(self) -> bool {
        self.is_arf(Arf::Null)
    }

    #[inline]
    pub const fn is_arf(self, wanted: Arf) -> bool {
        matches!(self, Self::Arf { kind, .. } if kind as u8 == wanted as u8)
    }

    /// The offset into its register of a directly addressed operand.
    #[inline]
    pub const fn byte(self) -> Option<u8> {
        match self {
            Self::Grf { byte, .. } | Self::Arf { byte, .. } => Some(byte),
            Self::Indirect { .. } => None,
        }
    }
}

/// `<vertical; width, horizontal>`, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// `None` gives each row of an indirect operand its own word of `a0`.
    pub vertical: Option<u8>,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub const SCALAR: Self = Self::new(0, 1, 0);
    /// One word of `a0` for each channel.
    pub const PER_CHANNEL: Self = Self { vertical: None, width: 1, horizontal: 0 };

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical: Some(vertical), width, horizontal }
    }

    /// Evenly spaced elements, as `<stride;1,0>`, which suits every execution size.
    pub const fn strided(stride: u8) -> Self {
        Self::new(stride, 1, 0)
    }

    /// The distance between the elements of successive channels, if it is constant.
    pub fn stride(self, exec_size: u8) -> Option<u8> {
        let vertical = self.vertical?;
        if exec_size == 1 {
            Some(0)
        } else if self.width == 1 {
            Some(vertical)
        } else {
            let row = u16::from(self.width) * u16::from(self.horizontal);
            (self.width >= exec_size || row == vertical.into()).then_some(self.horizontal)
        }
    }

    /// Which word of `a0`, counted from the operand's own, holds a channel's address.
    #[inline]
    pub fn row(self, channel: usize) -> usize {
        if self.vertical.is_none() { channel / usize::from(self.width) } else { 0 }
    }

    /// The element that a channel reads, counted from its row's address if rows have their own.
    #[inline]
    pub fn element(self, channel: usize) -> usize {
        let width = usize::from(self.width);
        channel / width * usize::from(self.vertical.unwrap_or(0))
            + channel % width * usize::from(self.horizontal)
    }
}

/// Which of each four elements the channels read in Align16 mode, two bits a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub u8);

impl Swizzle {
    pub const IDENTITY: Self = Self(0b11_10_01_00);

    #[inline]
    pub const fn select(self, channel: usize) -> usize {
        (self.0 >> (channel % 4 * 2) & 3) as usize
    }
}

/// A register as a source. It converts to a [`Destination`] with the same stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub place: Place,
    pub ty: Type,
    pub region: Region,
    pub negate: bool,
    pub absolute: bool,
    pub swizzle: Swizzle,
    /// For `madm`, `invm` and `rsqtm`: which of the eight macro accumulators widens the value.
    pub extension: Option<u8>,
}

impl Register {
    pub const fn new(place: Place, ty: Type, region: Region) -> Self {
        let swizzle = Swizzle::IDENTITY;
        Self { place, ty, region, negate: false, absolute: false, swizzle, extension: None }
    }

    /// Consecutive elements from the start of a general register.
    pub const fn grf(number: u8, ty: Type) -> Self {
        Self::new(Place::Grf { number, byte: 0 }, ty, Region::strided(1))
    }

    /// Consecutive elements from a byte offset into the general register file.
    pub const fn grf_at(offset: u16, ty: Type) -> Self {
        let (number, byte) = (offset / GRF_BYTES as u16, offset % GRF_BYTES as u16);
        // A number too large for a byte must still fail to encode.
        let number = if number > 255 { 255 } else { number as u8 };
        Self::new(Place::Grf { number, byte: byte as u8 }, ty, Region::strided(1))
    }

    /// One element of an architecture register.
    pub const fn arf(kind: Arf, number: u8, element: u8, ty: Type) -> Self {
        let byte = element.saturating_mul(ty.bytes() as u8);
        Self::new(Place::Arf { kind, number, byte }, ty, Region::SCALAR)
    }

    pub const fn null(ty: Type) -> Self {
        Self::arf(Arf::Null, 0, 0, ty)
    }

    /// Consecutive elements of `acc0`.
    pub const fn accumulator(ty: Type) -> Self {
        Self::arf(Arf::Accumulator, 0, 0, ty).strided(1)
    }

    pub const fn with_region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    pub const fn strided(self, stride: u8) -> Self {
        self.with_region(Region::strided(stride))
    }

    pub const fn scalar(self) -> Self {
        self.with_region(Region::SCALAR)
    }

    pub const fn retyped(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    pub const fn abs(self) -> Self {
        Self { absolute: true, negate: false, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub place: Place,
    pub ty: Type,
    pub stride: u8,
    /// Which of each four elements are written in Align16 mode.
    pub write_mask: u8,
    /// See [`Register::extension`].
    pub extension: Option<u8>,
}

impl Destination {
    pub const NULL: Self = Self::new(Place::NULL, Type::UD, 1);

    pub const fn new(place: Place, ty: Type, stride: u8) -> Self {
        Self { place, ty, stride, write_mask: 0xf, extension: None }
    }
}

impl From<Register> for Destination {
    fn from(register: Register) -> Self {
        let Register { place, ty, region, extension, .. } = register;
        let stride =
            if region.width == 1 { region.vertical.unwrap_or(1) } else { region.horizontal };
        Self { extension, ..Self::new(place, ty, stride.max(1)) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Immediate {
    pub ty: Type,
    /// Zero above the type's width.
    pub bits: u64,
}

impl Immediate {
    /// Takes as many low bits as the type has.
    pub const fn new(ty: Type, bits: u64) -> Self {
        Self { ty, bits: bits & u64::MAX >> (64 - ty.immediate_bits()) }
    }
}

/// Rust's numbers convert to immediates of the matching type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Register(Register),
    Immediate(Immediate),
}

impl Source {
    pub const NULL: Self = Self::Register(Register::null(Type::UD));

    #[inline]
    pub const fn ty(&self) -> Type {
        match self {
            Self::Register(register) => register.ty,
            Self::Immediate(immediate) => immediate.ty,
        }
    }

    #[inline]
    pub const fn register(&self) -> Option<&Register> {
        match self {
            Self::Register(register) => Some(register),
            Self::Immediate(_) => None,
        }
    }
}

impl From<Register> for Source {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Immediate> for Source {
    fn from(immediate: Immediate) -> Self {
        Self::Immediate(immediate)
    }
}

macro_rules! immediates {
    ($($number:ty => $ty:ident),*) => {$(
        impl From<$number> for Source {
            fn from(value: $number) -> Self {
                let mut bytes = [0; 8];
                bytes[..size_of::<$number>()].copy_from_slice(&value.to_le_bytes());
                Immediate::new(Type::$ty, u64::from_le_bytes(bytes)).into()
            }
        }
    )*};
}
immediates!(u16 => UW, i16 => W, u32 => UD, i32 => D, u64 => UQ, i64 => Q, f32 => F, f64 => DF);
