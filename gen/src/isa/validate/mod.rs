//! The restrictions that an encodable instruction must still obey.
//!
//! "BXT" is the Broxton PRM, vol. 6, "Register Region Restrictions", by item. "IVB" is the Ivy
//! Bridge PRM, vol. 4 part 3, by section. "Mesa" is `elk_eu_validate.c` and `brw_eu_validate.c`.

mod gen7;
mod opcodes;
mod regions;
mod types;

use super::{Instruction, Place, Register, Source, Type};
use crate::chip::{Chip, Generation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("breaks the rule {name}: {requirement} ({origin})")]
pub struct Violation {
    pub name: &'static str,
    pub requirement: &'static str,
    /// Where the rule is written down.
    pub origin: &'static str,
}

struct Rule {
    name: &'static str,
    requirement: &'static str,
    origin: &'static str,
    is_broken: fn(&Subject<'_>) -> bool,
}

/// Returns the first rule that the instruction breaks on a chip.
pub fn validate(chip: Chip, instruction: &Instruction) -> Result<(), Violation> {
    validate_after(chip, None, instruction)
}

/// The same, with the rules about what may follow the `previous` instruction.
pub fn validate_after(
    chip: Chip,
    previous: Option<&Instruction>,
    encoded: &Instruction,
) -> Result<(), Violation> {
    let generation = chip.generation();
    let instruction = &encoded.in_whole_doubles(generation);
    let subject = Subject { chip, generation, instruction, encoded, previous };
    let broken = rules(&subject).find(|rule| (rule.is_broken)(&subject));
    broken.map_or(Ok(()), |&Rule { name, requirement, origin, .. }| {
        Err(Violation { name, requirement, origin })
    })
}

/// The name of every rule.
pub fn rule_names() -> impl Iterator<Item = &'static str> {
    let arithmetic = [opcodes::ARITHMETIC, types::ARITHMETIC, regions::EXTENTS, regions::ALIGN1];
    [&[opcodes::ANY, opcodes::SEND][..], &arithmetic, &[gen7::ARITHMETIC]]
        .concat()
        .into_iter()
        .flatten()
        .map(|rule| rule.name)
}

fn rules(subject: &Subject<'_>) -> impl Iterator<Item = &'static Rule> + use<> {
    use super::Opcode::{Illegal, Nop, Wait};
    let Instruction { opcode, align16, .. } = *subject.instruction;
    let computes =
        !opcode.is_send() && !opcode.is_branch() && !matches!(opcode, Illegal | Nop | Wait);
    let has_extents = computes && !align16 && !subject.instruction.is_macro();
    let groups = [
        (true, opcodes::ANY),
        (opcode.is_send(), opcodes::SEND),
        (computes, opcodes::ARITHMETIC),
        (computes, types::ARITHMETIC),
        (has_extents, regions::EXTENTS),
        (has_extents && !opcode.is_three_source(), regions::ALIGN1),
        (computes && subject.generation < Generation::Gen8, gen7::ARITHMETIC),
    ];
    groups.into_iter().filter(|group| group.0).flat_map(|group| group.1)
}

struct Subject<'a> {
    chip: Chip,
    generation: Generation,
    /// With a channel for each double, on any chip.
    instruction: &'a Instruction,
    encoded: &'a Instruction,
    previous: Option<&'a Instruction>,
}

impl Subject<'_> {
    fn registers(&self) -> impl Iterator<Item = &Register> {
        self.instruction.sources().iter().filter_map(Source::register)
    }

    fn has_source_type(&self, test: impl Fn(Type) -> bool) -> bool {
        self.instruction.data_types().any(test)
    }

    fn has_type(&self, test: impl Fn(Type) -> bool) -> bool {
        test(self.instruction.dst.ty) || self.has_source_type(test)
    }

    fn is_modified(&self) -> bool {
        self.registers().any(|register| register.negate || register.absolute)
    }

    fn mixes_floats(&self) -> bool {
        self.has_type(|ty| ty == Type::HF) && self.has_type(|ty| ty == Type::F)
    }

    /// Broadwell alone among the chips with halves cannot compute on halves and singles together.
    fn has_mixed_mode(&self) -> bool {
        self.chip != Chip::Bdw
    }

    /// How much of the general registers the destination spans, with its gaps.
    fn destination_bytes(&self) -> usize {
        let Instruction { dst, exec_size, .. } = *self.instruction;
        let Place::Grf { .. } = dst.place else { return 0 };
        usize::from(exec_size) * usize::from(dst.stride) * dst.ty.bytes()
    }

    fn multiplies_dwords(&self) -> bool {
        let factors = match (self.instruction.opcode, self.instruction.sources()) {
            (super::Opcode::Mul, factors) | (super::Opcode::Mad, [_, factors @ ..]) => factors,
            _ => return false,
        };
        factors.iter().all(|factor| is_dword(factor.ty()))
    }
}

fn is_dword(ty: Type) -> bool {
    matches!(ty, Type::D | Type::UD)
}
