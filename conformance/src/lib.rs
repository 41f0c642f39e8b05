//! Runs test suites on the strict simulator, with Cruller or other drivers, and counts the results.

mod budget;
mod build_id;
mod driver;
mod error;
mod known;
mod launch;
mod suites;
mod tally;

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use clap::Parser;
use clap::builder::PossibleValuesParser;
use cruller_gen::chip::Chip;
use cruller_gen::simulator;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use crate::driver::Driver;
use crate::error::{Context, Error};
use crate::known::Known;
use crate::launch::Launcher;
use crate::suites::{Case, Folders, Listing};
use crate::tally::Tally;

/// Runs test suites on the strict simulator, with other people's drivers or with Cruller.
///
/// Cruller's suites each stop after 30 minutes, and all of a chip's after three hours.
///
/// The exit status is 1 if a case fails that is not a known failure, or a known failure passes, and
/// 2 if the suites could not be run.
#[derive(Parser)]
struct Options {
    /// Run only this suite; may be repeated
    #[arg(long, value_parser = PossibleValuesParser::new(suite_names()))]
    suite: Vec<String>,
    /// Run only on this chip; may be repeated
    #[arg(long)]
    chip: Vec<Chip>,
    /// Run only the cases whose names hold this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    case: Vec<String>,
    /// Run this many cases of each suite on each chip. A larger sample includes a smaller one
    #[arg(long, value_name = "COUNT")]
    sample: Option<NonZeroUsize>,
    /// Decides the order of the cases, and so the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Keep the expected results of earlier runs, and run only the rest
    #[arg(long)]
    resume: bool,
    /// Run nothing, and count the results of earlier runs
    #[arg(long, conflicts_with = "resume")]
    report: bool,
    /// Run without the strict rules, and keep those results apart. Many small launches take a third
    /// of the time
    #[arg(long)]
    lenient: bool,
    /// How many cases to run at once
    #[arg(long, short, value_name = "COUNT", default_value = "1")]
    jobs: NonZeroUsize,
    /// Fail a case that takes longer than this [default: 1800, or 900 on Cruller]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Let Cruller's suites run to their end
    #[arg(long)]
    no_time_limit: bool,
    /// Where logs and verdicts go [default: target/conformance]
    #[arg(long, value_name = "FOLDER")]
    results: Option<PathBuf>,
    /// The simulator's library [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    simulator: Option<PathBuf>,
    #[command(flatten)]
    folders: Folders,
}

fn suite_names() -> BTreeSet<&'static str> {
    let all = [Driver::Others, Driver::Cruller].into_iter().flat_map(suites::of);
    all.map(|suite| suite.name).collect()
}

/// A file that was built beside this program.
fn companion(name: &str) -> Result<PathBuf, Error> {
    Ok(env::current_exe().context("find", "this program")?.with_file_name(name))
}

