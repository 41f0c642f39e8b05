//! Operations.

use cruller_gen::program::{ArgumentKind, Constant, Half, Sampler, Surface};
use serde::{Deserialize, Serialize};

use super::{KernelInfo, Type, Value};

/// Arguments and the result share one type unless the operation says otherwise. No operation
/// traps: where one is undefined, as division by zero is, its result is some value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    // Integers of 8 to 64 bits; `And`, `Or` and `Xor` take `I1` too.
    Add,
    Sub,
    Mul,
    /// The upper half of the unsigned product.
    UmulHigh,
    SmulHigh,
    Udiv,
    Sdiv,
    Urem,
    Srem,
    And,
    Or,
    Xor,
    /// Shift counts are taken modulo the type's width, as in OpenCL C.
    Shl,
    Lshr,
    Ashr,
    /// To the left, and only for `I32`.
    Rotate,
    Umin,
    Umax,
    Smin,
    Smax,
    /// The type's width for zero.
    LeadingZeros,
    /// The type's width for zero.
    TrailingZeros,
    CountOnes,
    /// A pointer plus a byte offset. Unlike `Add`, it promises to stay with the pointer's buffer.
    PtrAdd,

    // Floats: IEEE 754 with denormals, rounded to nearest even.
    Fadd,
    Fmul,
    ExactDiv,
    ExactSqrt,
    /// `a * b + c`, rounded once.
    Fma,
    /// `a * b + c`, rounded once or twice.
    MulAdd,
    /// `a * b + c`, rounded once if `c` cancels the product's leading digits, and else once or twice.
    Residual,
    Fneg,
    Fabs,
    /// Gives the other argument if one is NaN.
    Fmin,
    Fmax,
    Floor,
    Ceil,
    RoundToZero,
    RoundToEven,

    // Gen's math instruction, with the hardware's accuracy and range. Only for `F32`.
    /// Within OpenCL's 2.5 ulp over the whole range.
    Fdiv,
    Reciprocal,
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,

    /// On the halves in the low ends of `I32`s, from Gen9. It clears the rest of its result.
    Half(HalfOp),

    /// Gives an `I1`.
    Cmp(Comparison),
    /// An `I1`, the value if it holds, and the value if not.
    Select,
    /// The argument, in a register of its own.
    Copy,

    // Conversions, to the result's type.
    Truncate,
    ZeroExtend,
    SignExtend,
    Bitcast,
    UnsignedToFloat,
    SignedToFloat,
    /// Rounds to zero and saturates; NaN gives 0.
    FloatToUnsigned,
    /// Rounds to zero and saturates; NaN gives 0.
    FloatToSigned,
    FloatToFloat,
    /// An `I32` with the bits of the half that is nearest to an `F32`.
    ToHalfBits,
    /// The `F32` for the half in the low end of an `I32`.
    FromHalfBits,
    /// An `I64` or an `F64` from its low and high `I32`.
    Pack,
    /// An `I32` of an `F64`'s bits.
    Unpack(Half),

    /// An `I32` from the runtime.
    Input(Constant),
    /// An `I32`, in this dimension.
    LocalId(u8),
    /// An `I32`, in this dimension, counted from [`Constant::FirstGroup`].
    GroupId(u8),
    /// An `I32`: the work-item's channel in its hardware thread.
    LaneId,
    /// An `I32`: how many channels a thread has.
    Width,
    /// An `I32` with a bit for each running lane whose `I1` holds.
    Ballot,
    /// The first `I32`, as the lane that the second names has it. That lane must be running, and is
    /// taken modulo the width.
    Shuffle,

    /// Reads its results, of any types but `I1`, one after another without padding from a pointer
    /// with this alignment.
    Load(Space, u32),
    /// Takes a pointer, then the values to lay out as `Load` reads them.
    Store(Space, u32),
    /// Takes a pointer to an `I32`, then [`Atomic::operands`]; gives the old value. Some chips take
    /// an `I64` in global memory too.
    Atomic(Space, Atomic),
    /// Takes the coordinates of a texel of this argument, whose channels are four `I32`s.
    Image(u16, Texel),
    /// Orders this work-item's memory accesses.
    Fence(Fence),
    /// Waits for the work-group. It orders no memory: put a `Fence` before it.
    Barrier,
    /// Calls the module's function at this position; in legal code, that of [`crate::soft::LIBRARY`].
    Call(usize),
    /// Runs the module's function at this position, which stays out of line. It has neither
    /// parameters nor results, and shares the kernel's inputs and private memory.
    Invoke(usize),

    // Only the back end's passes make the rest.
    /// Clears the bits above this many, 8 or 16, in an `I32`.
    ZeroExtendLow(u32),
    /// Copies the top one of this many bits, 8 or 16, through an `I32`.
    SignExtendLow(u32),
    /// An `I32` of the low ends of two or four others, lowest first.
    PackNarrow,
    /// The magnitude of the difference of two `I32`s that are not negative.
    Distance,
    /// An `I32` that no other running hardware thread has.
    ThreadId,
    /// An access that the data port does in one message. It takes [`Target::address_words`]
    /// `I32`s, then the data.
    Message(Target, Message),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    /// False if either float is NaN, as are `Flt` and `Fle`.
    Feq,
    /// True if either float is NaN.
    Fne,
    Flt,
    Fle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HalfOp {
    Add,
    Mul,
    Fma,
}

