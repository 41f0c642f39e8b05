//! The batch builder: turns launches into commands and state, and submits them.
//!
//! Each batch sets up all the state it needs, so none depends on the one before. Its launches run
//! one after another, and each sees what the earlier ones wrote.

mod commands;
mod executable;
mod image;
mod launch;
mod payload;
mod printout;
mod range;

use std::io;
use std::sync::Arc;

pub use executable::Executable;
pub use image::ImageArgument;
pub use launch::{Argument, Launch, Workspace};
pub use printout::{Printed, Printout};
pub use range::Range;

use crate::chip::Generation;
use crate::command::{Layout, LayoutError};
use crate::gem::{Buffer, Context, Gpu, Residency, Span, Zone};
use crate::i915::PAGE_BYTES;
use crate::program::{Surface, printf};
use crate::state::{InterfaceDescriptor, SurfaceState};
use commands::{Commands, Heaps};
use range::Slice;

/// A batch ends once it holds this many work-items, and a larger launch is split. That bounds how
/// long the GPU goes without a break, and keeps ids within a walker far below 2^32.
const BATCH_ITEMS: u64 = 1 << 24;

const COMMAND_BYTES: u32 = 64 << 10;
/// The most that a binding-table pointer can reach.
const SURFACE_BYTES: u32 = 64 << 10;
const DYNAMIC_BYTES: u32 = 128 << 10;
/// The most of each that one launch needs, with its timestamps and the end of the batch.
const COMMAND_RESERVE: u32 = 2 << 10;
const STATE_RESERVE: u32 = 20 << 10;
/// Suits surface states, binding tables, descriptors and CURBE data on every generation.
const STATE_ALIGNMENT: usize = 64;

