//! `cruller run`.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::num::NonZeroU32;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

use cruller_gen::chip::{Chip, Model};
use cruller_gen::gem::Gpu;
use cruller_gen::simulator::{self, Fault};

use crate::companion::{DRIVER, Library};
use crate::error::{Context, Error};
use crate::{child, devices};

#[derive(clap::Args)]
pub struct Options {
    /// Simulate this chip, given by name or PCI id (see `cruller devices`); several give several GPUs
    #[arg(long, value_name = "CHIP", value_delimiter = ',', value_parser = devices::parse)]
    sim: Vec<Model>,
    /// Use the driver that this .icd file names, in place of Cruller
    #[arg(long, value_name = "FILE")]
    icd: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten, next_help_heading = "Simulator")]
    settings: Settings,
}

#[derive(clap::Args, Default, PartialEq)]
struct Settings {
    /// Append a line of JSON for each kernel launch (GPGPU_WALKER)
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Make any breach of a hardware or kernel rule an error
    #[arg(long)]
    strict: bool,
    /// Report out-of-bounds accesses in kernels
    #[arg(long)]
    check: bool,
    /// Print each batch, decoded, on stderr, or append it to FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    trace: Option<Option<PathBuf>>,
    /// Run only each process's first kernel launch, so as to time the host side
    #[arg(long)]
    no_exec: bool,
    /// Slow the modelled GPU's clock, which timestamps and hang detection share
    #[arg(long, value_name = "N")]
    clock_divide: Option<NonZeroU32>,
    /// Scale the modelled latencies of global memory: 50 halves them, and 200 doubles them
    #[arg(long, value_name = "N")]
    latency_percent: Option<u16>,
    /// Make the kernel or GPU misbehave: alloc:N, ioctl:N, interrupt, swizzle, refuse:FEATURE, fuse:N, space:N, hang:N,
    /// reset:N, wedge:N, freeze:N, negate:OPCODE or node:TROUBLE
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    inject: Vec<Fault>,
    /// Vary the order in which work-groups and threads run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Settings {
    /// Sets or clears each variable, so that none is inherited from an outer run.
    fn pass_to(&self, command: &mut Command) -> Result<(), Error> {
        let flag = |set: bool| set.then(|| OsString::from("1"));
        let trace = match &self.trace {
            Some(None) => Some(simulator::STANDARD_ERROR.into()),
            Some(Some(path)) => Some(appendable(path)?),
            None => None,
        };
        let faults: Vec<_> = self.inject.iter().map(Fault::to_string).collect();
        for (name, value) in [
            (simulator::STATS_FILE, self.stats.as_deref().map(appendable).transpose()?),
            (simulator::STRICT, flag(self.strict)),
            (simulator::CHECK, flag(self.check)),
            (simulator::TRACE_FILE, trace),
            (simulator::NO_EXEC, flag(self.no_exec)),
            (simulator::CLOCK_DIVIDE, self.clock_divide.map(|number| number.to_string().into())),
            (simulator::LATENCY_PERCENT, self.latency_percent.map(|it| it.to_string().into())),
            (simulator::INJECT, (!faults.is_empty()).then(|| faults.join(",").into())),
            (simulator::SEED, self.seed.map(|number| number.to_string().into())),
        ] {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(())
    }
}

/// Makes sure that a file can be appended to, and names it so that it is found from any folder.
fn appendable(path: &Path) -> Result<OsString, Error> {
    File::options().create(true).append(true).open(path).context("write", path)?;
    Ok(path::absolute(path).context("find", path)?.into())
}

pub fn run(options: &Options) -> Result<ExitCode, Error> {
    let folder = tempfile::tempdir().context("make a folder in", env::temp_dir())?;
    let (icd, errors) = (folder.path().join("driver.icd"), folder.path().join("errors"));
    let (text, _open_driver) = match &options.icd {
        Some(path) => (library_in(path)?, None),
        None => {
            let driver = Library::open(DRIVER, folder.path())?;
            (driver.path.as_os_str().as_bytes().to_vec(), Some(driver))
        }
    };
    fs::write(&icd, [&text[..], b"\n"].concat()).context("write", &icd)?;
    fs::write(&errors, "").context("write", &errors)?;

    let program = &options.command[0];
    let mut command = Command::new(program);
    command.args(&options.command[1..]);
    command.env("OCL_ICD_VENDORS", folder.path()).env_remove("OCL_ICD_FILENAMES");

    let gpu = if options.sim.is_empty() { Gpu::find().into_iter().next() } else { None };
    let _open_library = match gpu {
        Some(_) if options.settings != Settings::default() => return Err(Error::NotSimulated),
        Some(gpu) => {
            eprintln!("cruller: running on {} at {}", describe(gpu.model), gpu.path.display());
            None
        }
        None => {
            let library = Library::open(simulator::LIBRARY, folder.path())?;
            simulate(&mut command, options, &library, &errors)?;
            Some(library)
        }
    };

    let status = child::supervise(&mut command)
        .map_err(|cause| Error::Start { program: program.into(), cause })?;
    let reported = fs::read(&errors).context("read", &errors)?;
    drop(folder);
    if status.success() && !reported.is_empty() {
        let reported = String::from_utf8_lossy(&reported);
        eprintln!("cruller: the simulator reported an error:\n{}", reported.trim_end());
        return Ok(simulator::ERROR_STATUS.into());
    }
    Ok(child::imitate(status))
}

pub fn describe(model: Model) -> String {
    format!("{} ({}, {:#06x})", model.name, model.chip, model.pci_id)
}

/// What an .icd file names.
pub fn library_in(path: &Path) -> Result<Vec<u8>, Error> {
    let text = fs::read(path).context("read", path)?;
    let library = text.trim_ascii();
    if library.is_empty() || library.iter().any(u8::is_ascii_control) {
        return Err(Error::NotAnIcd(path.to_owned()));
    }
    Ok(library.to_vec())
}

/// Puts the simulator under the command.
fn simulate(
    command: &mut Command,
    options: &Options,
    library: &Library,
    errors: &Path,
) -> Result<(), Error> {
    let (models, reason) = match &options.sim[..] {
        [] => (&[Chip::Skl.default_model()][..], "no supported GPU was found; "),
        chosen => (chosen, ""),
    };
    let ids: Vec<_> = models.iter().map(|model| format!("{:#06x}", model.pci_id)).collect();
    command.env(simulator::PCI_ID, ids.join(","));
    command.env(simulator::ERROR_FILE, errors);
    options.settings.pass_to(command)?;
    if options.icd.is_some() {
        command.env(simulator::TRUST_CACHING, "1");
    }

    // The user's libraries stay first, which AddressSanitizer insists on.
    let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
    if !preload.is_empty() {
        preload.push(":");
    }
    preload.push(library.preload_name());
    command.env("LD_PRELOAD", preload);

    for &model in models {
        eprintln!("cruller: {reason}running on a simulated {}", describe(model));
    }
    Ok(())
}
