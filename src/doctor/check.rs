//! One check, and running it in a process of its own.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use cruller_gen::chip::Chip;
use cruller_gen::simulator;

use super::bench::{BATCH, Bench, Failure, Outcome};
use crate::error::{Context, Error};

/// In the child's output, it follows the decoded batches and comes before the reason for a failure.
const REASON: &str = "\nfailure: ";
const WRONG: u8 = 3;
const HUNG: u8 = 4;
const STOPPED: u8 = 5;

const POLL: Duration = Duration::from_millis(5);

pub struct Check {
    pub name: &'static str,
    /// What holds if it passes.
    pub claim: &'static str,
    pub applies: fn(Chip) -> bool,
    /// Whether Cruller's results depend on it, and not only the simulator's faithfulness.
    pub is_relied_on: bool,
    /// Whether it asks what becomes of something that the strict simulator refuses.
    breaks_a_rule: bool,
    run: fn(&Bench) -> Outcome,
}

pub enum Verdict {
    Passed,
    Wrong(String),
    Hung(String),
    Stopped(String),
}

impl Check {
    pub const fn new(name: &'static str, claim: &'static str, run: fn(&Bench) -> Outcome) -> Self {
        Self { name, claim, applies: |_| true, is_relied_on: true, breaks_a_rule: false, run }
    }

    pub const fn only_if(self, applies: fn(Chip) -> bool) -> Self {
        Self { applies, ..self }
    }

    pub const fn not_relied_on(self) -> Self {
        Self { is_relied_on: false, ..self }
    }

    pub const fn breaking_a_rule(self) -> Self {
        Self { breaks_a_rule: true, ..self.not_relied_on() }
    }

    /// The child's side.
    pub fn run_here(&self, node: u32) -> ExitCode {
        let Err(failure) = Bench::open(node).and_then(|bench| (self.run)(&bench)) else {
            return ExitCode::SUCCESS;
        };
        println!("{REASON}{failure}");
        ExitCode::from(match failure {
            Failure::Wrong { .. } => WRONG,
            Failure::Hung => HUNG,
            _ => STOPPED,
        })
    }

    /// Also gives the last batch that it submitted, decoded. The child's stderr, which may hold paths,
    /// goes only to the user.
    pub fn run_apart(&self, node: u32, limit: Duration) -> Result<(Verdict, String), Error> {
        let program = env::current_exe().context("find", "the cruller executable")?;
        let output = tempfile::tempfile().context("write in", env::temp_dir())?;
        let mut command = Command::new(&program);
        command.args(["doctor", "--check", self.name, "--node", &node.to_string()]);
        command.stdin(Stdio::null()).stdout(output.try_clone().context("run", &program)?);
        if self.breaks_a_rule {
            command.env_remove(simulator::STRICT);
        }
        let (start, mut child) = (Instant::now(), command.spawn().context("run", &program)?);
        let status = loop {
            match child.try_wait().context("wait for", &program)? {
                None if start.elapsed() < limit => thread::sleep(POLL),
                status => break status,
            }
        };
        // It is not waited for, since one that is stuck in the kernel cannot end.
        child.kill().context("stop", &program)?;

        let output = contents(output).context("read in", env::temp_dir())?;
        let (batches, reason) = output.split_once(REASON).unwrap_or((&output, ""));
        let reason = reason.trim_end().to_owned();
        let verdict = match status.map(|status| (status, status.code().map(|code| code as u8))) {
            None => Verdict::Hung(format!("it had not ended after {limit:?}")),
            Some((_, Some(0))) => Verdict::Passed,
            Some((_, Some(WRONG))) => Verdict::Wrong(reason),
            Some((_, Some(HUNG))) => Verdict::Hung(reason),
            Some((_, Some(STOPPED))) => Verdict::Stopped(reason),
            Some((status, _)) => Verdict::Stopped(format!("its process ended with {status}")),
        };
        Ok((verdict, batches.rsplit(BATCH).next().unwrap_or_default().into()))
    }
}

fn contents(mut file: File) -> std::io::Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}
