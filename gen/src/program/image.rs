//! What kernels and the runtime agree on about images and samplers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageType {
    Buffer,
    Line,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

impl ImageType {
    /// Which of the column (0), the row (1) and the slice or layer (2) its coordinates give.
    pub const fn axes(self) -> &'static [usize] {
        match self {
            Self::Buffer | Self::Line => &[0],
            Self::LineArray => &[0, 2],
            Self::Plane => &[0, 1],
            Self::PlaneArray | Self::Volume => &[0, 1, 2],
        }
    }

    pub const fn is_array(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray)
    }

    /// How many coordinates its surface takes. A line is a plane of one row, and an array of lines
    /// has a row for each. A 1D surface would blend in the border from above and below (BXT PRM
    /// volume 2c, SAMPLER_STATE), and Beignet found its layers mishandled.
    pub const fn surface_dimensions(self) -> usize {
        match self {
            Self::Buffer => 1,
            Self::Line | Self::LineArray | Self::Plane => 2,
            Self::PlaneArray | Self::Volume => 3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// A dword about an image. Pairs share one, so that those of 128 images fit a thread's payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageFact {
    Width,
    /// The height, and in the upper half the depth or the number of layers.
    HeightAndDepth,
    /// OpenCL's channel order, and in the upper half its channel type.
    Format,
    /// In bytes.
    RowPitch,
    /// The rows from one slice or layer to the next.
    LayerRows,
    /// The bytes of a texel, and 256 more if they lie in Y tiles. Binaries of format 5 have it.
    Packing,
    /// The bytes of a texel. From bit 8 and from bit 12, the logarithms of a tile's rows and of the
    /// bytes in its columns. From bit 16, the bits of an offset that swizzle it.
    Tiles,
}

/// An entry of a kernel's sampler table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sampler {
    Argument(u16),
    /// One that the source declares.
    Literal(Sampling),
}

/// What a sampler does, in OpenCL C's `CLK_` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampling(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

impl Sampling {
    const NORMALISED: u8 = 0x01;
    const ADDRESSING: u8 = 0x0e;
    const NEAREST: u8 = 0x10;
    const LINEAR: u8 = 0x20;

    pub const fn new(normalised: bool, addressing: Addressing, linear: bool) -> Self {
        let filter = if linear { Self::LINEAR } else { Self::NEAREST };
        Self(if normalised { Self::NORMALISED } else { 0 } | addressing as u8 | filter)
    }

    pub const fn is_normalised(self) -> bool {
        self.0 & Self::NORMALISED != 0
    }

    pub const fn is_linear(self) -> bool {
        self.0 & Self::LINEAR != 0
    }

    pub fn addressing(self) -> Addressing {
        Addressing::from_repr(self.0 & Self::ADDRESSING).unwrap_or(Addressing::None)
    }
}
