//! A batch as text, from the bits that the GPU is given.

use std::fmt::{self, Debug, Write};

use super::Batch;
use super::heap::Heap;
use crate::chip::Generation;
use crate::command::{self, Command, Layout, LayoutError, fields};
use crate::isa;
use crate::program::Kernel;
use crate::state::{InterfaceDescriptor, SamplerState, SurfaceState};

const REGISTER_DWORDS: usize = 8;

#[derive(Debug, thiserror::Error)]
enum Undecodable {
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Code(#[from] isa::ErrorAt),
    #[error(transparent)]
    Text(#[from] fmt::Error),
    #[error("an offset lies outside its heap")]
    Outside,
}

fn dwords(heap: &Heap, offset: u32, count: usize) -> Result<&[u32], Undecodable> {
    heap.dwords
        .get(offset as usize / 4..)
        .and_then(|it| it.get(..count))
        .ok_or(Undecodable::Outside)
}

struct Lister<'a> {
    batch: &'a Batch,
    generation: Generation,
    kernel: Option<&'a Kernel>,
    text: String,
}

impl Batch {
    /// Its commands so far, with their state, then the code of `kernel`, which all its launches
    /// must run. Where the kernel moves buffers, addresses are offsets into them.
    pub fn listing(&self, kernel: Option<&Kernel>) -> String {
        let generation = self.gpu.generation();
        let mut lister = Lister { batch: self, generation, kernel, text: String::new() };
        match lister.list() {
            Ok(()) => lister.text,
            Err(error) => format!("{}cannot decode more: {error}\n", lister.text),
        }
    }
}

impl Lister<'_> {
    fn list(&mut self) -> Result<(), Undecodable> {
        let (commands, mut offset) = (&self.batch.commands.heap, 0);
        while offset < commands.bytes() {
            let length = command::length(dwords(commands, offset, 1)?[0])?;
            let command = Command::unpack(self.generation, dwords(commands, offset, length)?)?;
            writeln!(self.text, "{offset:#06x} {}{}", command.name(), fields(command))?;
            match command {
                Command::CurbeLoad(load) => self.constants(load.offset, load.bytes)?,
                Command::InterfaceDescriptorLoad(load) => self.descriptor(load.offset)?,
                _ => {}
            }
            offset += 4 * length as u32;
        }
        if let Some(kernel) = self.kernel {
            self.text += &isa::listing(self.generation, &kernel.code)?;
        }
        Ok(())
    }

    fn constants(&mut self, offset: u32, bytes: u32) -> Result<(), Undecodable> {
        let all = dwords(&self.batch.dynamic, offset, bytes as usize / 4)?;
        all.chunks(REGISTER_DWORDS)
            .try_for_each(|register| Ok(writeln!(self.text, "  constants {register:08x?}")?))
    }

    fn descriptor(&mut self, offset: u32) -> Result<(), Undecodable> {
        let Batch { dynamic, surfaces, .. } = self.batch;
        let descriptor: InterfaceDescriptor = self.state(dynamic, offset)?;
        let Some(kernel) = self.kernel else { return Ok(()) };
        for &entry in dwords(surfaces, descriptor.binding_table_offset, kernel.surfaces.len())? {
            self.state::<SurfaceState>(surfaces, entry)?;
        }
        let bytes = 4 * SamplerState::dwords(self.generation)? as u32;
        for index in 0..kernel.samplers.len() as u32 {
            self.state::<SamplerState>(dynamic, descriptor.sampler_offset + index * bytes)?;
        }
        Ok(())
    }

    fn state<T: Layout + Debug>(&mut self, heap: &Heap, offset: u32) -> Result<T, Undecodable> {
        let state = T::unpack(self.generation, dwords(heap, offset, T::dwords(self.generation)?)?)?;
        writeln!(self.text, "  {}{}", T::NAME, fields(&state))?;
        Ok(state)
    }
}
