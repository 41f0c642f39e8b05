//! Messages with an address for each lane. Layouts are from Mesa's `brw_eu.h` and
//! `brw_lower_logical_sends.cpp`.

use std::hint::black_box;

use cruller_gen::i915::plain_address;
use cruller_gen::isa::message::{
    Access, LOCAL_MEMORY, Message, STATELESS, STATELESS_NON_COHERENT, Space,
};

use super::port::Port;
use super::window::Window;
use super::{JUNK, Payload, SharedFunctions, dword, element, qword, set_bits};
use crate::error::{Error, Result};
use crate::eu::{Request, Row};

/// A message's lanes, and the memory that they address.
pub struct Lanes<'a, 'walker> {
    pub port: Port<'a, 'walker>,
    addresses: &'a [u8],
    pub data: &'a [u8],
    pub count: usize,
    mask: u32,
    a64: bool,
    /// From the header; it is added to each address.
    global_offset: u32,
}

/// Reads a dword for every lane, if they all name the same one or each names the next. Returns the
/// offset and the size of what it read.
#[inline(always)]
fn read_run<const LANES: usize>(
    window: &Window,
    offsets: &Row<LANES>,
    row: &mut Row<LANES>,
) -> Option<(u64, u64)> {
    // If the compiler could see through these, it would treat the first lane apart.
    let first = black_box(u32::from_le_bytes(offsets[0]));
    let steps = black_box(&[0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60]);
    let (mut off_spot, mut off_run) = (false, false);
    for (offset, &step) in offsets.iter().zip(steps) {
        let distance = u32::from_le_bytes(*offset).wrapping_sub(first);
        (off_spot, off_run) = (off_spot | (distance != 0), off_run | (distance != step));
    }
    if off_spot && off_run || !first.is_multiple_of(4) {
        return None;
    }
    let (offset, bytes) =
        (window.significant(first.into()), if off_spot { 4 * LANES as u64 } else { 4 });
    let host = window.locate_nearby(Access::Read, offset, bytes)?;
    // SAFETY: `locate_nearby` found as many bytes as each arm reads.
    unsafe {
        match off_spot {
            true => *row = host.cast::<Row<LANES>>().read(),
            false => *row = [host.cast::<u32>().read_unaligned(); LANES].map(u32::to_ne_bytes),
        }
    }
    Some((offset, bytes))
}

impl<'walker> SharedFunctions<'walker> {
    /// See [`Environment::read_row`](crate::eu::Environment::read_row).
    #[inline(always)]
    pub fn read_row<const LANES: usize>(
        &mut self,
        surface: u8,
        offsets: &Row<LANES>,
        row: &mut Row<LANES>,
    ) -> bool {
        // Strict mode has more rules for local memory, and after a barrier with no fence.
        let is_strict = self.log.recording;
        let is_plain = !is_strict || surface != LOCAL_MEMORY && !self.fences.has_doubts();
        let window = self.windows.ready(Space::Surface(surface));
        let Some(window) = window.filter(|_| is_plain) else {
            return false;
        };
        let Some((offset, bytes)) = read_run(window, offsets, row) else { return false };
        if is_strict {
            self.recorder.add_read(window.address(offset), bytes);
        }
        true
    }

    /// Serves the commonest messages, if nothing about them is amiss. Otherwise it does nothing.
    #[inline(always)]
    pub(super) fn serve_directly(&mut self, request: &Request, response: &mut [u8]) -> Option<()> {
        let Message::Untyped { access, space, lanes, channels } = request.message else {
            return None;
        };
        let window = self.windows.ready(space).filter(|_| request.is_regular)?;
        let (count, a64) = (usize::from(lanes), matches!(space, Space::A64(_)));
        let (addresses, data) = request.payload.split_at(count * if a64 { 8 } else { 4 });
        let (port, mask) = (Port::new(window, &mut self.log), request.mask & ((1 << count) - 1));
        Lanes { port, addresses, data, count, mask, a64, global_offset: 0 }
            .try_untyped(access, channels, response)
    }

