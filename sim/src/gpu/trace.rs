//! Printing batches: their commands, the state that those point to, and their kernels.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::io::{self, Write};
use std::path::Path;

use cruller_gen::command::{Command, Layout, Walker, fields};
use cruller_gen::isa::message::Message;
use cruller_gen::simulator;
use cruller_gen::state::{InterfaceDescriptor, SamplerState, SurfaceState};
use rustc_hash::FxHashSet;

use super::shared::{BINDING_TABLE_ENTRIES, surface_index};
use super::{Memory, RenderState};
use crate::config::Config;
use crate::error::{Result, append};
use crate::eu::Kernel;

pub struct Trace<'a> {
    config: &'a Config,
    path: &'a Path,
    listed: FxHashSet<(u64, Vec<u8>)>,
    text: String,
}

impl<'a> Trace<'a> {
    pub fn new(config: &'a Config) -> Option<Self> {
        let path = config.trace_file.as_deref()?;
        Some(Self { config, path, listed: FxHashSet::default(), text: String::new() })
    }

    fn line(&mut self, depth: usize, line: String) {
        self.text += &format!("{:1$}{line}\n", "", 2 * depth);
    }

    fn write(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        if self.path != Path::new(simulator::STANDARD_ERROR) {
            return append(self.path, &text);
        }
        // As with errors, there is nowhere to tell of a failure.
        let _ = io::stderr().write_all(text.as_bytes());
        Ok(())
    }

    pub fn batch(&mut self, number: u32, memory: &Memory) -> Result<()> {
        self.line(0, format!("batch {number} of process {}", std::process::id()));
        for binding in memory.listed() {
            let kind = if binding.object.is_userptr() { "userptr" } else { "object" };
            let bytes = binding.object.bytes();
            self.line(1, format!("{kind} at {:#x}, {bytes} bytes", binding.address));
        }
        self.write()
    }

    /// Comes before the command is carried out, so that the last one printed is the one that failed.
    pub fn command(
        &mut self,
        address: u64,
        command: &Command,
        memory: &Memory,
        state: &RenderState,
    ) -> Result<()> {
        self.line(1, format!("{address:#x} {}{}", command.name(), fields(command)));
        if let Command::Walker(walker) = command
            && let Err(error) = self.walker(walker, memory, state)
        {
            // It is for the walker to say whether that is a fault.
            self.line(2, format!("cannot decode more: {error}"));
        }
        self.write()
    }

    fn state<T: Layout + Debug>(&mut self, name: String, memory: &Memory, at: u64) -> Result<()> {
        let generation = self.config.generation();
        let state = T::unpack(generation, &memory.peek(at, T::dwords(generation)?)?)?;
        self.line(2, format!("{name} at {at:#x}:{}", fields(state)));
        Ok(())
    }

    fn walker(&mut self, walker: &Walker, memory: &Memory, state: &RenderState) -> Result<()> {
        let generation = self.config.generation();
        let descriptor = state.descriptor(generation, walker.descriptor)?;
        self.line(2, format!("{}{}", InterfaceDescriptor::NAME, fields(descriptor)));

        let constants = match walker.indirect_bytes {
            0 => state.curbe.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            bytes => {
                let address = state.indirect.base + u64::from(walker.indirect_offset);
                memory.peek(address, bytes as usize / 4)?
            }
        };
        for (index, register) in constants.chunks(8).enumerate() {
            let dwords: String = register.iter().map(|dword| format!(" {dword:08x}")).collect();
            self.line(2, format!("constants {:#06x}:{dwords}", 32 * index));
        }

        let start = descriptor.kernel_offset;
        let address = state.instruction.locate(generation, "the kernel", start, 1)?;
        let kernel = Kernel::decode(self.config.model.chip, memory.code(address)?, start as u32);
        if self.listed.insert((address, kernel.code().to_vec())) {
            self.line(2, format!("kernel at {address:#x}:"));
            for (offset, instruction) in kernel.instructions() {
                self.line(3, format!("{offset:#06x} {}", instruction.display(generation)));
            }
        } else {
            self.line(2, format!("kernel at {address:#x}: as listed before"));
        }

        // Nothing says how long the tables are, so show the entries that the kernel names.
        let (mut surfaces, mut samplers) = (BTreeSet::new(), BTreeSet::new());
        let sends = kernel.instructions().filter_map(|(_, instruction)| instruction.message());
        for message in sends.filter_map(|send| Message::unpack(generation, send).ok()) {
            surfaces.extend(surface_index(message).filter(|&it| it < BINDING_TABLE_ENTRIES));
            if let Message::Sample { op, sampler, .. } = message
                && op.uses_sampler()
            {
                samplers.insert(sampler);
            }
        }
        let table = state.binding_table(descriptor.binding_table_offset);
        for index in surfaces {
            let offset = memory.peek(table + 4 * u64::from(index), 1)?[0];
            let address = state.surface_base + u64::from(offset);
            self.state::<SurfaceState>(format!("surface {index}"), memory, address)?;
        }
        let table = state.dynamic.base + u64::from(descriptor.sampler_offset);
        let bytes = 4 * SamplerState::dwords(generation)? as u64;
        samplers.into_iter().try_for_each(|index| {
            let address = table + bytes * u64::from(index);
            self.state::<SamplerState>(format!("sampler {index}"), memory, address)
        })
    }
}
