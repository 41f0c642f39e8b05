//! Calls that break a rule, and the error that the specification names for each.
//!
//! Each call is a valid one with one thing changed. Other drivers accept some, crash or hang.

#![allow(deprecated, reason = "applications still make these calls")]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::commands::clSetCommandQueueProperty;
use super::events::SOURCE;
use super::prelude::*;

pub const CHECKS_LESS: &str = "other drivers check less";
pub const NONE: *mut c_void = null_mut();

/// Makes each call, and reports all that give another status than the one before their row. After
/// `create` a call gets a place for its status, and after `enqueue` no wait list and no event.
macro_rules! statuses {
    ($($want:ident: [$($($form:ident)? ($function:ident $($argument:tt)*)),+ $(,)?])+) => {{
        let mut wrong = Vec::new();
        $($(
            // SAFETY: every pointer is null or valid, and every handle null or live.
            let got = unsafe { statuses!(@ $($form)? ($function $($argument)*)) };
            if got != $want {
                let call = stringify!($function $($argument)*);
                wrong.push(format!("{call} gave {got}, expected {}", stringify!($want)));
            }
        )+)+
        check::ensure(wrong.is_empty(), wrong.join("\n"))
    }};
    (@ ($function:ident($($argument:expr),*))) => {
        $function($($argument),*)
    };
    (@ enqueue ($function:ident($($argument:expr),*))) => {
        $function($($argument,)* 0, null(), null_mut())
    };
    (@ create ($function:ident($($argument:expr),*))) => {{
        let mut status = CL_SUCCESS;
        if $function($($argument,)* &mut status).is_null() { status } else { CL_SUCCESS }
    }};
}
pub(super) use statuses;

extern "C" fn idle(_: *mut c_void) {}
extern "C" fn idle_callback(_: cl_event, _: cl_int, _: *mut c_void) {}
extern "C" fn idle_destructor(_: *mut c_void, _: *mut c_void) {}

case!(refusals_of_devices_and_contexts, issue: CHECKS_LESS);
fn refusals_of_devices_and_contexts(gpu: &Gpu) -> Outcome {
    let (device, context) = (gpu.device(), gpu.context());
    let platform = gpu.info(CL_DEVICE_PLATFORM)?.value::<usize>()? as cl_platform_id;
    let (mut found, mut count, mut room) = (NONE, 0, [0u8; 8]);
    let room = room.as_mut_ptr().cast();
    let named = [CL_CONTEXT_PLATFORM, platform as isize, 0];
    let twice = [&named[..2], &named].concat();
    let (unknown, sync) = ([0x7777, 0, 0], [CL_CONTEXT_INTEROP_USER_SYNC, 2, 0]);
    let equally = [CL_DEVICE_PARTITION_EQUALLY, 1, 0];
    statuses! {
        CL_INVALID_PLATFORM: [
            (clGetPlatformInfo(device, CL_PLATFORM_NAME, 8, room, null_mut())),
            (clGetDeviceIDs(device, CL_DEVICE_TYPE_ALL, 0, null_mut(), &mut count)),
            (clUnloadPlatformCompiler(device)),
        ]
        CL_INVALID_DEVICE_TYPE: [
            (clGetDeviceIDs(platform, 0, 0, null_mut(), &mut count)),
            create(clCreateContextFromType(named.as_ptr(), 1 << 20, None, NONE)),
        ]
        CL_DEVICE_NOT_FOUND: [
            (clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 0, null_mut(), &mut count)),
            create(clCreateContextFromType(named.as_ptr(), CL_DEVICE_TYPE_CUSTOM, None, NONE)),
        ]
        CL_INVALID_DEVICE: [
            (clGetDeviceInfo(context, CL_DEVICE_TYPE, 8, room, null_mut())),
            (clRetainDevice(context)),
            (clCreateSubDevices(context, equally.as_ptr(), 0, null_mut(), &mut count)),
            (clGetHostTimer(context, room.cast())),
            create(clCreateContext(named.as_ptr(), 2, [device, context].as_ptr(), None, NONE)),
        ]
        CL_INVALID_PROPERTY: [
            create(clCreateContext(twice.as_ptr(), 1, &device, None, NONE)),
            create(clCreateContext(unknown.as_ptr(), 1, &device, None, NONE)),
            create(clCreateContext(sync.as_ptr(), 1, &device, None, NONE)),
        ]
        CL_INVALID_CONTEXT: [(clRetainContext(device)), (clReleaseContext(device))]
        CL_INVALID_VALUE: [
            (clGetPlatformInfo(platform, CL_DEVICE_NAME, 8, room, null_mut())),
            (clGetPlatformInfo(platform, CL_PLATFORM_VERSION, 8, room, null_mut())),
            (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &mut found, &mut count)),
            (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, null_mut(), null_mut())),
            (clGetDeviceInfo(device, CL_DEVICE_TYPE, 7, room, null_mut())),
            (clGetContextInfo(context, CL_DEVICE_TYPE, 8, room, null_mut())),
            (clSetContextDestructorCallback(context, None, NONE)),
            create(clCreateContext(named.as_ptr(), 0, &device, None, NONE)),
            create(clCreateContext(named.as_ptr(), 1, null(), None, NONE)),
            create(clCreateContext(named.as_ptr(), 1, &device, None, room)),
        ]
    }
}

