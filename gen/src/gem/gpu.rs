//! Finding GPUs, and what the kernel says about them.

use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use once_cell::race::OnceBool;

use super::addresses::Addresses;
use super::import::Imports;
use super::node::Node;
use crate::chip::{AddressSpace, Generation, Model};
use crate::command::register;
use crate::fork::PerProcess;
use crate::i915::*;
use crate::state::LocalSize;

const DRM_MAJOR: u32 = 226;
pub const RENDER_MINORS: std::ops::Range<u32> = 128..192;
/// The version of I915_PARAM_MMAP_GTT_VERSION that brought MMAP_OFFSET, in Linux 5.6.
const MMAP_OFFSET_VERSION: u32 = 4;
/// As many as Gen7's four bits of id can name. Later chips have no fewer.
const SUBSLICE_BARRIERS: u32 = 16;

/// Why a render node is passed over.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("the GPU is another vendor's")]
    Vendor,
    #[error("its node cannot be used: {0}")]
    System(#[from] io::Error),
    #[error("its kernel driver is not i915")]
    KernelDriver,
    #[error("it is not a Gen7 to Gen11 GPU")]
    Chip,
    #[error("the kernel's i915 is too old")]
    Kernel,
}

/// A supported GPU, open.
#[derive(Debug)]
pub struct Gpu {
    pub path: PathBuf,
    pub model: Model,
    /// The execution units that are not fused off.
    pub eus: u32,
    pub subslices: u32,
    pub timestamp_hz: u32,
    pub address_space_bytes: u64,
    /// Whether batches should ask to be pre-empted between work-groups.
    pub(crate) can_preempt_groups: bool,
    minor: u32,
    pub(super) node: Node,
    addresses: PerProcess<Addresses>,
    pub(super) imports: PerProcess<Mutex<Imports>>,
    pub(super) swizzles: OnceBool,
}

impl Gpu {
    /// The supported GPUs that this process may use. Other nodes are passed over in silence.
    pub fn find() -> Vec<Arc<Self>> {
        RENDER_MINORS.flat_map(Self::open).map(Arc::new).collect()
    }

    /// `minor` is the number in the node's name.
    pub fn open(minor: u32) -> Result<Self, Unusable> {
        // Opening a node wakes its GPU, so leave other vendors' alone.
        let vendor = fs::read_to_string(sysfs(minor).join("vendor"));
        if vendor.is_ok_and(|vendor| vendor.trim() != "0x8086") {
            return Err(Unusable::Vendor);
        }
        let path = PathBuf::from(format!("/dev/dri/renderD{minor}"));
        let node = Node::open(&path)?;
        if !node.is_i915()? {
            return Err(Unusable::KernelDriver);
        }
        let parameter = |name| node.parameter(name).ok().filter(|&value| value > 0);
        let pci_id = node.parameter(I915_PARAM_CHIPSET_ID)?.try_into();
        let model = pci_id.ok().and_then(Model::find).ok_or(Unusable::Chip)?;
        if parameter(I915_PARAM_HAS_EXEC_SOFTPIN).is_none()
            || parameter(I915_PARAM_MMAP_GTT_VERSION) < Some(MMAP_OFFSET_VERSION)
        {
            return Err(Unusable::Kernel);
        }
        let address_space_bytes = node.address_space_bytes()?;
        // A kernel that does not say is taken to have the first.
        let revision = || parameter(I915_PARAM_REVISION).unwrap_or(0);
        let first_revision = model.chip.facts().group_preemption_from;
        Ok(Self {
            path,
            model,
            eus: parameter(I915_PARAM_EU_TOTAL).unwrap_or(model.topology.eus()),
            subslices: parameter(I915_PARAM_SUBSLICE_TOTAL).unwrap_or(model.topology.subslices()),
            timestamp_hz: parameter(I915_PARAM_CS_TIMESTAMP_FREQUENCY)
                .unwrap_or(model.chip.facts().timestamp_hz),
            address_space_bytes,
            can_preempt_groups: first_revision.is_some_and(|first| revision() >= first),
            minor,
            node,
            addresses: PerProcess::new(),
            imports: PerProcess::new(),
            swizzles: OnceBool::new(),
        })
    }

    /// Opens the node anew. Buffers and contexts from before must never be used or dropped again.
    pub fn reopen(&self) -> io::Result<()> {
        Node::open(&self.path).map(|new| self.node.replace(new))
    }

    /// Which GPU another driver's node leads to, if it is i915's.
    pub fn pci_id_behind(node: BorrowedFd) -> Option<u32> {
        let node = node.try_clone_to_owned().and_then(Node::new).ok()?;
        node.is_i915().ok()?.then(|| node.parameter(I915_PARAM_CHIPSET_ID).ok())?
    }

    pub(super) fn addresses(&self) -> &Addresses {
        let bytes = if self.moves_buffers() { u64::MAX } else { self.address_space_bytes };
        self.addresses.get_or(|| Addresses::new(bytes))
    }

    /// Whether the kernel decides where buffers lie, so that batches need relocations.
    pub fn moves_buffers(&self) -> bool {
        self.model.chip.facts().address_space == AddressSpace::Aliasing
    }

    pub fn generation(&self) -> Generation {
        self.model.chip.generation()
    }

    /// The most threads in a work-group, which must fit in the smallest subslice.
    pub fn max_group_threads(&self) -> u32 {
        let topology = self.model.topology;
        topology.max_group_threads().min(self.eus / self.subslices * topology.threads_per_eu)
    }

    /// How many work-groups of a launch run at once.
    pub fn resident_groups(&self, threads: u32, local_bytes: u32, has_barrier: bool) -> u32 {
        let all_threads = self.eus * self.model.topology.threads_per_eu;
        if local_bytes == 0 && !has_barrier {
            return (all_threads / threads).max(1);
        }
        let by_threads = all_threads / self.subslices / threads;
        let by_memory = LocalSize::MAX_BYTES / local_bytes.max(1);
        let by_barriers = if has_barrier { SUBSLICE_BARRIERS } else { u32::MAX };
        by_threads.min(by_memory).min(by_barriers).max(1) * self.subslices
    }

    pub fn max_megahertz(&self) -> Option<u32> {
        fs::read_dir(sysfs(self.minor).join("drm")).ok()?.find_map(|card| {
            fs::read_to_string(card.ok()?.path().join("gt_max_freq_mhz")).ok()?.trim().parse().ok()
        })
    }

    /// The domain, the bus, the device and the function.
    pub fn pci_address(&self) -> Option<[u32; 4]> {
        let text = fs::read_to_string(sysfs(self.minor).join("uevent")).ok()?;
        let slot = text.lines().find_map(|line| line.strip_prefix("PCI_SLOT_NAME="))?;
        let parts = slot.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
        parts.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The counter that batches record with [`crate::batch::Batch::timestamp`].
    pub fn timestamp(&self) -> io::Result<u64> {
        let offset = (register::TIMESTAMP | I915_REG_READ_8B_WA).into();
        // SAFETY: the argument holds no pointer.
        Ok(unsafe { self.node.call(ioctl::REG_READ, drm_i915_reg_read { offset, val: 0 }) }?.val)
    }
}

fn sysfs(minor: u32) -> PathBuf {
    format!("/sys/dev/char/{DRM_MAJOR}:{minor}/device").into()
}
