//! A simulated i915 device that runs Gen machine code.
//!
//! A call goes from `preload` (libc) through `kernel` (ioctls) to `gpu` (batches) and `eu`
//! (instructions). Each layer sees only what its real counterpart would see.

mod config;
mod error;
mod eu;
mod gpu;
mod kernel;
mod preload;
mod rules;
#[cfg(test)]
mod tests;
mod timing;

/// Strict mode makes and frees many pages for each batch. In the application's heap they would
/// make it grow and shrink each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
