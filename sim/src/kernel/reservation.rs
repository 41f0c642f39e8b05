//! An object's implicit fences (`dma-resv.c`), which every open node that has the object shares.

use std::sync::Mutex;

use crate::gpu::Fence;

#[derive(Default)]
struct Fences {
    all: Fence,
    writes: Fence,
}

#[derive(Default)]
pub struct Reservation(Mutex<Fences>);

impl Reservation {
    /// What a read, or a write, must wait for (`dma_resv_usage_rw`).
    pub fn before(&self, writes: bool) -> Fence {
        let fences = self.0.lock().unwrap();
        if writes { &fences.all } else { &fences.writes }.clone()
    }

    pub fn add(&self, fence: &Fence, writes: bool) {
        let mut fences = self.0.lock().unwrap();
        fences.all.add(fence);
        if writes {
            fences.writes.add(fence);
        }
    }
}
