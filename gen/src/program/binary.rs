//! The stored form of a program: what `CL_PROGRAM_BINARIES` gives and `cruller compile -o` writes.
//!
//! It is the magic, the format version, a CRC-32 of the body, and the body. The body is the
//! [`Binary`] in postcard's encoding, and so starts with the chip.

use serde::{Deserialize, Serialize};

use super::Program;
use crate::chip::Chip;
use crate::compiler::Language;

const MAGIC: [u8; 8] = *b"CRULLER\0";

/// Raise this when [`Binary`] or [`Program`] changes, or what generated code expects of the runtime.
pub const FORMAT_VERSION: u32 = 6;
/// Those since have only added variants at the ends of enums, so they are all read alike.
const OLDEST_FORMAT_VERSION: u32 = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub chip: Chip,
    /// Whether it was made with `-cl-kernel-arg-info`.
    pub describes_arguments: bool,
    pub contents: Contents,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contents {
    Executable(Program),
    /// LLVM bitcode, which only the compiler reads.
    Object(Vec<u8>),
    /// The same, for several objects.
    Library(Vec<u8>),
    /// A module of SPIR, which is stored as it came.
    Spir(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this is not a Cruller program binary")]
    Foreign,
    #[error("the binary has format version {0}, not {FORMAT_VERSION}")]
    Stale(u32),
    #[error("the binary is damaged")]
    Damaged,
    #[error("the binary is for {0}")]
    OtherChip(Chip),
}

impl Binary {
    pub fn executable(&self) -> Option<&Program> {
        if let Contents::Executable(program) = &self.contents { Some(program) } else { None }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        if let Contents::Spir(bitcode) = &self.contents {
            return bitcode.clone();
        }
        self.framed()
    }

    fn framed(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(self).expect("postcard can encode every field of a program");
        let checksum = crc32fast::hash(&body);
        [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &checksum.to_le_bytes(), &body].concat()
    }

    /// Reads a binary that is to run on `chip`.
    pub fn from_bytes(binary: &[u8], chip: Chip) -> Result<Self, Error> {
        if Language::of(binary) == Language::Spir {
            let contents = Contents::Spir(binary.to_vec());
            return Ok(Self { chip, describes_arguments: false, contents });
        }
        let rest = binary.strip_prefix(&MAGIC).ok_or(Error::Foreign)?;
        let (version, rest) = split_word(rest)?;
        if !(OLDEST_FORMAT_VERSION..=FORMAT_VERSION).contains(&version) {
            return Err(Error::Stale(version));
        }
        let (checksum, body) = split_word(rest)?;
        if checksum != crc32fast::hash(body) {
            return Err(Error::Damaged);
        }
        let binary: Self = postcard::from_bytes(body).map_err(|_| Error::Damaged)?;
        if binary.chip != chip {
            return Err(Error::OtherChip(binary.chip));
        }
        match &binary.contents {
            Contents::Executable(program) if program.chip != chip => Err(Error::Damaged),
            Contents::Spir(_) => Err(Error::Damaged),
            _ => Ok(binary),
        }
    }
}

fn split_word(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let (word, rest) = bytes.split_first_chunk().ok_or(Error::Damaged)?;
    Ok((u32::from_le_bytes(*word), rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Data;

    fn program() -> Binary {
        let data = Data { bytes: (0..32).collect(), pointers: vec![8], variable_bytes: 4 };
        let contents = Contents::Executable(Program { chip: Chip::Skl, kernels: Vec::new(), data });
        Binary { chip: Chip::Skl, describes_arguments: false, contents }
    }

    #[test]
    fn an_earlier_format_is_stale() {
        let mut binary = program().to_bytes();
        binary[MAGIC.len()] = 1;
        assert_eq!(Binary::from_bytes(&binary, Chip::Skl), Err(Error::Stale(1)));
    }

    #[test]
    fn a_binary_loads_on_its_own_chip_only() {
        let binary = program().to_bytes();
        assert_eq!(Binary::from_bytes(&binary, Chip::Skl), Ok(program()));
        assert_eq!(Binary::from_bytes(&binary, Chip::Hsw), Err(Error::OtherChip(Chip::Skl)));
    }

    #[test]
    fn what_no_compiler_writes_is_damaged_whatever_its_checksum() {
        let spir = Binary { contents: Contents::Spir(vec![1, 2, 3]), ..program() };
        for binary in [spir, Binary { chip: Chip::Hsw, ..program() }] {
            assert_eq!(Binary::from_bytes(&binary.framed(), binary.chip), Err(Error::Damaged));
        }
    }

    #[test]
    fn any_flipped_bit_or_truncation_is_refused() {
        let binary = program().to_bytes();
        for bit in 0..binary.len() * 8 {
            let mut damaged = binary.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(Binary::from_bytes(&damaged, Chip::Skl).is_err(), "bit {bit}");
            assert!(Binary::from_bytes(&binary[..bit / 8], Chip::Skl).is_err(), "cut at {bit}");
        }
    }
}
