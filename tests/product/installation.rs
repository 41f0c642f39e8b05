//! `./x install`, `./x package` and the CMake front, on what has been built.

use std::fs;
use std::path::Path;

use cruller_gen::gem::Gpu;

use crate::support::*;

/// `home` holds the libraries.
#[track_caller]
fn assert_computes(cruller: &Path, home: &Path) {
    let mut run = command(cruller);
    run.args([
        "run",
        "--sim",
        "hsw",
        "--",
        "sh",
        "-c",
        r#"cat "$OCL_ICD_VENDORS"/*.icd; "$0" sgemm"#,
    ]);
    let printed = run.arg(home.join("utest_run")).succeeds();
    assert_contains(&printed, &format!("{}\n", home.join("libcruller.so").display()));
    assert_contains(&printed, "  pass: 1\n");
}

#[test]
fn an_installation_stands_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let mut install = command(source("x"));
    install.args(["install", "--prefix", "my $prefix"]).current_dir(&folder).succeeds();
    let prefix = folder.path().join("my $prefix");
    let home = prefix.join("lib/cruller");
    assert_computes(&prefix.join("bin/cruller"), &home);
    let entry = prefix.join("etc/OpenCL/vendors/cruller.icd");
    let named = fs::read_to_string(&entry).unwrap();
    assert_eq!(Path::new(named.trim_end()), home.join("libcruller.so"));
    // It offers no simulated device by itself.
    let listed = command("clinfo").arg("-l").env("OCL_ICD_VENDORS", entry).succeeds();
    assert_contains(&listed, "Cruller");
    assert_eq!(listed.matches("Device #").count(), Gpu::find().len());

    let shared = |name: &str| fs::read_to_string(prefix.join("share").join(name)).unwrap();
    assert_contains(&shared("man/man1/cruller.1"), "cruller\\-doctor(1)");
    assert_contains(&shared("man/man1/cruller-run.1"), "\\-\\-strict");
    assert_contains(&shared("bash-completion/completions/cruller"), "--time-limit");
}

#[test]
fn cmake_honours_beignets_variables_and_destdir() {
    let (build, stage) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let target = built("cruller").ancestors().nth(2).unwrap().to_owned();
    let mut configure = command("cmake");
    configure.arg("-S").arg(source("CMakeLists-compat")).arg("-B").arg(build.path());
    configure.arg(format!("-DCARGO_TARGET_DIR={}", target.display())).args([
        "-DCMAKE_INSTALL_PREFIX=/opt/cl",
        "-DCMAKE_INSTALL_MANDIR=pages",
        "-DBEIGNET_INSTALL_DIR=/opt/drivers/",
        "-DOCL_ICD_INSTALL_PREFIX=/etc/vendors",
    ]);
    configure.succeeds();
    command("cmake").arg("--install").arg(build.path()).env("DESTDIR", stage.path()).succeeds();
    let staged = |path| stage.path().join(path);
    let entry = fs::read_to_string(staged("etc/vendors/cruller.icd")).unwrap();
    assert_eq!(entry, "/opt/drivers/libcruller.so\n");
    assert!(staged("opt/cl/pages/man1/cruller.1").exists());
    assert_computes(&staged("opt/cl/bin/cruller"), &staged("opt/drivers"));
    configure.arg("-DLLVM_INSTALL_DIR=/absent").complains(1, "llvm-config");
}

#[test]
fn the_package_is_clean_and_complete() {
    command(source("x")).arg("package").succeeds();
    let name = format!("debian/cruller_{}-1_amd64.deb", env!("CARGO_PKG_VERSION"));
    let package = built("cruller").ancestors().nth(2).unwrap().join(name);
    command("lintian").args(["--allow-root", "--fail-on", "error"]).arg(&package).succeeds();
    let needs = command("dpkg-deb").arg("--field").arg(&package).arg("Depends").succeeds();
    for needed in ["libclang-cpp", "libllvm", "libopencl1"] {
        assert_contains(&needs, needed);
    }
    let root = tempfile::tempdir().unwrap();
    command("dpkg-deb").arg("--extract").arg(&package).arg(root.path()).succeeds();
    let entry = fs::read_to_string(root.path().join("etc/OpenCL/vendors/cruller.icd")).unwrap();
    let driver = root.path().join(entry.trim_end().trim_start_matches('/'));
    assert_computes(&root.path().join("usr/bin/cruller"), driver.parent().unwrap());
}
