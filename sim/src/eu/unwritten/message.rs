//! Which of a message's registers must have been written, and which it writes.

use std::ops::Range;

use cruller_gen::isa::GRF_BYTES;
use cruller_gen::isa::message::{
    Access, Message, STATELESS, STATELESS_NON_COHERENT, SamplerMode, Space,
};

use super::Unwritten;
use crate::eu::Error;
use crate::eu::general::channels;

/// A message with an element for each lane: rows of addresses, then of data.
struct Layout {
    lanes: usize,
    address_bytes: usize,
    data_bytes: usize,
    /// The rows of data that must be whole. If none, a store needs only its first byte: a program
    /// may store a structure's padding, or a three-element vector's fourth.
    operands: usize,
    stores: bool,
}

impl Layout {
    fn of(message: Message) -> Option<Self> {
        let layout = |space, lanes: u8, data_bytes: u8, access| Self {
            lanes: lanes.into(),
            address_bytes: if let Space::A64(_) = space { 8 } else { 4 },
            data_bytes: data_bytes.max(4).into(),
            operands: 0,
            stores: access == Access::Write,
        };
        Some(match message {
            Message::Untyped { access, space, lanes, .. } => layout(space, lanes, 4, access),
            Message::Atomic { op, space, lanes, wide, .. } => Self {
                operands: op.operand_count().into(),
                ..layout(space, lanes, if wide { 8 } else { 4 }, Access::Read)
            },
            Message::ByteScattered { access, space, lanes, bytes } => {
                layout(space, lanes, bytes, access)
            }
            Message::DwordScattered { access, surface, lanes, .. } => {
                layout(Space::Surface(surface), lanes, 4, access)
            }
            Message::A64Scattered { access, index, lanes, element_bytes, .. } => {
                layout(Space::A64(index), lanes, element_bytes, access)
            }
            _ => return None,
        })
    }
}

/// For a message with rows of coordinates.
fn image_lanes(message: Message) -> Option<usize> {
    match message {
        Message::Typed { .. }
        | Message::TypedAtomic { .. }
        | Message::Sample { mode: SamplerMode::Simd8, .. } => Some(8),
        Message::Sample { mode: SamplerMode::Simd16, .. } => Some(16),
        _ => None,
    }
}

/// The dwords of a header that mask lanes, offset them, or find a sampler or scratch space.
fn header_dwords(message: Message) -> &'static [usize] {
    match message {
        Message::Untyped { space: Space::Surface(STATELESS | STATELESS_NON_COHERENT), .. } => &[5],
        Message::Untyped { .. } | Message::Typed { .. } | Message::TypedAtomic { .. } => &[7],
        Message::ByteScattered { .. } | Message::DwordScattered { .. } => &[2],
        Message::Sample { op, .. } if op.uses_sampler() => &[2, 3],
        Message::Sample { .. } => &[2],
        Message::Scratch { .. } => &[3, 5],
        _ => &[],
    }
}

impl Unwritten {
    /// The record of the `count` whole registers at a byte offset.
    #[inline(always)]
    pub(in crate::eu) fn of_registers(&mut self, offset: u16, count: usize) -> &mut [u32] {
        &mut self.bytes[usize::from(offset) / GRF_BYTES..][..count]
    }

    /// Checks the payloads, given as offsets into the general registers.
    #[inline(always)]
    pub(in crate::eu) fn check_message(
        &self,
        message: Message,
        has_header: bool,
        [first, second]: [Range<usize>; 2],
        mask: u32,
        no_mask: bool,
    ) -> Result<(), Error> {
        let is_written = |range: &Range<usize>| {
            self.bytes[range.start / GRF_BYTES..range.end / GRF_BYTES].iter().all(|&any| any == 0)
        };
        if is_written(&first) && is_written(&second) {
            return Ok(());
        }
        self.check_lanes(message, has_header, [first, second], mask, no_mask)
    }

    #[inline(never)]
    fn check_lanes(
        &self,
        message: Message,
        has_header: bool,
        [first, second]: [Range<usize>; 2],
        mask: u32,
        no_mask: bool,
    ) -> Result<(), Error> {
        // A payload that is too short is the shared function's to report.
        let require = |position: usize, size, decides| {
            let offset = first.clone().chain(second.clone()).nth(position);
            offset.map_or(Ok(()), |offset| self.require(offset, size, decides))
        };
        let body = if has_header { GRF_BYTES } else { 0 };
        if has_header {
            header_dwords(message)
                .iter()
                .try_for_each(|dword| require(4 * dword, 4, "a header"))?;
        }
        let Some(Layout { lanes, address_bytes, data_bytes, operands, stores }) =
            Layout::of(message)
        else {
            return match message {
                // The data of a block may be spilled registers, in any state.
                Message::Block { space: Space::A64(_), .. } => require(0, 8, "an address"),
                Message::Block { .. } => require(8, 4, "an address"),
                // Which of the other coordinates and channels count depends on the surface.
                _ => channels(mask)
                    .take_while(|&lane| lane < image_lanes(message).unwrap_or(0))
                    .try_for_each(|lane| require(body + 4 * lane, 4, "a coordinate")),
            };
        };
        let data = body + lanes * address_bytes;
        for lane in channels(mask).take_while(|&lane| lane < lanes) {
            require(body + lane * address_bytes, address_bytes, "an address")?;
            // The lanes of an unmasked store may be the parts of one value.
            if stores && (lane == 0 || !no_mask) {
                require(data + lane * data_bytes, 1, "what is stored")?;
            }
            for row in 0..operands {
                require(data + (row * lanes + lane) * data_bytes, data_bytes, "an atomic operand")?;
            }
        }
        Ok(())
    }

    /// Marks what a response fills.
    #[inline]
    pub(in crate::eu) fn receive(&mut self, message: Message, response: Range<usize>, mask: u32) {
        let registers = &mut self.bytes[response.start / GRF_BYTES..response.end / GRF_BYTES];
        if registers.iter().all(|&any| any == 0) {
            return;
        }
        let (lanes, data_bytes) = match (Layout::of(message), image_lanes(message)) {
            (Some(layout), _) => (layout.lanes, layout.data_bytes),
            (_, Some(lanes)) if !matches!(message, Message::Sample { half: true, .. }) => {
                (lanes, 4)
            }
            _ => return registers.fill(0),
        };
        let per_register = GRF_BYTES / data_bytes;
        for (index, bytes) in registers.iter_mut().enumerate() {
            let enabled = mask >> (index * per_register % lanes) & ((1 << per_register) - 1);
            for lane in channels(enabled) {
                *bytes &= !(((1 << data_bytes) - 1) << (lane * data_bytes));
            }
        }
    }
}