    /// An untyped message's header can mask lanes; a scattered one's can offset them.
    #[inline]
    pub(super) fn lanes<'a>(
        &'a mut self,
        space: Space,
        lanes: u8,
        payload: Payload<'a>,
        untyped: bool,
    ) -> Result<Lanes<'a, 'walker>> {
        let (count, a64) = (usize::from(lanes), matches!(space, Space::A64(_)));
        let (mut mask, mut global_offset) = (payload.mask, 0);
        match (payload.header, space) {
            (None, _) => {}
            (Some(_), Space::A64(_)) => {
                return Err(Error::Fault("an A64 scattered message takes no header".into()));
            }
            (Some(_), Space::Surface(STATELESS | STATELESS_NON_COHERENT)) if untyped => {}
            (Some(header), _) if untyped => mask &= dword(header, 7),
            (Some(header), _) => global_offset = dword(header, 2),
        }
        let window = self.windows.get(space, payload.header, self.sender.thread_id)?;
        if untyped {
            window.require_raw()?;
        }
        let (addresses, data) = payload.body.split_at(count * if a64 { 8 } else { 4 });
        let (port, mask) = (Port::new(window, &mut self.log), mask & ((1 << count) - 1));
        Ok(Lanes { port, addresses, data, count, mask, a64, global_offset })
    }
}

