//! The cycle model's peaks under Intel's driver, against clpeak's published results on hardware.

use std::fmt::Debug;
use std::fs;

use bytemuck::Pod;
use cruller_utests::cl::{Gpu, Queue, Range};
use cruller_utests::{check, inputs};
use half::f16;
use opencl_sys::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, CL_QUEUE_PROFILING_ENABLE};
use serde::{Deserialize, Serialize};

use crate::cost::{Cost, STATS_FILE};
use crate::{Result, child, verdict};

const SOURCE: &str = include_str!("../kernels/peaks.cl");
pub const GROUP_ITEMS: usize = 256;
/// Multiply-adds for each work-item, and enough work-items to fill the chip several times.
const STEPS: usize = 2048;
const CHAIN_ITEMS: usize = 84 * GROUP_ITEMS;
/// Floats for each work-item to read, and enough work-items to overflow every cache.
const READS: usize = 16;
const STREAM_ITEMS: usize = 1024 * GROUP_ITEMS;

const SIMULATED_MHZ: f64 = 1150.0;
const TOLERANCE: f64 = 0.1;

/// From `results/` in clpeak's repository: the measure, the GPU's clock in MHz, and its figure for
/// the scalar type. The GPU is a UHD 620, but for fp16 it is part 0x9bc4, which has as many EUs.
const PUBLISHED: [(&str, f64, f64); 5] = [
    ("fp32 GFLOPS", 1150.0, 436.5),
    ("fp64 GFLOPS", 1150.0, 109.5),
    ("fp16 GFLOPS", 1200.0, 882.7),
    ("int32 GIOPS", 1150.0, 145.8),
    ("memory GB/s", 1150.0, 27.1),
];

#[derive(Serialize, Deserialize)]
pub struct Peak {
    /// Operations or bytes.
    pub work: usize,
    /// By the launch's profiling times.
    nanoseconds: u64,
    /// From `--stats`, if it is on.
    pub cycles: Option<u64>,
}

/// Runs a kernel of `items` work-items, each of which does `work`, and checks its results.
fn peak<T: Pod + Debug>(
    gpu: &Gpu,
    (name, items, work): (&str, usize, usize),
    input: &[T],
    want: impl Fn(usize) -> T,
    agree: impl Fn(&T, &T) -> bool,
) -> Result<Peak> {
    // clpeak gives the same option. Without it Intel's compiler does not fuse halves.
    let options = format!("-cl-mad-enable -DSTEPS={STEPS} -DREADS={READS}");
    let kernel = gpu.kernel_with(SOURCE, &options, name)?;
    let (output, input) = (gpu.output::<T>(items)?, gpu.input(input)?);
    kernel.set_all(&[&output, &input])?;
    let queue = Queue::new(gpu, CL_QUEUE_PROFILING_ENABLE)?;
    let walkers = || fs::read_to_string(STATS_FILE).unwrap_or_default();
    let earlier = walkers().len();
    let event = queue.launch(&kernel, Range::new([items]).local([GROUP_ITEMS]), &[])?;
    event.wait()?;
    let (stats, mut cost) = (walkers(), Cost::default());
    let cycles = cost.add_walkers(&stats[earlier..]).ok().map(|()| cost.cycles);
    let want: Vec<_> = (0..items).map(want).collect();
    check::matching(name, &gpu.read(&output)?, &want, agree)?;
    Ok(Peak {
        work: items * work,
        nanoseconds: event.time(CL_PROFILING_COMMAND_END)?
            - event.time(CL_PROFILING_COMMAND_START)?,
        cycles,
    })
}

fn chain<T: Pod + Debug>(
    gpu: &Gpu,
    (name, items): (&str, usize),
    convert: impl Fn(f64) -> T,
    step: impl Fn(T, T) -> T,
    agree: impl Fn(&T, &T) -> bool,
) -> Result<Peak> {
    // From here a chain of floats creeps toward zero.
    let start: Vec<_> =
        inputs::random_in(1, GROUP_ITEMS, -0.5..-0.25).into_iter().map(convert).collect();
    let end = |&y: &T| (0..STEPS).fold((start[0], y), |(x, y), _| (y, step(y, x))).1;
    let ends: Vec<_> = start.iter().map(end).collect();
    peak(gpu, (name, items, 2 * STEPS), &start, |item| ends[item % GROUP_ITEMS], agree)
}

