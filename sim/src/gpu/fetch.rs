//! Reading a batch's commands, as much of them as its privilege lets through.

use cruller_gen::chip::Generation;
use cruller_gen::command::{self, Command, Layout, LoadRegisterImm, Math, Noop};
use smallvec::SmallVec;

use super::Memory;
use crate::error::{Error, Result};

/// Where a batch's commands come from.
pub struct Commands {
    pub start: u64,
    /// What Gen7's command parser copied and accepted. Only such a copy runs with privilege.
    pub copy: Option<Vec<u32>>,
}

/// The opcodes of the commands that name registers.
pub const LOAD_IMMEDIATE: u32 = 0x22;
pub const STORE_REGISTER: u32 = 0x24;
pub const LOAD_MEMORY: u32 = 0x29;
pub const LOAD_REGISTER: u32 = 0x2a;

/// The bit with which a store or load asks for the global address space.
pub const USE_GLOBAL_GTT: u32 = 1 << 22;
/// Bits of a PIPE_CONTROL's second dword.
pub const POST_SYNC: u32 = 3 << 14;
pub const POST_SYNC_TO_REGISTER: u32 = 1 << 23;
pub const POST_SYNC_TO_GLOBAL: u32 = 1 << 24 | 1 << 21;

/// Takes out of a Gen7 command what needs privilege, and returns whether anything is left. Sources:
/// "User Mode Privileged Commands" in IVB PRM volume 1 part 3 and HSW PRM volume 6.
fn strip_privilege(generation: Generation, dwords: &mut [u32]) -> bool {
    let is_global = dwords[0] & USE_GLOBAL_GTT != 0;
    let is_haswell = generation == Generation::Gen75;
    if command::PipeControl::HEADER == Some(command::opcode(dwords[0])) {
        let forbidden = POST_SYNC_TO_REGISTER | POST_SYNC_TO_GLOBAL;
        if dwords[1] & forbidden != 0 {
            dwords[1] &= !(forbidden | POST_SYNC);
        }
    }
    match dwords[0] >> 23 {
        LOAD_IMMEDIATE => false,
        LOAD_MEMORY => !is_haswell,
        STORE_REGISTER => is_haswell && !is_global,
        // Updating the page tables.
        0x23 => false,
        // Storing data.
        0x20 | 0x21 => !is_global,
        // Setting the context.
        0x18 => !is_haswell,
        // Waiting for an event, and flipping the display.
        0x03 | 0x14 => is_haswell,
        _ => true,
    }
}

/// On Gen11 a command may count its registers from the engine's first. Source: Mesa's `gen11.xml`.
fn resolve_registers(dwords: &mut [u32]) {
    const RENDER_ENGINE: u32 = 0x2000;
    // Each flag of the header, and the first dword that it governs.
    let flags: &[(u32, usize)] = match dwords[0] >> 23 {
        LOAD_IMMEDIATE | STORE_REGISTER | LOAD_MEMORY => &[(1 << 19, 1)],
        LOAD_REGISTER => &[(1 << 18, 1), (1 << 19, 2)],
        _ => &[],
    };
    let count = if dwords[0] >> 23 == LOAD_IMMEDIATE { usize::MAX } else { 1 };
    for &(flag, first) in flags {
        if dwords[0] & flag != 0 {
            dwords[0] ^= flag;
            let registers = dwords.iter_mut().skip(first).step_by(2).take(count);
            registers.for_each(|register| *register = register.wrapping_add(RENDER_ENGINE));
        }
    }
}

impl Commands {
    fn dwords(&self, memory: &Memory, address: u64, count: usize) -> Result<SmallVec<[u32; 24]>> {
        let Some(copy) = &self.copy else { return memory.dwords(address, count) };
        let first = (address - self.start) as usize / 4;
        let dwords = copy.get(first..first + count).map(SmallVec::from_slice);
        dwords.ok_or_else(|| Error::Fault("the batch runs past the parser's copy".into()))
    }

    /// Gives the next address, and the command. One that holds several register loads or
    /// operations becomes several commands.
    pub fn fetch(
        &self,
        generation: Generation,
        memory: &Memory,
        address: u64,
    ) -> Result<(u64, SmallVec<[Command; 1]>)> {
        let header = match self.copy {
            Some(_) => self.dwords(memory, address, 1)?[0],
            None => memory.dword(address)?,
        };
        let mut dwords = self.dwords(memory, address, command::length(header)?)?;
        let next = address + 4 * dwords.len() as u64;
        let is_demoted = generation < Generation::Gen8 && self.copy.is_none();
        if is_demoted && !strip_privilege(generation, &mut dwords) {
            return Ok((next, [Command::Noop(Noop {})].into()));
        }
        if generation >= Generation::Gen11 {
            resolve_registers(&mut dwords);
        }
        let unpack = |dwords: &[u32]| Ok(Command::unpack(generation, dwords)?);
        let part_dwords = match Some(command::opcode(header)) {
            LoadRegisterImm::HEADER => 2,
            Math::HEADER => 1,
            _ => return Ok((next, [unpack(&dwords)?].into())),
        };
        let single = header & !0xff | (part_dwords - 1);
        let parts = dwords[1..].chunks(part_dwords as usize);
        Ok((next, parts.map(|part| unpack(&[&[single], part].concat())).collect::<Result<_>>()?))
    }
}