impl<'a> Lanes<'a, '_> {
    /// Each enabled lane, lowest first, with its address.
    #[inline]
    pub fn enabled(&self) -> impl Iterator<Item = (usize, u64)> + use<'a> {
        let Self { addresses, mask, a64, global_offset, .. } = *self;
        set_bits(mask).map(move |lane| match a64 {
            true => (lane, plain_address(qword(addresses, lane))),
            false => (lane, dword(addresses, lane).wrapping_add(global_offset).into()),
        })
    }

    /// Moves the element that is `slot` elements into the data or the response.
    #[inline]
    fn transfer<const BYTES: usize>(
        &mut self,
        lane: usize,
        access: Access,
        offset: u64,
        slot: usize,
        response: &mut [u8],
    ) -> Result<()> {
        self.port.lane = Some(lane);
        match access {
            Access::Read => response.as_chunks_mut::<BYTES>().0[slot] = self.port.read(offset)?,
            Access::Write => self.port.write::<BYTES>(offset, element(self.data, slot))?,
        }
        Ok(())
    }

    /// Moves `rows` consecutive dwords for each lane with one check of bounds, if all the lanes are
    /// aligned and within the object of the last access. Otherwise it does nothing.
    #[inline(always)]
    fn untyped_at_once<const LANES: usize>(
        &mut self,
        access: Access,
        rows: usize,
        response: &mut [u8],
    ) -> Option<()> {
        let Port { window, log, .. } = &mut self.port;
        let (mask, first) = (self.mask, self.mask.trailing_zeros() as usize);
        let (mut offsets, mut origin) = ([0; LANES], 0);
        if self.a64 {
            let pairs = self.addresses.as_chunks::<8>().0.first_chunk::<LANES>()?;
            let high = u64::from_le_bytes(*pairs.get(first)?) >> 32;
            let mut elsewhere = 0;
            for (lane, offset) in offsets.iter_mut().enumerate() {
                let address = u64::from_le_bytes(pairs[lane]);
                elsewhere |= u32::from(address >> 32 != high) << lane;
                *offset = address as u32;
            }
            origin = (elsewhere & mask == 0).then_some(plain_address(high << 32))?;
        } else {
            let dwords = self.addresses.as_chunks::<4>().0.first_chunk::<LANES>()?;
            let significant = window.significant(u32::MAX.into()) as u32;
            for (offset, dword) in offsets.iter_mut().zip(dwords) {
                *offset = u32::from_le_bytes(*dword) & significant;
            }
        }
        let is_full = mask == (1 << LANES) - 1;
        if !is_full {
            let enabled = *offsets.get(first)?;
            set_bits(!mask & ((1 << LANES) - 1)).for_each(|lane| offsets[lane] = enabled);
        }
        let (low, high, bits) = offsets.iter().fold((u32::MAX, 0, 0), |(low, high, bits), &it| {
            (low.min(it), high.max(it), bits | it)
        });
        let bytes = 4 * rows as u64;
        let host = window
            .locate_nearby(access, origin + u64::from(low), u64::from(high - low) + bytes)
            .filter(|_| bits % 4 == 0)?;
        let dwords =
            |lane: usize| host.wrapping_add((offsets[lane] - low) as usize).cast::<[u8; 4]>();
        if access == Access::Read {
            let data = &mut response.as_chunks_mut::<4>().0.as_chunks_mut::<LANES>().0[..rows];
            for (channel, row) in data.iter_mut().enumerate() {
                // SAFETY: `rows` dwords of every lane are in the range that `locate_nearby` found.
                let read = |lane| unsafe { dwords(lane).add(channel).read() };
                match is_full {
                    true => *row = std::array::from_fn(read),
                    false => set_bits(mask).for_each(|lane| row[lane] = read(lane)),
                }
            }
        } else {
            let data = &self.data.as_chunks::<4>().0.as_chunks::<LANES>().0[..rows];
            for lane in set_bits(mask) {
                for (channel, row) in data.iter().enumerate() {
                    // SAFETY: as above, and the range is writable.
                    unsafe { dwords(lane).add(channel).write(row[lane]) };
                }
            }
        }
        if log.recording {
            for lane in set_bits(mask) {
                log.touch(access, window.address(origin + u64::from(offsets[lane])), bytes);
            }
        }
        Some(())
    }

    #[inline(always)]
    fn read_run<const LANES: usize>(&mut self, response: &mut [u8]) -> Option<()> {
        let Port { window, log, .. } = &mut self.port;
        let offsets = self.addresses.as_chunks().0.first_chunk()?;
        let row = response.as_chunks_mut().0.first_chunk_mut()?;
        let (offset, bytes) = read_run::<LANES>(window, offsets, row)?;
        if log.recording {
            log.touch(Access::Read, window.address(offset), bytes);
        }
        Some(())
    }

    #[inline(always)]
    fn try_untyped(&mut self, access: Access, channels: u8, response: &mut [u8]) -> Option<()> {
        let run = match (access, channels, self.a64, self.count, self.mask) {
            (Access::Read, 1, false, 8, 0xff) => self.read_run::<8>(response),
            (Access::Read, 1, false, 16, 0xffff) => self.read_run::<16>(response),
            _ => None,
        };
        let rows = channels.trailing_ones() as usize;
        match self.count {
            _ if run.is_some() => run,
            _ if channels >> rows != 0 => None,
            8 => self.untyped_at_once::<8>(access, rows, response),
            _ => self.untyped_at_once::<16>(access, rows, response),
        }
    }

    pub fn untyped(mut self, access: Access, channels: u8, response: &mut [u8]) -> Result<()> {
        let done = self.try_untyped(access, channels, response);
        done.map_or_else(|| self.untyped_by_lane(access, channels, response), Ok)
    }

    fn untyped_by_lane(mut self, access: Access, channels: u8, response: &mut [u8]) -> Result<()> {
        // Mesa and Intel's compiler write only the first one to four channels.
        let has_no_gap = access == Access::Read || (channels + 1).is_power_of_two();
        self.port.window.dispatch.config.rule(has_no_gap, || {
            format!("an untyped write's channels, {channels:#06b}, have a gap")
        })?;
        for (lane, address) in self.enabled() {
            let offset = self.port.window.align(address, 4)?;
            for (row, channel) in set_bits(channels.into()).enumerate() {
                let slot = row * self.count + lane;
                self.transfer::<4>(lane, access, offset + 4 * channel as u64, slot, response)?;
            }
        }
        Ok(())
    }

    pub fn dwords(mut self, access: Access, response: &mut [u8]) -> Result<()> {
        self.enabled().try_for_each(|(lane, index)| {
            self.transfer::<4>(lane, access, 4 * index, lane, response)
        })
    }

    /// `count` elements for each lane: the first of every lane, then the second, and so on.
    pub fn elements(
        mut self,
        access: Access,
        bytes: u8,
        count: u8,
        response: &mut [u8],
    ) -> Result<()> {
        let dwords = usize::from(bytes / 4);
        for (lane, address) in self.enabled() {
            let address = self.port.window.align(address, bytes.into())?;
            for index in 0..usize::from(count) * dwords {
                let slot = (index / dwords * self.count + lane) * dwords + index % dwords;
                self.transfer::<4>(lane, access, address + 4 * index as u64, slot, response)?;
            }
        }
        Ok(())
    }

    pub fn bytes(mut self, access: Access, bytes: u8, response: &mut [u8]) -> Result<()> {
        let filler = if self.port.window.dispatch.config.strict { JUNK } else { 0 };
        for (lane, address) in self.enabled() {
            if access == Access::Read && bytes < 4 {
                response.as_chunks_mut::<4>().0[lane] = [filler; 4];
            }
            match bytes {
                // Each dword is checked by itself. Beignet reads a last `uchar3` as four bytes.
                2 | 4 if self.port.window.is_cut(address, bytes) => {
                    for byte in 0..usize::from(bytes) {
                        let address = address + byte as u64;
                        self.transfer::<1>(lane, access, address, lane * 4 + byte, response)?;
                    }
                }
                1 => self.transfer::<1>(lane, access, address, lane * 4, response)?,
                2 => self.transfer::<2>(lane, access, address, lane * 2, response)?,
                4 => self.transfer::<4>(lane, access, address, lane, response)?,
                _ => self.transfer::<8>(lane, access, address, lane, response)?,
            }
        }
        Ok(())
    }
}
