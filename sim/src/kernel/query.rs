//! Questions about the device (`i915_getparam.c`, `i915_query.c`, `i915_ioctl.c`).

use std::ffi::c_char;
use std::mem::offset_of;

use cruller_gen::chip::{AddressSpace, Chip, Generation, Topology};
use cruller_gen::command::register::TIMESTAMP;
use cruller_gen::i915::*;
use cruller_gen::simulator::Feature;
use libc::{EINVAL, ENODEV};

use super::engines::{CLASSES, Class};
use super::{File, Refusal, Reply, require, user};

/// The PCI revision: a production stepping of Skylake.
pub const REVISION: u8 = 6;

/// Copies as much of the text as fits, and reports its whole length.
fn put_text(text: &str, buffer: *mut c_char, length: &mut u64) -> Reply {
    let room = std::mem::replace(length, text.len() as u64) as usize;
    if room == 0 || buffer.is_null() {
        return Ok(());
    }
    // SAFETY: the ioctl's contract.
    unsafe { user::write_bytes(buffer as u64, &text.as_bytes()[..room.min(text.len())]) }
}

fn mask(count: u32) -> u32 {
    (1 << count) - 1
}

/// A query's answer that lists items after its `Header`, whose first field is the count.
fn list_answer<Header, Item>(item: &drm_i915_query_item, items: &[Item]) -> Reply<Vec<u8>> {
    let mut bytes = vec![0; size_of::<Header>()];
    if item.length >= (bytes.len() + size_of_val(items)) as i32 {
        // The caller must have cleared the header (`query_engine_info`, `query_memregion_info`).
        // SAFETY: the ioctl's contract.
        let header = unsafe { user::read_array::<u8>(item.data_ptr, bytes.len() as u32) }?;
        require(header == bytes, EINVAL)?;
    }
    bytes[0] = items.len() as u8;
    // SAFETY: the kernel's structures have no padding.
    bytes.extend(unsafe {
        std::slice::from_raw_parts(items.as_ptr().cast::<u8>(), size_of_val(items))
    });
    Ok(bytes)
}

fn system_memory_bytes() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * PAGE_BYTES }
}

impl File {
    pub(super) fn can_preempt(&self) -> bool {
        self.config.generation() >= Generation::Gen9
    }

    /// The kernel has none for Ivy Bridge and Bay Trail.
    fn topology(&self) -> Reply<Topology> {
        require(self.config.generation() > Generation::Gen7, ENODEV)?;
        Ok(self.config.model.topology)
    }

    pub(super) fn version(&self, args: &mut drm_version) -> Reply {
        (args.version_major, args.version_minor, args.version_patchlevel) = (1, 6, 0);
        put_text(self.config.kernel_driver(), args.name, &mut args.name_len)?;
        put_text("0", args.date, &mut args.date_len)?;
        put_text("Intel Graphics", args.desc, &mut args.desc_len)
    }

