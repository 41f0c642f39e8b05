//! The entry points: each checks its arguments and hands the work to `core`.

#![allow(clippy::too_many_arguments, reason = "the specification fixes the signatures")]

mod argument;
mod context;
mod device;
mod dispatch;
mod entry;
mod event;
mod external;
mod gl;
mod image;
mod image_transfer;
mod info;
mod kernel;
mod launch;
mod memory;
mod native;
mod pipe;
mod platform;
mod program;
mod queue;
mod sampler;
mod shared;
mod sharing;
mod sub_group;
mod transfer;
mod va;

pub use dispatch::DISPATCH;

use crate::error::{Error, Result};
use crate::object::{Kind, Ref};
use argument::{Counted, ObjectFunction, UserData};

fn retain<T: Kind>(Counted(object): Counted<T>) -> Result<()> {
    if let Some(object) = object {
        object.into_handle();
    }
    Ok(())
}

fn release<T: Kind>(Counted(object): Counted<T>) -> Result<()> {
    object.map_or(Ok(()), |object| object.release())
}

fn set_destructor<T: Kind>(
    object: Ref<T>,
    function: Option<ObjectFunction>,
    data: UserData,
) -> Result<()> {
    let function = function.ok_or(Error::InvalidValue)?;
    // SAFETY: the application registered the function for these arguments.
    object.on_destroy(Box::new(move |handle| unsafe { function(handle, data.get()) }));
    Ok(())
}
