//! Register allocation: coalesce, spill to a limit, gather message payloads, assign, and check.

mod assign;
mod check;
mod coalesce;
mod liveness;
mod occupancy;
mod spill;
mod tuples;

use cruller_gen::chip::Chip;

pub use check::Clobbered;

use crate::Error;
use crate::machine::{Function, GRF, GRF_COUNT, Placed, reserved_registers};
use liveness::Liveness;

pub struct Allocation {
    pub placed: Placed,
    pub spills: Spills,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spilling {
    Never,
    /// To the hardware's scratch space, or if that is too small to the surface with this index.
    Allowed {
        surface: u8,
    },
}

/// What each thread spills.
#[derive(Clone, Copy)]
pub struct Spills {
    pub bytes: u32,
    pub use_surface: bool,
}

/// The registers left free when spilling, for reloads and alignment, and how many more to leave
/// each time that is not enough.
const HEADROOM: u32 = 8;

/// Gives `None` if the function does not fit.
pub fn allocate(
    mut function: Function,
    chip: Chip,
    spilling: Spilling,
) -> Result<Option<Allocation>, Error> {
    coalesce::coalesce(&mut function);
    let liveness = Liveness::of(&function);
    let available = GRF_COUNT - reserved_registers(chip, &function);
    let (attempts, surface) = match spilling {
        Spilling::Never => (1, 0),
        Spilling::Allowed { surface } => (available / HEADROOM, surface),
    };
    for attempt in 0..attempts {
        let victims = spill::choose(&function, &liveness, (available - attempt * HEADROOM) * GRF);
        if attempt == 0 && !victims.is_empty() {
            continue;
        }
        let mut function = function.clone();
        let spills = spill::rewrite(&mut function, &liveness, &victims, chip, surface)?;
        let tuples = tuples::gather(&mut function);
        if let Some(addresses) =
            assign::assign(&function, &Liveness::of(&function), &tuples, available)
        {
            check::check(&function, &addresses)?;
            return Ok(Some(Allocation { placed: Placed { function, addresses }, spills }));
        }
    }
    Ok(None)
}
