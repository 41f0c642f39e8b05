//! The objects behind the handles, and what they do.

mod cache;
pub mod compiler;
pub mod context;
pub mod event;
pub mod kernel;
mod known_answer;
pub mod local_size;
pub mod memory;
pub mod platform;
pub mod program;
pub mod queue;
pub mod scheduler;
mod spawn;
pub mod transfer;
mod write_maps;
