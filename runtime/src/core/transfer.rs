//! The copies and fills that the CPU does, since it shares the GPU's memory.

use std::ops::Range;
use std::sync::Arc;

use cruller_gen::image::{SWIZZLED_BYTES, Tiling, swizzled};

use super::block::Block;
use super::memory::{HostPointer, Memory};
use super::scheduler::Work;
use super::sharing::CpuAccess;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// Tiles are visited in patches of this many bytes and rows, which stay in the CPU's first cache.
const PATCH: [usize; 2] = [512, 8];
/// The usual run of bytes in a tile, which is worth copying without a call.
const COLUMN_BYTES: usize = 16;

/// A block of memory that stays valid for as long as this does.
#[derive(Clone)]
pub struct Place {
    base: HostPointer,
    /// Where the bytes would be without tiling.
    block: Block,
    tiling: Tiling,
    swizzle_bits: u32,
    access: CpuAccess,
    _owner: Option<Arc<dyn Send + Sync>>,
}

impl Place {
    /// A block of an image must have the image's pitches.
    pub fn in_object(object: &Ref<Memory>, block: Block) -> Result<Self> {
        require(block.end() <= object.size, Error::InvalidValue)?;
        let (base, tiling) = (object.start(), object.tiling());
        let (swizzle_bits, access) = (object.swizzle_bits(), object.cpu_access(false));
        Ok(Self { base, block, tiling, swizzle_bits, access, _owner: Some(object.clone()) })
    }

    /// # Safety
    /// The block must stay valid until the work that is made from this has been done.
    pub unsafe fn on_host(base: HostPointer, block: Block) -> Self {
        let (tiling, access) = (Tiling::Linear, CpuAccess::default());
        Self { base, block, tiling, swizzle_bits: 0, access, _owner: None }
    }

    pub fn keeping(self, owner: Arc<dyn Send + Sync>) -> Self {
        Self { _owner: Some(owner), ..self }
    }

    pub fn extent(&self) -> [usize; 3] {
        self.block.extent()
    }

    /// The same bytes as one slice, if it has several of one row each and is not tiled.
    pub fn with_layers_as_rows(self) -> Self {
        match self.tiling {
            Tiling::Linear => Self { block: self.block.with_layers_as_rows(), ..self },
            _ => self,
        }
    }

    pub(super) fn start_and_pitches(&self) -> (HostPointer, [usize; 2]) {
        (self.base.offset(self.block.start()), self.block.pitches())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|place| place.block.moved(place.base.get().addr()));
        ours.overlaps(theirs)
    }

    /// Gives, for each byte of a row, its address and how many bytes lie side by side from there.
    fn row(&self, row: usize, slice: usize) -> impl Fn(usize) -> (*mut u8, usize) {
        let (start, [pitch, _]) = (self.block.row_start(row, slice), self.block.pitches());
        let (base, tiling, swizzle_bits) = (self.base.get(), self.tiling, self.swizzle_bits);
        let (left, y) =
            if tiling == Tiling::Linear { (start, 0) } else { (start % pitch, start / pitch) };
        move |byte| {
            let x = (left + byte) as u64;
            let (mut offset, mut run) = (tiling.offset(pitch as u32, x, y as u64), tiling.run(x));
            if swizzle_bits != 0 {
                offset = swizzled(offset, swizzle_bits);
                run = run.min(SWIZZLED_BYTES - offset % SWIZZLED_BYTES);
            }
            (base.wrapping_add(offset as usize), run as usize)
        }
    }

    /// Visits every byte once, as parts of rows: the bytes, the row and the slice.
    fn each_part(&self, is_tiled: bool, mut visit: impl FnMut(Range<usize>, usize, usize)) {
        let [bytes, rows, slices] = self.extent();
        let [width, height] = if is_tiled { PATCH } else { [bytes.max(1), rows] };
        let pieces =
            |all: usize, each| (0..all).step_by(each).map(move |at| at..all.min(at + each));
        for slice in 0..slices {
            for band in pieces(rows, height) {
                for part in pieces(bytes, width) {
                    band.clone().for_each(|row| visit(part.clone(), row, slice));
                }
            }
        }
    }

    pub fn copy_to(self, target: Self) -> Work {
        let accesses = [self.access.clone(), target.access.clone().writing()];
        CpuAccess::work(accesses, move || self.copy_now(&target, None))
    }

    /// Copies only if there is a difference, so the target may be read-only until there is one.
    /// It leaves out the `spared` bytes, which are offsets in this place's object, in rising order.
    pub fn update(self, target: Self, spared: Vec<Range<usize>>) -> Work {
        Work::on_host(move || self.copy_now(&target, Some(&spared)))
    }

    /// With `spared`, it is an [`update`](Self::update).
    pub(super) fn copy_now(&self, target: &Self, spared: Option<&[Range<usize>]>) {
        let (compares, spared) = (spared.is_some(), spared.unwrap_or_default());
        assert_eq!(self.extent(), target.extent());
        let is_tiled = [self.tiling, target.tiling] != [Tiling::Linear; 2];
        self.each_part(is_tiled, |mut part, row, slice| {
            let (source, target) = (self.row(row, slice), target.row(row, slice));
            while !part.is_empty() {
                let ((from, readable), (to, writable)) = (source(part.start), target(part.start));
                let at = self.block.row_start(row, slice) + part.start;
                let wanted = match spared.get(spared.partition_point(|bytes| bytes.end <= at)) {
                    Some(bytes) if bytes.start <= at => {
                        part.start += bytes.end - at;
                        continue;
                    }
                    Some(bytes) => part.len().min(bytes.start - at),
                    None => part.len(),
                };
                let bytes = wanted.min(readable).min(writable);
                // SAFETY: both places are valid. They may be the same, if the host memory is lent.
                unsafe {
                    if !compares || libc::memcmp(from.cast(), to.cast(), bytes) != 0 {
                        move_bytes(from, to, bytes);
                    }
                }
                part.start += bytes;
            }
        });
    }

    /// The pattern's size must be a power of two, and in an image that of a texel.
    pub fn fill(self, pattern: &[u8]) -> Work {
        const CHUNK_BYTES: usize = 4096;
        let chunk = pattern.repeat(self.extent()[0].clamp(1, CHUNK_BYTES).div_ceil(pattern.len()));
        CpuAccess::work([self.access.clone().writing()], move || {
            self.each_part(self.tiling != Tiling::Linear, |mut part, row, slice| {
                let target = self.row(row, slice);
                while !part.is_empty() {
                    let (to, writable) = target(part.start);
                    let bytes = part.len().min(writable).min(chunk.len());
                    // SAFETY: the place is valid, and the chunk is long enough.
                    unsafe { move_bytes(chunk.as_ptr(), to, bytes) };
                    part.start += bytes;
                }
            })
        })
    }
}

/// # Safety
/// As for [`std::ptr::copy`].
unsafe fn move_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    type Column = [u8; COLUMN_BYTES];
    // SAFETY: the caller's contract; an array of bytes has no alignment.
    unsafe {
        match bytes {
            COLUMN_BYTES => to.cast::<Column>().write(from.cast::<Column>().read()),
            _ => to.copy_from(from, bytes),
        }
    }
}
