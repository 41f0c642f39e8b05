//! Compiles the portable kernels for the host, where they give the expected results, and
//! registers a case for each.

#[path = "src/random/flow.rs"]
mod flow;
#[path = "src/random/values.rs"]
mod values;

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use flow::Writer;

const HEADER: &str = "kernels/portable.h";
const DIRECTORY: &str = "kernels/portable";

fn random_program(name: &str, count: u64, body: fn(&mut Writer) -> String) -> (OsString, String) {
    let kernel = |seed| flow::kernel(&format!("{name}_{seed:02}"), seed, body);
    (format!("{name}.cl").into(), (0..count).map(kernel).collect())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={HEADER}");
    println!("cargo::rerun-if-changed={DIRECTORY}");
    let mut programs = vec![
        random_program("random_structured", 24, Writer::nests),
        random_program("random_mixed", 12, Writer::mixed),
        random_program("random_goto", 24, Writer::graph),
    ];
    for entry in fs::read_dir(DIRECTORY)? {
        let entry = entry?;
        programs.push((entry.file_name(), fs::read_to_string(entry.path())?));
    }
    programs.sort();

    let output = PathBuf::from(env::var("OUT_DIR")?);
    let header = fs::read_to_string(HEADER)?;
    let (mut host, mut cases) = (cc::Build::new(), String::new());
    for (name, text) in programs {
        let path = output.join(Path::new(&name).with_extension("c"));
        fs::write(&path, format!("{header}#line 1 {name:?}\n{text}"))?;
        for line in text.lines().filter(|line| line.starts_with("PORTABLE")) {
            let (kind, rest) = line.split_once('(').ok_or(line)?;
            let (case, _) = rest.split_once(')').ok_or(line)?;
            writeln!(cases, "portable!({case}, {kind}, include_str!({path:?}));")?;
        }
        host.file(path);
    }
    host.opt_level(0).warnings(false).try_compile("portable")?;
    Ok(fs::write(output.join("portable.rs"), cases)?)
}
