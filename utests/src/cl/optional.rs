//! Timers, sub-group queries, device queues and the functions of extensions.

use std::ffi::CStr;
use std::mem::transmute_copy;
use std::ptr::null;

use bytemuck::Pod;
use opencl_sys::*;

use super::{Gpu, Info, Kernel, Queue, poison, status};
use crate::{Failure, Outcome, check};

impl Gpu {
    pub fn platform(&self) -> Outcome<cl_platform_id> {
        Ok(self.number(CL_DEVICE_PLATFORM)? as cl_platform_id)
    }

    pub fn platform_info(&self, name: cl_platform_info) -> Outcome<Info> {
        let platform = self.platform()?;
        // SAFETY: the platform is the device's.
        unsafe { info!(clGetPlatformInfo(platform, name)) }
    }

    pub fn host_time(&self) -> Outcome<u64> {
        let mut host = 0;
        // SAFETY: the device is live.
        unsafe { call!(clGetHostTimer(self.context.device, &mut host)) }.map(|()| host)
    }

    pub fn device_and_host_time(&self) -> Outcome<(u64, u64)> {
        let (mut device, mut host) = (0, 0);
        // SAFETY: the device is live.
        unsafe { call!(clGetDeviceAndHostTimer(self.context.device, &mut device, &mut host)) }?;
        Ok((device, host))
    }

    /// # Safety
    /// `F` must be the type of a pointer to that function.
    pub(crate) unsafe fn extension_function<F>(&self, name: &CStr) -> Outcome<F> {
        let platform = self.platform()?;
        // SAFETY: the name ends in NUL, and the caller vouches for the type.
        let function: Option<F> = unsafe {
            transmute_copy(&clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()))
        };
        function.ok_or_else(|| Failure::Wrong(format!("the platform has no {name:?}")))
    }

    pub fn local_size_suggester(&self) -> Outcome<SuggestLocalSize> {
        let name = c"clGetKernelSuggestedLocalWorkSizeKHR";
        // SAFETY: the extension gives the function this type.
        unsafe { self.extension_function(name) }
    }

    pub fn suggested_local_size(&self, kernel: &Kernel, global: &[usize]) -> Outcome<Vec<usize>> {
        let (suggest, mut local) = (self.local_size_suggester()?, vec![0; global.len()]);
        let (queue, count, room) = (self.queue.handle, global.len() as u32, local.as_mut_ptr());
        // SAFETY: both lists have an entry for each dimension.
        let code = unsafe { suggest(queue, kernel.handle, count, null(), global.as_ptr(), room) };
        status("clGetKernelSuggestedLocalWorkSizeKHR", code).map(|()| local)
    }
}

type SuggestLocalSize = unsafe extern "C" fn(
    cl_command_queue,
    cl_kernel,
    cl_uint,
    *const usize,
    *const usize,
    *mut usize,
) -> cl_int;

type CreateQueue =
    unsafe extern "C" fn(cl_context, cl_device_id, *const u64, *mut cl_int) -> cl_command_queue;

impl Queue {
    /// Through `cl_khr_create_command_queue`.
    pub fn by_extension(gpu: &Gpu, bits: cl_command_queue_properties) -> Outcome<Self> {
        let (name, list) =
            (c"clCreateCommandQueueWithPropertiesKHR", [CL_QUEUE_PROPERTIES.into(), bits, 0]);
        let mut code = 0;
        // SAFETY: the extension gives the function this type, and the list ends in 0.
        let handle = unsafe {
            let create: CreateQueue = gpu.extension_function(name)?;
            create(gpu.context.handle, gpu.context.device, list.as_ptr(), &mut code)
        };
        status("clCreateCommandQueueWithPropertiesKHR", code).map(|()| Self { handle })
    }

    /// A device queue, with these properties besides those that it must have.
    pub fn on_device(gpu: &Gpu, bits: u64, bytes: Option<usize>) -> Outcome<Self> {
        let bits = bits | CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let mut pairs = vec![CL_QUEUE_PROPERTIES.into(), bits];
        pairs.extend(bytes.into_iter().flat_map(|bytes| [CL_QUEUE_SIZE.into(), bytes as u64]));
        Self::with_properties(&gpu.context, &pairs)
    }

    pub fn make_default(&self, gpu: &Gpu) -> Outcome {
        let (context, device) = (gpu.context.handle, gpu.context.device);
        // SAFETY: the handles are live.
        unsafe { call!(clSetDefaultDeviceCommandQueue(context, device, self.handle)) }
    }

    pub fn info(&self, name: cl_command_queue_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetCommandQueueInfo(self.handle, name)) }
    }
}

impl super::Argument for Queue {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<cl_command_queue>(), (&raw const self.handle).cast())
    }
}

impl Kernel {
    pub fn sub_group_info<T: Pod>(&self, name: u32, input: &[usize]) -> Outcome<T> {
        let (mut answer, mut size) = (poison::<T>(), 0);
        let start = if input.is_empty() { null() } else { input.as_ptr() };
        // SAFETY: both sizes are those of their values.
        unsafe {
            call!(clGetKernelSubGroupInfo(
                self.handle,
                self.device,
                name,
                size_of_val(input),
                start.cast(),
                size_of::<T>(),
                (&raw mut answer).cast(),
                &mut size
            ))
        }?;
        check::equal("the size of a query's answer", size, size_of::<T>()).map(|()| answer)
    }

    /// The size of all but the last sub-group of such a work-group.
    pub fn sub_group_size(&self, local: &[usize]) -> Outcome<usize> {
        self.sub_group_info(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local)
    }
}
