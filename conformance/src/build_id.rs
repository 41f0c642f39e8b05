//! Tells a verdict of this build from one of another.

use std::fs;
use std::path::Path;

use crate::driver::Driver;
use crate::error::{Context, Error};

/// A checksum of the parts of ours that a verdict depends on.
pub fn of(driver: Driver, simulator: &Path) -> Result<u32, Error> {
    let mut files = vec![simulator.to_owned()];
    if driver == Driver::Cruller {
        files.extend([crate::companion("libcruller.so")?, crate::companion("cruller-compiler")?]);
    }
    let mut hasher = crc32fast::Hasher::new();
    for file in files {
        hasher.update(&fs::read(&file).context("read", &file)?);
    }
    Ok(hasher.finalize())
}
