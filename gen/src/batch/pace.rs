//! How much of a launch a batch may take, so that the GPU is never kept from others for long.
//!
//! Work is counted in waves: as many work-groups as the GPU holds at once. Fewer would take about as
//! long, so no slice is smaller.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use smallvec::SmallVec;

use crate::chip::Generation;
use crate::isa::{self, Detail, Opcode};
use crate::program::Kernel;

/// The seconds that a batch should last. The desktop waits that long for Gen7 and Gen8, and an
/// estimate can be a hundred times too low before i915 resets the GPU.
pub const BATCH_SECONDS: f64 = 0.025;
/// No batch should be queued behind this much work. Gen7 runs all that it has been given before
/// anything else, and i915 counts the wait toward its time-outs.
pub const QUEUED_SECONDS: f64 = 2.0 * BATCH_SECONDS;
/// A launch that gives no hardware thread more work-items than this runs whole, even if nothing is
/// known of it. Splitting would cost it the most.
const FEW_ITEMS: f64 = 256.0;
/// A slice is at most this many times what has been timed, which may have been the easy part.
const MOST_GROWTH: f64 = 16.0;
/// An estimate for a byte of code that has no loop. A wave of a kernel that only streams memory
/// takes about that, and arithmetic takes less.
const SECONDS_FOR_A_BYTE: f64 = 6e-9;
/// Such code needs no timing up to this estimate.
const UNTIMED_SECONDS: f64 = 0.01;
/// A kernel is often called in a few ways by turns.
const RECORDS: usize = 4;

/// The numbers on which a launch's loops may depend: its global size, and each dword of its values.
pub type Scale = SmallVec<[u32; 16]>;

/// What is known of one kernel's speed.
#[derive(Debug, Default)]
pub struct Pace {
    /// The estimate for a wave, if the code has no loop.
    straight_seconds: OnceLock<Option<f64>>,
    /// The newest first.
    records: Mutex<VecDeque<Record>>,
}

/// The timed slices of the last launch that had some scale.
#[derive(Debug)]
struct Record {
    launch: u64,
    scale: Scale,
    waves: f64,
    seconds: f64,
    /// For a wave of the last of them.
    latest_seconds: f64,
}

/// A launch, as far as its length goes.
#[derive(Clone)]
pub struct Timed {
    pace: Arc<Pace>,
    launch: u64,
    scale: Scale,
    all_waves: f64,
    is_small: bool,
}

/// How a launch is to be divided.
pub enum Timing {
    /// It is surely short: a wave takes about this many seconds.
    Short(f64),
    Timed(Box<Timed>),
}

/// How many waves the next slice may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    pub waves: f64,
    wave_seconds: Option<f64>,
    /// Whether it is a guess, which the slice is to test.
    is_doubtful: bool,
}

impl Allowance {
    fn whole(wave_seconds: f64) -> Self {
        Self { waves: f64::INFINITY, wave_seconds: Some(wave_seconds), is_doubtful: false }
    }

    /// What a slice of `waves` counts for. One that takes most of the allowance ends its batch, and
    /// if that was a guess, nothing follows until it has been timed.
    pub fn seconds(self, waves: f64) -> f64 {
        let least = match 2.0 * waves > self.waves {
            true if self.is_doubtful => QUEUED_SECONDS,
            true => BATCH_SECONDS,
            false => 0.0,
        };
        (waves * self.wave_seconds.unwrap_or(0.0)).max(least)
    }
}

/// Whether any instruction can run twice in a thread.
fn may_loop(generation: Generation, mut code: &[u8]) -> bool {
    while !code.is_empty() {
        let Ok(instruction) = isa::decode(generation, code) else { return true };
        let goes_on = matches!(instruction.detail, Detail::Jump { jip: 0.., uip: 0.. })
            && !matches!(instruction.opcode, Opcode::While | Opcode::Call | Opcode::Calla);
        if instruction.opcode.is_branch() && !goes_on {
            return true;
        }
        code = &code[instruction.size()..];
    }
    false
}

