//! What the three ways of sharing memory have in common: handing it to and from OpenCL.

use opencl_sys::*;

use super::argument::Handles;
use super::queue::Order;
use crate::core::context::Context;
use crate::core::memory::{Memory, Request};
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::core::sharing::{Import, Origin, await_exporters};
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// For an object of another API's, which takes only flags for kernels.
pub fn request(context: &Ref<Context>, flags: cl_mem_flags) -> Result<Request<'static>> {
    let is_valid = matches!(flags, 0 | CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    require(is_valid, Error::InvalidValue)?;
    super::memory::request(context.clone(), &[], flags, std::ptr::null_mut())
}

/// Imported objects that a command lists.
pub struct Objects(pub Vec<Ref<Memory>>);

impl Objects {
    /// Also gives what `pick` makes of each one's origin. Where that is nothing, it is an `error`.
    pub fn listed<T>(
        count: cl_uint,
        handles: &Handles<Memory>,
        error: Error,
        pick: impl Fn(&Origin) -> Option<T>,
    ) -> Result<(Self, Vec<T>)> {
        let objects = handles.list(count)?;
        let picked = objects.iter().map(|object| pick(&object.import()?.origin));
        let picked = picked.collect::<Option<_>>().ok_or(error)?;
        Ok((Self(objects), picked))
    }

    pub fn are_of(&self, queue: &Queue) -> bool {
        self.0.iter().all(|object| object.context == queue.context)
    }

    pub fn imports(&self) -> impl Iterator<Item = &Import> {
        self.0.iter().filter_map(|object| object.import())
    }

    pub fn acquire(
        &self,
        queue: &Ref<Queue>,
        command: cl_command_type,
        order: Order,
    ) -> Result<()> {
        let work = if self.0.is_empty() { Work::Nothing } else { await_exporters(&self.0) };
        order.enqueue(queue, command, work)?;
        self.imports().for_each(Import::acquire);
        Ok(())
    }

    /// If it `waits`, the other API may use the objects as soon as it returns.
    pub fn release(
        &self,
        queue: &Ref<Queue>,
        command: cl_command_type,
        order: Order,
        waits: bool,
    ) -> Result<()> {
        let (event, place) = order.start(queue, command, Work::Nothing)?;
        self.imports().for_each(Import::release);
        if waits && !self.0.is_empty() {
            queue.context.scheduler.wait(std::slice::from_ref(&event));
            queue.context.scheduler.check_alive()?;
        }
        place.inspect(|place| place.set(|| event.into_handle()));
        Ok(())
    }
}
