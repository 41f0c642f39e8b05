//! The CTS's `conversions`, reduced, for scalars or for every width.

use cruller_gen::chip::Chip;

use super::{Folders, Listing, Suite, cts};
use crate::error::Error;

pub const SCALARS: Suite = Suite {
    flags: "-w -[4096] -1 -m",
    chips: &[Chip::Skl],
    cases,
    known: "[]",
    ..cts::suite("conversions")
};
pub const VECTORS: Suite = Suite { name: "conversions-vectors", flags: "-w -[4096] -m", ..SCALARS };

const INTEGERS: [&str; 8] = ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long"];
const FLOATS: [&str; 2] = ["float", "double"];

fn cases(suite: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let types = || INTEGERS.into_iter().chain(FLOATS);
    let saturated = INTEGERS.map(|ty| format!("{ty}_sat"));
    let mut tests = Vec::new();
    for to in types().map(String::from).chain(saturated) {
        for rounding in ["", "_rte", "_rtp", "_rtn", "_rtz"] {
            tests.extend(types().map(|from| cts::test(&format!("{to}{rounding}_{from}"))));
        }
    }
    cts::cases(folders, "conversions/test_conversions", suite.flags, tests)
}
