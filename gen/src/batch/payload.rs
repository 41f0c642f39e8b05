//! What each thread finds in its registers: the kernel's constants, then its lanes' local ids.

use super::launch::{Argument, Launch};
use super::range::Slice;
use crate::chip::{Chip, Generation, Model};
use crate::gem::Span;
use crate::program::{Constant, Half, Kernel, REGISTER_BYTES, Sampler, Surface};

const REGISTER_DWORDS: usize = REGISTER_BYTES as usize / 4;

/// How many registers of the CURBE a work-group's threads share, and how many each has to itself.
#[derive(Clone, Copy)]
pub struct Registers {
    pub shared: u32,
    pub own: u32,
}

impl Registers {
    pub fn of(chip: Chip, kernel: &Kernel) -> Self {
        let constants = kernel.constants.len().div_ceil(REGISTER_DWORDS) as u32;
        let local_ids = kernel.local_id_dimensions * (kernel.simd * 2).div_ceil(REGISTER_BYTES);
        let shared = if chip.facts().has_cross_thread_data { constants } else { 0 };
        Self { shared, own: constants - shared + local_ids }
    }

    /// Whether a thread can have that many (BXT PRM volume 2c, INTERFACE_DESCRIPTOR_DATA).
    pub fn fit_a_thread(self) -> bool {
        self.own <= 63 && self.shared + self.own <= 127
    }

    /// How many threads the CURBE can serve. It is smaller on Gen7 parts of one subslice (Beignet's
    /// `intel_gpgpu_get_curbe_size_gen7`).
    pub fn most_threads(self, model: &Model) -> u32 {
        let is_small =
            model.chip.generation() == Generation::Gen7 && model.topology.subslices() == 1;
        let room = if is_small { 992 } else { 2016 };
        (room - self.shared).checked_div(self.own).unwrap_or(u32::MAX)
    }
}

/// The most work-items that the CURBE can serve in a group, on every part of the chip.
pub fn most_group_items(chip: Chip, kernel: &Kernel) -> u64 {
    let (registers, parts) = (Registers::of(chip, kernel), Model::all());
    let threads = parts.filter(|part| part.chip == chip).map(|part| registers.most_threads(&part));
    u64::from(threads.min().unwrap_or(0)) * u64::from(kernel.simd)
}

/// The lanes of a group's last thread that have a work-item.
pub fn last_thread_mask(group_items: u32, simd: u32) -> u32 {
    u32::MAX >> (31 - (group_items - 1) % simd)
}

/// Writes CURBE data. It keeps the last group's local ids, which the next launch usually shares.
#[derive(Default)]
pub struct Payload {
    /// The group's size, the lanes of a thread, and how many dimensions it is given.
    shape: ([u32; 3], u32, u32),
    local_ids: Vec<u32>,
}

impl Payload {
    /// Appends to a heap that ends on a register.
    pub fn append(&mut self, chip: Chip, launch: &Launch, slice: &Slice, heap: &mut Vec<u32>) {
        let (kernel, start) = (launch.kernel(), heap.len());
        heap.extend(kernel.constants.iter().map(|&constant| value(launch, slice, constant)));
        pad(heap);
        let shape = (launch.range.local, kernel.simd, kernel.local_id_dimensions);
        if std::mem::replace(&mut self.shape, shape) != shape {
            self.local_ids.clear();
            append_local_ids(shape.0, shape.1, shape.2, &mut self.local_ids);
        }
        if chip.facts().has_cross_thread_data {
            return heap.extend_from_slice(&self.local_ids);
        }
        let (constants, threads) = (start..heap.len(), launch.group_threads() as usize);
        let each = self.local_ids.len() / threads;
        for thread in 0..threads {
            if thread > 0 {
                heap.extend_from_within(constants.clone());
            }
            heap.extend_from_slice(&self.local_ids[thread * each..][..each]);
        }
    }
}

fn pad(heap: &mut Vec<u32>) {
    heap.resize(heap.len().next_multiple_of(REGISTER_DWORDS), 0);
}

