//! Criterion's timings of Cruller's build stages and of its enqueue path, for comparing revisions.

use std::env::current_exe;
use std::fs;
use std::process::Command;
use std::time::Duration;

use criterion::Criterion;
use cruller_utests::cl::{Gpu, Program};

use crate::{Result, child, host};

const PROGRAMS: [(&str, &str); 3] = [
    ("small", host::SOURCE),
    ("dense", include_str!("../kernels/corpus/dense.cl")),
    ("math", include_str!("../kernels/corpus/math.cl")),
];

const COMPILER_STAGES: [&str; 5] = ["front end", "built-ins", "optimiser", "lowering", "back end"];

/// The time that a stage takes in `count` builds. The compiler times itself, since linking it here
/// would bring LLVM into the process whose memory other suites measure.
fn time_in_compiler(chip: &str, source: &str, stage: &str, count: u64) -> Result<Duration> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, source)?;
    let mut command = Command::new(current_exe()?.with_file_name("cruller-compiler"));
    let output =
        command.args(["--time-stages", chip, &count.to_string()]).arg(file.path()).output()?;
    let text = String::from_utf8(output.stdout)?;
    let times = text.lines().filter_map(|line| line.strip_prefix(stage)?.strip_prefix(": "));
    let times = times.map(str::parse).collect::<std::result::Result<Vec<f64>, _>>()?;
    if times.len() as u64 != count {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(Duration::from_secs_f64(times.iter().sum()))
}

pub fn measure(chip: &str) -> Result {
    let gpu = Gpu::open()?;
    let second = Duration::from_secs(1);
    let mut criterion =
        Criterion::default().sample_size(10).warm_up_time(second / 4).measurement_time(second);
    for (name, source) in PROGRAMS {
        for stage in COMPILER_STAGES {
            criterion.bench_function(&format!("{stage} {name}"), |bencher| {
                bencher.iter_custom(|count| {
                    time_in_compiler(chip, source, stage, count).expect("the program is valid")
                })
            });
        }
        let program = || Program::from_source(&gpu, &[source]);
        let object = program()?;
        object.compile("", &[])?;
        let binary = Program::link(&gpu, "", &[&object])?.binary()?;
        let stages: [(&str, &dyn Fn() -> _); 4] = [
            ("compile", &|| program()?.compile("", &[])),
            ("link", &|| Program::link(&gpu, "", &[&object]).map(drop)),
            ("build", &|| program()?.build("")),
            ("load", &|| Program::from_binary(&gpu, &binary)?.build("")),
        ];
        for (stage, work) in stages {
            criterion.bench_function(&format!("{stage} {name}"), |bencher| {
                bencher.iter(|| work().expect("the program is valid"))
            });
        }
    }
    let (kernel, buffer) = (gpu.kernel(host::SOURCE, "scale")?, gpu.input(&[0f32; host::ITEMS])?);
    kernel.set(0, &buffer)?;
    for (name, waits) in [("enqueue", false), ("enqueue and finish", true)] {
        criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                let seconds = host::launches(&gpu, &kernel, count, waits);
                Duration::from_secs_f64(seconds.expect("the launch is valid"))
            })
        });
    }
    Ok(())
}

pub fn report(chip: &str) -> Result {
    println!("\nCruller's stages on {chip}, with --no-exec and the cache off\n");
    let executable = current_exe()?;
    let mut command = child::simulated(&["--sim", chip, "--no-exec"])?;
    command.env("CRITERION_HOME", executable.with_file_name("criterion"));
    let status =
        command.env("CRULLER_CACHE_MIB", "0").arg(executable).args(["criterion", chip]).status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} gave {status}").into()) }
}
