//! The batch builder: turns launches into commands and state, and submits them.
//!
//! Each launch sees what the earlier ones wrote, and only state that changes is sent.

mod commands;
mod executable;
mod heap;
mod image;
mod launch;
mod listing;
mod overlap;
mod pace;
mod payload;
mod printout;
mod range;

use std::io;
use std::sync::Arc;

pub use commands::Settings;
pub use executable::Executable;
pub use image::ImageArgument;
pub use launch::{Argument, Launch, Workspace};
pub use pace::QUEUED_SECONDS;
pub use payload::most_group_items;
pub use printout::{Printed, Printout};
pub use range::Range;

use crate::chip::Workaround;
use crate::command::LayoutError;
use crate::gem::{Buffer, Context, Gpu, Residency, Span, Zone};
use crate::i915::PAGE_BYTES;
use crate::program::{Surface, printf};
use crate::state::{InterfaceDescriptor, SurfaceState};
use commands::Commands;
use heap::Heap;
use overlap::Overlap;
use pace::{BATCH_SECONDS, Samples, Timing};
use payload::Payload;
use range::Slice;

/// A batch ends once it holds this many work-items, however quick they are, and a larger launch is
/// split. That keeps ids within a walker far below 2^32.
const BATCH_ITEMS: u64 = 1 << 24;

const COMMAND_BYTES: u32 = 64 << 10;
/// The most that a binding-table pointer can reach.
const SURFACE_BYTES: u32 = 64 << 10;
const DYNAMIC_BYTES: u32 = 192 << 10;
/// The most of each that one launch needs, with its timestamps and the end of the batch.
const COMMAND_RESERVE: u32 = 2 << 10;
const SURFACE_RESERVE: u32 = 20 << 10;
const DYNAMIC_RESERVE: u32 = 66 << 10;

/// The page that the GPU writes to holds qwords: these four, then timestamps.
const DISCARDED_SLOT: Slot = Slot(0);
const ENDED_SLOT: Slot = Slot(1);
/// The times before the first slice that is timed, and at the end of the batch.
const TIMING_SLOTS: [Slot; 2] = [Slot(2), Slot(3)];
/// Stands for a null buffer. It is clear of the cache lines that commands write.
const NULL_SLOT: Slot = Slot(PAGE_BYTES / 8 - 1);
const SLOTS: u64 = PAGE_BYTES / 8 - 8;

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

    fn of(self, results: &Span) -> Span {
        results.part(self.offset(), 8)
    }
}

/// Tells whether the GPU has reached a batch's last command. Waiting does not: it also ends when
/// the kernel resets a hung GPU, or cancels a batch that has run too long.
#[derive(Clone)]
pub struct Ending {
    results: Span,
    serial: u32,
}

impl Ending {
    /// The batch may still be busy, until [`Self::fence`] is idle.
    pub fn is_reached(&self) -> bool {
        self.results.read_dword(ENDED_SLOT.offset()) == self.serial
    }

    pub fn fence(&self) -> &Arc<Buffer> {
        self.results.buffer()
    }
}

/// A surface, and the address of its memory, which its state lacks if the kernel moves buffers.
type Binding = (SurfaceState, Option<u64>);

pub struct Batch {
    gpu: Arc<Gpu>,
    /// An object of its own, since the GPU may not write to the one that holds the commands.
    results: Span,
    /// Made for the first kernel that prints.
    printf_buffer: Option<Span>,
    printout: Option<Printout>,
    commands: Commands,
    surfaces: Heap,
    dynamic: Heap,
    residency: Residency,
    overlap: Overlap,
    payload: Payload,
    /// The last binding table, and its offset.
    bindings: (Vec<Binding>, u32),
    /// The last descriptor, the address of its code, and where it lies.
    descriptor: Option<(InterfaceDescriptor, u64, std::ops::Range<u32>)>,
    next_slot: u64,
    items: u64,
    seconds: f64,
    samples: Option<Samples>,
    /// What the batch writes as it ends. It differs each time the batch is used.
    serial: u32,
}

impl Batch {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self, Error> {
        let [commands, surfaces, dynamic] =
            [COMMAND_BYTES, SURFACE_BYTES, DYNAMIC_BYTES].map(u64::from);
        let memory = Buffer::allocate(gpu, commands + surfaces + dynamic, Zone::Low)?;
        let results = Buffer::allocate(gpu, PAGE_BYTES, Zone::Low)?;
        let mut batch = Self {
            gpu: gpu.clone(),
            commands: Commands::new(gpu, memory.part(0, commands), DISCARDED_SLOT.of(&results)),
            surfaces: Heap::new(gpu.model.chip, memory.part(commands, surfaces)),
            dynamic: Heap::new(gpu.model.chip, memory.part(commands + surfaces, dynamic)),
            results,
            printf_buffer: None,
            printout: None,
            residency: Residency::default(),
            overlap: Overlap::default(),
            payload: Payload::default(),
            bindings: Default::default(),
            descriptor: None,
            next_slot: 0,
            items: 0,
            seconds: 0.0,
            samples: None,
            serial: 0,
        };
        batch.restart(Settings::default())?;
        Ok(batch)
    }