    pub(super) fn get_parameter(&self, args: &mut drm_i915_getparam) -> Reply {
        let model = self.config.model;
        let facts = model.chip.facts();
        let has = |class, count| u32::from(self.engine_count(class) >= count);
        let value: u32 = match args.param as u32 {
            I915_PARAM_CHIPSET_ID => self.config.pci_id().into(),
            I915_PARAM_REVISION => REVISION.into(),
            I915_PARAM_HAS_LLC => facts.has_llc.into(),
            I915_PARAM_HAS_ALIASING_PPGTT => {
                1 + u32::from(facts.address_space == AddressSpace::Full)
            }
            I915_PARAM_CS_TIMESTAMP_FREQUENCY => facts.timestamp_hz,
            I915_PARAM_SUBSLICE_TOTAL => self.topology()?.subslices(),
            I915_PARAM_EU_TOTAL => self.topology()?.eus(),
            I915_PARAM_SLICE_MASK => mask(self.topology()?.slices),
            I915_PARAM_SUBSLICE_MASK => mask(self.topology()?.subslices_per_slice),
            I915_PARAM_MMAP_GTT_VERSION => 5,
            I915_PARAM_HAS_SCHEDULER if self.config.generation() >= Generation::Gen8 => {
                let preemption = if self.can_preempt() { I915_SCHEDULER_CAP_PREEMPTION } else { 0 };
                I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY | preemption
            }
            I915_PARAM_CMD_PARSER_VERSION => match self.config.generation() {
                // Gen9 has a parser for the blitter.
                Generation::Gen7 | Generation::Gen75 | Generation::Gen9 => 10,
                Generation::Gen8 | Generation::Gen11 => 0,
            },
            I915_PARAM_MMAP_GTT_COHERENT => {
                (facts.has_llc && self.config.generation() < Generation::Gen11).into()
            }
            I915_PARAM_HAS_GEM
            | I915_PARAM_HAS_RELAXED_FENCING
            | I915_PARAM_HAS_RELAXED_DELTA
            | I915_PARAM_HAS_EXEC_FENCE
            | I915_PARAM_HAS_EXEC_FENCE_ARRAY
            | I915_PARAM_MMAP_VERSION
            | I915_PARAM_HAS_EXECBUF2
            | I915_PARAM_HAS_WAIT_TIMEOUT
            | I915_PARAM_HAS_EXEC_NO_RELOC
            | I915_PARAM_HAS_EXEC_HANDLE_LUT
            | I915_PARAM_HAS_EXEC_SOFTPIN
            | I915_PARAM_HAS_EXEC_ASYNC
            | I915_PARAM_HAS_EXEC_CAPTURE
            | I915_PARAM_HAS_EXEC_BATCH_FIRST
            | I915_PARAM_HAS_COHERENT_RINGS => 1,
            I915_PARAM_HAS_USERPTR_PROBE if !self.config.refuses(Feature::UserptrProbe) => 1,
            // One engine can be reset alone.
            I915_PARAM_HAS_GPU_RESET => 2,
            I915_PARAM_HAS_CONTEXT_ISOLATION => {
                CLASSES.map(|class| has(class, 1) << class as u32).into_iter().sum()
            }
            I915_PARAM_HAS_BLT => has(Class::Copy, 1),
            I915_PARAM_HAS_BSD => has(Class::Video, 1),
            I915_PARAM_HAS_BSD2 => has(Class::Video, 2),
            I915_PARAM_HAS_VEBOX => has(Class::Enhancement, 1),
            // From `intel_ggtt_init_fences`.
            I915_PARAM_NUM_FENCES_AVAIL if matches!(model.chip, Chip::Byt | Chip::Chv) => 16,
            I915_PARAM_NUM_FENCES_AVAIL => 32,
            // Its firmware is not loaded by default (`intel_huc_check_status`).
            I915_PARAM_HUC_STATUS if self.config.generation() >= Generation::Gen9 => {
                return Err(Refusal::Errno(libc::EOPNOTSUPP));
            }
            I915_PARAM_HUC_STATUS
            | I915_PARAM_IRQ_ACTIVE
            | I915_PARAM_ALLOW_BATCHBUFFER
            | I915_PARAM_LAST_DISPATCH
            | I915_PARAM_HAS_EXEC_CONSTANTS => return Err(Refusal::Errno(ENODEV)),
            I915_PARAM_HAS_SCHEDULER
            | I915_PARAM_HAS_OVERLAY
            | I915_PARAM_HAS_SECURE_BATCHES
            | I915_PARAM_HAS_RESOURCE_STREAMER
            | I915_PARAM_HAS_POOLED_EU
            | I915_PARAM_MIN_EU_IN_POOL => 0,
            // A kernel that lacks a feature answers so.
            _ => return Err(Refusal::Errno(EINVAL)),
        };
        // SAFETY: the ioctl's contract.
        unsafe { user::write(args.value as u64, 0, value) }
    }

    /// Timelines are not simulated, so they are not offered.
    pub(super) fn capability(&self, args: &mut drm_get_cap) -> Reply {
        args.value = match u32::try_from(args.capability).unwrap_or(0) {
            DRM_CAP_SYNCOBJ | DRM_CAP_TIMESTAMP_MONOTONIC => 1,
            DRM_CAP_PRIME => (DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT).into(),
            DRM_CAP_SYNCOBJ_TIMELINE => 0,
            _ => return Err(Refusal::Errno(EINVAL)),
        };
        Ok(())
    }

