//! Compiled programs: machine code, and what the runtime must supply to run it.
//!
//! A thread starts with the dispatch header in r0, then [`Kernel::constants`], then its local ids.
//! That is the order in which MEDIA_CURBE_LOAD delivers cross-thread and per-thread data.

pub mod binary;
pub mod children;
mod image;
pub mod printf;

use serde::{Deserialize, Serialize};

use crate::chip::Chip;
pub use image::{Addressing, ImageAccess, ImageFact, ImageType, Sampler, Sampling};

/// The size of a general register.
pub const REGISTER_BYTES: u32 = 32;

/// The alignment of the largest OpenCL C type, and so of each local-memory argument.
pub const MAX_TYPE_ALIGNMENT: u32 = 128;

/// Binding-table indices from here on have special meanings (Mesa, `anv_private.h`).
pub const MAX_SURFACES: usize = 240;

/// As many as a message's descriptor can name.
pub const MAX_SAMPLERS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub chip: Chip,
    pub kernels: Vec<Kernel>,
    pub data: Data,
}

/// Program-scope constants and variables, which the runtime keeps in one buffer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Data {
    pub bytes: Vec<u8>,
    /// Offsets of 64-bit pointers within `bytes`. The runtime adds the buffer's address to each.
    pub pointers: Vec<u32>,
    /// How much of it kernels may write.
    pub variable_bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub signature: Signature,
    pub code: Vec<u8>,
    /// Work-items per thread: 8, 16 or 32.
    pub simd: u32,
    /// The dwords that every thread receives, from r1 on, padded to whole registers.
    pub constants: Vec<Constant>,
    /// How many dimensions of local ids follow the constants, X first. Each is a `u16` per lane,
    /// padded to whole registers.
    pub local_id_dimensions: u32,
    /// The binding table.
    pub surfaces: Vec<Surface>,
    /// The sampler table. If either table is too long, the kernel cannot be launched.
    pub samplers: Vec<Sampler>,
    /// Local memory that the kernel declares. Local-memory arguments come after it.
    pub local_bytes: u32,
    /// What each thread spills to the hardware's scratch space.
    pub scratch_bytes: u32,
    /// What it spills besides, to [`Surface::Spills`].
    pub spilled_bytes: u32,
    /// Each thread's share of [`Surface::Private`].
    pub private_bytes: u32,
    pub uses_barrier: bool,
    /// Whether it asks about work-groups: their number, their size, or a work-item's place in one.
    pub queries_group: bool,
    /// Whether it follows pointers whose buffer it does not know.
    pub is_stateless: bool,
}

impl Kernel {
    pub fn reads_images_as_memory(&self) -> bool {
        self.surfaces.iter().any(|surface| matches!(surface, Surface::Texels(_)))
    }

    pub fn knows_only_plain_tiles(&self) -> bool {
        self.constants
            .iter()
            .any(|it| matches!(it, Constant::Image { fact: ImageFact::Packing, .. }))
    }

    /// Whether it uses the buffer that [`children`] describes.
    pub fn enqueues(&self) -> bool {
        self.surfaces.contains(&Surface::Children) || self.has_address(Surface::Children)
    }

    pub fn has_address(&self, surface: Surface) -> bool {
        self.constants.iter().any(|it| matches!(it, Constant::Address(of, _) if *of == surface))
    }

    /// One line, with its width and the memory that it takes.
    pub fn summary(&self) -> String {
        let Self { signature, simd, code, local_bytes, private_bytes, .. } = self;
        format!(
            "{}: SIMD{simd}; bytes of code {}, local {local_bytes}, scratch {}, private {private_bytes}",
            signature.name,
            code.len(),
            u64::from(self.scratch_bytes) + u64::from(self.spilled_bytes),
        )
    }

    pub fn assembly(&self, chip: Chip) -> Result<String, crate::isa::ErrorAt> {
        let listing = crate::isa::listing(chip.generation(), &self.code)?;
        Ok(format!("// {}\n{listing}\n", self.summary()))
    }
}

/// What the source says about a kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub required_local_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Whether the last group of a dimension may be smaller than the rest.
    pub allows_uneven_groups: bool,
    /// Whether only other kernels launch it. Its first argument is the block.
    pub is_block: bool,
    /// The answer to CL_KERNEL_ATTRIBUTES.
    pub attributes: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    Value {
        bytes: u32,
    },
    GlobalBuffer,
    ConstantBuffer,
    LocalBuffer,
    Image(ImageType, ImageAccess),
    Sampler,
    Pipe {
        is_written: bool,
    },
    /// A queue on the device. The kernel gets its handle, as a value.
    Queue,
}

impl ArgumentKind {
    /// Whether the kernel gets a pointer to global memory.
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::GlobalBuffer | Self::ConstantBuffer | Self::Pipe { .. })
    }
}

/// One half of a 64-bit quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Half {
    Low,
    High,
}

/// A dword that the runtime passes to a kernel. A `u8` field is a dimension, from 0 to 2.
///
/// Every walker counts its groups from 0, and covers fewer than 2^32 work-items in each dimension.
/// The `First` constants say where it lies in the whole launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    /// A dword of a by-value argument. Bytes past the argument's end are zero.
    Value {
        argument: u16,
        dword: u16,
    },
    /// The address of a buffer, or 0 for a null one. On Gen7 it is not the GPU's, and only serves to
    /// find the buffer that a pointer belongs to.
    Address(Surface, Half),
    /// How far into its surface an argument points. Only a pointer to shared memory can be past 0.
    Start(Surface),
    /// The size of a buffer.
    Bytes(Surface),
    /// Where a local-memory argument starts in the work-group's local memory.
    LocalOffset {
        argument: u16,
    },
    Image {
        argument: u16,
        fact: ImageFact,
    },
    /// The [`Sampling`] of a sampler argument.
    Sampling {
        argument: u16,
    },
    WorkDimensions,
    /// Of the walker's groups, which at an edge may be less than `EnqueuedSize`.
    LocalSize(u8),
    EnqueuedSize(u8),
    GlobalSize(u8, Half),
    GlobalOffset(u8, Half),
    GroupCount(u8, Half),
    /// The id of the walker's first group.
    FirstGroup(u8, Half),
    /// The global id of the walker's first work-item, global offset included.
    FirstGlobalId(u8, Half),
}

/// Memory that a kernel reaches. In a binding table, all but images are raw surfaces.
///
/// From Gen8 a kernel may also reach any buffer by its address, so all of them must be resident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Surface {
    /// An image, or a global or constant buffer.
    Argument(u16),
    /// [`Program::data`].
    Data,
    /// [`Kernel::private_bytes`] for every thread id (FFTID, in r0.5) that the chip can give out.
    Private,
    /// [`Kernel::spilled_bytes`] for each of [`Chip::most_thread_ids`].
    Spills,
    /// The buffer that [`printf`] describes.
    Printf,
    /// The memory of an image argument, as a buffer.
    Texels(u16),
    /// The buffer that [`children`] describes.
    Children,
    /// A qword that takes the stray accesses of messages which have no bounds.
    Sink,
}
