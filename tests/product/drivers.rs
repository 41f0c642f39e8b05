//! The unit tests on PoCL, and what our driver's library is made of.

use cruller_gen::gem::Gpu;

use crate::support::*;

/// Cases that PoCL fails, and what they report. docs/testing.md says why.
const POCL_FAULTS: &[(&str, &str)] = &[
    ("link_with_options", "clLinkProgram returned -67"),
    ("printf_doubles", "is \"0.10000000149011612 inf\""),
    ("printf_scalars", "is \"A [  B] text [te] 100%\""),
];

#[test]
fn exactly_the_listed_utests_fail_on_pocl() {
    let report = on_pocl("utest_run").exits_with(1).stdout;
    assert_contains(report.lines().next().unwrap(), "PoCL");
    assert_only_these_failed(&report, POCL_FAULTS);
}

#[test]
fn threads_share_our_driver() {
    let cases =
        ["reduction", "sgemm", "event_callbacks", "buffer_map", "atomic_tickets", "range_3d"];
    let report = simulate(built("utest_run"), &[&["-j", "4"], &cases[..]].concat()).stdout;
    assert_contains(&report, "  pass: 6\n");
}

#[test]
fn launches_are_simd16_unless_registers_run_short() {
    for (case, simd) in [("sgemm", 16), ("pressure_fits_simd8", 8), ("pressure_spills", 8)] {
        let launches = simulate(built("utest_run"), &[case]).launches;
        assert_eq!(launches.last().unwrap()["simd"], simd, "{case}");
    }
}

#[test]
fn only_real_gpus_are_listed_and_nothing_is_printed() {
    let listed = command("clinfo")
        .arg("--list")
        .env("OCL_ICD_VENDORS", built("libcruller.so"))
        .exits_with(0);
    assert_eq!(listed.stderr, "");
    let (devices, others): (Vec<_>, Vec<_>) =
        listed.stdout.lines().partition(|line| line.contains("Device #"));
    assert_eq!(devices.len(), Gpu::find().len());
    assert!(others.iter().all(|&line| line == "Platform #0: Cruller"), "{others:?}");
}

#[test]
fn the_driver_holds_neither_llvm_nor_the_simulator() {
    let driver = built("libcruller.so");
    let libraries = command("ldd").arg(&driver).succeeds();
    assert_contains(&libraries, "libc.so");
    for stranger in ["LLVM", "clang", "cruller_sim", "OpenCL"] {
        assert!(!libraries.contains(stranger), "the driver needs {stranger}:\n{libraries}");
    }
    let bytes = std::fs::read(&driver).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("clIcdGetPlatformIDsKHR"));
    for stranger in ["LLVMContext", "cruller_sim", cruller_gen::simulator::PCI_ID] {
        assert!(!text.contains(stranger), "the driver mentions {stranger}");
    }
}
