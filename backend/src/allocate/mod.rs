//! Register allocation: coalesce, spill to a limit, gather message payloads, assign, and check.

mod assign;
mod check;
mod coalesce;
mod liveness;
mod occupancy;
mod spill;
mod tuples;

use std::ops::Range;

use cruller_gen::chip::Chip;

pub use check::Clobbered;

use crate::Error;
use crate::machine::{Function, GRF, Placed};
use liveness::Liveness;

/// What each thread of a kernel spills. Each of its functions takes room of its own.
#[derive(Clone, Copy)]
pub struct Spills {
    pub scratch_bytes: u32,
    /// What the hardware's scratch space cannot hold, and the index of the surface for that.
    pub surface_bytes: u32,
    pub surface: u8,
}

/// The registers left free when spilling, for reloads and alignment, and how many more to leave
/// each time that is not enough.
const HEADROOM: u32 = 8;

/// Gives `None` if the function does not fit `registers`. Without `spills`, it may not spill.
pub fn allocate(
    mut function: Function,
    chip: Chip,
    registers: Range<u32>,
    spills: Option<&mut Spills>,
) -> Result<Option<Placed>, Error> {
    coalesce::coalesce(&mut function);
    let (liveness, available) = (Liveness::of(&function), registers.len() as u32);
    let attempts = if spills.is_some() { available / HEADROOM } else { 1 };
    for attempt in 0..attempts {
        let victims = spill::choose(&function, &liveness, (available - attempt * HEADROOM) * GRF);
        if attempt == 0 && !victims.is_empty() {
            continue;
        }
        let (mut function, mut grown) = (function.clone(), spills.as_deref().copied());
        if let Some(grown) = &mut grown {
            spill::rewrite(&mut function, &liveness, &victims, chip, grown)?;
        }
        let tuples = tuples::gather(&mut function);
        if let Some(addresses) =
            assign::assign(&function, &Liveness::of(&function), &tuples, registers.clone())
        {
            check::check(&function, &addresses)?;
            spills.zip(grown).into_iter().for_each(|(spills, grown)| *spills = grown);
            return Ok(Some(Placed { function, addresses }));
        }
    }
    Ok(None)
}
