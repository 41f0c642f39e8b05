//! The costs of Intel's code, kept between runs under everything that they depend on.

use std::env::current_exe;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::cost::Verdict;
use crate::{Result, child};

/// The driver loads these from the folder above its own.
const COMPILER_LIBRARIES: [&str; 2] = ["libigc.so.1", "libigdfcl.so.1"];

/// Tells versions of a large file that only a package manager changes. Nothing if it is missing.
pub fn stamp(file: &Path) -> Option<String> {
    fs::metadata(file).ok().map(|facts| format!("{file:?} {} {}", facts.len(), facts.mtime()))
}

pub struct PeerCache {
    folder: PathBuf,
    tools: blake3::Hasher,
}

impl PeerCache {
    pub fn open() -> Result<Self> {
        let executable = current_exe()?;
        let mut tools = blake3::Hasher::new();
        tools.update(&fs::read(executable.with_file_name("libcruller_sim.so"))?);
        let icd = fs::read_to_string(child::INTEL)
            .map_err(|error| format!("cannot read {}: {error}", child::INTEL))?;
        let driver = Path::new(icd.trim());
        let compilers = COMPILER_LIBRARIES.map(|name| driver.with_file_name("..").join(name));
        for library in compilers.iter().map(PathBuf::as_path).chain([driver]) {
            tools.update(stamp(library).unwrap_or_default().as_bytes());
        }
        let folder = executable.with_file_name("bench-cache");
        fs::create_dir_all(&folder)?;
        Ok(Self { folder, tools })
    }

    fn file(&self, key: &[&str]) -> PathBuf {
        let hash = self.tools.clone().update(key.join("\0").as_bytes()).finalize();
        self.folder.join(hash.to_hex().as_str())
    }

    pub fn get(&self, key: &[&str]) -> Option<Verdict> {
        serde_json::from_slice(&fs::read(self.file(key)).ok()?).ok().map(Ok)
    }

    /// A failure is not kept.
    pub fn put(&self, key: &[&str], verdict: &Verdict) -> Result {
        if let Ok(cost) = verdict {
            fs::write(self.file(key), serde_json::to_vec(cost)?)?;
        }
        Ok(())
    }
}
