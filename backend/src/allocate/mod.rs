//! Register allocation: coalesce, schedule, spill to a limit, gather message payloads, assign, and check.

mod assign;
mod banks;
mod check;
mod coalesce;
mod liveness;
mod occupancy;
mod schedule;
mod spill;
mod tuples;

use std::ops::Range;

use cruller_gen::chip::Chip;

pub use check::Clobbered;
pub use coalesce::coalesce;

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

/// The registers that scheduling leaves free, at each try, for the holes of an assignment.
const SCHEDULING_ROOM: [u32; 2] = [16, 40];

/// Gives `None` if the coalesced function does not fit `registers`. Without `spills`, it may not spill.
pub fn allocate(
    function: Function,
    chip: Chip,
    registers: Range<u32>,
    spills: Option<&mut Spills>,
) -> Result<Option<Placed>, Error> {
    let (liveness, available) = (Liveness::of(&function), registers.len() as u32);
    let attempts = if spills.is_some() { available / HEADROOM } else { 1 };
    for attempt in 0..attempts {
        let victims = spill::choose(&function, &liveness, (available - attempt * HEADROOM) * GRF);
        if attempt == 0 && !victims.is_empty() {
            continue;
        }
        for room in SCHEDULING_ROOM.into_iter().filter(|_| attempt == 0) {
            let mut function = function.clone();
            schedule::schedule(&mut function, &liveness, available.saturating_sub(room) * GRF);
            if let Some(placed) = place(function, &registers)? {
                return Ok(Some(placed));
            }
        }
        let (mut function, mut grown) = (function.clone(), spills.as_deref().copied());
        if let Some(grown) = &mut grown {
            spill::rewrite(&mut function, &liveness, &victims, chip, grown)?;
        }
        if let Some(placed) = place(function, &registers)? {
            spills.zip(grown).into_iter().for_each(|(spills, grown)| *spills = grown);
            return Ok(Some(placed));
        }
    }
    Ok(None)
}

/// The most registers that are in use at once, were nothing scheduled.
pub fn pressure(function: &Function) -> u32 {
    schedule::pressures(function, &Liveness::of(function))
        .into_iter()
        .max()
        .unwrap_or(0)
        .div_ceil(GRF)
}

fn place(mut function: Function, registers: &Range<u32>) -> Result<Option<Placed>, Error> {
    let tuples = tuples::gather(&mut function);
    let liveness = Liveness::of(&function);
    let Some(addresses) = assign::assign(&function, &liveness, &tuples, registers.clone()) else {
        return Ok(None);
    };
    check::check(&function, &addresses)?;
    Ok(Some(Placed { function, addresses }))
}
