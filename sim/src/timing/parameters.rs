//! The model's constants, in cycles of the GPU's clock. Their sources are:
//!
//! - "Mesa": the timings in `brw_ir_performance.cpp` and `elk_ir_performance.cpp`, which call some
//!   of their own figures guesses;
//! - "Mesa's scheduler": the measurements in `elk_schedule_instructions.cpp`;
//! - "IGC": `visa/LocalScheduler/LatencyTable.h`;
//! - "the tables": the attribute table in each PRM's Configurations volume.

use cruller_gen::chip::{Chip, Generation, Model};
pub use cruller_gen::simulator::MHZ;
use cruller_gen::simulator::bus_bytes_a_cycle;

const KIB: u64 = 1024;
pub const LINE_BYTES: u64 = 64;

/// A pipe has four lanes, so it takes a register's worth in two cycles (the tables; Mesa).
pub const PASS: u16 = 2;
/// Mesa: how much sooner the accumulator is ready than a register, and how much longer a 64-bit
/// result or a product of two dwords takes.
pub const ACCUMULATOR_LEAD: u16 = 4;
pub const WIDE_LATENCY: u16 = 4;
/// Mesa, for eight channels: the pipe's cycles, and its guess at the latency.
pub const INTEGER_DIVISION: (u16, u16) = (26, 28);
/// Mesa: `pow` takes twice the pipe's cycles and this much longer. IGC groups `fdiv` with it.
pub const POWER_LATENCY: u16 = 8;
/// Mesa's guess: the stall after a write to the control register.
pub const CONTROL_STALL: u16 = 20;
/// Mesa's guess: how long a message's payload stays in use once its turn has come.
pub const PAYLOAD_READ: u64 = 10;
/// Mesa's guess: from the last thread's arrival at a barrier until all go on.
pub const BARRIER_LATENCY: u64 = 90;
/// From a thread's dispatch to its first instruction. Borrowed from IGC's latency of a message to
/// the spawner.
pub const SPAWN_LATENCY: u64 = 50;

/// The tables: what a subslice has.
pub const LOCAL_MEMORY_BYTES: u32 = 64 * KIB as u32;
pub const INSTRUCTION_CACHE_LINES: u64 = 48 * KIB / LINE_BYTES;
pub const TEXELS_PER_CYCLE: u16 = 4;
/// BXT PRM volume 6, "SLM Bank Hardware Implementation": each serves a dword in a cycle.
pub const LOCAL_BANKS: usize = 16;

/// A read with the caches hot, and cold. Borrowed from Mesa's scheduler, which timed constant loads
/// on Gen7.
const L3_LATENCY: u64 = 140;
const MEMORY_LATENCY: u64 = 460;
/// Assumed: halfway between those.
const LLC_LATENCY: u64 = 300;
/// How much longer an L3 hit takes through the sampler than through the data port. Borrowed from
/// IGC's figures for Gen12.
pub const SAMPLER_LATENCY: u64 = 214 - 146;
/// The tables give about 2 MiB for each CPU core. Two cores are assumed.
const LLC_BYTES: u64 = 4096 * KIB;

/// What the second pipe takes, besides math and 64-bit types.
#[derive(Clone, Copy, PartialEq)]
pub enum SecondPipe {
    /// IVB PRM volume 4 part 3, "CoIssue/Dual Issue". Assumed for Haswell too.
    PlainSingles,
    Anything,
    /// AnandTech, "The Intel Xe-LP GPU Architecture Deep Dive", on Gen11's execution unit.
    Floats,
}

/// When a three-source instruction needs another cycle to read each register's worth.
#[derive(Clone, Copy, PartialEq)]
pub enum Conflict {
    /// The last two sources are in one bank (Mesa, `elk_fs_bank_conflicts.cpp`).
    LastTwo,
    /// The same, unless a register is named twice (Mesa, `brw_fs_bank_conflicts.cpp`).
    LastTwoOfThreeRegisters,
    /// All three are in one bank (IGC, `G4_BB::emitBankConflict`).
    AllThree,
}

