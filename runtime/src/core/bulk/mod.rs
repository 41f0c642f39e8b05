//! Large copies and fills, which the GPU does. It stays in step with the launches around them, and
//! leaves the application's thread free.

mod kernels;

use std::ops::Range;
use std::sync::Arc;

use cruller_gen::batch::{self, Argument, Executable, Launch};
use cruller_gen::gem::Span;
use cruller_gen::program::Program;

use super::kernel::{self, LocalMemory};
use super::memory::Held;
use super::queue::Queue;
use super::scheduler::Work;
use crate::device::CACHE_LINE_BYTES;
use crate::lock;
use kernels::{Bounds, GROUP_BYTES, GROUP_ITEMS, Mover, SIMD};

/// The CPU moves less than this in the few tens of microseconds that a batch takes to come back.
const LEAST_BYTES: usize = 256 << 10;

/// Memory, and an offset in it.
pub type Position = (Held, usize);

/// Gives nothing if the CPU should do it. The ranges must be valid, and must not overlap.
pub fn copy(queue: &Queue, from: Position, to: Position, size: usize) -> Option<Work> {
    let distance = (from.1 as u32).wrapping_sub(to.1 as u32);
    let transfer = Transfer::new(queue, vec![to.0, from.0], to.1, size)?;
    let dropped = distance % 4 * 8;
    let mover = if dropped == 0 { Mover::Copy } else { Mover::ShiftedCopy };
    let body = transfer.body(mover, [distance & !3, dropped, 32 - dropped])?;
    transfer.with_edges(body, Mover::CopyBytes, |offset| offset.wrapping_add(distance))
}

/// The same for a fill, whose offset and size must be multiples of the pattern's size.
pub fn fill(queue: &Queue, to: Position, size: usize, pattern: &[u8]) -> Option<Work> {
    let transfer = Transfer::new(queue, vec![to.0], to.1, size)?;
    let body =
        transfer.body(Mover::Fill, [0; 5].into_iter().chain(kernels::transposed(pattern)))?;
    let byte = |offset| pattern[offset as usize % pattern.len()].into();
    transfer.with_edges(body, Mover::FillBytes, byte)
}

struct Transfer<'a> {
    queue: &'a Queue,
    /// The target, then any source.
    held: Vec<Held>,
    spans: Vec<Span>,
    /// In the target.
    bytes: Range<u32>,
}

impl<'a> Transfer<'a> {
    fn new(queue: &'a Queue, held: Vec<Held>, start: usize, size: usize) -> Option<Self> {
        (size >= LEAST_BYTES).then_some(())?;
        let spans = Vec::from_iter(held.iter().map(|held| held.views(queue.engine).0));
        // An address space that other clients share may have no room for large buffers.
        let gpu = &queue.device().gpu;
        let bound: u64 = spans.iter().map(|span| span.buffer().bytes()).sum();
        (!gpu.moves_buffers() || bound <= gpu.address_space_bytes / 4).then_some(())?;
        let bytes = start.try_into().ok()?..(start + size).try_into().ok()?;
        Some(Self { queue, held, spans, bytes })
    }

    /// The whole dwords of the target.
    fn dwords(&self) -> Range<u32> {
        self.bytes.start.next_multiple_of(4)..self.bytes.end & !3
    }

    /// Moves those. All groups but the first and the last write whole cache lines.
    fn body(&self, mover: Mover, values: impl IntoIterator<Item = u32>) -> Option<Launch> {
        let Range { start, end } = self.dwords();
        let origin = start - start % CACHE_LINE_BYTES as u32;
        let bounds: Bounds = [origin, start, end - GROUP_BYTES];
        let groups = (end - origin).div_ceil(GROUP_BYTES);
        self.launch(mover, bounds.into_iter().chain(values), groups, GROUP_ITEMS)
    }

    /// Adds a launch for the bytes at both ends, if some are in no whole dword.
    fn with_edges(self, body: Launch, mover: Mover, value: impl Fn(u32) -> u32) -> Option<Work> {
        let mut launches = vec![body];
        if self.dwords() != self.bytes {
            let (Range { start, end }, half) = (self.bytes.clone(), u32::from(SIMD) / 2);
            let offsets = (start..start + half).chain(end - half..end);
            let values = offsets.clone().chain(offsets.map(value));
            launches.push(self.launch(mover, values, 1, SIMD.into())?);
        }
        Some(Work::Launches(launches, self.held))
    }

    fn launch(
        &self,
        mover: Mover,
        values: impl Iterator<Item = u32>,
        groups: u32,
        group_items: u32,
    ) -> Option<Launch> {
        let buffers = self.spans.iter().map(|span| Argument::Buffer(Some(span.clone())));
        let values = Argument::Value(values.flat_map(u32::to_le_bytes).collect());
        let range = batch::Range {
            dimensions: 1,
            offset: [0; 3],
            global: [u64::from(groups) * u64::from(group_items), 1, 1],
            local: [group_items, 1, 1],
        };
        let (code, arguments) = (executable(self.queue, mover)?, buffers.chain([values]).collect());
        kernel::prepare(self.queue, &code, arguments, LocalMemory { bytes: 0 }, range).ok()
    }
}

/// They are loaded when a context first needs one.
fn executable(queue: &Queue, mover: Mover) -> Option<Arc<Executable>> {
    let mut loaded = lock(&queue.context.movers[queue.engine]);
    if loaded.is_empty() {
        let gpu = &queue.device().gpu;
        let chip = gpu.model.chip;
        let kernels = Mover::ALL.iter().map(|it| it.kernel(chip).ok()).collect::<Option<_>>()?;
        *loaded =
            Executable::load(gpu, &Program { chip, kernels, data: Default::default() }).ok()?;
    }
    Some(loaded[mover as usize].clone())
}

#[cfg(test)]
mod tests {
    use cruller_gen::chip::Model;

    use super::*;

    /// A failure would only show as a slower copy.
    #[test]
    fn every_kernel_assembles_for_every_part() {
        for model in Model::all() {
            Mover::ALL.iter().for_each(|mover| drop(mover.kernel(model.chip).unwrap()));
        }
    }
}
