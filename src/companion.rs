//! The files that come with `cruller`.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, process};

use crate::error::{Context, Error};

pub const DRIVER: &str = "libcruller.so";

/// Finds one of the files that are installed beside this executable.
pub fn beside(name: &str) -> Result<PathBuf, Error> {
    let executable = env::current_exe().context("find", "the cruller executable")?;
    let path = executable.with_file_name(name);
    if path.is_file() { Ok(path) } else { Err(Error::MissingCompanion(path)) }
}

/// A library that other processes can load for as long as this is kept.
pub struct Library {
    pub path: PathBuf,
    file: File,
}

fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd()).into()
}

impl Library {
    #[cfg(not(feature = "carry-libraries"))]
    pub fn open(name: &str, _folder: &Path) -> Result<Self, Error> {
        let path = beside(name)?;
        Ok(Self { file: File::open(&path).context("read", &path)?, path })
    }

    /// Unpacks it into memory, since `folder` may not allow execution, and links to it from there.
    #[cfg(feature = "carry-libraries")]
    pub fn open(name: &str, folder: &Path) -> Result<Self, Error> {
        use std::io::{self, Write};
        use std::os::fd::FromRawFd;
        use std::os::unix::fs::symlink;

        let bytes: &[u8] = if name == DRIVER {
            // The driver looks for the compiler beside itself.
            let compiler = cruller_gen::compiler::EXECUTABLE;
            symlink(beside(compiler)?, folder.join(compiler)).context("write in", folder)?;
            include_bytes!(concat!(env!("LIBRARIES"), "/libcruller.so"))
        } else {
            include_bytes!(concat!(env!("LIBRARIES"), "/libcruller_sim.so"))
        };
        // SAFETY: the name is a C string, and a new descriptor has no other owner.
        let file = unsafe {
            match libc::memfd_create(c"cruller".as_ptr(), libc::MFD_CLOEXEC) {
                -1 => Err(io::Error::last_os_error()),
                descriptor => Ok(File::from_raw_fd(descriptor)),
            }
        };
        let file = file.and_then(|mut file| file.write_all(bytes).map(|()| file));
        let (file, path) = (file.context("unpack", name)?, folder.join(name));
        symlink(descriptor_path(&file), &path).context("write in", folder)?;
        Ok(Self { path, file })
    }

    pub fn preload_name(&self) -> PathBuf {
        // LD_PRELOAD gives these characters meanings, and has no way to quote them.
        let is_plain = !self.path.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte));
        if is_plain { self.path.clone() } else { descriptor_path(&self.file) }
    }
}
