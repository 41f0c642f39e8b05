//! `cruller doctor`.

mod bench;
mod check;
mod entries;
mod kernels;
mod loader;
mod probes;
mod report;
mod survey;
mod thread;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cruller_gen::compiler;

use crate::companion;
use crate::error::Error;
use check::{Check, Verdict};
use report::Report;
use survey::Usable;

/// Each hang freezes the desktop for some seconds.
const MOST_HANGS: usize = 2;

#[derive(clap::Args)]
pub struct Options {
    /// Write the report here
    #[arg(long, value_name = "FILE", default_value = "cruller-report.txt")]
    report: PathBuf,
    /// Give up on a check that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    time_limit: NonZeroU32,
    /// Run one check in this process, on the render node with this number
    #[arg(long, hide = true, requires = "node")]
    check: Option<String>,
    #[arg(long, hide = true)]
    node: Option<u32>,
}

/// From the simplest up, and what Cruller relies on before the rest.
fn checks() -> impl Iterator<Item = &'static Check> {
    let probes = |are_relied_on| {
        probes::ALL.into_iter().flatten().filter(move |it| it.is_relied_on == are_relied_on)
    };
    kernels::ALL.iter().chain([&loader::CHECK]).chain(probes(true)).chain(probes(false))
}

pub fn run(options: &Options) -> Result<ExitCode, Error> {
    if let Some((name, node)) = options.check.as_ref().zip(options.node) {
        let check = checks().find(|check| check.name == name);
        return Ok(check.ok_or_else(|| Error::UnknownCheck(name.clone()))?.run_here(node));
    }
    companion::beside(compiler::EXECUTABLE)?;
    let mut report = Report::create(&options.report)?;
    survey::describe_system(&mut report)?;
    let gpus = survey::find_gpus(&mut report)?;
    let is_registered = entries::examine(&mut report)?;
    for gpu in &gpus {
        let applies = |check: &&Check| {
            (check.applies)(gpu.chip) && (is_registered || check.name != loader::CHECK.name)
        };
        let limit = Duration::from_secs(options.time_limit.get().into());
        examine(gpu, &checks().filter(applies).collect::<Vec<_>>(), limit, &mut report)?;
    }
    report.conclude()
}

fn examine(
    gpu: &Usable,
    checks: &[&Check],
    limit: Duration,
    report: &mut Report,
) -> Result<(), Error> {
    report.line(format_args!("\nChecks of renderD{}", gpu.node))?;
    Report::tell(format_args!(
        "If one hangs the GPU, the screen freezes until the kernel resets it.\n"
    ));
    let mut hangs = 0;
    for (position, check) in checks.iter().enumerate() {
        if hangs == MOST_HANGS {
            let left = checks.len() - position;
            return report
                .line(format_args!("The other {left} were not run, as the GPU keeps hanging."));
        }
        report.start(format_args!("[{:2}/{}] {:<26} ", position + 1, checks.len(), check.name))?;
        let (verdict, batch) = check.run_apart(gpu.node, limit)?;
        hangs += usize::from(matches!(verdict, Verdict::Hung(_)));
        report.judge(check, &verdict, &batch)?;
    }
    Ok(())
}
