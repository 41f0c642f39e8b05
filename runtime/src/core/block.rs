//! Boxes of bytes within a memory object or the host's memory.

use std::ops::Range;

use crate::error::{Error, Result, require};

/// A box of bytes, as offsets. Its rows are in rising order and do not overlap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block {
    start: usize,
    end: usize,
    extent: [usize; 3],
    pitches: [usize; 2],
}

impl Block {
    /// Unlike any other, it may be empty.
    pub fn linear(start: usize, size: usize) -> Result<Self> {
        let end = start.checked_add(size).ok_or(Error::InvalidValue)?;
        Ok(Self { start, end, extent: [size, 1, 1], pitches: [size; 2] })
    }

    /// A pitch of 0 leaves no gaps.
    pub fn new(origin: [usize; 3], extent: [usize; 3], [row, slice]: [usize; 2]) -> Result<Self> {
        let checked = || {
            let row = if row == 0 { extent[0] } else { row };
            let rows = row.checked_mul(extent[1])?;
            let slice = if slice == 0 { rows } else { slice };
            (!extent.contains(&0) && row >= extent[0] && slice >= rows).then_some(())?;
            let offset = |[x, y, z]: [usize; 3]| {
                z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?.checked_add(x)
            };
            let start = offset(origin)?;
            let end = start.checked_add(offset([extent[0], extent[1] - 1, extent[2] - 1])?)?;
            Some(Self { start, end, extent, pitches: [row, slice] })
        };
        checked().ok_or(Error::InvalidValue)
    }

    /// One whose slices are a whole number of rows apart.
    pub fn rectangle(origin: [usize; 3], extent: [usize; 3], pitches: [usize; 2]) -> Result<Self> {
        let block = Self::new(origin, extent, pitches)?;
        let [row, slice] = block.pitches;
        require(slice.is_multiple_of(row), Error::InvalidValue).map(|()| block)
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.end
    }

    /// Whether its offsets from `address` stay in the lower half, where a process has its memory.
    pub fn can_start_at(&self, address: usize) -> bool {
        address.checked_add(self.end).is_some_and(|end| isize::try_from(end).is_ok())
    }

    /// Bytes in a row, rows in a slice, and slices.
    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    /// Of rows, and of slices.
    pub fn pitches(&self) -> [usize; 2] {
        self.pitches
    }

    pub fn shares_a_pitch_with(&self, other: &Self) -> bool {
        self.pitches.iter().zip(other.pitches).any(|(&ours, theirs)| ours == theirs)
    }

    /// The same block, as offsets from this much earlier.
    pub(super) fn moved(self, bytes: usize) -> Self {
        Self { start: self.start + bytes, end: self.end + bytes, ..self }
    }

    pub(super) fn with_layers_as_rows(self) -> Self {
        let ([bytes, 1, layers], [_, pitch]) = (self.extent, self.pitches) else { return self };
        Self { extent: [bytes, layers, 1], pitches: [pitch, pitch * layers], ..self }
    }

    pub(super) fn row_start(&self, row: usize, slice: usize) -> usize {
        self.start + row * self.pitches[0] + slice * self.pitches[1]
    }

    pub(super) fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let [bytes, rows, slices] = self.extent;
        let starts =
            (0..slices).flat_map(move |slice| (0..rows).map(move |row| self.row_start(row, slice)));
        starts.map(move |start| start..start + bytes)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        let mut theirs = other.rows().peekable();
        self.start.max(other.start) < self.end.min(other.end)
            && self.rows().any(|ours| {
                while theirs.next_if(|row| row.end <= ours.start).is_some() {}
                theirs.peek().is_some_and(|row| row.start < ours.end)
            })
    }
}
