//! The chips, and how they differ.

mod facts;
mod l3;
mod pci;
mod topology;
mod workarounds;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumIter, EnumString, VariantArray};

pub use facts::{AddressSpace, Facts};
pub use pci::Model;
pub use topology::Topology;
pub use workarounds::Workaround;

/// A version of the GPU architecture: one instruction encoding and one set of commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumCount, EnumIter)]
pub enum Generation {
    Gen7,
    Gen75,
    Gen8,
    Gen9,
    Gen11,
}

/// A family of GPUs that run the same machine code. Program binaries store the variant's position.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumIter,
    EnumString,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Chip {
    Ivb,
    Byt,
    Hsw,
    Bdw,
    Chv,
    Skl,
    Kbl,
    Cfl,
    Bxt,
    Glk,
    Icl,
    Ehl,
}

impl Chip {
    pub const fn generation(self) -> Generation {
        match self {
            Self::Ivb | Self::Byt => Generation::Gen7,
            Self::Hsw => Generation::Gen75,
            Self::Bdw | Self::Chv => Generation::Gen8,
            Self::Skl | Self::Kbl | Self::Cfl | Self::Bxt | Self::Glk => Generation::Gen9,
            Self::Icl | Self::Ehl => Generation::Gen11,
        }
    }
}
