//! The kernels that copy and fill. None branches or leaves its bounds: where a group would pass an
//! end of the range it is moved inward, and writes again what its neighbour does.
//!
//! Each takes the target, the source if it copies, and then all its values as one argument.

use cruller_gen::chip::Chip;
use cruller_gen::isa::message::{Access, Message, Space};
use cruller_gen::isa::{self, Condition, Flag, Instruction, Opcode, Register, Source, Type};
use cruller_gen::program::{ArgumentKind, Constant, Half, Kernel, Surface};

use crate::core::assembly::{dword, dwords, end_thread, send, signature};

pub const SIMD: u8 = 16;
pub const GROUP_ITEMS: u32 = 64;
/// The most that one message moves for a lane.
const LANE_BYTES: u32 = 16;
/// Messages that a thread has under way at once, so that even the smallest GPU keeps the bus busy.
const ROUNDS: u16 = 4;
const ROUND_BYTES: u32 = GROUP_ITEMS * LANE_BYTES;
pub const GROUP_BYTES: u32 = ROUNDS as u32 * ROUND_BYTES;

const TARGET: u8 = 0;
const SOURCE: u8 = 1;

#[derive(Clone, Copy)]
pub enum Mover {
    /// Its values are [`Bounds`], then how far the source's offsets are past the target's.
    Copy,
    /// The same for a source that starts inside a dword. That distance is rounded down, and is
    /// followed by the bits to drop from each dword, and 32 less those.
    ShiftedCopy,
    /// Its values are [`Bounds`], padded to a register, then what [`transposed`] gives.
    Fill,
    /// A byte for each lane. Its values are each lane's offset in the target, then in the source.
    CopyBytes,
    /// The same, with the bytes themselves in place of offsets in a source.
    FillBytes,
}

/// Offsets in the target: where group 0 would start, and the least and most at which any may.
pub type Bounds = [u32; 3];

/// Lanes write four dwords each, so eight of them hold the longest pattern. Gives the first dword
/// of each of those lanes, then the second, and so on.
pub fn transposed(pattern: &[u8]) -> impl Iterator<Item = u32> {
    let dword = |at: usize| {
        u32::from_le_bytes(std::array::from_fn(|byte| pattern[(4 * at + byte) % pattern.len()]))
    };
    (0..32).map(move |index| dword(index % 8 * 4 + index / 8))
}

impl Mover {
    pub const ALL: [Self; 5] =
        [Self::Copy, Self::ShiftedCopy, Self::Fill, Self::CopyBytes, Self::FillBytes];

    pub fn kernel(self, chip: Chip) -> Result<Kernel, isa::Error> {
        let (buffers, values, moves_bytes) = match self {
            Self::Copy | Self::ShiftedCopy => (2, 6, false),
            Self::Fill => (1, 40, false),
            Self::CopyBytes => (2, 32, true),
            Self::FillBytes => (1, 32, true),
        };
        let mut kinds =
            [ArgumentKind::GlobalBuffer, ArgumentKind::ConstantBuffer][..buffers.into()].to_vec();
        kinds.push(ArgumentKind::Value { bytes: 4 * u32::from(values) });
        let mut constants =
            Vec::from_iter((0..values).map(|dword| Constant::Value { argument: buffers, dword }));
        let mut code = Assembler { chip, instructions: Vec::new() };
        if moves_bytes {
            code.move_bytes(matches!(self, Self::CopyBytes))?;
        } else {
            constants.push(Constant::FirstGroup(0, Half::Low));
            code.locate(values);
            match self {
                Self::Fill => code.fill()?,
                _ => code.copy(matches!(self, Self::ShiftedCopy))?,
            }
        }
        code.instructions.extend(end_thread(chip)?);
        Ok(Kernel {
            signature: signature(&kinds),
            code: isa::assemble(chip.generation(), &code.instructions).map_err(|at| at.error)?,
            simd: SIMD.into(),
            constants,
            local_id_dimensions: (!moves_bytes).into(),
            surfaces: (0..buffers).map(Surface::Argument).collect(),
            ..Kernel::default()
        })
    }
}

/// The register of each lane's offset in the target, for the first round, and one for passing use.
const OFFSET: u16 = 8;
const SPARE: u16 = 10;

/// The registers of one round. A value for 16 lanes takes two.
struct Round(u16);

impl Round {
    fn all() -> impl Iterator<Item = Self> {
        (0..ROUNDS).map(Self)
    }

    fn distance(&self) -> u32 {
        u32::from(self.0) * ROUND_BYTES
    }

    fn register(&self, index: u16) -> u16 {
        12 + 24 * self.0 + 2 * index
    }

    fn value(&self, index: u16) -> Register {
        dwords(self.register(index))
    }

    /// The data of a write follows its offsets.
    fn target(&self) -> Register {
        self.value(0)
    }

