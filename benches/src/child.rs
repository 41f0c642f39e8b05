//! Running this executable on a driver, and hearing its answer.

use std::env::current_exe;
use std::path::Path;
use std::process::Command;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;

pub const INTEL: &str = "/etc/OpenCL/vendors/intel.icd";
/// The options that choose Cruller, and Intel's driver.
pub const DRIVERS: [&[&str]; 2] = [&[], &["--icd", INTEL]];
const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";

/// Each of these is a command that the executable's name is added to.
pub fn simulated(options: &[&str]) -> Result<Command> {
    let mut command = Command::new(current_exe()?.with_file_name("cruller"));
    command.arg("run").args(options).arg("--");
    Ok(command)
}

pub fn on_pocl() -> Command {
    let mut command = Command::new("env");
    command.env("OCL_ICD_VENDORS", POCL);
    command
}

pub fn on_oclgrind() -> Command {
    Command::new("oclgrind")
}

/// Makes `folder` the command's own, which also takes the drivers' caches.
pub fn confine(command: &mut Command, folder: &Path) {
    command.current_dir(folder).env("XDG_CACHE_HOME", folder).env_remove("CRULLER_CACHE_DIR");
}

pub fn output_in(folder: &Path, command: &mut Command) -> Result<Vec<u8>> {
    confine(command, folder);
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} gave {}:\n{complaint}", output.status).into());
    }
    Ok(output.stdout)
}

pub fn ask_in<T: DeserializeOwned>(
    folder: &Path,
    mut command: Command,
    arguments: &[&str],
) -> Result<T> {
    Ok(serde_json::from_slice(&output_in(folder, command.arg(current_exe()?).args(arguments))?)?)
}

/// It runs in an empty folder.
pub fn ask<T: DeserializeOwned>(command: Command, arguments: &[&str]) -> Result<T> {
    ask_in(tempfile::tempdir()?.path(), command, arguments)
}

pub fn answer(value: &impl Serialize) -> Result<bool> {
    println!("{}", serde_json::to_string(value)?);
    Ok(true)
}
