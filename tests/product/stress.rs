//! The driver under `stress_run`: long launches, hangs, failing ioctls, misuse, strays and load.

use std::process::Command;

use cruller_gen::simulator;

use crate::support::*;

fn stress(chip: &str, options: &[&str], scenario: &[&str]) -> Command {
    let mut command = cruller(&["run", "--sim", chip]);
    command.args(options).arg("--").arg(built("stress_run")).args(scenario);
    command.env(simulator::NO_EXCUSES, "1");
    command
}

/// Gives the standard output. Only `cruller run` may write to the other.
#[track_caller]
fn quietly(mut command: Command) -> String {
    let printed = command.exits_with(0);
    assert_eq!(printed.stderr.lines().count(), 1, "{}", printed.stderr);
    printed.stdout
}

fn last_number(text: &str) -> f64 {
    text.lines().last().unwrap().parse().unwrap()
}

#[test]
fn work_of_a_minute_causes_no_reset() {
    for chip in ["ivb", "hsw", "bdw", "skl", "kbl", "icl"] {
        let options = ["--strict", "--clock-divide", "300000"];
        let printed = quietly(stress(chip, &options, &["long-launch"]));
        let rows = "row 1000\nrow 1100\nrow 1200\nrow 1300\n";
        let mut lines =
            Vec::from_iter(printed.split_inclusive('\n').filter(|it| it.contains("row")));
        lines.chunks_mut(4).for_each(<[_]>::sort);
        assert_eq!(lines.concat(), rows.repeat(2), "{chip}");
        assert!(last_number(&printed) > 60.0, "{chip}: {printed}");

        let printed = quietly(stress(chip, &options, &["long-queue"]));
        assert!(last_number(&printed) > 60.0, "{chip}: {printed}");
    }
}

#[test]
fn slices_are_neither_long_nor_many() {
    const DIVISOR: u32 = 1000;
    let stats = tempfile::NamedTempFile::new().unwrap();
    let options =
        ["--clock-divide", &DIVISOR.to_string(), "--stats", stats.path().to_str().unwrap()];
    quietly(stress("bxt", &options, &["long-launch"]));
    let seconds = |line: &str| {
        let cycles = serde_json::from_str::<serde_json::Value>(line).unwrap()["cycles"].as_f64();
        cycles.unwrap() * f64::from(DIVISOR) / f64::from(simulator::MHZ) / 1e6
    };
    let walkers = Vec::from_iter(std::fs::read_to_string(stats).unwrap().lines().map(seconds));
    assert!(walkers.iter().all(|&seconds| seconds < 0.05), "{walkers:?}");
    let all: f64 = walkers.iter().sum();
    let in_long_ones: f64 = walkers.iter().filter(|&&seconds| seconds > 0.012).sum();
    assert!(all > 0.25 && in_long_ones > 0.75 * all, "{all}: {walkers:?}");
}

#[test]
fn only_chips_that_allow_it_are_preempted_between_groups() {
    for (chip, contexts) in [("bdw", 0), ("skl", 2), ("kbl", 0), ("glk", 2), ("icl", 0)] {
        let trace = stress(chip, &["--trace"], &["long-queue"]).exits_with(0).stderr;
        assert_eq!(trace.matches("register=0x2580 value=0x60002").count(), contexts, "{chip}");
    }
}

#[test]
fn a_hang_fails_its_context_and_blocks_nothing() {
    for (chip, fault) in [("hsw", "interrupt"), ("skl", "interrupt"), ("icl", "interrupt")] {
        let options = ["--strict", "--clock-divide", "1000000", "--inject", fault];
        let printed = stress(chip, &options, &["hangs"]).exits_with(0);
        assert_eq!(printed.stderr.matches("GPU hang").count(), 3, "{}", printed.stderr);
    }
}

#[test]
fn any_ioctl_may_fail_and_nothing_leaks() {
    // Between them they make every kind of call.
    for chip in ["byt", "skl"] {
        let mut refusals = 0;
        for number in 1.. {
            let options = ["--inject", &format!("ioctl:{number}")];
            let printed = stress(chip, &options, &["workload"]).exits_with(0);
            let is_refused = printed.stdout.contains("refused");
            if !printed.stderr.contains("injecting") {
                assert!(!is_refused && refusals > 40, "{refusals}: {}", printed.stdout);
                break;
            }
            assert_eq!(printed.stderr.lines().count(), 2, "{}", printed.stderr);
            refusals += u32::from(is_refused);
        }
    }
}

#[test]
fn refused_features_and_odd_address_spaces_change_no_result() {
    let features = "refuse:userptr,refuse:topology,refuse:recoverable,refuse:memory-regions";
    for chip in ["ivb", "chv", "skl", "icl"] {
        for fault in [features, "space:61", "space:4096", "space:4097", "space:1048576"] {
            let printed = quietly(stress(chip, &["--strict", "--inject", fault], &["workload"]));
            assert_eq!(printed, "row 0\n", "{chip} {fault}");
        }
    }
    let printed = quietly(stress("skl", &["--inject", "refuse:timestamp"], &["workload"]));
    assert_eq!(printed, "refused: clGetEventProfilingInfo returned -7\nrow 0\n");
}

#[test]
fn a_full_address_space_loses_no_context() {
    for chip in ["hsw", "skl"] {
        quietly(stress(chip, &["--inject", "space:64"], &["exhaustion"]));
    }
}

#[test]
fn every_entry_point_refuses_wrong_arguments() {
    assert_eq!(quietly(stress("skl", &["--strict"], &["misuse"])).lines().count(), 1);
}

/// Strict mode would fill local memory with junk of its own.
#[test]
fn new_memory_shows_nothing_of_another_context() {
    for chip in ["ivb", "hsw", "bdw", "skl"] {
        quietly(stress(chip, &[], &["leftovers"]));
    }
    quietly(stress("icl", &[], &["leftovers", "--no-local"]));
}

#[test]
fn on_gen7_a_kernel_reaches_only_what_it_was_given() {
    for chip in ["ivb", "byt", "hsw"] {
        quietly(stress(chip, &["--strict"], &["strays"]));
    }
}

#[test]
fn nothing_piles_up_under_load() {
    quietly(stress("skl", &[], &["load", "--percent", "10", "--seconds", "2"]));
}
