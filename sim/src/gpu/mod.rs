//! The render engine, from a batch down to the threads that it starts.

mod clock;
mod dispatch;
mod engine;
pub mod fetch;
mod grid;
mod group;
mod kernels;
mod memory;
mod registers;
mod request;
mod reset;
mod schedule;
mod setup;
mod shared;
mod state;
mod streamer;
mod sync_file;
mod thread_id;
mod trace;

pub use engine::{Batch, Engine};
pub use memory::{Binding, Memory};
pub use request::Fence;
pub use reset::SharedStanding;
pub use shared::{Cache, Touch};
pub use state::RenderState;
pub use sync_file::SyncFile;
