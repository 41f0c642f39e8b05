//! How long each stage of a build takes.

use std::mem;
use std::time::{Duration, Instant};

/// The first stage starts when this is made, and each other when the one before it ends.
pub struct Laps {
    start: Instant,
    pub ended: Vec<(&'static str, Duration)>,
}

impl Default for Laps {
    fn default() -> Self {
        Self { start: Instant::now(), ended: Vec::new() }
    }
}

impl Laps {
    pub fn end(&mut self, stage: &'static str) {
        let start = mem::replace(&mut self.start, Instant::now());
        self.ended.push((stage, self.start - start));
    }
}
