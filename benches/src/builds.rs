//! What large programs cost to build: applications' on both drivers, and ever longer kernels.

use std::env::current_exe;
use std::fs;
use std::path::{Path, PathBuf};

use cruller_utests::cl::{Gpu, Program};

use crate::usage::{self, Usage};
use crate::{Result, child, verdict};

const LEAST_RATIO: f64 = 4.0;
const DARKTABLE: &str = "/usr/share/darktable/kernels";
const DARKTABLE_OPTIONS: &str = "-w -cl-fast-relaxed-math -DINTEL=1";
const HASHCAT: &str = "/usr/share/hashcat/OpenCL";
/// MD5, SHA-1, SHA-256, NTLM and md5crypt, with each kind of attack.
const HASHCAT_PROGRAMS: [&str; 5] = [
    "m00000_a0-pure",
    "m00100_a3-optimized",
    "m01400_a1-optimized",
    "m01000_a3-pure",
    "m00500-pure",
];
/// As it builds MD5 for an Intel GPU.
const HASHCAT_OPTIONS: &str = "-DKERNEL_STATIC -DXM2S(x)=#x -DM2S(x)=XM2S(x) -DLOCAL_MEM_TYPE=1 \
    -DVENDOR_ID=8 -DVECT_SIZE=1 -DDEVICE_TYPE=4 -DDGST_R0=0 -DDGST_R1=3 -DDGST_R2=2 -DDGST_R3=1 \
    -DDGST_ELEM=4 -DKERN_TYPE=0 -DATTACK_EXEC=11 -DATTACK_KERN=0 -DATTACK_MODE=0 -w";
/// Each has a load, a branch and some arithmetic.
const USUAL_STEPS: usize = 100;
/// Ten times the kernel may cost this much more and count as about linear.
const MOST_GROWTH: f64 = 15.0;

pub fn build(options: &str, files: &[PathBuf]) -> Result {
    let gpu = Gpu::open()?;
    for file in files {
        Program::from_source(&gpu, &[&fs::read_to_string(file)?])?.build(options)?;
    }
    Ok(())
}

fn cost(chip: &str, driver: &[&str], options: &str, files: &[PathBuf]) -> Result<Usage> {
    let mut command = child::simulated(&[&["--sim", chip, "--no-exec"], driver].concat())?;
    command.arg(current_exe()?).args(["build", "--", options]).args(files);
    usage::of(command.env("CRULLER_CACHE_MIB", "0"))
}

fn darktable_programs() -> Vec<PathBuf> {
    let folder = Path::new(DARKTABLE);
    let list = fs::read_to_string(folder.join("programs.conf")).unwrap_or_default();
    let names = list.lines().filter_map(|line| line.split_whitespace().next());
    names.filter(|name| !name.starts_with('#')).map(|name| folder.join(name)).collect()
}

/// Builds one in `every` of each application's programs.
pub fn report(chip: &str, every: usize) -> Result<bool> {
    println!("\nBuilding for {chip} with the cache off, in seconds of CPU time\n");
    println!("{:<28}{:>10}{:>10}{:>8}", "", "Cruller", "Intel", "ratio");
    let hashcat = HASHCAT_PROGRAMS.map(|name| Path::new(HASHCAT).join(format!("{name}.cl")));
    let mut all_met = true;
    for (name, options, programs) in [
        ("darktable", format!("{DARKTABLE_OPTIONS} -I{DARKTABLE}"), darktable_programs()),
        ("hashcat", format!("{HASHCAT_OPTIONS} -DINCLUDE_PATH={HASHCAT}"), hashcat.into()),
    ] {
        let files: Vec<_> =
            programs.into_iter().step_by(every).filter(|file| file.exists()).collect();
        if files.is_empty() {
            println!("{name} is not installed");
            continue;
        }
        let [ours, theirs] = child::DRIVERS.map(|driver| cost(chip, driver, &options, &files));
        let (ours, theirs) = (ours?.seconds, theirs?.seconds);
        let (ratio, name) = (theirs / ours, format!("{} of {name}'s programs", files.len()));
        print!("{name:<28}{ours:>10.2}{theirs:>10.2}{ratio:>8.1}");
        println!("    at least {LEAST_RATIO}: {}", verdict(ratio >= LEAST_RATIO));
        all_met &= ratio >= LEAST_RATIO;
    }
    Ok(all_met)
}

fn long_kernel(steps: usize) -> String {
    let step = |i: usize| {
        let [a, b, c] = [i, i + 3, i + 5].map(|index| format!("v[{}]", index % 8));
        format!(
            "{a} = {a} * {b} + in[id + {i} * n]; if ({a} > {c}) {c} = sqrt({a}) - out[id + {i}];\n"
        )
    };
    format!(
        "kernel void steps(global float *out, global const float *in, int n) {{
             int id = get_global_id(0);
             float v[8] = {{1, 2, 3, 4, 5, 6, 7, 8}};
             {}
             out[id] = v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7];
         }}",
        (0..steps).map(step).collect::<String>()
    )
}

pub fn report_growth(chip: &str) -> Result<bool> {
    println!("\nCruller's build of one kernel for {chip}, the least of 3 runs\n");
    let folder = tempfile::tempdir()?;
    let files = [folder.path().join("steps.cl")];
    let mut figures = Vec::new();
    for steps in [0, USUAL_STEPS, 10 * USUAL_STEPS] {
        fs::write(&files[0], long_kernel(steps))?;
        let runs = (0..3).map(|_| cost(chip, &[], "", &files)).collect::<Result<Vec<_>>>()?;
        let least = |of: fn(&Usage) -> f64| runs.iter().map(of).fold(f64::INFINITY, f64::min);
        let (seconds, mebibytes) = (least(|run| run.seconds), least(|run| run.mebibytes));
        println!("{steps:>6} steps{seconds:>10.3} s of CPU time{mebibytes:>10.1} MiB");
        figures.push([seconds, mebibytes]);
    }
    let mut all_met = true;
    for (index, name) in ["time", "memory"].into_iter().enumerate() {
        let [empty, usual, long] = [0, 1, 2].map(|size| figures[size][index]);
        let (growth, is_met) =
            ((long - empty) / (usual - empty), long - empty <= MOST_GROWTH * (usual - empty));
        let name = format!("growth of {name}, above an empty kernel's");
        println!("    {name:<44}{growth:>6.1}    at most {MOST_GROWTH}: {}", verdict(is_met));
        all_met &= is_met;
    }
    Ok(all_met)
}
