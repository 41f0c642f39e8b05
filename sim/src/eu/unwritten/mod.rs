//! Strict mode's record of which register bits hold nothing that the thread put there.
//!
//! Compilers copy and compute on partly written registers harmlessly. So an unwritten bit only
//! spreads to the results that depend on it, and is an error once it decides a branch, an address
//! or what a message does.

mod message;
mod shortcut;

use cruller_gen::chip::Generation;
use cruller_gen::isa::PredicateControl::Any;
use cruller_gen::isa::{Arf, Descriptor, Detail, Flag, GRF_BYTES, Instruction, Opcode};
pub(super) use shortcut::Shortcut;

use super::branch::Targets;
use super::kernel::{Action, Kernel, Step};
use super::registers::{self, GENERAL_BYTES, Registers, arf, locate};
use super::{Error, Thread, general};

/// The general registers, `a0` and the accumulators. The flags follow; the rest are always written.
const TRACKED: usize = arf(Arf::Flag);
const _: () = assert!(arf(Arf::Address) < TRACKED && arf(Arf::Accumulator) < TRACKED);

/// What `a0`, the accumulators and the flags start as.
const JUNK: u8 = 0xa5;

pub(super) struct Unwritten {
    /// For each register, a bit for each byte that has an unwritten bit. There is room for any
    /// register number and the next, which spares bounds checks.
    bytes: [u32; 257],
    /// Which bits of those bytes.
    bits: [u8; TRACKED],
    flags: [u32; 2],
}

impl Unwritten {
    pub const fn new() -> Self {
        Self { bytes: [!0; _], bits: [!0; _], flags: [!0; 2] }
    }

    /// The unwritten bits of an element.
    pub fn get(&self, offset: usize, size: usize) -> u64 {
        let byte = |at: usize| match flag_byte(at) {
            Some((register, shift)) => (self.flags[register] >> shift) as u8,
            None if at < TRACKED && self.bytes[at / GRF_BYTES] >> (at % GRF_BYTES) & 1 != 0 => {
                self.bits[at]
            }
            None => 0,
        };
        (offset..offset + size).rev().fold(0, |bits, at| bits << 8 | u64::from(byte(at)))
    }

    pub fn set(&mut self, offset: usize, size: usize, bits: u64) {
        for (at, bits) in (offset..offset + size).zip(bits.to_le_bytes()) {
            if let Some((register, shift)) = flag_byte(at) {
                let flags = &mut self.flags[register];
                *flags = *flags & !(0xff << shift) | u32::from(bits) << shift;
            } else if at < TRACKED {
                let (bytes, shift) = (&mut self.bytes[at / GRF_BYTES], at % GRF_BYTES);
                *bytes = *bytes & !(1 << shift) | u32::from(bits != 0) << shift;
                self.bits[at] = bits;
            }
        }
    }

    /// Records which of the flag bits of the channels in `mask` depend on something unwritten.
    #[inline(always)]
    pub fn set_flag(&mut self, flag: Flag, first: u8, mask: u32, unwritten: u32) {
        let (register, shift) = registers::flag_position(flag, first);
        let flags = &mut self.flags[register];
        *flags = *flags & !(mask << shift) | (unwritten & mask) << shift;
    }

    /// Fails if any of these bytes is unwritten.
    pub fn require(&self, offset: usize, size: usize, decides: &'static str) -> Result<(), Error> {
        if self.get(offset, size) == 0 {
            return Ok(());
        }
        let place = |kind| (offset - arf(kind)) / GRF_BYTES;
        let register = match offset {
            ..GENERAL_BYTES => format!("r{}", offset / GRF_BYTES),
            _ if offset < arf(Arf::Accumulator) => "a0".into(),
            _ if offset < TRACKED => format!("acc{}", place(Arf::Accumulator)),
            _ => format!("f{}", place(Arf::Flag)),
        };
        Err(Error::Unwritten {
            what: format!("byte {} of {register}", offset % GRF_BYTES),
            decides,
        })
    }

