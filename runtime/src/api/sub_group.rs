//! How a kernel's work-groups divide into sub-groups.

use std::ffi::c_void;

use opencl_sys::*;

use super::argument::{In, Out};
use super::info::Info;
use super::kernel::{built_for, group_size};
use crate::core::kernel::Kernel;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// One to three sizes.
fn sizes(bytes: usize, input: &In<c_void>) -> Result<Vec<usize>> {
    require(
        [1, 2, 3].map(|count| count * size_of::<usize>()).contains(&bytes),
        Error::InvalidValue,
    )?;
    let (sizes, _) = input.bytes(bytes).ok_or(Error::InvalidValue)?.as_chunks();
    Ok(sizes.iter().copied().map(usize::from_ne_bytes).collect())
}

pub fn info(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: In<c_void>,
    room: usize,
    value: Out<c_void>,
    size: Out<usize>,
) -> Result<()> {
    let (device, executable) = built_for(&kernel, &device)?;
    let (signature, width) = (&executable.kernel.signature, executable.sub_group_size() as usize);
    let most_items = group_size(device, executable);
    let info: Info = match (name, sizes(input_bytes, &input).as_deref()) {
        (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, Ok(_)) => width.into(),
        (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, Ok(local)) => {
            local.iter().fold(1, |items, &size| size.saturating_mul(items)).div_ceil(width).into()
        }
        (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, Ok(&[count])) => {
            let required =
                signature.required_local_size.map(|sizes| sizes.map(|size| size as usize));
            let local = required.unwrap_or([count.saturating_mul(width), 1, 1]);
            // The room for the answer tells its dimensions.
            let dimensions =
                if value.is_null() { 3 } else { (room / size_of::<usize>()).clamp(1, 3) };
            let items =
                local[..dimensions].iter().fold(1, |items, &size| size.saturating_mul(items));
            let suits = (1..=most_items).contains(&items)
                && items.div_ceil(width) == count
                && local[dimensions..].iter().all(|&size| size == 1);
            local[..dimensions].iter().map(|&size| if suits { size } else { 0 }).collect()
        }
        (CL_KERNEL_MAX_NUM_SUB_GROUPS, _) => most_items.div_ceil(width).into(),
        // OpenCL C has no way to ask for a number.
        (CL_KERNEL_COMPILE_NUM_SUB_GROUPS, _) => 0usize.into(),
        (CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, _) => {
            (signature.required_sub_group_size.unwrap_or(0) as usize).into()
        }
        _ => return Err(Error::InvalidValue),
    };
    info.answer(room, &value, &size)
}
