//! What a kernel's `printf` leaves in [`super::Surface::Printf`], for the host to format.
//!
//! The buffer starts as zeros. Its first dword counts the bytes taken by the records that follow. A
//! record is its length in dwords, then each argument from the format on: a [`Shape`], and one or
//! two dwords for each lane. A string is its address within [`super::Surface::Data`].
//!
//! A call that finds no room writes no record, and leaves the count at [`CAPACITY`] or more.

/// The answer to CL_DEVICE_PRINTF_BUFFER_SIZE.
pub const BUFFER_BYTES: u32 = 4 << 20;
/// Where the first record is.
pub const RECORDS_OFFSET: u32 = 4;
/// The records take fewer bytes than this.
pub const CAPACITY: u32 = BUFFER_BYTES - RECORDS_OFFSET;

/// The type of an argument as it was passed, whatever the format says. A pointer is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub is_float: bool,
    /// The size of one lane.
    pub bits: u8,
    pub lanes: u8,
}

impl Shape {
    pub fn pack(self) -> u32 {
        u32::from_le_bytes([self.lanes, self.bits, self.is_float.into(), 0])
    }

    pub fn unpack(dword: u32) -> Option<Self> {
        let [lanes @ 1..=u8::MAX, bits @ 1..=64, is_float @ 0..=1, 0] = dword.to_le_bytes() else {
            return None;
        };
        Some(Self { is_float: is_float == 1, bits, lanes })
    }

    pub fn lane_dwords(self) -> usize {
        self.bits.div_ceil(32).into()
    }
}
