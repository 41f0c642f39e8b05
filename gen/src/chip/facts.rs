//! What differs from chip to chip.

use super::Chip;
use crate::state::mocs;

/// Whether the GPU has page tables of its own for each context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    /// One space, shared with other processes and the display, in which the kernel moves objects.
    Aliasing,
    Full,
}

/// What all parts of a chip have in common. Sources: Mesa's `intel_device_info.c`, and i915's
/// `i915_pci.c`, `intel_ggtt.c` and `gen8_ppgtt.c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub code_name: &'static str,
    /// A common part, which stands for the chip when no PCI id is given.
    pub default_pci_id: u16,
    pub address_space: AddressSpace,
    pub address_bits: u32,
    /// The GPU shares the CPU's last-level cache, so new objects are coherent.
    pub has_llc: bool,
    pub has_read_only_userptr: bool,
    pub has_fp64: bool,
    pub has_int64: bool,
    pub has_fp16: bool,
    /// A64 atomics on qwords, where Intel's driver uses them (`ftrSupportsInteger64BitAtomics`).
    pub has_wide_atomics: bool,
    /// One instruction multiplies two dwords, with no special rules for its regions.
    pub has_dword_multiply: bool,
    /// 64-bit operands and dword multiplies need regions that line up on qwords.
    pub has_qword_region_rules: bool,
    pub has_single_denormals: bool,
    /// Whether a source shows that `mad` rounds once: Intel's driver says so from Gen8.
    pub has_fused_mad: bool,
    /// `invm`, `rsqtm` and `madm`, for correctly rounded quotients and roots (IGC's `hasMadm`).
    pub has_exact_macros: bool,
    /// Control flow need not be properly nested.
    pub has_goto: bool,
    pub has_split_send: bool,
    /// A work-group's threads can share one copy of their constants.
    pub has_cross_thread_data: bool,
    /// The FFTID, in r0.5 (IVB PRM volume 2 part 2, 1.7.1.5; IGC's `expandPredefinedVars`).
    pub thread_id_mask: u32,
    /// The barrier's id, in r0.2 (Mesa's `emit_barrier`).
    pub barrier_id_mask: u32,
    /// The policy that caches memory in L3 and leaves it coherent with the CPU between batches.
    pub mocs: u32,
    /// The one that caches in L3, and leaves the LLC to the exporter's page tables.
    pub imported_mocs: u32,
    /// Whether tiles may be [swizzled](crate::image::Tiling::swizzle_bits).
    pub may_swizzle: bool,
    /// Mesa's driver is crocus, not iris (`crocus_pci_ids.h`).
    pub has_crocus: bool,
    /// What Gen7's L3 needs beside its partition (Mesa's `emit_l3_config`, in hasvk).
    pub l3_credits: Option<u32>,
    /// The usual rate. Gen9 and later derive theirs from a crystal, so a driver asks the kernel.
    pub timestamp_hz: u32,
    /// The first PCI revision on which a batch may ask for pre-emption between work-groups, if i915
    /// leaves that to it. Gen9 otherwise yields only between commands (`intel_workarounds.c`).
    pub group_preemption_from: Option<u32>,
}

