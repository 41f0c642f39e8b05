//! A probe for each behaviour that the simulator assumes without a source. The manual lists them.

mod arithmetic;
mod blocks;
mod images;
mod messages;
mod threads;

use cruller_gen::chip::{Chip, Generation};

use super::check::Check;

pub const ALL: [&[Check]; 5] =
    [arithmetic::ALL, messages::ALL, blocks::ALL, images::ALL, threads::ALL];

fn is_gen7(chip: Chip) -> bool {
    chip.generation() < Generation::Gen8
}

/// Such a chip has an address space for each context, so a stray access harms nobody else.
fn is_gen8_or_later(chip: Chip) -> bool {
    !is_gen7(chip)
}
