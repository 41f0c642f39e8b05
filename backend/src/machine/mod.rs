//! Gen instructions on virtual registers, between selection and encoding.

mod emit;
mod errata;
mod flags;
mod operand;
mod widen;

use std::ops::Range;

use cruller_gen::chip::Chip;
use cruller_gen::isa::message::{
    Access, LOCAL_MEMORY, Message, MessageDescriptor, STATELESS, Space,
};
use cruller_gen::isa::{self, Flag, Instruction, Opcode, Predicate, Register, Type};
use smallvec::SmallVec;

pub use emit::{Placed, emit, reserved_registers};
pub use operand::{Lanes, Operand, View};
pub use widen::widen;

pub const GRF: u32 = isa::GRF_BYTES as u32;
pub const GRF_COUNT: u32 = isa::GRF_COUNT as u32;
/// Selection sets the flag just before its use, so one is enough.
const FLAG: Flag = Flag(0);
/// For the reads that may straddle the start of their buffer.
pub const SPARE_FLAG: Flag = Flag(2);

/// For the lanes whose flag is this bit.
pub fn when(bit: bool) -> Predicate {
    if bit { Predicate::SET } else { Predicate::CLEAR }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegInfo {
    /// A dword, a double, or whole registers.
    pub bytes: u32,
    /// Whether it holds a value for each lane, and is only written under the execution mask.
    pub per_lane: bool,
    /// Its byte offset in the register file, if the hardware decides that.
    pub fixed: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub simd: u8,
    pub regs: Vec<RegInfo>,
    /// In the order of the code. The first is the entry.
    pub blocks: Vec<Block>,
    /// r0, or in a routine the return address.
    pub header: Reg,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// The earliest block that may run while lanes wait for this one.
    pub awaited_from: Option<usize>,
    /// The nearest later block for which lanes may wait once this one has run.
    pub next_awaited: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump {
        target: usize,
        waits: bool,
    },
    /// The next two blocks are the branch's edges: each has only moves, and a jump. The first is
    /// for lanes whose flag equals `first_if`. Both always run, predicated, before any jump.
    Branch {
        first_if: bool,
        uniform: bool,
    },
    End,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub role: Role,
    /// Everything but the operands. Emission splits it if they are too wide for the hardware.
    pub template: Instruction,
    /// Those of a send must be adjacent.
    pub dsts: SmallVec<[Def; 1]>,
    pub srcs: SmallVec<[Operand; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A move towards a block's parameter.
    EdgeMove,
    /// Begins its destination's life and takes no code.
    Undefine,
    /// Each lane moves the dword of the first source at the byte offset that the second gives it.
    Gather,
    /// A move whose first source, or else whose destination, lies as many bytes further on as the
    /// uniform second source says.
    Indexed {
        writes: bool,
    },
    /// The first `split` sources are adjacent and form one payload, and likewise the rest.
    Send {
        split: usize,
        effect: Effect,
        /// Whether it is a read that needs [`crate::ir::Message::ReadEach`]'s guard.
        may_straddle: bool,
    },
    /// Writes every register that the routine at this position may change.
    Call {
        routine: usize,
    },
    Return,
}

/// What a message does, as far as the order of messages goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Memory with different numbers is apart.
    Memory { number: u8, writes: bool },
    /// Nothing may pass it.
    Synchronises,
}

impl Effect {
    fn of(message: Message) -> Self {
        let memory = |space, writes| {
            let is_local = space == Some(Space::Surface(LOCAL_MEMORY));
            Self::Memory { number: if is_local { LOCAL_MEMORY } else { STATELESS }, writes }
        };
        match message {
            Message::Untyped { access, space, .. }
            | Message::ByteScattered { access, space, .. } => {
                memory(Some(space), access == Access::Write)
            }
            Message::Atomic { space, .. } => memory(Some(space), true),
            // The sampler's cache sees no write of the same launch.
            Message::Sample { surface, .. } => Self::Memory { number: surface, writes: false },
            Message::Typed { .. } => memory(None, true),
            _ => Self::Synchronises,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Def {
    pub operand: Operand,
    /// Whether what the register held for the running lanes is no longer needed.
    pub begins: bool,
}

/// Lanes wait for `block` while the blocks of `span` run, and its live registers must last.
pub struct Wait {
    pub block: usize,
    pub span: Range<usize>,
}

impl Inst {
    /// Operands are given for lane 0; the instruction takes the part that `lanes` covers.
    pub fn new(opcode: Opcode, lanes: Lanes, dst: Operand, srcs: &[Operand]) -> Self {
        let begins = lanes.first == 0 || dst.view().is_some_and(|view| view.repeats);
        Self {
            role: Role::Plain,
            template: lanes.apply(Instruction::new(opcode, lanes.count)),
            dsts: [Def { operand: dst.starting_at(lanes.first), begins }].into(),
            srcs: srcs.iter().map(|src| src.starting_at(lanes.first)).collect(),
        }
    }

    /// A send of `payloads`, the second of which may be empty. Each register is taken whole. A chip
    /// without split sends gets the two as one.
    pub fn send(
        chip: Chip,
        message: Message,
        lanes: Lanes,
        response: &[Reg],
        payloads: [&[Reg]; 2],
    ) -> Result<Self, isa::Error> {
        let split = chip.facts().has_split_send && !payloads[1].is_empty();
        Ok(Self::send_packed(
            message,
            message.pack(chip.generation(), split)?,
            lanes,
            response,
            payloads,
        ))
    }

    pub fn send_packed(
        message: Message,
        descriptor: MessageDescriptor,
        lanes: Lanes,
        response: &[Reg],
        payloads: [&[Reg]; 2],
    ) -> Self {
        let split = descriptor.lengths().second_payload > 0;
        let unset = Register::null(Type::UD);
        let whole = |&reg: &Reg| Operand::from(View::new(reg, Type::UD, 1));
        Self {
            role: Role::Send {
                split: payloads[0].len() + if split { 0 } else { payloads[1].len() },
                effect: Effect::of(message),
                may_straddle: false,
            },
            template: lanes.apply(Instruction::send(
                lanes.count,
                unset,
                unset,
                split.then_some(unset),
                descriptor,
            )),
            dsts: response.iter().map(|reg| Def { operand: whole(reg), begins: true }).collect(),
            srcs: payloads.into_iter().flatten().map(whole).collect(),
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.srcs.iter().filter_map(Operand::reg)
    }

    pub fn writes(&self) -> impl Iterator<Item = Reg> {
        self.dsts.iter().filter_map(|def| def.operand.reg())
    }

    /// The registers whose earlier contents matter: those read, and those written in part.
    pub fn needs(&self) -> impl Iterator<Item = Reg> {
        let partial = self.dsts.iter().filter(|def| !def.begins);
        self.reads().chain(partial.filter_map(|def| def.operand.reg()))
    }

    pub fn rename(&mut self, rename: impl Fn(Reg) -> Reg) {
        for operand in self.dsts.iter_mut().map(|def| &mut def.operand).chain(&mut self.srcs) {
            if let Operand::Virtual(view) = operand {
                view.reg = rename(view.reg);
            }
        }
    }
}

impl Function {
    pub fn new_reg(&mut self, info: RegInfo) -> Reg {
        self.regs.push(info);
        Reg(self.regs.len() - 1)
    }

    pub fn reg_ids(&self) -> impl Iterator<Item = Reg> + use<> {
        (0..self.regs.len()).map(Reg)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Has `replace` append what takes each instruction's place. It gets the instruction's index.
    pub fn expand(&mut self, mut replace: impl FnMut(&mut Self, usize, Inst, &mut Vec<Inst>)) {
        let mut index = 0;
        for block in 0..self.blocks.len() {
            let mut replaced = Vec::new();
            for inst in std::mem::take(&mut self.blocks[block].insts) {
                replace(self, index, inst, &mut replaced);
                index += 1;
            }
            self.blocks[block].insts = replaced;
        }
    }

    /// Where one lane can go from a block.
    pub fn successors(&self, block: usize) -> Range<usize> {
        match self.blocks[block].exit {
            Exit::Jump { target, .. } => target..target + 1,
            Exit::Branch { .. } => block + 1..block + 3,
            Exit::End => 0..0,
        }
    }

    pub fn waits(&self) -> Vec<Wait> {
        let mut waits = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            waits.extend(block.awaited_from.map(|from| Wait { block: index, span: from..index }));
            if let Exit::Branch { .. } = block.exit {
                let (first, second) = (index + 1, index + 2);
                waits.push(Wait { block: second, span: first..second });
                waits.push(Wait { block: self.successors(first).start, span: second..second + 1 });
            }
        }
        waits
    }
}

impl std::ops::Index<Reg> for Function {
    type Output = RegInfo;

    fn index(&self, reg: Reg) -> &RegInfo {
        &self.regs[reg.0]
    }
}
