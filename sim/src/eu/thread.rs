//! A hardware thread and its main loop.

use std::ops::Range;

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Arf, Instruction, Opcode, Source, Type};

use super::branch::Channels;
use super::kernel::{Action, Kernel, Step};
use super::registers::{self, GENERAL_BYTES, Registers, arf};
use super::send::{PAYLOAD_BYTES, Prepared};
use super::unwritten::Unwritten;
use super::{Cause, Environment, Error, Fault, general};

/// What the dispatcher gives a thread besides its general registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    /// The channels that hold work-items.
    pub mask: u32,
    /// `sr0.0`, which says where on the chip the thread runs.
    pub state: u32,
    /// `cr0.0`, the floating-point modes.
    pub control: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Ended,
    /// At a `wait`, until [`Thread::notify`].
    Waiting,
    OutOfBudget,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    pub sends: u64,
}

pub struct Thread {
    pub(super) registers: Registers,
    pub(super) channels: Channels,
    /// A copy of a message's payload, which its response may overwrite.
    pub(super) payload: [u8; PAYLOAD_BYTES],
    /// Whether `unwritten` is kept up and enforced.
    pub(super) watches: bool,
    pub(super) unwritten: Unwritten,
    next: usize,
    executed: Counts,
}

impl Thread {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            registers: Registers::new(),
            channels: Channels::new(0),
            payload: [0; PAYLOAD_BYTES],
            watches: false,
            unwritten: Unwritten::new(),
            next: 0,
            executed: Counts::default(),
        })
    }

    /// Readies the thread for a kernel's first instruction. As on hardware, the general
    /// registers, flags and accumulators keep what they held.
    pub fn start(&mut self, launch: Launch) {
        let registers = &mut self.registers;
        // The last two dwords of `sr0` are the dispatch mask and the vector mask.
        for (dword, value) in [launch.state, 0, launch.mask, launch.mask].into_iter().enumerate() {
            registers.set_dword(arf(Arf::State) + 4 * dword, value);
        }
        registers.set_dword(arf(Arf::Control), launch.control);
        registers.set_dword(arf(Arf::Notification), 0);
        self.channels = Channels::new(launch.mask);
        self.watches = false;
        self.next = 0;
        self.executed = Counts::default();
    }

    /// The general registers.
    pub fn registers_mut(&mut self) -> &mut [u8] {
        &mut self.registers.bytes[..GENERAL_BYTES]
    }

    /// Lets one `wait` pass, as the gateway does when a barrier completes.
    pub fn notify(&mut self) {
        let offset = arf(Arf::Notification);
        self.registers.set_dword(offset, self.registers.dword(offset).wrapping_add(1));
    }

    pub fn keeps_single_denormals(&self) -> bool {
        self.registers.control().keeps_denormals(Type::F)
    }

    /// The index of the next instruction; once the thread has ended, of its last.
    pub fn position(&self) -> usize {
        self.next
    }

    /// What has run since [`start`](Self::start).
    pub fn executed(&self) -> Counts {
        self.executed
    }

    /// Runs at most `budget` instructions of the kernel that the thread was started for.
    pub fn run<E: Environment>(
        &mut self,
        kernel: &Kernel,
        environment: &mut E,
        budget: u64,
    ) -> Result<Stop, Fault<E::Error>> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
            // SAFETY: the function is unsafe only for those features.
            return unsafe { self.run_with_avx2(kernel, environment, budget) };
        }
        self.run_anywhere(kernel, environment, budget)
    }

    /// The commonest messages are served within the loop, so they gain from this too.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi2")]
    fn run_with_avx2<E: Environment>(
        &mut self,
        kernel: &Kernel,
        environment: &mut E,
        budget: u64,
    ) -> Result<Stop, Fault<E::Error>> {
        self.run_anywhere(kernel, environment, budget)
    }

    #[inline(always)]
    fn run_anywhere<E: Environment>(
        &mut self,
        kernel: &Kernel,
        environment: &mut E,
        budget: u64,
    ) -> Result<Stop, Fault<E::Error>> {
        let (mut index, mut remaining) = (self.next, budget);
        let outcome = self.advance(kernel, environment, &mut index, &mut remaining);
        self.next = index;
        self.executed.instructions += budget - remaining;
        outcome.map_err(|cause| kernel.fault(kernel.steps[index].offset, cause))
    }

    #[inline(always)]
    fn advance<E: Environment>(
        &mut self,
        kernel: &Kernel,
        environment: &mut E,
        index: &mut usize,
        remaining: &mut u64,
    ) -> Result<Stop, Cause<E::Error>> {
        let shortcuts = if self.watches { kernel.shortcuts() } else { &[] };
        while *remaining > 0 {
            let mut step = &kernel.steps[*index];
            if step.straight > 0 {
                // It leaves at least one of the budget for the step after.
                let count = u64::from(step.straight).min(*remaining - 1) as usize;
                let run = *index..*index + count.min(self.channels.steady_for(*index));
                let done = match self.watches {
                    false => self.run_straight::<false>(kernel, run.clone(), environment),
                    true => self.run_straight::<true>(kernel, run.clone(), environment),
                };
                #[cfg(test)]
                kernel.steps[run][..done].iter().for_each(|step| environment.observe(step.offset));
                (*index, *remaining) = (*index + done, *remaining - done as u64);
                step = &kernel.steps[*index];
            }
            let instruction = &step.instruction;
            self.channels.arrive(*index);
            let enabled = if instruction.no_mask {
                step.channels
            } else {
                self.channels.active >> instruction.channel_offset & step.channels
            };
            let passing = match instruction.predicate {
                None => u32::MAX,
                Some(predicate) => {
                    let (flags, first) = (self.registers.flags(), instruction.channel_offset);
                    registers::evaluate(flags, predicate, instruction.flag, first)
                }
            };
            // The predicate of `sel` chooses a source and disables nothing.
            let mask = if instruction.opcode == Opcode::Sel { enabled } else { enabled & passing };
            if matches!(step.action, Action::Wait) && !self.take_notification(instruction)? {
                return Ok(Stop::Waiting);
            }
            if let Some(shortcut) = shortcuts.get(*index) {
                self.watch(kernel, step, shortcut, enabled, passing)?;
            }
            #[cfg(test)]
            environment.observe(step.offset);
            *remaining -= 1;
            let next = match &step.action {
                Action::Vector(plan) if plan.suits(self.registers.control()) => {
                    plan.run(&mut self.registers, mask, passing);
                    *index + 1
                }
                Action::Vector(_) | Action::General => {
                    self.general(kernel, *index, environment, mask, passing)?.unwrap_or(*index + 1)
                }
                Action::Branch(targets) => self.branch(kernel, *index, *targets, passing)?,
                Action::Send(prepared) => {
                    self.executed.sends += 1;
                    if self.send(
                        kernel.generation,
                        step.offset,
                        instruction,
                        prepared.as_ref(),
                        mask,
                        environment,
                    )? {
                        return Ok(Stop::Ended);
                    }
                    *index + 1
                }
                Action::Wait | Action::Nothing => *index + 1,
                Action::Fail(error) => return Err(error.clone().into()),
            };
            if next != *index + 1 {
                environment.jumped(*index, next);
            }
            *index = next;
        }
        Ok(Stop::OutOfBudget)
    }

    /// The main loop, without all that straight steps do not need. It stops before any step that
    /// turns out to need more, and returns how many it ran.
    #[inline(always)]
    fn run_straight<const WATCHES: bool>(
        &mut self,
        kernel: &Kernel,
        run: Range<usize>,
        environment: &mut impl Environment,
    ) -> usize {
        let (active, control) = (self.channels.active, self.registers.control());
        let shortcuts = if WATCHES { &kernel.shortcuts()[run.clone()] } else { &[] };
        for (done, step) in kernel.steps[run.clone()].iter().enumerate() {
            let Step { action, channels, instruction, .. } = step;
            let enabled =
                if instruction.no_mask { u32::MAX } else { active >> instruction.channel_offset };
            let mask = enabled & channels;
            match *action {
                Action::Vector(ref plan) if plan.suits(control) => {
                    if WATCHES {
                        match &shortcuts[done] {
                            Some(shortcut) if shortcut.apply(&mut self.unwritten, mask) => {}
                            _ => return done,
                        }
                    }
                    plan.run(&mut self.registers, mask, u32::MAX);
                }
                Action::Send(Some(Prepared { row_read: Some(read), .. }))
                    if self.read_row::<WATCHES>(read, mask, environment) =>
                {
                    self.executed.sends += 1;
                }
                _ => return done,
            }
        }
        run.len()
    }

    fn take_notification(&mut self, instruction: &Instruction) -> Result<bool, Error> {
        let offset = arf(Arf::Notification);
        match instruction.src[0] {
            Source::Register(register) if registers::locate(register.place)?.0 == offset => {}
            _ => return Err(Error::Unsupported("waiting on anything but n0.0")),
        }
        let count = self.registers.dword(offset);
        self.registers.set_dword(offset, count.saturating_sub(1));
        Ok(count > 0)
    }

    /// Runs an instruction channel by channel. Returns the next step if it wrote `ip`.
    #[inline(never)]
    fn general(
        &mut self,
        kernel: &Kernel,
        index: usize,
        environment: &mut impl Environment,
        mask: u32,
        passing: u32,
    ) -> Result<Option<usize>, Error> {
        let (Self { registers, channels, .. }, step) = (self, &kernel.steps[index]);
        let instruction = &step.instruction;
        if general::multiply::execute(registers, kernel.generation, instruction, mask).is_some() {
            return Ok(None);
        }
        let ip = arf(Arf::InstructionPointer);
        registers.set_dword(ip, kernel.start.wrapping_add(step.offset));
        registers.set_dword(arf(Arf::ChannelEnable), channels.active >> instruction.channel_offset);
        let mut sources = instruction.sources().iter().filter_map(Source::register);
        if sources.any(|register| register.place.is_arf(Arf::Timestamp)) {
            registers.write(arf(Arf::Timestamp), 8, environment.timestamp(index));
        }
        general::execute(registers, kernel.generation, instruction, mask, passing)?;
        if instruction.dst.place.is_arf(Arf::Control) {
            let control = registers.control();
            if control.is_alternative() {
                return Err(Error::Unsupported("the alternative floating-point mode"));
            }
            if kernel.generation < Generation::Gen8 && control.keeps_denormals(Type::F) {
                return Err(Error::Unsupported("single-precision denormals before Gen8"));
            }
        }
        let jumps = mask != 0 && instruction.dst.place.is_arf(Arf::InstructionPointer);
        jumps.then(|| kernel.find(registers.dword(ip).wrapping_sub(kernel.start))).transpose()
    }
}
