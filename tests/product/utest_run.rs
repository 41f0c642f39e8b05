//! The flags, summary and exit status of `utest_run`.

use crate::support::*;

fn utest_run(arguments: &[&str]) -> std::process::Command {
    let mut command = on_pocl("utest_run");
    command.args(arguments);
    command
}

#[test]
fn cases_are_chosen_by_name() {
    for arguments in [&["vector_add"][..], &["-c", "vector_add"], &["--casename=vector_add"]] {
        let report = utest_run(arguments).succeeds();
        assert_contains(&report, "\nvector_add()    [SUCCESS]\n");
        assert_contains(&report, "  run: 1\n  pass: 1\n  fail: 0\n");
    }
}

#[test]
fn jobs_run_each_case_once() {
    let report = utest_run(&["-j", "3", "-c", "vector_add", "-c", "sgemm", "reduction"]).succeeds();
    for case in ["vector_add", "sgemm", "reduction"] {
        assert_eq!(report.matches(&format!("\n{case}()    [SUCCESS]")).count(), 1, "{report}");
    }
}

#[test]
fn a_wrong_result_is_shown_and_sets_the_status() {
    let report = utest_run(&["vector_add", "buffer_copy"])
        .env(
            "POCL_EXTRA_BUILD_FLAGS",
            "-Dvector_add(s,x,y)=vector_add(s,x,y){}void/**/unused(s,x,y)",
        )
        .exits_with(1)
        .stdout;
    assert_contains(&report, "vector_add()    [FAILED]\n    sum: 1024 of 1024 elements differ\n");
    assert_contains(&report, "  run: 2\n  pass: 1\n  fail: 1\n");
}

#[test]
fn a_case_that_the_device_cannot_run_is_no_pass() {
    let report = utest_run(&["vector_add", "pipe_queries"]).succeeds();
    assert_contains(&report, "\npipe_queries()    [SKIPPED] needs __opencl_c_pipes\n");
    assert_contains(&report, "  run: 1\n  pass: 1\n  fail: 0\n  skip: 1\n");
    utest_run(&["pipe_queries"]).complains(2, "can run none");
}

#[test]
fn an_extension_without_a_case_is_a_failure() {
    let report = utest_run(&["everything_advertised_has_a_case"]).exits_with(1).stdout;
    assert_contains(&report, "\"cl_khr_command_buffer\"");
}

#[test]
fn the_lists_add_up_and_need_no_device() {
    let list = |arguments| utest_run(arguments).env("OCL_ICD_VENDORS", "/dev/null").succeeds();
    let (sound, troubled, all) = (list(&["-l"]), list(&["-l", "i"]), list(&["-la"]));
    assert_contains(&sound, "\nvector_add\n");
    assert_eq!(sound.lines().count() + troubled.lines().count(), all.lines().count());
}

#[test]
fn running_nothing_is_an_error() {
    utest_run(&["vector_add", "absent"]).complains(2, "no case named \"absent\"");
    utest_run(&["-j", "0"]).complains(2, "invalid value '0'");
    utest_run(&["-l", "x"]).complains(2, "invalid value 'x'");
    for flag in ["-a", "-n"] {
        utest_run(&[flag]).env("OCL_ICD_VENDORS", "/dev/null").complains(2, "no OpenCL device");
    }
}

#[test]
fn help_names_every_flag() {
    let help = utest_run(&["-h"]).succeeds();
    for flag in ["-c,", "-l,", "-a,", "-n,", "-j,", "-h,"] {
        assert_contains(&help, flag);
    }
}