/// The page that the GPU writes to holds qwords: these two, then timestamps.
const DISCARDED_SLOT: Slot = Slot(0);
const ENDED_SLOT: Slot = Slot(1);
const SLOTS: u64 = PAGE_BYTES / 8;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("i915 refused a request: {0}")]
    System(#[from] io::Error),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("the kernel needs more {0} than the GPU offers")]
    TooLarge(&'static str),
    #[error("the compiled program is inconsistent")]
    Inconsistent,
}

/// Where the GPU puts a value.
#[derive(Clone, Copy, Debug)]
pub struct Slot(u64);

impl Slot {
    fn offset(self) -> u64 {
        self.0 * 8
    }
}

/// State that is being gathered, as dwords.
#[derive(Default)]
struct Heap(Vec<u32>);

impl Heap {
    fn bytes(&self) -> u32 {
        size_of_val(&self.0[..]) as u32
    }

    /// Pads the heap for a new structure, and gives its offset.
    fn align(&mut self) -> u32 {
        self.0.resize(self.0.len().next_multiple_of(STATE_ALIGNMENT / 4), 0);
        self.bytes()
    }

    fn add(&mut self, generation: Generation, state: &impl Layout) -> Result<u32, LayoutError> {
        let offset = self.align();
        state.pack(generation, &mut self.0).map(|()| offset)
    }
}

pub struct Batch {
    gpu: Arc<Gpu>,
    command_memory: Span,
    surface_memory: Span,
    dynamic_memory: Span,
    /// An object of its own, since the GPU may not write to the one that holds the commands.
    results: Span,
    /// Made for the first kernel that prints.
    printf_buffer: Option<Span>,
    printout: Option<Printout>,
    commands: Commands,
    surfaces: Heap,
    dynamic: Heap,
    residency: Residency,
    next_slot: u64,
    items: u64,
    /// What the batch writes as it ends. It differs each time the batch is used.
    serial: u32,
}

impl Batch {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self, Error> {
        let [commands, surfaces, dynamic] =
            [COMMAND_BYTES, SURFACE_BYTES, DYNAMIC_BYTES].map(u64::from);
        let memory = Buffer::allocate(gpu, commands + surfaces + dynamic, Zone::Low)?;
        let mut batch = Self {
            gpu: gpu.clone(),
            command_memory: memory.part(0, commands),
            surface_memory: memory.part(commands, surfaces),
            dynamic_memory: memory.part(commands + surfaces, dynamic),
            results: Buffer::allocate(gpu, PAGE_BYTES, Zone::Low)?,
            printf_buffer: None,
            printout: None,
            commands: Commands::new(gpu),
            surfaces: Heap::default(),
            dynamic: Heap::default(),
            residency: Residency::default(),
            next_slot: 0,
            items: 0,
            serial: 0,
        };
        batch.restart()?;
        Ok(batch)
    }

    /// Empties a batch that has ended, and lets go of its buffers.
    pub fn restart(&mut self) -> Result<(), Error> {
        self.surfaces.0.clear();
        self.dynamic.0.clear();
        self.residency = Residency::default();
        self.next_slot = ENDED_SLOT.0 + 1;
        self.items = 0;
        self.serial = self.serial.wrapping_add(1);
        let heaps = Heaps {
            surface: self.residency.read(&self.surface_memory),
            dynamic: self.residency.read(&self.dynamic_memory),
            dynamic_bytes: DYNAMIC_BYTES,
        };
        let discard = self.slot_address(DISCARDED_SLOT);
        Ok(self.commands.begin(heaps, discard)?)
    }

    /// A batch that is not full has room for one call of [`Self::add`] between two timestamps.
    pub fn is_full(&self) -> bool {
        self.items >= BATCH_ITEMS
            // Each kernel that prints has the whole buffer.
            || self.printout.is_some()
            || self.commands.bytes() + COMMAND_RESERVE > COMMAND_BYTES
            || self.surfaces.bytes() + STATE_RESERVE > SURFACE_BYTES
            || self.dynamic.bytes() + STATE_RESERVE > DYNAMIC_BYTES
            || self.next_slot + 2 > SLOTS
    }

    /// Records the time at which everything before has ended.
    pub fn timestamp(&mut self) -> Result<Slot, Error> {
        let slot = Slot(self.next_slot);
        self.next_slot += 1;
        let address = self.slot_address(slot);
        self.commands.write_timestamp(address)?;
        Ok(slot)
    }

    /// Adds as much of a launch as one walker takes. [`Launch::is_recorded`] says if that was all.
    pub fn add(&mut self, launch: &mut Launch) -> Result<(), Error> {
        let Some(slice) = launch.next_slice(BATCH_ITEMS) else { return Ok(()) };
        self.items += slice.counts.iter().map(|&count| u64::from(count)).product::<u64>()
            * u64::from(launch.range.group_items());
        if launch.kernel().surfaces.contains(&Surface::Printf) {
            launch.printf = Some(self.start_printout(launch)?);
        }
        launch.make_resident(&mut self.residency);
        let binding_table = self.add_binding_table(launch)?;
        let curbe = self.add_curbe(launch, &slice);
        let descriptor = self.add_descriptor(launch, binding_table)?;
        Ok(self.commands.dispatch(launch, &slice, curbe, descriptor)?)
    }

    fn start_printout(&mut self, launch: &Launch) -> io::Result<Span> {
        let allocate = || Buffer::allocate(&self.gpu, printf::BUFFER_BYTES.into(), Zone::Any);
        let buffer = self.printf_buffer.take().map_or_else(allocate, Ok)?;
        self.printout =
            Some(Printout { buffer: buffer.clone(), data: launch.executable.data.clone() });
        Ok(self.printf_buffer.insert(buffer).clone())
    }

    /// Collect it once the batch has ended, and before the batch is used again.
    pub fn take_printout(&mut self) -> Option<Printout> {
        self.printout.take()
    }

    fn add_binding_table(&mut self, launch: &Launch) -> Result<u32, LayoutError> {
        let generation = self.gpu.generation();
        let mut entries = smallvec::SmallVec::<[u32; 16]>::new();
        for &surface in &launch.kernel().surfaces {
            let raw = || {
                let (address, bytes) =
                    launch.span(surface).map_or((0, 0), |span| (span.address(), span.bytes()));
                SurfaceState::raw_buffer(generation, address, bytes, commands::MOCS)
            };
            let state = launch.image(surface).map_or_else(raw, ImageArgument::state);
            entries.push(self.surfaces.add(generation, &state)?);
        }
        let offset = self.surfaces.align();
        self.surfaces.0.extend(entries);
        Ok(offset)
    }

    fn add_samplers(&mut self, launch: &Launch) -> Result<u32, LayoutError> {
        let samplers = &launch.kernel().samplers;
        if samplers.is_empty() {
            return Ok(0);
        }
        let border = self.dynamic.align();
        self.dynamic.0.extend(image::BORDER_COLOUR);
        let table = self.dynamic.align();
        for &sampler in samplers {
            let state = image::sampler_state(launch.sampling(sampler), border);
            state.pack(self.gpu.generation(), &mut self.dynamic.0)?;
        }
        Ok(table)
    }

    fn add_curbe(&mut self, launch: &Launch, slice: &Slice) -> std::ops::Range<u32> {
        let start = self.dynamic.align();
        payload::append(launch, slice, &mut self.dynamic.0);
        start..self.dynamic.align()
    }

    fn add_descriptor(
        &mut self,
        launch: &Launch,
        binding_table: u32,
    ) -> Result<std::ops::Range<u32>, LayoutError> {
        let kernel = launch.kernel();
        let descriptor = InterfaceDescriptor {
            kernel_offset: launch.executable.code.address(),
            kernel_sets_denormals: true,
            binding_table_offset: binding_table,
            sampler_offset: self.add_samplers(launch)?,
            cross_thread_registers: payload::cross_thread_registers(kernel),
            per_thread_registers: payload::per_thread_registers(kernel),
            group_threads: launch.group_threads(),
            local_size: launch.local_size.code,
            barrier: kernel.uses_barrier,
            ..Default::default()
        };
        Ok(self.dynamic.add(self.gpu.generation(), &descriptor)?..self.dynamic.bytes())
    }

    fn slot_address(&mut self, slot: Slot) -> u64 {
        self.residency.write(&self.results) + slot.offset()
    }

    /// Ends the batch and starts it. Keep it, unchanged, until [`Self::fence`] is idle.
    pub fn submit(&mut self, context: &Context) -> Result<(), Error> {
        let ended = self.slot_address(ENDED_SLOT);
        self.commands.end(ended, self.serial)?;
        // SAFETY: only this batch has these spans.
        unsafe {
            self.command_memory.write(0, self.commands.dwords());
            self.surface_memory.write(0, &self.surfaces.0);
            self.dynamic_memory.write(0, &self.dynamic.0);
        }
        Ok(context.submit(&self.command_memory, self.commands.bytes(), &self.residency)?)
    }

    /// A buffer that is busy for as long as the batch is.
    pub fn fence(&self) -> &Arc<Buffer> {
        self.results.buffer()
    }

    /// Whether the GPU reached the last command. Waiting does not tell: it also ends when the
    /// kernel resets a hung GPU, or cancels a batch that has run too long.
    pub fn ran_to_end(&self) -> bool {
        self.results.read_dword(ENDED_SLOT.offset()) == self.serial
    }

    /// The low half of a timestamp, once the batch has run.
    pub fn read_timestamp(&self, slot: Slot) -> u32 {
        self.results.read_dword(slot.offset())
    }
}
