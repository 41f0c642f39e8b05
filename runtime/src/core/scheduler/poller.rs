//! Watching for the end of a short batch, which saves a sleep and an interrupt.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// About what it takes to wake a thread from a core's deeper idle states.
const PATIENCE: Duration = Duration::from_micros(50);
/// So a program whose batches are all long spends under a microsecond on each.
const LONGEST_REST: u32 = 63;

/// Each vain attempt doubles the number of waits that go by before the next. A success takes
/// only one off, so luck now and then does not bring back the waste.
#[derive(Default)]
pub struct Poller {
    rest: AtomicU32,
    rest_left: AtomicU32,
}

impl Poller {
    /// Returns when it is worth looking no longer, whatever the answer.
    pub fn watch(&self, mut has_ended: impl FnMut() -> bool) {
        let counted = |left: u32| left.checked_sub(1);
        // A batch that has already ended says nothing of whether watching pays.
        if has_ended() || self.rest_left.try_update(Relaxed, Relaxed, counted).is_ok() {
            return;
        }
        let start = Instant::now();
        while !has_ended() {
            if start.elapsed() > PATIENCE {
                let rest = (2 * self.rest.load(Relaxed) + 1).min(LONGEST_REST);
                self.rest.store(rest, Relaxed);
                return self.rest_left.store(rest, Relaxed);
            }
            std::hint::spin_loop();
        }
        self.rest.store(self.rest.load(Relaxed).saturating_sub(1), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_batches_are_seldom_watched_and_short_ones_always() {
        let poller = Poller::default();
        // Which of 200 batches get a second look, if they end at that one or never.
        let watched = |ends| {
            let is_watched = |_: &u32| {
                let mut looks = 0;
                poller.watch(|| {
                    looks += 1;
                    ends && looks == 2
                });
                looks > 1
            };
            Vec::from_iter((0..200).filter(is_watched))
        };
        assert_eq!(watched(false), [0, 2, 6, 14, 30, 62, 126, 190]);
        assert_eq!(watched(true), Vec::from_iter(54..200));
    }
}