    /// Empties a batch that has ended, and lets go of its buffers.
    pub fn clear(&mut self) {
        for heap in [&mut self.commands.heap, &mut self.surfaces, &mut self.dynamic] {
            heap.clear();
        }
        self.residency = Residency::default();
        self.overlap.clear();
        self.bindings.0.clear();
        (self.bindings.1, self.descriptor) = (0, None);
        self.next_slot = TIMING_SLOTS[1].0 + 1;
        (self.items, self.seconds, self.samples) = (0, 0.0, None);
    }

    /// Starts again, as the next batch of a context that has `settings`.
    pub fn restart(&mut self, settings: Settings) -> Result<(), Error> {
        self.clear();
        self.serial = self.serial.wrapping_add(1);
        self.residency.add(&self.results, true);
        Ok(self.commands.begin(settings, &self.surfaces.memory, &self.dynamic.memory)?)
    }

    /// What the batch after this one may rely on. That is nothing if the kernel can move the heaps,
    /// or can run that batch on a context which it has reset.
    pub fn settings_left(&self, context: &Context) -> Settings {
        let is_kept = context.stops_at_hang && !self.gpu.moves_buffers();
        if is_kept { self.commands.settings } else { Settings::default() }
    }

    /// A batch that is not full has room for one walker between two timestamps.
    pub fn is_full(&self) -> bool {
        self.items >= BATCH_ITEMS
            || self.seconds >= BATCH_SECONDS
            // Each kernel that prints has the whole buffer.
            || self.printout.is_some()
            || self.commands.heap.room() < COMMAND_RESERVE
            || self.surfaces.room() < SURFACE_RESERVE
            || self.dynamic.room() < DYNAMIC_RESERVE
            // All of a batch's buffers must fit the address space at once, beside other clients'.
            || self.gpu.moves_buffers() && self.residency.bytes() > self.gpu.address_space_bytes / 16
            || self.next_slot + 2 > SLOTS
    }

    /// Records the time at which everything before has ended.
    pub fn timestamp(&mut self) -> Result<Slot, Error> {
        let slot = Slot(self.next_slot);
        self.next_slot += 1;
        self.commands.write_timestamp(&slot.of(&self.results))?;
        Ok(slot)
    }

    /// Adds as much of a launch as one walker takes. [`Launch::is_recorded`] says if that was all.
    pub fn add(&mut self, launch: &mut Launch) -> Result<(), Error> {
        let slice = launch.next_slice(f64::INFINITY, BATCH_ITEMS);
        slice.map_or(Ok(()), |slice| self.add_slice(launch, slice))
    }

    /// The same, but no more than a batch has time for.
    pub fn add_in_time(&mut self, launch: &mut Launch) -> Result<(), Error> {
        let allowance = launch.timing.allowance();
        let Some(slice) = launch.next_slice(allowance.waves, BATCH_ITEMS) else { return Ok(()) };
        let waves = launch.waves(slice.groups() as f64);
        self.seconds += allowance.seconds(waves);
        if let Timing::Timed(timed) = &launch.timing {
            if self.samples.is_none() {
                self.commands.write_timestamp(&TIMING_SLOTS[0].of(&self.results))?;
            }
            self.samples.get_or_insert_default().add(timed, waves, allowance);
        }
        self.add_slice(launch, slice)
    }

    /// How long it is thought to take. That is at least [`QUEUED_SECONDS`] if nobody can tell.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// Tells the kernels of a batch that has run to its end how long they took.
    pub fn learn(&mut self) {
        if let Some(samples) = self.samples.take() {
            let [start, end] = TIMING_SLOTS.map(|slot| self.read_timestamp(slot));
            let ticks = end.wrapping_sub(start).max(1);
            samples.learn(f64::from(ticks) / f64::from(self.gpu.timestamp_hz));
        }
    }

