//! What the Khronos OpenCL-CTS's suites share, and those that list their own tests.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use cruller_gen::chip::Chip;

use super::{CRULLER_CHIPS, CRULLER_KNOWN, Case, Folders, Listing, Suite, Verdict};
use crate::error::{Context, Error};

/// The suite in the folder of that name, with a case for each test that it lists.
pub const fn suite(name: &'static str) -> Suite {
    Suite {
        name,
        chips: CRULLER_CHIPS,
        flags: "",
        long: false,
        gpus: 1,
        cases: listed,
        judge,
        known: CRULLER_KNOWN,
    }
}

pub fn listed(suite: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let stem = match suite.name {
        "multiple_device_context" => "multiples",
        "SVM" => "svm",
        name => name,
    };
    let program = format!("{}/test_{stem}", suite.name);
    let Some(path) = locate(folders, &program) else { return Ok(Listing::Needs("--cts")) };
    let usage = Command::new(&path).arg("-h").output().context("start", &path)?;
    let usage = String::from_utf8_lossy(&usage.stdout);
    let indented = usage.lines().filter(|line| line.starts_with('\t')).map(str::trim);
    let names: Vec<_> = indented.filter(|line| super::is_identifier(line)).collect();
    if names.is_empty() {
        return Err(io::Error::other("it names none")).context("list the tests in", path);
    }
    cases(folders, &program, suite.flags, names.into_iter().map(test))
}

fn locate(folders: &Folders, program: &str) -> Option<PathBuf> {
    Some(folders.cts.as_ref()?.join("test_conformance").join(program))
}

/// A case for each name and its arguments. `program` is relative to `test_conformance`. As in a
/// shell, a flag with `=` sets a variable.
pub fn cases(
    folders: &Folders,
    program: &str,
    flags: &str,
    cases: impl IntoIterator<Item = (String, Vec<String>)>,
) -> Result<Listing, Error> {
    let Some(program) = locate(folders, program) else { return Ok(Listing::Needs("--cts")) };
    let variables = || flags.split_whitespace().filter_map(|flag| flag.split_once('='));
    let words = || flags.split_whitespace().filter(|flag| !flag.contains('=')).map(String::from);
    let case = |(name, arguments): (String, Vec<String>)| {
        let mut case = Case::opencl(folders, name, program.clone(), words().chain(arguments))?;
        case.environment.extend(variables().map(|(name, value)| (name.into(), value.into())));
        // `compiler` includes headers from there.
        case.folder = program.parent().map(Into::into);
        Ok(case)
    };
    cases.into_iter().map(case).collect::<Result<_, _>>().map(Listing::Cases)
}

/// A case named as the one test that it runs.
pub fn test(name: &str) -> (String, Vec<String>) {
    (name.into(), vec![name.into()])
}

/// How tests say, in lower case, that they did nothing. Most go on to report a pass.
const SKIPPED: &[&str] = &[
    "skip",
    " test not supported",
    "test not run",
    "test not executed",
    "svm_atomics not supported",
    "implicitly passing",
    "_hints is not supported",
    "cl_khr_create_command_queue is not supported",
    "does not support cl_exec_native_kernel",
];

/// Lines of tests that leave out one of their many inputs, and check the rest.
const LEFT_OUT: &[&str] = &[
    "\tskipped: cl_device_",
    "cl_device_queue_on_device_max_size = 0, skipped",
    "copy overlap reported",
    "format not supported for cl_khr_image2d_from_buffer",
    "not supported, skipped",
    "rlx skip correctness testing",
    "skipping clsvmalloc with flags",
    "skipping opencl c 1.0",
    "skipping reduced precision testing",
    "skipping test as local_size is small",
    "skipping test for size 3",
    "tc result: skipped",
];

pub fn judge(output: &str, succeeded: bool) -> Verdict {
    let has_line = |start| output.lines().any(|line| line.starts_with(start));
    let is_skip = |line: &str| {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
        says(SKIPPED) && !says(LEFT_OUT)
    };
    if !succeeded || !(has_line("PASSED") || has_line("SKIPPED")) || has_line("FAILED") {
        // The harness calls it an error to have been asked for one thread.
        let mut lines = output.lines().filter(|line| !line.contains("Running single threaded"));
        let error = lines.find_map(|line| line.find("ERROR").map(|at| line[at..].trim()));
        Verdict::Fail(error.unwrap_or("no pass was reported").into())
    } else if output.to_lowercase().lines().any(is_skip) {
        Verdict::Skip
    } else {
        Verdict::Pass
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_after_a_skip_is_a_skip() {
        let after = |line: &str| judge(&format!("sum...\n{line}\nPASSED test.\n"), true);
        assert_eq!(after("sum passed"), Verdict::Pass);
        assert_eq!(after("No images. Skipping test...\nsum passed"), Verdict::Skip);
        assert_eq!(after("sum test not supported"), Verdict::Skip);
        assert_eq!(after("Skipping test for size 3\nsum passed"), Verdict::Pass);
        assert_eq!(after("ERROR: 3\nFAILED sub-test."), Verdict::Fail("ERROR: 3".into()));
        assert!(matches!(judge("Skipping\nPASSED test.", false), Verdict::Fail(_)));
        assert!(matches!(judge("sum...", true), Verdict::Fail(_)));
    }
}
