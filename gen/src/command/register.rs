//! Offsets of the render engine's registers that batches use. Source: i915's `intel_gt_regs.h`
//! and `intel_engine_regs.h`.

/// 64 bits, of which 36 count.
pub const TIMESTAMP: u32 = 0x2358;
/// Counts only while the context runs.
pub const CONTEXT_TIMESTAMP: u32 = 0x23a8;
/// The group counts of an indirect walker: X, Y and Z.
pub const DISPATCH_SIZE: [u32; 3] = [0x2500, 0x2504, 0x2508];
/// Sixteen 64-bit general registers, from Haswell on.
pub const GENERAL: std::ops::Range<u32> = 0x2600..0x2680;
/// What [`super::Predicate`] compares: two 64-bit registers.
pub const PREDICATE_SOURCES: [u32; 2] = [0x2400, 0x2408];
/// Their difference, in 64 bits.
pub const PREDICATE_DATA: u32 = 0x2410;
pub const PREDICATE_RESULT: u32 = 0x2418;
/// The parameters of an indirect draw.
pub const DRAW_PARAMETERS: std::ops::Range<u32> = 0x2430..0x2444;
/// One of them, which a batch that never draws may use as it likes.
pub const FIRST_INSTANCE: u32 = 0x243c;
/// Holds [`crate::state::L3Control`], from Gen8 on.
pub const L3_CONTROL: u32 = 0x7034;
/// Holds it on Gen7, where the two registers below complete the L3 set-up.
pub const GEN7_L3_CONTROL: u32 = 0xb020;
pub const GEN7_L3_READ_ONLY_WAYS: u32 = 0xb024;
pub const GEN7_L3_CREDITS: u32 = 0xb010;
/// Each has a bit that keeps atomics out of Haswell's L3 cache.
pub const HSW_SCRATCH1: u32 = 0xb038;
pub const HSW_ROW_CHICKEN3: u32 = 0xe49c;
/// From Gen9, bits 2 and 1 say where a walker may be pre-empted: 1 is between work-groups.
pub const CS_CHICKEN1: u32 = 0x2580;
pub const INSTPM: u32 = 0x20c0;
/// On Gen11, bit 10 makes binding table pointers count in units of 256 bytes instead of 32.
pub const GT_MODE: u32 = 0x7008;
/// On Gemini Lake, bit 7 gives the barriers to the 3D pipeline.
pub const GLK_BARRIER_MODE: u32 = 0x731c;
