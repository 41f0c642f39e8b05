//! Transformations of the IR, from what the front end gives to what instruction selection takes.

mod clean;
pub mod divergence;
mod divide;
mod doubles;
mod fences;
mod induction;
mod inline;
mod layout;
pub mod loops;
mod memory;
mod merge;
mod narrow;
mod offsets;
mod quirks;
mod residual;
mod retype;
mod rows;
mod sink;
mod soften;
mod starts;
mod surfaces;
mod wide;

pub use clean::clean;
pub use divide::expand_divisions;
pub use doubles::expand_double_rounding;
pub use induction::step_addresses;
pub use inline::{Recursion, inline_calls};
pub use layout::lay_out;
pub use memory::{lower_memory, private_bytes_per_thread};
pub use merge::merge_accesses;
pub use narrow::promote_narrow;
pub use offsets::split_addresses;
pub use sink::sink;
pub use wide::split_wide;

use cruller_gen::chip::Chip;

use crate::ir::{Function, Op};
use divergence::Divergence;

/// Leaves only messages, calls to routines, and the chip's own operations on `I1`, `I32` and
/// floats, in the order that they run.
pub fn legalize(function: &mut Function, chip: Chip, simd: u32) {
    let facts = chip.facts();
    function.rewrite(|_, inst| (inst.op == Op::Width).then(|| [simd.into()][..].into()));
    clean(function);
    fences::widen_fences(function, function.is_subroutine);
    lower_memory(function, chip, simd);
    promote_narrow(function);
    expand_divisions(function);
    expand_double_rounding(function);
    quirks::avoid_quirks(function, chip);
    if !facts.has_fused_mad {
        residual::expand_residuals(function);
    }
    split_wide(function);
    clean(function);
    if soften::soften(function, chip) {
        clean(function);
    }
    lay_out(function);
    split_addresses(function, &Divergence::of(function));
    merge_accesses(function, chip);
    step_addresses(function);
    rows::bound_rows(function, simd);
}
