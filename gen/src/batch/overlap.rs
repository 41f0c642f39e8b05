//! Which launches may run side by side, with no flush between them.

use super::launch::Launch;

/// With more buffers than this, a search costs the host more than a flush costs the GPU.
const MOST_BUFFERS: usize = 64;

/// What the launches since the last flush and invalidation use.
#[derive(Default)]
pub struct Overlap {
    /// Each buffer's [`pages_id`](crate::gem::Buffer::pages_id), and whether it may be written.
    buffers: Vec<(u32, bool)>,
    /// One of them follows pointers, so any memory may be in use.
    is_unbounded: bool,
}

impl Overlap {
    pub fn clear(&mut self) {
        self.buffers.clear();
        self.is_unbounded = false;
    }

    /// Adds a launch, and says whether it must wait for the earlier ones. They are then forgotten.
    pub fn add(&mut self, launch: &Launch) -> bool {
        let is_unbounded = launch.kernel().is_stateless;
        let earlier = self.buffers.len();
        let mut must_wait =
            earlier > MOST_BUFFERS || earlier > 0 && (self.is_unbounded || is_unbounded);
        launch.each_span(|span, writes| {
            let ours = span.buffer().pages_id();
            let conflicts = |&(theirs, is_written)| theirs == ours && (writes || is_written);
            must_wait = must_wait || self.buffers[..earlier].iter().any(conflicts);
            self.buffers.push((ours, writes));
        });
        if must_wait {
            self.buffers.drain(..earlier);
        }
        self.is_unbounded = is_unbounded;
        must_wait
    }
}
