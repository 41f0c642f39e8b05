//! What the sampler can be asked. Source: Mesa's `brw_eu_defines.h` and
//! `brw_lower_logical_sends.cpp`, and their `elk` twins.

use strum::FromRepr;

use crate::chip::Generation::{self, Gen8, Gen9};

/// `Sample` and `Gather` take float coordinates, and `Load` takes integers and no sampler state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u8)]
pub enum SamplerOp {
    /// The level of detail comes from the differences within each four lanes.
    Sample = 0,
    SampleLevel = 2,
    Load = 7,
    /// One channel of each of the four texels that a linear filter would blend.
    Gather = 8,
    /// The size of a level, and the number of levels.
    Size = 10,
    SampleLevelZero = 24,
    LoadLevelZero = 26,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u8)]
pub enum SamplerMode {
    /// Two lanes, each with its parameters and its result in half a register. From Gen9 the header
    /// must confirm it.
    Simd4x2 = 0,
    Simd8 = 1,
    Simd16 = 2,
}

/// An array's layer follows its last coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    U,
    V,
    R,
    /// Which cube of an array of cubes.
    Cube,
    Level,
}

impl SamplerOp {
    /// Whether it reads SAMPLER_STATE.
    pub const fn uses_sampler(self) -> bool {
        !matches!(self, Self::Load | Self::LoadLevelZero | Self::Size)
    }

    /// In the order of the payload. SIMD4x2 orders are from Mesa's `elk_vec4_nir.cpp`.
    pub fn parameters(self, generation: Generation, mode: SamplerMode) -> &'static [Parameter] {
        use Parameter::*;
        match (self, mode) {
            (Self::Sample | Self::SampleLevelZero | Self::Gather, _) => &[U, V, R, Cube],
            (Self::SampleLevel, SamplerMode::Simd4x2) => &[U, V, R, Cube, Level],
            (Self::SampleLevel, _) => &[Level, U, V, R, Cube],
            (Self::Load, SamplerMode::Simd4x2) => &[U, V, R, Level],
            (Self::Load, _) if generation >= Gen9 => &[U, V, Level, R],
            (Self::Load, _) => &[U, Level, V, R],
            (Self::LoadLevelZero, _) => &[U, V, R],
            (Self::Size, _) => &[Level],
        }
    }

    pub(super) fn exists(self, generation: Generation, half: bool) -> bool {
        let is_level_zero = matches!(self, Self::SampleLevelZero | Self::LoadLevelZero);
        (generation >= Gen9 || !is_level_zero) && (generation >= Gen8 || !half)
    }
}
