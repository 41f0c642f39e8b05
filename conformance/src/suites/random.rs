//! Our random kernels, against the host's C compiler. A case is a run of seeds.

use cruller_gen::chip::Chip;

use super::{CRULLER_CHIPS, CRULLER_KNOWN, Case, Folders, Listing, Suite, Verdict};
use crate::error::Error;

pub const SUITE: Suite = Suite {
    name: "random",
    chips: CRULLER_CHIPS,
    flags: "",
    long: false,
    gpus: 1,
    cases,
    judge,
    known: CRULLER_KNOWN,
};

const SEEDS: usize = 2000;
const SEEDS_PER_CASE: usize = 20;

fn cases(_: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let program = crate::companion("random_run")?;
    let case = |first: usize| {
        let last = first + SEEDS_PER_CASE - 1;
        let arguments = [first, last].map(|seed| seed.to_string());
        Case::opencl(folders, format!("seeds-{first:04}-{last:04}"), program.clone(), arguments)
    };
    (0..SEEDS).step_by(SEEDS_PER_CASE).map(case).collect::<Result<_, _>>().map(Listing::Cases)
}

fn judge(output: &str, succeeded: bool) -> Verdict {
    let agreed = output.lines().filter(|line| line.ends_with(": agrees")).count();
    if succeeded && agreed == SEEDS_PER_CASE {
        return Verdict::Pass;
    }
    let failed = output.lines().filter_map(|line| Some(line.split_once(": FAILED")?.0));
    let failed = failed.collect::<Vec<_>>().join(", ");
    Verdict::Fail(if failed.is_empty() { "it did not finish".into() } else { failed })
}
