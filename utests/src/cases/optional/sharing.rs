//! Sharing with other APIs, as far as it can be tested without them.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::prelude::*;
use crate::cases::refusals::{CHECKS_LESS, NONE, statuses};

const PAGE_BYTES: usize = 4096;

type Handover = unsafe extern "C" fn(
    cl_command_queue,
    u32,
    *const cl_mem,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

/// Descriptors for one page of zeros, from the first node that takes i915's request.
fn dma_bufs<const N: usize>() -> io::Result<[i32; N]> {
    // `DRM_IOCTL_I915_GEM_CREATE` and `DRM_IOCTL_PRIME_HANDLE_TO_FD`.
    const CREATE: libc::c_ulong = 0xc010_645b;
    const EXPORT: libc::c_ulong = 0xc00c_642d;
    let is_intel = |minor: &u32| {
        let vendor = std::fs::read_to_string(format!("/sys/dev/char/226:{minor}/device/vendor"));
        vendor.is_ok_and(|vendor| vendor.trim() == "0x8086")
    };
    let minor = (128..192).find(is_intel).ok_or(io::ErrorKind::NotFound)?;
    let node = File::options().read(true).write(true).open(format!("/dev/dri/renderD{minor}"))?;
    // SAFETY: both arguments are as long as their requests say, and hold no pointer.
    let call = |request, words: &mut [i32; 4]| match unsafe {
        libc::ioctl(node.as_raw_fd(), request, words)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    let (mut object, mut descriptors) = ([PAGE_BYTES as i32, 0, 0, 0], [0; N]);
    call(CREATE, &mut object)?;
    for descriptor in &mut descriptors {
        let mut export = [object[2], libc::O_CLOEXEC | libc::O_RDWR, -1, 0];
        call(EXPORT, &mut export)?;
        *descriptor = export[2];
    }
    Ok(descriptors)
}

case!(
    two_imports_share_their_memory,
    needs: "cl_khr_external_memory cl_khr_external_memory_dma_buf",
    issue: "other drivers lack the calls that acquire and release"
);
fn two_imports_share_their_memory(gpu: &Gpu) -> Outcome {
    let descriptors = dma_bufs().map_err(|error| Failure::Wrong(error.to_string()))?;
    let [first, second] = descriptors.map(|it| Buffer::<u32>::imported(gpu, it, PAGE_BYTES / 4));
    let (first, second, queue) = (first?, second?, gpu.queue.handle());
    // SAFETY: the extension gives the function this type.
    let acquire: Handover =
        unsafe { gpu.extension_function(c"clEnqueueAcquireExternalMemObjectsKHR") }?;
    check::refused("an early read", gpu.read(&first), CL_INVALID_OPERATION)?;
    statuses! { CL_SUCCESS: [enqueue(acquire(queue, 2, [first.handle(), second.handle()].as_ptr()))] }?;
    let kernel = gpu.kernel(
        "kernel void k(global uint *p) { p[get_global_id(0)] += get_global_id(0); }",
        "k",
    )?;
    for buffer in [&first, &second] {
        gpu.run(&kernel, Range::new([PAGE_BYTES / 4]), &[buffer])?;
    }
    check::each("the sums", &gpu.read(&first)?, |index| 2 * index as u32)
}

case!(refusals_without_va_api, needs: "cl_intel_va_api_media_sharing", issue: CHECKS_LESS);
fn refusals_without_va_api(gpu: &Gpu) -> Outcome {
    type List = unsafe extern "C" fn(
        cl_platform_id,
        u32,
        *const c_void,
        u32,
        u32,
        *mut cl_device_id,
        *mut u32,
    ) -> i32;
    type Create =
        unsafe extern "C" fn(cl_context, cl_mem_flags, *const u32, u32, *mut i32) -> cl_mem;
    const INVALID_ADAPTER: i32 = -1098;
    const INVALID_SURFACE: i32 = -1099;
    // SAFETY: the extension gives the functions these types.
    let (list, make, acquire, release): (List, Create, Handover, Handover) = unsafe {
        (
            gpu.extension_function(c"clGetDeviceIDsFromVA_APIMediaAdapterINTEL")?,
            gpu.extension_function(c"clCreateFromVA_APIMediaSurfaceINTEL")?,
            gpu.extension_function(c"clEnqueueAcquireVA_APIMediaSurfacesINTEL")?,
            gpu.extension_function(c"clEnqueueReleaseVA_APIMediaSurfacesINTEL")?,
        )
    };
    let (platform, context, queue) = (gpu.platform()?, gpu.context(), gpu.queue.handle());
    let (no_display, plain, mut count) = ([0usize; 4], gpu.output::<u32>(1)?, 0);
    let (display, buffer) = (no_display.as_ptr().cast::<c_void>(), plain.handle());
    let named = [0x4097, display as isize, 0];
    statuses! {
        CL_INVALID_VALUE: [
            (list(platform, 0, display, 0x4095, 0, null_mut(), &mut count)),
            (list(platform, 0x4094, display, 0, 0, null_mut(), &mut count)),
            (list(platform, 0x4094, display, 0x4095, 0, null_mut(), null_mut())),
        ]
        CL_DEVICE_NOT_FOUND: [
            (list(platform, 0x4094, display, 0x4095, 0, null_mut(), &mut count)),
            (list(platform, 0x4094, null(), 0x4096, 0, null_mut(), &mut count)),
        ]
        INVALID_ADAPTER: [create(clCreateContext(named.as_ptr(), 1, &gpu.device(), None, NONE))]
        INVALID_SURFACE: [
            create(make(context, CL_MEM_READ_WRITE, &0, 0)),
            (clGetMemObjectInfo(buffer, 0x4098, 0, NONE, null_mut())),
        ]
        CL_INVALID_CONTEXT: [enqueue(acquire(queue, 1, &buffer)), enqueue(release(queue, 1, &buffer))]
    }
}

case!(refusals_without_gl, needs: "cl_khr_gl_sharing cl_khr_gl_event", issue: CHECKS_LESS);
fn refusals_without_gl(gpu: &Gpu) -> Outcome {
    const TEXTURE_2D: u32 = 0x0de1;
    let (device, context, queue) = (gpu.device(), gpu.context(), gpu.queue.handle());
    let (platform, plain) = (gpu.platform()? as isize, gpu.output::<u32>(1)?);
    let (buffer, mut size) = (plain.handle(), 0);
    let with = |more: &[isize]| {
        [&[CL_CONTEXT_PLATFORM, platform, CL_GL_CONTEXT_KHR, 8], more, &[0]].concat()
    };
    let (no_display, on_windows) = (with(&[]), with(&[CL_WGL_HDC_KHR, 8]));
    let two_displays = with(&[CL_EGL_DISPLAY_KHR, 8, CL_GLX_DISPLAY_KHR, 8]);
    let (with_va, unknown) = (with(&[0x4097, 8]), with(&[0x7777, 8]));
    let with_sync = with(&[CL_EGL_DISPLAY_KHR, 8, CL_CONTEXT_INTEROP_USER_SYNC, 1]);
    const DEVICES: u32 = CL_DEVICES_FOR_GL_CONTEXT_KHR;
    statuses! {
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR: [
            create(clCreateContext(no_display.as_ptr(), 1, &device, None, NONE)),
            (clGetGLContextInfoKHR(no_display.as_ptr(), DEVICES, 0, NONE, &mut size)),
        ]
        CL_INVALID_OPERATION: [
            create(clCreateContext(on_windows.as_ptr(), 1, &device, None, NONE)),
            create(clCreateContext(two_displays.as_ptr(), 1, &device, None, NONE)),
            create(clCreateContext(with_va.as_ptr(), 1, &device, None, NONE)),
        ]
        CL_INVALID_PROPERTY: [create(clCreateContext(with_sync.as_ptr(), 1, &device, None, NONE))]
        CL_INVALID_VALUE: [
            (clGetGLContextInfoKHR(unknown.as_ptr(), DEVICES, 0, NONE, &mut size)),
            (clGetGLContextInfoKHR(no_display.as_ptr(), 0, 0, NONE, &mut size)),
        ]
        CL_INVALID_CONTEXT: [
            create(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, 1)),
            create(clCreateFromGLTexture(context, CL_MEM_READ_WRITE, TEXTURE_2D, 0, 1)),
            create(clCreateFromGLRenderbuffer(context, CL_MEM_READ_WRITE, 1)),
            create(clCreateEventFromGLsyncKHR(context, NONE)),
            enqueue(clEnqueueAcquireGLObjects(queue, 1, &buffer)),
            enqueue(clEnqueueReleaseGLObjects(queue, 1, &buffer)),
        ]
        CL_INVALID_GL_OBJECT: [
            (clGetGLObjectInfo(buffer, null_mut(), null_mut())),
            (clGetGLTextureInfo(buffer, CL_GL_TEXTURE_TARGET, 0, NONE, &mut size)),
        ]
    }
}
