//! `stress_run`: an application that treats the driver badly, for the product tests to run.

mod hangs;
mod holdings;
mod isolation;
mod load;
mod long;
mod misuse;
mod workload;

use std::process::ExitCode;

use clap::Parser;
use cruller_utests::{Failure, Outcome};

const SOURCE: &str = include_str!("kernels.cl");

/// Tries Cruller in one way, and says what went wrong
#[derive(Parser)]
enum Scenario {
    /// Run a kernel that is slow, and print its seconds
    LongLaunch,
    /// Queue many launches that cannot be split, and print their seconds
    LongQueue,
    /// Hang the GPU until i915 gives no more contexts
    Hangs,
    /// Do a little of everything. A call may fail, but no answer may be wrong and nothing may leak
    Workload,
    /// Take more address space than there is
    Exhaustion,
    /// Give each entry point wrong handles, sizes and offsets
    Misuse,
    /// Look for one context's data in the new memory of another
    Leftovers {
        /// Leave out local memory
        #[arg(long)]
        no_local: bool,
    },
    /// Read and write beyond all that a kernel was given
    Strays,
    /// Check that memory and descriptors stay level, under threads, launches, objects and events
    Load {
        /// Of a million launches, 100,000 objects and 100,000 events
        #[arg(long, default_value_t = 100)]
        percent: usize,
        /// How long the threads go on
        #[arg(long, default_value_t = 600.0)]
        seconds: f64,
    },
}

fn main() -> ExitCode {
    let outcome = match Scenario::parse() {
        Scenario::LongLaunch => long::launch(),
        Scenario::LongQueue => long::queue(),
        Scenario::Hangs => hangs::run(),
        Scenario::Workload => workload::run(),
        Scenario::Exhaustion => workload::exhaust(),
        Scenario::Misuse => misuse::run(),
        Scenario::Leftovers { no_local } => isolation::leftovers(!no_local),
        Scenario::Strays => isolation::strays(),
        Scenario::Load { percent, seconds } => load::run(percent, seconds),
    };
    outcome.map_or_else(report, |()| ExitCode::SUCCESS)
}

fn report(failure: Failure) -> ExitCode {
    eprintln!("{failure}");
    ExitCode::FAILURE
}

/// What `churn`, in the kernels, gives.
fn churn(start: u32, steps: u32) -> u32 {
    (0..steps).fold(start, |value, step| (value ^ value >> 7).wrapping_add(step))
}

fn status(call: &'static str, status: i32) -> Outcome {
    if status == 0 { Ok(()) } else { Err(Failure::Call { call, status }) }
}
