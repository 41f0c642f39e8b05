//! What can go wrong in a command.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot run {}: {cause}", program.display())]
    Start { program: PathBuf, cause: io::Error },
    #[error("cannot print: {0}")]
    Output(io::Error),
    #[error("{} is missing; it belongs beside cruller, so build or install Cruller again", .0.display())]
    MissingCompanion(PathBuf),
    #[error("{} is not an .icd file, which holds one line naming a driver's library", .0.display())]
    NotAnIcd(PathBuf),
    #[error("these options need the simulator, but a GPU was found; add --sim CHIP")]
    NotSimulated,
    #[error("the output {} is the source file", .0.display())]
    OutputIsSource(PathBuf),
    #[error("the compiler stopped without an answer ({0})")]
    CompilerStopped(ExitStatus),
    #[error("the compiler's output does not decode: {0}")]
    Listing(#[from] cruller_gen::isa::ErrorAt),
    #[error("there is no check named {0:?}")]
    UnknownCheck(String),
    #[error("the build options are not valid")]
    InvalidOptions,
    #[error("{} did not compile", .0.display())]
    BuildFailed(PathBuf),
}

impl Error {
    /// A program that cannot be started gets the status that a shell would give it.
    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Start { cause, .. } if cause.kind() == io::ErrorKind::NotFound => 127.into(),
            Self::Start { .. } => 126.into(),
            _ => ExitCode::FAILURE,
        }
    }
}

pub trait Context<T> {
    /// Says what could not be done to which file.
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|cause| Error::File { action, path: path.as_ref().to_owned(), cause })
    }
}
