//! Collecting what a kernel printed.

use crate::gem::Span;
use crate::program::printf::{CAPACITY, RECORDS_OFFSET};

/// A batch's `printf` buffer, and the constants of the program that writes to it.
pub struct Printout {
    pub(super) buffer: Span,
    pub(super) data: Option<Span>,
}

/// The host's copy of a [`Printout`].
pub struct Printed {
    pub records: Vec<u32>,
    /// Whether some call found the buffer full.
    pub is_incomplete: bool,
    pub data: Vec<u8>,
    pub data_address: u64,
}

impl Printout {
    /// Empties the buffer of a batch that has ended. Gives nothing if nothing was printed.
    pub fn collect(self) -> Option<Printed> {
        let used = Some(self.buffer.read_dword(0).min(CAPACITY)).filter(|&used| used > 0)?;
        let places = (RECORDS_OFFSET..).step_by(4).take(used as usize / 4);
        let records: Vec<_> = places.map(|place| self.buffer.read_dword(place.into())).collect();
        // SAFETY: only the batch has the buffer, and it has ended.
        unsafe { self.buffer.write(0, &vec![0_u8; (RECORDS_OFFSET + used) as usize]) };
        let copy = |data: &Span| {
            let mut bytes = vec![0; data.bytes() as usize];
            // SAFETY: both hold that much. A later kernel may be changing variables, but no string.
            unsafe { data.pointer().copy_to(bytes.as_mut_ptr(), bytes.len()) };
            bytes
        };
        Some(Printed {
            records,
            is_incomplete: used == CAPACITY,
            data: self.data.as_ref().map(copy).unwrap_or_default(),
            data_address: self.data.as_ref().map_or(0, Span::address),
        })
    }
}
