//! The GPU's timestamp counter, as nanoseconds that never wrap. All profiling times come from it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use cruller_gen::fork::PerProcess;
use cruller_gen::gem::Gpu;

use crate::lock;

const NANOSECONDS: u64 = 1_000_000_000;

pub struct Clock {
    gpu: Arc<Gpu>,
    /// The latest count, extended to 64 bits, and when it was read.
    latest: PerProcess<Mutex<Option<(u64, Instant)>>>,
}

impl Clock {
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self { gpu, latest: PerProcess::new() }
    }

    pub fn resolution(&self) -> usize {
        self.nanoseconds(1) as usize
    }

    pub fn now(&self) -> Option<u64> {
        self.ticks().map(|ticks| self.nanoseconds(ticks))
    }

    /// The time of a timestamp that the GPU wrote within the last few minutes.
    pub fn time_of(&self, timestamp: u32) -> Option<u64> {
        let now = self.ticks()?;
        let age = (now as u32).wrapping_sub(timestamp);
        Some(self.nanoseconds(now.checked_sub(age.into())?))
    }

    fn ticks(&self) -> Option<u64> {
        let mut latest = lock(self.latest.get());
        let (count, now) = (self.gpu.timestamp().ok()?, Instant::now());
        let ticks = latest.map_or(count, |(ticks, then)| {
            let elapsed = (now - then).as_secs_f64() * f64::from(self.gpu.timestamp_hz);
            extend(ticks, count as u32, elapsed as u64)
        });
        *latest = Some((ticks, now));
        Some(ticks)
    }

    fn nanoseconds(&self, ticks: u64) -> u64 {
        (u128::from(ticks) * u128::from(NANOSECONDS) / u128::from(self.gpu.timestamp_hz)) as u64
    }
}

/// Reads the host's clock that, like the GPU's, no time service steers.
fn host_clock(
    read: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int,
) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one `timespec`.
    unsafe { read(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * NANOSECONDS + time.tv_nsec as u64
}

pub fn host_time() -> u64 {
    host_clock(libc::clock_gettime)
}

pub fn host_resolution() -> u64 {
    host_clock(libc::clock_getres)
}

/// The count that ends in `low`, is not before `previous`, and is nearest to `elapsed` after it.
fn extend(previous: u64, low: u32, elapsed: u64) -> u64 {
    let step = u64::from(low.wrapping_sub(previous as u32));
    let wraps = (elapsed + (1 << 31)).saturating_sub(step) >> 32;
    previous + step + (wraps << 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_clock_counts_the_wraps() {
        assert_eq!(extend(100, 150, 60), 150);
        assert_eq!(extend(0xffff_fff0, 0x10, 0), 0x1_0000_0010);
        assert_eq!(extend(100, 150, (3 << 32) - 1000), (3 << 32) + 150);
    }
}
