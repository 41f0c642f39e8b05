//! The strict rules about when memory may be used. Simulated memory is always coherent, so these
//! follow what hardware's caches, and the CPU, would know.

mod bytes;
mod caches;
mod footprint;
mod order;
mod sharing;
mod views;
mod watch;

use std::thread::{self, ThreadId};

use cruller_gen::command::{Command, register};
use rustc_hash::FxHashMap;

pub use self::bytes::ByteSet;
use self::caches::Caches;
use self::footprint::Footprint;
pub use self::footprint::{Action, Path, Run};
pub use self::order::{Place, Ticket, note_polled_signals};
pub use self::sharing::History;
use self::views::Pagemap;
pub use self::views::{Move, Views};
use self::watch::Watch;
use crate::error::Result;
use crate::gpu::{Memory, RenderState};

/// Follows one batch. [`Memory`] tells it of each read and write that no thread makes.
#[derive(Default)]
pub struct Audit {
    place: Option<Place>,
    caches: Caches,
    /// Absent after a semaphore, by which the CPU may hold work back while it uses the memory.
    watch: Option<Watch>,
    has_semaphore: bool,
    /// Of the walker that is being carried out.
    walker: Option<Footprint>,
    shares: FxHashMap<ThreadId, Footprint>,
}

impl Audit {
    /// Comes at submission.
    pub fn start_watching(
        &mut self,
        memory: &Memory,
        place: &Place,
        gpu_is_idle: bool,
    ) -> Result<()> {
        self.place = Some(place.clone());
        let watch = self.watch.insert(Watch::default());
        if gpu_is_idle {
            watch.copy_early(memory);
        }
        let pagemap = Pagemap::default();
        memory.listed().try_for_each(|binding| binding.object.views.reset(&pagemap))
    }

    /// What the threads of a hung batch wrote is not known.
    pub fn abandon(&mut self) {
        *self = Self::default();
    }

    /// Stops watching a batch that was queued behind a semaphore.
    pub fn follow(&mut self, earlier: &Self) {
        self.watch.take_if(|_| earlier.has_semaphore);
    }

    /// See [`Watch::settle`].
    pub fn settle(&mut self, memory: &Memory, views_tell: bool) -> Result<()> {
        self.watch.take().map_or(Ok(()), |watch| watch.settle(memory, views_tell))
    }

    /// The flushes that state changes need are from Mesa's `iris_state.c` and `genX_cmd_buffer.c`.
    pub fn before(&mut self, command: &Command, state: &RenderState, excuses: bool) -> Result<()> {
        match command {
            Command::PipeControl(control) => self.caches.pipe_control(control),
            Command::StateBaseAddress(_) => self.caches.require_flushed()?,
            Command::LoadRegisterImm(load)
                if matches!(load.register, register::L3_CONTROL | register::GEN7_L3_CONTROL) =>
            {
                self.caches.require_flushed()?
            }
            Command::PipelineSelect(select) if select.pipeline != state.pipeline => {
                self.caches.require_flushed()?;
                self.caches.require_invalidated()?;
            }
            Command::SemaphoreWait(_) => (self.watch, self.has_semaphore) = (None, true),
            Command::Walker(_) => {
                self.caches.use_state_bases([state.surface_base, state.dynamic.base], excuses)?;
                self.walker = Some(Footprint::default());
            }
            _ => {}
        }
        Ok(())
    }

    /// Comes after the command at `address`.
    pub fn after(&mut self, memory: &Memory, address: u64) -> Result<()> {
        let Some(mut footprint) = self.walker.take() else { return Ok(()) };
        self.shares.drain().for_each(|(_, share)| footprint.absorb(share));
        if let Some(place) = self.sharer() {
            sharing::access(place, memory, &footprint)?;
        }
        if let Some(watch) = &mut self.watch {
            watch.walk(memory, address, &footprint);
        }
        self.caches.access(&footprint)
    }

    /// The batch's place, if it may have to do with those of other open nodes.
    fn sharer(&self) -> Option<&Place> {
        self.place.as_ref().filter(|_| sharing::is_in_use())
    }

    /// Where this host thread puts what the running walker uses. Each has its own, so that they
    /// neither wait for one another nor share cache lines.
    pub fn share(&mut self) -> &mut Footprint {
        self.shares.entry(thread::current().id()).or_default()
    }

    pub fn read(&mut self, memory: &Memory, address: u64, bytes: u64) -> Result<()> {
        if let Some(walker) = &mut self.walker {
            walker.set(Path::State, Action::Read).insert(address, bytes);
            return Ok(());
        }
        if let Some(place) = self.sharer()
            && memory.binding(address).is_some_and(|it| it.object.history.has_started())
        {
            let footprint = Footprint::of(Path::Streamer, Action::Read, address, bytes);
            sharing::access(place, memory, &footprint)?;
        }
        if let Some(watch) = &mut self.watch {
            watch.fetch(memory, address, bytes);
        }
        self.caches.fetch(address, bytes)
    }

    /// Checks a write by the command streamer, and has `store` make it.
    pub fn write(
        &mut self,
        memory: &Memory,
        address: u64,
        bytes: u64,
        store: impl FnOnce(),
    ) -> Result<()> {
        let footprint = Footprint::of(Path::Streamer, Action::Write, address, bytes);
        self.caches.access(&footprint)?;
        if let Some((place, binding)) = self.sharer().zip(memory.binding(address)) {
            sharing::access(place, memory, &footprint)?;
            place.signal(&binding.object, address - binding.address);
        }
        if let Some(watch) = &mut self.watch {
            watch.signal(memory, address)?;
        }
        store();
        if let Some(watch) = &mut self.watch {
            watch.accept(memory, &ByteSet::of(address, bytes));
        }
        Ok(())
    }
}
