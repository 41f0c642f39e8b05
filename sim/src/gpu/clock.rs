//! The GPU's one clock, behind timestamps and hang detection.
//!
//! Within a batch only modelled cycles and readings move it, so durations are repeatable. The CPU
//! sees it keep pace with the host's clock, as `clGetDeviceAndHostTimer` needs.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use cruller_gen::chip::Generation;

use crate::config::Config;
use crate::timing::MHZ;

const COUNTER_BITS: u32 = 36;
const NANOSECONDS: u128 = 1_000_000_000;

/// The time on a GPU that has been on for a while. Drivers take small values to mean "not written".
const START: Duration = Duration::from_millis(100);

/// The least time from a submission, or the end of the batch before, to a batch's first command: the
/// ring's flushes, and loading the context. It is assumed.
const BATCH_DELAY: Duration = Duration::from_micros(5);

/// i915's defaults, from its `Kconfig.profile`.
const HEARTBEAT: Duration = Duration::from_millis(2500);
const PREEMPTION_TIMEOUT: Duration = Duration::from_millis(640);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

/// How long a batch, and one walker in it, may last. A heartbeat is sent after one interval, and
/// gains priority with each further one if the engine has a scheduler. Its second gain pre-empts,
/// where the chip can; after its third, the engine is reset (i915, `intel_engine_heartbeat.c`).
fn time_outs(generation: Generation) -> (Duration, Duration) {
    match generation {
        Generation::Gen7 | Generation::Gen75 => (2 * HEARTBEAT, Duration::MAX),
        Generation::Gen8 => (5 * HEARTBEAT, Duration::MAX),
        Generation::Gen9 => (REQUEST_TIMEOUT, 3 * HEARTBEAT + PREEMPTION_TIMEOUT),
        // It pre-empts within a walker.
        Generation::Gen11 => (REQUEST_TIMEOUT, Duration::MAX),
    }
}

pub struct Clock {
    time: Mutex<Time>,
    timestamp_hz: u32,
    /// Nanoseconds in a cycle.
    period: f64,
    generation: Generation,
}

struct Time {
    now: Duration,
    batch_start: Duration,
    /// The time of the CPU's last reading or submission, which no later batch starts before.
    last_told: Duration,
    /// The host's time then.
    told_at: Instant,
}

impl Clock {
    pub fn new(config: &Config) -> Self {
        let told_at = Instant::now();
        Self {
            time: Mutex::new(Time { now: START, batch_start: START, last_told: START, told_at }),
            timestamp_hz: config.model.chip.facts().timestamp_hz,
            period: 1e3 * f64::from(config.clock_divide.get()) / f64::from(MHZ),
            generation: config.generation(),
        }
    }

    fn ticks(&self, time: Duration) -> u64 {
        (time.as_nanos() * u128::from(self.timestamp_hz) / NANOSECONDS) as u64 % (1 << COUNTER_BITS)
    }

    fn tick(&self) -> Duration {
        Duration::from_nanos(NANOSECONDS.div_ceil(self.timestamp_hz.into()) as u64)
    }

    pub fn start_batch(&self) {
        let mut time = self.time.lock().unwrap();
        // A batch starts on a tick, so that its timestamps differ by the same amounts in each run.
        let hz = u128::from(self.timestamp_hz);
        let tick =
            ((time.now.max(time.last_told) + BATCH_DELAY).as_nanos() * hz).div_ceil(NANOSECONDS);
        time.now = Duration::from_nanos((tick * NANOSECONDS).div_ceil(hz) as u64);
        time.batch_start = time.now;
    }

    pub fn now(&self) -> Duration {
        self.time.lock().unwrap().now
    }

    /// A reading by the GPU, which takes a tick.
    pub fn read(&self) -> u64 {
        self.ticks(self.pass(self.tick()))
    }

    /// A reading by the CPU. It takes at least a tick too.
    pub fn read_from_host(&self) -> u64 {
        self.ticks(self.follow_the_host())
    }

    /// Gives the time as the CPU sees it, without disturbing a running batch.
    pub fn follow_the_host(&self) -> Duration {
        let mut time = self.time.lock().unwrap();
        let elapsed = time.told_at.elapsed();
        time.told_at += elapsed;
        time.last_told = time.now.max(time.last_told + elapsed.max(self.tick()));
        time.last_told
    }

    pub fn cycle(&self) -> u64 {
        (self.time.lock().unwrap().now.as_nanos() as f64 / self.period) as u64
    }

    /// The cycles after which i915 would take a walker that starts now to have hung.
    pub fn cycle_limit(&self) -> u64 {
        let (time, (batch, walker)) = (self.time.lock().unwrap(), time_outs(self.generation));
        let left = batch.saturating_sub(time.now - time.batch_start).min(walker);
        (left.as_nanos() as f64 / self.period) as u64
    }

    pub fn count_cycles(&self, cycles: u64) {
        self.pass(Duration::from_nanos((cycles as f64 * self.period).ceil() as u64));
    }

    /// Returns the time after.
    fn pass(&self, duration: Duration) -> Duration {
        let mut time = self.time.lock().unwrap();
        time.now += duration;
        time.now
    }
}
