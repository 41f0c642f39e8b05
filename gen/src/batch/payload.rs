//! What each thread finds in its registers: the kernel's constants, then its lanes' local ids.

use super::launch::{Argument, Launch};
use super::range::Slice;
use crate::program::{Constant, Half, Kernel, REGISTER_BYTES, Sampler, Surface};

const REGISTER_DWORDS: usize = REGISTER_BYTES as usize / 4;

pub fn cross_thread_registers(kernel: &Kernel) -> u32 {
    kernel.constants.len().div_ceil(REGISTER_DWORDS) as u32
}

pub fn per_thread_registers(kernel: &Kernel) -> u32 {
    kernel.local_id_dimensions * (kernel.simd * 2).div_ceil(REGISTER_BYTES)
}

/// The lanes of a group's last thread that have a work-item.
pub fn last_thread_mask(group_items: u32, simd: u32) -> u32 {
    u32::MAX >> (31 - (group_items - 1) % simd)
}

/// Appends the CURBE data to a heap that ends on a register.
pub fn append(launch: &Launch, slice: &Slice, heap: &mut Vec<u32>) {
    let kernel = launch.kernel();
    heap.extend(kernel.constants.iter().map(|&constant| value(launch, slice, constant)));
    pad(heap);
    append_local_ids(launch.range.local, kernel.simd, kernel.local_id_dimensions, heap);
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
            let bytes = bytes.chunks(4).nth(dword.into()).unwrap_or_default();
            bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
        }
        Constant::Address(surface, half) => {
            dword_of(launch.span(surface).map_or(0, |span| span.address()), half)
        }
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
