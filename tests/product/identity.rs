//! The driver's version and its cache follow the compiler's build, and LLVM's.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::*;

/// How the ELF note of a 20-byte build id starts.
const BUILD_ID_NOTE: &[u8] = b"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0";

/// The driver version of the installation in `folder`, and the size of its cache after a build.
fn observe(folder: &Path) -> (String, usize) {
    let run = |program: &Path, argument| {
        cruller(&["run", "--sim", "skl", "--strict", "--icd"])
            .args([&folder.join("copy.icd"), Path::new("--"), program, Path::new(argument)])
            .env("CRULLER_CACHE_DIR", folder.join("cache"))
            .succeeds()
    };
    run(&built("utest_run"), "kernel_queries");
    let report = run("clinfo".as_ref(), "--raw");
    let version = report.lines().find(|line| line.contains("CL_DRIVER_VERSION")).unwrap();
    (version.into(), fs::read_dir(folder.join("cache")).unwrap().count())
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

#[test]
fn only_another_build_is_another_compiler() {
    // Its path must be short enough to replace the libraries'.
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let [driver, compiler, library] =
        ["libcruller.so", "cruller-compiler", "llvm"].map(|name| folder.path().join(name));
    fs::copy(built("libcruller.so"), &driver).unwrap();
    fs::copy(built("cruller-compiler"), &compiler).unwrap();
    fs::write(folder.path().join("copy.icd"), driver.to_str().unwrap()).unwrap();

    // A file of ours stands in for the libraries, in the list that only the identity reads.
    let dump = command("readelf").arg("-p.cruller.libraries").arg(&compiler).succeeds();
    let list = dump.split_whitespace().last().unwrap();
    assert!(list.contains("libLLVM") && list.contains("libclang-cpp"), "{dump}");
    let mut bytes = fs::read(&compiler).unwrap();
    let (start, stand_in) = (position(&bytes, list.as_bytes()), library.to_str().unwrap());
    bytes[start..][..list.len()].copy_from_slice(format!("{stand_in:/>0$}", list.len()).as_bytes());
    let build_id = position(&bytes, BUILD_ID_NOTE) + BUILD_ID_NOTE.len();

    let mut versions = Vec::new();
    let mut install = |compiler_id: u8, library_id: u8| {
        for (path, id) in [(&compiler, compiler_id), (&library, library_id)] {
            bytes[build_id] = id;
            // As a package manager does, since the last compiler may still be ending.
            let new = path.with_extension("new");
            fs::write(&new, &bytes).unwrap();
            fs::set_permissions(&new, Permissions::from_mode(0o700)).unwrap();
            fs::rename(new, path).unwrap();
        }
        let (version, files) = observe(folder.path());
        let is_new = !versions.contains(&version);
        versions.push(version);
        (is_new, files)
    };
    let (_, first) = install(0, 0);
    assert_eq!(install(0, 0), (false, first));
    assert_eq!(install(1, 0), (true, 2 * first - 1));
    assert_eq!(install(1, 1), (true, 3 * first - 2));
}
