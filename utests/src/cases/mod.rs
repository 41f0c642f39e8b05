//! The cases. Each must hold on any conforming driver.

mod atomics;
mod basics;
mod buffers;
mod built_ins;
mod callbacks;
mod calls;
mod commands;
mod coverage;
mod doubles;
mod events;
mod expressions;
mod float_modes;
mod floats;
mod groups;
mod image_kernels;
mod image_objects;
mod integers;
mod limits;
mod linking;
mod math;
mod memory;
mod optional;
mod portable;
mod printf;
mod programs;
mod ranges;
mod refusals;
mod regressions;
mod shortcuts;
mod spir;
mod spirv;
mod vectors;

/// What every file of cases uses.
mod prelude {
    pub use crate::cl::*;
    pub use crate::inputs::*;
    pub use crate::{Failure, Outcome, check};
}
