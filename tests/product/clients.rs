//! Other people's programs, unmodified, on our driver.

use cruller_gen::chip::Chip;

use crate::support::*;

#[test]
fn clinfo_shows_one_complete_device() {
    let report = simulate("clinfo", &[]).stdout;
    let values = |label: &str| -> Vec<_> {
        report.lines().filter_map(|line| line.trim().strip_prefix(label)).map(str::trim).collect()
    };
    assert_eq!(values("Number of platforms"), ["1"]);
    assert_eq!(values("Number of devices"), ["1"]);
    assert_eq!(values("Device Vendor  "), ["Intel(R) Corporation"]);
    assert_eq!(values("Preferred work group size multiple (kernel)"), ["32"]);
    assert_contains(values("clCreateContext(NULL, ...) [default]")[0], "Success");
    assert_eq!(values("clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU)"), ["Success (1)"]);
    assert_eq!(values("Device Extensions  ").len(), 1);
    // clinfo puts a failed query in angle brackets.
    let errors: Vec<_> = report.lines().filter(|line| line.contains('<')).collect();
    assert!(errors.is_empty(), "{errors:#?}");
}

#[test]
fn pyopencl_computes_what_numpy_does() {
    let script = source("tests/clients/pyopencl_algorithms.py");
    let report = simulate("/usr/bin/python3", &[script.to_str().unwrap()]).stdout;
    assert_eq!(report, "elementwise\nreduction\nscan\nsort\n");
}

#[test]
fn clblast_computes_what_the_host_blas_does() {
    const NOT_BUILT: char = '\\';
    for routine in ["xdot", "xaxpy", "xgemv"] {
        let run = simulate(format!("clblast_test_{routine}"), &["-platform", "0", "-device", "0"]);
        let total = |verdict: &str| -> usize {
            let ending = format!(" test(s) {verdict}");
            let counts = run.stdout.lines().filter_map(|line| line.split_once(&ending));
            counts.map(|(start, _)| trailing_number(start)).sum()
        };
        // A kernel that does not build counts only as skipped, with a mark that each legend shows.
        assert!(total("passed") > 0 && total("failed") == 0, "{}", run.stdout);
        assert!(run.launches.len() >= total("passed"), "{}", run.stdout);
        let legends = run.stdout.matches("kernel compilation error").count();
        assert_eq!(run.stdout.matches(NOT_BUILT).count(), legends, "{}", run.stdout);
    }
}

#[test]
fn clblast_multiplies_with_sub_groups_of_eight() {
    let script = source("tests/clients/clblast_shuffles.py");
    for chip in [Chip::Hsw, Chip::Skl] {
        let launches = simulate_on(chip, "/usr/bin/python3", &[script.to_str().unwrap()]).launches;
        let longest = launches.iter().max_by_key(|launch| launch["instructions"].as_u64());
        assert_eq!(longest.unwrap()["simd"], 8, "{chip}");
    }
}

fn trailing_number(text: &str) -> usize {
    text.rsplit(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}