    pub(super) fn query(&self, args: &mut drm_i915_query) -> Reply {
        require(args.flags == 0, EINVAL)?;
        for index in 0..args.num_items as usize {
            // SAFETY: the ioctl's contract.
            let mut item: drm_i915_query_item = unsafe { user::read(args.items_ptr, index) }?;
            require(item.query_id != 0, EINVAL)?;
            item.length = match self.answer(&item) {
                Err(Refusal::Errno(errno)) => -errno,
                answer => answer?,
            };
            // SAFETY: the ioctl's contract.
            unsafe { user::write(args.items_ptr, index, item) }?;
        }
        Ok(())
    }

    /// Gives the answer's length, and writes it out unless only that was asked for.
    fn answer(&self, item: &drm_i915_query_item) -> Reply<i32> {
        require(item.flags == 0, EINVAL)?;
        let answer = match u32::try_from(item.query_id).unwrap_or(0) {
            DRM_I915_QUERY_TOPOLOGY_INFO => self.topology_answer()?,
            DRM_I915_QUERY_ENGINE_INFO => {
                list_answer::<drm_i915_query_engine_info, _>(item, &self.engine_list())?
            }
            DRM_I915_QUERY_MEMORY_REGIONS => {
                require(!self.config.refuses(Feature::MemoryRegions), EINVAL)?;
                type Region = drm_i915_memory_region_info;
                let mut answer =
                    list_answer::<drm_i915_query_memory_regions, _>(item, &[Region::default()])?;
                let region = &mut answer[size_of::<drm_i915_query_memory_regions>()..];
                // The probed and unallocated sizes, then the parts of each that the CPU sees.
                for size in region[offset_of!(Region, probed_size)..].chunks_mut(8).take(4) {
                    size.copy_from_slice(&system_memory_bytes().to_ne_bytes());
                }
                answer
            }
            DRM_I915_QUERY_HWCONFIG_BLOB => return Err(Refusal::Errno(ENODEV)),
            _ => return Err(Refusal::Errno(EINVAL)),
        };
        if item.length != 0 {
            require(item.length >= answer.len() as i32, EINVAL)?;
            // SAFETY: the ioctl's contract.
            unsafe { user::write_bytes(item.data_ptr, &answer) }?;
        }
        Ok(answer.len() as i32)
    }

    /// The masks are sized for the largest part of the generation (`intel_sseu.c`).
    fn topology_answer(&self) -> Reply<Vec<u8>> {
        let topology = self.topology()?;
        let (slices, subslices, eus) = match self.config.model.chip {
            Chip::Ivb | Chip::Byt | Chip::Hsw => {
                (topology.slices, topology.subslices_per_slice, topology.eus_per_subslice)
            }
            Chip::Bdw => (3, 3, 8),
            Chip::Chv => (1, 2, 8),
            Chip::Skl | Chip::Kbl | Chip::Cfl => (3, 4, 8),
            Chip::Bxt | Chip::Glk => (1, 3, 8),
            Chip::Icl => (1, 8, 8),
            Chip::Ehl => (1, 4, 8),
        };
        let eu_stride = eus.div_ceil(8);
        let header = [0, slices, subslices, eus, 1, 1, 1 + slices, eu_stride];
        let mut answer: Vec<u8> =
            header.iter().flat_map(|&field| (field as u16).to_ne_bytes()).collect();
        let subslices_in =
            |slice| if slice < topology.slices { topology.subslices_per_slice } else { 0 };
        answer.push(mask(topology.slices) as u8);
        answer.extend((0..slices).map(|slice| mask(subslices_in(slice)) as u8));
        for index in 0..slices * subslices {
            let present = index % subslices < subslices_in(index / subslices);
            let eu_mask = if present { mask(topology.eus_per_subslice) } else { 0 };
            answer.extend(&eu_mask.to_le_bytes()[..eu_stride as usize]);
        }
        Ok(answer)
    }

    /// The global address space, which is 2 GiB on Gen7 and 4 GiB later.
    pub(super) fn aperture(&self, args: &mut drm_i915_gem_get_aperture) -> Reply {
        args.aper_size = self.config.address_space_bytes().min(1 << 32);
        args.aper_available_size = args.aper_size;
        Ok(())
    }

    pub(super) fn read_register(&self, args: &mut drm_i915_reg_read) -> Reply {
        // Bit 0 asks for the register to be read in two halves.
        require(args.offset & !1 == TIMESTAMP.into(), EINVAL)?;
        args.val = self.engine.clock().read_from_host();
        Ok(())
    }
}
