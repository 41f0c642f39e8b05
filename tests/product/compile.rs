//! `cruller compile`.

use std::fs;
use std::path::Path;
use std::process::Command;

use cruller_gen::chip::Chip;
use cruller_gen::program::Program;
use cruller_gen::program::binary::{Binary, Contents};
use tempfile::TempDir;

use crate::support::*;

const FILE: &str = "my kernel.cl";
const FILL: &str =
    "kernel void fill(global int *out) { out[get_global_id(0)] = STEP * get_global_id(0); }";

fn folder_with(source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(FILE), source).unwrap();
    folder
}

fn compile(folder: &TempDir, options: &[&str]) -> Command {
    let mut command = cruller(&["compile", "--device", "skl", FILE]);
    command.args(options).current_dir(folder);
    command
}

fn load(path: &Path) -> Program {
    let binary = Binary::from_bytes(&fs::read(path).unwrap(), Chip::Skl).unwrap();
    binary.executable().unwrap().clone()
}

#[test]
fn the_width_can_be_chosen() {
    let folder = folder_with(FILL);
    let with_width = |lanes| compile(&folder, &["--options", "-D STEP=1", "--simd", lanes]);
    assert_contains(&with_width("8").succeeds(), "fill: SIMD8");
    with_width("32").complains(2, "8, 16");
}

#[test]
fn intermediate_languages_are_recognised() {
    for (assembler, text, kernel) in
        [("llvm-as-14", "spir.ll", "mirror: SIMD"), ("spirv-as", "nothing.spvasm", "nothing: SIMD")]
    {
        let (folder, text) =
            (folder_with(""), source(&format!("utests/kernels/intermediate/{text}")));
        let version = (assembler == "spirv-as").then_some(["--target-env", "spv1.0"]);
        let mut assemble = command(assembler);
        assemble
            .args(version.iter().flatten())
            .arg(text)
            .arg("-o")
            .arg(folder.path().join(FILE))
            .succeeds();
        assert_contains(&compile(&folder, &[]).succeeds(), kernel);
    }
}

#[test]
fn a_file_saved_on_windows_gives_a_binary_that_runs() {
    let folder = folder_with(&format!("\u{feff}#include \"step.h\"\r\n{FILL}\r\n"));
    fs::write(folder.path().join("step.h"), "#define STEP (BASE + 1)\r\n").unwrap();
    let summary = compile(&folder, &["--options", "-D BASE=6", "-o", "fill.bin"]).succeeds();
    assert_contains(&summary, "fill: SIMD32");
    let paths = [source("tests/clients/run_binary.py"), folder.path().join("fill.bin")];
    let run = simulate("/usr/bin/python3", &paths.each_ref().map(|path| path.to_str().unwrap()));
    assert_eq!(run.stdout, "0 7 14 21\n");
}

#[test]
fn the_simulator_stops_at_code_that_it_cannot_run() {
    let folder = folder_with(FILL);
    compile(&folder, &["--options=-DSTEP=1", "-o", "fill.bin"]).succeeds();
    let path = folder.path().join("fill.bin");
    let mut program = load(&path);
    // The low seven bits are the opcode, and no instruction has this one.
    program.kernels[0].code[0] |= 0x7f;
    let contents = Contents::Executable(program);
    let binary = Binary { chip: Chip::Skl, describes_arguments: false, contents };
    fs::write(&path, binary.to_bytes()).unwrap();
    cruller(&["run", "--sim", "skl", "--", "/usr/bin/python3"])
        .args([source("tests/clients/run_binary.py"), path])
        .complains(70, "opcode");
}

#[test]
fn listings_and_machine_code_cover_every_kernel() {
    let folder = folder_with(&fs::read_to_string(source("utests/kernels/basics.cl")).unwrap());
    let listing = compile(&folder, &["--asm", "--isa-dir", "new/isa", "-o", "all.bin"]).succeeds();
    let (program, isa) = (load(&folder.path().join("all.bin")), folder.path().join("new/isa"));
    assert_eq!(program.kernels.len(), 4);
    assert_eq!(listing.matches("EOT").count(), 4, "{listing}");
    for kernel in program.kernels {
        let name = kernel.signature.name;
        assert_contains(&listing, &format!("// {name}: SIMD"));
        assert_eq!(fs::read(isa.join(format!("{name}.isa"))).unwrap(), kernel.code);
    }
    assert_iga_agrees(Chip::Skl, &isa);
}

#[test]
fn only_kernels_that_outgrow_simd8_spill() {
    let parts = ["utests/kernels/portable.h", "utests/kernels/portable/pressure.cl"];
    let folder = folder_with(&parts.map(|part| fs::read_to_string(source(part)).unwrap()).concat());
    compile(&folder, &["-o", "pressure.bin"]).succeeds();
    let kernels = load(&folder.path().join("pressure.bin")).kernels;
    for (name, spills) in [
        ("pressure_fits_simd8", false),
        ("pressure_spills", true),
        ("pressure_in_divergent_loop", true),
    ] {
        let kernel = kernels.iter().find(|kernel| kernel.signature.name == name).unwrap();
        let memory = kernel.scratch_bytes + kernel.private_bytes;
        assert_eq!((kernel.simd, memory > 0), (8, spills), "{name}");
    }
}

#[test]
fn a_failed_build_is_located_and_keeps_the_old_output() {
    let folder = folder_with("kernel void k(global int *out) {\n    *out = missing;\n}\n");
    let output = folder.path().join("k.bin");
    fs::write(&output, "old").unwrap();
    compile(&folder, &["-o", "k.bin"]).complains(1, "my kernel.cl:2:12: error: use of undeclared");
    assert_eq!(fs::read_to_string(output).unwrap(), "old");
}

#[test]
fn bad_requests_are_refused() {
    let folder = folder_with(FILL);
    compile(&folder, &["--options", "-DSTEP=1 -frobnicate"]).complains(1, "-frobnicate");
    compile(&folder, &["--options=-DSTEP=1", "-o", "./my kernel.cl"]).complains(1, "is the source");
    assert_eq!(fs::read_to_string(folder.path().join(FILE)).unwrap(), FILL);
    cruller(&["compile", "--device", "skl", "/absent.cl"]).complains(1, "cannot read /absent.cl");
    cruller(&["compile", "--device", "pentium", FILE]).complains(2, "no chip has this name");
}
