//! A kernel, decoded once.

use std::convert::Infallible;
use std::sync::OnceLock;

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::isa::{self, Arf, Detail, Instruction, Opcode, Region, Source};
use cruller_gen::simulator;

use super::branch::Targets;
use super::send::Prepared;
use super::unwritten::Shortcut;
use super::{Cause, Error, Fault, general, vector};

#[repr(u8)]
pub(super) enum Action {
    Vector(vector::Plan),
    General,
    Branch(Targets),
    /// `None` if a descriptor is in a register.
    Send(Option<Prepared>),
    Wait,
    Nothing,
    Fail(Error),
}

pub(super) struct Step {
    pub action: Action,
    /// A bit for each channel of the execution size.
    pub channels: u32,
    pub offset: u32,
    /// How many steps in a row, from this one, have no predicate, and a handler or a short cut.
    pub straight: u32,
    /// With a channel for each double, on any chip.
    pub instruction: Instruction,
}

pub struct Kernel {
    pub(super) generation: Generation,
    /// The last step always fails, so that no thread runs off the end.
    pub(super) steps: Vec<Step>,
    /// The value of `ip` at the first instruction.
    pub(super) start: u32,
    /// Whether the faulty forms with which other drivers run are allowed.
    pub excuses: bool,
    is_movable: bool,
    code: Vec<u8>,
    shortcuts: OnceLock<Vec<Option<Shortcut>>>,
}

impl Kernel {
    /// Decodes the kernel at the start of `code`, which may go on past its end. `start` is its
    /// offset from the instruction base. Bad code faults only when a thread reaches it.
    pub fn decode(chip: Chip, code: &[u8], start: u32) -> Self {
        Self::decode_faulty(chip, code, start, &[])
    }

    /// The same for an execution unit with these faults.
    pub fn decode_faulty(chip: Chip, code: &[u8], start: u32, faults: &[simulator::Fault]) -> Self {
        let generation = chip.generation();
        let (mut steps, end, error) = sweep(generation, code);
        for Step { instruction, .. } in &mut steps {
            if faults.contains(&simulator::Fault::Negate(instruction.opcode))
                && let Source::Register(source) = &mut instruction.src[0]
            {
                source.negate ^= true;
            }
        }
        let is_whole = matches!(error, Error::BadTarget);
        let instruction = Instruction::new(Opcode::Illegal, 1);
        steps.push(Step {
            action: Action::Fail(error),
            channels: 1,
            offset: end as u32,
            straight: 0,
            instruction,
        });
        let code = code[..end].to_vec();
        let is_movable = is_whole && !steps.iter().any(|step| knows_its_address(&step.instruction));
        let mut kernel = Self {
            generation,
            steps,
            start,
            excuses: false,
            is_movable,
            code,
            shortcuts: OnceLock::new(),
        };
        for index in (0..kernel.steps.len() - 1).rev() {
            let action = kernel.prepare(index).unwrap_or_else(Action::Fail);
            let is_simple = matches!(
                action,
                Action::Vector(_) | Action::Send(Some(Prepared { row_read: Some(_), .. }))
            );
            if is_simple && kernel.steps[index].instruction.predicate.is_none() {
                kernel.steps[index].straight = kernel.steps[index + 1].straight + 1;
            }
            kernel.steps[index].action = action;
        }
        kernel
    }

    /// The bytes that were decoded.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// Whether it would do the same anywhere else, as it neither calls nor reads its own address.
    pub fn is_movable(&self) -> bool {
        self.is_movable
    }

    /// Each instruction and its byte offset.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, &Instruction)> {
        self.steps[..self.steps.len() - 1].iter().map(|step| (step.offset, &step.instruction))
    }

    /// Checks every instruction, whether or not a thread comes to it: that it keeps the chip's
    /// rules, and that it encodes to the bits it came from, so that no field was lost in decoding.
    pub fn verify(&self, chip: Chip) -> Result<(), Fault<Infallible>> {
        let mut previous = None;
        for (offset, _) in self.instructions() {
            let instruction = self.as_encoded(offset);
            let mut bytes = [0; 16];
            let size = instruction.size();
            bytes[..size].copy_from_slice(&self.code[offset as usize..][..size]);
            let bits = u128::from_le_bytes(bytes);
            let excused =
                if self.excuses { excuse(self.generation, instruction) } else { instruction };
            let error = match isa::validate_after(chip, previous.as_ref(), &excused) {
                Err(violation) => Error::Invalid(violation),
                Ok(()) if isa::encode(self.generation, &instruction) != Ok(bits) => {
                    Error::Misread(bits)
                }
                Ok(()) => {
                    previous = Some(instruction);
                    continue;
                }
            };
            return Err(self.fault(offset, error.into()));
        }
        Ok(())
    }

    fn as_encoded(&self, offset: u32) -> Instruction {
        let decoded = isa::decode(self.generation, &self.code[offset as usize..]);
        decoded.unwrap_or(Instruction::new(Opcode::Illegal, 1))
    }

    pub(super) fn fault<E>(&self, offset: u32, cause: Cause<E>) -> Fault<E> {
        let instruction = self.as_encoded(offset).display(self.generation).to_string();
        Fault { offset, instruction, cause }
    }

    /// For each step, the quick way to follow unwritten registers through it.
    pub(super) fn shortcuts(&self) -> &[Option<Shortcut>] {
        self.shortcuts
            .get_or_init(|| self.steps.iter().map(|step| Shortcut::new(self, step)).collect())
    }

    /// The step at a byte offset.
    pub(super) fn find(&self, offset: u32) -> Result<usize, Error> {
        self.steps.binary_search_by_key(&offset, |step| step.offset).map_err(|_| Error::BadTarget)
    }

    fn prepare(&self, index: usize) -> Result<Action, Error> {
        let instruction = &self.steps[index].instruction;
        Ok(match (instruction.opcode, instruction.detail) {
            (Opcode::Illegal, _) => return Err(Error::Illegal),
            (Opcode::Nop, _) => Action::Nothing,
            (Opcode::Wait, _) => Action::Wait,
            (opcode, _) if opcode.is_branch() => Action::Branch(Targets::of(self, index)?),
            (_, Detail::Send(send)) => {
                Action::Send(Prepared::ahead(self.generation, instruction, send)?)
            }
            _ if general::spoils_gaps(self.generation, instruction) => Action::General,
            _ => vector::Plan::new(self.generation, instruction)
                .map_or(Action::General, Action::Vector),
        })
    }
}

