//! The order of commands, and the flushes and stalls between them.
//!
//! "WA" numbers are from the Skylake PRM, volume 16, Workarounds.

use std::ops::Range;

use super::heap::Heap;
use super::launch::Launch;
use super::payload;
use super::range::Slice;
use crate::chip::{Generation, Model, Workaround};
use crate::command::*;
use crate::gem::{Gpu, Span};
use crate::i915::PAGE_BYTES;
use crate::program::REGISTER_BYTES;
use crate::state::L3Control;

type Result<T = ()> = std::result::Result<T, LayoutError>;

/// The largest limit of a heap: a page short of 4 GiB.
const ALL_PAGES: u32 = 0xf_ffff;

/// What a hardware context keeps from one batch to the next.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// The addresses of surface and dynamic state. They are set once the pipeline is selected.
    bases: Option<[u64; 2]>,
    l3: Option<L3Control>,
    vfe: Option<VfeState>,
}

pub struct Commands {
    pub heap: Heap,
    model: Model,
    threads: u32,
    can_preempt_groups: bool,
    /// Takes the writes that only serve to wait.
    discard: Span,
    pub settings: Settings,
    /// The offset of the descriptor that the front end has from this batch.
    descriptor: Option<u32>,
    /// Whether there is a walker with no flush after it.
    is_running: bool,
    /// Where the last stall that wrote nothing ends.
    stall_end: Option<u32>,
}

fn stall() -> PipeControl {
    PipeControl { command_streamer_stall: true, ..Default::default() }
}

fn flush_data() -> PipeControl {
    PipeControl { data_cache_flush: true, ..stall() }
}

/// The render-target flush is needed before PIPELINE_SELECT and STATE_BASE_ADDRESS (WA 0290).
fn flush_all() -> PipeControl {
    PipeControl { render_target_cache_flush: true, depth_cache_flush: true, ..flush_data() }
}

/// Invalidation happens as the command is parsed, so it goes after a flush and not with it (Mesa,
/// `genX_cmd_buffer.c`). For GPGPU, invalidating the texture cache needs a stall (`iris_state.c`).
fn invalidate_data() -> PipeControl {
    PipeControl { texture_cache_invalidate: true, constant_cache_invalidate: true, ..stall() }
}

fn invalidate_all() -> PipeControl {
    PipeControl {
        state_cache_invalidate: true,
        instruction_cache_invalidate: true,
        ..invalidate_data()
    }
}

/// A write to a register whose upper half says which bits of the lower half change.
const fn masked(bit: u32, value: bool) -> u32 {
    (1 << 16 | value as u32) << bit
}

impl Commands {
    pub fn new(gpu: &Gpu, memory: Span, discard: Span) -> Self {
        let Model { chip, topology, .. } = gpu.model;
        let threads_per_eu =
            if chip.needs(Workaround::CountEightThreads) { 8 } else { topology.threads_per_eu };
        Self {
            heap: Heap::new(chip, memory),
            model: gpu.model,
            threads: gpu.eus * threads_per_eu,
            can_preempt_groups: gpu.can_preempt_groups,
            discard,
            settings: Settings::default(),
            descriptor: None,
            is_running: false,
            stall_end: None,
        }
    }

    fn generation(&self) -> Generation {
        self.model.chip.generation()
    }

    fn needs(&self, workaround: Workaround) -> bool {
        self.model.chip.needs(workaround)
    }

    fn emit(&mut self, command: impl Layout) -> Result {
        self.heap.append(&command, [])
    }

    fn load(&mut self, register: u32, value: u32) -> Result {
        self.emit(LoadRegisterImm { register, value })
    }

    /// A PIPE_CONTROL that writes nothing.
    fn control(&mut self, control: PipeControl) -> Result {
        let is_bare = !control.data_cache_flush && self.needs(Workaround::StallAtScoreboard);
        self.emit(PipeControl { stall_at_pixel_scoreboard: is_bare, ..control })?;
        self.stall_end = control.command_streamer_stall.then(|| self.heap.bytes());
        Ok(())
    }

    /// Starts a batch on a context that has `settings`. i915 flushes after each batch and
    /// invalidates before the next (`gen8_engine_cs.c`), so with the same heaps nothing is sent.
    pub fn begin(&mut self, settings: Settings, surfaces: &Span, dynamic: &Span) -> Result {
        self.heap.clear();
        (self.settings, self.descriptor) = (settings, None);
        (self.is_running, self.stall_end) = (false, None);
        let bases = [surfaces, dynamic].map(Span::address);
        match self.settings.bases.replace(bases) {
            Some(old) if old == bases => return Ok(()),
            Some(_) => self.settings.vfe = None,
            None => self.select_pipeline()?,
        }
        self.complete(flush_all())?;
        self.set_bases(surfaces, dynamic)?;
        self.complete(invalidate_all())
    }

