//! The benchmarks. Each starts this executable again, on some driver, to do its OpenCL work.

mod calibration;
mod child;
mod corpus;
mod cost;
mod kernels;
mod peer_cache;
mod speed;
mod table;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs Cruller's benchmarks, and fails if a figure misses its target
#[derive(Parser)]
struct Arguments {
    /// Run only this one
    #[command(subcommand)]
    suite: Option<Suite>,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// The cycle model's peaks under Intel's driver, against those published for hardware
    Calibration,
    /// Modelled cycles and instructions for a corpus of kernels, against Intel's code
    Kernels(kernels::Selection),
    /// The simulator's speed, against PoCL's and Oclgrind's
    Simulator {
        /// Compare CPU time, which suits a busy machine, and give Oclgrind a sample of the work
        #[arg(long)]
        short: bool,
    },
    #[command(hide = true)]
    Corpus { kernels: Vec<String> },
    #[command(hide = true)]
    Peaks,
    #[command(hide = true)]
    Sgemm { rows: usize, runs: usize },
}

/// Returns whether every target was met.
fn run(suite: Option<Suite>) -> Result<bool> {
    match suite {
        None => Ok(calibration::report()? & speed::report(false)?),
        Some(Suite::Calibration) => calibration::report(),
        Some(Suite::Simulator { short }) => speed::report(short),
        Some(Suite::Kernels(selection)) => kernels::report(&selection),
        Some(Suite::Corpus { kernels }) => child::answer(&corpus::measure(&kernels)?),
        Some(Suite::Peaks) => child::answer(&calibration::measure()?),
        Some(Suite::Sgemm { rows, runs }) => child::answer(&speed::measure(rows, runs)?),
    }
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

pub fn main() -> ExitCode {
    match run(Arguments::parse().suite) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("cruller-bench: {error}");
            ExitCode::FAILURE
        }
    }
}
