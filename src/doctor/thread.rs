//! Kernels of one thread, written as machine code, whose registers can be seen afterwards.

use cruller_gen::batch::{Argument, ImageArgument};
use cruller_gen::chip::{Chip, Workaround};
use cruller_gen::isa::message::{Access, Lengths, Message, Space};
use cruller_gen::isa::{
    self, Arf, Instruction, Opcode, Place, Register, Source, ThreadControl, Type,
};
use cruller_gen::program::{
    self, ArgumentKind, Constant, Kernel, Program, Sampler, Sampling, Signature, Surface,
};

use super::bench::{Bench, Outcome, dwords, line};

/// Of a thread, and the dwords of a register.
pub const LANES: usize = 8;
/// What a register or memory holds until something is written there.
pub const UNTOUCHED: u32 = 0x5a5a_5a5a;

/// The surfaces, which are also the first arguments.
const SHOWN: u8 = 0;
pub const MEMORY: u8 = 1;
pub const IMAGE: u8 = 2;
const VALUES: u16 = 3;

pub const HEADER: Register = Register::grf(0, Type::UD);
pub const NOTHING: Register = Register::null(Type::UD);

pub struct Thread<'a> {
    bench: &'a Bench,
    pub chip: Chip,
    /// What the registers from r1 on start with.
    values: Vec<u32>,
    /// Where among them the address of [`MEMORY`] goes.
    address_at: Option<usize>,
    code: Vec<Instruction>,
    /// How many lanes run.
    pub lanes: u32,
    /// How many groups of one such thread run.
    pub groups: u32,
    /// The contents of [`MEMORY`], and of some dwords beyond it.
    pub memory: Vec<u32>,
    pub dwords_beyond: usize,
    pub image: Option<ImageArgument>,
    pub sampling: Option<Sampling>,
    pub local_bytes: u32,
    pub scratch_bytes: u32,
}

/// The state at the end.
pub struct Seen {
    registers: Vec<u32>,
    thread_dwords: usize,
    pub memory: Vec<u32>,
}

fn number(register: Register) -> u8 {
    let Place::Grf { number, .. } = register.place else { unreachable!("it was given") };
    number
}

/// One dword of a general register.
pub fn element(register: Register, index: u16) -> Register {
    Register::grf_at(32 * u16::from(number(register)) + 4 * index, register.ty).scalar()
}

pub fn untyped(access: Access, surface: u8) -> Message {
    Message::Untyped { access, space: Space::Surface(surface), lanes: LANES as u8, channels: 1 }
}

/// A value for each lane.
pub fn lanes(value: impl Fn(u32) -> u32) -> [u32; LANES] {
    std::array::from_fn(|lane| value(lane as u32))
}

impl Seen {
    /// The first thread's dwords, from this register on.
    pub fn from(&self, register: Register) -> &[u32] {
        self.threads(register).next().expect("a thread ran")
    }

    pub fn threads(&self, register: Register) -> impl Iterator<Item = &[u32]> {
        let start = LANES * usize::from(number(register) - 1);
        self.registers.chunks(self.thread_dwords).map(move |thread| &thread[start..])
    }
}

impl<'a> Thread<'a> {
    pub fn new(bench: &'a Bench) -> Self {
        Self {
            bench,
            chip: bench.chip,
            values: Vec::new(),
            address_at: None,
            code: Vec::new(),
            lanes: LANES as u32,
            groups: 1,
            memory: vec![UNTOUCHED; 2 * LANES],
            dwords_beyond: 0,
            image: None,
            sampling: None,
            local_bytes: 0,
            scratch_bytes: 0,
        }
    }

    /// The next registers, which start with these dwords and then zeros.
    pub fn given(&mut self, values: &[u32]) -> Register {
        let first = Register::grf((1 + self.values.len() / LANES) as u8, Type::UD);
        self.values.extend(values);
        self.values.resize(self.values.len().next_multiple_of(LANES), 0);
        first
    }

    pub fn floats(&mut self, values: &[f32]) -> Register {
        let bits: Vec<_> = values.iter().map(|value| value.to_bits()).collect();
        self.given(&bits).retyped(Type::F)
    }

    pub fn blank(&mut self, registers: usize) -> Register {
        self.given(&vec![UNTOUCHED; registers * LANES])
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.code.push(instruction);
    }

    pub fn unmask_last(&mut self) {
        self.code.last_mut().expect("there is an instruction").no_mask = true;
    }

    /// The next register, whose first qword is the address of [`MEMORY`].
    pub fn memory_address(&mut self) -> Register {
        self.address_at = Some(self.values.len());
        self.given(&[0])
    }

    /// The next register, as a copy of r0 with some dwords changed.
    pub fn header(&mut self, changes: &[(u16, u32)]) -> Register {
        let header = self.blank(1);
        self.push(Instruction::unary(Opcode::Mov, 8, header, HEADER).unmasked());
        for &(index, value) in changes {
            self.push(Instruction::unary(Opcode::Mov, 1, element(header, index), value).unmasked());
        }
        header
    }

    /// Runs an instruction on every lane, and gives its destination.
    pub fn compute(&mut self, ty: Type, make: impl FnOnce(Register) -> Instruction) -> Register {
        let result = self.blank(1).retyped(ty);
        self.push(make(result));
        result
    }

    /// Turns on bits of `cr0.0`.
    pub fn set_modes(&mut self, bits: u32) {
        let control = Register::arf(Arf::Control, 0, 0, Type::UD);
        let set = Instruction::binary(Opcode::Or, 1, control, control, bits).unmasked();
        self.push(Instruction { thread_control: ThreadControl::Switch, ..set });
    }

