//! How the L3 cache is divided. Each partition is a validated one from Mesa's `intel_l3_config.c`,
//! and the numbers of banks are from its `intel_device_info.c`.

use super::{Chip, Generation, Model};
use crate::state::L3Control;

impl Model {
    fn l3_banks(&self) -> u32 {
        match (self.chip, self.topology.subslices()) {
            (Chip::Byt, _) | (Chip::Bxt, ..=2) => 1,
            (Chip::Chv | Chip::Bxt | Chip::Glk, _) => 2,
            (Chip::Ehl, _) | (Chip::Kbl, 3) => 4,
            (Chip::Icl, _) => 4 + 2 * u32::from(self.gt),
            _ => [2, 4, 8, 12][usize::from(self.gt) - 1],
        }
    }

    /// For kernels with local memory, or for those without.
    pub fn l3_partition(&self, local_memory: bool) -> L3Control {
        let generation = self.chip.generation();
        if generation < Generation::Gen8 {
            // Bay Trail counts the URB's ways from 32. On the others, local memory takes half the
            // banks' ways and the URB the same ways of the rest (IVB PRM volume 1 part 7, 3.2).
            let halves_urb = local_memory && self.chip != Chip::Byt;
            return L3Control {
                local_memory,
                urb_ways: if halves_urb {
                    16
                } else if local_memory {
                    0
                } else {
                    32
                },
                urb_low_bandwidth: halves_urb,
                read_only_ways: 16,
                data_ways: 16,
                ..Default::default()
            };
        }
        let is_gen11 = generation == Generation::Gen11;
        let local_memory = local_memory && !is_gen11;
        let (urb_ways, shared_ways) = match (generation, self.l3_banks()) {
            _ if local_memory => (16, 48),
            // Changing the number of shared ways fails at random (Beignet's `set_L3_gen8`).
            (Generation::Gen8, _) => (48, 48),
            (_, 1) => (32, 48),
            _ => (32, 64),
        };
        // The last three are set as Intel's driver sets them, and on Gen11 as Mesa does.
        L3Control {
            local_memory,
            urb_ways,
            shared_ways,
            bit_8: !is_gen11,
            error_detection: true,
            full_ways: is_gen11,
            ..Default::default()
        }
    }

    /// The part of L3 that caches data for a kernel without local memory.
    pub fn data_cache_bytes(&self) -> u32 {
        let (banks, generation) = (self.l3_banks(), self.chip.generation());
        let has_large_ways =
            generation == Generation::Gen11 || generation == Generation::Gen9 && banks == 1;
        let L3Control { data_ways, shared_ways, .. } = self.l3_partition(false);
        (data_ways + shared_ways) * banks * if has_large_ways { 4096 } else { 2048 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::Layout;

    /// The values are those that Mesa's and Intel's own packing gives for the same partitions.
    #[test]
    fn partitions_pack_to_known_values() {
        for (pci_id, plain, with_local_memory, cache_kib) in [
            (0x0166, 0x0204_0040, 0x0204_00a1, 128),
            (0x0f31, 0x0204_0040, 0x0204_0001, 32),
            (0x1616, 0x6000_0360, 0x6000_0321, 384),
            (0x1912, 0x8000_0340, 0x6000_0321, 512),
            (0x5a85, 0x6000_0340, 0x6000_0321, 192),
            (0x8a52, 0x8000_0640, 0x8000_0640, 2048),
        ] {
            let (model, mut packed) = (Model::find(pci_id).unwrap(), Vec::new());
            for local_memory in [false, true] {
                model
                    .l3_partition(local_memory)
                    .pack(model.chip.generation(), &mut packed)
                    .unwrap();
            }
            assert_eq!(packed, [plain, with_local_memory], "{pci_id:#06x}");
            assert_eq!(model.data_cache_bytes(), cache_kib << 10, "{pci_id:#06x}");
        }
    }
}