case!(refusals_of_queues_and_events, issue: CHECKS_LESS);
fn refusals_of_queues_and_events(gpu: &Gpu) -> Outcome {
    let (device, context, queue) = (gpu.device(), gpu.context(), gpu.queue.handle());
    let events = [Event::user(gpu)?, gpu.queue.marker(&[])?, Event::user(&Gpu::open()?)?];
    let [user, marker, foreign] = events.each_ref().map(Event::handle);
    let mut room = [0u8; 8];
    let room = room.as_mut_ptr().cast();
    let (flags, size) = (CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into());
    let lists: [&[u64]; 4] =
        [&[flags, 0, flags, 0, 0], &[size, 64, 0], &[flags, CL_QUEUE_ON_DEVICE, 0], &[9, 0, 0]];
    let [twice, sized, ordered_on_device, unknown] = lists.map(<[u64]>::as_ptr);
    statuses! {
        CL_INVALID_CONTEXT: [
            create(clCreateCommandQueue(queue, device, 0)),
            create(clCreateUserEvent(queue)),
            (clWaitForEvents(2, [marker, foreign].as_ptr())),
            (clEnqueueWaitForEvents(queue, 1, [foreign].as_mut_ptr())),
            (clEnqueueMarkerWithWaitList(queue, 1, &foreign, null_mut())),
            (clSetDefaultDeviceCommandQueue(queue, device, queue)),
        ]
        CL_INVALID_DEVICE: [create(clCreateCommandQueue(context, NONE, 0))]
        CL_INVALID_COMMAND_QUEUE: [
            (clFlush(context)),
            (clFinish(context)),
            (clEnqueueBarrier(context)),
            (clReleaseCommandQueue(context)),
            (clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 8, room, null_mut())),
            enqueue(clEnqueueSVMUnmap(context, room)),
        ]
        CL_INVALID_EVENT: [
            (clSetUserEventStatus(marker, CL_COMPLETE)),
            (clWaitForEvents(2, [marker, NONE].as_ptr())),
            (clEnqueueWaitForEvents(queue, 1, [queue].as_mut_ptr())),
            (clRetainEvent(queue)),
        ]
        CL_INVALID_EVENT_WAIT_LIST: [
            (clEnqueueBarrierWithWaitList(queue, 1, null(), null_mut())),
            (clEnqueueBarrierWithWaitList(queue, 0, &marker, null_mut())),
            (clEnqueueBarrierWithWaitList(queue, 1, &queue, null_mut())),
        ]
        CL_PROFILING_INFO_NOT_AVAILABLE: [
            (clGetEventProfilingInfo(user, CL_PROFILING_COMMAND_END, 8, room, null_mut())),
        ]
        CL_INVALID_VALUE: [
            create(clCreateCommandQueue(context, device, 1 << 20)),
            create(clCreateCommandQueue(context, device, CL_QUEUE_ON_DEVICE | 1)),
            create(clCreateCommandQueueWithProperties(context, device, twice)),
            create(clCreateCommandQueueWithProperties(context, device, sized)),
            create(clCreateCommandQueueWithProperties(context, device, ordered_on_device)),
            create(clCreateCommandQueueWithProperties(context, device, unknown)),
            (clSetCommandQueueProperty(queue, 1 << 20, CL_TRUE, null_mut())),
            (clEnqueueMarker(queue, null_mut())),
            (clEnqueueWaitForEvents(queue, 0, null_mut())),
            (clSetUserEventStatus(user, CL_RUNNING)),
            (clSetEventCallback(user, CL_COMPLETE, None, NONE)),
            (clSetEventCallback(user, CL_QUEUED, Some(idle_callback), NONE)),
            (clGetEventInfo(user, CL_QUEUE_SIZE, 8, room, null_mut())),
        ]
    }
}