/// Constant memory is `Global`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    Global,
    Local,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Atomic {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Umin,
    Umax,
    Smin,
    Smax,
    Exchange,
    /// Takes the expected value, then the new one.
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fence {
    Local,
    /// Global and local memory.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Surface(Surface),
    Local,
    /// The thread's private memory, where that is kept in registers. It takes single dwords.
    Registers,
    /// Anywhere, by a 64-bit address.
    Stateless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// One to four aligned dwords, or at a uniform offset up to [`MOST_UNIFORM_DWORDS`].
    Read,
    /// A `Read` that may start before its buffer, and still gets the dwords within. From Gen8.
    ReadEach,
    Write,
    /// One, two or four bytes, in the low end of an `I32` whose other bits are undefined. From Gen8
    /// they need not be aligned.
    ReadBytes(u32),
    WriteBytes(u32),
    /// For [`Target::Registers`]. An offset that is none of these may be taken for one.
    ReadAmong(Rows),
    WriteAmong(Rows),
    Atomic(Atomic),
    /// Each operand, and the result, is two `I32`s. It is stateless.
    WideAtomic(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Texel {
    /// At `F32` coordinates.
    Sample(Sampler),
    /// At `I32` coordinates. Outside the image it gives the border colour.
    Load,
    /// Takes `I32` coordinates, then the channels.
    Write,
}

/// Evenly spaced offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rows {
    pub first: u16,
    pub step: u16,
    pub count: u16,
}

/// One message reads each in a lane of its own.
pub const MOST_UNIFORM_DWORDS: usize = 8;

impl Op {
    /// Whether the results depend on the arguments and the work-item alone.
    pub fn is_pure(self) -> bool {
        !self.has_effect()
            && !matches!(
                self,
                Self::Load(..) | Self::Image(..) | Self::Message(..) | Self::Ballot | Self::Shuffle
            )
    }

    /// Whether it must run even if nothing uses its results.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Store(..) | Self::Atomic(..) | Self::Fence(_) | Self::Barrier => true,
            Self::Call(_) | Self::Invoke(_) => true,
            Self::Image(_, texel) => texel == Texel::Write,
            Self::Message(_, message) => !matches!(
                message,
                Message::Read | Message::ReadEach | Message::ReadBytes(_) | Message::ReadAmong(_)
            ),
            _ => false,
        }
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | UmulHigh | SmulHigh | And | Or | Xor | Umin | Umax | Smin | Smax)
            || matches!(self, Fadd | Fmul | Fmin | Fmax)
            || matches!(
                self,
                Cmp(Comparison::Eq | Comparison::Ne | Comparison::Feq | Comparison::Fne)
            )
    }
}

impl Comparison {
    pub fn is_float(self) -> bool {
        matches!(self, Self::Feq | Self::Fne | Self::Flt | Self::Fle)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle)
    }
}

impl Space {
    /// The upper half of pointers into local and private memory. It keeps offset 0 apart from the
    /// null pointer, and no global address has it.
    pub const fn tag(self) -> u32 {
        match self {
            Self::Global => 0,
            Self::Local => 0x4000_0000,
            Self::Private => 0x2000_0000,
        }
    }

    /// A pointer to a variable in local or private memory.
    pub const fn pointer(self, offset: u32) -> Value {
        Value::Const(Type::I64, (self.tag() as u64) << 32 | offset as u64)
    }
}

impl Atomic {
    pub fn operands(self) -> usize {
        if self == Self::CompareExchange { 2 } else { 1 }
    }
}

impl Target {
    pub fn address_words(self) -> usize {
        if self == Self::Stateless { 2 } else { 1 }
    }

    /// Whether no other surface can have memory of this one that either writes.
    pub fn is_alone(self, kernel: Option<&KernelInfo>) -> bool {
        match self {
            Self::Local | Self::Registers | Self::Surface(Surface::Private | Surface::Data) => true,
            Self::Surface(Surface::Argument(index)) => {
                let kernel = kernel.filter(|it| !it.mixes_surfaces);
                let argument = kernel.and_then(|it| it.signature.arguments.get(usize::from(index)));
                argument.is_some_and(|it| it.is_restrict || it.kind == ArgumentKind::ConstantBuffer)
            }
            _ => false,
        }
    }
}
