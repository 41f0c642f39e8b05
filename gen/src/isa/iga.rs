//! For tests: checks our reading of machine code against that of Intel's `iga64`.

use std::io::Write;
use std::process::Command;

use super::{ErrorAt, disassemble};
use crate::chip::Generation;

#[derive(Debug, thiserror::Error)]
pub enum Disagreement {
    #[error("cannot run iga64, of Debian's libigc-tools: {0}")]
    Tool(#[from] std::io::Error),
    #[error("iga64 refuses the code: {0}")]
    Refused(String),
    #[error("we cannot decode the code: {0}")]
    Undecodable(#[from] ErrorAt),
    #[error("instruction {index} differs:\n  ours:  {ours}\n  iga64: {theirs}")]
    Differs { index: usize, ours: String, theirs: String },
}

/// Disassembles `code` both ways and compares every field of every instruction. Returns how many
/// instructions there are.
pub fn compare(generation: Generation, code: &[u8]) -> Result<usize, Disagreement> {
    compare_listing(generation, code, &super::listing(generation, code)?)
}

/// Compares a [`listing`](super::listing) with what `iga64` makes of `code`.
pub fn compare_listing(
    generation: Generation,
    code: &[u8],
    listing: &str,
) -> Result<usize, Disagreement> {
    let end =
        disassemble(generation, code)?.last().map_or(0, |(offset, last)| offset + last.size());
    let theirs = self::listing(generation, &code[..end])?;
    let (ours, theirs) = (instructions(listing), instructions(&theirs));
    let line = |lines: &[String], index: usize| {
        lines.get(index).map_or("nothing", String::as_str).to_owned()
    };
    match (0..ours.len().max(theirs.len())).find(|&index| ours.get(index) != theirs.get(index)) {
        Some(index) => Err(Disagreement::Differs {
            index,
            ours: line(&ours, index),
            theirs: line(&theirs, index),
        }),
        None => Ok(ours.len()),
    }
}

/// What `iga64` makes of `code`. It knows no Gen7, and little of Align16 mode.
pub fn listing(generation: Generation, code: &[u8]) -> Result<String, Disagreement> {
    let text = run(generation, &["-d", "-Xprint-hex-floats"], code)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// The code that `iga64` makes of a listing.
pub fn assemble(generation: Generation, listing: &str) -> Result<Vec<u8>, Disagreement> {
    run(generation, &["-a", "-Xforce-no-compact"], listing.as_bytes())
}

fn run(generation: Generation, options: &[&str], input: &[u8]) -> Result<Vec<u8>, Disagreement> {
    let platform = match generation {
        Generation::Gen7 => "-p=7",
        Generation::Gen75 => "-p=7p5",
        Generation::Gen8 => "-p=8",
        Generation::Gen9 => "-p=9",
        Generation::Gen11 => "-p=11",
    };
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(input)?;
    let output =
        Command::new("iga64").arg(platform).arg("-n").args(options).arg(file.path()).output()?;
    if !output.status.success() {
        return Err(Disagreement::Refused(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(output.stdout)
}

/// Each line without its comments, with single spaces, and with its options in order.
fn instructions(listing: &str) -> Vec<String> {
    let tidy = |line: &str| {
        let line = line.split_once("//").map_or(line, |(code, _)| code);
        let line = line.split_once("*/").map_or(line, |(_, code)| code);
        let (operands, options) = line.split_once('{').unwrap_or((line, ""));
        let mut options: Vec<_> =
            options.split([',', '}', ' ']).filter(|word| !word.is_empty()).collect();
        options.sort_unstable();
        operands.split_whitespace().chain(options).collect::<Vec<_>>().join(" ")
    };
    listing.lines().map(tidy).filter(|line| !line.is_empty()).collect()
}
