//! Submitted batches, as things to wait for: the kernel's `dma_fence`.

use std::ffi::c_int;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::Engine;
use crate::rules::{Place, Ticket};

/// A fence's status once it has ended well. It is 0 before that, or else a negated error.
const SIGNALLED: c_int = 1;

pub struct Request {
    pub engine: Engine,
    pub place: Place,
    status: OnceLock<c_int>,
}

impl Request {
    pub(super) fn new(engine: Engine, place: Place) -> Self {
        Self { engine, place, status: OnceLock::new() }
    }

    pub fn ticket(&self) -> Ticket {
        self.place.ticket
    }

    pub(super) fn end(&self, errno: Option<c_int>) {
        self.status.get_or_init(|| errno.map_or(SIGNALLED, |errno| -errno));
    }
}

/// It signals when all of some batches have ended. The default has none.
#[derive(Clone, Default)]
pub struct Fence(SmallVec<[Arc<Request>; 1]>);

impl From<Arc<Request>> for Fence {
    fn from(request: Arc<Request>) -> Self {
        Self([request].into())
    }
}

impl Fence {
    pub fn requests(&self) -> impl ExactSizeIterator<Item = &Arc<Request>> {
        self.0.iter()
    }

    /// Keeps only the later of two batches in one queue.
    pub fn add(&mut self, other: &Self) {
        for new in other.requests() {
            match self.0.iter_mut().find(|old| old.engine == new.engine) {
                Some(old) if old.ticket() < new.ticket() => *old = new.clone(),
                Some(_) => {}
                None => self.0.push(new.clone()),
            }
        }
    }

    /// The part that is in one engine's queue.
    pub fn on(&self, engine: &Engine) -> Self {
        Self(self.requests().filter(|request| request.engine == *engine).cloned().collect())
    }

    /// Unlike a wait, this does not count as telling the CPU.
    pub fn status(&self) -> c_int {
        let worse = |status: c_int, next: &Arc<Request>| Some(status.min(*next.status.get()?));
        self.requests().try_fold(SIGNALLED, worse).unwrap_or(0)
    }

    /// Returns whether it signalled in time. A batch that hung ends once it has been reset.
    pub fn wait_for(&self, timeout: Duration) -> bool {
        let start = Instant::now();
        let left = || timeout.saturating_sub(start.elapsed());
        self.requests().all(|request| request.engine.wait(request, left()))
    }

    pub fn wait(&self) {
        self.wait_for(Duration::MAX);
    }

    pub fn is_signalled(&self) -> bool {
        self.wait_for(Duration::ZERO)
    }
}
