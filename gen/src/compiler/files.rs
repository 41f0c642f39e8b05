//! What a build found on the disk, recorded so that the same search can be made again.
//!
//! Paths that led nowhere are recorded too: a header that appears at one hides a later header.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::MOST_SOURCE_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    /// As the preprocessor spelled it, so it may be relative.
    pub path: std::ffi::OsString,
    pub finding: Finding,
}

/// Files and folders are numbered as they are met. Two paths to one file give the same number,
/// which is what `#pragma once` goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    Error {
        errno: i32,
    },
    Folder {
        number: usize,
    },
    File {
        number: usize,
        digest: [u8; 32],
    },
    /// A pipe or a device. It is not opened, since reading it would change it.
    Special {
        number: usize,
    },
}

/// A series of looks at the disk.
pub struct Survey {
    directory: PathBuf,
    numbers: HashMap<(u64, u64), usize>,
}

impl Survey {
    /// Relative paths start from `directory`, and lead nowhere if that is empty.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), numbers: HashMap::new() }
    }

    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.directory.join(path)
    }

    /// Gives what is there, and the bytes of a file.
    pub fn look(&mut self, path: &Path) -> (Finding, Vec<u8>) {
        self.read(&self.resolve(path)).unwrap_or_else(|error| {
            (Finding::Error { errno: error.raw_os_error().unwrap_or(libc::ENOENT) }, Vec::new())
        })
    }

    fn read(&mut self, path: &Path) -> io::Result<(Finding, Vec<u8>)> {
        if path.is_relative() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let status = fs::metadata(path)?;
        let next = self.numbers.len();
        let number = *self.numbers.entry((status.dev(), status.ino())).or_insert(next);
        Ok(if status.is_file() {
            if status.len() > MOST_SOURCE_BYTES as u64 {
                return Err(io::Error::from_raw_os_error(libc::EFBIG));
            }
            let bytes = fs::read(path)?;
            (Finding::File { number, digest: blake3::hash(&bytes).into() }, bytes)
        } else if status.is_dir() {
            (Finding::Folder { number }, Vec::new())
        } else {
            (Finding::Special { number }, Vec::new())
        })
    }

    /// Whether the looks that another survey made, in their order, find the same now.
    pub fn confirms(mut self, observations: &[Observation]) -> bool {
        observations.iter().all(|seen| self.look(seen.path.as_ref()).0 == seen.finding)
    }
}
