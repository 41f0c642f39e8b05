//! Finding and running the built executables.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::{isa, simulator};

pub const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";

pub fn built(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_BIN_EXE_cruller")).with_file_name(name);
    assert!(path.exists(), "{} is missing: run `./x build`", path.display());
    path
}

/// As `LD_LIBRARY_PATH`, it selects Mesa 25 in place of the system's.
pub fn newer_mesa() -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .with_file_name("newer-mesa/usr/lib/x86_64-linux-gnu");
    assert!(path.exists(), "{} is missing: run `./x test`", path.display());
    path
}

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command that is stopped if it hangs, and leaves the user's caches alone.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--verbose", "--kill-after=5", "900"]).arg(program);
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command.env_remove("CRULLER_CACHE_DIR").env_remove("CRULLER_CACHE_MIB");
    command
}

/// Builds a program of `tests/clients` in a folder, and gives its path.
pub fn compile_client(folder: &Path, name: &str, options: &[&str]) -> PathBuf {
    let (text, output) = (source(&format!("tests/clients/{name}.c")), folder.join(name));
    command("cc").args(["-Wall", "-Werror", "-o"]).args([&output, &text]).args(options).succeeds();
    output
}

pub fn cruller(arguments: &[&str]) -> Command {
    let mut command = command(built("cruller"));
    command.args(arguments);
    command
}

pub fn on_pocl(executable: &str) -> Command {
    let mut command = command(built(executable));
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl");
    command.env("OCL_ICD_VENDORS", POCL).env("POCL_CACHE_DIR", cache);
    command
}

/// How many cases `utest_run` runs by default.
pub fn case_count() -> usize {
    command(built("utest_run")).arg("-l").succeeds().lines().count()
}

/// What the unit tests may need, but Cruller does not offer on a chip.
pub fn absent_features(chip: Chip) -> &'static [&'static str] {
    match chip {
        Chip::Ivb | Chip::Byt | Chip::Hsw => &[
            "__opencl_c_device_enqueue",
            "cl_khr_fp16",
            "coarse_grained_svm",
            "opencl_c_2_0",
            "readable_nv12",
        ],
        Chip::Chv | Chip::Ehl => &["coarse_grained_svm"],
        _ => &[],
    }
}

/// Checks that `utest_run` skipped cases for want of exactly these features. Returns how many.
#[track_caller]
pub fn assert_skipped_only_for(report: &str, absent: &[&str]) -> usize {
    let skips = report.lines().filter_map(|line| line.split_once("[SKIPPED] needs "));
    let reasons: Vec<_> = skips.map(|(_, reason)| reason).collect();
    assert_eq!(BTreeSet::from_iter(&reasons), BTreeSet::from_iter(absent));
    reasons.len()
}

/// Checks that `utest_run` failed exactly these cases, each with its symptom, and passed all others
/// that need none of the `absent` features.
#[track_caller]
pub fn assert_only_these_failed(report: &str, faults: &[(&str, &str)], absent: &[&str]) {
    for (case, symptom) in faults {
        let details = report.split_once(&format!("\n{case}()    [FAILED]\n"));
        let (_, details) = details.unwrap_or_else(|| panic!("{case} did not fail:\n{report}"));
        let details: Vec<_> = details.lines().take_while(|line| line.starts_with(' ')).collect();
        assert_contains(&details.join("\n"), symptom);
    }
    let passes = case_count() - faults.len() - assert_skipped_only_for(report, absent);
    assert_contains(report, &format!("  pass: {passes}\n  fail: {}\n", faults.len()));
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

pub trait Expect {
    #[track_caller]
    fn exits_with(&mut self, code: i32) -> Printed;

    /// Returns the standard output.
    #[track_caller]
    fn succeeds(&mut self) -> String {
        self.exits_with(0).stdout
    }

    #[track_caller]
    fn complains(&mut self, code: i32, complaint: &str) {
        assert_contains(&self.exits_with(code).stderr, complaint);
    }
}

impl Expect for Command {
    fn exits_with(&mut self, code: i32) -> Printed {
        let output = self.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let status = output.status;
        assert!(status.code() == Some(code), "{self:?} gave {status}\n{stdout}\n{stderr}");
        Printed { stdout, stderr }
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub struct Simulated {
    pub stdout: String,
    /// The statistics of each walker.
    pub launches: Vec<serde_json::Value>,
}

/// Runs a program with our driver on a strict simulated Skylake, with empty caches. Then checks
/// that iga64 reads every kernel that ran as we do.
#[track_caller]
pub fn simulate(program: impl AsRef<OsStr>, arguments: &[&str]) -> Simulated {
    simulate_on(Chip::Skl, program, arguments)
}

#[track_caller]
pub fn simulate_on(chip: Chip, program: impl AsRef<OsStr>, arguments: &[&str]) -> Simulated {
    let (folder, kernels) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let stdout =
        cruller(&["run", "--sim", &chip.to_string(), "--strict", "--stats", "stats.jsonl", "--"])
            .arg(program)
            .args(arguments)
            .current_dir(&folder)
            .env("XDG_CACHE_HOME", folder.path())
            .env(simulator::KERNEL_FOLDER, kernels.path())
            .env(simulator::NO_EXCUSES, "1")
            .succeeds();
    assert_iga_agrees(chip, kernels.path());
    let stats = fs::read_to_string(folder.path().join("stats.jsonl")).unwrap();
    let launches = stats.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    Simulated { stdout, launches }
}

/// iga64 lacks Gen7, whose code differs from Haswell's only in its messages, the unit of a `jmpi`
/// and the counting of doubles. So both read it as Haswell's.
#[track_caller]
pub fn assert_iga_agrees(chip: Chip, folder: &Path) {
    let generation = chip.generation().max(Generation::Gen75);
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "there are no kernels to check");
    for path in paths {
        if let Err(error) = isa::iga::compare(generation, &fs::read(&path).unwrap()) {
            panic!("{}: {error}", path.display());
        }
    }
}
