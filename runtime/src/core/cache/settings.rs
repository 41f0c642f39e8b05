//! Where the cache is, and how large it may grow.

use std::env;
use std::path::{self, PathBuf};

use super::store::Store;

const FOLDER: &str = "CRULLER_CACHE_DIR";
const MEBIBYTES: &str = "CRULLER_CACHE_MIB";
const DEFAULT_MEBIBYTES: u64 = 256;

#[derive(Debug, thiserror::Error)]
#[error("the program cache is off, because {MEBIBYTES} is {0:?} and not a whole number")]
pub struct BadSize(String);

/// Gives no store if the cache is off, or has nowhere to be.
pub fn from_environment() -> Result<Option<Store>, BadSize> {
    // A set-user-id program must not write where its caller says.
    // SAFETY: the call has no preconditions.
    if unsafe { libc::getauxval(libc::AT_SECURE) } != 0 {
        return Ok(None);
    }
    let size = env::var_os(MEBIBYTES).unwrap_or_default();
    let mebibytes = match size.to_string_lossy().trim() {
        "" => DEFAULT_MEBIBYTES,
        text => text.parse().map_err(|_| BadSize(text.into()))?,
    };
    let capacity = mebibytes.saturating_mul(1 << 20);
    Ok(folder().filter(|_| capacity > 0).map(|folder| Store { folder, capacity }))
}

/// The XDG Base Directory Specification has a relative path ignored.
fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let absolute = |name| variable(name).filter(|path| path.is_absolute());
    let in_home = || Some(absolute("HOME").filter(|home| home.is_dir())?.join(".cache"));
    let chosen = variable(FOLDER).and_then(|path| path::absolute(path).ok());
    chosen.or_else(|| Some(absolute("XDG_CACHE_HOME").or_else(in_home)?.join("cruller")))
}
