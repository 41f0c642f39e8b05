//! Compiles each file of `cl/` to bitcode, and lists the functions that it defines.
//!
//! The files of `cl/real/` are compiled once for each floating-point type.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const FLAGS: &str = "-cc1 -triple spir64-unknown-unknown -emit-llvm-bc -O2 -Wall -Werror \
    -Wno-atomic-alignment \
    -cl-std=CL3.0 -cl-ext=-all,+__opencl_c_int64,+cl_khr_fp64,+__opencl_c_fp64 \
    -cl-ext=+__opencl_c_images,+cl_khr_depth_images \
    -cl-ext=+__opencl_c_3d_image_writes,+cl_khr_3d_image_writes \
    -cl-ext=+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics \
    -cl-ext=+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables \
    -cl-ext=+__opencl_c_pipes,+__opencl_c_device_enqueue,+__opencl_c_read_write_images \
    -cl-ext=+__opencl_c_subgroups,+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst \
    -finclude-default-header -fdeclare-opencl-builtins -fno-builtin -ffp-contract=off -fwrapv \
    -fdenormal-fp-math-f32=dynamic -no-implicit-float \
    -fno-strict-float-cast-overflow -relaxed-aliasing -no-enable-noundef-analysis";

/// Each folder, with the further flags of each compilation of its files.
const VARIANTS: [(&str, &[&str]); 3] = [
    ("cl", &[]),
    ("cl/real", &["-DREAL_BITS=32", "-Wdouble-promotion"]),
    ("cl/real", &["-DREAL_BITS=64"]),
];

fn sources(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the folder exists");
    let files = entries.map(|entry| entry.expect("the folder is readable").path());
    let mut sources: Vec<_> =
        files.filter(|path| path.extension() == Some("cl".as_ref())).collect();
    sources.sort();
    sources
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("LLVM's tools print UTF-8")
}

fn main() {
    println!("cargo::rerun-if-changed=cl");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // LLVM cannot read a later version's bitcode, so the tools are those of the compiler's LLVM.
    let config = env::var_os("DEP_LLVM_19_CONFIG_PATH").expect("llvm-sys names its llvm-config");
    let tools = PathBuf::from(run(Command::new(config).arg("--bindir")).trim());
    let tool = |name| Command::new(tools.join(name));
    let headers = Path::new(run(tool("clang").arg("-print-resource-dir")).trim()).join("include");
    let compilations = VARIANTS
        .into_iter()
        .flat_map(|(folder, flags)| sources(folder).into_iter().map(move |path| (path, flags)));

    let (mut parts, mut symbols) = (String::new(), Vec::new());
    for (index, (source, flags)) in compilations.enumerate() {
        let bitcode = out.join(format!("{index}.bc"));
        let mut clang = tool("clang");
        clang.args(FLAGS.split_whitespace()).args(flags).arg("-isystem").arg(&headers);
        run(clang.arg(source).arg("-o").arg(&bitcode));
        write!(parts, "include_bytes!({bitcode:?}),").expect("a string grows");
        let names =
            run(tool("llvm-nm").args(["--defined-only", "--extern-only", "-j"]).arg(&bitcode));
        symbols.extend(names.lines().map(|name| (name.to_owned(), index)));
    }
    symbols.sort();
    let index = format!(
        "static PARTS: &[&[u8]] = &[{parts}];\nstatic SYMBOLS: &[(&str, usize)] = &{symbols:?};\n"
    );
    fs::write(out.join("index.rs"), index).expect("OUT_DIR is writable");
}
