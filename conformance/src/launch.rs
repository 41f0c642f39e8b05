//! Running one case on the strict simulator, and keeping its log and verdict.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use cruller_gen::chip::Chip;
use cruller_gen::simulator;

use crate::error::{Context, Error};
use crate::suites::{Case, Suite, Verdict};

/// How `timeout` exits when the time is up.
const TIMED_OUT: i32 = 124;

/// One suite on one chip.
pub struct Launcher<'a> {
    pub suite: &'a Suite,
    pub chip: Chip,
    pub strict: bool,
    pub simulator: &'a Path,
    /// The folder of all the driver's results.
    pub results: &'a Path,
    pub timeout: Duration,
    pub build_id: u32,
}

impl Launcher<'_> {
    fn folder(&self) -> PathBuf {
        let mode = if self.strict { "" } else { "-lenient" };
        self.results.join(self.suite.name).join(format!("{}{mode}", self.chip))
    }

    pub fn file(&self, case: &Case, extension: &str) -> PathBuf {
        self.folder().join(format!("{}.{extension}", case.name.replace('/', "_")))
    }

    /// The verdict of the last run of a case, if that run finished.
    pub fn recorded(&self, case: &Case) -> Option<Verdict> {
        serde_json::from_slice(&fs::read(self.file(case, "json")).ok()?).ok()
    }

    fn stamp(&self) -> String {
        format!("{:08x} {}\n", self.build_id, self.suite.flags)
    }

    /// Whether the recorded verdict came from this build, with the same flags.
    pub fn is_current(&self, case: &Case) -> bool {
        fs::read_to_string(self.file(case, "build")).is_ok_and(|stamp| stamp == self.stamp())
    }

    /// Gives no verdict if the time `left` to the suite runs out first.
    pub fn run(&self, case: &Case, left: Duration) -> Result<Option<Verdict>, Error> {
        // The drivers keep their compiled programs there, which makes a second run much quicker.
        let cache = self.results.join("cl_cache");
        for folder in [&self.folder(), &cache] {
            fs::create_dir_all(folder).context("make", folder)?;
        }
        let [log, errors, record] = ["log", "errors", "json"].map(|end| self.file(case, end));
        // Another run may share the folder, and be at the same case.
        let claim = File::options().create(true).append(true).open(&record);
        let _claim = claim.and_then(|file| file.lock().map(|()| file)).context("lock", &record)?;
        for path in [&errors, &record] {
            fs::write(path, "").context("write", path)?;
        }
        // To `timeout`, 0 means no limit.
        let seconds = self.timeout.min(left.max(Duration::from_secs(1))).as_secs();
        let output = File::create(&log).context("write", &log)?;
        let library = File::open(self.simulator).context("read", self.simulator)?;
        let pci_id = format!("{:#06x}", self.chip.default_model().pci_id);
        let status = Command::new("timeout")
            .args(["--foreground", "--kill-after=5", &seconds.to_string()])
            .arg(&case.program)
            .args(&case.arguments)
            .env_remove("OCL_ICD_FILENAMES")
            .env("cl_cache_dir", &cache)
            .env("XDG_CACHE_HOME", &cache)
            .env_remove("CRULLER_CACHE_DIR")
            .env("LD_PRELOAD", preload_name(&library))
            .env(simulator::PCI_ID, vec![pci_id; self.suite.gpus].join(","))
            .env_remove(simulator::STRICT)
            .envs(self.strict.then_some((simulator::STRICT, "1")))
            .env(simulator::ERROR_FILE, &errors)
            .envs(case.environment.iter().cloned())
            .current_dir(case.folder.clone().unwrap_or_else(|| self.folder()))
            .stdin(Stdio::null())
            .stdout(output.try_clone().context("write", &log)?)
            .stderr(output)
            .status()
            .context("start", "timeout")?;
        let reported = read(&errors)?;
        fs::remove_file(&errors).context("remove", &errors)?;
        let timed_out = status.code() == Some(TIMED_OUT);
        let verdict = match reported.lines().next() {
            Some(error) => Verdict::Fail(symptom(error)),
            None if timed_out && left < self.timeout => return Ok(None),
            None if timed_out => Verdict::Fail("timed out".into()),
            None => (self.suite.judge)(&read(&log)?, status.success()),
        };
        let json = serde_json::to_vec(&verdict).expect("a verdict is plain data");
        let stamp = self.file(case, "build");
        fs::write(&stamp, self.stamp()).context("write", &stamp)?;
        fs::write(&record, json).context("write", &record)?;
        Ok(Some(verdict))
    }
}

/// A simulator's error without the addresses of commands and objects, which differ from run to run.
fn symptom(error: &str) -> String {
    let is_address = |word: &str| {
        word.starts_with("0x") && word.matches(char::is_alphanumeric).count() > "0x12345678".len()
    };
    let words = error[error.find("at kernel").unwrap_or(0)..].split(' ');
    Vec::from_iter(words.map(|word| if is_address(word) { "ADDRESS" } else { word })).join(" ")
}

/// LD_PRELOAD cannot quote a space or a colon, so it names the library by descriptor.
pub fn preload_name(library: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd())
}

fn read(path: &Path) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&fs::read(path).context("read", path)?).into_owned())
}
