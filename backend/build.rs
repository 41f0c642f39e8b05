//! Builds the clang shim, against the LLVM that `llvm-sys` found.

use std::env;
use std::path::Path;
use std::process::Command;

const SHIM: &str = "src/frontend/clang.cpp";

fn llvm_config(option: &str) -> String {
    let program = env::var_os("DEP_LLVM_19_CONFIG_PATH").expect("llvm-sys names its llvm-config");
    let output = Command::new(program).arg(option).output().expect("llvm-config runs");
    assert!(output.status.success(), "llvm-config {option} failed");
    String::from_utf8(output.stdout).expect("llvm-config prints UTF-8").trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed={SHIM}");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(0)
        .debug(false)
        .flags(["-fno-rtti", "-fno-exceptions", "-isystem", &llvm_config("--includedir")])
        .file(SHIM)
        .compile("shim");
    println!("cargo::rustc-link-lib=clang-cpp");
    println!("cargo::rustc-link-lib=LLVM");

    let (libraries, version) = (llvm_config("--libdir"), llvm_config("--version"));
    println!("cargo::metadata=libraries={libraries}");
    // The executable's identity is its build id and those of the libraries that it lists.
    let paths = ["libclang-cpp.so", "libLLVM.so"].map(|name| {
        let path = Path::new(&libraries).join(name).canonicalize().expect("LLVM has this library");
        path.display().to_string()
    });
    println!("cargo::rustc-env=LLVM_LIBRARIES={}", paths.join(":"));

    let major = version.split('.').next().expect("a version has a first part");
    println!("cargo::rustc-check-cfg=cfg(since_llvm_22)");
    if major.parse::<u32>().expect("a version is made of numbers") >= 22 {
        println!("cargo::rustc-cfg=since_llvm_22");
    }
    println!("cargo::rustc-env=CLANG_INCLUDE_DIR={libraries}/clang/{major}/include");
}
