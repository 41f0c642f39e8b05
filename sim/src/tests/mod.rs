//! Tests that act as a driver. The test program contains our libc functions, so each scenario runs
//! in a copy of it that has the simulator turned on, once in strict mode and once not.

use std::fs;
use std::process::Command;

use cruller_gen::chip::Chip;
use cruller_gen::simulator;

/// Declares a test from any settings of the simulator, and what is expected of a closure.
macro_rules! scenario {
    ($name:ident, $expected:expr, $body:expr) => {
        scenario!($name on Skl, [], $expected, $body);
    };
    ($name:ident, $settings:expr, $expected:expr, $body:expr) => {
        scenario!($name on Skl, $settings, $expected, $body);
    };
    ($name:ident on $chip:ident, $expected:expr, $body:expr) => {
        scenario!($name on $chip, [], $expected, $body);
    };
    ($name:ident on $chip:ident, $settings:expr, $expected:expr, $body:expr) => {
        #[test]
        fn $name() {
            let path = concat!(module_path!(), "::", stringify!($name));
            crate::tests::run(path, cruller_gen::chip::Chip::$chip, &$settings, $expected, $body);
        }
    };
}

mod batches;
mod caches;
mod driver;
mod engines;
mod faults;
mod fences;
mod files;
mod generations;
mod images;
mod ioctls;
mod messages;
mod objects;
mod parser;
mod prime;
mod registers;
mod relocations;
mod setup;
mod waits;

enum Expected {
    Passes,
    /// It passes, with this on stderr.
    Says(&'static str),
    /// The process stops with this in its message.
    Stops(&'static str),
    /// The same, but only in strict mode.
    Breaks(&'static str),
}

fn run(path: &str, chip: Chip, settings: &[(&str, &str)], expected: Expected, body: fn()) {
    const IN_CHILD: &str = "CRULLER_SIM_TEST_CHILD";
    if std::env::var_os(IN_CHILD).is_some() {
        return body();
    }
    let (_, name) = path.split_once("::").unwrap();
    for strict in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let errors = folder.path().join("errors");
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", name, "--nocapture"])
            .env(IN_CHILD, "1")
            .env(simulator::PCI_ID, format!("{:#x}", chip.default_model().pci_id))
            .envs(settings.iter().copied())
            .env_remove(simulator::STRICT)
            .envs(strict.then_some((simulator::STRICT, "1")))
            .env(simulator::ERROR_FILE, &errors)
            .env(simulator::STATS_FILE, folder.path().join("stats"))
            .env(simulator::KERNEL_FOLDER, folder.path())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        match (&expected, strict) {
            (Expected::Stops(message), _) | (Expected::Breaks(message), true) => {
                assert!(stderr.contains(message), "strict: {strict}; {stderr}");
                assert_eq!(output.status.code(), Some(simulator::ERROR_STATUS.into()));
                assert_eq!(fs::read_to_string(errors).unwrap(), stderr);
            }
            _ => {
                let passed = String::from_utf8_lossy(&output.stdout).contains(" 1 passed");
                assert!(passed && !errors.exists(), "strict: {strict}; {stderr}");
                if let Expected::Says(message) = expected {
                    assert!(stderr.contains(message), "strict: {strict}; {stderr}");
                }
            }
        }
    }
}
