//! `printf`, whose output is taken from the standard output.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/printf.cl");

/// What reaches the standard output while `work` runs.
fn captured(work: impl FnOnce() -> Outcome) -> io::Result<Outcome<String>> {
    // The lock keeps other threads' verdicts out.
    let mut stdout = io::stdout().lock();
    stdout.flush()?;
    let (mut file, original) = (tempfile::tempfile()?, stdout.as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open.
    let redirect = |to: &File| unsafe { libc::dup2(to.as_raw_fd(), libc::STDOUT_FILENO) };
    redirect(&file);
    let outcome = work();
    redirect(&original.into());
    file.rewind()?;
    io::read_to_string(file).map(|text| outcome.map(|()| text))
}

fn lines(gpu: &Gpu, name: &str, items: usize, arguments: &[&dyn Argument]) -> Outcome<Vec<String>> {
    lines_of(gpu, &gpu.kernel(SOURCE, name)?, items, arguments)
}

/// The lines that a kernel has printed by the time that its event completes.
pub fn lines_of(
    gpu: &Gpu,
    kernel: &Kernel,
    items: usize,
    arguments: &[&dyn Argument],
) -> Outcome<Vec<String>> {
    let text = captured(|| gpu.run(kernel, items, arguments));
    Ok(text.map_err(|error| Failure::Wrong(error.to_string()))??.lines().map(Into::into).collect())
}

fn check_lines(got: &[String], want: &[&str]) -> Outcome {
    check::matching("the lines", got, want, |got, want| got == want)
}

case!(printf_scalars);
fn printf_scalars(gpu: &Gpu) -> Outcome {
    let want = [
        "-300 [-300  ] [-00300] [+300] 4294966996 0454 0x12c 12C",
        "-44 212 -300 65236 -1288490188800 fffffed400000000",
        "2.500000 [  -2.50] 2.500e+00 2.5 2.5E-10",
        "A [  B] text [  te] 100%",
    ];
    check_lines(&lines(gpu, "scalars", 1, &[&-300, &2.5f32])?, &want)
}

case!(printf_vectors);
fn printf_vectors(gpu: &Gpu) -> Outcome {
    let want = [
        "0xfa,0xfb,0xfc,0xfd 1",
        "-6,-5,-4 2",
        "250,251 1073741824000,-1",
        "0.25,1.25,2.25,3.25,4.25,5.25,6.25,7.25",
        "0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,fa",
    ];
    check_lines(&lines(gpu, "vectors", 1, &[&250])?, &want)
}

case!(printf_doubles);
fn printf_doubles(gpu: &Gpu) -> Outcome {
    let want = ["0.10000000000000001 1.0e+299", "0.100,0.200"];
    check_lines(&lines(gpu, "doubles", 1, &[&0.1f64])?, &want)
}

case!(printf_in_divergent_flow);
fn printf_in_divergent_flow(gpu: &Gpu) -> Outcome {
    const ITEMS: usize = 50;
    let results = gpu.output::<i32>(ITEMS)?;
    let mut got = lines(gpu, "divergent", ITEMS, &[&results])?;
    // Work-items print in any order, but each keeps to its own.
    got.sort_by_key(|line| line.get(..2).map(str::to_owned));
    let of_item = |id: usize| (0..id % 4).map(move |turn| format!("{id:02} turn {turn}"));
    check::same("the lines", &got, &(0..ITEMS).flat_map(of_item).collect::<Vec<_>>())?;
    check::each("what printf returned", &gpu.read(&results)?, |_| 0)
}
