//! Safe wrappers over the i915 ioctls. Every call goes through libc.

mod addresses;
mod buffer;
mod context;
mod gpu;
mod import;
mod node;

pub use addresses::Zone;
pub use buffer::{Buffer, Span};
pub use context::{Context, Relocation, Residency};
pub use gpu::{Gpu, RENDER_MINORS, Unusable};
pub use import::ImportError;
pub use node::above_standard_streams;