    /// Gives the response, if there is one.
    pub fn send(&mut self, message: Message, payload: Register) -> Outcome<Register> {
        self.send_with(message, payload, message.lengths(false).expect("it has usual lengths"))
    }

    /// The same, with a header that the message could do without.
    pub fn send_with_header(&mut self, message: Message, header: Register) -> Outcome<Register> {
        let usual = message.lengths(false).expect("it has usual lengths");
        self.send_with(
            message,
            header,
            Lengths { header: true, payload: usual.payload + 1, ..usual },
        )
    }

    pub fn send_with(
        &mut self,
        message: Message,
        payload: Register,
        lengths: Lengths,
    ) -> Outcome<Register> {
        let response =
            if lengths.response == 0 { NOTHING } else { self.blank(lengths.response.into()) };
        let descriptor = message.pack_with(self.chip.generation(), lengths)?;
        self.push(Instruction::send(8, response, payload.retyped(Type::UD), None, descriptor));
        Ok(response)
    }

    /// Waits until what has been written can be read.
    pub fn fence(&mut self, surface: u8) -> Outcome {
        let surface = if self.chip.needs(Workaround::FenceLocalMemory) { surface } else { 0 };
        let done = self.blank(1);
        let fence = Message::Fence { commit: true, flushes: 0, surface };
        self.push(
            Instruction::send(1, done, HEADER, None, fence.pack(self.chip.generation(), false)?)
                .unmasked(),
        );
        self.push(Instruction::unary(Opcode::Mov, 8, NOTHING, done).unmasked());
        // The response says nothing.
        self.push(Instruction::unary(Opcode::Mov, 8, done, 0u32).unmasked());
        Ok(())
    }

    /// Writes every given register to [`SHOWN`], and ends the thread.
    fn epilogue(&mut self) -> Outcome {
        use Opcode::{Add, Mov, Mul};
        let offsets = self.given(&lanes(|lane| 4 * lane));
        let [start, address, data, last] =
            [120, 121, 122, 127].map(|it| Register::grf(it, Type::UD));
        let (generation, count) = (self.chip.generation(), number(offsets));
        let send = |payload, message: Message| {
            message
                .pack(generation, false)
                .map(|it| Instruction::send(8, NOTHING, payload, None, it))
        };
        let mut code = vec![
            Instruction::binary(Mul, 1, start, element(HEADER, 1), 32 * u16::from(count)),
            Instruction::binary(Add, 8, address, offsets, start.scalar()),
        ];
        for register in 1..=count {
            code.extend([
                Instruction::unary(Mov, 8, data, Register::grf(register, Type::UD)),
                send(address, untyped(Access::Write, SHOWN))?,
                Instruction::binary(Add, 8, address, address, Source::from(32u32)),
            ]);
        }
        code.extend([Instruction::unary(Mov, 8, last, HEADER), send(last, Message::EndOfThread)?]);
        self.code.extend(code.into_iter().map(Instruction::unmasked));
        Ok(())
    }

    fn kernel(&self) -> Outcome<Kernel> {
        // Only the number of arguments matters to the batch builder.
        let argument = program::Argument {
            kind: ArgumentKind::GlobalBuffer,
            name: String::new(),
            type_name: String::new(),
            is_const: false,
            is_restrict: false,
            is_volatile: false,
        };
        let constant = |dword| Constant::Value { argument: VALUES, dword };
        let surfaces = 0..u16::from(IMAGE) + u16::from(self.image.is_some());
        Ok(Kernel {
            signature: Signature {
                arguments: vec![argument; usize::from(VALUES) + 1],
                ..Signature::default()
            },
            code: isa::assemble(self.chip.generation(), &self.code).map_err(|at| at.error)?,
            simd: LANES as u32,
            constants: (0..self.values.len() as u16).map(constant).collect(),
            // The hardware wants some data for each thread.
            local_id_dimensions: 1,
            surfaces: surfaces.map(Surface::Argument).collect(),
            samplers: self.sampling.into_iter().map(Sampler::Literal).collect(),
            local_bytes: self.local_bytes,
            scratch_bytes: self.scratch_bytes,
            queries_group: true,
            ..Kernel::default()
        })
    }

    pub fn run(mut self) -> Outcome<Seen> {
        if self.local_bytes > 0 && self.chip.needs(Workaround::CopyLocalOffset) {
            let (state, index) =
                (Register::arf(Arf::State, 0, 2, Type::UW), Register::grf_at(2, Type::UW));
            self.code
                .insert(0, Instruction::unary(Opcode::Mov, 1, state, index.scalar()).unmasked());
        }
        self.epilogue()?;
        let program =
            Program { chip: self.chip, kernels: vec![self.kernel()?], data: Default::default() };
        let thread_dwords = self.values.len();
        let shown = self.bench.buffer(&vec![0; thread_dwords * self.groups as usize])?;
        let memory = self.bench.buffer(&self.memory)?;
        if let Some(at) = self.address_at {
            let address = memory.address();
            self.values[at..at + 2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
        }
        let arguments = [
            Argument::Buffer(Some(shown.clone())),
            Argument::Buffer(Some(memory.part(0, memory.bytes() - 4 * self.dwords_beyond as u64))),
            self.image.map_or(Argument::Buffer(None), |image| Argument::Image(image.into())),
            Argument::Value(self.values.iter().flat_map(|value| value.to_le_bytes()).collect()),
        ];
        self.bench.launch(&program, line(self.groups * self.lanes, self.lanes), &[&arguments])?;
        Ok(Seen { registers: dwords(&shown), thread_dwords, memory: dwords(&memory) })
    }
}
