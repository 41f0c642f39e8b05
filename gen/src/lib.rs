//! Intel Gen7 to Gen11 hardware, and the i915 interface to it.

pub mod batch;
pub mod chip;
pub mod command;
pub mod compiler;
pub mod fork;
pub mod gem;
pub mod i915;
pub mod image;
pub mod isa;
pub mod language;
pub mod program;
pub mod simulator;
pub mod state;