/// `tolerance` is relative to the result of fused multiply-adds.
pub fn float_chain(gpu: &Gpu, items: usize, tolerance: f32) -> Result<Peak> {
    let agree = |got: &f32, want: &f32| (got - want).abs() <= tolerance * want.abs();
    chain(gpu, ("chain_float", items), |x| x as f32, |a, b| a.mul_add(b, a), agree)
}

/// For normal numbers. `f16::from_f64` alone may round twice.
fn to_half(value: f64) -> u16 {
    let unit = (value.abs().log2().floor() - f64::from(f16::MANTISSA_DIGITS - 1)).exp2();
    f16::from_f64((value / unit).round_ties_even() * unit).to_bits()
}

/// In the order of [`PUBLISHED`].
pub fn measure() -> Result<[Peak; 5]> {
    let gpu = &Gpu::open()?;
    let half_step = |a, b| {
        let [a, b] = [a, b].map(|bits| f16::from_bits(bits).to_f64());
        to_half(a.mul_add(b, a))
    };
    let stream: Vec<_> = (0..STREAM_ITEMS * READS).map(|index| (index % 1021) as f32).collect();
    let sum = |item: usize| {
        let first = item / GROUP_ITEMS * GROUP_ITEMS * READS + item % GROUP_ITEMS;
        stream[first..].iter().step_by(GROUP_ITEMS).take(READS).sum()
    };
    Ok([
        float_chain(gpu, CHAIN_ITEMS, 0.0)?,
        chain(gpu, ("chain_double", CHAIN_ITEMS), |x| x, |a, b| a.mul_add(b, a), f64::eq)?,
        chain(gpu, ("chain_half", CHAIN_ITEMS), to_half, half_step, u16::eq)?,
        chain(
            gpu,
            ("chain_uint", CHAIN_ITEMS),
            |x| x.to_bits() as u32 | 1,
            |a, b| a.wrapping_mul(b).wrapping_add(2),
            u32::eq,
        )?,
        peak(gpu, ("stream", STREAM_ITEMS, 4 * READS), &stream, sum, f32::eq)?,
    ])
}

pub fn report() -> Result<bool> {
    let peaks = |options: &[&str]| -> Result<[Peak; 5]> {
        let uhd_620 = ["--sim", "0x5917", "--icd", child::INTEL];
        child::ask(child::simulated(&[&uhd_620, options].concat())?, &["peaks"])
    };
    let (modelled, estimated) = (peaks(&["--strict", "--stats", STATS_FILE])?, peaks(&[])?);
    println!("Peaks of Intel's driver on a simulated UHD 620\n");
    println!(
        "{:<12}{:>11}{:>10}{:>9}{:>15}{:>17}",
        "", "published", "modelled", "error", "by timestamps", "without --stats"
    );
    let mut all_met = true;
    for ((name, mhz, published), (peak, estimate)) in
        PUBLISHED.into_iter().zip(modelled.iter().zip(&estimated))
    {
        let rate = |cycles: f64| peak.work as f64 / cycles * mhz / 1e3;
        let timed = |peak: &Peak| rate(peak.nanoseconds as f64 * SIMULATED_MHZ / 1e3);
        let modelled = rate(peak.cycles.ok_or("--stats gave no cycles")? as f64);
        let (timed, estimated) = (timed(peak), timed(estimate));
        let is_met =
            [modelled, timed].iter().all(|rate| (rate / published - 1.0).abs() <= TOLERANCE);
        let error = 100.0 * (modelled / published - 1.0);
        println!(
            "{name:<12}{published:>11.1}{modelled:>10.1}{error:>+8.1}%{timed:>15.1}{estimated:>17.1}    within 10%: {}",
            verdict(is_met)
        );
        all_met &= is_met;
    }
    Ok(all_met)
}
