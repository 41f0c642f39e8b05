//! How a launcher configures the simulated device: by environment variables, which reach every
//! descendant process. The driver never reads them.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use strum::VariantNames;

use crate::chip::{Chip, Generation};
use crate::isa::Opcode;

/// The UHD 620's top speed, which every simulated part shares.
pub const MHZ: u32 = 1150;

/// What the modelled memory bus moves in a cycle. It depends on the memory fitted, so it is set from
/// clpeak's results: 27.1 GB/s read on a UHD 620, and 17.5 on an HD 4000, which also stands for
/// Haswell and the Atoms. clpeak writes a sixteenth as much as it reads.
pub fn bus_bytes_a_cycle(chip: Chip) -> f64 {
    let is_fast = chip.facts().has_llc && chip.generation() >= Generation::Gen8;
    let gigabytes_a_second = if is_fast { 27.1 } else { 17.5 } * 17.0 / 16.0;
    gigabytes_a_second * 1e3 / f64::from(MHZ)
}

/// The library to name in `LD_PRELOAD`.
pub const LIBRARY: &str = "libcruller_sim.so";

/// The parts to simulate: PCI ids in hexadecimal, as `0x1912`, with commas between them. Without it
/// the library does nothing.
pub const PCI_ID: &str = "CRULLER_SIM";

/// If set, any breach of a hardware or kernel rule is an error.
pub const STRICT: &str = "CRULLER_SIM_STRICT";

/// If set, each instruction that makes an access out of bounds is reported as an error, once. The
/// process goes on.
pub const CHECK: &str = "CRULLER_SIM_CHECK";

/// A file to which a line of JSON is appended for each GPGPU_WALKER.
pub const STATS_FILE: &str = "CRULLER_SIM_STATS";

/// A file to which each error is appended, besides going to stderr. It tells a launcher of errors
/// in processes whose exit status it never sees.
pub const ERROR_FILE: &str = "CRULLER_SIM_ERRORS";

/// An existing folder, into which each distinct kernel that runs is written as `HASH.isa`.
pub const KERNEL_FOLDER: &str = "CRULLER_SIM_KERNELS";

/// If set, only the process's first GPGPU_WALKER runs its threads.
pub const NO_EXEC: &str = "CRULLER_SIM_NO_EXEC";

/// If set, strict mode trusts the driver to manage the CPU's caches on chips with no LLC. It may do
/// so with `clflush`, which the simulator cannot see.
pub const TRUST_CACHING: &str = "CRULLER_SIM_TRUST_CACHING";

/// If set, strict mode also refuses the breaches that it excuses in Mesa and Beignet.
pub const NO_EXCUSES: &str = "CRULLER_SIM_NO_EXCUSES";

/// A positive number by which the modelled GPU's clock is slowed.
pub const CLOCK_DIVIDE: &str = "CRULLER_SIM_CLOCK_DIVIDE";

/// The cycle model's latencies of global memory, as a percentage of the usual ones.
pub const LATENCY_PERCENT: &str = "CRULLER_SIM_LATENCY_PERCENT";

/// A number that selects the order of threads, and where objects move.
pub const SEED: &str = "CRULLER_SIM_SEED";

/// A file to which each batch is appended, decoded, or [`STANDARD_ERROR`].
pub const TRACE_FILE: &str = "CRULLER_SIM_TRACE";

pub const STANDARD_ERROR: &str = "-";

/// [`Fault`]s, with commas between them.
pub const INJECT: &str = "CRULLER_SIM_INJECT";

/// The status with which an error ends the process: `EX_SOFTWARE`.
pub const ERROR_STATUS: u8 = 70;

