//! The way that applications take: through the ICD loader and the installed driver.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use cruller_gen::gem::Gpu;
use libloading::Library;
use opencl_sys::*;

use super::bench::{Bench, Failure, Outcome, same};
use super::check::Check;

pub const CHECK: Check =
    Check::new("icd_loader", "an application finds Cruller, and computes with it", compute);

const SOURCE: &CStr =
    c"kernel void k(global uint *out) { out[get_global_id(0)] = 3 * get_global_id(0) + 1; }";
const ITEMS: usize = 64;
const MOST_PLATFORMS: usize = 32;

/// Every handle is a pointer, and so is each callback, none of which is used.
type Handle = *mut c_void;

fn compute(bench: &Bench) -> Outcome {
    // The driver lists its devices in this order.
    let position =
        Gpu::find().iter().position(|gpu| gpu.path == bench.gpu.path).ok_or(Failure::NoDevice)?;
    // SAFETY: the loader's initialisers are those that every application runs.
    let loader = unsafe { Library::new("libOpenCL.so.1") }.map_err(|_| Failure::Loader)?;
    // The drivers' threads outlive this function.
    let loader = Box::leak(Box::new(loader));
    // SAFETY: that is the library of this name.
    let found = unsafe { run_kernel(loader, position) }?;
    same("out", &found, &std::array::from_fn::<_, ITEMS, _>(|item| 3 * item as u32 + 1))
}

/// # Safety
/// `loader` must have OpenCL's functions under their names.
unsafe fn run_kernel(loader: &Library, position: usize) -> Outcome<[u32; ITEMS]> {
    macro_rules! call {
        ($name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
            let name = stringify!($name).as_bytes();
            let function = loader.get::<unsafe extern "C" fn($($type),*) -> $result>(name);
            function.map_err(|_| Failure::Loader)?($($argument),*)
        }};
    }
    macro_rules! run {
        ($name:ident($($arguments:tt)*)) => {
            match call!($name($($arguments)*) -> cl_int) {
                CL_SUCCESS => Ok(()),
                status => Err(Failure::Call(stringify!($name), status)),
            }
        };
    }
    macro_rules! create {
        ($name:ident($($arguments:tt)*)) => {{
            let mut status = CL_SUCCESS;
            let handle = call!($name($($arguments)*, &mut status => &mut cl_int) -> Handle);
            (!handle.is_null()).then_some(handle).ok_or(Failure::Call(stringify!($name), status))?
        }};
    }

    let (none, mut found) = (null_mut(), [0; ITEMS]);
    let (mut platforms, mut count, mut devices) =
        ([none; MOST_PLATFORMS], 0, vec![none; position + 1]);
    // SAFETY: the types are the specification's, and each pointer is to as much as its call is told.
    unsafe {
        run!(clGetPlatformIDs(MOST_PLATFORMS as _ => cl_uint, platforms.as_mut_ptr() => *mut Handle, &mut count => &mut cl_uint))
            .map_err(|_| Failure::NoDevice)?;
        for &platform in platforms.iter().take(count as usize) {
            let mut name = [0u8; 8];
            // A longer name is an error.
            _ = run!(clGetPlatformInfo(platform => Handle, CL_PLATFORM_NAME => cl_uint, name.len() => usize, name.as_mut_ptr() => *mut u8, none => Handle));
            if &name == b"Cruller\0" {
                _ = run!(clGetDeviceIDs(platform => Handle, CL_DEVICE_TYPE_GPU => cl_bitfield, devices.len() as _ => cl_uint, devices.as_mut_ptr() => *mut Handle, none => Handle));
            }
        }
        let device = devices[position];
        if device.is_null() {
            return Err(Failure::NoDevice);
        }
        let context = create!(clCreateContext(none => Handle, 1 => cl_uint, &device => &Handle, none => Handle, none => Handle));
        let queue =
            create!(clCreateCommandQueue(context => Handle, device => Handle, 0 => cl_bitfield));
        let buffer = create!(clCreateBuffer(context => Handle, CL_MEM_WRITE_ONLY => cl_bitfield, size_of_val(&found) => usize, none => Handle));
        let program = create!(clCreateProgramWithSource(context => Handle, 1 => cl_uint, &SOURCE.as_ptr() => &*const c_char, none => Handle));
        run!(clBuildProgram(program => Handle, 1 => cl_uint, &device => &Handle, null() => *const c_char, none => Handle, none => Handle))?;
        let kernel = create!(clCreateKernel(program => Handle, c"k".as_ptr() => *const c_char));
        run!(clSetKernelArg(kernel => Handle, 0 => cl_uint, size_of::<Handle>() => usize, &buffer => &Handle))?;
        run!(clEnqueueNDRangeKernel(queue => Handle, kernel => Handle, 1 => cl_uint, none => Handle, &ITEMS => &usize, none => Handle, 0 => cl_uint, none => Handle, none => Handle))?;
        run!(clEnqueueReadBuffer(queue => Handle, buffer => Handle, CL_TRUE => cl_bool, 0 => usize, size_of_val(&found) => usize, found.as_mut_ptr() => *mut u32, 0 => cl_uint, none => Handle, none => Handle))?;
    }
    Ok(found)
}
