//! Every chip passes every unit test, and emits only forms that something vouches for.

use std::fs;

use cruller_gen::chip::{Chip, Model};
use cruller_gen::simulator;

use crate::forms::{self, Witness};
use crate::support::*;

fn all_utests_pass(chip: Chip) -> Witness {
    let witness = Witness::new();
    let mut run = witness.command(chip, &[]);
    let report = run.arg(built("utest_run")).arg("-a").env(simulator::NO_EXCUSES, "1").succeeds();
    assert_contains(report.lines().next().unwrap(), "Cruller");
    let cases = command(built("utest_run")).args(["-l", "a"]).succeeds().lines().count();
    let passes = cases - assert_skipped_only_for(&report, absent_features(chip));
    assert_contains(&report, &format!("  pass: {passes}\n  fail: 0\n"));
    witness
}

macro_rules! chips {
    (compared: $($name:ident = $chip:ident),*; others: $($other_name:ident = $other:ident),*) => {
        $(#[test]
        fn $name() {
            let witness = all_utests_pass(Chip::$chip);
            assert_iga_agrees(Chip::$chip, witness.kernels());
            forms::assert_vouched_for(Chip::$chip, &witness);
        })*
        $(#[test]
        fn $other_name() {
            all_utests_pass(Chip::$other);
        })*
    };
}

chips! {
    compared: ivb = Ivb, hsw = Hsw, bdw = Bdw, skl = Skl, bxt = Bxt, icl = Icl;
    others: byt = Byt, chv = Chv, kbl = Kbl, cfl = Cfl, glk = Glk, ehl = Ehl
}

#[test]
fn every_pci_id_is_listed_and_runs_kernels() {
    let table = cruller(&["devices"]).succeeds();
    for Model { pci_id, name, .. } in Model::all() {
        let id = format!("{pci_id:#06x}");
        assert_contains(table.lines().find(|row| row.contains(&id)).unwrap(), name);
        // These use the largest group, local memory, barriers, scratch space and private memory.
        let cases = ["barrier_in_loop", "pressure_spills", "private_array"];
        let mut run = cruller(&["run", "--sim", &id, "--strict", "--"]);
        let report =
            run.arg(built("utest_run")).args(cases).env(simulator::NO_EXCUSES, "1").succeeds();
        assert_contains(&report, &format!("device: {name} ("));
        assert_contains(&report, "  pass: 3\n");
    }
}

/// The strict simulator refuses a thread limit or a group that the fused part cannot hold.
#[test]
fn limits_follow_the_topology_that_the_kernel_reports() {
    for (chip, fault, units, group) in [
        ("chv", "fuse:2", 12, 256),
        ("skl", "fuse:4", 12, 128),
        ("skl", "refuse:topology", 24, 256),
    ] {
        let run = || cruller(&["run", "--sim", chip, "--strict", "--inject", fault, "--"]);
        let report = run().args(["clinfo", "--raw"]).succeeds();
        let value = |name| report.lines().find_map(|line| line.split_once(name)).unwrap().1.trim();
        assert_eq!(value("CL_DEVICE_MAX_COMPUTE_UNITS"), units.to_string());
        assert_eq!(value("CL_DEVICE_MAX_WORK_GROUP_SIZE"), group.to_string());
        run().arg(built("utest_run")).args(["barrier_in_loop", "pressure_spills"]).succeeds();
    }
}

/// Bay Trail has neither an LLC nor fixed addresses.
#[test]
fn queues_work_where_the_kernel_moves_and_snoops_buffers() {
    let script = source("tests/clients/runtime_queues.py");
    for scenario in
        ["threads", "more_commands_than_the_batches_hold", "read_only_host_memory", "rectangles"]
    {
        simulate_on(Chip::Byt, "/usr/bin/python3", &[script.to_str().unwrap(), scenario]);
    }
}

#[test]
fn different_chips_share_a_context() {
    for (script, scenario) in [("runtime_queues", "two_devices"), ("runtime_images", "two_chips")] {
        cruller(&["run", "--sim", "icl,ivb", "--strict", "--", "/usr/bin/python3"])
            .arg(source(&format!("tests/clients/{script}.py")))
            .arg(scenario)
            .succeeds();
    }
}

#[test]
fn spills_beyond_ivy_bridges_scratch_space_go_to_a_surface() {
    let witness = Witness::new();
    let mut run = witness.command(Chip::Ivb, &[]);
    run.arg(built("utest_run")).arg("pressure_beyond_scratch_space").succeeds();
    let trace = fs::read_to_string(witness.trace()).unwrap();
    assert!(!trace.contains("scratch_offset="), "it fits the scratch space");
    assert!(witness.forms(Chip::Ivb).iter().any(|form| form.starts_with("message Block")));
}

/// The unit tests demand only what the device promises.
#[test]
fn each_generation_promises_the_arithmetic_that_it_has() {
    for (chip, has_ieee_singles, has_soft_doubles) in [
        (Chip::Hsw, false, false),
        (Chip::Bdw, true, false),
        (Chip::Skl, true, false),
        (Chip::Icl, true, true),
    ] {
        let report = simulate_on(chip, "clinfo", &["--raw"]).stdout;
        let config = |name| report.lines().find(|line| line.contains(name)).unwrap();
        let [single, double] =
            ["CL_DEVICE_SINGLE_FP_CONFIG", "CL_DEVICE_DOUBLE_FP_CONFIG"].map(config);
        for promise in ["CL_FP_DENORM", "CL_FP_FMA"] {
            assert_eq!(single.contains(promise), has_ieee_singles, "{chip}: {single}");
            assert_contains(double, promise);
        }
        for promise in ["CL_FP_ROUND_TO_ZERO", "CL_FP_ROUND_TO_INF"] {
            [single, double].iter().for_each(|config| assert_contains(config, promise));
        }
        assert_contains(single, "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT");
        assert_eq!(double.contains("CL_FP_SOFT_FLOAT"), has_soft_doubles, "{chip}: {double}");
    }
}
