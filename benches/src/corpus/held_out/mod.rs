//! Kernels that show how the compiler does on code that it was not tuned for.
//!
//! One whose machine code has been studied belongs in the tuning set.

mod dense;
mod divergent;
mod doubles;
mod fft;
mod hashes;
mod math;
mod pixels;
mod reductions;
mod sparse;
mod stencils;

pub const FAMILIES: &[super::Family] = families!["corpus/held_out":
    dense, sparse, fft, stencils, reductions, hashes, math, pixels, divergent, doubles
];
