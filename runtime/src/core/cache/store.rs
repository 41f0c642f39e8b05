//! A folder of entries that processes share without a lock.
//!
//! An entry is a checksum and its bytes. It is written under another name and then renamed, so a
//! reader sees all of it or none. The least recently used go first.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use blake3::Hash;

/// Only files whose names end so are ever removed, since the user may choose any folder.
const SUFFIX: &str = ".cruller-cache";
/// Grows by a byte for each block that is stored, which tells when to measure the folder. Appends
/// need no lock, and there are no contents to damage.
const TALLY: &str = "cruller-tally";
/// What the smallest file takes on most disks.
const BLOCK_BYTES: u64 = 4096;

pub struct Store {
    pub folder: PathBuf,
    pub capacity: u64,
}

fn user() -> libc::uid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

/// Writing more than this to a file raises SIGXFSZ, which would end the application.
fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: there is room for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    limit.rlim_cur
}

fn blocks(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK_BYTES).max(1)
}

/// Opens a plain file that nobody but this user can have written.
fn open_private(options: &mut OpenOptions, path: PathBuf) -> io::Result<File> {
    let file = options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let status = file.metadata()?;
    let is_private = status.is_file() && status.uid() == user() && status.mode() & 0o022 == 0;
    if is_private { Ok(file) } else { Err(ErrorKind::PermissionDenied.into()) }
}

impl Store {
    fn path(&self, key: &Hash) -> PathBuf {
        self.folder.join(format!("{key}{SUFFIX}"))
    }

    pub fn get(&self, key: &Hash) -> io::Result<Vec<u8>> {
        let mut file = open_private(File::options().read(true), self.path(key))?;
        let (mut checksum, mut bytes) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum)?;
        (&file).take(self.capacity).read_to_end(&mut bytes)?;
        if blake3::keyed_hash(key.as_bytes(), &bytes) != checksum {
            return Err(ErrorKind::InvalidData.into());
        }
        // A read-only cache still serves.
        _ = file.set_modified(SystemTime::now());
        Ok(bytes)
    }

    pub fn put(&self, key: &Hash, bytes: &[u8]) -> io::Result<()> {
        let entry = [blake3::keyed_hash(key.as_bytes(), bytes).as_bytes(), bytes].concat();
        let (size, room) = (blocks(entry.len() as u64), self.capacity / BLOCK_BYTES);
        if size > room / 2 || (entry.len() as u64).max(2 * room) > file_size_limit() {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.make_folder()?;
        let mut tally = self.open_tally()?;
        let counted = tally.metadata()?.len();
        if counted > 0 && counted + size <= room {
            // Counting first covers the file that a killed process leaves behind.
            tally.write_all(&vec![0; size as usize])?;
            return self.write(key, &entry);
        }
        // Clearing first means that what others store meanwhile is counted, if perhaps twice.
        tally.set_len(0)?;
        self.write(key, &entry)?;
        tally.write_all(&vec![0; self.evict(room - room / 4)? as usize])
    }

    fn write(&self, key: &Hash, entry: &[u8]) -> io::Result<()> {
        // One that a killed process leaves behind is evicted like any entry.
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(entry)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// One that is unfit, as after `chmod -R g+w`, is replaced, or nothing would be stored again.
    fn open_tally(&self) -> io::Result<File> {
        let path = || self.folder.join(TALLY);
        let open = || open_private(File::options().append(true).create(true), path());
        open().or_else(|_| fs::remove_file(path()).and_then(|()| open()))
    }

    /// Under `sudo` the home may be another user's, whom a folder of root's would lock out.
    fn make_folder(&self) -> io::Result<()> {
        let existing = self.folder.ancestors().find_map(|folder| folder.metadata().ok());
        if existing.is_some_and(|status| ![user(), 0].contains(&status.uid())) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }

    /// Removes entries until the rest fit in `room` blocks, and gives how many they take.
    fn evict(&self, room: u64) -> io::Result<u64> {
        let measure = |file: fs::DirEntry| {
            file.file_name().to_str()?.strip_suffix(SUFFIX)?;
            let status = file.metadata().ok().filter(|status| status.uid() == user())?;
            Some((status.modified().ok()?, blocks(status.len()), file.path()))
        };
        let mut entries: Vec<_> =
            fs::read_dir(&self.folder)?.flatten().filter_map(measure).collect();
        entries.sort();
        let mut total = entries.iter().map(|&(_, size, _)| size).sum();
        for (_, size, path) in entries {
            if total <= room {
                break;
            }
            // Another process may have been quicker.
            _ = fs::remove_file(path);
            total -= size;
        }
        Ok(total)
    }
}
