//! A list of instructions whose jumps go to labels.

use cruller_gen::chip::Chip;
use cruller_gen::isa::{self, Arf, Detail, Instruction, Opcode, Predicate, Register, Type};

use crate::machine::errata;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

pub struct Code {
    chip: Chip,
    instructions: Vec<Instruction>,
    /// Where each label is, once it has been placed.
    positions: Vec<usize>,
    /// The position of each jump, and its JIP and UIP.
    jumps: Vec<(usize, [Label; 2])>,
}

impl Code {
    pub fn new(chip: Chip) -> Self {
        Self { chip, instructions: Vec::new(), positions: Vec::new(), jumps: Vec::new() }
    }

    pub fn label(&mut self) -> Label {
        self.positions.push(0);
        Label(self.positions.len() - 1)
    }

    pub fn labels(&mut self, count: usize) -> Vec<Label> {
        (0..count).map(|_| self.label()).collect()
    }

    /// Puts a label at the next instruction, wherever it was before.
    pub fn place(&mut self, label: Label) {
        self.positions[label.0] = self.instructions.len();
    }

    pub fn push(&mut self, instruction: Instruction) {
        let remedy = |previous| errata::between(self.chip, previous, &instruction);
        self.instructions.extend(self.instructions.last().and_then(remedy));
        self.instructions.push(instruction);
    }

    pub fn extend(&mut self, instructions: &[Instruction]) {
        instructions.iter().for_each(|&instruction| self.push(instruction));
    }

    /// Appends a branch, to which [`Self::finish`] gives its distances.
    pub fn branch(&mut self, instruction: Instruction, labels: [Label; 2]) {
        self.jumps.push((self.instructions.len(), labels));
        self.instructions.push(instruction);
    }

    /// Appends a jump that the whole thread takes.
    pub fn jump(&mut self, predicate: Option<Predicate>, label: Label) {
        self.branch(Instruction { predicate, ..Instruction::new(Opcode::Jmpi, 1) }, [label; 2]);
    }

    pub fn jump_as(&mut self, is_long: bool, predicate: Option<Predicate>, label: Label) {
        if is_long { self.long_jump(predicate, label) } else { self.jump(predicate, label) }
    }

    /// A jump over any distance, by adding to the instruction pointer as Beignet does (its
    /// `gen_encoder.cpp`, `patchJMPI`).
    fn long_jump(&mut self, predicate: Option<Predicate>, label: Label) {
        let stay = self.label();
        if let Some(predicate) = predicate {
            self.jump(Some(Predicate { invert: !predicate.invert, ..predicate }), stay);
        }
        let pointer = Register::arf(Arf::InstructionPointer, 0, 0, Type::D);
        self.branch(
            Instruction::binary(Opcode::Add, 1, pointer, pointer, 0).unmasked(),
            [label; 2],
        );
        self.place(stay);
    }

    /// Gives `None` if some branch cannot reach its label.
    pub fn finish(mut self) -> Option<Vec<Instruction>> {
        for (at, labels) in self.jumps {
            let instruction = &mut self.instructions[at];
            let Instruction { opcode, exec_size, .. } = *instruction;
            let size = instruction.size() as i32;
            let [jip, uip] =
                labels.map(|label| (self.positions[label.0] as i32 - at as i32) * size);
            if opcode == Opcode::Add {
                instruction.src[1] = jip.into();
                continue;
            }
            let generation = self.chip.generation();
            if jip.unsigned_abs().max(uip.unsigned_abs()) > isa::jump_reach(generation, opcode) {
                return None;
            }
            let uip = if opcode.has_uip(generation) { uip } else { 0 };
            let Instruction { no_mask, branch_control, .. } =
                Instruction::jump(opcode, exec_size, jip, uip);
            let detail = Detail::Jump { jip, uip };
            *instruction = Instruction { detail, no_mask, branch_control, ..*instruction };
        }
        Some(self.instructions)
    }
}
