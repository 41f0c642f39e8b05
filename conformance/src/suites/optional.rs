//! The CTS's suites for what OpenCL 2.0 added, and 3.0 made optional.

use cruller_gen::chip::Chip;

use super::{Folders, Listing, Suite, cts};
use crate::error::Error;

const fn suite(name: &'static str) -> Suite {
    let known = include_str!("../../known/optional.ron");
    Suite { chips: &[Chip::Skl], known, ..cts::suite(name) }
}

pub const GENERIC: Suite = suite("generic_address_space");
pub const COLLECTIVES: Suite = suite("workgroups");
pub const NON_UNIFORM: Suite = suite("non_uniform_work_group");
pub const PIPES: Suite = suite("pipes");
pub const SVM: Suite = suite("SVM");
pub const TIMER: Suite = suite("device_timer");
pub const SUB_GROUPS: Suite = suite("subgroups");
pub const ENQUEUE: Suite = Suite { flags: "-w", ..suite("device_execution") };
pub const ATOMICS: Suite = Suite {
    flags: "-maxDeviceThreads 128 -internalIterations 100",
    cases: with_flags_last,
    ..suite("c11_atomics")
};

/// `c11_atomics` looks for its options only after the test's name.
fn with_flags_last(suite: &Suite, folders: &Folders, chip: Chip) -> Result<Listing, Error> {
    let mut listing = cts::listed(suite, folders, chip)?;
    if let Listing::Cases(cases) = &mut listing {
        cases.iter_mut().for_each(|case| case.arguments.rotate_right(1));
    }
    Ok(listing)
}
