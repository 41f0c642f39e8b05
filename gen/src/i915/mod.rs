//! The kernel's i915 interface: structures and constants under their C names, and ioctl numbers.

pub mod ioctl;

#[allow(nonstandard_style, unsafe_op_in_unsafe_fn)]
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/i915.rs"));
}

pub use bindings::*;

/// The flags of [`drm_prime_handle`], which the header defines as those of `open`.
pub const DRM_CLOEXEC: u32 = libc::O_CLOEXEC as u32;
pub const DRM_RDWR: u32 = libc::O_RDWR as u32;

/// The unit of object sizes and of GPU page tables.
pub const PAGE_BYTES: u64 = 4096;

/// An address as execbuffer wants it: bit 47 copied into the bits above.
pub const fn canonical_address(address: u64) -> u64 {
    ((address << 16) as i64 >> 16) as u64
}

/// The 48 bits of an address that the GPU uses.
pub const fn plain_address(address: u64) -> u64 {
    address & ((1 << 48) - 1)
}
