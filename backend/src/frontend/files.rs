//! Every file that clang sees: embedded headers, and the disk, with a record of each look at it.

use std::ffi::c_int;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Component, Path, PathBuf};

use cruller_gen::compiler::files::{Finding, Observation, Survey};
use rustc_hash::FxHashMap;

/// The folder in which embedded headers appear.
pub const EMBEDDED: &str = "/<embedded>";

/// The shim's `Entry`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    errno: c_int,
    /// Equal for two paths to one file.
    identity: [u64; 2],
    modified: i64,
    /// Null for a folder.
    text: *const u8,
    length: usize,
}

impl Entry {
    const FOLDER: Self =
        Self { errno: 0, identity: [0; 2], modified: 0, text: std::ptr::null(), length: 0 };

    fn holding(self, text: &[u8]) -> Self {
        Self { text: text.as_ptr(), length: text.len(), ..self }
    }
}

pub struct Files<'a> {
    /// Of two with one name, the first counts.
    embedded: Vec<(PathBuf, &'a [u8])>,
    survey: Survey,
    /// Each path is read once, so what is recorded is what was compiled.
    seen: FxHashMap<PathBuf, (Entry, Vec<u8>)>,
    pub observations: Vec<Observation>,
}

/// Removes `.` and `a/..` from a name. Embedded headers have no links to make that wrong.
fn normalise(name: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in name.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}

impl<'a> Files<'a> {
    pub fn new(directory: &Path, embedded: impl Iterator<Item = (&'a Path, &'a [u8])>) -> Self {
        Self {
            embedded: embedded.map(|(name, text)| (normalise(name), text)).collect(),
            survey: Survey::new(directory),
            seen: FxHashMap::default(),
            observations: Vec::new(),
        }
    }

    /// The entry's text lives as long as `self`.
    pub fn look(&mut self, path: &Path) -> Entry {
        let missing = Entry { errno: libc::ENOENT, ..Entry::FOLDER };
        match path.strip_prefix(EMBEDDED) {
            Ok(name) => self.embedded(name).unwrap_or(missing),
            // A header may be embedded under an absolute name.
            Err(_) => match path.is_absolute().then(|| self.embedded(path)).flatten() {
                Some(header) if !header.text.is_null() => header,
                Some(folder) if self.on_disk(path).errno != 0 => folder,
                _ => self.on_disk(path),
            },
        }
    }

    fn embedded(&self, name: &Path) -> Option<Entry> {
        let (name, mut hasher) = (normalise(name), DefaultHasher::new());
        name.hash(&mut hasher);
        let entry = Entry { identity: [1, hasher.finish()], ..Entry::FOLDER };
        match self.embedded.iter().find(|(other, _)| *other == name) {
            Some((_, text)) => Some(entry.holding(text)),
            None => self.embedded.iter().any(|(path, _)| path.starts_with(&name)).then_some(entry),
        }
    }

    fn on_disk(&mut self, path: &Path) -> Entry {
        let read = || {
            let (finding, mut text) = self.survey.look(path);
            self.observations.push(Observation { path: path.into(), finding });
            let place = self.survey.resolve(path);
            let numbered = |number: usize| Entry { identity: [0, number as u64], ..Entry::FOLDER };
            let entry = match finding {
                Finding::Error { errno } => Entry { errno, ..Entry::FOLDER },
                Finding::Folder { number } => numbered(number),
                Finding::File { number, .. } | Finding::Special { number } => {
                    let status = fs::metadata(&place).ok();
                    // A device, which may never end, counts as empty.
                    if status.as_ref().is_some_and(|status| status.file_type().is_fifo()) {
                        text = fs::read(&place).unwrap_or_default();
                    }
                    let modified = status.map_or(0, |status| status.mtime());
                    Entry { modified, ..numbered(number) }.holding(&text)
                }
            };
            (entry, text)
        };
        self.seen.entry(path.into()).or_insert_with(read).0
    }
}
