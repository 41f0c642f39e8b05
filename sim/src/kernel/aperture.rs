//! Mappings through the aperture, in which a tiled object looks linear.
//!
//! Page tables cannot do that, so the view is a copy. It and the object are brought into step
//! whenever the object is submitted, waited for, moved to a CPU domain or shared.

use std::io;
use std::sync::Arc;

use super::Object;
use super::tiling::FenceRegister;

/// Tiling keeps runs of this many bytes together.
type Run = [u8; 16];

#[derive(Default)]
pub(super) struct Aperture {
    pub fence: FenceRegister,
    pub view: Option<Arc<Object>>,
    /// The view as it was last left, which shows what the CPU has written since.
    seen: Vec<Run>,
}

impl Aperture {
    pub fn open(&mut self, object: &Object) -> io::Result<()> {
        if self.view.is_none() {
            self.view = Some(Arc::new(Object::allocate(object.bytes())?));
            self.seen = vec![Run::default(); object.bytes() as usize / size_of::<Run>()];
        }
        self.refresh(object);
        Ok(())
    }

    pub fn refresh(&mut self, object: &Object) {
        let Self { fence, view: Some(view), seen } = self else { return };
        let pitch = fence.pitch() as usize;
        let columns: Vec<_> =
            (0..pitch).step_by(size_of::<Run>()).map(|x| (x, fence.locate(x, 0))).collect();
        for (y, seen) in seen.chunks_mut(columns.len()).enumerate() {
            let row = fence.locate(0, y);
            for (seen, &(x, column)) in seen.iter_mut().zip(&columns) {
                let stored = fence.swizzled(row + column);
                if (stored as u64) < object.bytes() {
                    // SAFETY: both offsets start whole runs within live objects of the same size.
                    unsafe {
                        let view = view.host().add(y * pitch + x);
                        merge(view.cast(), object.host().add(stored).cast(), seen);
                    }
                }
            }
        }
    }
}

/// Carries what has changed on either side to the other.
///
/// # Safety
/// Both pointers are valid.
#[inline]
unsafe fn merge(view: *mut Run, stored: *mut Run, seen: &mut Run) {
    // SAFETY: the caller's contract.
    unsafe {
        let (viewed, held, old) = (view.read(), stored.read(), *seen);
        if viewed == old && held == old {
            return;
        }
        // Only the bytes that changed, since the CPU and the GPU may be writing the others.
        for (byte, seen) in seen.iter_mut().enumerate() {
            if viewed[byte] != *seen {
                *seen = viewed[byte];
                stored.cast::<u8>().add(byte).write(*seen);
            } else if held[byte] != *seen {
                *seen = held[byte];
                view.cast::<u8>().add(byte).write(*seen);
            }
        }
    }
}