impl Timing {
    /// For a launch of `waves` in all.
    pub fn new(
        pace: &Arc<Pace>,
        generation: Generation,
        Kernel { code, simd, .. }: &Kernel,
        waves: f64,
        scale: impl FnOnce() -> Scale,
    ) -> Self {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        let estimate =
            || (!may_loop(generation, code)).then_some(code.len() as f64 * SECONDS_FOR_A_BYTE);
        let scale = match *pace.straight_seconds.get_or_init(estimate) {
            Some(seconds) if seconds * waves <= UNTIMED_SECONDS => return Self::Short(seconds),
            Some(_) => Scale::new(),
            None => scale(),
        };
        let launch = LAUNCHES.fetch_add(1, Relaxed);
        let is_small = waves * f64::from(*simd) <= FEW_ITEMS;
        Self::Timed(Box::new(Timed {
            pace: pace.clone(),
            launch,
            scale,
            all_waves: waves,
            is_small,
        }))
    }

    pub fn allowance(&self) -> Allowance {
        match self {
            &Self::Short(wave_seconds) => Allowance::whole(wave_seconds),
            Self::Timed(timed) => timed.allowance(),
        }
    }
}

impl Timed {
    fn allowance(&self) -> Allowance {
        let all_waves = self.all_waves;
        let records = self.pace.records.lock().unwrap_or_else(PoisonError::into_inner);
        let same = records.iter().find(|record| record.scale == self.scale);
        let estimate = |record: &Record| (self.wave_seconds(record), record.waves);
        let least = || records.iter().map(estimate).min_by(|a, b| a.0.total_cmp(&b.0));
        let Some((wave_seconds, timed_waves)) = same.map(estimate).or_else(least) else {
            let waves = if self.is_small { all_waves } else { 1.0 };
            return Allowance { waves, wave_seconds: None, is_doubtful: true };
        };
        let trusted = timed_waves * MOST_GROWTH;
        // A launch that is only a little too long is not worth a second batch.
        if all_waves <= trusted && all_waves * wave_seconds <= 2.0 * BATCH_SECONDS {
            return Allowance::whole(wave_seconds);
        }
        let in_time = BATCH_SECONDS / wave_seconds;
        let waves = in_time.min(trusted).floor().max(1.0);
        let is_doubtful = same.is_none() || trusted < in_time;
        Allowance { waves, wave_seconds: Some(wave_seconds), is_doubtful }
    }

    /// Takes the time to grow in step with each number that has grown since `record`.
    fn wave_seconds(&self, record: &Record) -> f64 {
        if record.launch == self.launch {
            return record.latest_seconds;
        }
        let growth = |(&now, &then): (&u32, &u32)| (f64::from(now) / f64::from(then)).max(1.0);
        let growth: f64 = self.scale.iter().zip(&record.scale).map(growth).product();
        (record.seconds / record.waves * growth).min(f32::MAX.into())
    }

    /// Notes that `waves` of the launch took at most `seconds`.
    fn learn(self, waves: f64, seconds: f64) {
        let Self { pace, launch, scale, .. } = self;
        let mut records = pace.records.lock().unwrap_or_else(PoisonError::into_inner);
        let mut new = Record { launch, scale, waves, seconds, latest_seconds: seconds / waves };
        let same = records.iter().position(|record| record.scale == new.scale);
        if let Some(old) = same.and_then(|index| records.remove(index))
            && old.launch == launch
        {
            new.waves += old.waves;
            new.seconds += old.seconds;
        }
        records.truncate(RECORDS - 1);
        records.push_front(new);
    }
}

/// Slices in a batch that are alike.
struct Sample {
    timed: Timed,
    waves: f64,
    /// Infinite if nothing is known.
    expected_seconds: f64,
}

/// The slices of a batch that are being timed, all together.
#[derive(Default)]
pub struct Samples(Vec<Sample>);

impl Samples {
    pub fn add(&mut self, timed: &Timed, waves: f64, allowance: Allowance) {
        let expected_seconds = waves * allowance.wave_seconds.unwrap_or(f64::INFINITY);
        let is_alike = |last: &&mut Sample| {
            Arc::ptr_eq(&last.timed.pace, &timed.pace) && last.timed.scale == timed.scale
        };
        let Some(last) = self.0.last_mut().filter(is_alike) else {
            return self.0.push(Sample { timed: timed.clone(), waves, expected_seconds });
        };
        last.timed.launch = timed.launch;
        last.waves += waves;
        last.expected_seconds += expected_seconds;
    }

