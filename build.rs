//! Sets how the compiler is linked, and builds the libraries if `cruller` is to carry them.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn link_compiler() {
    let pass = |option: &str| println!("cargo::rustc-link-arg-bin=cruller-compiler=-Wl,{option}");
    // The program cache tells compilers apart by it.
    pass("--build-id=sha1");
    // A distribution's LLVM is found without help, and its packages may have no search path.
    let llvm = variable("DEP_CLANG_CPP_LIBRARIES");
    if !llvm.starts_with("/usr/lib") {
        pass(&format!("-rpath={llvm}"));
    }
}

/// Stable Cargo cannot depend on a shared library, so it is run again for them.
fn build_libraries() {
    let (folder, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--locked", "--target", &target])
        .args(["--package", "cruller-runtime", "--package", "cruller-sim"])
        .arg("--target-dir")
        .arg(&folder)
        // The outer Cargo has locked its own.
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
        .status()
        .expect("Cargo runs");
    assert!(status.success(), "the libraries did not build");
    println!("cargo::rustc-env=LIBRARIES={}", folder.join(target).join("release").display());
    for source in ["gen", "runtime", "sim", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    link_compiler();
    if cfg!(feature = "carry-libraries") {
        build_libraries();
    }
}