case!(refusals_of_buffers, issue: CHECKS_LESS);
fn refusals_of_buffers(gpu: &Gpu) -> Outcome {
    const REGION: cl_buffer_create_type = CL_BUFFER_CREATE_TYPE_REGION;
    let context = gpu.context();
    let whole = Buffer::<u8>::new(gpu, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, 4096)?;
    let part = whole.sub_buffer(0..64)?;
    let (whole, part, mut host) = (whole.handle(), part.handle(), [0u8; 64]);
    let host = host.as_mut_ptr().cast();
    let regions = [(0, 64), (0, 0), (0, 4097), (1024, usize::MAX)];
    let regions = regions.map(|(origin, size)| cl_buffer_region { origin, size });
    let [good, empty, long, wrapping] = regions.each_ref().map(|it| (&raw const *it).cast());
    statuses! {
        CL_INVALID_CONTEXT: [create(clCreateBuffer(whole, 0, 64, NONE))]
        CL_INVALID_HOST_PTR: [
            create(clCreateBuffer(context, 0, 64, host)),
            create(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, NONE)),
        ]
        CL_INVALID_PROPERTY: [
            create(clCreateBufferWithProperties(context, [9, 0, 0].as_ptr(), 0, 64, NONE)),
        ]
        CL_INVALID_MEM_OBJECT: [
            create(clCreateSubBuffer(part, 0, REGION, good)),
            (clSetMemObjectDestructorCallback(context, Some(idle_destructor), NONE)),
            (clGetPipeInfo(whole, CL_PIPE_PACKET_SIZE, 64, host, null_mut())),
        ]
        CL_INVALID_BUFFER_SIZE: [create(clCreateSubBuffer(whole, 0, REGION, empty))]
        CL_INVALID_VALUE: [
            create(clCreateBuffer(context, 1 << 40, 64, NONE)),
            create(clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 64, host)),
            create(clCreateBuffer(context, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 64, NONE)),
            create(clCreateSubBuffer(whole, CL_MEM_READ_WRITE, REGION, good)),
            create(clCreateSubBuffer(whole, CL_MEM_HOST_WRITE_ONLY, REGION, good)),
            create(clCreateSubBuffer(whole, CL_MEM_ALLOC_HOST_PTR, REGION, good)),
            create(clCreateSubBuffer(whole, 0, REGION + 1, good)),
            create(clCreateSubBuffer(whole, 0, REGION, null())),
            create(clCreateSubBuffer(whole, 0, REGION, long)),
            create(clCreateSubBuffer(whole, 0, REGION, wrapping)),
            (clSetMemObjectDestructorCallback(whole, None, NONE)),
        ]
    }
}

/// A blocking map with no wait list and no event.
unsafe fn map(
    queue: cl_command_queue,
    buffer: cl_mem,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    status: *mut cl_int,
) -> *mut c_void {
    let (list, event) = (null(), null_mut());
    // SAFETY: the caller's handles are live.
    unsafe {
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, list, event, status)
    }
}

