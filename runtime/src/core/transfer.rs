//! Copies and fills. The CPU does them, since it shares the GPU's memory.

use std::ops::Range;

use super::memory::{HostPointer, Memory};
use super::scheduler::Work;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// A box of bytes, as offsets. Its rows are in rising order and do not overlap.
#[derive(Clone, Copy)]
pub struct Block {
    start: usize,
    end: usize,
    /// Bytes in a row, rows in a slice, and slices.
    extent: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

impl Block {
    /// Unlike a rectangle, it may be empty.
    pub fn linear(start: usize, size: usize) -> Result<Self> {
        let end = start.checked_add(size).ok_or(Error::InvalidValue)?;
        Ok(Self { start, end, extent: [size, 1, 1], row_pitch: size, slice_pitch: size })
    }

    /// A pitch of 0 leaves no gaps.
    pub fn rectangle(
        origin: [usize; 3],
        extent: [usize; 3],
        row_pitch: usize,
        slice_pitch: usize,
    ) -> Result<Self> {
        let checked = || {
            let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch };
            let rows = row_pitch.checked_mul(extent[1])?;
            let slice_pitch = if slice_pitch == 0 { rows } else { slice_pitch };
            let is_valid = !extent.contains(&0)
                && row_pitch >= extent[0]
                && slice_pitch >= rows
                && slice_pitch.is_multiple_of(row_pitch);
            is_valid.then_some(())?;
            let offset = |[x, y, z]: [usize; 3]| {
                z.checked_mul(slice_pitch)?.checked_add(y.checked_mul(row_pitch)?)?.checked_add(x)
            };
            let start = offset(origin)?;
            let end = start.checked_add(offset([extent[0], extent[1] - 1, extent[2] - 1])?)?;
            Some(Self { start, end, extent, row_pitch, slice_pitch })
        };
        checked().ok_or(Error::InvalidValue)
    }

    pub fn shares_a_pitch_with(&self, other: &Self) -> bool {
        self.row_pitch == other.row_pitch || self.slice_pitch == other.slice_pitch
    }

    fn rows(self, base: usize) -> impl Iterator<Item = Range<usize>> {
        let [bytes, rows, slices] = self.extent;
        (0..slices).flat_map(move |slice| {
            (0..rows).map(move |row| {
                let start = base + self.start + slice * self.slice_pitch + row * self.row_pitch;
                start..start + bytes
            })
        })
    }
}

/// A block of memory that stays valid for as long as this does.
pub struct Place {
    base: HostPointer,
    block: Block,
    _owner: Option<Ref<Memory>>,
}

impl Place {
    pub fn in_buffer(buffer: &Ref<Memory>, block: Block) -> Result<Self> {
        require(block.end <= buffer.size, Error::InvalidValue)?;
        Ok(Self { base: buffer.start(), block, _owner: Some(buffer.clone()) })
    }

    /// # Safety
    /// The block must stay valid until the work that is made from this has been done.
    pub unsafe fn on_host(base: HostPointer, block: Block) -> Self {
        Self { base, block, _owner: None }
    }

    /// The address of each row.
    fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.block.rows(self.base.get().addr())
    }

    fn pointer_to(&self, row: &Range<usize>) -> *mut u8 {
        self.base.get().with_addr(row.start)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let mut theirs = other.rows().peekable();
        self.rows().any(|ours| {
            while theirs.next_if(|row| row.end <= ours.start).is_some() {}
            theirs.peek().is_some_and(|row| row.start < ours.end)
        })
    }

    pub fn copy_to(self, target: Self) -> Work {
        self.copy(target, false)
    }

    /// Copies only if there is a difference, so the target may be read-only until there is one.
    pub fn update(self, target: Self) -> Work {
        self.copy(target, true)
    }

    fn copy(self, target: Self, compares: bool) -> Work {
        assert_eq!(self.block.extent, target.block.extent);
        Work::Host(Box::new(move || {
            for (from, to) in self.rows().zip(target.rows()) {
                let (bytes, from, to) =
                    (from.len(), self.pointer_to(&from), target.pointer_to(&to));
                // SAFETY: both places are valid. They may be the same, if the host memory is lent.
                unsafe {
                    if !compares || libc::memcmp(from.cast(), to.cast(), bytes) != 0 {
                        to.copy_from(from, bytes);
                    }
                }
            }
        }))
    }

    /// The pattern's size must be a power of two.
    pub fn fill(self, pattern: &[u8]) -> Work {
        const CHUNK_BYTES: usize = 4096;
        let chunk =
            pattern.repeat(self.block.extent[0].clamp(1, CHUNK_BYTES).div_ceil(pattern.len()));
        Work::Host(Box::new(move || {
            for row in self.rows() {
                for start in row.clone().step_by(chunk.len()) {
                    let part = start..row.end.min(start + chunk.len());
                    // SAFETY: the place is valid, and the part is no longer than the chunk.
                    unsafe {
                        self.pointer_to(&part).copy_from_nonoverlapping(chunk.as_ptr(), part.len())
                    };
                }
            }
        }))
    }
}
