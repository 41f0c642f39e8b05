//! The benchmarks. Each starts this executable again, on some driver, to do its OpenCL work.

mod applications;
mod builds;
mod calibration;
mod chart;
mod child;
mod clblast;
mod corpus;
mod cost;
mod host;
mod kernels;
mod peer_cache;
mod speed;
mod stages;
mod table;
mod throughput;
mod transfers;
mod usage;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use cruller_gen::chip::Chip;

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
    /// The same for ten of those kernels, against Mesa's code for them in GLSL
    Mesa {
        /// Simulate this chip; may be repeated
        #[arg(long, default_values = ["ivb", "hsw"])]
        chip: Vec<String>,
        /// Scale the model's latencies of global memory
        #[arg(long, value_name = "N", default_value_t = 100)]
        latency_percent: u32,
    },
    /// The same for launches of Debian's applications, against Intel's driver
    Applications {
        /// Run only these
        names: Vec<applications::Application>,
        /// Simulate this chip; may be repeated
        #[arg(long, default_value = "skl")]
        chip: Vec<String>,
    },
    /// Modelled fp32 multiply-add throughput, against the arithmetic limit
    Throughput {
        /// Simulate this chip; may be repeated
        #[arg(long, default_values = throughput::CHIPS)]
        chip: Vec<String>,
    },
    /// Copies and fills against the modelled memory bus, and what a map copies
    Transfers {
        /// Simulate this chip; may be repeated
        #[arg(long, default_values = transfers::CHIPS)]
        chip: Vec<Chip>,
    },
    /// Start-up, small builds, enqueueing and memory, against Intel's driver
    Host {
        #[arg(long, default_value = "skl")]
        chip: String,
        /// Take the median of this many runs
        #[arg(long, value_name = "N", default_value = "9")]
        runs: NonZeroUsize,
    },
    /// CPU time to build darktable's and hashcat's programs, against Intel's driver
    Builds {
        #[arg(long, default_value = "skl")]
        chip: String,
        /// Build only every Nth program
        #[arg(long, value_name = "N", default_value = "1")]
        every: NonZeroUsize,
    },
    /// How a build's time and memory grow with the kernel
    Growth {
        #[arg(long, default_value = "skl")]
        chip: String,
    },
    /// Criterion's timings of the stages of a build and of enqueueing, against its last run
    Stages {
        #[arg(long, default_value = "skl")]
        chip: String,
    },
    /// The simulator's speed, against PoCL's and Oclgrind's
    Simulator {
        /// Compare CPU time, which suits a busy machine, and give Oclgrind a sample of the work
        #[arg(long)]
        short: bool,
    },
    #[command(hide = true)]
    Corpus { kernels: Vec<String> },
    #[command(hide = true)]
    Shaders { kernels: Vec<String> },
    #[command(hide = true)]
    Clblast { size: usize },
    #[command(hide = true)]
    MultiplyAdds,
    #[command(hide = true)]
    TransferFigures,
    #[command(hide = true)]
    HostFigures,
    #[command(hide = true)]
    Build { options: String, files: Vec<PathBuf> },
    #[command(hide = true)]
    Criterion { chip: String },
    #[command(hide = true)]
    Peaks,
    #[command(hide = true)]
    Sgemm { rows: usize, runs: usize },
}

/// Returns whether every target was met.
fn run(suite: Suite) -> Result<bool> {
    match suite {
        Suite::Calibration => calibration::report(),
        Suite::Kernels(selection) => kernels::report(&selection),
        Suite::Mesa { chip, latency_percent } => {
            Ok(kernels::report_against_mesa(&chip, latency_percent))
        }
        Suite::Applications { names, chip } => applications::report(&chip, &names),
        Suite::Throughput { chip } => throughput::report(&chip),
        Suite::Transfers { chip } => transfers::report(&chip),
        Suite::Host { chip, runs } => host::report(&chip, runs.get()),
        Suite::Builds { chip, every } => builds::report(&chip, every.get()),
        Suite::Growth { chip } => builds::report_growth(&chip),
        Suite::Stages { chip } => stages::report(&chip).map(|()| true),
        Suite::Simulator { short } => speed::report(short),
        Suite::Corpus { kernels } => child::answer(&corpus::measure(&kernels, false)?),
        Suite::Shaders { kernels } => child::answer(&corpus::measure(&kernels, true)?),
        Suite::Clblast { size } => child::answer(&clblast::measure(size)?),
        Suite::MultiplyAdds => child::answer(&throughput::measure()?),
        Suite::TransferFigures => child::answer(&transfers::measure()?),
        Suite::HostFigures => child::answer(&host::measure()?),
        Suite::Build { options, files } => builds::build(&options, &files).map(|()| true),
        Suite::Criterion { chip } => stages::measure(&chip).map(|()| true),
        Suite::Peaks => child::answer(&calibration::measure()?),
        Suite::Sgemm { rows, runs } => child::answer(&speed::measure(rows, runs)?),
    }
}

/// Each suite that the help lists, with its defaults.
fn run_all() -> Result<bool> {
    let command = Arguments::command();
    let listed = command.get_subcommands().filter(|suite| !suite.is_hide_set());
    let mut suites = listed.filter_map(|suite| Arguments::parse_from(["", suite.get_name()]).suite);
    suites.try_fold(true, |all_met, suite| Ok(run(suite)? && all_met))
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

pub fn main() -> ExitCode {
    match Arguments::parse().suite.map_or_else(run_all, run) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("cruller-bench: {error}");
            ExitCode::FAILURE
        }
    }
}
