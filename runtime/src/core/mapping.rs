//! Mapping memory objects. The application sees the storage itself, unless that shadows memory
//! which it has lent, or is tiled.

use std::sync::Arc;

use cruller_gen::image::Tiling;

use super::block::Block;
use super::memory::{HostPointer, Memory};
use super::scheduler::Work;
use super::sharing::CpuAccess;
use super::storage::new_pages;
use super::transfer::Place;
use super::write_maps::Reservation;
use crate::error::{Error, Result};
use crate::lock;
use crate::object::{Object, Ref};

#[derive(Clone, Copy)]
pub struct Intent {
    /// The application will not read what was there.
    pub discards: bool,
    pub writes: bool,
}

/// What the application has mapped.
pub(super) struct Mapping {
    pointer: HostPointer,
    stored: Block,
    /// What the application sees, if that is not the storage.
    copy: Option<Place>,
    /// Present if it may write.
    reservation: Option<Reservation>,
    /// It keeps imported memory, which the object may exchange for other.
    access: CpuAccess,
}

impl Object<Memory> {
    pub fn map_count(&self) -> usize {
        lock(&self.mappings).len()
    }

    /// Where the application is to see a block, if not in the storage.
    fn copy_for_mapping(&self, stored: Block, in_lent: Block) -> Result<Option<Place>> {
        if let Some(lent) = self.lent {
            // SAFETY: the application lends the memory for as long as the object lives.
            return Ok((lent != self.start()).then(|| unsafe { Place::on_host(lent, in_lent) }));
        }
        if self.tiling() == Tiling::Linear {
            return Ok(None);
        }
        let packed = Block::new([0; 3], stored.extent(), [0; 2])?;
        let (start, pages) = new_pages(packed.end()).ok_or(Error::MapFailure)?;
        // SAFETY: the place keeps the pages.
        Ok(Some(unsafe { Place::on_host(start, packed) }.keeping(Arc::new(pages))))
    }

    /// Maps a block of the storage, if `enqueue` accepts the work that it needs. `in_lent` is where
    /// lent memory would have the same bytes. Gives the address, and the row and slice pitches.
    pub fn map(
        self: &Ref<Memory>,
        [stored, in_lent]: [Block; 2],
        intent: Intent,
        enqueue: impl FnOnce(Work) -> Result<()>,
    ) -> Result<(HostPointer, [usize; 2])> {
        let storage = Place::in_object(self, stored)?;
        // What the application stores through other maps is newer than the storage.
        let pending = self.lent.map(|_| self.storage.write_maps.bytes_from(self.offset));
        let reserve = || self.storage.write_maps.reserve(stored.moved(self.offset));
        let reservation = intent.writes.then(reserve).transpose()?;
        let (copy, access) =
            (self.copy_for_mapping(stored, in_lent)?, self.cpu_access(intent.writes));
        let (pointer, pitches) = copy.as_ref().unwrap_or(&storage).start_and_pitches();
        enqueue(match (copy.clone().filter(|_| !intent.discards), pending) {
            (Some(copy), Some(pending)) => storage.update(copy, pending),
            (Some(copy), None) => storage.copy_to(copy),
            (None, _) if copy.is_none() => access.clone().begin(),
            (None, _) => Work::Nothing,
        })?;
        lock(&self.mappings).push(Mapping { pointer, stored, copy, reservation, access });
        Ok((pointer, pitches))
    }

    /// Removes a mapping that gave `pointer`, if `enqueue` accepts the work that it needs.
    ///
    /// Several may have, and the application cannot say which it means. So the one for writing
    /// goes last, and each unmap saves what has been stored through it.
    pub fn unmap(
        self: &Ref<Memory>,
        pointer: HostPointer,
        enqueue: impl FnOnce(Work) -> Result<()>,
    ) -> Result<()> {
        let (mapping, written, was_written) = {
            let mut mappings = lock(&self.mappings);
            let find = |writes| {
                mappings.iter().rposition(|mapping| {
                    mapping.pointer == pointer && mapping.reservation.is_some() == writes
                })
            };
            let (reading, writing) = (find(false), find(true));
            let written = writing.map(|index| &mappings[index]);
            let written = written.and_then(|it| Some((it.copy.clone()?, it.stored)));
            let index = reading.or(writing).ok_or(Error::InvalidValue)?;
            (mappings.remove(index), written, writing.is_some())
        };
        let work = match (written, mapping.copy.clone()) {
            (Some((copy, stored)), _) => copy.copy_to(Place::in_object(self, stored)?),
            // Earlier commands may still read the mapped pages.
            (None, Some(copy)) if self.lent.is_none() => Work::on_host(move || drop(copy)),
            (None, Some(_)) => Work::Nothing,
            (None, None) if was_written => mapping.access.clone().writing().end(),
            (None, None) => mapping.access.clone().end(),
        };
        enqueue(work).inspect_err(|_| lock(&self.mappings).push(mapping))
    }
}
