//! The simulator's order of work, its clock, its cycle model and its speed.

use std::fs;

use crate::support::*;

/// Plays a scenario, started through `wrapper`. Returns what it printed, and its statistics.
fn play(scenario: &str, options: &[&str], wrapper: &[&str]) -> (Printed, String) {
    let folder = tempfile::tempdir().unwrap();
    let printed = cruller(&[&["run", "--sim", "skl"], options, &["--"], wrapper].concat())
        .arg("/usr/bin/python3")
        .arg(source("tests/clients/simulator_time.py"))
        .arg(scenario)
        .current_dir(&folder)
        .env("XDG_CACHE_HOME", folder.path())
        .exits_with(0);
    (printed, fs::read_to_string(folder.path().join("stats")).unwrap_or_default())
}

#[test]
fn atomics_are_atomic_and_the_seed_decides_the_order() {
    let order = |seed| play("tickets", &["--strict", "--seed", seed], &[]).0.stdout;
    let first = order("1");
    assert_eq!(first, order("1"));
    assert_ne!(first, order("2"));
}

#[test]
fn groups_that_the_chip_holds_at_once_can_wait_for_each_other() {
    play("meeting", &["--strict"], &[]);
}

#[test]
fn modelled_time_depends_on_neither_the_host_nor_the_seed() {
    let time = |options: &[&str], wrapper| {
        let (printed, stats) = play("duration", options, wrapper);
        (printed.stdout.trim().parse::<f64>().unwrap(), stats)
    };
    let (nanoseconds, stats) = time(&["--stats", "stats"], &[]);
    let one_core = time(&["--stats", "stats", "--seed", "9", "--strict"], &["taskset", "1"]);
    assert_eq!(stats, one_core.1);
    // A tick of the timestamp counter is 83 ns.
    assert!((nanoseconds - one_core.0).abs() < 100.0);

    let last: serde_json::Value = serde_json::from_str(stats.lines().last().unwrap()).unwrap();
    let is_near = |ratio: f64, wanted: f64| (ratio / wanted - 1.0).abs() < 0.01;
    assert!(is_near(last["cycles"].as_f64().unwrap() / nanoseconds, 1.15), "{last}");
    assert!(is_near(time(&["--clock-divide", "7"], &[]).0 / time(&[], &[]).0, 7.0));
    assert!(time(&["--stats", "stats", "--latency-percent", "200"], &[]).0 > nanoseconds);
}

#[test]
fn the_clock_follows_the_host_while_the_gpu_is_idle() {
    play("pause", &[], &[]);
}

#[test]
fn a_hang_is_found_without_running_every_thread_to_the_time_out() {
    let (printed, _) = play("hang", &["--clock-divide", "8"], &[]);
    assert_contains(&printed.stderr, "GPU hang");
    // Running all 168 threads that far would take minutes.
    assert!(printed.stdout.trim().parse::<f64>().unwrap() < 20.0, "{}", printed.stdout);
}

#[test]
fn the_cycle_model_matches_published_peaks() {
    command(built("cruller-bench")).arg("calibration").succeeds();
}

#[test]
fn the_simulator_is_fast_enough() {
    command(built("cruller-bench")).args(["simulator", "--short"]).succeeds();
}

#[test]
fn copies_and_fills_keep_the_bus_busy_and_maps_copy_nothing() {
    command(built("cruller-bench"))
        .args(["transfers", "--chip", "byt", "--chip", "skl"])
        .succeeds();
}