    /// An estimate rises if the batch overran, and falls only to what the whole batch took.
    pub fn learn(self, seconds: f64) {
        let expected: f64 = self.0.iter().map(|sample| sample.expected_seconds).sum();
        let overrun = (seconds / expected).max(1.0);
        for Sample { timed, waves, expected_seconds } in self.0 {
            timed.learn(waves, seconds.min(expected_seconds * overrun));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Instruction;

    fn kernel(jump: i32) -> Kernel {
        let jumps = [16, jump].map(|bytes| Instruction::jump(Opcode::Jmpi, 1, bytes, 0));
        let code = isa::assemble(Generation::Gen9, &jumps).unwrap();
        Kernel { code, simd: 32, ..Kernel::default() }
    }

    /// Runs a launch of a kernel with a loop. Gives the waves and the seconds of each slice.
    fn run(
        pace: &Arc<Pace>,
        value: u32,
        all: u32,
        seconds: impl Fn(u32) -> f64,
    ) -> Vec<(u32, f64)> {
        let scale = || [value][..].into();
        let timing = Timing::new(pace, Generation::Gen9, &kernel(-16), all.into(), scale);
        let Timing::Timed(timed) = &timing else { panic!("a loop may take any time") };
        let (mut slices, mut done) = (Vec::new(), 0);
        while done < all {
            let (allowance, mut samples) = (timing.allowance(), Samples::default());
            let waves = (allowance.waves as u32).min(all - done);
            let seconds = (done..done + waves).map(&seconds).sum();
            samples.add(timed, waves.into(), allowance);
            samples.learn(seconds);
            slices.push((waves, seconds));
            done += waves;
        }
        slices
    }

    fn sizes(slices: Vec<(u32, f64)>) -> Vec<u32> {
        slices.into_iter().map(|(waves, _)| waves).collect()
    }

    fn longest(slices: Vec<(u32, f64)>) -> f64 {
        slices.into_iter().map(|(_, seconds)| seconds).fold(0.0, f64::max)
    }

    #[test]
    fn only_short_code_without_a_loop_goes_untimed() {
        let is_short = |jump, waves| {
            let timing =
                Timing::new(&Arc::default(), Generation::Gen9, &kernel(jump), waves, Scale::new);
            matches!(timing, Timing::Short(_))
        };
        assert_eq!(
            [is_short(16, 1e3), is_short(16, 1e6), is_short(-16, 1.0)],
            [true, false, false]
        );
    }

    #[test]
    fn a_quick_kernel_is_split_only_until_it_is_known() {
        assert_eq!(sizes(run(&Arc::default(), 1, 8, |_| 1e-5)), [8]);
        let pace = Arc::default();
        assert_eq!(sizes(run(&pace, 100, 200, |_| 1e-5)), [1, 16, 183]);
        for value in [100, 101, 7, 300] {
            assert_eq!(sizes(run(&pace, value, 200, |_| 1e-5)), [200]);
        }
    }

    #[test]
    fn a_larger_argument_is_not_trusted_to_be_as_quick() {
        let pace = Arc::default();
        run(&pace, 1, 1000, |_| 1e-6);
        assert!(longest(run(&pace, 10_000, 1000, |_| 1e-2)) <= BATCH_SECONDS);
        assert_eq!(sizes(run(&pace, 1, 1000, |_| 1e-6)), [1000]);
    }

    #[test]
    fn a_slow_kernel_that_shares_a_batch_stays_slow() {
        let paces = [2e-2, 1e-5].map(|seconds| {
            let pace = Arc::default();
            run(&pace, 1, 1, |_| seconds);
            pace
        });
        let timings = || {
            let scale = || [1][..].into();
            paces.each_ref().map(|it| Timing::new(it, Generation::Gen9, &kernel(-16), 1.0, scale))
        };
        let mut samples = Samples::default();
        for timing in timings() {
            let Timing::Timed(timed) = &timing else { unreachable!() };
            samples.add(timed, 1.0, timing.allowance());
        }
        samples.learn(2e-2);
        assert_eq!(timings().map(|timing| timing.allowance().seconds(1.0)), [2e-2, 1e-5]);
    }

    #[test]
    fn slices_follow_work_that_varies() {
        let (pace, hill) =
            (Arc::default(), |wave: u32| 1e-6 * f64::from(1 + wave.min(9999 - wave)));
        for _ in 0..2 {
            let slices = run(&pace, 1, 10_000, hill);
            assert!(slices.len() < 1200, "{}", slices.len());
            assert!(longest(slices) < 8.0 * BATCH_SECONDS);
        }
    }
}
