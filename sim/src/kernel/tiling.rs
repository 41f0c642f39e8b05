//! The tiling that the kernel notes for an object (`i915_gem_tiling.c`). Only the aperture heeds it.

use cruller_gen::i915::*;
use cruller_gen::image::{Tiling, swizzled};
use libc::{EINVAL, ENXIO};

use super::{File, Reply, require};

/// A fence register counts the pitch in 128 bytes.
const MAX_PITCH: u32 = 0x800 * 128;

#[derive(Clone, Copy, Default)]
pub(super) struct FenceRegister {
    mode: u32,
    pitch: u32,
    is_swizzled: bool,
}

impl FenceRegister {
    fn tiling(self) -> Tiling {
        match self.mode {
            I915_TILING_X => Tiling::X,
            I915_TILING_Y => Tiling::Y,
            _ => Tiling::Linear,
        }
    }

    /// The length of a row. An untiled object's may be any, and is taken as a page.
    pub fn pitch(self) -> u32 {
        if self.mode == I915_TILING_NONE { PAGE_BYTES as u32 } else { self.pitch }
    }

    /// From `detect_bit_6_swizzle`, in `intel_ggtt_fencing.c`.
    fn swizzle_mode(self) -> u32 {
        match self.mode {
            I915_TILING_X if self.is_swizzled => I915_BIT_6_SWIZZLE_9_10,
            I915_TILING_Y if self.is_swizzled => I915_BIT_6_SWIZZLE_9,
            _ => I915_BIT_6_SWIZZLE_NONE,
        }
    }

    pub fn swizzled(self, offset: usize) -> usize {
        let bits = if self.is_swizzled { self.tiling().swizzle_bits() } else { 0 };
        swizzled(offset as u64, bits) as usize
    }

    /// Where a byte lies before swizzling. It is the sum of a part for `x` and a part for `y`.
    pub fn locate(self, x: usize, y: usize) -> usize {
        self.tiling().offset(self.pitch(), x as u64, y as u64) as usize
    }
}

impl File {
    pub(super) fn set_tiling(&self, args: &mut drm_i915_gem_set_tiling) -> Reply {
        let mut state = self.state();
        let handle = state.objects.get(args.handle)?;
        require(!handle.object.is_userptr(), ENXIO)?;
        let mut fence = FenceRegister::default();
        if args.tiling_mode != I915_TILING_NONE {
            fence = FenceRegister {
                mode: args.tiling_mode,
                pitch: args.stride,
                is_swizzled: self.config.swizzles(),
            };
            require(fence.mode <= I915_TILING_Y && (1..=MAX_PITCH).contains(&fence.pitch), EINVAL)?;
            require(fence.pitch.is_multiple_of(fence.tiling().tile()[0]), EINVAL)?;
        }
        let mut aperture = handle.object.aperture.lock().unwrap();
        aperture.refresh(&handle.object);
        aperture.fence = fence;
        aperture.refresh(&handle.object);
        (args.stride, args.swizzle_mode) = (fence.pitch, fence.swizzle_mode());
        Ok(())
    }

    pub(super) fn get_tiling(&self, args: &mut drm_i915_gem_get_tiling) -> Reply {
        let fence = self.object(args.handle)?.aperture.lock().unwrap().fence;
        args.tiling_mode = fence.mode;
        (args.swizzle_mode, args.phys_swizzle_mode) = (fence.swizzle_mode(), fence.swizzle_mode());
        Ok(())
    }
}
