//! The `cruller` command.

mod child;
mod compile;
mod devices;
mod error;
mod run;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use error::{Context, Error};

/// An OpenCL driver for Intel GPUs, and a simulator to run it on.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Command {
    /// Run a program with Cruller as its only OpenCL platform
    ///
    /// It runs on a supported GPU if there is one, and otherwise on a simulated Skylake. The exit
    /// status is the program's, or 70 if the program succeeded but the simulator reported an error.
    Run(run::Options),
    /// Compile an OpenCL C file offline
    Compile(compile::Options),
    /// List the supported GPUs
    Devices,
}

/// Finds one of the files that are installed beside this executable.
fn companion(name: &str) -> Result<PathBuf, Error> {
    let executable = std::env::current_exe().context("find", "the cruller executable")?;
    let path = executable.with_file_name(name);
    if path.is_file() { Ok(path) } else { Err(Error::MissingCompanion(path)) }
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => run::run(&options),
        Command::Compile(options) => compile::compile(&options).map(|()| ExitCode::SUCCESS),
        Command::Devices => devices::list().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| match error {
        // The reader, such as `head`, has all that it wants.
        Error::Output(error) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        error => {
            eprintln!("cruller: {error}");
            error.exit_code()
        }
    })
}
