//! The CTS's `half`, reduced: loads and stores of half precision.

use cruller_gen::chip::Chip;

use super::{Folders, Listing, Suite, cts};
use crate::error::Error;

pub const SUITE: Suite =
    Suite { flags: "-w -[4096]", chips: &[Chip::Skl], cases, known: "[]", ..cts::suite("half") };

fn cases(suite: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let mut names = Vec::from(["vload_half", "vloada_half", "roundTrip"].map(String::from));
    for rounding in ["", "_rte", "_rtz", "_rtp", "_rtn"] {
        names.extend(["vstore", "vstorea"].map(|store| format!("{store}_half{rounding}")));
    }
    cts::cases(folders, "half/test_half", suite.flags, names.iter().map(|name| cts::test(name)))
}