case!(refusals_of_transfers, issue: CHECKS_LESS);
fn refusals_of_transfers(gpu: &Gpu) -> Outcome {
    let whole = gpu.output::<u8>(4096)?;
    let buffers = [
        whole.sub_buffer(1024..2048)?,
        Buffer::new(gpu, CL_MEM_HOST_READ_ONLY, 64)?,
        Buffer::new(&Gpu::open()?, 0, 64)?,
    ];
    let [part, guarded, foreign] = buffers.each_ref().map(Buffer::handle);
    let failure = Event::user(gpu)?;
    failure.set_status(-1)?;
    let (queue, buffer, failed) = (gpu.queue.handle(), whole.handle(), failure.handle());
    let (mut host, triples) = ([0u8; 256], [[0; 3], [4, 4, 2], [4, 0, 2], [0, 0, usize::MAX]]);
    let host = host.as_mut_ptr().cast();
    let [zero, cube, flat, far] = triples.each_ref().map(|triple| triple.as_ptr());
    let (vast, both) = (usize::MAX, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION);
    let overlapping = gpu.queue.map(&whole, CL_MAP_WRITE, 1000..1025, |_| {
        statuses! {
            CL_INVALID_OPERATION: [
                create(map(queue, buffer, CL_MAP_WRITE, 0, 1001)),
                create(map(queue, part, CL_MAP_WRITE_INVALIDATE_REGION, 0, 1)),
                create(map(queue, guarded, CL_MAP_WRITE, 0, 1)),
            ]
        }?;
        gpu.queue.map(&buffers[0], CL_MAP_WRITE, 1..9, |_| Ok(()))
    });
    overlapping.and(statuses! {
        CL_INVALID_CONTEXT: [
            enqueue(clEnqueueReadBuffer(queue, foreign, 1, 0, 4, host)),
            enqueue(clEnqueueCopyBuffer(queue, buffer, foreign, 0, 0, 4)),
            enqueue(clEnqueueFillBuffer(queue, foreign, host, 4, 0, 4)),
            enqueue(clEnqueueUnmapMemObject(queue, foreign, host)),
            enqueue(clEnqueueMigrateMemObjects(queue, 1, &foreign, 0)),
            create(map(queue, foreign, CL_MAP_READ, 0, 4)),
        ]
        CL_INVALID_MEM_OBJECT: [
            enqueue(clEnqueueWriteBuffer(queue, NONE, 1, 0, 4, host)),
            enqueue(clEnqueueMigrateMemObjects(queue, 1, &queue, 0)),
        ]
        CL_INVALID_OPERATION: [
            enqueue(clEnqueueWriteBuffer(queue, guarded, 1, 0, 4, host)),
            enqueue(clEnqueueWriteBufferRect(queue, guarded, 1, zero, zero, cube, 0, 0, 0, 0, host)),
        ]
        CL_MEM_COPY_OVERLAP: [
            enqueue(clEnqueueCopyBuffer(queue, buffer, part, 1000, 0, 25)),
            enqueue(clEnqueueCopyBufferRect(queue, part, part, zero, zero, cube, 0, 0, 0, 0)),
        ]
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: [
            (clEnqueueReadBuffer(queue, buffer, 1, 0, 4, host, 1, &failed, null_mut())),
            create(clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE, 0, 4, 1, &failed, null_mut())),
        ]
        CL_INVALID_VALUE: [
            enqueue(clEnqueueReadBuffer(queue, buffer, 1, 0, 4, NONE)),
            enqueue(clEnqueueReadBuffer(queue, buffer, 1, vast, 2, host)),
            enqueue(clEnqueueCopyBuffer(queue, part, buffer, 1021, 0, 4)),
            enqueue(clEnqueueReadBufferRect(queue, buffer, 1, null(), zero, cube, 0, 0, 0, 0, host)),
            enqueue(clEnqueueReadBufferRect(queue, buffer, 1, zero, zero, flat, 0, 0, 0, 0, host)),
            enqueue(clEnqueueReadBufferRect(queue, buffer, 1, far, zero, cube, 0, 0, 0, 0, host)),
            enqueue(clEnqueueReadBufferRect(queue, buffer, 1, zero, zero, cube, 3, 0, 0, 0, host)),
            enqueue(clEnqueueReadBufferRect(queue, buffer, 1, zero, zero, cube, 4, 12, 0, 0, host)),
            enqueue(clEnqueueReadBufferRect(queue, buffer, 1, zero, zero, cube, 0, 0, 4, 18, host)),
            enqueue(clEnqueueCopyBufferRect(queue, part, part, zero, cube, cube, 8, 32, 16, 64)),
            enqueue(clEnqueueFillBuffer(queue, buffer, null(), 4, 0, 4)),
            enqueue(clEnqueueFillBuffer(queue, buffer, host, 0, 0, 4)),
            enqueue(clEnqueueFillBuffer(queue, buffer, host, 256, 0, 256)),
            enqueue(clEnqueueFillBuffer(queue, buffer, host, 4, 2, 4)),
            enqueue(clEnqueueFillBuffer(queue, buffer, host, 4, 0, 6)),
            enqueue(clEnqueueUnmapMemObject(queue, buffer, host)),
            enqueue(clEnqueueMigrateMemObjects(queue, 0, &buffer, 0)),
            enqueue(clEnqueueMigrateMemObjects(queue, 1, &buffer, 4)),
            create(map(queue, buffer, CL_MAP_READ, 0, 0)),
            create(map(queue, buffer, CL_MAP_READ, 4096, 1)),
            create(map(queue, buffer, both, 0, 4)),
        ]
    })?;
    // No refused command has changed the buffer, or left it mapped.
    check::equal("the map count", whole.info(CL_MEM_MAP_COUNT)?.value()?, 0u32)?;
    gpu.queue.map(&whole, CL_MAP_WRITE, 0..4096, |all| check::each("bytes", all, |_| poison()))
}

