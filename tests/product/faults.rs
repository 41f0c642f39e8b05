//! Our driver on a kernel or GPU that misbehaves, and the simulator's other settings.

use std::fs;
use std::process::Command;

use crate::support::*;

fn utest(options: &[&str], case: &str) -> Command {
    let mut command = cruller(&["run", "--sim", "skl", "--strict"]);
    command.args(options).arg("--").arg(built("utest_run")).arg(case);
    command
}

#[test]
fn an_endless_kernel_loses_only_its_context() {
    let cache = tempfile::tempdir().unwrap();
    let printed = cruller(&["run", "--sim", "skl", "--strict", "--clock-divide", "10000", "--"])
        .arg("/usr/bin/python3")
        .arg(source("tests/clients/endless_kernel.py"))
        .env("XDG_CACHE_HOME", cache.path())
        .exits_with(0);
    assert_eq!(printed.stderr.matches("GPU hang").count(), 1, "{}", printed.stderr);
    assert_contains(&printed.stderr, "the context is banned");
}

#[test]
fn a_lost_batch_is_an_error() {
    for fault in ["hang:2", "wedge:2", "reset:2"] {
        let printed = utest(&["--inject", fault], "vector_add").exits_with(1);
        assert_contains(&printed.stdout, "clWaitForEvents returned -14");
    }
    utest(&["--inject", "hang:1"], "vector_add").complains(2, "its test kernel hung");
}

#[test]
fn what_can_be_done_without_changes_no_result() {
    let faults = "interrupt,refuse:userptr,refuse:topology,refuse:recoverable";
    utest(&["--inject", faults], "buffer_in_host_memory").succeeds();
    utest(&["--inject", "refuse:timestamp"], "vector_add").succeeds();
}

#[test]
fn a_kernel_that_is_too_old_has_no_device() {
    for fault in ["refuse:softpin", "refuse:mmap-offset"] {
        utest(&["--inject", fault], "vector_add").complains(2, "no OpenCL device");
    }
}

/// The case frees its host memory as soon as the driver lets go of it.
#[test]
fn each_ioctl_may_fail() {
    for number in 1.. {
        let fault = format!("ioctl:{number}");
        let output = utest(&["--inject", &fault], "buffer_in_host_memory").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let is_refusal = text.contains(" returned -") || text.contains("no OpenCL device");
        match output.status.code() {
            Some(0) if !text.contains("injecting") => return assert!(number > 40),
            Some(0) => {}
            Some(1 | 2) if is_refusal && text.contains("injecting") => {}
            _ => panic!("{fault} gave {}:\n{text}", output.status),
        }
    }
}

#[test]
fn without_execution_only_the_test_kernel_runs() {
    let stats = tempfile::NamedTempFile::new().unwrap();
    let options = ["--no-exec", "--stats", stats.path().to_str().unwrap()];
    assert_contains(&utest(&options, "vector_add").exits_with(1).stdout, "sum");
    assert_eq!(fs::read_to_string(stats).unwrap().lines().count(), 1);
}

#[test]
fn a_trace_goes_to_stderr_or_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let option = format!("--trace={}", file.path().display());
    assert_eq!(utest(&[&option], "vector_add").exits_with(0).stderr.lines().count(), 1);
    let on_stderr = utest(&["--trace"], "vector_add").exits_with(0).stderr;
    for trace in [on_stderr, fs::read_to_string(file).unwrap()] {
        for part in [
            "batch 2 of process",
            "PIPE_CONTROL data_cache_flush command_streamer_stall\n",
            " simd=Simd16 end_x=",
            "INTERFACE_DESCRIPTOR_DATA kernel_offset=",
            "constants 0x0000: ",
            " add (16|M0) ",
            "surface 2 at ",
            "MI_BATCH_BUFFER_END\n",
        ] {
            assert_contains(&trace, part);
        }
    }
}
