//! Shares a chip's time among Cruller's suites.

use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);
const SUITE: Duration = MINUTE.saturating_mul(30);
const CHIP: Duration = MINUTE.saturating_mul(180);

/// How long a suite may run, given the time spent on its chip so far. The suites that are too long
/// to finish come last, and `sharers` counts those still to run if this is one of them.
pub fn allowance(spent: Duration, sharers: usize) -> Duration {
    SUITE.min(CHIP.saturating_sub(spent) / sharers.max(1) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suites_that_use_all_they_get_keep_both_limits_and_starve_none() {
        let mut spent = allowance(Duration::ZERO, 0);
        assert_eq!(spent, SUITE);
        for sharers in (1..=10).rev() {
            assert_eq!(allowance(spent, sharers), MINUTE * 15);
            spent += MINUTE * 15;
        }
        assert_eq!(allowance(spent + MINUTE, 1), Duration::ZERO);
    }
}
