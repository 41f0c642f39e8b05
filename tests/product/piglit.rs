//! A sample of piglit on Intel's driver, and how the conformance runner counts.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::*;

fn piglit(results: &Path, arguments: &[&str]) -> Command {
    let mut command = command(built("conformance"));
    command.args(["--suite", "piglit", "--results"]).arg(results).args(arguments);
    command
}

/// Passed, failed, known failures, skipped and not run, for each chip.
pub fn counts(report: &str) -> Vec<Vec<u32>> {
    let rows = report.lines().skip_while(|line| !line.starts_with("suite")).skip(1);
    let numbers = |row: &str| {
        row.split_whitespace().skip(2).take(5).map(|count| count.parse().unwrap()).collect()
    };
    rows.map(numbers).collect()
}

#[test]
fn a_sample_passes_on_five_chips() {
    let results = tempfile::tempdir().unwrap();
    let cases = ["builtin-int-mad_hi", "builtin-float-exp10", "vload-uint-global", "for-loop"];
    let arguments: Vec<_> = cases.iter().flat_map(|case| ["--case", case]).collect();
    let counts = counts(&piglit(results.path(), &arguments).succeeds());
    assert_eq!(counts.len(), 5);
    assert!(counts.iter().all(|chip| chip[0] >= 4 && chip[1..4] == [0; 3]), "{counts:?}");
}

#[test]
fn surprises_set_the_status_and_are_run_again_on_resuming() {
    let folder = tempfile::tempdir().unwrap();
    let (tests, results) = (folder.path().join("generated_tests/cl"), folder.path().join("a b"));
    fs::create_dir_all(&tests).unwrap();
    fs::create_dir_all(folder.path().join("tests/cl/program/execute")).unwrap();
    symlink("/usr/lib/x86_64-linux-gnu/piglit/bin", folder.path().join("bin")).unwrap();
    let write = |name: &str, stored: u32| {
        let text = format!(
            "/*!\n[config]\nname: {name}\n[test]\nname: store\nkernel_name: k\n\
             arg_out: 0 buffer int[1] 7\n!*/\nkernel void k(global int *p) {{ *p = {stored}; }}\n"
        );
        fs::write(tests.join(format!("{name}.cl")), text).unwrap();
    };
    let run = |option: &str, status| {
        let mut command = piglit(&results, &["--chip", "skl", option, "--piglit"]);
        command.arg(folder.path()).exits_with(status)
    };
    write("right", 7);
    write("wrong", 8);
    assert_contains(&run("--report", 2).stderr, "no case was run");
    let first = run("--seed=1", 1).stdout;
    assert_contains(&first, "wrong FAILED: store");
    assert_eq!(counts(&first), [[1, 1, 0, 0, 0]]);

    write("wrong", 7);
    write("new", 7);
    assert_eq!(counts(&run("--report", 1).stdout), [[1, 1, 0, 0, 1]]);
    let resumed = run("--resume", 0);
    assert_eq!(counts(&resumed.stdout), [[3, 0, 0, 0, 0]]);
    assert!(!resumed.stderr.contains("right"), "{}", resumed.stderr);

    fs::remove_file(results.join("piglit/skl/right.build")).unwrap();
    assert_contains(&run("--report", 0).stdout, "1 of 3 results are from another build");

    write("global-offset", 7);
    assert_contains(&run("--resume", 1).stdout, "PASSED, but is listed as a known failure");
}
