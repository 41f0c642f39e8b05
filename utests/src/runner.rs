//! `utest_run`: unit tests for any OpenCL driver.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{panic, thread};

use crate::cl::Gpu;
use crate::registry::{self, Case, Selection};
use crate::{Failure, Outcome, features};
use clap::{Parser, ValueEnum};
use opencl_sys::{CL_DEVICE_NAME, CL_DEVICE_VERSION};

/// Runs unit tests on the first OpenCL GPU, or else on the first device of any kind.
///
/// The exit status is 0 if every case that ran passed, 1 if one failed, and 2 if none could be run.
#[derive(Parser)]
#[command(name = "utest_run")]
struct Options {
    /// Cases to run
    #[arg(value_name = "CASE", conflicts_with = "set")]
    bare_names: Vec<String>,
    /// Run the case with this name
    #[arg(short = 'c', long = "casename", value_name = "CASE", conflicts_with = "set")]
    names: Vec<String>,
    /// List the cases without a known issue, all cases (a), or those with an issue (i)
    #[arg(short, long, value_name = "a|i", group = "set", hide_possible_values = true)]
    list: Option<Option<Listing>>,
    /// Run all cases
    #[arg(short, long, group = "set")]
    all: bool,
    /// Run all cases without a known issue (the default)
    #[arg(short = 'n', long, group = "set")]
    allnoissue: bool,
    /// Run cases on this many threads, each with its own context
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Listing {
    A,
    I,
}

impl Options {
    fn selection(&self) -> Selection {
        let names = [&self.names[..], &self.bare_names].concat();
        match self.list.flatten() {
            Some(Listing::A) => Selection::All,
            Some(Listing::I) => Selection::WithIssue,
            None if self.all => Selection::All,
            None if names.is_empty() => Selection::WithoutIssue,
            None => Selection::Named(names),
        }
    }
}

/// Runs one case and prints its verdict. Returns whether it passed.
fn run_case(gpu: &Gpu, case: &Case, alone: bool) -> bool {
    let mut heading = format!("{}()", case.name);
    if alone {
        // Should the driver crash or hang, the last line names the case.
        print!("{}", std::mem::take(&mut heading));
        let _ = io::stdout().flush();
    }
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| (case.run)(gpu)))
        .unwrap_or_else(|_| Err(Failure::Wrong("the case panicked".to_owned())));
    match &outcome {
        Ok(()) => println!("{heading}    [SUCCESS]"),
        Err(failure) => {
            let issue = case.issue.map(|issue| format!("\nknown issue: {issue}"));
            let details = format!("\n{failure}{}", issue.unwrap_or_default());
            println!("{heading}    [FAILED]{}", details.replace('\n', "\n    "));
        }
    }
    outcome.is_ok()
}

/// Reports the cases that the device cannot run, and returns the others.
fn runnable(gpu: &Gpu, cases: &[&'static Case]) -> Outcome<Vec<&'static Case>> {
    let (offered, mut cases) = (features::offered(gpu)?, cases.to_vec());
    cases.retain(|case| {
        let report = |name: &&str| println!("{}()    [SKIPPED] needs {name}", case.name);
        case.lacks(&offered).inspect(report).is_none()
    });
    Ok(cases)
}

/// Returns the names of the cases that failed.
fn run_cases(gpu: Gpu, cases: &[&'static Case], jobs: usize) -> Outcome<Vec<&'static str>> {
    let waiting = Mutex::new(cases.iter());
    let work = |gpu: Gpu| -> Vec<_> {
        std::iter::from_fn(|| waiting.lock().expect("nothing panics under the lock").next())
            .filter(|case| !run_case(&gpu, case, jobs == 1))
            .map(|case| case.name)
            .collect()
    };
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..jobs.min(cases.len())).map(|_| scope.spawn(|| Gpu::open().map(work))).collect();
        let mut failed = work(gpu);
        for other in others {
            failed.extend(other.join().expect("panics are caught case by case")?);
        }
        Ok(failed)
    })
}

fn run(options: &Options) -> Result<ExitCode, Box<dyn std::error::Error>> {
    let registered = registry::all();
    let cases = options.selection().apply(&registered)?;
    if options.list.is_some() {
        let names: String = cases.iter().flat_map(|case| [case.name, "\n"]).collect();
        print!("{names}");
        return Ok(ExitCode::SUCCESS);
    }
    let gpu = Gpu::open()?;
    let (name, version) = (gpu.info(CL_DEVICE_NAME)?, gpu.info(CL_DEVICE_VERSION)?);
    println!("device: {} ({})", name.text(), version.text().trim_end());
    let (chosen, cases) = (cases.len(), runnable(&gpu, &cases)?);
    if cases.is_empty() {
        return Err("the device can run none of these cases".into());
    }
    let failed = run_cases(gpu, &cases, options.jobs.get())?;
    let passes = cases.len() - failed.len();
    println!("\nsummary:\n----------");
    println!("  total: {}\n  run: {}", registered.len(), cases.len());
    println!("  pass: {passes}\n  fail: {}\n  skip: {}", failed.len(), chosen - cases.len());
    println!("  pass rate: {:.6}", passes as f64 / cases.len() as f64);
    if failed.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    println!("  failed: {}", failed.join(" "));
    Ok(ExitCode::FAILURE)
}

pub fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("utest_run: {error}");
        ExitCode::from(2)
    })
}
