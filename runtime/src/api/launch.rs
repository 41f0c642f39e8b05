//! Commands that run a kernel.

use std::sync::Arc;

use cruller_gen::batch::{Executable, Range};
use cruller_gen::program::Signature;
use opencl_sys::*;

use super::argument::{In, Out};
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

impl Request {
    fn new(
        dimensions: cl_uint,
        offset: &In<usize>,
        global: &In<usize>,
        local: Option<&In<usize>>,
    ) -> Result<Self> {
        require((1..=3).contains(&dimensions), Error::InvalidWorkDimension)?;
        let padded = |values: &In<usize>, padding| {
            let values = values.slice(dimensions as usize)?;
            Some(std::array::from_fn(|axis| {
                values.get(axis).map_or(padding, |&value| value as u64)
            }))
        };
        Ok(Self {
            dimensions,
            offset: padded(offset, 0).unwrap_or_default(),
            global: padded(global, 1).unwrap_or_default(),
            local: local.and_then(|local| padded(local, 1)),
        })
    }

    /// Gives nothing if there are no work-items.
    fn plan<'a>(
        self,
        queue: &Queue,
        kernel: &'a Kernel,
    ) -> Result<Option<(&'a Arc<Executable>, Range)>> {
        require(kernel.program.context == queue.context, Error::InvalidContext)?;
        let executable =
            kernel.executable(queue.device()).ok_or(Error::InvalidProgramExecutable)?;
        let code = &executable.kernel;
        let Self { dimensions, offset, global, local } = self;
        if global.contains(&0) {
            return Ok(None);
        }
        let ids_fit = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        require(ids_fit, Error::InvalidGlobalOffset)?;

        let limit = queue.device().group_limit(executable) as u64;
        let required = code.signature.required_local_size.map(|sizes| sizes.map(u64::from));
        let may_be_uneven = code.signature.allows_uneven_groups;
        let local = match local.or(required) {
            Some(local) => {
                require(required.is_none_or(|sizes| sizes == local), Error::InvalidWorkGroupSize)?;
                require(local.iter().all(|&size| size <= limit), Error::InvalidWorkItemSize)?;
                let is_valid = (1..=limit).contains(&local.iter().product())
                    && (may_be_uneven
                        || (0..3).all(|axis| global[axis].is_multiple_of(local[axis])));
                require(is_valid, Error::InvalidWorkGroupSize).map(|()| local)?
            }
            None if kernel.notices_groups(code) && !may_be_uneven => {
                local_size::choose(global, limit, code.simd.into())
            }
            None => local_size::choose_freely(global, limit, code.simd.into()),
        };
        Ok(Some((
            executable,
            Range { dimensions, offset, global, local: local.map(|size| size as u32) },
        )))
    }

    fn work(self, queue: &Ref<Queue>, kernel: &Kernel) -> Result<Work> {
        let plan = self.plan(queue, kernel)?;
        plan.map_or(Ok(Work::Nothing), |(executable, range)| {
            kernel.launch(queue, executable, range)
        })
    }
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
    let work = Request::new(dimensions, &offset, &global, Some(&local))?.work(&queue, &kernel)?;
    order.enqueue(&queue, CL_COMMAND_NDRANGE_KERNEL, work)
}

pub fn task(queue: Ref<Queue>, kernel: Ref<Kernel>, order: Order) -> Result<()> {
    let request = Request { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    order.enqueue(&queue, CL_COMMAND_TASK, request.work(&queue, &kernel)?)
}

/// A size that is as good as the driver's own choice, and that a launch accepts.
pub fn suggest_local_size(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggestion: Out<usize>,
) -> Result<()> {
    let plan = Request::new(dimensions, &offset, &global, None)?.plan(&queue, &kernel)?;
    let (executable, range) = plan.ok_or(Error::InvalidGlobalWorkSize)?;
    require(!suggestion.is_null(), Error::InvalidValue)?;
    require(kernel.has_all_arguments(), Error::InvalidKernelArgs)?;
    let (code, limit) = (&executable.kernel, queue.device().group_limit(executable) as u64);
    // A kernel that cannot tell may have been given uneven groups, which it may not ask for.
    let local = match code.signature {
        Signature { allows_uneven_groups: false, required_local_size: None, .. } => {
            local_size::choose(range.global, limit, code.simd.into())
        }
        _ => range.local.map(u64::from),
    };
    suggestion.set_all(local.into_iter().take(dimensions as usize).map(|size| size as usize));
    Ok(())
}
