//! The runtime's scheduler and its compiler process, as an application sees them.

use crate::support::*;

fn play(script: &str, scenario: &str) -> Simulated {
    let script = source(&format!("tests/clients/{script}.py"));
    simulate("/usr/bin/python3", &[script.to_str().unwrap(), scenario])
}

/// Makes a test of each function that is named in a script.
macro_rules! scenarios {
    ($script:ident: $($scenario:ident),+ $(,)?) => {
        mod $script {
            $(#[test]
            fn $scenario() {
                super::play(stringify!($script), stringify!($scenario));
            })+
        }
    };
}

scenarios! {
    runtime_queues:
    out_of_order,
    cancelled_command_keeps_its_place,
    more_commands_than_the_batches_hold,
    threads,
    global_size_beyond_32_bits,
    read_only_host_memory,
    rectangles,
    forked_child_runs_none_of_its_parents_work,
    forked_child_frees_none_of_its_parents_memory,
    forked_child_opens_a_node_of_its_own,
    forked_child_waits_for_no_lock,
}

scenarios! {
    runtime_compiler:
    is_kept_and_unseen,
    is_replaced_if_killed_while_idle,
    is_not_shared_after_a_fork_without_handlers,
    log_is_shown_although_forked_while_showing_one,
    crash_fails_one_build,
    ends_with_the_application,
    ends_although_forked_during_a_build,
    takes_no_directory_or_preloaded_library,
    closed_standard_streams_stay_closed,
}

scenarios! {
    compiler_limits:
    source_size,
    nesting,
    private_memory,
    time,
    memory,
    crash,
    nothing_is_written,
}

scenarios! {
    programs:
    a_failed_link_says_why,
    each_step_takes_only_its_own_input,
    embedded_headers_come_first,
    each_object_keeps_its_own_meaning,
    strings_are_chosen_at_run_time,
    a_full_buffer_fails_whole_calls,
    launches_print_in_order,
}

scenarios! {
    program_cache:
    a_hit_is_the_same_build,
    every_file_that_was_sought_counts,
    a_copy_is_not_a_link,
    objects_and_links_are_kept,
    the_clock_is_never_kept,
    a_bad_entry_is_replaced,
    the_least_recently_used_go,
    processes_share_it,
    a_killed_writer_does_no_harm,
    an_unfit_tally_is_replaced,
    it_may_vanish,
    it_can_be_moved_or_off,
}

scenarios! {
    runtime_specification:
    answers_have_their_types,
    empty_launch_needs_its_arguments,
    no_group_has_no_sub_groups,
    image_uses_no_shared_pointer,
    source_is_given_back_without_nulls,
    first_header_of_a_name_is_used,
    headers_are_ignored_for_spir_v,
}

fn staged(options: &[&str], script: &str, scenario: &str) -> std::process::Command {
    let mut command = cruller(&["run", "--strict"]);
    command.args(options).args(["--", "/usr/bin/python3"]);
    command.arg(source(&format!("tests/clients/{script}.py"))).arg(scenario);
    command
}

fn play_on_two_devices(script: &str, scenario: &str) {
    staged(&["--sim", "skl,0x1916"], script, scenario).succeeds();
}

#[test]
fn platform_lists_what_all_devices_have() {
    let scenario = "platform_lists_what_all_devices_have";
    staged(&["--sim", "skl,hsw"], "runtime_specification", scenario).succeeds();
}

/// Bay Trail has the least room for a group's arguments.
#[test]
fn group_is_too_large_for_its_kernel_alone() {
    let scenario = "group_is_too_large_for_its_kernel_alone";
    staged(&["--sim", "byt"], "runtime_specification", scenario)
        .env("OCL_SIMD_WIDTH", "8")
        .succeeds();
}

#[test]
fn destructor_follows_the_contexts_callback() {
    let scenario = "destructor_follows_the_contexts_callback";
    staged(&["--sim", "skl", "--inject", "wedge:2"], "runtime_specification", scenario).succeeds();
}

#[test]
fn each_device_has_its_own_build() {
    play_on_two_devices("programs", "each_device_has_its_own_build");
}

#[test]
fn two_devices_share_buffers_and_events() {
    play_on_two_devices("runtime_queues", "two_devices");
}

