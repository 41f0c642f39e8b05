//! What an application waits for on the host, and its memory, on Cruller and on Intel's driver.

use std::fs;
use std::path::Path;
use std::process;
use std::ptr::{null, null_mut};
use std::time::Instant;

use cruller_utests::cl::{Gpu, Kernel, Program};
use opencl_sys::{CL_SUCCESS, clEnqueueNDRangeKernel};
use serde::{Deserialize, Serialize};

use crate::{Result, child, verdict};

pub const SOURCE: &str = "kernel void scale(global float *x, float a) {
    x[get_global_id(0)] = a * x[get_global_id(0)] + 1;
}";
const LATER_BUILDS: u32 = 3;
const LAUNCHES: u64 = 2000;
pub const ITEMS: usize = 256;
const GROUP_ITEMS: usize = 64;

/// One process's figures, in seconds and bytes.
#[derive(Serialize, Deserialize)]
pub struct Figures {
    start: f64,
    first_build: f64,
    later_build: f64,
    /// Of a source that no cache has seen, after the others.
    new_build: f64,
    resident: f64,
    queued: f64,
    finished: f64,
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64(), result))
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// From source to a kernel object. Each `variant` is a different program.
fn build(gpu: &Gpu, variant: u32) -> Result<(f64, Kernel)> {
    let source = SOURCE.replace("+ 1", &format!("+ {variant}"));
    timed(|| {
        let program = Program::from_source(gpu, &[&source])?;
        program.build("")?;
        Ok(program.kernel("scale")?)
    })
}

fn resident_bytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

/// The seconds for all the launches, with a wait after each or only after the last.
pub fn launches(gpu: &Gpu, kernel: &Kernel, count: u64, waits: bool) -> Result<f64> {
    let (seconds, ()) = timed(|| {
        for launch in 0..count {
            kernel.set(1, &(launch as f32))?;
            let (queue, kernel) = (gpu.queue.handle(), kernel.handle());
            // SAFETY: the handles are live, and there is one dimension. The wrapper would ask for an event.
            let status = unsafe {
                clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &ITEMS,
                    &GROUP_ITEMS,
                    0,
                    null(),
                    null_mut(),
                )
            };
            if status != CL_SUCCESS {
                return Err(format!("clEnqueueNDRangeKernel returned {status}").into());
            }
            if waits {
                gpu.queue.finish()?;
            }
        }
        Ok(gpu.queue.finish()?)
    })?;
    Ok(seconds)
}

pub fn measure() -> Result<Figures> {
    let (start, gpu) = timed(|| Ok(Gpu::open()?))?;
    let (first_build, kernel) = build(&gpu, 1)?;
    let later = (2..2 + LATER_BUILDS).map(|variant| Ok(build(&gpu, variant)?.0));
    let later_build = median(later.collect::<Result<Vec<_>>>()?);
    let (new_build, _) = build(&gpu, 2 + LATER_BUILDS + process::id())?;
    let resident = resident_bytes()?;
    let buffer = gpu.input(&[0f32; ITEMS])?;
    kernel.set(0, &buffer)?;
    launches(&gpu, &kernel, 10, true)?;
    let queued = launches(&gpu, &kernel, LAUNCHES, false)? / LAUNCHES as f64;
    let finished = launches(&gpu, &kernel, LAUNCHES, true)? / LAUNCHES as f64;
    Ok(Figures { start, first_build, later_build, new_build, resident, queued, finished })
}

#[derive(Clone, Copy)]
enum Run {
    CacheOff,
    CacheWarm,
    /// Its cache is off unless the application makes a folder for it.
    Intel,
}

impl Run {
    fn measure(self, chip: &str, folder: &Path) -> Result<Figures> {
        let driver = child::DRIVERS[usize::from(matches!(self, Self::Intel))];
        let mut command = child::simulated(&[&["--sim", chip, "--no-exec"], driver].concat())?;
        match self {
            Self::CacheOff => command.env("CRULLER_CACHE_MIB", "0"),
            _ => command.env_remove("CRULLER_CACHE_MIB"),
        };
        child::ask_in(folder, command, &["host-figures"])
    }
}

type Side = (Run, fn(&Figures) -> f64);
/// A name, what is compared with what, a unit, and the least ratio.
type Row = (&'static str, Side, Side, (&'static str, f64), f64);

const ROWS: [Row; 8] = {
    use Run::*;
    let (ms, us, mib) = (("ms", 1e-3), ("µs", 1e-6), ("MiB", 1048576.0));
    [
        (
            "First build, cache off",
            (CacheOff, |f| f.first_build),
            (Intel, |f| f.first_build),
            ms,
            6.0,
        ),
        // With the cache off, the context's test kernel may have started the compiler already.
        (
            "First build to miss a warm cache",
            (CacheWarm, |f| f.new_build),
            (Intel, |f| f.first_build),
            ms,
            6.0,
        ),
        (
            "Later builds, cache off",
            (CacheOff, |f| f.later_build),
            (Intel, |f| f.later_build),
            ms,
            15.0,
        ),
        (
            "Cached build, against our later",
            (CacheWarm, |f| f.later_build),
            (CacheOff, |f| f.later_build),
            ms,
            5.0,
        ),
        ("Start-up, cache warm", (CacheWarm, |f| f.start), (Intel, |f| f.start), ms, 5.0),
        ("Set an argument and enqueue", (CacheWarm, |f| f.queued), (Intel, |f| f.queued), us, 4.0),
        ("The same with clFinish", (CacheWarm, |f| f.finished), (Intel, |f| f.finished), us, 1.5),
        (
            "Resident memory after building",
            (CacheOff, |f| f.resident),
            (Intel, |f| f.resident),
            mib,
            8.0,
        ),
    ]
};

pub fn report(chip: &str, rounds: usize) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let round = || -> Result<Vec<_>> {
        let runs = [Run::CacheOff, Run::CacheWarm, Run::Intel];
        runs.iter().map(|run| run.measure(chip, folder.path())).collect()
    };
    // It fills Cruller's cache and the system's.
    round()?;
    let figures = (0..rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
    println!("\nThe host's side on {chip}, with --no-exec: medians of {rounds} alternating runs\n");
    println!("{:<40}{:>10}{:>10}{:>8}", "", "Cruller", "Intel", "ratio");
    let mut all_met = true;
    for (name, ours, theirs, (unit, size), least) in ROWS {
        let of = |(run, figure): Side| median(figures.iter().map(|all| figure(&all[run as usize])));
        let (ours, theirs) = (of(ours) / size, of(theirs) / size);
        let (ratio, is_met) = (theirs / ours, theirs >= least * ours);
        print!("{name:<36}{unit:>4}{ours:>10.2}{theirs:>10.2}{ratio:>8.1}");
        println!("    at least {least}: {}", verdict(is_met));
        all_met &= is_met;
    }
    Ok(all_met)
}