    /// Mesa does this once for a context too (`iris_init_compute_context`, in `iris_state.c`).
    fn select_pipeline(&mut self) -> Result {
        if self.needs(Workaround::ClearColourState) {
            self.emit(ColorCalcStatePointers::default())?;
        }
        self.control(flush_all())?;
        self.control(invalidate_all())?;
        let mask = if self.generation() >= Generation::Gen9 { 3 } else { 0 };
        self.emit(PipelineSelect { pipeline: Pipeline::Gpgpu, mask, ..Default::default() })?;
        if self.needs(Workaround::SelectBarrierMode) {
            self.load(register::GLK_BARRIER_MODE, masked(7, false))?;
        }
        if self.can_preempt_groups {
            // `PreemptionConfig::threadGroupVal`, in Intel's `preemption.inl`.
            self.load(register::CS_CHICKEN1, masked(2, false) | masked(1, true))?;
        }
        Ok(())
    }

    /// Code and scratch space lie under 4 GiB, so their addresses serve as offsets from 0.
    fn set_bases(&mut self, surfaces: &Span, dynamic: &Span) -> Result {
        let mocs = self.model.chip.facts().mocs;
        let (pages, dynamic_pages) = match self.needs(Workaround::BoundDynamicState) {
            true => (0, ALL_PAGES),
            false => (ALL_PAGES, (dynamic.bytes() / PAGE_BYTES) as u32),
        };
        let bases = StateBaseAddress {
            stateless_mocs: mocs,
            set_general_base: true,
            general_mocs: mocs,
            set_general_pages: true,
            general_pages: pages,
            set_surface_base: true,
            surface_mocs: mocs,
            surface_base: surfaces.location(),
            set_dynamic_base: true,
            dynamic_mocs: mocs,
            dynamic_base: dynamic.location(),
            set_dynamic_pages: true,
            dynamic_pages,
            set_indirect_base: true,
            indirect_mocs: mocs,
            set_indirect_pages: true,
            indirect_pages: pages,
            set_instruction_base: true,
            instruction_mocs: mocs,
            set_instruction_pages: true,
            instruction_pages: pages,
            bindless_surface_mocs: if self.generation() >= Generation::Gen9 { mocs } else { 0 },
            bindless_sampler_mocs: if self.generation() >= Generation::Gen11 { mocs } else { 0 },
            ..Default::default()
        };
        self.heap.append(&bases, [("surface_base", surfaces), ("dynamic_base", dynamic)])
    }

    /// Waits for the walkers so far, and for what they wrote to leave the caches.
    fn drain(&mut self) -> Result {
        if !std::mem::take(&mut self.is_running) {
            return Ok(());
        }
        let render_target_cache_flush = self.needs(Workaround::FlushRenderCache);
        self.control(PipeControl { render_target_cache_flush, ..flush_data() })
    }

    /// Has later walkers start after the earlier ones end, and see what they wrote.
    pub fn separate(&mut self) -> Result {
        self.drain()?;
        if self.needs(Workaround::ReadBackAfterFlush) {
            self.complete(flush_data())?;
        }
        self.control(invalidate_data())
    }

    /// Starts a slice of a launch, as `iris_upload_gpgpu_walker` does. New constants need no new
    /// descriptor, and neither needs a stall (`cmd_buffer_flush_compute_state`, in Mesa's hasvk).
    pub fn dispatch(
        &mut self,
        launch: &Launch,
        slice: &Slice,
        curbe: Range<u32>,
        descriptor: Range<u32>,
    ) -> Result {
        self.partition_l3(self.model.l3_partition(launch.local_size.bytes > 0))?;
        self.set_up_front_end(launch, curbe.len() as u32 / REGISTER_BYTES)?;
        if !curbe.is_empty() {
            self.emit(CurbeLoad { offset: curbe.start, bytes: curbe.len() as u32 })?;
        }
        if self.descriptor.replace(descriptor.start) != Some(descriptor.start) {
            let (offset, bytes) = (descriptor.start, descriptor.len() as u32);
            self.emit(InterfaceDescriptorLoad { offset, bytes })?;
        }
        let [end_x, end_y, end_z] = slice.counts;
        self.emit(Walker {
            simd: launch.executable.simd,
            thread_width_minus_one: launch.group_threads() - 1,
            end_x,
            end_y,
            end_z,
            right_mask: payload::last_thread_mask(launch.range.group_items(), launch.kernel().simd),
            bottom_mask: u32::MAX,
            ..Default::default()
        })?;
        self.is_running = true;
        // WA 0243.
        self.emit(MediaStateFlush::default())
    }