const IVB: Facts = Facts {
    code_name: "Ivy Bridge",
    default_pci_id: 0x0166,
    address_space: AddressSpace::Aliasing,
    address_bits: 31,
    has_llc: true,
    has_read_only_userptr: false,
    has_fp64: true,
    has_int64: false,
    has_fp16: false,
    has_wide_atomics: false,
    has_dword_multiply: false,
    has_qword_region_rules: false,
    has_single_denormals: false,
    has_fused_mad: false,
    has_exact_macros: false,
    has_goto: false,
    has_split_send: false,
    has_cross_thread_data: false,
    thread_id_mask: 0xff,
    barrier_id_mask: 0x0f00_0000,
    mocs: mocs::GEN7_CACHED,
    imported_mocs: mocs::GEN7_CACHED,
    may_swizzle: true,
    has_crocus: true,
    l3_credits: Some(0x0073_0000),
    timestamp_hz: 12_500_000,
    group_preemption_from: None,
};
const BYT: Facts = Facts {
    code_name: "Bay Trail",
    default_pci_id: 0x0f31,
    has_llc: false,
    has_read_only_userptr: true,
    may_swizzle: false,
    l3_credits: Some(0x00d3_0000),
    ..IVB
};
const HSW: Facts = Facts {
    code_name: "Haswell",
    default_pci_id: 0x0412,
    has_cross_thread_data: true,
    thread_id_mask: 0x1ff,
    l3_credits: Some(0x0061_0000),
    ..IVB
};
const BDW: Facts = Facts {
    code_name: "Broadwell",
    default_pci_id: 0x1616,
    address_space: AddressSpace::Full,
    address_bits: 48,
    has_read_only_userptr: true,
    has_int64: true,
    has_fp16: true,
    has_wide_atomics: true,
    has_dword_multiply: true,
    has_single_denormals: true,
    has_fused_mad: true,
    has_exact_macros: true,
    has_goto: true,
    mocs: mocs::GEN8_CACHED,
    imported_mocs: mocs::GEN8_FOLLOW_PAGE_TABLE,
    may_swizzle: false,
    has_crocus: false,
    l3_credits: None,
    ..HSW
};
const CHV: Facts = Facts {
    code_name: "Cherry View",
    default_pci_id: 0x22b0,
    address_bits: 32,
    has_wide_atomics: false,
    has_llc: false,
    has_dword_multiply: false,
    has_qword_region_rules: true,
    has_crocus: true,
    ..BDW
};
const SKL: Facts = Facts {
    code_name: "Skylake",
    default_pci_id: 0x1912,
    has_split_send: true,
    barrier_id_mask: 0x8f00_0000,
    mocs: mocs::GEN9_CACHED,
    imported_mocs: mocs::GEN9_FOLLOW_PAGE_TABLE,
    timestamp_hz: 12_000_000,
    // `waDisablePerCtxtPreemptionGranularityControl`, in Intel's `hw_info_skl.cpp`.
    group_preemption_from: Some(4),
    ..BDW
};
const KBL: Facts = Facts {
    code_name: "Kaby Lake",
    default_pci_id: 0x5917,
    // A pre-empted walker can hang: on early steppings unless the kernel patches the context, and on
    // all after loads of constants and descriptors in a row (KBL PRM volume 16, 0566 and 0699).
    group_preemption_from: None,
    ..SKL
};
const CFL: Facts = Facts { code_name: "Coffee Lake", default_pci_id: 0x3e92, ..KBL };
const BXT: Facts = Facts {
    code_name: "Broxton",
    default_pci_id: 0x5a85,
    has_wide_atomics: false,
    has_llc: false,
    has_dword_multiply: false,
    has_qword_region_rules: true,
    // The cached policy does not snoop here (`i915_drm.h`, `i915_mocs_table_index`).
    mocs: mocs::GEN9_FOLLOW_PAGE_TABLE,
    timestamp_hz: 19_200_000,
    group_preemption_from: Some(0),
    ..SKL
};
const GLK: Facts = Facts { code_name: "Gemini Lake", default_pci_id: 0x3184, ..BXT };
const ICL: Facts = Facts {
    code_name: "Ice Lake",
    default_pci_id: 0x8a52,
    has_read_only_userptr: false,
    has_fp64: false,
    has_int64: false,
    has_dword_multiply: false,
    has_exact_macros: false,
    thread_id_mask: 0x3ff,
    barrier_id_mask: 0x7f00_0000,
    group_preemption_from: None,
    ..SKL
};
const EHL: Facts = Facts {
    code_name: "Elkhart Lake",
    default_pci_id: 0x4571,
    address_bits: 36,
    has_wide_atomics: false,
    ..ICL
};

impl Chip {
    /// Whether a buffer can lie at its address in the process.
    pub const fn can_share_addresses(self) -> bool {
        self.facts().address_bits >= 48
    }

    /// Whether a kernel can follow the pointers that another has captured in a block.
    pub const fn can_enqueue(self) -> bool {
        matches!(self.facts().address_space, AddressSpace::Full)
    }

    pub const fn facts(self) -> &'static Facts {
        match self {
            Self::Ivb => &IVB,
            Self::Byt => &BYT,
            Self::Hsw => &HSW,
            Self::Bdw => &BDW,
            Self::Chv => &CHV,
            Self::Skl => &SKL,
            Self::Kbl => &KBL,
            Self::Cfl => &CFL,
            Self::Bxt => &BXT,
            Self::Glk => &GLK,
            Self::Icl => &ICL,
            Self::Ehl => &EHL,
        }
    }
}
