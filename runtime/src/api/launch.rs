//! Commands that run a kernel.

use cruller_gen::batch::Range;
use opencl_sys::*;

use super::argument::In;
use super::queue::Order;
use crate::core::kernel::Kernel;
use crate::core::local_size;
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// The sizes of a launch as the application gives them, padded to three dimensions.
struct Request {
    dimensions: u32,
    offset: [u64; 3],
    global: [u64; 3],
    local: Option<[u64; 3]>,
}

pub fn range(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    order: Order,
) -> Result<()> {
    require((1..=3).contains(&dimensions), Error::InvalidWorkDimension)?;
    let padded = |values: In<usize>, padding| {
        let values = values.slice(dimensions as usize)?;
        Some(std::array::from_fn(|axis| values.get(axis).map_or(padding, |&value| value as u64)))
    };
    let request = Request {
        dimensions,
        offset: padded(offset, 0).unwrap_or_default(),
        global: padded(global, 1).unwrap_or_default(),
        local: padded(local, 1),
    };
    order.enqueue(&queue, CL_COMMAND_NDRANGE_KERNEL, work(&queue, &kernel, request)?)
}

pub fn task(queue: Ref<Queue>, kernel: Ref<Kernel>, order: Order) -> Result<()> {
    let request = Request { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    order.enqueue(&queue, CL_COMMAND_TASK, work(&queue, &kernel, request)?)
}

fn check_local_size(global: [u64; 3], local: [u64; 3], limit: u64) -> Result<[u64; 3]> {
    require(local.iter().all(|&size| size <= limit), Error::InvalidWorkItemSize)?;
    let is_valid = (1..=limit).contains(&local.iter().product())
        && (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
    require(is_valid, Error::InvalidWorkGroupSize).map(|()| local)
}

fn work(queue: &Queue, kernel: &Kernel, request: Request) -> Result<Work> {
    require(kernel.program.context == queue.context, Error::InvalidContext)?;
    let executable = kernel.executable(queue.device()).ok_or(Error::InvalidProgramExecutable)?;
    let code = &executable.kernel;
    let Request { dimensions, offset, global, local } = request;
    if global.contains(&0) {
        return Ok(Work::Nothing);
    }
    let ids_fit = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
    require(ids_fit, Error::InvalidGlobalOffset)?;

    let limit = queue.device().group_limit(executable) as u64;
    let required = code.signature.required_local_size.map(|sizes| sizes.map(u64::from));
    let local = match local.or(required) {
        Some(local) => {
            require(required.is_none_or(|sizes| sizes == local), Error::InvalidWorkGroupSize)?;
            check_local_size(global, local, limit)?
        }
        None if kernel.notices_groups(code) => local_size::choose(global, limit, code.simd.into()),
        None => local_size::choose_freely(global, limit, code.simd.into()),
    };
    kernel.launch(
        queue,
        executable,
        Range { dimensions, offset, global, local: local.map(|size| size as u32) },
    )
}
