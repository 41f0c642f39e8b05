//! `random_run`: random kernels on any OpenCL driver, against the host's C compiler.

mod flow;
mod integer;
mod memory;
mod reals;
mod values;
mod vectors;

use std::error::Error;
use std::fs;
use std::process::{Command, ExitCode};
use std::rc::Rc;

use crate::cl::{Gpu, Program};
use crate::portable::{HostBuild, PORTABLE_ONCE, compare};
use clap::Parser;
use libloading::Library;
use opencl_sys::CL_DEVICE_EXTENSIONS;
use rand::Rng;
use rand::rngs::SmallRng;

use self::flow::{Values, Writer};
use self::memory::Memory;
use self::reals::Reals;
use self::vectors::Vectors;

const HEADER: &str = concat!(include_str!("../../kernels/portable.h"), include_str!("random.h"));

/// Runs the random kernel of each seed on the first OpenCL GPU, or else on the first device of any
/// kind, and compares its results with those of the same code built by the host's `cc`.
///
/// The exit status is 0 if all agree, 1 if one does not, and 2 if they could not be run.
#[derive(Parser)]
#[command(name = "random_run")]
struct Options {
    /// The first seed
    first: u64,
    /// The last seed [default: the first]
    last: Option<u64>,
    /// Print the kernels, and run nothing
    #[arg(long)]
    print: bool,
}

/// Statements on any of several families of values.
struct Families(Vec<Rc<dyn Values>>);

impl Values for Families {
    fn declarations(&self) -> String {
        self.0.iter().map(|family| family.declarations()).collect()
    }

    fn assignment(&self, random: &mut SmallRng) -> String {
        self.0[random.random_range(0..self.0.len())].assignment(random)
    }

    fn fold(&self) -> String {
        self.0.iter().map(|family| family.fold()).collect()
    }
}

fn name(seed: u64) -> String {
    format!("seed_{seed}")
}

/// Of ten seeds, one is structured flow alone, one gotos alone, and one has only scalar integers.
fn source(seed: u64, has_doubles: bool) -> String {
    let name = name(seed);
    let mut definitions = String::new();
    let everything = |writer: &mut Writer| {
        let scalars = Rc::new(writer.variables());
        let random = &mut writer.random;
        let mut families: Vec<Rc<dyn Values>> = vec![scalars.clone()];
        if random.random_bool(0.7) {
            let memory = Memory::new(random, &name, scalars.clone());
            definitions = memory.definitions();
            families.push(Rc::new(memory));
        }
        if random.random_bool(0.7) {
            families.push(Rc::new(Vectors::new(random, scalars.clone())));
        }
        if random.random_bool(0.6) {
            families.push(Rc::new(Reals::new(random, has_doubles, scalars)));
        }
        writer.flow_around(Families(families))
    };
    let kernel = match seed % 10 {
        0 => flow::kernel(&name, seed, Writer::nests),
        1 => flow::kernel(&name, seed, Writer::graph),
        2 => flow::kernel(&name, seed, Writer::mixed),
        _ => flow::kernel(&name, seed, everything),
    };
    definitions + &kernel
}

/// Undefined behaviour traps, so a kernel that agrees was also fully defined on its inputs.
fn build_for_host(source: &str) -> Result<Library, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("kernels.c"), source)?;
    let status = Command::new("cc")
        .args(["-w", "-shared", "-fPIC", "kernels.c", "-o", "kernels.so"])
        .args(["-fsigned-char", "-ffp-contract=off"])
        .args(["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"])
        .current_dir(&folder)
        .status()
        .map_err(|cause| format!("cannot start cc: {cause}"))?;
    if !status.success() {
        return Err(format!("cc gave {status}").into());
    }
    // SAFETY: the library has no initialisers.
    Ok(unsafe { Library::new(folder.path().join("kernels.so")) }?)
}

fn run(options: &Options) -> Result<bool, Box<dyn Error>> {
    let seeds = options.first..=options.last.unwrap_or(options.first);
    if seeds.is_empty() {
        return Err("the last seed is before the first".into());
    }
    let gpu = Gpu::open()?;
    let has_doubles = gpu.info(CL_DEVICE_EXTENSIONS)?.text().contains("cl_khr_fp64");
    let sources: Vec<_> = seeds.clone().map(|seed| source(seed, has_doubles)).collect();
    let all = format!("{HEADER}{}", sources.concat());
    if options.print {
        print!("{all}");
        return Ok(true);
    }
    let library = build_for_host(&all)?;
    let mut all_agree = true;
    for (seed, source) in seeds.zip(&sources) {
        let name = name(seed);
        // SAFETY: `PORTABLE_ONCE` gives the function this name and type.
        let host = unsafe { library.get::<HostBuild>(format!("portable_{name}").as_bytes()) }?;
        let outcome = Program::from_source(&gpu, &[HEADER, source]).and_then(|program| {
            program.build("-w")?;
            compare(&gpu, &program.kernel(&name)?, PORTABLE_ONCE, *host)
        });
        match &outcome {
            Ok(()) => println!("seed {seed}: agrees"),
            Err(failure) => println!("seed {seed}: FAILED: {failure}"),
        }
        all_agree &= outcome.is_ok();
    }
    Ok(all_agree)
}

pub fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(all_agree) => ExitCode::from(u8::from(!all_agree)),
        Err(error) => {
            eprintln!("random_run: {error}");
            ExitCode::from(2)
        }
    }
}
