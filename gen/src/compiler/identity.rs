//! Telling one build of the compiler from another, without starting it.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use elf::ElfStream;
use elf::endian::AnyEndian;
use serde::{Deserialize, Serialize};

/// Where the executable lists LLVM's shared libraries, with colons between the paths.
const LIBRARIES_SECTION: &str = ".cruller.libraries";
/// The linker's hash of a file's contents.
const BUILD_ID_SECTION: &str = ".note.gnu.build-id";

/// It changes with the executable, and with the libraries, which are upgraded apart from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity(pub [u8; 32]);

impl Identity {
    /// Gives nothing if one of the files is missing.
    pub fn of(executable: &Path) -> Option<Self> {
        let libraries = section(executable, LIBRARIES_SECTION)?;
        let libraries = libraries.split(|&byte| byte == b':').map(OsStr::from_bytes);
        Self::of_files(libraries.map(Path::new).chain([executable]))
    }

    pub fn of_files<'a>(files: impl IntoIterator<Item = &'a Path>) -> Option<Self> {
        let mut hasher = blake3::Hasher::new();
        for file in files {
            hasher.update(&section(file, BUILD_ID_SECTION).or_else(|| size_and_time(file))?);
        }
        Some(Self(hasher.finalize().into()))
    }
}

/// Second best, since some packagers give every file the same time.
fn size_and_time(path: &Path) -> Option<Vec<u8>> {
    let status = path.metadata().ok()?;
    Some([status.size().to_le_bytes(), status.mtime().to_le_bytes()].concat())
}

fn section(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut file = ElfStream::<AnyEndian, _>::open_stream(File::open(path).ok()?).ok()?;
    let header = *file.section_header_by_name(name).ok()??;
    Some(file.section_data(&header).ok()?.0.to_vec())
}
