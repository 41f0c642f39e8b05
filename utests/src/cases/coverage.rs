//! A device may advertise only what a case tests.

use super::prelude::*;
use crate::{features, registry};

case!(everything_advertised_has_a_case, issue: "other drivers offer more than Cruller");
fn everything_advertised_has_a_case(gpu: &Gpu) -> Outcome {
    let (offered, mut cases) = (features::offered(gpu)?, registry::all());
    cases.retain(|case| case.lacks(&offered).is_none());
    let is_tested = |name: &str| cases.iter().any(|case| case.needs().any(|need| need == name));
    let untested: Vec<_> = offered.iter().filter(|name| !is_tested(name)).collect();
    check::ensure(untested.is_empty(), format!("no case that runs here needs {untested:?}"))
}
