//! Opcodes and math functions. The numbers are from Mesa's `elk_eu.c` and `brw_eu.c`.

use strum::{Display, EnumIter, EnumString, FromRepr};

use crate::chip::Generation::{self, Gen7, Gen8, Gen9, Gen11, Gen75};

/// Tells apart two opcodes that have one code in different generations.
const REUSED: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Opcode {
    /// All zero bits, as in the padding after a kernel.
    Illegal = 0,
    Mov = 1,
    Sel = 2,
    Movi = 3,
    Not = 4,
    And = 5,
    Or = 6,
    Xor = 7,
    Shr = 8,
    Shl = 9,
    /// Haswell's move of a double immediate.
    Dim = 10,
    Asr = 12,
    Ror = 14,
    Rol = 15,
    Cmp = 16,
    Cmpn = 17,
    Csel = 18,
    F32to16 = 19,
    F16to32 = 20,
    Bfrev = 23,
    Bfe = 24,
    Bfi1 = 25,
    Bfi2 = 26,
    Jmpi = 32,
    Brd = 33,
    If = 34,
    Brc = 35,
    Else = 36,
    Endif = 37,
    While = 39,
    Break = 40,
    Cont = 41,
    Halt = 42,
    Calla = 43,
    Call = 44,
    Ret = 45,
    Goto = 46,
    Join = 47,
    Wait = 48,
    Send = 49,
    Sendc = 50,
    Sends = 51,
    Sendsc = 52,
    Math = 56,
    Add = 64,
    Mul = 65,
    Avg = 66,
    Frc = 67,
    Rndu = 68,
    Rndd = 69,
    Rnde = 70,
    Rndz = 71,
    Mac = 72,
    Mach = 73,
    Lzd = 74,
    Fbh = 75,
    Fbl = 76,
    Cbit = 77,
    Addc = 78,
    Subb = 79,
    Sad2 = 80,
    Sada2 = 81,
    Dp4 = 84,
    Dph = 85,
    Dp3 = 86,
    Dp2 = 87,
    Line = 89,
    Pln = 90,
    /// `src0 + src1 * src2`.
    Mad = 91,
    Lrp = 92,
    Madm = 93,
    Nop = 126,
    /// A move of the channels whose bits are set in the immediate `src1`. It took over `dim`'s code.
    Smov = REUSED | 10,
}

impl Opcode {
    pub(super) fn from_code(generation: Generation, code: u8) -> Option<Self> {
        [code, code | REUSED]
            .into_iter()
            .filter_map(Self::from_repr)
            .find(|opcode| opcode.exists_on(generation))
    }

    pub(super) const fn code(self) -> u8 {
        self as u8 & !REUSED
    }

    pub fn exists_on(self, generation: Generation) -> bool {
        use Opcode::*;
        let (first, last) = match self {
            Dim => (Gen75, Gen75),
            F32to16 | F16to32 => (Gen7, Gen75),
            Calla => (Gen75, Gen11),
            Csel | Goto | Join | Madm | Smov => (Gen8, Gen11),
            Sends | Sendsc => (Gen9, Gen11),
            Ror | Rol => (Gen11, Gen11),
            Dp4 | Dph | Dp3 | Dp2 | Line | Pln | Lrp => (Gen7, Gen9),
            _ => (Gen7, Gen11),
        };
        (first..=last).contains(&generation)
    }

    pub const fn is_three_source(self) -> bool {
        matches!(self, Self::Mad | Self::Madm | Self::Lrp | Self::Csel | Self::Bfe | Self::Bfi2)
    }

    pub const fn is_send(self) -> bool {
        matches!(self, Self::Send | Self::Sendc) || self.is_split_send()
    }

    pub const fn is_split_send(self) -> bool {
        matches!(self, Self::Sends | Self::Sendsc)
    }

    pub const fn is_branch(self) -> bool {
        Self::Jmpi as u8 <= self as u8 && self as u8 <= Self::Join as u8
    }

    /// Whether source negation means bitwise NOT from Gen8 on.
    pub const fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }

    /// Whether a branch has a second target.
    pub fn has_uip(self, generation: Generation) -> bool {
        use Opcode::*;
        matches!(self, If | Brc | Break | Cont | Halt | Goto) || self == Else && generation >= Gen8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum MathFunction {
    Inv = 1,
    /// Base 2.
    Log = 2,
    /// Base 2.
    Exp = 3,
    #[strum(serialize = "sqt")]
    Sqrt = 4,
    #[strum(serialize = "rsqt")]
    Rsqrt = 5,
    Sin = 6,
    Cos = 7,
    Fdiv = 9,
    Pow = 10,
    /// The quotient goes to the destination and the remainder to the register after it.
    #[strum(serialize = "idiv")]
    QuotientAndRemainder = 11,
    #[strum(serialize = "iqot")]
    Quotient = 12,
    #[strum(serialize = "irem")]
    Remainder = 13,
    /// The first step of a correctly rounded division.
    Invm = 14,
    /// The first step of a correctly rounded square root.
    Rsqtm = 15,
}

impl MathFunction {
    pub const fn source_count(self) -> usize {
        if self.is_integer_division() || matches!(self, Self::Fdiv | Self::Pow | Self::Invm) {
            2
        } else {
            1
        }
    }

    pub const fn is_integer_division(self) -> bool {
        matches!(self, Self::QuotientAndRemainder | Self::Quotient | Self::Remainder)
    }
}
