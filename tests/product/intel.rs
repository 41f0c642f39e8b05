//! Intel's driver judges the simulator: on it, the unit tests must pass.

use crate::support::*;

pub const ICD: &str = "/etc/OpenCL/vendors/intel.icd";

/// Cases that Intel's driver fails, and what they report. docs/testing.md has the evidence.
const FAULTS: &[(&str, &str)] = &[
    ("buffer_copy_overlap", "the copy succeeded"),
    ("buffer_transfers_past_the_end", "reading past the end succeeded"),
    ("sub_buffer_misaligned", "a misaligned part succeeded"),
    ("kernel_argument_of_wrong_size", "a byte for a ushort succeeded"),
    ("destructors_run_newest_first", "3 of 4 elements differ"),
    ("native_kernel", "the status of a native kernel is -6"),
    ("undefined_function", "the status of the build is -42"),
    ("float_round_keeps_sign", "is 0.0, expected Float { value: -0.0"),
    ("math_double_special_functions", "tgamma(x) is inf, expected -inf, with x = -0e0"),
    ("double_floor_and_ceil", "is 0.0, expected Double { value: -0.0"),
    ("widened_quotient_stays_exact", " of 4096 elements differ"),
    ("long_wide_sums", "(add_sat(a, b)) is 9223372036854775807"),
    ("ulong_wide_sums", "(rhadd(a, b)) is 9223372036854775807"),
    ("switch_on_long", "69 of 384 elements differ"),
    ("irreducible_duffs_device", "188 of 384 elements differ"),
    ("random_structured_13", "92 of 384 elements differ"),
    ("random_structured_20", "217 of 384 elements differ"),
    ("random_mixed_07", ": 6 of 384 elements differ"),
    ("math_half_exact_functions", "fract(x, &f) is 1e0"),
    ("searched_private_array", "[1] is 7, expected 9"),
    ("generic_casts", "[0] is [1, "),
    ("pipe_full_and_empty", "the number accepted is 0"),
];

const LACKS: &[&str] = &[
    "__opencl_c_device_enqueue",
    "cl_khr_extended_versioning",
    "opencl_c_2_0",
    "cl_khr_spirv_linkonce_odr",
    "SPIR-V_1.1",
    "SPIR-V_1.3",
    "SPIR-V_1.4",
];

#[test]
fn exactly_the_listed_utests_fail() {
    // After an out-of-order queue it breaks the rules for images: see docs/simulator.md.
    let listed = command(built("utest_run")).arg("-l").succeeds();
    let mut cases: Vec<_> = listed.lines().collect();
    cases.sort_by_key(|case| case.starts_with("out_of_order"));
    let report = cruller(&["run", "--sim", "skl", "--strict", "--icd", ICD, "--"])
        .arg(built("utest_run"))
        .args(cases)
        .exits_with(1)
        .stdout;
    assert_contains(report.lines().next().unwrap(), "NEO");
    assert_only_these_failed(&report, FAULTS, LACKS);
}

#[test]
fn without_an_llc_it_keeps_the_cache_rule_only_on_an_older_kernel() {
    let run = |options: &[&str]| {
        let mut run = cruller(&[&["run", "--sim", "bxt", "--strict"], options].concat());
        run.args(["--", "env", &format!("OCL_ICD_VENDORS={ICD}")]).arg(built("utest_run"));
        run.args(["vector_add", "local_buffers"]);
        run
    };
    run(&[]).complains(70, "missing cache management");
    assert_contains(&run(&["--inject", "refuse:memory-regions"]).succeeds(), "  pass: 2\n");
}

#[test]
fn after_an_out_of_order_queue_it_samples_a_written_image_without_a_flush() {
    cruller(&["run", "--sim", "skl", "--strict", "--icd", ICD, "--"])
        .arg(built("utest_run"))
        .args(["out_of_order_queue_obeys_events_and_barriers", "image_reads_see_earlier_writes"])
        .complains(70, "missing flush");
}
