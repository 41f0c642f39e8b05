//! Commands of the GPGPU pipeline.

use super::layout::{ABSENT, address, bit, bits, dword, layout, values};

layout! {
    VfeState = "MEDIA_VFE_STATE", header Some(0x7000_0000), dwords [Gen7: 8, Gen8: 9] {
        /// See [`crate::state::ScratchSize`].
        scratch_size: u32 = [Gen7: bits(1, 0, 3)],
        stack_size: u32 = [Gen75: bits(1, 4, 7)],
        /// Relative to the general state base.
        scratch_offset: u64 = [Gen7: address(1, 10, 31), Gen8: address(1, 10, 47)],
        gpgpu_mode: bool = [Gen7: bit(2, 2), Gen8: ABSENT],
        bypass_gateway: bool = [Gen7: bit(2, 6), Gen8: bit(3, 6), Gen9: ABSENT],
        reset_gateway_timer: bool = [Gen7: bit(2, 7), Gen8: bit(3, 7), Gen11: ABSENT],
        urb_entries: u32 = [Gen7: bits(2, 8, 15), Gen8: bits(3, 8, 15)],
        max_threads_minus_one: u32 = [Gen7: bits(2, 16, 31), Gen8: bits(3, 16, 31)],
        curbe_registers: u32 = [Gen7: bits(4, 0, 15), Gen8: bits(5, 0, 15)],
        urb_entry_registers: u32 = [Gen7: bits(4, 16, 31), Gen8: bits(5, 16, 31)],
    }
}

layout! {
    CurbeLoad = "MEDIA_CURBE_LOAD", header Some(0x7001_0000), dwords [Gen7: 4] {
        bytes: u32 = [Gen7: bits(2, 0, 16)],
        /// Relative to the dynamic state base.
        offset: u32 = [Gen7: dword(3)],
    }
}

layout! {
    InterfaceDescriptorLoad = "MEDIA_INTERFACE_DESCRIPTOR_LOAD", header Some(0x7002_0000),
    dwords [Gen7: 4] {
        bytes: u32 = [Gen7: bits(2, 0, 16)],
        /// Relative to the dynamic state base.
        offset: u32 = [Gen7: dword(3)],
    }
}

layout! {
    MediaStateFlush = "MEDIA_STATE_FLUSH", header Some(0x7004_0000), dwords [Gen7: 2] {
        descriptor: u32 = [Gen7: bits(1, 0, 5)],
        watermark_required: bool = [Gen7: bit(1, 6), Gen11: ABSENT],
        flush_to_go: bool = [Gen75: bit(1, 7)],
    }
}

values! {
    Simd { Simd8 = 0, Simd16 = 1, Simd32 = 2 }
}

impl Simd {
    pub const fn lanes(self) -> u32 {
        8 << self as u32
    }

    pub fn with_lanes(lanes: u32) -> Option<Self> {
        [Self::Simd8, Self::Simd16, Self::Simd32].into_iter().find(|simd| simd.lanes() == lanes)
    }
}

layout! {
    /// Runs the groups from the `start` ids up to the `end` ids. When a counter reaches its end it
    /// rolls over to its start, but on Gen7 to 0.
    Walker = "GPGPU_WALKER", header Some(0x7105_0000), dwords [Gen7: 11, Gen8: 15] {
        /// The walker runs only if the result of [`super::Predicate`] is true.
        predicated: bool = [Gen7: bit(0, 8)],
        /// The `end` ids come from the dispatch-size registers.
        indirect_parameters: bool = [Gen7: bit(0, 10)],
        descriptor: u32 = [Gen7: bits(1, 0, 4), Gen75: bits(1, 0, 5)],
        /// If not 0, threads take their constants from here instead of from the CURBE.
        indirect_bytes: u32 = [Gen8: bits(2, 0, 16)],
        /// Relative to the indirect object base.
        indirect_offset: u32 = [Gen8: address(3, 6, 31)],
        thread_width_minus_one: u32 = [Gen7: bits(2, 0, 5), Gen8: bits(4, 0, 5)],
        thread_height_minus_one: u32 = [Gen7: bits(2, 8, 13), Gen8: bits(4, 8, 13)],
        thread_depth_minus_one: u32 = [Gen7: bits(2, 16, 21), Gen8: bits(4, 16, 21)],
        simd: Simd = [Gen7: bits(2, 30, 31), Gen8: bits(4, 30, 31)],
        start_x: u32 = [Gen7: dword(3), Gen8: dword(5)],
        end_x: u32 = [Gen7: dword(4), Gen8: dword(7)],
        start_y: u32 = [Gen7: dword(5), Gen8: dword(8)],
        end_y: u32 = [Gen7: dword(6), Gen8: dword(10)],
        start_z: u32 = [Gen7: dword(7), Gen8: dword(11)],
        end_z: u32 = [Gen7: dword(8), Gen8: dword(12)],
        /// The lanes of the last thread in each row of a group.
        right_mask: u32 = [Gen7: dword(9), Gen8: dword(13)],
        /// The lanes of the threads in a group's last row: all of them if it has one row.
        bottom_mask: u32 = [Gen7: dword(10), Gen8: dword(14)],
    }
}
