//! Contexts.

use std::ffi::CString;
use std::ptr;

use opencl_sys::*;

use super::argument::{Handles, In, NotifyFunction, UserData};
use super::info::Info;
use super::{device, va};
use crate::core::context::{Context, Notify};
use crate::core::platform::Platform;
use crate::core::sharing::Partner;
use crate::core::sharing::gl::{self, System};
use crate::core::sharing::va::Display;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// The names and values in a property list, in which no name may come twice.
pub fn property_pairs<T: PartialEq>(list: &[T], repeated: Error) -> Result<&[[T; 2]]> {
    let (pairs, _) = list.as_chunks::<2>();
    for (index, [name, _]) in pairs.iter().enumerate() {
        require(pairs[..index].iter().all(|[earlier, _]| earlier != name), repeated)?;
    }
    Ok(pairs)
}

/// Checks a context's properties, and finds the other API that they name, if any.
pub fn partner(properties: &[cl_context_properties], invalid: Error) -> Result<Option<Partner>> {
    let (mut user_sync, mut va_display, mut gl_context) = (None, 0, 0);
    let mut gl_displays = Vec::new();
    for &[name, value] in property_pairs(properties, invalid)? {
        let value = value as usize;
        match name {
            CL_CONTEXT_PLATFORM => {
                require(value == Platform::get().handle().addr(), Error::InvalidPlatform)?;
            }
            CL_CONTEXT_INTEROP_USER_SYNC if value <= 1 => user_sync = Some(value == 1),
            va::CONTEXT_DISPLAY => va_display = value,
            CL_GL_CONTEXT_KHR => gl_context = value,
            CL_EGL_DISPLAY_KHR => gl_displays.push((System::Egl, value)),
            CL_GLX_DISPLAY_KHR => gl_displays.push((System::Glx, value)),
            CL_WGL_HDC_KHR | CL_CGL_SHAREGROUP_KHR => require(value == 0, Error::InvalidOperation)?,
            _ => return Err(invalid),
        }
    }
    gl_displays.retain(|&(_, display)| display != 0);
    let wants_gl = gl_context != 0 || !gl_displays.is_empty();
    require(gl_displays.len() <= 1 && !(wants_gl && va_display != 0), Error::InvalidOperation)?;
    if wants_gl {
        require(user_sync.is_none(), invalid)?;
        let named = gl_displays.pop().filter(|_| gl_context != 0);
        // SAFETY: the application vouches for the handles.
        let found =
            named.and_then(|(system, it)| unsafe { gl::Context::new(system, it, gl_context) });
        return Ok(Some(Partner::Gl(found.ok_or(Error::InvalidGlShareGroup)?)));
    }
    let find = || {
        let (handle, user_sync) =
            (ptr::with_exposed_provenance(va_display), user_sync == Some(true));
        // SAFETY: as above.
        unsafe { Display::new(handle, user_sync) }
            .map(Partner::Va)
            .ok_or(Error::InvalidMediaAdapter)
    };
    (va_display != 0).then(find).transpose()
}

fn mismatch(partner: &Partner) -> Error {
    match partner {
        Partner::Va(_) => Error::InvalidMediaAdapter,
        Partner::Gl(_) => Error::InvalidGlShareGroup,
    }
}

fn notifier(function: Option<NotifyFunction>, data: UserData) -> Result<Option<Notify>> {
    data.check_with(&function)?;
    Ok(function.map(|function| -> Notify {
        Box::new(move |message| {
            let message = CString::new(message).unwrap_or_default();
            // SAFETY: the application registered the function for these arguments.
            unsafe { function(message.as_ptr(), ptr::null(), 0, data.get()) };
        })
    }))
}

pub fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: Handles<Device>,
    function: Option<NotifyFunction>,
    data: UserData,
) -> Result<Ref<Context>> {
    let partner = partner(properties.properties(), Error::InvalidProperty)?;
    let (notify, devices) = (notifier(function, data)?, devices.nonempty_list(count)?);
    if let Some(partner) = &partner {
        require(devices.iter().all(|device| partner.runs_on(device)), mismatch(partner))?;
    }
    Context::create(&devices, properties.properties(), partner, notify)
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    device_type: cl_device_type,
    function: Option<NotifyFunction>,
    data: UserData,
) -> Result<Ref<Context>> {
    let partner = partner(properties.properties(), Error::InvalidProperty)?;
    let notify = notifier(function, data)?;
    let mut devices = device::of_type(device_type)?.to_vec();
    require(!devices.is_empty(), Error::DeviceNotFound)?;
    if let Some(partner) = &partner {
        devices.retain(|device| partner.runs_on(device));
        require(!devices.is_empty(), mismatch(partner))?;
    }
    Context::create(&devices, properties.properties(), partner, notify)
}

pub fn info(context: Ref<Context>, name: cl_context_info) -> Result<Info> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.references().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as cl_uint).into(),
        CL_CONTEXT_DEVICES => context.devices.iter().collect(),
        CL_CONTEXT_PROPERTIES => context.properties.iter().copied().collect(),
        _ => return Err(Error::InvalidValue),
    })
}
