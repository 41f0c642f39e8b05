//! `cruller run` and `cruller devices`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use cruller_gen::gem::Gpu;
use cruller_gen::simulator;

use crate::support::*;

fn shell(script: &str) -> Command {
    cruller(&["run", "--sim", "skl", "--", "sh", "-c", script])
}

#[test]
fn it_says_where_it_runs_and_leaves_the_output_alone() {
    let printed = cruller(&["run", "--", "printf", "%s|", "a b", "--sim", "$HOME"]).exits_with(0);
    assert_eq!(printed.stdout, "a b|--sim|$HOME|");
    assert_eq!(printed.stderr.lines().count(), 1);
    assert_eq!(printed.stderr.contains("simulated"), Gpu::find().is_empty());
}

#[test]
fn the_programs_status_is_passed_on() {
    shell("exit 42").exits_with(42);
    cruller(&["run", "--", "/absent"]).complains(127, "cannot run /absent");
    cruller(&["run", "--", "/dev/null"]).complains(126, "cannot run /dev/null");
}

#[test]
fn an_error_in_a_descendant_is_not_lost() {
    let script = format!("(echo lost thread >>\"${}\"; exit 70) || true", simulator::ERROR_FILE);
    shell(&script).complains(70, "lost thread");
}

#[test]
fn signals_pass_both_ways_and_no_files_stay_behind() {
    let temporary = tempfile::tempdir().unwrap();
    let terminate = |script| {
        let mut child = Command::new(built("cruller"))
            .args(["run", "--sim", "skl", "--", "sh", "-c", script])
            .env("TMPDIR", temporary.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 1);
        // SAFETY: the id is our child's until it is waited for.
        unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
        let status = child.wait().unwrap();
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
        status
    };
    assert_eq!(terminate("echo; exec sleep 60").signal(), Some(libc::SIGTERM));
    let trapping = "trap 'exit 5' TERM; echo; for i in $(seq 600); do sleep 0.1; done";
    assert_eq!(terminate(trapping).code(), Some(5));
}

#[test]
fn the_users_preload_is_kept() {
    let maps = shell("cat /proc/self/maps").env("LD_PRELOAD", "libanl.so.1").succeeds();
    assert_contains(&maps, "libanl.so.1");
    assert_contains(&maps, simulator::LIBRARY);
}

#[test]
fn it_works_from_a_path_with_spaces_and_names_what_is_missing() {
    let mut builder = tempfile::Builder::new();
    let folder = builder.prefix("my files: ").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let install = |name| fs::hard_link(built(name), folder.path().join(name)).unwrap();
    let run = || {
        let mut run = command(folder.path().join("cruller"));
        run.args(["run", "--sim", "skl", "--"]).arg(built("utest_run")).arg("vector_add");
        run.env("TMPDIR", folder.path());
        run
    };
    install("cruller");
    install("cruller-compiler");
    for library in ["libcruller.so", simulator::LIBRARY] {
        run().complains(1, &format!("{library} is missing"));
        install(library);
    }
    assert_contains(&run().succeeds(), "  pass: 1\n");
}

#[test]
fn statistics_are_appended_wherever_the_program_goes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stats");
    fs::write(&path, "earlier\n").unwrap();
    cruller(&["run", "--sim", "skl", "--stats", "stats", "--", "env", "--chdir=/"])
        .arg(built("utest_run"))
        .arg("vector_add")
        .current_dir(&folder)
        .succeeds();
    let stats = fs::read_to_string(path).unwrap();
    assert!(stats.starts_with("earlier\n"));
    let launch: serde_json::Value = serde_json::from_str(stats.lines().last().unwrap()).unwrap();
    let count = |name: &str| launch[name].as_u64().unwrap();
    assert_eq!(count("simd") * count("threads"), 1024);
    assert!(count("instructions") > count("sends") && count("sends") > count("threads"));
}

#[test]
fn bad_options_are_refused_before_the_program_starts() {
    for (options, status, complaint) in [
        (["--sim=pentium", "--strict"], 2, "no chip has this name"),
        (["--sim=0xffff", "--strict"], 2, "no chip has this name"),
        (["--sim=skl", "--icd=/absent.icd"], 1, "cannot read /absent.icd"),
        (["--sim=skl", "--icd=/bin/sh"], 1, "not an .icd file"),
        (["--sim=skl", "--stats=/absent/stats"], 1, "cannot write /absent/stats"),
        (["--sim=skl", "--trace=/absent/trace"], 1, "cannot write /absent/trace"),
        (["--sim=skl", "--clock-divide=0"], 2, "--clock-divide"),
        (["--sim=skl", "--inject=hang:0"], 2, "a fault is alloc:N"),
        (["--sim=skl", "--inject=refuse:all"], 2, "one of userptr, "),
    ] {
        let printed = cruller(&["run"]).args(options).args(["--", "echo"]).exits_with(status);
        assert_contains(&printed.stderr, complaint);
        assert_eq!(printed.stdout, "");
    }
    cruller(&["run"]).complains(2, "<COMMAND>");
}

#[test]
fn several_chips_give_several_devices() {
    let listed = cruller(&["run", "--sim", "skl,0x1916", "--", "clinfo", "--list"]).succeeds();
    let names: Vec<_> = listed.lines().filter_map(|line| line.split_once("Device #")).collect();
    assert!(names.len() == 2 && names[0].1[1..] != names[1].1[1..], "{listed}");
}