    fn data(&self, channel: u16) -> Register {
        self.value(1 + channel)
    }

    /// Five dwords of the source, for a shift to make four of.
    fn unshifted(&self, channel: u16) -> Register {
        self.value(5 + channel)
    }

    /// The offsets of the first four, and of the fifth.
    fn sources(&self) -> [Register; 2] {
        [self.value(10), self.value(11)]
    }
}

struct Assembler {
    chip: Chip,
    instructions: Vec<Instruction>,
}

impl Assembler {
    fn binary(&mut self, opcode: Opcode, result: Register, a: Register, b: impl Into<Source>) {
        self.instructions.push(Instruction::binary(opcode, SIMD, result, a, b));
    }

    fn send(
        &mut self,
        to: Register,
        payload: Register,
        message: Message,
    ) -> Result<(), isa::Error> {
        self.instructions.push(send(self.chip, SIMD, to, payload, message)?);
        Ok(())
    }

    fn read(&mut self, to: Register, offsets: Register, channels: u8) -> Result<(), isa::Error> {
        let (access, space) = (Access::Read, Space::Surface(SOURCE));
        self.send(to, offsets, Message::Untyped { access, space, lanes: SIMD, channels })
    }

    fn write(&mut self, round: &Round) -> Result<(), isa::Error> {
        self.binary(Opcode::Add, round.target(), dwords(OFFSET), round.distance());
        let (access, space) = (Access::Write, Space::Surface(TARGET));
        let message = Message::Untyped { access, space, lanes: SIMD, channels: 0xf };
        self.send(Register::null(Type::UD), round.target(), message)
    }

    /// Sets [`OFFSET`]. After the `values` come the walker's first group, and then the local ids.
    fn locate(&mut self, values: u16) {
        let [origin, least, most, first_group] = [0, 1, 2, values].map(|index| dword(1, index));
        let local_id = Register::grf_at((2 + values / 8) * 32, Type::UW);
        let [offset, spare] = [OFFSET, SPARE].map(dwords);
        self.binary(Opcode::Add, offset, dword(0, 1), first_group);
        self.binary(Opcode::Shl, offset, offset, GROUP_BYTES.ilog2());
        self.binary(Opcode::Add, offset, offset, origin);
        for (bound, condition) in [(least, Condition::Ge), (most, Condition::Lt)] {
            let select = Instruction::binary(Opcode::Sel, SIMD, offset, offset, bound);
            self.instructions.push(select.with_condition(Flag(0), condition));
        }
        self.instructions.push(Instruction::unary(Opcode::Mov, SIMD, spare, local_id));
        self.binary(Opcode::Shl, spare, spare, LANE_BYTES.ilog2());
        self.binary(Opcode::Add, offset, offset, spare);
    }

    fn copy(&mut self, shifts: bool) -> Result<(), isa::Error> {
        let [distance, dropped, kept] = [3, 4, 5].map(|index| dword(1, index));
        let spare = dwords(SPARE);
        self.binary(Opcode::Add, spare, dwords(OFFSET), distance);
        for round in Round::all() {
            let [four, fifth] = round.sources();
            self.binary(Opcode::Add, four, spare, round.distance());
            self.read(if shifts { round.unshifted(0) } else { round.data(0) }, four, 0xf)?;
            if shifts {
                self.binary(Opcode::Add, fifth, spare, round.distance() + LANE_BYTES);
                self.read(round.unshifted(4), fifth, 1)?;
            }
        }
        for round in Round::all() {
            for channel in (0..4).filter(|_| shifts) {
                let data = round.data(channel);
                self.binary(Opcode::Shr, data, round.unshifted(channel), dropped);
                self.binary(Opcode::Shl, spare, round.unshifted(channel + 1), kept);
                self.binary(Opcode::Or, data, data, spare);
            }
            self.write(&round)?;
        }
        Ok(())
    }

    fn fill(&mut self) -> Result<(), isa::Error> {
        for round in Round::all() {
            for half in 0..8 {
                let (to, from) = (dwords(round.register(1) + half), dwords(2 + half / 2));
                self.instructions.push(Instruction::unary(Opcode::Mov, 8, to, from).unmasked());
            }
            self.write(&round)?;
        }
        Ok(())
    }

    /// The values, from r1 on, are laid out as the write's payload.
    fn move_bytes(&mut self, reads: bool) -> Result<(), isa::Error> {
        let message = |access, surface| Message::ByteScattered {
            access,
            space: Space::Surface(surface),
            lanes: SIMD,
            bytes: 1,
        };
        let [offsets, bytes, spare] = [1, 3, SPARE].map(dwords);
        if reads {
            self.instructions.push(Instruction::unary(Opcode::Mov, SIMD, spare, bytes));
            self.send(bytes, spare, message(Access::Read, SOURCE))?;
        }
        self.send(Register::null(Type::UD), offsets, message(Access::Write, TARGET))
    }
}
