//! The host's side of the buffer in which kernels enqueue others.

use std::sync::Arc;

use cruller_gen::gem::{Buffer, Gpu, Span, Zone};
use cruller_gen::program::children::*;
use opencl_sys::cl_int;

use crate::error::{Error, Result};

/// The host uses it only while no kernel does. One family has it at a time.
pub struct Nursery(pub Span);

/// A command that a kernel has enqueued.
pub struct Child {
    pub record: Record,
    pub waits: Vec<u64>,
    pub local_sizes: Vec<u64>,
    /// A copy that later records will not overwrite.
    pub block: Span,
}

fn allocate(gpu: &Arc<Gpu>, bytes: usize) -> Result<Span> {
    Buffer::allocate(gpu, bytes as u64, Zone::Any).map_err(|_| Error::OutOfResources)
}

impl Nursery {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        allocate(gpu, RECORDS_OFFSET + RECORD_BYTES as usize).map(Self)
    }

    /// `T` must be made of integers.
    fn read<T: Copy>(&self, offset: usize) -> T {
        let place = self.0.part(offset as u64, size_of::<T>() as u64);
        // SAFETY: the place is mapped, no kernel is using it, and any bytes make a `T`.
        unsafe { place.pointer().cast::<T>().read_unaligned() }
    }

    fn write<T: Copy>(&self, offset: usize, values: &[T]) {
        // SAFETY: see the type's documentation.
        unsafe { self.0.write(offset as u64, values) }
    }

    pub fn reset(&self, default_queue: u64, limits: &[Limits]) {
        self.write(0, &[Header { used: 0, next_event: 0, default_queue }]);
        self.write(EVENTS_OFFSET, &vec![0_u8; LIMITS_OFFSET - EVENTS_OFFSET]);
        self.write(LIMITS_OFFSET, limits);
    }

    fn place(event: u64) -> usize {
        EVENTS_OFFSET + event.wrapping_sub(1) as usize % EVENTS * size_of::<Event>()
    }

    pub fn event(&self, event: u64) -> Event {
        self.read(Self::place(event))
    }

    pub fn release(&self, event: u64) {
        let old = self.event(event);
        self.write(
            Self::place(event),
            &[Event { references: old.references.saturating_sub(1), ..old }],
        );
    }

    /// Ends an event for its command, which lets go of it.
    pub fn end(&self, event: u64, status: cl_int, times: [u64; 2]) {
        self.write(Self::place(event), &[Event { status, times, ..self.event(event) }]);
        self.release(event);
    }

    /// Takes what the last kernel enqueued. It may have strayed, so nothing is trusted.
    pub fn collect(&self, gpu: &Arc<Gpu>) -> Result<Vec<Child>> {
        let header: Header = self.read(0);
        self.write(0, &[Header { used: 0, ..header }]);
        let used = header.used.min(RECORD_BYTES) as usize;
        if used == 0 {
            return Ok(Vec::new());
        }
        let copy = allocate(gpu, used)?;
        // SAFETY: both are mapped and hold that much, and no kernel is using either.
        unsafe { copy.pointer().copy_from(self.0.pointer().add(RECORDS_OFFSET), used) };

        let (mut children, mut start) = (Vec::new(), 0);
        while start + size_of::<Record>() <= used {
            let record: Record = self.read(RECORDS_OFFSET + start);
            if record.bytes == 0 {
                break;
            }
            let lists = start + size_of::<Record>();
            let sizes = lists + 8 * record.waits as usize;
            let block = sizes + 8 * record.local_arguments as usize;
            start += record.bytes as usize;
            if block > start || start > used {
                return Err(Error::OutOfResources);
            }
            let list =
                |from, to| (from..to).step_by(8).map(|at| self.read(RECORDS_OFFSET + at)).collect();
            children.push(Child {
                record,
                waits: list(lists, sizes),
                local_sizes: list(sizes, block),
                block: copy.part(block as u64, (start - block) as u64),
            });
        }
        Ok(children)
    }
}
