//! Checking the sizes of a launch, and completing them.

use cruller_gen::batch::{Executable, Range};

use super::local_size;
use crate::device::Device;
use crate::error::{Error, Result, require};

/// When the last group of a dimension may be smaller than the rest.
#[derive(Clone, Copy)]
pub struct Uneven {
    /// With a local size that is given.
    pub if_given: bool,
    /// With one that the driver chooses.
    pub if_chosen: bool,
}

/// The sizes of a launch as an application or a kernel gives them, padded to three dimensions.
pub struct Shape {
    dimensions: u32,
    offset: [u64; 3],
    global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl Shape {
    /// Values beyond `dimensions` are ignored.
    pub fn new(
        dimensions: u32,
        offset: [u64; 3],
        global: [u64; 3],
        local: Option<[u64; 3]>,
    ) -> Self {
        let padded = |mut values: [u64; 3], padding| {
            values.iter_mut().skip(dimensions as usize).for_each(|value| *value = padding);
            values
        };
        let local = local.map(|local| padded(local, 1));
        Self { dimensions, offset: padded(offset, 0), global: padded(global, 1), local }
    }

    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    /// For a shape that is not empty.
    pub fn range(self, device: &Device, executable: &Executable, uneven: Uneven) -> Result<Range> {
        let (Self { dimensions, offset, global, local }, code) = (self, &executable.kernel);
        let ids_fit = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        require(ids_fit, Error::InvalidGlobalOffset)?;

        let limit = device.group_limit(executable) as u64;
        let required = code.signature.required_local_size.map(|sizes| sizes.map(u64::from));
        let local = match local.or(required) {
            Some(local) => {
                require(required.is_none_or(|sizes| sizes == local), Error::InvalidWorkGroupSize)?;
                let sides_fit = local.iter().all(|&size| size <= device.max_group_size as u64);
                require(sides_fit, Error::InvalidWorkItemSize)?;
                let is_valid = (1..=limit).contains(&local.iter().product())
                    && (uneven.if_given
                        || (0..3).all(|axis| global[axis].is_multiple_of(local[axis])));
                require(is_valid, Error::InvalidWorkGroupSize).map(|()| local)?
            }
            None if uneven.if_chosen => local_size::choose_freely(global, limit, code.simd.into()),
            None => local_size::choose(global, limit, code.simd.into()),
        };
        Ok(Range { dimensions, offset, global, local: local.map(|size| size as u32) })
    }
}
