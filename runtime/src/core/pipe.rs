//! Pipes, which kernels alone reach. `libocl/cl/pipe.cl` works them.

use std::sync::Arc;

use super::memory::{Memory, Request};
use super::storage::Storage;
use crate::error::{Error, Result, require};
use crate::object::{Object, Ref};

const SLOTS_OFFSET: usize = 128;

#[derive(Clone, Copy)]
pub struct Pipe {
    pub packet_bytes: u32,
    pub capacity: u32,
}

impl Pipe {
    pub fn create(self, request: Request) -> Result<Ref<Memory>> {
        // Packets are numbered modulo 2^32, which the number of slots must divide.
        let slots = (self.capacity as usize).next_power_of_two();
        let size = SLOTS_OFFSET + slots * self.packet_bytes as usize;
        let is_possible = request.context.can_allocate(size);
        require(is_possible, Error::MemObjectAllocationFailure)?;
        let storage = Storage::allocate(&request.context.devices, size)?;
        let header = [self.capacity, slots as u32 - 1, 0, self.capacity];
        // SAFETY: the storage is new, starts on a page, and has room.
        unsafe { storage.start.get().cast::<[u32; 4]>().write(header) };
        Ok(Object::new(Memory { pipe: Some(self), ..Memory::of(request, Arc::new(storage), size) }))
    }
}
