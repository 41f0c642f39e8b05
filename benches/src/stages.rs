//! Criterion's timings of Cruller's build stages and of its enqueue path, for comparing revisions.

use std::env::current_exe;
use std::time::Duration;

use criterion::Criterion;
use cruller_utests::cl::{Gpu, Program};

use crate::{Result, child, host};

const PROGRAMS: [(&str, &str); 3] = [
    ("small", host::SOURCE),
    ("dense", include_str!("../kernels/corpus/dense.cl")),
    ("math", include_str!("../kernels/corpus/math.cl")),
];

pub fn measure() -> Result {
    let gpu = Gpu::open()?;
    let second = Duration::from_secs(1);
    let mut criterion =
        Criterion::default().sample_size(10).warm_up_time(second / 4).measurement_time(second);
    for (name, source) in PROGRAMS {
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
    let status = command.env("CRULLER_CACHE_MIB", "0").arg(executable).arg("criterion").status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} gave {status}").into()) }
}