    /// The cache must be drained and empty first (`cmd_buffer_config_l3` in `genX_cmd_buffer.c`).
    fn partition_l3(&mut self, l3: L3Control) -> Result {
        if self.settings.l3.replace(l3) == Some(l3) {
            return Ok(());
        }
        self.drain()?;
        self.control(flush_data())?;
        self.control(invalidate_all())?;
        self.control(flush_data())?;
        let mut value = Vec::new();
        l3.pack(self.generation(), &mut value)?;
        // The URB, which holds the CURBE, has changed size.
        self.settings.vfe = None;
        let Some(credits) = self.model.chip.facts().l3_credits else {
            return self.load(register::L3_CONTROL, value[0]);
        };
        self.load(register::GEN7_L3_CREDITS, credits)?;
        self.load(register::GEN7_L3_CONTROL, value[0])?;
        self.load(register::GEN7_L3_READ_ONLY_WAYS, 0)?;
        if self.needs(Workaround::EnableL3Atomics) {
            self.load(register::HSW_SCRATCH1, 0)?;
            self.load(register::HSW_ROW_CHICKEN3, masked(6, false))?;
        }
        Ok(())
    }

    /// The modes and the URB's entries are those of Mesa's `crocus_upload_compute_state`, and of iris.
    fn set_up_front_end(&mut self, launch: &Launch, curbe_registers: u32) -> Result {
        let (scratch_size, scratch_offset) =
            launch.scratch.as_ref().map_or((0, 0), |(size, span)| (size.code, span.address()));
        let generation = self.generation();
        let urb_entries = if generation >= Generation::Gen8 { 2 } else { 0 };
        let vfe = VfeState {
            scratch_size,
            scratch_offset,
            gpgpu_mode: generation < Generation::Gen8,
            bypass_gateway: generation < Generation::Gen9,
            reset_gateway_timer: generation < Generation::Gen11,
            max_threads_minus_one: self.threads - 1,
            urb_entries,
            urb_entry_registers: urb_entries,
            curbe_registers,
            ..Default::default()
        };
        if self.settings.vfe.replace(vfe) == Some(vfe) {
            return Ok(());
        }
        self.descriptor = None;
        self.drain()?;
        // WA 0794.
        self.ensure_stall()?;
        let scratch = launch.scratch.as_ref().map(|(_, span)| span);
        let vfe = VfeState { scratch_offset: scratch.map_or(0, Span::location), ..vfe };
        self.heap.append(&vfe, scratch.map(|span| ("scratch_offset", span)))
    }

    /// Stalls, unless the last command did.
    fn ensure_stall(&mut self) -> Result {
        if self.stall_end == Some(self.heap.bytes()) { Ok(()) } else { self.control(stall()) }
    }

    pub fn write_timestamp(&mut self, place: &Span) -> Result {
        self.drain()?;
        self.post_sync(PipeControl { post_sync: PostSync::WriteTimestamp, ..stall() }, place)
    }

    /// A write makes the stall last until what `control` does has reached memory.
    fn complete(&mut self, control: PipeControl) -> Result {
        let discard = self.discard.clone();
        self.post_sync(PipeControl { post_sync: PostSync::WriteImmediate, ..control }, &discard)?;
        if control.data_cache_flush && self.needs(Workaround::ReadBackAfterFlush) {
            let load =
                LoadRegisterMem { register: register::FIRST_INSTANCE, address: discard.location() };
            self.heap.append(&load, [("address", &discard)])?;
        }
        Ok(())
    }

    fn post_sync(&mut self, control: PipeControl, place: &Span) -> Result {
        if self.needs(Workaround::StallBeforePostSync) {
            self.ensure_stall()?;
        }
        self.heap
            .append(&PipeControl { address: place.location(), ..control }, [("address", place)])
    }

    /// Writes `value` when all else is done, and pads the batch to a multiple of 8 bytes.
    pub fn end(&mut self, place: &Span, value: u32) -> Result {
        self.drain()?;
        let (post_sync, immediate) = (PostSync::WriteImmediate, value.into());
        self.post_sync(PipeControl { post_sync, immediate, ..flush_data() }, place)?;
        self.emit(BatchBufferEnd {})?;
        if self.heap.dwords.len().is_multiple_of(2) { Ok(()) } else { self.emit(Noop {}) }
    }
}
