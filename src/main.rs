//! The `cruller` command.

mod child;
mod companion;
mod compile;
mod devices;
mod doctor;
mod error;
mod run;
mod shell_files;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use error::Error;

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
    /// Find the GPU, test it, and write a report
    ///
    /// It explains what stands in Cruller's way, then runs short kernels with known answers, each in
    /// a process of its own. The report holds no personal data. The exit status is 1 if something
    /// that Cruller needs is amiss. Save your work first, in case a kernel hangs the GPU.
    Doctor(doctor::Options),
    /// Write the manual pages and the shells' completions
    #[command(hide = true)]
    ShellFiles { folder: PathBuf },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => run::run(&options),
        Command::Compile(options) => compile::compile(&options).map(|()| ExitCode::SUCCESS),
        Command::Devices => devices::list().map(|()| ExitCode::SUCCESS),
        Command::Doctor(options) => doctor::run(&options),
        Command::ShellFiles { folder } => {
            shell_files::write(Command::command(), &folder).map(|()| ExitCode::SUCCESS)
        }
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
