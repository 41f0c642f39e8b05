//! The driver in a process that its application has set up in an unusual way.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

use crate::support::*;

/// Twice 1e-40 is a denormal of 142,724 units.
const TINY_NUMBERS: &str = "1.50 9.99995e-41 1e-310\n0x22d84\n";

/// The folder of one test, which the environment of each of its processes names.
struct Application(TempDir);

impl Application {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn compile(&self, name: &str, options: &[&str]) -> PathBuf {
        compile_client(self.0.path(), name, options)
    }

    fn run(&self) -> Command {
        let mut command = cruller(&["run", "--sim", "skl", "--strict", "--"]);
        command.current_dir(&self.0).env("XDG_CACHE_HOME", self.0.path());
        command
    }

    fn scenario(&self, name: &str) -> Command {
        let mut command = self.run();
        command.args([
            self.compile("host_process", &["-rdynamic"]),
            built("libcruller.so"),
            name.into(),
        ]);
        command
    }

    fn has_compiler(&self) -> bool {
        let mark = [b"XDG_CACHE_HOME=", self.0.path().as_os_str().as_bytes()].concat();
        glob::glob("/proc/[0-9]*").unwrap().flatten().any(|process| {
            let variables = || fs::read(process.join("environ")).unwrap_or_default();
            process.join("exe").read_link().is_ok_and(|path| path.ends_with("cruller-compiler"))
                && variables().split(|&byte| byte == 0).any(|variable| variable == mark)
        })
    }

    fn await_end_of_compiler(&self) {
        let start = Instant::now();
        while self.has_compiler() {
            assert!(start.elapsed() < Duration::from_secs(60), "a compiler was left behind");
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Standard error must hold nothing but the line of `cruller run`.
    #[track_caller]
    fn prints(&self, command: &mut Command, expected: &str) {
        let Printed { stdout, stderr } = command.exits_with(0);
        assert_eq!((&*stdout, stderr.lines().count()), (expected, 1), "{stderr}");
        self.await_end_of_compiler();
    }
}

macro_rules! scenarios {
    ($($name:ident: $expected:expr),+ $(,)?) => {
        $(#[test]
        fn $name() {
            let application = Application::new();
            application.prints(&mut application.scenario(stringify!($name)), $expected);
        })+
    };
}

scenarios! {
    signals_stay_as_set: "3\n",
    directory_is_gone: "3\n",
    flush_to_zero: TINY_NUMBERS,
    exit_with_work_pending: "",
    fork_and_exec: "3\n100\n",
    fork_during_the_first_call: "3\n3\n3\n",
    unload_with_work_pending: "3\n",
}

#[test]
fn decimal_comma() {
    let application = Application::new();
    let folder = application.0.path();
    command("localedef").args(["-ide_DE", "-fISO-8859-1"]).arg(folder.join("comma")).succeeds();
    let mut run = application.scenario("decimal_comma");
    application.prints(run.env("LOCPATH", folder).env("LC_ALL", "comma"), TINY_NUMBERS);
}

#[test]
fn exec_with_work_pending() {
    let application = Application::new();
    let mut run = application.scenario("exec_with_work_pending");
    let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).unwrap();
    assert_eq!(text, "replaced\n");
    application.await_end_of_compiler();
    assert!(child.wait().unwrap().success());
    output.read_to_string(&mut text).unwrap();
    assert_eq!(text, "replaced\n0\n1\n2\n");
}

#[test]
fn the_cache_is_on_a_full_or_read_only_disk() {
    let application = Application::new();
    let mut run = application.run();
    run.env("LD_PRELOAD", application.compile("failing_disk", &["-shared", "-fPIC"]))
        .env("CRULLER_CACHE_DIR", application.0.path().join("cruller"))
        .arg("/usr/bin/python3")
        .arg(source("tests/clients/program_cache.py"))
        .arg("a_full_or_read_only_disk_still_serves");
    application.prints(&mut run, "");
}

#[test]
fn other_drivers_bring_their_own_llvm() {
    let application = Application::new();
    let vendors = application.0.path().join("vendors");
    fs::create_dir(&vendors).unwrap();
    fs::write(vendors.join("cruller.icd"), built("libcruller.so").as_os_str().as_bytes()).unwrap();
    for name in ["intel.icd", "pocl.icd", "rusticl.icd"] {
        fs::copy(format!("/etc/OpenCL/vendors/{name}"), vendors.join(name)).unwrap();
    }
    let mut run = application.run();
    run.args(["env", "OCL_ICD_VENDORS=./vendors", "RUSTICL_ENABLE=llvmpipe", "/usr/bin/python3"]);
    let names = run.arg(source("tests/clients/other_drivers.py")).succeeds();
    for name in ["Cruller", "Intel", "Portable Computing Language", "rusticl"] {
        assert_eq!(names.matches(name).count(), 2, "{names}");
    }
    application.await_end_of_compiler();
}