    /// The channels that an instruction's predicate might either pass or fail.
    #[inline(always)]
    fn undecided(&self, registers: &Registers, instruction: &Instruction) -> u32 {
        let Instruction { predicate: Some(predicate), flag, channel_offset, .. } = *instruction
        else {
            return 0;
        };
        // Every way of combining flag bits is monotonic, so the two extremes tell.
        let ([a, b], [unknown_a, unknown_b]) = (registers.flags(), self.flags);
        let passing = |flags| registers::evaluate(flags, predicate, flag, channel_offset);
        passing([a & !unknown_a, b & !unknown_b]) ^ passing([a | unknown_a, b | unknown_b])
    }
}

/// The flag register that a byte belongs to, and the byte's first bit in it.
fn flag_byte(offset: usize) -> Option<(usize, usize)> {
    let distance = offset.checked_sub(TRACKED)?;
    let (register, byte) = (distance / GRF_BYTES, distance % GRF_BYTES);
    (register < 2 && byte < 4).then_some((register, 8 * byte))
}

impl Thread {
    /// Makes it an error for this run of the thread to rely on any register but the first
    /// `written` bytes of the general ones, before it writes them. Call it after `start`.
    pub fn watch_unwritten(&mut self, written: usize) {
        self.watches = true;
        self.registers.bytes[arf(Arf::Address)..TRACKED + 2 * GRF_BYTES].fill(JUNK);
        self.unwritten = Unwritten::new();
        self.unwritten.bytes[..written.div_ceil(GRF_BYTES)].fill(0);
    }

    /// Accounts for a step that is about to run, but for the registers of its message.
    #[inline(always)]
    pub(super) fn watch(
        &mut self,
        kernel: &Kernel,
        step: &Step,
        shortcut: &Option<Shortcut>,
        enabled: u32,
        passing: u32,
    ) -> Result<(), Error> {
        let instruction = &step.instruction;
        let undecided = self.unwritten.undecided(&self.registers, instruction) & enabled;
        let mask = if instruction.opcode == Opcode::Sel { enabled } else { enabled & passing };
        match shortcut {
            Some(shortcut) if undecided == 0 && shortcut.apply(&mut self.unwritten, mask) => Ok(()),
            _ => self.watch_closely(kernel, step, mask, passing, undecided),
        }
    }

    #[inline(never)]
    fn watch_closely(
        &mut self,
        kernel: &Kernel,
        step: &Step,
        mask: u32,
        passing: u32,
        undecided: u32,
    ) -> Result<(), Error> {
        let (Self { registers, unwritten, .. }, instruction) = (self, &step.instruction);
        let require_predicate = |decides| {
            let Flag(flag) = instruction.flag;
            let what = || format!("f{}.{}, for channels {undecided:#x},", flag / 2, flag % 2);
            if undecided == 0 { Ok(()) } else { Err(Error::Unwritten { what: what(), decides }) }
        };
        match (&step.action, instruction.detail) {
            (Action::Vector(_) | Action::General, _) => {
                let channels = general::Channels { mask, passing, undecided };
                general::spread(registers, unwritten, kernel.generation, instruction, channels)?;
            }
            (Action::Branch(targets), _) => {
                // Beignet's loops on Gen7 test idle channels' flags too. A needless turn does nothing.
                let is_beignet_loop = kernel.excuses
                    && kernel.generation < Generation::Gen8
                    && instruction.opcode == Opcode::Jmpi
                    && instruction.predicate.is_some_and(|it| matches!(it.control, Any(_)))
                    && matches!(instruction.detail, Detail::Jump { jip: ..0, .. });
                if !is_beignet_loop {
                    require_predicate("a branch")?;
                }
                if let Targets::Register(offset) = *targets
                    && mask != 0
                {
                    unwritten.require(offset, 4, "a branch")?;
                }
                if matches!(instruction.opcode, Opcode::Call | Opcode::Calla) && mask != 0 {
                    unwritten.set(locate(instruction.dst.place)?.0, 8, 0);
                }
            }
            (_, Detail::Send(send)) => {
                require_predicate("a message's channels")?;
                for descriptor in [send.descriptor, send.extended] {
                    if let Descriptor::Address(dword) = descriptor {
                        let offset = arf(Arf::Address) + 4 * usize::from(dword);
                        unwritten.require(offset, 4, "a message's descriptor")?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
