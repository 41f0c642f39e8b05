//! The conversation with `cruller-compiler`, which answers each request on its standard input
//! with one reply on its standard output, and exits when the input ends.

pub mod files;
mod identity;
pub mod spirv;

use std::ffi::{CStr, OsString};
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::chip::Chip;
use crate::program::binary::Binary;
pub use identity::Identity;

/// The compiler's file name.
pub const EXECUTABLE: &str = "cruller-compiler";

/// With this argument the compiler also exits once it can lock its standard error, which the driver
/// has locked. A fork inherits the driver's descriptors, so they may never close, but not its lock.
pub const WHILE_LOCKED: &CStr = c"--while-locked";

/// The limit on OpenCL C, counting a header each time that it is included and a macro each time
/// that it is expanded. Macros that never end are refused only here, so it must be soon reached.
pub const MOST_SOURCE_BYTES: usize = 32 << 20;

/// The program cache is keyed by this, so nothing else, such as the compiler's environment, may
/// change the result of a job that succeeds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub chip: Chip,
    pub job: Job,
    /// The SIMD width that the user wants, 8 or 16.
    pub simd: Option<u8>,
    /// As the application wrote them.
    pub options: Vec<u8>,
    /// The directory that relative include paths start from.
    pub directory: OsString,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Makes an executable.
    Build(Source),
    /// Makes an object.
    Compile(Source),
    /// Makes an executable or a library, of objects and libraries.
    Link { objects: Vec<Vec<u8>>, describes_arguments: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    OpenClC,
    Spir,
    SpirV,
}

impl Language {
    /// Goes by a magic number. LLVM's bitcode has two: its own, and that of a wrapper.
    pub fn of(contents: &[u8]) -> Self {
        match contents {
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Self::Spir,
            _ if spirv::byte_order(contents).is_some() => Self::SpirV,
            _ => Self::OpenClC,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub language: Language,
    /// What diagnostics call it.
    pub name: String,
    pub text: Vec<u8>,
    pub headers: Vec<Header>,
}

impl Source {
    pub fn named(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        let language = Language::OpenClC;
        Self { language, name: name.into(), text: text.into(), headers: Vec::new() }
    }

    /// In whichever language it turns out to be.
    pub fn of_file(name: impl Into<String>, contents: Vec<u8>) -> Self {
        Self { language: Language::of(&contents), ..Self::named(name, contents) }
    }

    pub fn unnamed(text: &[u8]) -> Self {
        Self::named("<source>", text)
    }
}

/// A header that the application supplies from memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub name: OsString,
    pub text: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub log: String,
    pub outcome: Result<Binary, Refusal>,
    /// Absent if the job failed, or may give another result next time.
    pub basis: Option<Basis>,
}

impl Reply {
    pub fn refusal(log: String, refusal: Refusal) -> Self {
        Self { log, outcome: Err(refusal), basis: None }
    }
}

/// All that a result depends on, apart from the request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Basis {
    pub compiler: Identity,
    pub files: Vec<files::Observation>,
}

/// Why there is no program. The log has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    InvalidOptions,
    BuildFailed,
}

/// Writes one message, preceded by its length.
pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    stream.write_all(&(body.len() as u64).to_le_bytes())?;
    stream.write_all(&body)?;
    stream.flush()
}

/// Reads one message. A closed stream gives [`io::ErrorKind::UnexpectedEof`].
pub fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let mut body = Vec::new();
    stream.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
