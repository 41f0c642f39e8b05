//! Running this executable on a driver, and hearing its answer.

use std::env::current_exe;
use std::process::Command;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;

pub const INTEL: &str = "/etc/OpenCL/vendors/intel.icd";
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

/// It runs in an empty folder, which also takes the drivers' caches.
pub fn ask<T: DeserializeOwned>(mut command: Command, arguments: &[&str]) -> Result<T> {
    let folder = tempfile::tempdir()?;
    command.arg(current_exe()?).args(arguments).current_dir(&folder);
    command.env("XDG_CACHE_HOME", folder.path()).env_remove("CRULLER_CACHE_DIR");
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} gave {}:\n{complaint}", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn answer(value: &impl Serialize) -> Result<bool> {
    println!("{}", serde_json::to_string(value)?);
    Ok(true)
}
