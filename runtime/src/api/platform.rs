//! The platform, and the symbols by which the ICD loader finds it.

use std::ffi::{c_char, c_void};
use std::ptr;

use opencl_sys::*;

use super::argument::{Argument, In, Out};
use super::entry::{Creating, Enqueuing, Status, guarded};
use super::info::Info;
use super::{DISPATCH, external, launch, va};
use crate::core::compiler;
use crate::core::platform::{self, Platform};
use crate::device::clock;
use crate::error::{Error, Result, require};
use crate::object::{Kind, Object, Ref};

/// # Safety
/// As for `clGetPlatformIDs`.
#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller's contract.
    DISPATCH
        .clGetPlatformIDs
        .map_or(CL_INVALID_OPERATION, |entry| unsafe { entry(room, platforms, count) })
}

/// # Safety
/// As the specification says.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the caller's contract.
    DISPATCH
        .clGetPlatformInfo
        .map_or(CL_INVALID_OPERATION, |entry| unsafe { entry(platform, name, room, value, size) })
}

/// # Safety
/// `name` must be null or a string.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe { function_address(name) }
}

/// The table must not name an exported symbol, which could resolve to the loader's function.
///
/// # Safety
/// `name` must be null or a string.
pub unsafe extern "C" fn function_address(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's contract.
    unsafe { function_address_for(Platform::get().handle(), name) }
}

/// # Safety
/// `platform` must be null or a handle, and `name` null or a string.
pub unsafe extern "C" fn function_address_for(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let address = guarded(|| {
        // SAFETY: the caller's contract.
        let (_, name) =
            unsafe { (Object::<Platform>::from_handle(platform)?, In::from_raw(name)?) };
        Ok(name.text().and_then(extension_function))
    });
    address.ok().flatten().unwrap_or(ptr::null_mut())
}

fn extension_function(name: &[u8]) -> Option<*mut c_void> {
    macro_rules! find {
        ($($name:ident: $function:expr,)*) => {
            $(if name == stringify!($name).as_bytes() {
                return $function.map(|function| function as *mut c_void);
            })*
        };
    }
    find! {
        clIcdGetPlatformIDsKHR: DISPATCH.clGetPlatformIDs,
        clCreateCommandQueueWithPropertiesKHR: DISPATCH.clCreateCommandQueueWithProperties,
        clCreateProgramWithILKHR: DISPATCH.clCreateProgramWithIL,
        clGetKernelSubGroupInfoKHR: DISPATCH.clGetKernelSubGroupInfoKHR,
        clGetKernelSuggestedLocalWorkSizeKHR: launch::suggest_local_size.status(),
        clEnqueueAcquireExternalMemObjectsKHR: external::acquire.enqueuing(),
        clEnqueueReleaseExternalMemObjectsKHR: external::release.enqueuing(),
        clGetDeviceIDsFromVA_APIMediaAdapterINTEL: va::devices.status(),
        clCreateFromVA_APIMediaSurfaceINTEL: va::create.creating(),
        clEnqueueAcquireVA_APIMediaSurfacesINTEL: va::acquire.enqueuing(),
        clEnqueueReleaseVA_APIMediaSurfacesINTEL: va::release.enqueuing(),
        clGetGLContextInfoKHR: DISPATCH.clGetGLContextInfoKHR,
        clCreateFromGLBuffer: DISPATCH.clCreateFromGLBuffer,
        clCreateFromGLTexture: DISPATCH.clCreateFromGLTexture,
        clCreateFromGLTexture2D: DISPATCH.clCreateFromGLTexture2D,
        clCreateFromGLTexture3D: DISPATCH.clCreateFromGLTexture3D,
        clCreateFromGLRenderbuffer: DISPATCH.clCreateFromGLRenderbuffer,
        clGetGLObjectInfo: DISPATCH.clGetGLObjectInfo,
        clGetGLTextureInfo: DISPATCH.clGetGLTextureInfo,
        clEnqueueAcquireGLObjects: DISPATCH.clEnqueueAcquireGLObjects,
        clEnqueueReleaseGLObjects: DISPATCH.clEnqueueReleaseGLObjects,
        clCreateEventFromGLsyncKHR: DISPATCH.clCreateEventFromGLsyncKHR,
    }
    None
}

/// The protocol by which platforms and devices are listed.
pub fn list<T: Kind>(
    objects: &[Ref<T>],
    room: cl_uint,
    handles: Out<*mut c_void>,
    count: Out<cl_uint>,
) -> Result<()> {
    require(if handles.is_null() { !count.is_null() } else { room > 0 }, Error::InvalidValue)?;
    handles.set_all(objects.iter().take(room as usize).map(|object| object.handle()));
    count.set(|| objects.len() as cl_uint);
    Ok(())
}

pub fn ids(room: cl_uint, platforms: Out<cl_platform_id>, count: Out<cl_uint>) -> Result<()> {
    list(std::slice::from_ref(Platform::get()), room, platforms, count)
}

pub fn extensions_with_version<'a>(names: impl IntoIterator<Item = &'a str>) -> Info {
    let version = |name| make_version(1, 0, (name == "cl_khr_external_memory").into());
    names.into_iter().map(|name| Info::name_version(name, version(name))).collect()
}

pub fn info(_: Option<Ref<Platform>>, name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => platform::PROFILE.into(),
        CL_PLATFORM_VERSION => platform::VERSION.into(),
        CL_PLATFORM_NUMERIC_VERSION => platform::NUMERIC_VERSION.into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => platform::NAME.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => platform::NAME.to_uppercase().into(),
        CL_PLATFORM_EXTENSIONS => Platform::get().extensions().join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            extensions_with_version(Platform::get().extensions())
        }
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => external::handle_types(),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => clock::host_resolution().into(),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn unload_compiler() -> Result<()> {
    compiler::unload();
    Ok(())
}

pub fn unload_platform_compiler(_: Ref<Platform>) -> Result<()> {
    unload_compiler()
}
