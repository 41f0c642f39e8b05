//! Every chip reports at least what four published drivers do: Beignet on Gen, Mesa's Clover 17.2 and
//! AMD's APP 1642.5 on Pitcairn, and Xilinx's XRT 2.18 on an NPU. The unit tests exercise the values.

use std::collections::HashMap;
use std::fs;

use Demand::*;
use cruller_gen::chip::{Chip, Generation};
use strum::VariantArray;

use crate::support::*;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
enum Demand {
    Is(&'static str),
    /// Each of these words.
    Has(&'static str),
    Between(u64, u64),
}

const fn at_least(floor: u64) -> Demand {
    Between(floor, u64::MAX)
}

const TRUE: Demand = Is("CL_TRUE");
const QUEUE: Demand = Has("CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE CL_QUEUE_PROFILING_ENABLE");
const ROUNDING: Demand =
    Has("CL_FP_INF_NAN CL_FP_ROUND_TO_NEAREST CL_FP_ROUND_TO_ZERO CL_FP_ROUND_TO_INF");

/// Queries, without their `CL_DEVICE_`.
const EVERY_CHIP: &[(&str, Demand)] = &[
    // Beignet
    ("TYPE", Is("CL_DEVICE_TYPE_GPU")),
    ("PROFILE", Is("FULL_PROFILE")),
    ("ENDIAN_LITTLE", TRUE),
    ("ERROR_CORRECTION_SUPPORT", Is("CL_FALSE")),
    ("COMPILER_AVAILABLE", TRUE),
    ("LINKER_AVAILABLE", TRUE),
    ("MAX_WORK_ITEM_DIMENSIONS", at_least(3)),
    ("ADDRESS_BITS", at_least(32)),
    ("HOST_UNIFIED_MEMORY", TRUE),
    ("GLOBAL_MEM_CACHE_TYPE", Is("CL_READ_WRITE_CACHE")),
    ("MEM_BASE_ADDR_ALIGN", Between(1, 1024)),
    ("MIN_DATA_TYPE_ALIGN_SIZE", Between(1, 128)),
    ("PREFERRED_PLATFORM_ATOMIC_ALIGNMENT", Is("0")),
    ("PREFERRED_GLOBAL_ATOMIC_ALIGNMENT", Is("0")),
    ("PREFERRED_LOCAL_ATOMIC_ALIGNMENT", Is("0")),
    ("IMAGE_SUPPORT", TRUE),
    ("IMAGE3D_MAX_DEPTH", at_least(2048)),
    ("IMAGE_MAX_ARRAY_SIZE", at_least(2048)),
    ("IMAGE_MAX_BUFFER_SIZE", at_least(65536)),
    ("MAX_SAMPLERS", at_least(16)),
    ("MAX_READ_WRITE_IMAGE_ARGS", at_least(8)),
    ("IMAGE_PITCH_ALIGNMENT", Is("1")),
    ("IMAGE_BASE_ADDRESS_ALIGNMENT", Between(1, 4096)),
    ("MAX_PIPE_ARGS", at_least(16)),
    ("PIPE_MAX_ACTIVE_RESERVATIONS", at_least(1)),
    ("PIPE_MAX_PACKET_SIZE", at_least(1024)),
    ("MAX_CONSTANT_BUFFER_SIZE", at_least(128 * MIB)),
    ("MAX_GLOBAL_VARIABLE_SIZE", at_least(64 * KIB)),
    ("EXECUTION_CAPABILITIES", Has("CL_EXEC_KERNEL CL_EXEC_NATIVE_KERNEL")),
    ("PRINTF_BUFFER_SIZE", at_least(MIB)),
    ("PREFERRED_INTEROP_USER_SYNC", TRUE),
    ("EXTENSIONS", Has("cl_khr_spir")),
    ("SPIR_VERSIONS", Has("1.2")),
    ("PARTITION_PROPERTIES", Is("CL_NONE")),
    ("MAX_PARAMETER_SIZE", at_least(1024)),
    ("LOCAL_MEM_SIZE", at_least(64 * KIB)),
    // Clover
    ("DOUBLE_FP_CONFIG", ROUNDING),
    ("DOUBLE_FP_CONFIG", Has("CL_FP_DENORM CL_FP_FMA")),
    ("EXTENSIONS", Has("cl_khr_fp64 cl_khr_byte_addressable_store")),
    ("EXTENSIONS", Has("cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics")),
    ("EXTENSIONS", Has("cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics")),
    ("MAX_CONSTANT_ARGS", at_least(16)),
    // APP. It also counts 20 sub-devices that it has no way to make.
    ("SINGLE_FP_CONFIG", ROUNDING),
    ("SINGLE_FP_CONFIG", Has("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT")),
    ("EXTENSIONS", Has("cl_khr_int64_base_atomics cl_khr_int64_extended_atomics")),
    ("EXTENSIONS", Has("cl_khr_3d_image_writes cl_khr_image2d_from_buffer")),
    ("EXTENSIONS", Has("cl_intel_device_attribute_query cl_khr_pci_bus_info")),
    ("EXTENSIONS", Has("cl_khr_gl_sharing cl_khr_gl_event")),
    ("IMAGE2D_MAX_WIDTH", at_least(16384)),
    ("IMAGE2D_MAX_HEIGHT", at_least(16384)),
    ("MAX_READ_IMAGE_ARGS", at_least(128)),
    ("MAX_WRITE_IMAGE_ARGS", at_least(8)),
    ("PCI_BUS_INFO_KHR", Is("PCI-E, 0000:00:02.0")),
    ("SUB_GROUP_SIZES_INTEL", Has("8 16")),
    // XRT, which gets all but the first wrong
    ("QUEUE_ON_HOST_PROPERTIES", QUEUE),
    ("AVAILABLE", TRUE),
    ("MAX_COMPUTE_UNITS", at_least(1)),
    ("NAME", Has("Intel(R)")),
];

/// Gen7 has no half type and no fused `mad`, and its buffers move, so a child cannot capture them.
const FROM_GEN8: &[(&str, Demand)] = &[
    ("HALF_FP_CONFIG", Has("CL_FP_INF_NAN CL_FP_ROUND_TO_NEAREST")),
    ("SINGLE_FP_CONFIG", Has("CL_FP_FMA")),
    ("MAX_ON_DEVICE_QUEUES", at_least(1)),
    ("QUEUE_ON_DEVICE_PROPERTIES", QUEUE),
    ("QUEUE_ON_DEVICE_PREFERRED_SIZE", at_least(16 * KIB)),
    ("QUEUE_ON_DEVICE_MAX_SIZE", at_least(256 * KIB)),
    ("MAX_ON_DEVICE_EVENTS", at_least(1024)),
    ("OPENCL_C_ALL_VERSIONS", Has("C:0x800000")),
];

fn installed_memory() -> u64 {
    let text = fs::read_to_string("/proc/meminfo").unwrap();
    KIB * text.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
}

/// The rows that the hardware decides. docs/chips.md has the reasons.
fn of_chip(chip: Chip) -> Vec<(&'static str, Demand)> {
    let (generation, model) = (chip.generation(), chip.default_model());
    // A small address space also holds the driver's own objects.
    let memory = match chip {
        Chip::Ivb | Chip::Byt | Chip::Hsw => 3 * GIB / 2,
        Chip::Chv | Chip::Ehl => 3 * GIB,
        _ => 4 * GIB,
    };
    let side = at_least(if generation >= Generation::Gen9 { 8192 } else { 2048 });
    let (tick, id) = (1_000_000_000 / u64::from(chip.facts().timestamp_hz), model.pci_id.into());
    let mut rows = vec![
        ("GLOBAL_MEM_SIZE", at_least(memory.min(installed_memory() / 4 * 3))),
        ("IMAGE3D_MAX_WIDTH", side),
        ("IMAGE3D_MAX_HEIGHT", side),
        ("PROFILING_TIMER_RESOLUTION", Between(tick, tick + 1)),
        ("ID_INTEL", Between(id, id)),
    ];
    if generation >= Generation::Gen8 {
        rows.extend(FROM_GEN8);
    }
    if !absent_features(chip).contains(&"coarse_grained_svm") {
        rows.push(("SVM_CAPABILITIES", Has("CL_DEVICE_SVM_COARSE_GRAIN_BUFFER")));
    }
    rows
}

/// The widths suit our compiler, so they need only tell which types there are.
fn widths(chip: Chip) -> impl Iterator<Item = (String, Demand)> {
    let of_type = move |name| {
        let is_absent = name == "HALF" && chip.generation() < Generation::Gen8;
        let demand = if is_absent { Is("0") } else { Between(1, 16) };
        ["PREFERRED", "NATIVE"].map(|kind| (format!("{kind}_VECTOR_WIDTH_{name}"), demand))
    };
    ["CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "HALF"].into_iter().flat_map(of_type)
}

fn clinfo(chips: &str, arguments: &[&str]) -> String {
    let printed =
        cruller(&["run", "--sim", chips, "--strict", "--", "clinfo"]).args(arguments).exits_with(0);
    assert!(
        printed.stderr.lines().all(|line| line.starts_with("cruller: running on")),
        "{}",
        printed.stderr
    );
    printed.stdout
}

#[test]
fn every_chip_meets_every_row() {
    let mut faults = Vec::new();
    for &chip in Chip::VARIANTS {
        let report = clinfo(&chip.to_string(), &["--raw"]);
        let answers =
            report.lines().filter_map(|line| line.split_once("CL_DEVICE_")?.1.split_once(' '));
        let answers: HashMap<_, _> = answers.map(|(name, answer)| (name, answer.trim())).collect();
        let largest = at_least(answers["MAX_MEM_ALLOC_SIZE"].parse().unwrap());
        let rows = [EVERY_CHIP, &of_chip(chip), &[("MAX_CONSTANT_BUFFER_SIZE", largest)]].concat();
        for (name, demand) in
            rows.into_iter().map(|(name, it)| (name.into(), it)).chain(widths(chip))
        {
            let answer = answers.get(&name[..]).copied().unwrap_or("nothing");
            let is_met = match demand {
                Is(text) => answer == text,
                Has(words) => words.split(' ').all(|word| answer.split(' ').any(|it| it == word)),
                Between(low, high) => answer.parse().is_ok_and(|it| (low..=high).contains(&it)),
            };
            faults.extend((!is_met).then(|| format!("{chip}: {name} is {answer}, not {demand:?}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn two_devices_answer_clinfo_and_its_null_platform_calls() {
    let report = clinfo("skl,ivb", &[]);
    let answer =
        |label: &str| report.lines().find_map(|line| line.split_once(label)).unwrap().1.trim();
    assert_eq!(answer("Number of devices"), "2");
    let none = "No devices found in platform";
    for (kind, found) in [
        ("DEFAULT", "Success (1)"),
        ("GPU", "Success (2)"),
        ("ALL", "Success (2)"),
        ("CPU", none),
        ("ACCELERATOR", none),
        ("CUSTOM", none),
    ] {
        assert_eq!(answer(&format!("clCreateContextFromType(NULL, CL_DEVICE_TYPE_{kind})")), found);
    }
    // That is how clinfo marks a query that failed.
    assert!(!report.contains(": error"), "{report}");
}

/// They would take the simulator days, so this counts the groups that the walkers are given.
#[test]
fn the_largest_global_sizes_are_launched_whole() {
    for (chip, size) in
        [("ivb", &[1u64 << 28][..]), ("hsw", &[8192, 8192]), ("skl", &[8192, 8192, 2048])]
    {
        let trace =
            cruller(&["run", "--sim", chip, "--no-exec", "--trace", "--", "/usr/bin/python3"])
                .arg(source("tests/clients/large_ranges.py"))
                .args(size.iter().map(u64::to_string))
                .exits_with(0)
                .stderr;
        let groups = |walker: &str| -> u64 {
            let ends =
                walker.split(' ').filter_map(|field| field.strip_prefix("end_")?.split_once("=0x"));
            ends.map(|(_, digits)| u64::from_str_radix(digits, 16).unwrap()).product()
        };
        // The first is the driver's test kernel.
        let walkers = trace.lines().filter(|line| line.contains("GPGPU_WALKER")).skip(1);
        assert_eq!(
            walkers.map(groups).sum::<u64>() * 256,
            size.iter().product::<u64>(),
            "{chip} {size:?}"
        );
    }
}
