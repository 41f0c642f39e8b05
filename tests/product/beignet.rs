//! The variables that Beignet's users know.

use std::process::Command;

use crate::support::*;

fn utest(case: &str, variable: &str, value: &str) -> Command {
    let mut command = cruller(&["run", "--sim", "hsw", "--strict", "--"]);
    command.arg(built("utest_run")).arg(case).env(variable, value);
    command
}

/// All but the first find the program in the cache.
#[test]
fn the_assembly_is_printed_at_the_chosen_width() {
    for (width, lanes) in [("15", 16), ("8", 8), ("16", 16), ("8", 8)] {
        let mut run = utest("vector_add", "OCL_OUTPUT_ASM", "1");
        let printed = run.env("OCL_SIMD_WIDTH", width).succeeds();
        assert_contains(&printed, &format!("// vector_add: SIMD{lanes};"));
        assert_contains(&printed, &format!(" add ({lanes}|M0) "));
    }
    assert!(!utest("vector_add", "OCL_OUTPUT_ASM", "0").succeeds().contains("SIMD"));
}

#[test]
fn a_kernel_that_would_be_narrow_can_be_wide() {
    let widths = |width| {
        let printed =
            utest("pressure_spills", "OCL_SIMD_WIDTH", width).env("OCL_OUTPUT_ASM", "1").succeeds();
        printed.contains(": SIMD8;")
    };
    assert_eq!(["", "16"].map(widths), [true, false]);
}

#[test]
fn a_width_that_does_not_exist_fails_the_build() {
    let printed = utest("vector_add", "OCL_SIMD_WIDTH", "wide").exits_with(1).stdout;
    assert_contains(&printed, r#"OCL_SIMD_WIDTH is "wide", and must be 8 or 16"#);
}

#[test]
fn the_build_log_goes_to_stderr_on_request() {
    let log =
        |value| utest("undefined_function", "OCL_OUTPUT_BUILD_LOG", value).exits_with(0).stderr;
    assert_contains(&log("1"), "error: undefined function");
    assert!(!log("0").contains("error"));
}

/// Applications key their own caches on it.
#[test]
fn the_drivers_version_follows_the_width() {
    let version = |width| {
        let mut clinfo =
            cruller(&["run", "--sim", "hsw", "--", "clinfo", "--prop", "CL_DRIVER_VERSION"]);
        clinfo.env("OCL_SIMD_WIDTH", width).succeeds()
    };
    assert_ne!(version("8"), version("16"));
    assert_eq!(version("15"), version(""));
}
