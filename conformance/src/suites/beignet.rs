//! Beignet's own unit tests that use standard OpenCL, on Beignet or on Cruller.
//!
//! On Beignet each case also passes Beignet's self-test, without which it hides the device.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::Command;

use cruller_gen::chip::Chip;
use cruller_gen::simulator;

use super::{CRULLER_KNOWN, Case, Folders, Listing, Suite, Verdict};
use crate::driver::Driver;
use crate::error::{Context, Error};
use crate::launch::preload_name;

pub const SUITE: Suite = Suite {
    name: "beignet",
    chips: &[Chip::Ivb, Chip::Byt, Chip::Hsw],
    flags: "",
    long: false,
    gpus: 1,
    cases,
    judge,
    known: include_str!("../../known/beignet.ron"),
};

pub const ON_CRULLER: Suite = Suite { judge: judge_cruller, known: CRULLER_KNOWN, ..SUITE };

/// The build's script says where Beignet's parts are. It also turns the self-test off.
const LAUNCH: &str =
    r#". "$0/utests/setenv.sh"; unset OCL_IGNORE_SELF_TEST; exec "$0/utests/utest_run" "$@""#;

/// The tests are linked to Beignet itself, so the ICD loader has to come before it.
const THROUGH_LOADER: &str = r#"LD_PRELOAD="$LD_PRELOAD libOpenCL.so.1"; "#;

/// Parts of the names of cases that use Intel's extensions or Beignet's private functions.
const NOT_STANDARD: &[&str] = &[
    "sub_group",
    "subgroup",
    "motion_estimate",
    "intra_prediction",
    "skip_check",
    "planar_yuv",
    "boname",
    "compiler_time_stamp",
];

fn cases(_: &Suite, folders: &Folders, chip: Chip) -> Result<Listing, Error> {
    let Some(folder) = &folders.beignet else { return Ok(Listing::Needs("--beignet")) };
    let (prefix, environment) = match folders.driver {
        Driver::Others => ("", Vec::new()),
        Driver::Cruller => (THROUGH_LOADER, folders.driver.opencl_environment()?),
    };
    let arguments = |last: &str| -> Vec<OsString> {
        vec!["-c".into(), [prefix, LAUNCH].concat().into(), folder.into(), last.into()]
    };
    // It lists nothing until it has opened a device.
    let library = File::open(&folders.simulator).context("read", &folders.simulator)?;
    let listed = Command::new("sh")
        .args(arguments("-l"))
        .env("LD_PRELOAD", preload_name(&library))
        .env(simulator::PCI_ID, format!("{:#06x}", chip.default_model().pci_id))
        .envs(environment.iter().cloned())
        .output()
        .context("start", "sh")?;
    let text = String::from_utf8_lossy(&listed.stdout);
    let names: BTreeSet<_> = text.lines().filter(|line| super::is_identifier(line)).collect();
    if names.is_empty() {
        let complaint = String::from_utf8_lossy(&listed.stderr);
        return Err(io::Error::other(complaint.trim())).context("list the tests in", folder);
    }
    let standard =
        names.into_iter().filter(|name| !NOT_STANDARD.iter().any(|it| name.contains(it)));
    let case = |name: &str| Case {
        name: name.into(),
        program: "sh".into(),
        arguments: arguments(name),
        environment: environment.clone(),
        folder: None,
    };
    Ok(Listing::Cases(standard.map(case).collect()))
}

fn judge_cruller(output: &str, succeeded: bool) -> Verdict {
    match judge(output, succeeded) {
        Verdict::Pass if !output.contains(r#"platform_name "Cruller""#) => {
            Verdict::Fail("another driver ran".into())
        }
        verdict => verdict,
    }
}

fn judge(output: &str, succeeded: bool) -> Verdict {
    if let Some((_, rest)) = output.split_once("[FAILED]") {
        // The message ends with the path of the source file, which depends on the build.
        let message = rest.trim().lines().next().unwrap_or_default();
        Verdict::Fail(message.split(", at file").next().unwrap_or(message).into())
    } else if !succeeded || !output.contains("[SUCCESS]") || !output.contains("  fail: 0\n") {
        Verdict::Fail("no pass was reported".into())
    } else if output.to_lowercase().contains("skip!") {
        Verdict::Skip
    } else {
        Verdict::Pass
    }
}
