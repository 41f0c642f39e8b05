//! Whether the ICD loader will find Cruller.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::report::Report;
use crate::companion::DRIVER;
use crate::error::Error;
use crate::run::library_in;

const VENDORS: &str = "/etc/OpenCL/vendors";
const OVERRIDE: &str = "OCL_ICD_VENDORS";

/// The libraries that the loader will try. Its variable names a folder, an .icd file or a library
/// (ocl-icd's `libOpenCL(7)`).
fn libraries(place: &Path) -> Vec<PathBuf> {
    let is_entry = |path: &Path| path.extension() == Some("icd".as_ref());
    let entries: Vec<_> = match fs::read_dir(place) {
        Ok(folder) => folder.flatten().map(|it| it.path()).filter(|it| is_entry(it)).collect(),
        Err(_) if is_entry(place) && place.is_file() => vec![place.into()],
        Err(_) if is_entry(place) => vec![Path::new(VENDORS).join(place)],
        Err(_) if place == VENDORS => Vec::new(),
        Err(_) => return vec![place.into()],
    };
    let names = entries.iter().flat_map(|entry| library_in(entry));
    let mut libraries: Vec<PathBuf> = names.map(|name| OsString::from_vec(name).into()).collect();
    libraries.sort();
    libraries
}

/// Returns whether Cruller has an entry.
pub fn examine(report: &mut Report) -> Result<bool, Error> {
    let chosen = env::var_os(OVERRIDE).filter(|place| !place.is_empty());
    let source = if chosen.is_some() { OVERRIDE } else { VENDORS };
    let libraries = libraries(chosen.as_ref().map_or(VENDORS.as_ref(), Path::new));
    report.line(format_args!("\nOpenCL drivers, from {source}"))?;
    // Their folders may hold the user's name.
    for name in libraries.iter().filter_map(|library| library.file_name()) {
        report.line(format_args!("  {}", name.display()))?;
    }
    let ours: Vec<_> = libraries.iter().filter(|library| library.ends_with(DRIVER)).collect();
    if ours.iter().any(|library| library.is_relative() || library.exists()) {
        return Ok(true);
    }
    if let Some(library) = ours.first() {
        let remedy = "Install Cruller again, or correct the path in the .icd file.";
        report.problem(format_args!("Cruller's ICD entry names a file that is gone"), remedy)?;
        Report::tell(format_args!("  It names {}.\n", library.display()));
    } else {
        report.problem(
            format_args!("Cruller has no ICD entry there, so applications will not find it"),
            "Install the package, or put the path of libcruller.so in a file cruller.icd there. \
             `cruller run -- PROGRAM` needs no entry.",
        )?;
    }
    Ok(false)
}
