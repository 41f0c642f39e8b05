//! What keeps a suite from being run or counted.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("the known failures of {suite} are malformed: {cause}")]
    Known { suite: &'static str, cause: String },
    #[error("{0} is a suite of another driver; see --driver")]
    ForeignSuite(String),
    #[error("no case was run or counted; check the options")]
    NothingChosen,
}

pub trait Context<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|cause| Error::File { action, path: path.as_ref().into(), cause })
    }
}
