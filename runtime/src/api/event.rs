//! Events.

use opencl_sys::*;

use super::argument::{EventFunction, Handles, UserData};
use super::info::Info;
use crate::core::context::Context;
use crate::core::event::{Callback, Event, Moment};
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub fn create_user(context: Ref<Context>) -> Result<Ref<Event>> {
    Ok(Event::user(context))
}

pub fn set_user_status(event: Ref<Event>, status: cl_int) -> Result<()> {
    require(event.command == CL_COMMAND_USER, Error::InvalidEvent)?;
    require(status <= CL_COMPLETE, Error::InvalidValue)?;
    event.context.scheduler.finish_user_event(&event, status)
}

pub fn wait(count: cl_uint, list: Handles<Event>) -> Result<()> {
    let events = list.nonempty_list(count)?;
    let context = &events[0].context;
    require(events.iter().all(|event| event.context == *context), Error::InvalidContext)?;
    context.scheduler.wait(&events);
    require(events.iter().all(|event| event.status() == CL_COMPLETE), Error::WaitListFailed)
}

pub fn set_callback(
    event: Ref<Event>,
    status: cl_int,
    function: Option<EventFunction>,
    data: UserData,
) -> Result<()> {
    let function = function.ok_or(Error::InvalidValue)?;
    require(matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE), Error::InvalidValue)?;
    // SAFETY: the application registered the function for these arguments.
    let call = Box::new(move |handle, status| unsafe { function(handle, status, data.get()) });
    event.add_callback(Callback { status, call });
    event.flush();
    Ok(())
}

pub fn info(event: Ref<Event>, name: cl_event_info) -> Result<Info> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue.as_ref().into(),
        CL_EVENT_CONTEXT => (&event.context).into(),
        CL_EVENT_COMMAND_TYPE => event.command.into(),
        CL_EVENT_REFERENCE_COUNT => event.references().into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            event.flush();
            event.status().into()
        }
        _ => return Err(Error::InvalidValue),
    })
}

pub fn profiling_info(event: Ref<Event>, name: cl_profiling_info) -> Result<Info> {
    let moment = match name {
        CL_PROFILING_COMMAND_QUEUED => Moment::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Moment::Submitted,
        CL_PROFILING_COMMAND_START => Moment::Started,
        CL_PROFILING_COMMAND_END => Moment::Ended,
        CL_PROFILING_COMMAND_COMPLETE => Moment::Completed,
        _ => return Err(Error::InvalidValue),
    };
    event.time(moment).map(Info::from).ok_or(Error::ProfilingInfoNotAvailable)
}
