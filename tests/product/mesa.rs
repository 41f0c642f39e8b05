//! Mesa's four drivers get right answers on the strict simulator. `./x conformance` has every chip.

use std::process::Command;

use crate::support::*;

fn mesa_run(chip: &str, arguments: &[&str]) -> Command {
    let mut command = cruller(&["run", "--sim", chip, "--strict", "--"]);
    command.arg(built("mesa_run")).args(arguments).env("MESA_SHADER_CACHE_DISABLE", "true");
    command
}

/// Every case passes but those left out, which the driver does not offer or gets wrong by itself.
#[track_caller]
fn assert_passes(chip: &str, api: &str, left_out: &[&str]) {
    let list = command(built("mesa_run")).arg("--list").succeeds();
    let cases: Vec<_> = list.lines().filter(|case| !left_out.contains(case)).collect();
    let report = mesa_run(chip, &[api]).args(&cases).succeeds();
    assert_eq!(report.matches(": passed\n").count(), cases.len(), "{report}");
}

#[test]
fn crocus_runs_shaders() {
    for chip in ["ivb", "hsw"] {
        assert_passes(chip, "gl", &["byte_storage", "longs"]);
    }
}

#[test]
fn iris_runs_shaders() {
    assert_passes("chv", "gl", &["byte_storage"]);
    assert_passes("icl", "gl", &["byte_storage", "doubles", "double_rounding"]);
}

#[test]
fn hasvk_runs_shaders() {
    assert_passes("byt", "vulkan", &["byte_storage", "longs", "doubles", "double_rounding"]);
    assert_passes("bdw", "vulkan", &[]);
}

#[test]
fn anv_runs_shaders() {
    assert_passes("skl", "vulkan", &[]);
    assert_passes("ehl", "vulkan", &["doubles", "double_rounding"]);
}

#[test]
fn the_newer_mesa_exports_what_its_shaders_use() {
    let folder = tempfile::tempdir().unwrap();
    let program = compile_client(folder.path(), "mesa_export", &["-lEGL", "-lGL"]);
    for chip in ["hsw", "skl"] {
        let mut run = cruller(&["run", "--sim", chip, "--strict", "--"]);
        run.arg(&program).env("LD_LIBRARY_PATH", newer_mesa()).succeeds();
    }
}

#[test]
fn a_draw_is_an_error_that_says_so() {
    for (chip, api) in [("hsw", "gl"), ("skl", "gl"), ("hsw", "vulkan"), ("skl", "vulkan")] {
        mesa_run(chip, &[api, "--draw"]).complains(70, "not simulated: a draw");
    }
}
