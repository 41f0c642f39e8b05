//! The little of SPIR-V that the driver reads itself: how a module is framed, and where its
//! specialisation constants are.

use std::collections::HashMap;
use std::ops::Range;

use spirv::{Decoration, MAGIC_NUMBER, Op};

use crate::language::Version;

pub const VERSIONS: [Version; 5] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("it does not start with a SPIR-V header")]
    Header,
    #[error("it is not a whole number of words")]
    Length,
    #[error("the instruction at word {0} has an impossible length")]
    Instruction(usize),
    #[error("it has no memory model")]
    NoMemoryModel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsuitable {
    Id,
    Size,
}

/// A module whose instructions are all whole.
#[derive(Clone)]
pub struct Module {
    words: Vec<u32>,
    /// Each instruction's words.
    spans: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// In words from the start of the module.
    pub position: usize,
    pub opcode: u32,
    pub operands: &'a [u32],
}

impl Instruction<'_> {
    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }
}

/// How the words of a module are read, if `bytes` starts like one.
pub fn byte_order(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let first = *bytes.first_chunk()?;
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(first) == MAGIC_NUMBER)
}

impl Module {
    pub fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let read = byte_order(bytes).filter(|_| bytes.len() >= 4 * HEADER_WORDS);
        let read = read.ok_or(Malformed::Header)?;
        let (words, []) = bytes.as_chunks() else { return Err(Malformed::Length) };
        let words: Vec<_> = words.iter().copied().map(read).collect();
        let (mut spans, mut start) = (Vec::new(), HEADER_WORDS);
        while let Some(first) = words.get(start) {
            let end = start + (first >> 16) as usize;
            if end == start || end > words.len() {
                return Err(Malformed::Instruction(start));
            }
            spans.push(start..end);
            start = end;
        }
        let module = Self { words, spans };
        let has_model = module.instructions().any(|it| it.op() == Some(Op::MemoryModel));
        if has_model { Ok(module) } else { Err(Malformed::NoMemoryModel) }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn version(&self) -> Version {
        (self.words[1] >> 16, self.words[1] >> 8 & 0xff)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.spans.iter().map(|span| Instruction {
            position: span.start,
            opcode: self.words[span.start] & 0xffff,
            operands: &self.words[span.start + 1..span.end],
        })
    }

    /// Makes `value` the default of every constant that has this `SpecId`.
    pub fn specialise(&mut self, id: u32, value: &[u8]) -> Result<(), Unsuitable> {
        const SPEC_ID: u32 = Decoration::SpecId as u32;
        let (mut targets, mut sizes, mut changes) = (Vec::new(), HashMap::new(), Vec::new());
        for instruction @ Instruction { position, operands, .. } in self.instructions() {
            match (instruction.op(), operands) {
                (Some(Op::Decorate), &[target, SPEC_ID, its]) if its == id => targets.push(target),
                (Some(Op::GroupDecorate), [group, members @ ..]) if targets.contains(group) => {
                    targets.extend(members);
                }
                (Some(Op::TypeInt | Op::TypeFloat), &[ty, bits, ..]) => {
                    sizes.insert(ty, bits as usize / 8);
                }
                (Some(Op::SpecConstantTrue | Op::SpecConstantFalse), [_, constant])
                    if targets.contains(constant) =>
                {
                    let op = match value {
                        [0] => Op::SpecConstantFalse,
                        [_] => Op::SpecConstantTrue,
                        _ => return Err(Unsuitable::Size),
                    };
                    changes.push((position, self.words[position] & !0xffff | op as u32));
                }
                (Some(Op::SpecConstant), [ty, constant, literal @ ..])
                    if targets.contains(constant) =>
                {
                    if sizes.get(ty) != Some(&value.len()) {
                        return Err(Unsuitable::Size);
                    }
                    let word = |bytes: &[u8]| bytes.iter().rfold(0, |a, &b| a << 8 | u32::from(b));
                    changes.extend(
                        (position + 3..).zip(value.chunks(4).map(word)).take(literal.len()),
                    );
                }
                _ => {}
            }
        }
        changes.iter().for_each(|&(position, word)| self.words[position] = word);
        if changes.is_empty() { Err(Unsuitable::Id) } else { Ok(()) }
    }
}
