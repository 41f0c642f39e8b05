//! Samples of the long suites on Cruller.

use std::path::Path;

use cruller_gen::chip::Chip;

use crate::piglit::counts;
use crate::support::*;

fn run(results: &Path, arguments: &[&str]) -> String {
    let mut command = command(built("conformance"));
    command
        .args(["--driver", "cruller", "--chip", "skl", "--results"])
        .arg(results)
        .args(arguments)
        .succeeds()
}

#[test]
fn a_sample_of_piglit_passes_and_is_counted_apart_from_intels() {
    let results = tempfile::tempdir().unwrap();
    let cases = ["@clgetplatformids", "@for-loop", "@define-gentype", "@call-clobbers-amdgcn"];
    let mut arguments = vec!["--suite", "piglit"];
    arguments.extend(cases.iter().flat_map(|case| ["--case", case]));
    assert_eq!(counts(&run(results.path(), &arguments)), [[3, 0, 0, 1, 706]]);
    assert!(results.path().join("cruller/piglit/skl/program@execute@for-loop.log").exists());
    assert!(!results.path().join("piglit").exists());
}

#[test]
fn twenty_random_kernels_agree_with_the_host() {
    let results = tempfile::tempdir().unwrap();
    let report = run(results.path(), &["--suite", "random", "--case", "seeds-0000"]);
    assert_eq!(counts(&report), [[1, 0, 0, 0, 99]]);
}

/// Without split sends, a spilled part of a message's response is copied to lie beside a header.
#[test]
fn spilled_responses_leave_their_neighbours_alone() {
    for chip in [Chip::Hsw, Chip::Bdw] {
        assert_contains(&simulate_on(chip, built("random_run"), &["255"]).stdout, "255: agrees");
    }
}

#[test]
fn another_drivers_suite_is_refused() {
    command(built("conformance")).args(["--suite", "random"]).complains(2, "see --driver");
}