#[derive(Clone, Copy)]
pub struct Parameters {
    /// Mesa: from issue until an integer result can be used, and a float one.
    pub integer_latency: u16,
    pub float_latency: u16,
    /// Mesa: how much longer a flag takes.
    pub flag_delay: u16,
    /// Mesa and the tables: a math instruction's cycles for each register, and its latency.
    pub math_pass: u16,
    pub math_latency: u16,
    /// Mesa: how long a branch holds its thread.
    pub branch: u16,
    /// The tables: the pipe's cycles for each register of a 64-bit type.
    pub wide_pass: u16,
    pub second_pipe: SecondPipe,
    pub conflict: Conflict,

    /// In a subslice: as many as the barrier id can name.
    pub barriers: u32,
    /// The tables. Each port moves a line in a cycle.
    pub data_ports: u32,
    /// The tables: before Gen11, local memory is part of the L3 cache, behind the data port.
    pub has_local_port: bool,
    /// That of the L3 cache, or with a port of its own IGC's figure for the next generation.
    pub local_latency: u64,
    /// The tables' "D$ Size"; for Gen7, the half of the cache that the URB cannot take.
    pub l3_lines: u64,
    pub llc_lines: u64,
    pub l3_latency: u64,
    pub llc_latency: u64,
    pub memory_latency: u64,
    /// Bytes in a cycle.
    pub bandwidth: f64,
}

impl Parameters {
    /// The latencies of global memory are scaled to `latency_percent`.
    pub fn new(model: &Model, latency_percent: u16) -> Self {
        use Generation::*;
        let (generation, topology) = (model.chip.generation(), model.topology);
        let (integer_latency, float_latency, flag_delay, math_pass, math_latency, branch) =
            match generation {
                Gen7 => (12, 14, 6, 2, 14, 2),
                Gen75 => (10, 12, 6, 2, 12, 6),
                Gen8 | Gen9 => (8, 8, 4, 4, 16, 8),
                Gen11 => (10, 10, 4, 4, 16, 8),
            };
        let (second_pipe, conflict) = match generation {
            Gen7 | Gen75 => (SecondPipe::PlainSingles, Conflict::LastTwo),
            Gen8 => (SecondPipe::Anything, Conflict::LastTwo),
            Gen9 => (SecondPipe::Anything, Conflict::LastTwoOfThreeRegisters),
            Gen11 => (SecondPipe::Floats, Conflict::AllThree),
        };
        let subslices = topology.subslices();
        let (data_ports, l3_kib) = match model.chip {
            Chip::Byt => (1, 96),
            Chip::Ivb | Chip::Hsw => (subslices, 128 * subslices),
            Chip::Chv | Chip::Bxt | Chip::Glk => (2, 256),
            Chip::Icl | Chip::Ehl => (subslices.div_ceil(2), 192 * subslices.max(6)),
            _ if subslices < 3 => (subslices, 256),
            _ => (subslices, 512 * topology.slices),
        };
        let has_llc = model.chip.facts().has_llc;
        let scaled = |cycles: u64| cycles * u64::from(latency_percent) / 100;
        Self {
            integer_latency,
            float_latency,
            flag_delay,
            math_pass,
            math_latency,
            branch,
            wide_pass: if has_llc { PASS } else { 2 * PASS },
            second_pipe,
            conflict,
            barriers: if generation >= Gen9 { 32 } else { 16 },
            data_ports,
            has_local_port: generation >= Gen11,
            local_latency: if generation >= Gen11 { 28 } else { L3_LATENCY },
            l3_lines: u64::from(l3_kib) * KIB / LINE_BYTES,
            llc_lines: if has_llc { LLC_BYTES / LINE_BYTES } else { 0 },
            l3_latency: scaled(L3_LATENCY),
            llc_latency: scaled(LLC_LATENCY),
            memory_latency: scaled(MEMORY_LATENCY),
            bandwidth: bus_bytes_a_cycle(model.chip),
        }
    }
}
