//! How many execution units a part has, and how it numbers their threads.

use super::{Chip, Model};

/// The walker counts a group's threads in six bits.
const MAX_GROUP_THREADS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    pub slices: u32,
    pub subslices_per_slice: u32,
    pub eus_per_subslice: u32,
    pub threads_per_eu: u32,
}

impl Chip {
    /// How many thread ids its largest part has.
    pub fn most_thread_ids(self) -> u32 {
        let parts = Model::all().filter(|part| part.chip == self);
        parts.map(|part| part.topology.most_thread_ids(self)).max().unwrap_or(0)
    }
}

impl Topology {
    pub(super) const fn new(
        slices: u32,
        subslices_per_slice: u32,
        eus_per_subslice: u32,
        threads_per_eu: u32,
    ) -> Self {
        Self { slices, subslices_per_slice, eus_per_subslice, threads_per_eu }
    }

    pub const fn subslices(&self) -> u32 {
        self.slices * self.subslices_per_slice
    }

    pub const fn eus(&self) -> u32 {
        self.subslices() * self.eus_per_subslice
    }

    pub const fn threads_per_subslice(&self) -> u32 {
        self.eus_per_subslice * self.threads_per_eu
    }

    pub const fn threads(&self) -> u32 {
        self.subslices() * self.threads_per_subslice()
    }

    /// The most threads in a work-group, all of which must fit in one subslice.
    pub fn max_group_threads(&self) -> u32 {
        self.threads_per_subslice().min(MAX_GROUP_THREADS)
    }

    /// How many thread ids (FFTIDs) scratch space must cover. The ids have gaps, and fusing does
    /// not close them, so call this on a [`Model`]'s topology, not the kernel's.
    /// Source: `init_max_scratch_ids` in Mesa's `intel_device_info.c`.
    pub const fn thread_ids(&self, chip: Chip) -> u32 {
        match chip {
            Chip::Ivb | Chip::Byt | Chip::Bdw => self.threads(),
            Chip::Hsw => self.subslices() * 16 * 8,
            Chip::Chv => self.subslices() * 8 * 7,
            Chip::Skl | Chip::Kbl | Chip::Cfl => self.slices * 4 * 8 * 7,
            // Mesa counts four subslices here too, but Intel's driver only the three that can exist.
            Chip::Bxt | Chip::Glk => 3 * 6 * 6,
            Chip::Icl => 8 * 8 * 8,
            // Intel's driver makes room only for the four subslices that can exist.
            Chip::Ehl => 4 * 8 * 8,
        }
    }

    /// The same where drivers differ, by the most generous of them.
    pub const fn most_thread_ids(&self, chip: Chip) -> u32 {
        match chip {
            // Mesa's own count for Cherry View, where fused units leave gaps.
            Chip::Bdw => self.slices * 3 * 8 * 7,
            Chip::Bxt | Chip::Glk => 4 * 6 * 6,
            Chip::Ehl => self.thread_ids(Chip::Icl),
            _ => self.thread_ids(chip),
        }
    }
}
