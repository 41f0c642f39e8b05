//! The objects behind the handles, and what they do.

pub mod block;
mod cache;
pub mod compiler;
pub mod context;
mod diagnostics;
pub mod event;
mod family;
pub mod image;
pub mod image_format;
pub mod kernel;
mod known_answer;
mod local_size;
pub mod mapping;
pub mod memory;
pub mod pipe;
pub mod platform;
mod printf;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod scheduler;
pub mod shape;
pub mod shared;
mod spawn;
mod storage;
pub mod transfer;
mod write_maps;
