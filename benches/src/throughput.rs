//! Cruller's fp32 multiply-adds against each chip's arithmetic limit.

use cruller_utests::cl::Gpu;
use opencl_sys::CL_DEVICE_MAX_COMPUTE_UNITS;

use crate::cost::STATS_FILE;
use crate::{Result, calibration, child, verdict};

pub const CHIPS: [&str; 10] =
    ["hsw", "bdw", "chv", "skl", "kbl", "cfl", "bxt", "glk", "icl", "ehl"];
/// For an execution unit in a cycle: two pipes of four lanes, with two operations each.
const OPERATIONS: f64 = 16.0;
/// A whole number of rounds at any width, whether a unit has six threads or seven.
const ITEMS_FOR_A_UNIT: usize = 6 * 7 * 32;
/// `mad` may round twice. One step fewer would change a result by fifty times this.
const TOLERANCE: f32 = 1e-5;
const LEAST_PERCENT: f64 = 95.0;

/// In percent of the limit.
pub fn measure() -> Result<f64> {
    let gpu = Gpu::open()?;
    let units = gpu.number(CL_DEVICE_MAX_COMPUTE_UNITS)?;
    let items = (units * ITEMS_FOR_A_UNIT).next_multiple_of(calibration::GROUP_ITEMS);
    let peak = calibration::float_chain(&gpu, items, TOLERANCE)?;
    let cycles = peak.cycles.ok_or("--stats gave no cycles")?;
    Ok(100.0 * peak.work as f64 / (cycles as f64 * units as f64 * OPERATIONS))
}

pub fn report(chips: &[String]) -> Result<bool> {
    println!("\nModelled fp32 multiply-add throughput, against the arithmetic limit\n");
    let mut all_met = true;
    for chip in chips {
        let command = child::simulated(&["--sim", chip, "--stats", STATS_FILE])?;
        let percent: f64 = child::ask(command, &["multiply-adds"])?;
        let is_met = percent >= LEAST_PERCENT;
        println!("{chip:<8}{percent:>6.1}%    at least {LEAST_PERCENT}%: {}", verdict(is_met));
        all_met &= is_met;
    }
    Ok(all_met)
}
