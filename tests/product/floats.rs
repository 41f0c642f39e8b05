//! The floating-point features that the specification leaves to the driver.

use crate::support::*;

#[test]
fn denormals_are_flushed_on_request() {
    let report = simulate(built("utest_run"), &["denormals_are_flushed_on_request"]).stdout;
    assert_contains(&report, "  pass: 1\n");
}

#[test]
fn doubles_convert_to_narrow_integers() {
    assert_contains(&simulate(built("utest_run"), &["double_to_narrow"]).stdout, "  pass: 1\n");
}

/// The unit tests demand only what the device promises.
#[test]
fn the_device_promises_ieee_arithmetic() {
    let report = simulate("clinfo", &["--raw"]).stdout;
    let config = |name| report.lines().find(|line| line.contains(name)).unwrap();
    for promise in ["CL_FP_DENORM", "CL_FP_FMA", "CL_FP_ROUND_TO_ZERO", "CL_FP_ROUND_TO_INF"] {
        assert_contains(config("CL_DEVICE_SINGLE_FP_CONFIG"), promise);
        assert_contains(config("CL_DEVICE_DOUBLE_FP_CONFIG"), promise);
    }
    assert_contains(config("CL_DEVICE_SINGLE_FP_CONFIG"), "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT");
}
