//! `cruller doctor`, on simulated GPUs with and without faults.

use std::fs;
use std::process::Command;

use cruller_gen::chip::Chip;
use cruller_gen::simulator;
use strum::VariantArray;
use tempfile::TempDir;

use crate::support::*;

struct Visit {
    folder: TempDir,
    command: Command,
}

/// `wrapper` comes between `cruller run` and the doctor.
fn visit(options: &[&str], wrapper: &[&str]) -> Visit {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), cruller(&["run", "--strict"]));
    command.args(options).arg("--").args(wrapper).arg(built("cruller")).arg("doctor");
    command.current_dir(&folder).env(simulator::NO_EXCUSES, "1");
    Visit { folder, command }
}

fn with_fault(fault: &str) -> Visit {
    visit(&["--sim", "skl", "--inject", fault], &[])
}

impl Visit {
    /// The report starts with what was shown, and names nothing of the user's.
    #[track_caller]
    fn report(mut self, status: i32) -> String {
        let shown = self.command.exits_with(status).stdout;
        let report = fs::read_to_string(self.folder.path().join("cruller-report.txt")).unwrap();
        for line in report.lines().filter(|line| !line.starts_with("    |")) {
            assert_contains(&shown, line);
        }
        assert_contains(&report, "The GPU is SIMULATED");
        for private in [source(""), built("cruller"), std::env::temp_dir().join(".tmp")] {
            assert!(!report.contains(private.to_str().unwrap()), "{report}");
        }
        report
    }
}

#[track_caller]
fn verdict<'a>(report: &'a str, check: &str) -> &'a str {
    let found = report.lines().find_map(|line| line.split_once(&format!("] {check} ")));
    found.unwrap_or_else(|| panic!("{check} is not in:\n{report}")).1.trim()
}

#[test]
fn every_chip_is_healthy_and_the_manual_lists_every_check() {
    let manual = fs::read_to_string(source("docs/doctor.md")).unwrap();
    for chip in Chip::VARIANTS {
        let report = visit(&["--sim", &chip.to_string()], &[]).report(0);
        let checks: Vec<_> = report.lines().filter_map(|line| line.split_once("] ")).collect();
        assert!(checks.len() > 50, "{report}");
        assert_eq!(verdict(&report, "icd_loader"), "ok");
        for (_, check) in checks {
            let name = check.strip_suffix(" ok").unwrap_or_else(|| panic!("{report}"));
            assert_contains(&manual, &format!("`{}`", name.trim()));
        }
    }
}

#[test]
fn what_stands_in_the_way_is_explained() {
    for (fault, problem, remedy) in [
        ("node:missing", "has no render node", "modprobe i915"),
        ("node:denied", "Permission denied", "adduser $USER render"),
        ("node:xe", "the xe driver has the GPU", "xe.force_probe"),
        ("node:unknown-chip", "0x9a49 is not a supported chip", "intel-opencl-icd"),
        ("refuse:mmap-offset", "too old", "Linux 5.6"),
    ] {
        let report = with_fault(fault).report(1);
        [problem, remedy, "Problems: 1."].iter().for_each(|part| assert_contains(&report, part));
        assert!(!report.contains("Checks of"), "{report}");
    }
}

#[test]
fn a_missing_or_stale_entry_is_explained_and_the_gpu_still_tested() {
    let vendors = tempfile::tempdir().unwrap();
    let setting = format!("OCL_ICD_VENDORS={}", vendors.path().display());
    let report = || visit(&["--sim", "hsw"], &["env", &setting]).report(1);
    fs::copy(POCL, vendors.path().join("pocl.icd")).unwrap();
    let missing = report();
    assert_contains(&missing, "Cruller has no ICD entry");
    assert_eq!(verdict(&missing, "local_memory"), "ok");

    let gone = vendors.path().join("gone/libcruller.so");
    fs::write(vendors.path().join("cruller.icd"), format!("{}\r\n", gone.display())).unwrap();
    assert_contains(&report(), "names a file that is gone");
}

#[test]
fn a_wrong_result_comes_with_its_first_difference_and_its_batch() {
    let report = with_fault("negate:math").report(1);
    assert_eq!(verdict(&report, "work_items"), "ok");
    assert_contains(verdict(&report, "arithmetic"), "FAILED: out[0] is 0x");
    assert_contains(verdict(&report, "math_large_angles"), "differs: sin[0] is -0.8");
    let evidence = report.split("\n[").find(|part| part.contains("] arithmetic ")).unwrap();
    for part in [", not 0x057054d5", "GPGPU_WALKER", "RENDER_SURFACE_STATE", "math.iqot", "{EOT}"] {
        assert_contains(evidence, part);
    }
}

#[test]
fn a_difference_that_cruller_does_not_rely_on_is_no_problem() {
    let report = with_fault("negate:smov").report(0);
    assert_contains(verdict(&report, "smov"), "differs: result[1] is 0xffffffff, not 0x00000001");
    assert_contains(
        &report,
        "Problems: 0. Differences from the simulator that do not affect Cruller: 1.",
    );
}

#[test]
fn hangs_end_the_checks_and_leave_their_batches() {
    let mut frozen = with_fault("freeze:1");
    frozen.command.args(["--time-limit", "2"]);
    for (visit, reason) in
        [(with_fault("hang:1"), "the GPU hung"), (frozen, "had not ended after 2s")]
    {
        let report = visit.report(1);
        assert_contains(verdict(&report, "one_thread"), reason);
        assert_contains(&report, "were not run, as the GPU keeps hanging");
        assert_contains(&report, "GPGPU_WALKER");
    }
}

#[test]
fn a_refused_request_fails_only_the_checks_that_make_it() {
    let report = with_fault("alloc:4").report(1);
    assert_eq!(verdict(&report, "empty_batch"), "ok");
    assert_contains(verdict(&report, "bytes"), "FAILED: i915 refused a request");
}

#[test]
fn each_gpu_is_checked() {
    let report = visit(&["--sim", "ivb,icl"], &[]).report(0);
    let (first, second) = report.split_once("Checks of renderD129").unwrap();
    assert_eq!([verdict(first, "mad_rounds_twice"), verdict(second, "math_halves")], ["ok"; 2]);
}

#[test]
fn a_report_that_cannot_be_written_is_refused_at_once() {
    cruller(&["doctor", "--report", "/absent/report"]).complains(1, "cannot write /absent/report");
}
