//! The faults and quirks that compute work must steer round, each with its chips and its source.
//!
//! "WA" is the workarounds volume of a chip's PRM. IGC is Intel's compiler, and NEO its runtime.
//!
//! These cost so little that every chip gets them, in `batch/commands.rs` and libocl's `image.cl`:
//! - a render-target flush before the pipeline or the bases change (SKL WA 0290);
//! - MEDIA_STATE_FLUSH after each walker (0243), and a stall before MEDIA_VFE_STATE (0794);
//! - a limit on the layer that is sampled (BYT PRM volume 2d, RENDER_SURFACE_STATE);
//! - a negative coordinate is moved to -1 before an unfiltered read with a border, as IGC does.
//!
//! Two are left out, because the batches of Mesa and of Intel's driver lack them too: a second
//! MEDIA_STATE_FLUSH (SKL WA 0240), and BDW WA's WaSendDummyVFEafterPipelineSelect.
//!
//! The rules for an instruction's operands are in [`crate::isa::validate`].

use super::Chip::{self, *};

macro_rules! workarounds {
    ($($(#[$doc:meta])+ $name:ident: $($chip:ident)|+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Workaround {
            $($(#[$doc])+ $name,)+
        }

        impl Chip {
            pub const fn needs(self, workaround: Workaround) -> bool {
                match workaround {
                    $(Workaround::$name => matches!(self, $($chip)|+),)+
                }
            }
        }
    };
}

workarounds! {
    // Batches.

    /// A stall that flushes and writes nothing must also stall at the pixel scoreboard. BDW WA,
    /// WaFlushOpOnCSStall; Mesa's `crocus_state.c`. As every PIPE_CONTROL of ours stalls, so does
    /// every fourth, which Ivy Bridge needs.
    StallAtScoreboard: Ivb | Byt | Hsw | Bdw | Chv;
    /// A post-sync operation needs a stall of its own before it. SKL WA 0673.
    StallBeforePostSync: Skl | Kbl | Cfl | Bxt | Glk;
    /// A flush has reached memory only once its post-sync write can be read back into a register.
    /// Mesa's `crocus_emit_end_of_pipe_sync`.
    ReadBackAfterFlush: Hsw;
    /// Typed writes go through the render cache, which must then be flushed. Mesa's
    /// `crocus_memory_barrier`; Beignet's `intel_gpgpu_pipe_control_gen7`.
    FlushRenderCache: Ivb | Byt;
    /// The colour-calculator state must be invalid when GPGPU is selected. SKL WA 0642; Mesa's
    /// `emit_pipeline_select`.
    ClearColourState: Bdw | Chv | Skl | Kbl | Cfl | Bxt | Glk;
    /// Barriers can hang unless a register says which pipeline uses them. Mesa's
    /// `init_glk_barrier_mode`.
    SelectBarrierMode: Glk;
    /// Atomics in L3 are off unless a batch turns them on, and crash the machine if L3 then has no
    /// ways for data. Mesa's `emit_l3_config`, in hasvk.
    EnableL3Atomics: Hsw;
    /// The front end counts eight threads to an execution unit that has seven. Mesa's
    /// `init_max_scratch_ids`; NEO's `getMaxThreadsForVfe`.
    CountEightThreads: Icl | Ehl;
    /// The border colour is refused unless dynamic state has an upper bound. Mesa's
    /// `crocus_update_surface_base_address`.
    BoundDynamicState: Ivb | Byt | Hsw;

    // Memory.

    /// The command streamer may not snoop, so commands are flushed from the CPU's caches. BYT and CHV
    /// PRM volume 3, batch buffers; Mesa's `anv_batch_chain.c`, in hasvk.
    FlushCommands: Byt | Chv | Bxt | Glk;
    /// An untyped message to a surface that is not RAW hangs, so a null buffer gets a real one.
    /// Mesa's `elk_nir_lower_storage_image.c`.
    AvoidNullSurface: Ivb | Byt;
    /// The border's alpha leaks into three formats that have none, unless alpha is selected as one.
    /// BDW and CHV WA, the sampler's border colour.
    SelectOpaqueAlpha: Bdw | Chv;
    /// The border of a pair of floats has a wrong blue, unless blue is selected as a constant. ICL WA
    /// 220818474; Intel's driver selects zero.
    SelectZeroBlue: Icl | Ehl;

    // Code.

    /// A kernel copies its group's place in local memory from r0.0 to sr0.1. Mesa's `elk_fs.cpp`,
    /// `run_cs`; Beignet's `gen75_context.cpp`.
    CopyLocalOffset: Hsw;
    /// Local memory needs a fence of its own. Mesa's `brw_fs_nir.cpp`. Elsewhere its accesses stay in
    /// order, and neither IGC nor Beignet sends one.
    FenceLocalMemory: Icl | Ehl;
    /// n0 is cleared before a barrier. IGC's `SWWA.cpp` and its table for each chip,
    /// WaResetN0BeforeGatewayMessage.
    ResetNotification: Skl | Kbl | Cfl | Bxt | Glk;
    /// A flag that is still unread when its thread ends can hang the GPU. SKL WA 0262; the remedy is
    /// that of IGC's `SWWA.cpp`.
    ReadFlagBeforeEnd: Bdw | Chv | Skl | Kbl | Cfl | Bxt | Glk;
    /// Pre-emption can hang at a `call` unless a plain instruction that switches threads follows.
    /// BDW WA and SKL WA 0242, WaThreadSwitchAfterCall.
    SwitchAfterCall: Bdw | Chv | Skl | Kbl | Cfl | Bxt | Glk;
    /// A write to two registers may not follow `fdiv` or `pow`. IGC's `hasFdivPowWA`.
    PauseAfterDivision: Bdw | Chv | Skl | Kbl | Cfl | Bxt | Glk;
    /// `cmp` takes at most eight dwords. IVB PRM volume 4 part 3, 6.17.
    NarrowCompare: Ivb | Byt;
    /// A `cmp` that only sets the flag must switch threads. The same section.
    SwitchAfterCompare: Ivb | Byt | Hsw;
    /// `math` may ignore its sources' modifiers. IVB PRM volume 4 part 3, 6.41, and IGA's
    /// `ModelGen7p5.hpp` give it none, though Mesa uses them.
    PlainMathSources: Ivb | Byt | Hsw;
    /// `mach` on channels 8 to 15 would use an accumulator that does not exist. Mesa's `elk_fs.cpp`,
    /// `lower_mulh_inst`.
    OneAccumulator: Ivb | Byt;
    /// Division may multiply by the reciprocal, which is flushed for a divisor over 2^126. IVB PRM
    /// volume 4 part 3, 2.3.1.2.
    ScaleLargeDivisor: Ivb | Byt | Hsw;
    /// Division by a denormal may give zero. BDW and CHV WA, on `fdiv`.
    ScaleDenormalDivisor: Bdw | Chv;
    /// A minimum or maximum with a signalling NaN is NaN, not the other operand. IGC's
    /// `WorkaroundAnalysisPass.cpp`.
    QuietBeforeExtreme: Bdw | Chv;
    /// A double may become a single by truncation, whatever the rounding mode. IVB PRM volume 4
    /// part 3, 2.4.5; no source says otherwise of Haswell.
    RoundDoublesInSoftware: Ivb | Byt | Hsw;
}
