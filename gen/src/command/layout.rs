//! One description of a command's or a structure's bits, which both packs and unpacks it.

use strum::EnumCount;
use thiserror::Error;

use crate::chip::Generation;

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum LayoutError {
    #[error("{layout}.{field} cannot hold {value:#x} on {generation:?}")]
    Overflow { layout: &'static str, field: &'static str, value: u64, generation: Generation },
    #[error("{layout}.{field} has the unknown value {value:#x}")]
    UnknownValue { layout: &'static str, field: &'static str, value: u64 },
    #[error("{layout} sets unknown bits {bits:#010x} in dword {dword}")]
    UnknownBits { layout: &'static str, dword: usize, bits: u32 },
    #[error("{layout} is {found} dwords long instead of {expected}")]
    Length { layout: &'static str, found: usize, expected: usize },
    #[error("{layout} does not exist on {generation:?}")]
    Absent { layout: &'static str, generation: Generation },
    #[error("unknown command {0:#010x}")]
    UnknownCommand(u32),
}

/// Each entry holds from its generation until the next entry's.
pub type ByGeneration<T> = &'static [(Generation, T)];

pub(crate) fn select<T: Copy>(table: ByGeneration<T>, generation: Generation) -> Option<T> {
    table.iter().rev().find(|(since, _)| *since <= generation).map(|&(_, value)| value)
}

/// Where a field lies. It may run on into the next dword.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    dword: usize,
    mask: u64,
    /// It is 0 for an address or offset, whose low bits are zero and are not stored.
    shift: u32,
}

pub(crate) const ABSENT: Bits = Bits { dword: 0, mask: 0, shift: 0 };

pub(crate) const fn bits(dword: usize, low: u32, high: u32) -> Bits {
    Bits { dword, mask: u64::MAX >> (63 - high) & u64::MAX << low, shift: low }
}

pub(crate) const fn bit(dword: usize, position: u32) -> Bits {
    bits(dword, position, position)
}

pub(crate) const fn dword(dword: usize) -> Bits {
    bits(dword, 0, 31)
}

pub(crate) const fn address(dword: usize, low: u32, high: u32) -> Bits {
    Bits { shift: 0, ..bits(dword, low, high) }
}

impl Bits {
    /// The index of the field's first dword, where a relocation would point.
    pub const fn first_dword(self) -> usize {
        self.dword
    }

    #[inline]
    fn is_wide(self) -> bool {
        self.mask > u32::MAX.into()
    }

    #[inline]
    fn put(self, dwords: &mut [u32], value: u64) -> Option<()> {
        if value & !(self.mask >> self.shift) != 0 {
            return None;
        }
        let placed = value << self.shift;
        dwords[self.dword] |= placed as u32;
        if self.is_wide() {
            dwords[self.dword + 1] |= (placed >> 32) as u32;
        }
        Some(())
    }

    /// Reads the field and clears it. Above a 48-bit address drivers put zeros or its sign.
    #[inline]
    fn take(self, dwords: &mut [u32]) -> u64 {
        let mut placed = u64::from(dwords[self.dword]);
        dwords[self.dword] &= !self.mask as u32;
        if self.is_wide() {
            placed |= u64::from(std::mem::take(&mut dwords[self.dword + 1])) << 32;
        }
        (placed & self.mask) >> self.shift
    }
}

/// What a field can hold.
pub trait Value: Copy {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Option<Self>;
}

impl Value for bool {
    fn to_bits(self) -> u64 {
        self.into()
    }

    fn from_bits(bits: u64) -> Option<Self> {
        Some(bits != 0)
    }
}

impl Value for u32 {
    fn to_bits(self) -> u64 {
        self.into()
    }

    fn from_bits(bits: u64) -> Option<Self> {
        bits.try_into().ok()
    }
}

impl Value for u64 {
    fn to_bits(self) -> u64 {
        self
    }

    fn from_bits(bits: u64) -> Option<Self> {
        Some(bits)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    bits: [Bits; Generation::COUNT],
}

impl Field {
    pub(crate) const fn new(name: &'static str, mut table: ByGeneration<Bits>) -> Self {
        let mut bits = [ABSENT; _];
        while let [(since, place), rest @ ..] = table {
            let mut generation = *since as usize;
            while generation < Generation::COUNT {
                bits[generation] = *place;
                generation += 1;
            }
            table = rest;
        }
        Self { name, bits }
    }

    #[inline]
    pub fn on(&self, generation: Generation) -> Bits {
        self.bits[generation as usize]
    }
}

/// The longest layout, STATE_BASE_ADDRESS on Gen11.
const MAX_DWORDS: usize = 22;

/// A command or a state structure. A field that a generation lacks must be zero there.
pub trait Layout: Sized {
    const NAME: &'static str;
    /// A command's opcode bits. Its length is added in packing.
    const HEADER: Option<u32>;
    const DWORDS: ByGeneration<usize>;
    const FIELDS: &'static [Field];

    /// The value of each of [`Self::FIELDS`].
    fn values(&self) -> impl Iterator<Item = u64>;

    /// The inverse of [`Self::values`], given a function from a field to its value.
    fn from_values(value: impl FnMut(&Field) -> u64) -> Result<Self, LayoutError>;

    fn dwords(generation: Generation) -> Result<usize, LayoutError> {
        select(Self::DWORDS, generation)
            .filter(|&dwords| dwords > 0)
            .ok_or(LayoutError::Absent { layout: Self::NAME, generation })
    }

    /// Appends the packed form to `out`, which an error leaves as it was.
    fn pack(&self, generation: Generation, out: &mut Vec<u32>) -> Result<(), LayoutError> {
        let mut buffer = [0; MAX_DWORDS];
        let dwords = &mut buffer[..Self::dwords(generation)?];
        dwords[0] = header_with_length(Self::HEADER, dwords.len());
        for (field, value) in Self::FIELDS.iter().zip(self.values()) {
            if value != 0 && field.on(generation).put(dwords, value).is_none() {
                let (layout, field) = (Self::NAME, field.name);
                return Err(LayoutError::Overflow { layout, field, value, generation });
            }
        }
        out.extend_from_slice(dwords);
        Ok(())
    }

    /// Refuses any set bit that no field describes, so that nothing is dropped unseen.
    fn unpack(generation: Generation, packed: &[u32]) -> Result<Self, LayoutError> {
        let expected = Self::dwords(generation)?;
        if packed.len() != expected {
            return Err(LayoutError::Length { layout: Self::NAME, found: packed.len(), expected });
        }
        let mut rest = [0; MAX_DWORDS];
        rest[..expected].copy_from_slice(packed);
        rest[0] ^= header_with_length(Self::HEADER, expected);
        let unpacked = Self::from_values(|field| field.on(generation).take(&mut rest))?;
        match rest.iter().position(|&bits| bits != 0) {
            Some(dword) => {
                Err(LayoutError::UnknownBits { layout: Self::NAME, dword, bits: rest[dword] })
            }
            None => Ok(unpacked),
        }
    }
}

fn header_with_length(header: Option<u32>, dwords: usize) -> u32 {
    header.map_or(0, |header| header | dwords.saturating_sub(2) as u32)
}

/// Declares a structure and its [`Layout`].
macro_rules! layout {
    (
        $(#[$doc:meta])*
        $type:ident = $name:literal, header $header:expr, dwords [$($since:ident: $dwords:literal),+] {
            $($(#[$field_doc:meta])* $field:ident: $field_type:ty = [$($from:ident: $bits:expr),+],)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $type {
            $($(#[$field_doc])* pub $field: $field_type,)*
        }

        impl $crate::command::Layout for $type {
            const NAME: &'static str = $name;
            const HEADER: Option<u32> = $header;
            const DWORDS: $crate::command::layout::ByGeneration<usize> =
                &[$(($crate::chip::Generation::$since, $dwords)),+];
            const FIELDS: &'static [$crate::command::layout::Field] = &[$(
                $crate::command::layout::Field::new(
                    stringify!($field),
                    &[$(($crate::chip::Generation::$from, $bits)),+],
                ),
            )*];

            #[inline]
            fn values(&self) -> impl Iterator<Item = u64> {
                [$($crate::command::layout::Value::to_bits(self.$field)),*].into_iter()
            }

            #[allow(unused_mut, unused_variables, reason = "some commands have no fields")]
            fn from_values(
                mut value: impl FnMut(&$crate::command::layout::Field) -> u64,
            ) -> Result<Self, $crate::command::LayoutError> {
                let mut values = Self::FIELDS.iter().map(|field| value(field));
                Ok(Self {$(
                    $field: {
                        let value = values.next().unwrap_or_default();
                        $crate::command::layout::Value::from_bits(value).ok_or(
                            $crate::command::LayoutError::UnknownValue {
                                layout: $name,
                                field: stringify!($field),
                                value,
                            },
                        )?
                    },
                )*})
            }
        }
    };
}

/// Declares the values of a field. The first is the default.
macro_rules! values {
    ($(#[$doc:meta])* $type:ident { $first:ident = 0 $(, $name:ident = $value:literal)* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
        #[repr(u8)]
        pub enum $type {
            #[default]
            $first = 0,
            $($name = $value,)*
        }

        impl $crate::command::layout::Value for $type {
            fn to_bits(self) -> u64 {
                self as u64
            }

            fn from_bits(bits: u64) -> Option<Self> {
                Self::from_repr(bits.try_into().ok()?)
            }
        }
    };
}

pub(crate) use {layout, values};
