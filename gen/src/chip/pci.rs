//! The parts, by PCI id. Sources: i915's `i915_pciids.h`; Mesa's `crocus_pci_ids.h`,
//! `iris_pci_ids.h` and `intel_device_info.c`.

use super::{Chip, Topology};

/// One PCI id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    pub pci_id: u16,
    pub chip: Chip,
    /// The size class: GT1 to GT4.
    pub gt: u8,
    /// Spelt as in CLBlast's tuning table where that has the part, since it looks devices up by name.
    pub name: &'static str,
    /// With nothing fused off. From Haswell on, the kernel reports the real one.
    pub topology: Topology,
}

impl Model {
    pub fn all() -> impl Iterator<Item = Self> {
        FAMILIES.iter().flat_map(|&Family { chip, gt, topology, parts }| {
            parts.iter().flat_map(move |&(name, ids)| {
                ids.iter().map(move |&pci_id| Self { pci_id, chip, gt, name, topology })
            })
        })
    }

    pub fn find(pci_id: u16) -> Option<Self> {
        Self::all().find(|model| model.pci_id == pci_id)
    }
}

impl Chip {
    pub fn default_model(self) -> Model {
        Model::find(self.facts().default_pci_id).expect("every default id is in the table")
    }
}

struct Family {
    chip: Chip,
    gt: u8,
    topology: Topology,
    parts: &'static [(&'static str, &'static [u16])],
}

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    Family { chip: Chip::Ivb, gt: 1, topology: Topology::new(1, 1, 6, 6), parts: &[
        ("Intel(R) HD Graphics", &[0x015a]),
        ("Intel(R) HD Graphics 2500", &[0x0152, 0x0156]),
    ] },
    Family { chip: Chip::Ivb, gt: 2, topology: Topology::new(1, 2, 8, 8), parts: &[
        ("Intel(R) HD Graphics 4000", &[0x0162]),
        ("Intel(R) HD Graphics IvyBridge M GT2", &[0x0166]),
        ("Intel(R) HD Graphics P4000", &[0x016a]),
    ] },
    Family { chip: Chip::Byt, gt: 1, topology: Topology::new(1, 1, 4, 8), parts: &[
        ("Intel(R) HD Graphics", &[0x0f30, 0x0f31, 0x0f32, 0x0f33]),
    ] },
    Family { chip: Chip::Hsw, gt: 1, topology: Topology::new(1, 1, 10, 7), parts: &[
        ("Intel(R) HD Graphics", &[
            0x0402, 0x0406, 0x040a, 0x040b, 0x040e, 0x0a02, 0x0a06, 0x0a0a, 0x0a0b, 0x0a0e,
            0x0c02, 0x0c06, 0x0c0a, 0x0c0b, 0x0c0e, 0x0d02, 0x0d06, 0x0d0a, 0x0d0b, 0x0d0e,
        ]),
    ] },
    Family { chip: Chip::Hsw, gt: 2, topology: Topology::new(1, 2, 10, 7), parts: &[
        ("Intel(R) HD Graphics", &[
            0x041b, 0x0a12, 0x0a1a, 0x0a1b, 0x0c12, 0x0c16, 0x0c1a, 0x0c1b, 0x0c1e, 0x0d16,
            0x0d1a, 0x0d1b, 0x0d1e,
        ]),
        ("Intel(R) HD Graphics 4200", &[0x0a1e]),
        ("Intel(R) HD Graphics 4400", &[0x041e]),
        ("Intel(R) HD Graphics 4600", &[0x0412, 0x0416, 0x0d12]),
        ("Intel(R) HD Graphics Haswell Ultrabook GT2 Mobile", &[0x0a16]),
        ("Intel(R) HD Graphics P4600/P4700", &[0x041a]),
    ] },
    Family { chip: Chip::Hsw, gt: 3, topology: Topology::new(2, 2, 10, 7), parts: &[
        ("Intel(R) HD Graphics", &[
            0x0422, 0x0426, 0x042a, 0x042b, 0x042e, 0x0a22, 0x0a2a, 0x0a2b, 0x0c22, 0x0c26,
            0x0c2a, 0x0c2b, 0x0c2e, 0x0d2a, 0x0d2b, 0x0d2e,
        ]),
        ("Intel(R) HD Graphics 5000", &[0x0a26]),
        ("Intel(R) Iris(R) Graphics 5100", &[0x0a2e]),
        ("Intel(R) Iris(R) Pro Graphics 5200", &[0x0d22]),
        ("Intel(R) Iris(R) Pro Graphics P5200", &[0x0d26]),
    ] },
    Family { chip: Chip::Bdw, gt: 1, topology: Topology::new(1, 2, 6, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x1602, 0x1606, 0x160a, 0x160b, 0x160d, 0x160e]),
    ] },
    Family { chip: Chip::Bdw, gt: 2, topology: Topology::new(1, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x161b, 0x161d]),
        ("Intel(R) HD Graphics 5300", &[0x161e]),
        ("Intel(R) HD Graphics 5500 BroadWell U-Processor GT2", &[0x1616]),
        ("Intel(R) HD Graphics 5600", &[0x1612]),
        ("Intel(R) HD Graphics P5700", &[0x161a]),
    ] },
    Family { chip: Chip::Bdw, gt: 3, topology: Topology::new(2, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[
            0x162d, 0x162e, 0x1632, 0x1636, 0x163a, 0x163b, 0x163d, 0x163e,
        ]),
        ("Intel(R) HD Graphics 6000 BroadWell U-Processor GT3", &[0x1626]),
        ("Intel(R) Iris(R) Graphics 6100", &[0x162b]),
        ("Intel(R) Iris(R) Pro Graphics 6200", &[0x1622]),
        ("Intel(R) Iris(R) Pro Graphics P6300", &[0x162a]),
    ] },
    Family { chip: Chip::Chv, gt: 1, topology: Topology::new(1, 2, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x22b0, 0x22b1, 0x22b2, 0x22b3]),
    ] },
    Family { chip: Chip::Skl, gt: 1, topology: Topology::new(1, 2, 6, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x190a, 0x190e]),
        ("Intel(R) HD Graphics 510", &[0x1902, 0x1906, 0x190b]),
    ] },
    Family { chip: Chip::Skl, gt: 1, topology: Topology::new(1, 3, 6, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x1913, 0x1915, 0x1917]),
    ] },
    Family { chip: Chip::Skl, gt: 2, topology: Topology::new(1, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x191a]),
        ("Intel(R) HD Graphics 515", &[0x191e]),
        ("Intel(R) HD Graphics 520", &[0x1921]),
        ("Intel(R) HD Graphics 530", &[0x1912, 0x191b]),
        ("Intel(R) HD Graphics P530", &[0x191d]),
        ("Intel(R) HD Graphics Skylake ULT GT2", &[0x1916]),
    ] },
    Family { chip: Chip::Skl, gt: 3, topology: Topology::new(2, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x192a]),
        ("Intel(R) HD Graphics 535", &[0x1923]),
        ("Intel(R) Iris(R) Graphics 540", &[0x1926]),
        ("Intel(R) Iris(R) Graphics 550", &[0x1927]),
        ("Intel(R) Iris(R) Graphics 555", &[0x192b]),
        ("Intel(R) Iris(R) Graphics P555", &[0x192d]),
    ] },
    Family { chip: Chip::Skl, gt: 4, topology: Topology::new(3, 3, 8, 7), parts: &[
        ("Intel(R) Iris(R) Pro Graphics 580", &[0x1932, 0x193b]),
        ("Intel(R) Iris(R) Pro Graphics P580", &[0x193a, 0x193d]),
    ] },
    Family { chip: Chip::Kbl, gt: 1, topology: Topology::new(1, 2, 6, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x5908, 0x590a, 0x590e]),
        ("Intel(R) HD Graphics 610", &[0x5902, 0x5906, 0x590b]),
    ] },
    Family { chip: Chip::Kbl, gt: 1, topology: Topology::new(1, 3, 6, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x5913, 0x5915]),
    ] },
    Family { chip: Chip::Kbl, gt: 2, topology: Topology::new(1, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics 615", &[0x591e]),
        ("Intel(R) HD Graphics 620", &[0x5916, 0x5921]),
        ("Intel(R) HD Graphics 630", &[0x5912, 0x591b]),
        ("Intel(R) HD Graphics P630", &[0x591a, 0x591d]),
        ("Intel(R) UHD Graphics 615", &[0x591c]),
        ("Intel(R) UHD Graphics 617", &[0x87c0]),
        ("Intel(R) UHD Graphics 620", &[0x5917]),
    ] },
    Family { chip: Chip::Kbl, gt: 3, topology: Topology::new(2, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics 635", &[0x5923]),
        ("Intel(R) Iris(R) Plus Graphics 640", &[0x5926]),
        ("Intel(R) Iris(R) Plus Graphics 650", &[0x5927]),
    ] },
    Family { chip: Chip::Kbl, gt: 4, topology: Topology::new(3, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x593b]),
    ] },
    Family { chip: Chip::Cfl, gt: 1, topology: Topology::new(1, 2, 6, 7), parts: &[
        ("Intel(R) UHD Graphics", &[
            0x3ea4, 0x9b21, 0x9ba0, 0x9ba2, 0x9ba4, 0x9baa, 0x9bab, 0x9bac,
        ]),
        ("Intel(R) UHD Graphics 610", &[0x3e90, 0x3e93, 0x3e99, 0x3e9c, 0x3ea1, 0x9ba5, 0x9ba8]),
    ] },
    Family { chip: Chip::Cfl, gt: 2, topology: Topology::new(1, 3, 8, 7), parts: &[
        ("Intel(R) UHD Graphics", &[
            0x3ea3, 0x87ca, 0x9b41, 0x9bc0, 0x9bc2, 0x9bc4, 0x9bca, 0x9bcb, 0x9bcc,
        ]),
        ("Intel(R) UHD Graphics 620", &[0x3ea0, 0x3ea9]),
        ("Intel(R) UHD Graphics 630", &[0x3e91, 0x3e92, 0x3e98, 0x3e9b, 0x9bc5, 0x9bc8]),
        ("Intel(R) UHD Graphics P630", &[0x3e94, 0x3e96, 0x3e9a, 0x9bc6, 0x9be6, 0x9bf6]),
    ] },
    Family { chip: Chip::Cfl, gt: 3, topology: Topology::new(2, 3, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x3ea7]),
        ("Intel(R) Iris(R) Plus Graphics 645", &[0x3ea6]),
        ("Intel(R) Iris(R) Plus Graphics 655", &[0x3ea5, 0x3ea8]),
        ("Intel(R) UHD Graphics", &[0x3ea2]),
    ] },
    Family { chip: Chip::Bxt, gt: 1, topology: Topology::new(1, 2, 6, 6), parts: &[
        ("Intel(R) HD Graphics", &[0x1a85]),
        ("Intel(R) HD Graphics 500", &[0x5a85]),
    ] },
    Family { chip: Chip::Bxt, gt: 1, topology: Topology::new(1, 3, 6, 6), parts: &[
        ("Intel(R) HD Graphics", &[0x0a84, 0x1a84]),
        ("Intel(R) HD Graphics 505", &[0x5a84]),
    ] },
    Family { chip: Chip::Glk, gt: 1, topology: Topology::new(1, 2, 6, 6), parts: &[
        ("Intel(R) UHD Graphics 600", &[0x3185]),
    ] },
    Family { chip: Chip::Glk, gt: 1, topology: Topology::new(1, 3, 6, 6), parts: &[
        ("Intel(R) UHD Graphics 605", &[0x3184]),
    ] },
    Family { chip: Chip::Icl, gt: 1, topology: Topology::new(1, 1, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x8a71]),
    ] },
    Family { chip: Chip::Icl, gt: 1, topology: Topology::new(1, 4, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x8a5b, 0x8a5d, 0x8a70]),
        ("Intel(R) UHD Graphics", &[0x8a56, 0x8a58]),
    ] },
    Family { chip: Chip::Icl, gt: 1, topology: Topology::new(1, 6, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x8a57, 0x8a59]),
        ("Intel(R) Iris(R) Plus Graphics", &[0x8a54, 0x8a5a, 0x8a5c]),
    ] },
    Family { chip: Chip::Icl, gt: 2, topology: Topology::new(1, 8, 8, 7), parts: &[
        ("Intel(R) HD Graphics", &[0x8a50]),
        ("Intel(R) Iris(R) Plus Graphics", &[0x8a51, 0x8a52, 0x8a53]),
    ] },
    Family { chip: Chip::Ehl, gt: 1, topology: Topology::new(1, 2, 4, 7), parts: &[
        ("Intel(R) UHD Graphics", &[0x4541]),
    ] },
    Family { chip: Chip::Ehl, gt: 1, topology: Topology::new(1, 2, 8, 7), parts: &[
        ("Intel(R) UHD Graphics", &[0x4555, 0x4e55]),
    ] },
    Family { chip: Chip::Ehl, gt: 1, topology: Topology::new(1, 4, 4, 7), parts: &[
        ("Intel(R) UHD Graphics", &[0x4551, 0x4e51]),
    ] },
    Family { chip: Chip::Ehl, gt: 1, topology: Topology::new(1, 4, 5, 7), parts: &[
        ("Intel(R) UHD Graphics", &[0x4557, 0x4e57]),
    ] },
    Family { chip: Chip::Ehl, gt: 1, topology: Topology::new(1, 4, 6, 7), parts: &[
        ("Intel(R) UHD Graphics", &[0x4e61]),
    ] },
    Family { chip: Chip::Ehl, gt: 1, topology: Topology::new(1, 4, 8, 7), parts: &[
        ("Intel(R) UHD Graphics", &[0x4570, 0x4571, 0x4e71]),
    ] },
];

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn no_id_is_listed_twice() {
        let mut seen = HashSet::new();
        for model in Model::all() {
            assert!(seen.insert(model.pci_id), "{:#06x}", model.pci_id);
        }
    }

    #[test]
    fn each_default_id_is_of_its_chip() {
        for chip in Chip::iter() {
            assert_eq!(chip.default_model().chip, chip);
        }
    }

    #[test]
    fn thread_ids_cover_every_thread() {
        for Model { chip, topology, .. } in Model::all() {
            assert!(topology.thread_ids(chip) >= topology.threads(), "{chip} {topology:?}");
            assert!(
                topology.most_thread_ids(chip) >= topology.thread_ids(chip),
                "{chip} {topology:?}"
            );
        }
    }
}
