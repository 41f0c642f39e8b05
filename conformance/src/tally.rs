//! The counts of one suite on one chip, and the table of them all.

use cruller_gen::chip::Chip;

use crate::driver::Driver;
use crate::suites::{Suite, Verdict};

#[derive(Default)]
pub struct Tally {
    cases: usize,
    passed: usize,
    failed: usize,
    known: usize,
    skipped: usize,
    /// The option without which the cases could not even be listed.
    missing: Option<&'static str>,
    /// How many of the verdicts came from another build.
    pub stale: usize,
    pub surprises: Vec<String>,
}

impl Tally {
    pub fn of(cases: usize) -> Self {
        Self { cases, ..Self::default() }
    }

    pub fn needing(option: &'static str) -> Self {
        Self { missing: Some(option), ..Self::default() }
    }

    pub fn count(&mut self, verdict: &Verdict, surprise: Option<String>) {
        *match verdict {
            Verdict::Pass => &mut self.passed,
            Verdict::Skip => &mut self.skipped,
            Verdict::Fail(_) if surprise.is_none() => &mut self.known,
            Verdict::Fail(_) => &mut self.failed,
        } += 1;
        self.surprises.extend(surprise);
    }

    pub fn run(&self) -> usize {
        self.passed + self.failed + self.known + self.skipped
    }
}

pub fn print(driver: Driver, tallies: &[(&Suite, Chip, Tally)]) {
    for (suite, chip, tally) in tallies {
        for surprise in &tally.surprises {
            println!("{} {chip} {surprise}", suite.name);
        }
        if let stale @ 1.. = tally.stale {
            let (name, run) = (suite.name, tally.run());
            println!(
                "{name} {chip}: {stale} of {run} results are from another build or other flags"
            );
        }
    }
    let width = tallies.iter().map(|(suite, ..)| suite.name.len()).fold(14, usize::max);
    let print = |row: String, flags: &str| match driver {
        Driver::Cruller if !flags.is_empty() => println!("{row}  {flags}"),
        _ => println!("{row}"),
    };
    print(
        format!("{:width$} chip  passed  failed  known failures  skipped  not run", "suite"),
        "flags",
    );
    for (Suite { name, flags, .. }, chip, tally) in tallies {
        let Tally { passed, failed, known, skipped, .. } = tally;
        let not_run = match tally.missing {
            Some(option) => format!("all: needs {option}"),
            None => (tally.cases - tally.run()).to_string(),
        };
        let counts = format!("{passed:7} {failed:7} {known:15} {skipped:8} {not_run:>8}");
        print(format!("{name:width$} {chip:4} {counts}"), flags);
    }
}