/// A way for the simulated kernel or GPU to misbehave. Each process counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This creation of an object fails for want of memory.
    Alloc(NonZeroU32),
    /// This ioctl, of those that can fail, does so for want of memory.
    Ioctl(NonZeroU32),
    /// Each ioctl that can be interrupted is, at the first attempt.
    Interrupt,
    Refuse(Feature),
    /// Tiles are swizzled, as with two memory channels, on the chips that do that.
    Swizzle,
    /// This many execution units of each subslice are fused off, but never the last.
    Fuse(NonZeroU32),
    /// Each address space has at most this many MiB.
    Space(NonZeroU32),
    /// This batch hangs the GPU.
    Hang(NonZeroU32),
    /// The GPU is reset as this batch ends, through no fault of its own, so it runs twice.
    Reset(NonZeroU32),
    /// A reset fails as this batch starts, and the GPU stays unusable.
    Wedge(NonZeroU32),
    /// This batch never ends, and nothing resets the GPU.
    Freeze(NonZeroU32),
    /// Instructions with this opcode negate their first source, if that is a register.
    Negate(Opcode),
    Node(NodeFault),
}

/// Why a GPU's render node is of no use.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum NodeFault {
    /// No kernel driver has taken the GPU.
    Missing,
    /// The user may not open it.
    Denied,
    /// It belongs to the xe driver.
    Xe,
    /// The GPU is a Tiger Lake.
    UnknownChip,
}

/// Something that an older or differently built kernel lacks.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    Userptr,
    /// The ways to test a userptr's pages that came after Linux 5.6.
    UserptrProbe,
    Softpin,
    MmapOffset,
    Topology,
    MemoryRegions,
    Timestamp,
    Recoverable,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a fault is alloc:N, ioctl:N, fuse:N, space:N, hang:N, reset:N, wedge:N or freeze:N with N from \
     1; interrupt; swizzle; negate: and an opcode; node: and one of {}; or refuse: and one of {}",
    NodeFault::VARIANTS.join(", "),
    Feature::VARIANTS.join(", ")
)]
pub struct UnknownFault;

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(text: &str) -> Result<Self, UnknownFault> {
        let fault = match text.split_once(':') {
            Some(("alloc", number)) => number.parse().ok().map(Self::Alloc),
            Some(("ioctl", number)) => number.parse().ok().map(Self::Ioctl),
            Some(("fuse", number)) => number.parse().ok().map(Self::Fuse),
            Some(("space", number)) => number.parse().ok().map(Self::Space),
            Some(("hang", number)) => number.parse().ok().map(Self::Hang),
            Some(("reset", number)) => number.parse().ok().map(Self::Reset),
            Some(("wedge", number)) => number.parse().ok().map(Self::Wedge),
            Some(("freeze", number)) => number.parse().ok().map(Self::Freeze),
            Some(("negate", opcode)) => opcode.parse().ok().map(Self::Negate),
            Some(("node", fault)) => fault.parse().ok().map(Self::Node),
            Some(("refuse", feature)) => feature.parse().ok().map(Self::Refuse),
            _ => [Self::Interrupt, Self::Swizzle].into_iter().find(|it| it.to_string() == text),
        };
        fault.ok_or(UnknownFault)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Alloc(number) => write!(out, "alloc:{number}"),
            Self::Ioctl(number) => write!(out, "ioctl:{number}"),
            Self::Interrupt => write!(out, "interrupt"),
            Self::Swizzle => write!(out, "swizzle"),
            Self::Refuse(feature) => write!(out, "refuse:{feature}"),
            Self::Fuse(number) => write!(out, "fuse:{number}"),
            Self::Space(number) => write!(out, "space:{number}"),
            Self::Hang(number) => write!(out, "hang:{number}"),
            Self::Reset(number) => write!(out, "reset:{number}"),
            Self::Wedge(number) => write!(out, "wedge:{number}"),
            Self::Freeze(number) => write!(out, "freeze:{number}"),
            Self::Negate(opcode) => write!(out, "negate:{opcode}"),
            Self::Node(fault) => write!(out, "node:{fault}"),
        }
    }
}