    fn add_slice(&mut self, launch: &mut Launch, slice: Slice) -> Result<(), Error> {
        self.items += slice.groups() * u64::from(launch.range.group_items());
        if launch.kernel().surfaces.contains(&Surface::Printf) {
            launch.printf = Some(self.start_printout(launch)?);
        }
        launch.each_span(|span, is_written| self.residency.add(span, is_written));
        if self.overlap.add(launch) {
            self.commands.separate()?;
        }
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
        let chip = self.gpu.model.chip;
        let null = chip.needs(Workaround::AvoidNullSurface).then(|| NULL_SLOT.of(&self.results));
        let span = |surface| launch.span(surface).or(null.as_ref());
        let binding = |&surface: &Surface| {
            let span = span(surface);
            let raw = || {
                let (location, bytes) = span.map_or((0, 0), |span| (span.location(), span.bytes()));
                let mocs = span.map_or(chip.facts().mocs, |span| span.buffer().mocs());
                SurfaceState::raw_buffer(chip.generation(), location, bytes, mocs)
            };
            let state = launch.image(surface).map_or_else(raw, |image| image.state(chip));
            (state, span.map(Span::address))
        };
        let (wanted, (bindings, offset)) = (&launch.kernel().surfaces, &mut self.bindings);
        if wanted.iter().map(binding).eq(bindings.iter().copied()) {
            return Ok(*offset);
        }
        bindings.clear();
        bindings.extend(wanted.iter().map(binding));
        let mut entries = smallvec::SmallVec::<[u32; 16]>::new();
        for (&surface, (state, _)) in wanted.iter().zip(&*bindings) {
            entries.push(self.surfaces.align());
            self.surfaces.append(state, span(surface).map(|span| ("address", span)))?;
        }
        *offset = self.surfaces.align();
        self.surfaces.dwords.extend(entries);
        Ok(*offset)
    }

    fn add_samplers(&mut self, launch: &Launch) -> Result<u32, LayoutError> {
        let samplers = &launch.kernel().samplers;
        if samplers.is_empty() {
            return Ok(0);
        }
        let border = self.dynamic.align();
        self.dynamic.dwords.extend(image::BORDER_COLOUR);
        let table = self.dynamic.align();
        for &sampler in samplers {
            self.dynamic.append(&image::sampler_state(launch.sampling(sampler), border), [])?;
        }
        Ok(table)
    }

    fn add_curbe(&mut self, launch: &Launch, slice: &Slice) -> std::ops::Range<u32> {
        let start = self.dynamic.align();
        self.payload.append(self.gpu.model.chip, launch, slice, &mut self.dynamic.dwords);
        start..self.dynamic.align()
    }

    fn add_descriptor(
        &mut self,
        launch: &Launch,
        binding_table: u32,
    ) -> Result<std::ops::Range<u32>, LayoutError> {
        let (chip, kernel, code) = (self.gpu.model.chip, launch.kernel(), &launch.executable.code);
        let registers = payload::Registers::of(chip, kernel);
        let descriptor = InterfaceDescriptor {
            kernel_offset: code.location(),
            kernel_sets_denormals: chip.facts().has_single_denormals,
            binding_table_offset: binding_table,
            sampler_offset: self.add_samplers(launch)?,
            cross_thread_registers: registers.shared,
            per_thread_registers: registers.own,
            group_threads: launch.group_threads(),
            local_size: launch.local_size.code,
            barrier: kernel.uses_barrier,
            ..Default::default()
        };
        if let Some((last, address, place)) = &self.descriptor
            && (*last, *address) == (descriptor, code.address())
        {
            return Ok(place.clone());
        }
        let start = self.dynamic.align();
        self.dynamic.append(&descriptor, [("kernel_offset", code)])?;
        self.descriptor = Some((descriptor, code.address(), start..self.dynamic.bytes()));
        Ok(start..self.dynamic.bytes())
    }

    /// Ends the batch and starts it. Keep it, unchanged, until [`Self::fence`] is idle.
    pub fn submit(&mut self, context: &Context) -> Result<(), Error> {
        if self.samples.is_some() {
            self.commands.write_timestamp(&TIMING_SLOTS[1].of(&self.results))?;
        }
        self.commands.end(&ENDED_SLOT.of(&self.results), self.serial)?;
        let (commands, mut relocations) = (&self.commands.heap, Vec::new());
        // SAFETY: only this batch has the heaps' memory.
        unsafe {
            [commands, &self.surfaces, &self.dynamic]
                .iter()
                .for_each(|heap| heap.store(&mut relocations));
            Ok(context.submit(&commands.memory, commands.bytes(), &self.residency, &relocations)?)
        }
    }

    /// A buffer that is busy for as long as the batch is.
    pub fn fence(&self) -> &Arc<Buffer> {
        self.results.buffer()
    }

    pub fn ending(&self) -> Ending {
        Ending { results: self.results.clone(), serial: self.serial }
    }

    pub fn ran_to_end(&self) -> bool {
        self.ending().is_reached()
    }

    /// The low half of a timestamp, once the batch has run.
    pub fn read_timestamp(&self, slot: Slot) -> u32 {
        self.results.read_dword(slot.offset())
    }
}