/// Decodes until nothing further can be reached. Returns the steps, where they end, and the fault
/// of a thread that gets there.
fn sweep(generation: Generation, code: &[u8]) -> (Vec<Step>, usize, Error) {
    let (mut steps, mut offset) = (Vec::new(), 0);
    let (mut furthest_target, mut computes_targets) = (0, false);
    loop {
        let instruction = match isa::decode(generation, &code[offset..]) {
            Ok(instruction) => instruction.in_whole_doubles(generation),
            Err(error) => return (steps, offset, Error::Undecodable(error)),
        };
        let instruction = with_short_jump(generation, instruction);
        let Instruction { opcode, detail, predicate, .. } = instruction;
        if opcode == Opcode::Illegal && offset >= furthest_target {
            return (steps, offset, Error::Illegal);
        }
        match detail {
            Detail::Jump { jip, uip } if opcode != Opcode::Calla => {
                furthest_target = furthest_target.max(offset + jip.max(uip).max(0) as usize);
            }
            _ if opcode.is_branch() => computes_targets |= opcode != Opcode::Ret,
            _ => computes_targets |= instruction.dst.place.is_arf(Arf::InstructionPointer),
        }
        let channels = u32::MAX >> (32 - instruction.exec_size);
        steps.push(Step {
            action: Action::General,
            channels,
            offset: offset as u32,
            straight: 0,
            instruction,
        });
        offset += instruction.size();
        let leaves = instruction.ends_thread() || matches!(opcode, Opcode::Jmpi | Opcode::Ret);
        if leaves && predicate.is_none() && offset > furthest_target && !computes_targets {
            return (steps, offset, Error::BadTarget);
        }
    }
}

fn knows_its_address(instruction: &Instruction) -> bool {
    let sources = instruction.sources().iter().filter_map(|source| source.register());
    let mut places = sources.map(|register| register.place).chain([instruction.dst.place]);
    matches!(instruction.opcode, Opcode::Call | Opcode::Calla | Opcode::Ret)
        || places.any(|place| place.is_arf(Arf::InstructionPointer))
}

/// Ivy Bridge takes 16 bits of a `jmpi`'s distance (IVB PRM volume 4 part 3, 6.34).
fn with_short_jump(generation: Generation, mut instruction: Instruction) -> Instruction {
    let size = instruction.size() as i32;
    if let (Generation::Gen7, Opcode::Jmpi, Detail::Jump { jip, uip }) =
        (generation, instruction.opcode, &mut instruction.detail)
    {
        let unit = isa::jump_unit(generation, Opcode::Jmpi) as i32;
        *jip = i32::from(((*jip - size) / unit) as i16) * unit + size;
        *uip = *jip;
    }
    instruction
}

/// Other drivers run with a few forms that the rules forbid. Each is checked as if mended.
fn excuse(generation: Generation, mut instruction: Instruction) -> Instruction {
    if generation < Generation::Gen8 {
        return excuse_beignet(generation, instruction);
    }
    // Intel's compiler leaves a horizontal stride, which no channel uses, on a single column.
    if let Source::Register(register) = &mut instruction.src[0]
        && (instruction.opcode, register.region.width) == (Opcode::Mov, 1)
    {
        register.region.horizontal = 0;
    }
    instruction
}

fn excuse_beignet(generation: Generation, mut instruction: Instruction) -> Instruction {
    let exec_size = instruction.exec_size;
    let mut is_halved_by_mesa_alone = instruction.dst.ty.bytes() == 4;
    for source in &mut instruction.src {
        let Source::Register(register) = source else { continue };
        // No channel uses the strides at fault.
        if (exec_size, register.region) == (1, Region::new(8, 8, 1)) {
            register.region = Region::SCALAR;
        } else if (exec_size, register.region) == (8, Region::new(8, 8, 2)) {
            register.region = Region::new(16, 8, 2);
        }
        is_halved_by_mesa_alone &= register.region == Region::SCALAR || register.ty.bytes() < 4;
    }
    match (generation, instruction.opcode) {
        (Generation::Gen7, Opcode::Addc | Opcode::Subb) => instruction.channel_offset &= !8,
        // Beignet halves only the comparisons that read a vector of dwords.
        (Generation::Gen7, Opcode::Cmp) if exec_size == 16 && is_halved_by_mesa_alone => {
            instruction.exec_size = 8
        }
        _ => {}
    }
    instruction
}