scenarios! {
    runtime_images:
    offers_the_optional_features,
    largest_sides,
    binding_table_is_filled_but_not_overfilled,
    sampler_table_is_filled_but_not_overfilled,
    wrong_objects_are_refused,
    maps_for_writing_may_touch_but_not_overlap,
    maps_of_shadowed_memory_lose_no_stores,
}

/// Other drivers fail these cases, so the default run leaves them out.
#[test]
fn images_pass_where_other_drivers_do_not() {
    let listed = command(built("utest_run")).args(["-l", "i"]).succeeds();
    let cases: Vec<_> = listed.split_whitespace().filter(|it| it.starts_with("image_")).collect();
    assert_contains(&simulate(built("utest_run"), &cases).stdout, "  pass: 5\n  fail: 0\n");
}

#[test]
fn images_work_at_simd8() {
    let launches = play("runtime_images", "reads_and_writes_under_register_pressure").launches;
    assert_eq!(launches.last().unwrap()["simd"], 8);
}

#[test]
fn images_follow_the_specifications_formulas() {
    let script = source("tests/clients/images.py");
    let printed = simulate("/usr/bin/python3", &[script.to_str().unwrap()]).stdout;
    assert_eq!(printed.lines().count(), 5, "{printed}");
}

#[test]
fn a_large_launch_is_split() {
    let launches = play("runtime_queues", "split_launch").launches;
    let threads = Vec::from_iter(launches.iter().map(|walker| walker["threads"].as_u64().unwrap()));
    // The known-answer kernel, no more than the GPU holds, and slices that grow.
    assert!(threads.len() == 5 && threads[1] <= 168 && threads.is_sorted(), "{threads:?}");
}

#[test]
fn a_batch_sends_what_changed_and_flushes_between_dependent_launches() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    cruller(&["run", "--sim", "skl", "--strict"])
        .arg(format!("--trace={}", trace.path().display()))
        .args(["--", "/usr/bin/python3"])
        .arg(source("tests/clients/runtime_queues.py"))
        .arg("launches_that_share_a_buffer_or_none")
        .succeeds();
    let trace = std::fs::read_to_string(trace).unwrap();
    let (_, last) = trace.rsplit_once(" of process").unwrap();
    let commands = last.lines().filter(|line| line.starts_with("  0x"));
    let names = Vec::from_iter(commands.filter_map(|line| line.split_whitespace().nth(1)));
    let [constants, walker, flush] = ["MEDIA_CURBE_LOAD", "GPGPU_WALKER", "MEDIA_STATE_FLUSH"];
    let whole = [constants, "MEDIA_INTERFACE_DESCRIPTOR_LOAD", walker, flush];
    let (again, controls) = ([constants, walker, flush], ["PIPE_CONTROL"; 2]);
    let end = ["MI_BATCH_BUFFER_END"];
    assert_eq!(names, [&whole[..], &controls, &again, &whole, &controls, &end].concat());
}

#[test]
fn only_large_copies_go_to_the_gpu() {
    let walkers = |case| simulate(built("utest_run"), &[case]).launches.len() - 1;
    // Four of the six have an end inside a dword.
    assert_eq!([walkers("buffer_copy"), walkers("buffer_large_copies")], [0, 6 + 4]);
}

#[test]
fn a_prime_global_size_fills_the_lanes() {
    let launches = simulate(built("utest_run"), &["range_of_prime_size"]).launches;
    let threads: u64 = launches[1..].iter().map(|walker| walker["threads"].as_u64().unwrap()).sum();
    assert_eq!(threads, 1009u64.div_ceil(32));
}

/// The default run leaves these out, since other drivers fail them.
#[test]
fn the_stricter_api_cases_pass() {
    let cases = [
        "callback_hears_of_a_failure",
        "callbacks_in_a_long_chain",
        "empty_transfers",
        "every_kind_of_command_is_timed",
        "local_argument_takes_all_that_is_left",
        "native_kernel_on_a_later_part",
        "ordering_calls_of_opencl_1_0",
        "queue_properties_change",
        "range_offsets_beyond_32_bits",
        "refusals_of_buffers",
        "refusals_of_devices_and_contexts",
        "refusals_of_kernels",
        "refusals_of_queues_and_events",
        "refusals_of_transfers",
    ];
    let report = simulate(built("utest_run"), &cases).stdout;
    assert_contains(&report, &format!("  pass: {}\n", cases.len()));
}
