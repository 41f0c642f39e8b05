//! A GPU as OpenCL sees it: its generation's descriptor, narrowed by the hardware at hand.

pub mod clock;
mod descriptor;

use std::io;
use std::sync::{Arc, Mutex};

use cruller_gen::batch::Executable;
use cruller_gen::command::Simd;
use cruller_gen::fork::{PerProcess, Process};
use cruller_gen::gem::Gpu;
use cruller_gen::program::ImageType;

use crate::error::Error;
use crate::lock;
use crate::object::Kind;
use clock::Clock;
use descriptor::{Descriptor, GIB};

pub const VENDOR: &str = "Intel(R) Corporation";
pub const VENDOR_ID: u32 = 0x8086;
pub const CACHE_LINE_BYTES: usize = 64;

pub struct Device {
    pub gpu: Arc<Gpu>,
    pub descriptor: Descriptor,
    pub clock: Clock,
    /// Even a kernel of the narrowest SIMD width can have groups this large, if its arguments fit.
    pub max_group_size: usize,
    pub global_bytes: u64,
    pub max_buffer_bytes: u64,
    /// Whether it has given the known answer.
    pub is_trusted: PerProcess<Mutex<bool>>,
    /// The process that first opened the render node.
    opener: Process,
    is_reopened: PerProcess<Mutex<bool>>,
}

impl Kind for Device {
    const INVALID: Error = Error::InvalidDevice;
    const SURVIVES_FORK: bool = true;
}

impl Device {
    pub fn new(gpu: Arc<Gpu>) -> Option<Self> {
        let descriptor = Descriptor::of(gpu.generation());
        let group_items = gpu.max_group_threads() * Simd::Simd8.lanes();
        // The rest is left to the system, and to the driver's own objects.
        let global_bytes = installed_bytes().min(gpu.address_space_bytes) / 4 * 3;
        let buffer_bytes = (global_bytes / 2).max(global_bytes.min(GIB));
        Some(Self {
            max_group_size: descriptor.max_group_size.min(1 << group_items.checked_ilog2()?),
            global_bytes: global_bytes.min(descriptor.max_global_bytes),
            max_buffer_bytes: buffer_bytes.min(descriptor.max_surface_bytes),
            clock: Clock::new(gpu.clone()),
            is_trusted: PerProcess::new(),
            opener: Process::current(),
            is_reopened: PerProcess::new(),
            descriptor,
            gpu,
        })
    }

    /// Gives a forked child a render node of its own. In its parent's, whatever it did not release
    /// would last as long as the parent.
    pub fn reopen_after_fork(&self) -> io::Result<()> {
        let mut is_reopened = lock(self.is_reopened.get());
        if self.opener != Process::current() && !*is_reopened {
            self.gpu.reopen()?;
            *is_reopened = true;
        }
        Ok(())
    }

    /// Whether it can have memory at the CPU's address. The kernel may give less than the chip has.
    pub fn shares_addresses(&self) -> bool {
        self.gpu.model.chip.can_share_addresses() && self.gpu.address_space_bytes >= 1 << 47
    }

    /// Columns, rows, and slices or layers.
    pub fn max_image_size(&self, image_type: ImageType) -> [usize; 3] {
        const LARGEST_TEXEL_BYTES: usize = 16;
        let limits = &self.descriptor.images;
        match image_type {
            ImageType::Buffer => {
                [limits.buffer.min(self.max_buffer_bytes as usize / LARGEST_TEXEL_BYTES), 1, 1]
            }
            ImageType::Volume => [limits.volume_side, limits.volume_side, limits.depth],
            _ => [limits.side, limits.side, limits.depth],
        }
    }

    /// The most work-items in one of a kernel's groups. Where the application may choose, it is a
    /// power of two, as reductions expect.
    pub fn group_limit(&self, executable: &Executable) -> usize {
        let items = executable.max_group_items as usize;
        let is_free = executable.kernel.signature.required_local_size.is_none();
        self.max_group_size.min(if is_free { 1 << items.ilog2() } else { items })
    }
}

fn installed_bytes() -> u64 {
    // SAFETY: `sysconf` takes no pointer.
    let [pages, page_bytes] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    pages as u64 * page_bytes as u64
}