pub fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("conformance: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether every result was as expected.
fn run(mut options: Options) -> Result<bool, Error> {
    let driver = options.folders.driver;
    let suites = suites::of(driver);
    if let Some(name) = options.suite.iter().find(|name| suites.iter().all(|it| it.name != *name)) {
        return Err(Error::ForeignSuite(name.clone()));
    }
    let timeout = Duration::from_secs(options.timeout.unwrap_or(driver.default_timeout_seconds()));
    let simulator = options.simulator.take().unwrap_or(companion(simulator::LIBRARY)?);
    let build_id = build_id::of(driver, &simulator)?;
    options.folders.simulator = simulator.clone();
    let results = options.results.take().unwrap_or(companion("../conformance")?);
    let mut results = driver.results(&results);
    let Folders { piglit, cts, beignet, .. } = &mut options.folders;
    for folder in [&mut results, piglit].into_iter().chain(cts).chain(beignet) {
        *folder = path::absolute(&folder).context("find", &folder)?;
    }

    // Everything is listed first, so that a wrong folder is found at once.
    let mut plan = Vec::new();
    for suite in suites.iter().filter(|suite| admits(&options.suite, &suite.name.into())) {
        for &chip in suite.chips.iter().filter(|chip| admits(&options.chip, chip)) {
            let launcher = Launcher {
                suite,
                chip,
                strict: !options.lenient,
                simulator: &simulator,
                results: &results,
                timeout,
                build_id,
            };
            plan.push((launcher, (suite.cases)(suite, &options.folders, chip)?));
        }
    }
    let mut tallies = Vec::new();
    let mut spent = HashMap::<Chip, Duration>::new();
    let mut plan = plan.into_iter();
    while let Some((launcher, listing)) = plan.next() {
        let Launcher { suite, chip, .. } = launcher;
        let (start, spent) = (Instant::now(), spent.entry(chip).or_default());
        let later = plan.as_slice().iter().filter(|(later, _)| later.chip == chip).count();
        let allowance = match driver {
            Driver::Others => Duration::MAX,
            Driver::Cruller if options.no_time_limit => Duration::MAX,
            Driver::Cruller => budget::allowance(*spent, if suite.long { 1 + later } else { 0 }),
        };
        let tally = match listing {
            Listing::Cases(cases) => run_cases(&options, &launcher, cases, allowance)?,
            Listing::Needs(option) => Tally::needing(option),
        };
        *spent += start.elapsed();
        tallies.push((suite, chip, tally));
    }
    tally::print(driver, &tallies);
    if tallies.iter().all(|(.., tally)| tally.run() == 0) {
        return Err(Error::NothingChosen);
    }
    Ok(tallies.iter().all(|(.., tally)| tally.surprises.is_empty()))
}

/// An empty filter admits everything.
fn admits<T: PartialEq>(filter: &[T], value: &T) -> bool {
    filter.is_empty() || filter.contains(value)
}

fn run_cases(
    options: &Options,
    launcher: &Launcher,
    mut cases: Vec<Case>,
    allowance: Duration,
) -> Result<Tally, Error> {
    let start = Instant::now();
    let (known, chip) = (Known::of(launcher.suite)?, launcher.chip);
    let tally = Mutex::new(Tally::of(cases.len()));
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases.shuffle(&mut SmallRng::seed_from_u64(options.seed));
    cases.retain(|case| {
        options.case.is_empty() || options.case.iter().any(|text| case.name.contains(text))
    });
    cases.truncate(options.sample.map_or(usize::MAX, NonZeroUsize::get));

    let queue = Mutex::new(cases.iter());
    let next = || queue.lock().expect("no worker panics").next();
    let work = || {
        while let Some(case) = next() {
            let surprise = |verdict: &_| known.surprise(chip, &case.name, verdict);
            let (started, left) = (Instant::now(), allowance.saturating_sub(start.elapsed()));
            let verdict = match launcher.recorded(case) {
                Some(old) if options.report || options.resume && surprise(&old).is_none() => old,
                None if options.report => continue,
                _ if known.is_slow(chip, &case.name) && !options.case.contains(&case.name) => {
                    continue;
                }
                // A failure stands until there is time to run it again.
                Some(old) if options.resume && left.is_zero() => old,
                _ if left.is_zero() => continue,
                _ => {
                    let title = format!("{} {chip} {}", launcher.suite.name, case.name);
                    let Some(verdict) = launcher.run(case, left)? else {
                        eprintln!("{title}: stopped, as the suite's time is up");
                        continue;
                    };
                    eprintln!("{title}: {verdict:?} ({:.1?})", started.elapsed());
                    verdict
                }
            };
            let log = launcher.file(case, "log");
            let surprise = surprise(&verdict)
                .map(|surprise| format!("{} {surprise}\n    {}", case.name, log.display()));
            let mut tally = tally.lock().expect("no worker panics");
            tally.count(&verdict, surprise);
            tally.stale += usize::from(!launcher.is_current(case));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    Ok(tally.into_inner().expect("no worker panics"))
}