/// Work-items fill the lanes with X changing fastest. Spare lanes wrap round to ids that exist.
fn append_local_ids(size: [u32; 3], simd: u32, dimensions: u32, heap: &mut Vec<u32>) {
    let mut next = [0; 3];
    for _ in 0..size.iter().product::<u32>().div_ceil(simd) {
        let mut ids = [[0; 3]; 32];
        for id in &mut ids[..simd as usize] {
            *id = next;
            for axis in 0..3 {
                next[axis] += 1;
                if next[axis] < size[axis] {
                    break;
                }
                next[axis] = 0;
            }
        }
        let (pairs, _) = ids[..simd as usize].as_chunks();
        for axis in 0..dimensions as usize {
            heap.extend(pairs.iter().map(|[even, odd]| even[axis] | odd[axis] << 16));
            pad(heap);
        }
    }
}

fn value(launch: &Launch, slice: &Slice, constant: Constant) -> u32 {
    let (whole, range) = (&launch.whole, &launch.range);
    let pick = |values: [u64; 3], axis: u8, half| dword_of(values[usize::from(axis)], half);
    match constant {
        Constant::Value { argument, dword } => {
            let Argument::Value(bytes) = &launch.arguments[usize::from(argument)] else { return 0 };
            bytes.chunks(4).nth(dword.into()).map_or(0, little_endian)
        }
        Constant::Address(surface, half) => {
            let start = u64::from(launch.start(surface));
            dword_of(launch.span(surface).map_or(0, |span| span.address() + start), half)
        }
        Constant::Start(surface) => launch.start(surface),
        Constant::Bytes(surface) => launch.span(surface).map_or(0, Span::bytes) as u32,
        Constant::LocalOffset { argument } => match launch.arguments[usize::from(argument)] {
            Argument::Local { offset } => offset,
            _ => 0,
        },
        Constant::Image { argument, fact } => {
            launch.image(Surface::Argument(argument)).map_or(0, |image| image.fact(fact))
        }
        Constant::Sampling { argument } => launch.sampling(Sampler::Argument(argument)).0.into(),
        Constant::WorkDimensions => range.dimensions,
        Constant::LocalSize(axis) => range.local[usize::from(axis)],
        Constant::EnqueuedSize(axis) => whole.local[usize::from(axis)],
        Constant::GlobalSize(axis, half) => pick(whole.global, axis, half),
        Constant::GlobalOffset(axis, half) => pick(whole.offset, axis, half),
        Constant::GroupCount(axis, half) => pick(whole.groups(), axis, half),
        Constant::FirstGroup(axis, half) => {
            let axis = usize::from(axis);
            let before = (range.offset[axis] - whole.offset[axis]) / u64::from(whole.local[axis]);
            dword_of(before + slice.first[axis], half)
        }
        Constant::FirstGlobalId(axis, half) => {
            let axis = usize::from(axis);
            dword_of(range.offset[axis] + slice.first[axis] * u64::from(range.local[axis]), half)
        }
    }
}

/// Of up to four bytes.
pub fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn dword_of(value: u64, half: Half) -> u32 {
    match half {
        Half::Low => value as u32,
        Half::High => (value >> 32) as u32,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_thread_runs_only_the_items_that_are_left() {
        let masks = [(1, 8), (8, 8), (17, 16), (47, 16), (64, 32)];
        assert_eq!(
            masks.map(|(items, simd)| last_thread_mask(items, simd)),
            [1, 0xff, 1, 0x7fff, u32::MAX]
        );
    }

    #[test]
    fn local_ids_are_words_padded_to_a_register() {
        let mut heap = Vec::new();
        append_local_ids([3, 3, 1], 8, 2, &mut heap);
        let words: Vec<_> = heap.iter().flat_map(|dword| [dword & 0xffff, dword >> 16]).collect();
        let registers: Vec<_> = words.chunks(16).map(|register| &register[..8]).collect();
        assert_eq!(registers.len(), 4);
        assert_eq!(registers[..2], [[0, 1, 2, 0, 1, 2, 0, 1], [0, 0, 0, 1, 1, 1, 2, 2]]);
        assert_eq!([registers[2][0], registers[3][0]], [2, 2]);
    }
}
