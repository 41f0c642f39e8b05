//! Command queues, and the commands that only order others.

use cruller_gen::program::children::RECORD_BYTES;
use opencl_sys::*;

use super::argument::{Counted, Handles, In, Out};
use super::context::property_pairs;
use super::info::Info;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// All that OpenCL 1.2 knows, and so all that its calls take.
const HOST_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

/// What a command waits for, and where its event goes.
#[derive(Default)]
pub struct Order {
    wait_list: Vec<Ref<Event>>,
    event: Option<Out<cl_event>>,
    blocking: bool,
}

impl Order {
    pub fn new(count: cl_uint, list: Handles<Event>, event: Out<cl_event>) -> Result<Self> {
        let wait_list = list.list(count).map_err(|_| Error::InvalidEventWaitList)?;
        Ok(Self { wait_list, event: Some(event), blocking: false })
    }

    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }

    pub fn enqueue(self, queue: &Ref<Queue>, command: cl_command_type, work: Work) -> Result<()> {
        if let (event, Some(place)) = self.start(queue, command, work)? {
            place.set(|| event.into_handle());
        }
        Ok(())
    }

    /// Leaves it to the caller to give the application its event.
    pub fn start(
        self,
        queue: &Ref<Queue>,
        command: cl_command_type,
        work: Work,
    ) -> Result<(Ref<Event>, Option<Out<cl_event>>)> {
        for event in &self.wait_list {
            require(event.context == queue.context, Error::InvalidContext)?;
            let is_fence = event.command == CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR;
            require(!is_fence || command == CL_COMMAND_ACQUIRE_GL_OBJECTS, Error::InvalidEvent)?;
        }
        Ok((queue.enqueue(command, work, self.wait_list, self.blocking)?, self.event))
    }
}

fn create_queue(
    context: Ref<Context>,
    device: Ref<Device>,
    flags: cl_command_queue_properties,
    bytes: Option<u32>,
    properties: &[cl_queue_properties],
) -> Result<Ref<Queue>> {
    const KNOWN: cl_command_queue_properties =
        HOST_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let index = context.index_of(&device)?;
    let implies = |flag, other| flags & flag == 0 || flags & other != 0;
    let is_valid = flags & !KNOWN == 0
        && implies(CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE)
        && implies(CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    require(is_valid, Error::InvalidValue)?;
    let is_offered = flags & CL_QUEUE_ON_DEVICE == 0 || device.gpu.model.chip.can_enqueue();
    require(is_offered, Error::InvalidQueueProperties)?;
    let create = || Queue::create(context.clone(), index, flags, bytes, properties);
    if flags & CL_QUEUE_ON_DEVICE_DEFAULT == 0 {
        return Ok(create());
    }
    Ok(context.default_queue_or(index, create))
}

pub fn set_default(
    context: Ref<Context>,
    device: Ref<Device>,
    queue: Option<Ref<Queue>>,
) -> Result<()> {
    let index = context.index_of(&device)?;
    require(device.gpu.model.chip.can_enqueue(), Error::InvalidOperation)?;
    let suits = |queue: &Ref<Queue>| {
        queue.is_on_device() && queue.context == context && queue.engine == index
    };
    queue.filter(suits).map(|queue| queue.make_default()).ok_or(Error::InvalidCommandQueue)
}

pub fn create(
    context: Ref<Context>,
    device: Ref<Device>,
    flags: cl_command_queue_properties,
) -> Result<Ref<Queue>> {
    require(flags & !HOST_FLAGS == 0, Error::InvalidValue)?;
    create_queue(context, device, flags, None, &[])
}

pub fn create_with_properties(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    let (mut flags, mut size) = (0, None);
    for &[name, value] in property_pairs(properties.properties(), Error::InvalidValue)? {
        match name.try_into() {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => size = Some(value),
            _ => return Err(Error::InvalidValue),
        }
    }
    let is_valid = |size| flags & CL_QUEUE_ON_DEVICE != 0 && size <= RECORD_BYTES.into();
    require(size.is_none_or(is_valid), Error::InvalidValue)?;
    create_queue(context, device, flags, size.map(|size| size as u32), properties.properties())
}

pub fn set_property(
    queue: Ref<Queue>,
    flags: cl_command_queue_properties,
    enable: bool,
    old: Out<cl_command_queue_properties>,
) -> Result<()> {
    require(!queue.is_on_device(), Error::InvalidCommandQueue)?;
    require(flags & !HOST_FLAGS == 0, Error::InvalidValue)?;
    let before = queue.change_flags(flags, enable)?;
    old.set(|| before);
    Ok(())
}

pub fn release(Counted(queue): Counted<Queue>) -> Result<()> {
    let Some(queue) = queue else { return Ok(()) };
    queue.context.scheduler.flush();
    queue.release()
}

pub fn info(queue: Ref<Queue>, name: cl_command_queue_info) -> Result<Info> {
    Ok(match name {
        CL_QUEUE_CONTEXT => (&queue.context).into(),
        CL_QUEUE_DEVICE => queue.device().into(),
        CL_QUEUE_REFERENCE_COUNT => queue.references().into(),
        CL_QUEUE_PROPERTIES => queue.flags().into(),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties.iter().copied().collect(),
        CL_QUEUE_DEVICE_DEFAULT => queue.context.default_queue(queue.engine).as_ref().into(),
        CL_QUEUE_SIZE if queue.is_on_device() => {
            queue.bytes.unwrap_or(queue.device().descriptor.preferred_queue_bytes).into()
        }
        CL_QUEUE_SIZE => return Err(Error::InvalidCommandQueue),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn flush(queue: Ref<Queue>) -> Result<()> {
    require(!queue.is_on_device(), Error::InvalidCommandQueue)?;
    queue.context.scheduler.flush();
    queue.context.scheduler.check_alive()
}

pub fn finish(queue: Ref<Queue>) -> Result<()> {
    require(!queue.is_on_device(), Error::InvalidCommandQueue)?;
    queue.finish()
}

pub fn marker(queue: Ref<Queue>, order: Order) -> Result<()> {
    order.enqueue(&queue, CL_COMMAND_MARKER, Work::Nothing)
}

pub fn barrier(queue: Ref<Queue>, order: Order) -> Result<()> {
    order.enqueue(&queue, CL_COMMAND_BARRIER, Work::Nothing)
}

pub fn plain_marker(queue: Ref<Queue>, event: Out<cl_event>) -> Result<()> {
    require(!event.is_null(), Error::InvalidValue)?;
    marker(queue, Order { event: Some(event), ..Order::default() })
}

pub fn plain_barrier(queue: Ref<Queue>) -> Result<()> {
    barrier(queue, Order::default())
}

pub fn wait_for_events(queue: Ref<Queue>, count: cl_uint, list: Handles<Event>) -> Result<()> {
    barrier(queue, Order { wait_list: list.nonempty_list(count)?, ..Order::default() })
}
