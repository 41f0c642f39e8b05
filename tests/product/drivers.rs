//! The unit tests on PoCL, and what our driver's library is made of.

use cruller_gen::gem::Gpu;

use crate::support::*;

/// Cases that PoCL fails, and what they report. docs/testing.md says why.
const POCL_FAULTS: &[(&str, &str)] = &[
    ("link_with_options", "clLinkProgram returned -67"),
    ("printf_doubles", "is \"0.10000000149011612 inf\""),
    ("printf_fills_its_buffer", " of 65536 elements differ"),
    ("read_write_images_of_each_format", "writes of (10b1, 10dd): 48 of 96 elements differ"),
    ("printf_scalars", "is \"A [  B] text [te] 100%\""),
    ("spir_compile_and_link", "the first type is 0"),
    ("spir_images", "Cannot find symbol _Z"),
    ("spir_program", "SPIR 1.2 is not listed"),
    ("svm_under_a_buffer", "their use of SVM is [1, 0]"),
];

const POCL_LACKS: &str = "\
    __opencl_c_atomic_scope_all_devices __opencl_c_device_enqueue \
    __opencl_c_generic_address_space __opencl_c_pipes __opencl_c_program_scope_global_variables \
    __opencl_c_subgroups __opencl_c_work_group_collective_functions \
    cl_intel_device_attribute_query cl_intel_required_subgroup_size cl_intel_subgroups \
    cl_intel_subgroups_char cl_intel_subgroups_long cl_intel_subgroups_short \
    cl_khr_create_command_queue cl_khr_depth_images cl_khr_device_uuid \
    cl_khr_extended_versioning cl_khr_fp16 cl_khr_icd cl_khr_image2d_from_buffer \
    cl_khr_pci_bus_info cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce \
    cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_arithmetic \
    cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_shuffle cl_khr_subgroups \
    cl_khr_suggested_local_work_size host_timer non_uniform_work_groups opencl_c_2_0 \
    cl_khr_il_program cl_khr_spirv_linkonce_odr cl_khr_spirv_no_integer_wrap_decoration \
    cl_intel_planar_yuv SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4";

#[test]
fn exactly_the_listed_utests_fail_on_pocl() {
    let report = on_pocl("utest_run").exits_with(1).stdout;
    assert_contains(report.lines().next().unwrap(), "PoCL");
    assert_only_these_failed(&report, POCL_FAULTS, &Vec::from_iter(POCL_LACKS.split(' ')));
}

#[test]
fn threads_share_our_driver() {
    let cases =
        ["reduction", "sgemm", "event_callbacks", "buffer_map", "atomic_tickets", "range_3d"];
    let report = simulate(built("utest_run"), &[&["-j", "4"], &cases[..]].concat()).stdout;
    assert_contains(&report, "  pass: 6\n");
}

#[test]
fn launches_are_as_wide_as_the_registers_allow() {
    for (case, simd) in [("sgemm", 32), ("pressure_fits_simd8", 8), ("pressure_spills", 8)] {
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
