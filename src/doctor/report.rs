//! What the doctor says, on the terminal and in the report.

use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::check::{Check, Verdict};
use crate::error::{Context, Error};

pub struct Report {
    path: PathBuf,
    file: File,
    problems: usize,
    /// Of the simulator's assumptions, where Cruller does not rely on them.
    differences: usize,
}

impl Report {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let file = File::create(path).context("write", path)?;
        Ok(Self { path: path.into(), file, problems: 0, differences: 0 })
    }

    /// It reaches the disk at once, in case the next check freezes the machine.
    fn record(&mut self, text: Arguments) -> Result<(), Error> {
        self.file.write_fmt(text).context("write", &self.path)?;
        // A pipe or a terminal has no disk.
        _ = self.file.sync_data();
        Ok(())
    }

    pub fn start(&mut self, text: Arguments) -> Result<(), Error> {
        self.record(text).map(|()| Self::tell(text))
    }

    pub fn line(&mut self, text: Arguments) -> Result<(), Error> {
        self.start(format_args!("{text}\n"))
    }

    /// For the user alone, as it may hold a path. The report goes on if nobody is reading.
    pub fn tell(text: Arguments) {
        _ = io::stdout().write_fmt(text).and_then(|()| io::stdout().flush());
    }

    pub fn problem(&mut self, what: Arguments, remedy: &str) -> Result<(), Error> {
        self.problems += 1;
        self.line(format_args!("  PROBLEM: {what}.\n  {remedy}"))
    }

    pub fn judge(&mut self, check: &Check, verdict: &Verdict, batch: &str) -> Result<(), Error> {
        let (count, word, reason) = match verdict {
            Verdict::Passed => return self.line(format_args!("ok")),
            Verdict::Wrong(reason) if !check.is_relied_on => {
                (&mut self.differences, "differs", reason)
            }
            Verdict::Wrong(reason) | Verdict::Hung(reason) | Verdict::Stopped(reason) => {
                (&mut self.problems, "FAILED", reason)
            }
        };
        *count += 1;
        self.line(format_args!("{word}: {}", reason.lines().next().unwrap_or_default()))?;
        let evidence = format!("Expected: {}.\nFound: {reason}\n{batch}", check.claim);
        let evidence: String = evidence.lines().map(|line| format!("    | {line}\n")).collect();
        self.record(format_args!("{evidence}"))
    }

    pub fn conclude(mut self) -> Result<ExitCode, Error> {
        let Self { problems, differences, .. } = self;
        self.line(format_args!("\nProblems: {problems}. Differences from the simulator that do not affect Cruller: {differences}."))?;
        Self::tell(format_args!("The report, for a bug tracker, is in {}.\n", self.path.display()));
        Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
