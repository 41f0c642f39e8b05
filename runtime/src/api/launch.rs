//! Commands that run a kernel.

use std::sync::Arc;

use cruller_gen::batch::Executable;
use opencl_sys::*;

use super::argument::{In, Out};
use super::queue::Order;
use crate::core::kernel::Kernel;
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::core::shape::{Shape, Uneven};
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// A null global size gives an empty shape.
fn shape(
    dimensions: cl_uint,
    offset: &In<usize>,
    global: &In<usize>,
    local: Option<&In<usize>>,
) -> Result<Shape> {
    require((1..=3).contains(&dimensions), Error::InvalidWorkDimension)?;
    let read = |values: &In<usize>| {
        let values = values.slice(dimensions as usize)?;
        Some(std::array::from_fn(|axis| values.get(axis).map_or(0, |&value| value as u64)))
    };
    let [offset, global] = [offset, global].map(|values| read(values).unwrap_or_default());
    Ok(Shape::new(dimensions, offset, global, local.and_then(read)))
}

fn executable<'a>(queue: &Queue, kernel: &'a Kernel) -> Result<&'a Arc<Executable>> {
    require(kernel.program.context == queue.context, Error::InvalidContext)?;
    kernel.executable(queue.device()).ok_or(Error::InvalidProgramExecutable)
}

fn work(queue: &Ref<Queue>, kernel: &Kernel, shape: Shape) -> Result<Work> {
    let executable = executable(queue, kernel)?;
    if shape.is_empty() {
        return require(kernel.has_all_arguments(), Error::InvalidKernelArgs)
            .map(|()| Work::Nothing);
    }
    let if_given = executable.kernel.signature.allows_uneven_groups;
    let if_chosen =
        shape.local.is_none() && (if_given || !kernel.notices_groups(&executable.kernel));
    let range = shape.range(queue.device(), executable, Uneven { if_given, if_chosen })?;
    kernel.launch(queue, executable, range)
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
    let work = work(&queue, &kernel, shape(dimensions, &offset, &global, Some(&local))?)?;
    order.enqueue(&queue, CL_COMMAND_NDRANGE_KERNEL, work)
}

pub fn task(queue: Ref<Queue>, kernel: Ref<Kernel>, order: Order) -> Result<()> {
    let shape = Shape::new(1, [0; 3], [1; 3], Some([1; 3]));
    order.enqueue(&queue, CL_COMMAND_TASK, work(&queue, &kernel, shape)?)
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
    require(!queue.is_on_device(), Error::InvalidCommandQueue)?;
    let shape = shape(dimensions, &offset, &global, None)?;
    let executable = executable(&queue, &kernel)?;
    require(!shape.is_empty(), Error::InvalidGlobalWorkSize)?;
    // A kernel that cannot tell would be given uneven groups, which it may not ask for.
    let if_given = executable.kernel.signature.allows_uneven_groups;
    let range =
        shape.range(queue.device(), executable, Uneven { if_given, if_chosen: if_given })?;
    require(!suggestion.is_null(), Error::InvalidValue)?;
    require(kernel.has_all_arguments(), Error::InvalidKernelArgs)?;
    suggestion.set_all(range.local.into_iter().take(dimensions as usize).map(|size| size as usize));
    Ok(())
}
