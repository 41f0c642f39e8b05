//! Gen7's command parser (`i915_cmd_parser.c`), for the render engine.
//!
//! A batch that it accepts runs as a privileged copy. One that is malformed is refused. Any other
//! runs without privilege and loses its register writes, and the ioctl does not say so.

use cruller_gen::chip::Generation;
use cruller_gen::command::register::*;
use cruller_gen::command::{self, BatchBufferEnd, Layout, PipeControl, VfeState, Walker};
use libc::EINVAL;

use super::{File, Object, Refusal, Reply};
use crate::gpu::fetch::*;

#[derive(Debug, PartialEq, thiserror::Error)]
enum Demotion {
    #[error("its length is given as 0")]
    NoLength,
    #[error("it holds the forbidden command {0:#010x}")]
    Command(u32),
    #[error("its command {0:#010x} sets a forbidden bit")]
    Bits(u32),
    #[error("it uses the forbidden register {0:#x}")]
    Register(u32),
    #[error("it may change forbidden bits of register {0:#x}")]
    RegisterBits(u32),
    #[error("it goes on with MI_BATCH_BUFFER_START")]
    Chained,
}

/// The bits of a register that a batch may set.
fn open_bits(is_haswell: bool, register: u32) -> Option<u32> {
    match register {
        // Counters of threads, of the 3D pipeline's work and of stream output.
        0x2290..0x2298 | 0x2300..0x2358 | 0x5200..0x5220 | 0x5240..0x5260 | 0x5280..0x5290
        // Three engines' timestamps.
        | 0x2358..0x2360 | 0x12358..0x12360 | 0x22358..0x22360
        // The predicate's sources, and the parameters of draws and walkers.
        | 0x2400..0x2410 | 0x2420 | 0x2430..0x2444 | 0x2500..0x250c
        | GEN7_L3_CREDITS | GEN7_L3_CONTROL | GEN7_L3_READ_ONLY_WAYS => Some(!0),
        HSW_SCRATCH1 if is_haswell => Some(1 << 27),
        HSW_ROW_CHICKEN3 if is_haswell => Some(1 << 22 | 1 << 6),
        _ => (is_haswell && GENERAL.contains(&register)).then_some(!0),
    }
}

fn check_register(is_haswell: bool, operand: u32, value: Option<u32>) -> Result<(), Demotion> {
    let register = operand & 0x7f_fffc;
    let open = open_bits(is_haswell, register).ok_or(Demotion::Register(register))?;
    if value.unwrap_or(!0) & !open == 0 { Ok(()) } else { Err(Demotion::RegisterBits(register)) }
}

fn check(is_haswell: bool, dwords: &[u32]) -> Result<(), Demotion> {
    const NOTIFY: u32 = 1 << 8;
    const GATEWAY_MMIO_ACCESS: u32 = 3 << 3;
    let header = dwords[0];
    let dword = |index: usize| dwords.get(index).copied().unwrap_or(!0);
    let forbid = |bits: u32| if bits == 0 { Ok(()) } else { Err(Demotion::Bits(header)) };
    match (header >> 23, Some(command::opcode(header))) {
        // Interrupts, waits, arbitration, flips, semaphores, contexts, the status page, page tables.
        (0x02 | 0x03 | 0x08 | 0x14 | 0x16 | 0x18 | 0x21 | 0x23, _) => {
            Err(Demotion::Command(header))
        }
        // Scan lines.
        (0x12 | 0x13, _) if is_haswell => Err(Demotion::Command(header)),
        // Storing data, flushing lines and the conditional end.
        (0x20 | 0x27 | 0x36, _) => forbid(header & USE_GLOBAL_GTT),
        // Reporting performance counters.
        (0x28, _) => forbid(dword(1) & 1),
        (0x31, _) => Err(Demotion::Chained),
        (LOAD_IMMEDIATE, _) => (dwords[1..].chunks(2))
            .try_for_each(|pair| check_register(is_haswell, pair[0], pair.get(1).copied())),
        (opcode @ (STORE_REGISTER | LOAD_MEMORY), _) => {
            check_register(is_haswell, dword(1), (opcode == STORE_REGISTER).then_some(0))?;
            forbid(header & USE_GLOBAL_GTT)
        }
        (LOAD_REGISTER, _) if is_haswell => {
            dwords[1..].iter().try_for_each(|&operand| check_register(is_haswell, operand, None))
        }
        (_, VfeState::HEADER) => forbid(dword(2) & GATEWAY_MMIO_ACCESS),
        (_, PipeControl::HEADER) => {
            let global = if dword(1) & POST_SYNC == 0 { 0 } else { POST_SYNC_TO_GLOBAL };
            forbid(dword(1) & (NOTIFY | POST_SYNC_TO_REGISTER | global))
        }
        _ => Ok(()),
    }
}

/// Each command before the end, and then an error if the batch is malformed.
fn commands(mut rest: &[u32]) -> impl Iterator<Item = Reply<&[u32]>> {
    std::iter::from_fn(move || {
        let header = rest.first().copied();
        if header == BatchBufferEnd::HEADER {
            return None;
        }
        let length = header.and_then(|header| command::length(header).ok());
        Some(length.and_then(|length| rest.split_off(..length)).ok_or(Refusal::Errno(EINVAL)))
    })
}

/// Mesa's crocus writes INSTPM when it sets up the 3D pipeline. That batch starts no kernel, and
/// the register affects none.
fn is_excused(is_haswell: bool, batch: &[u32]) -> bool {
    commands(batch).all(|dwords| {
        dwords.is_ok_and(|dwords| {
            Some(command::opcode(dwords[0])) != Walker::HEADER
                && matches!(check(is_haswell, dwords), Ok(()) | Err(Demotion::Register(INSTPM)))
        })
    })
}

impl File {
    /// Gives the copy to run, if the chip has a parser and the parser accepts the batch.
    pub(super) fn parse(&self, batch: &Object, offset: u32, bytes: u32) -> Reply<Option<Vec<u32>>> {
        let is_haswell = match self.config.generation() {
            Generation::Gen7 => false,
            Generation::Gen75 => true,
            _ => return Ok(None),
        };
        let mut copy = vec![0u32; bytes as usize / 4];
        // SAFETY: execbuffer checked that the range, which is as long as the copy, is in the object.
        unsafe {
            batch.host().add(offset as usize).copy_to(copy.as_mut_ptr().cast(), 4 * copy.len())
        };

        let first_fault = commands(&copy).find_map(|dwords| match dwords {
            Ok(dwords) => check(is_haswell, dwords).err().map(Ok),
            Err(refusal) => Some(Err(refusal)),
        });
        let demotion = match first_fault {
            _ if bytes == 0 => Demotion::NoLength,
            Some(fault) => fault?,
            None => return Ok(Some(copy)),
        };
        let breach = || format!("the command parser takes the batch's privilege away: {demotion}");
        let is_excused = self.config.excuses && is_excused(is_haswell, &copy);
        self.config.rule(is_excused, breach).map_err(Refusal::Stop)?;
        Ok(None)
    }
}
