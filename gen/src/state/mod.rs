//! State that commands point to. The source of every layout is Mesa's `src/intel/genxml`.

mod sampler;
mod size;
mod surface;

pub use sampler::*;
pub use size::{LocalSize, ScratchSize};
pub use surface::*;

use crate::command::layout::{ABSENT, address, bit, bits, layout, values};

/// Cache policies, as `_mocs` fields hold them. Sources: Mesa's `isl.c`, and i915's `intel_mocs.c`,
/// which defines those from Gen9 on.
pub mod mocs {
    pub const GEN7_CACHED: u32 = 1;
    pub const GEN8_CACHED: u32 = 0x78;
    pub const GEN8_FOLLOW_PAGE_TABLE: u32 = 0x18;
    pub const GEN9_UNCACHED: u32 = 0;
    pub const GEN9_FOLLOW_PAGE_TABLE: u32 = 1 << 1;
    pub const GEN9_CACHED: u32 = 2 << 1;
}

values! {
    Rounding { NearestEven = 0, Up = 1, Down = 2, Zero = 3 }
}

layout! {
    /// A kernel, and what each of its work-groups needs.
    InterfaceDescriptor = "INTERFACE_DESCRIPTOR_DATA", header None, dwords [Gen7: 8] {
        /// Relative to the instruction base.
        kernel_offset: u64 = [Gen7: address(0, 6, 31), Gen8: address(0, 6, 47)],
        alternate_float_mode: bool = [Gen7: bit(1, 16), Gen8: bit(2, 16)],
        high_priority: bool = [Gen7: bit(1, 17), Gen8: bit(2, 17)],
        single_program_flow: bool = [Gen7: bit(1, 18), Gen8: bit(2, 18)],
        /// The kernel sets the denormal mode in cr0; otherwise single-precision denormals flush.
        kernel_sets_denormals: bool = [Gen8: bit(2, 19)],
        preemption_disabled: bool = [Gen11: bit(2, 20)],
        /// How many samplers to prefetch, in fours. Not a bound.
        sampler_prefetch: u32 = [Gen7: bits(2, 2, 4), Gen8: bits(3, 2, 4)],
        /// Relative to the dynamic state base.
        sampler_offset: u32 = [Gen7: address(2, 5, 31), Gen8: address(3, 5, 31)],
        /// How many entries to prefetch. Not a bound.
        binding_table_prefetch: u32 = [Gen7: bits(3, 0, 4), Gen8: bits(4, 0, 4)],
        /// Relative to the surface state base, as is each entry: a dword that locates a [`SurfaceState`].
        binding_table_offset: u32 = [Gen7: address(3, 5, 15), Gen8: address(4, 5, 15)],
        curbe_offset_registers: u32 = [Gen7: bits(4, 0, 15), Gen75: ABSENT, Gen8: bits(5, 0, 15)],
        per_thread_registers: u32 = [Gen7: bits(4, 16, 31), Gen8: bits(5, 16, 31)],
        group_threads: u32 = [Gen7: bits(5, 0, 7), Gen8: bits(6, 0, 9)],
        /// See [`LocalSize`].
        local_size: u32 = [Gen7: bits(5, 16, 20), Gen8: bits(6, 16, 20)],
        barrier: bool = [Gen7: bit(5, 21), Gen8: bit(6, 21)],
        rounding: Rounding = [Gen7: bits(5, 22, 23), Gen8: bits(6, 22, 23)],
        cross_thread_registers: u32 = [Gen75: bits(6, 0, 7), Gen8: bits(7, 0, 7)],
    }
}

layout! {
    /// How the L3 cache is divided. Before Gen11, local memory is carved out of it.
    L3Control = "L3CNTLREG", header None, dwords [Gen7: 1] {
        local_memory: bool = [Gen7: bit(0, 0), Gen11: ABSENT],
        urb_ways: u32 = [Gen7: bits(0, 1, 6), Gen8: bits(0, 1, 7)],
        urb_low_bandwidth: bool = [Gen7: bit(0, 7), Gen8: ABSENT],
        /// Not in Mesa's description, but both Intel's driver and Beignet set it.
        bit_8: bool = [Gen8: bit(0, 8)],
        error_detection: bool = [Gen8: bit(0, 9)],
        full_ways: bool = [Gen11: bit(0, 10)],
        read_only_ways: u32 = [Gen7: bits(0, 14, 19), Gen8: bits(0, 11, 17)],
        read_only_low_bandwidth: bool = [Gen7: bit(0, 20), Gen8: ABSENT],
        data_ways: u32 = [Gen7: bits(0, 21, 26), Gen8: bits(0, 18, 24)],
        data_low_bandwidth: bool = [Gen7: bit(0, 27), Gen8: ABSENT],
        shared_ways: u32 = [Gen7: bits(0, 8, 13), Gen75: ABSENT, Gen8: bits(0, 25, 31)],
    }
}