case!(refusals_of_kernels, issue: CHECKS_LESS);
fn refusals_of_kernels(gpu: &Gpu) -> Outcome {
    let (other, program) = (Gpu::open()?, Program::from_source(gpu, &[SOURCE])?);
    program.build("")?;
    let kernels = [program.kernel("step_on")?, program.kernel("described")?];
    let buffers = [gpu.output::<u32>(8)?, other.output(8)?];
    kernels[0].set_all(&[&buffers[0], &0u32])?;
    kernels[1].set_all(&[&buffers[0], &Null, &Local(1 << 30), &0u16])?;
    let [kernel, greedy] = kernels.each_ref().map(Kernel::handle);
    let [buffer, foreign] = buffers.each_ref().map(Buffer::handle);
    let (device, queue, elsewhere) = (gpu.device(), gpu.queue.handle(), other.queue.handle());
    let most: usize = gpu.info(CL_DEVICE_MAX_WORK_GROUP_SIZE)?.value()?;
    let sizes = [[4, 2], [3, 2], [0, 2], [most, 2], [1, 2 * most], [usize::MAX; 2]];
    let [size, uneven, empty, crowded, tall, vast] = sizes.each_ref().map(|size| size.as_ptr());
    let at = |handle: &*mut c_void| std::ptr::from_ref(handle).cast::<c_void>();
    let (mut found, mut block) = (NONE, [buffer; 2]);
    let room = block.as_mut_ptr().cast::<c_void>();
    let mut places = [room.cast_const(), room.wrapping_byte_add(9)];
    let (inside, overhanging) = (&raw mut places[0], &raw mut places[1]);
    statuses! {
        CL_SUCCESS: [enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 16, 1, &NONE, inside))]
        CL_INVALID_PROGRAM: [create(clCreateKernel(kernel, c"step_on".as_ptr()))]
        CL_INVALID_KERNEL: [
            create(clCloneKernel(buffer)),
            enqueue(clEnqueueTask(queue, NONE)),
            (clSetKernelArgSVMPointer(buffer, 0, room)),
        ]
        CL_INVALID_DEVICE: [
            (clGetKernelWorkGroupInfo(kernel, queue, CL_KERNEL_WORK_GROUP_SIZE, 8, room, null_mut())),
        ]
        CL_INVALID_CONTEXT: [
            (clSetKernelArg(kernel, 0, 8, at(&foreign))),
            enqueue(clEnqueueTask(elsewhere, kernel)),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 16, 1, &foreign, inside)),
        ]
        CL_INVALID_MEM_OBJECT: [
            (clSetKernelArg(kernel, 0, 8, at(&queue))),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 16, 1, &queue, inside)),
        ]
        CL_INVALID_ARG_SIZE: [(clSetKernelArg(kernel, 0, 4, at(&buffer)))]
        CL_INVALID_ARG_VALUE: [
            (clSetKernelArg(kernel, 1, 4, null())),
            (clSetKernelArg(greedy, 2, 4, room)),
        ]
        CL_INVALID_ARG_INDEX: [
            (clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME, 16, room, null_mut())),
        ]
        CL_INVALID_WORK_DIMENSION: [
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 0, null(), size, null())),
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 4, null(), size, null())),
        ]
        CL_INVALID_GLOBAL_OFFSET: [
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 2, vast, size, null())),
        ]
        CL_INVALID_WORK_GROUP_SIZE: [
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 2, null(), size, uneven)),
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 2, null(), size, empty)),
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 2, null(), crowded, crowded)),
            enqueue(clEnqueueNDRangeKernel(queue, greedy, 2, null(), uneven, null())),
            enqueue(clEnqueueTask(queue, greedy)),
        ]
        CL_INVALID_WORK_ITEM_SIZE: [
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 2, null(), tall, tall)),
        ]
        CL_OUT_OF_RESOURCES: [enqueue(clEnqueueNDRangeKernel(queue, greedy, 2, null(), size, size))]
        CL_INVALID_VALUE: [
            create(clCreateKernel(program.handle(), null())),
            (clCreateKernelsInProgram(program.handle(), 1, &mut found, null_mut())),
            (clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_GLOBAL_WORK_SIZE, 0, NONE, null_mut())),
            enqueue(clEnqueueNativeKernel(queue, None, NONE, 0, 0, null(), null_mut())),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), NONE, 16, 0, null(), null_mut())),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 0, 0, null(), null_mut())),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), NONE, 0, 1, &buffer, inside)),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 16, 0, &buffer, null_mut())),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 16, 1, &buffer, null_mut())),
            enqueue(clEnqueueNativeKernel(queue, Some(idle), room, 16, 1, &buffer, overhanging)),
        ]
    }
}
