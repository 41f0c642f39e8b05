//! Each entry point that is offered, with right and wrong values for its arguments.

use std::mem::offset_of;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::objects::{BUFFER_BYTES, FORMAT, Objects, SIDE, at, list};
use super::{Argument, Caller, Returns};

/// Sizes and offsets that wrap a sum or a product, or lose their upper half in 32 bits.
const VAST: [usize; 5] = [1 << 32, 1 << 62, 1 << 63, usize::MAX - 3, usize::MAX];
/// Those that reach past the memory of any process.
const IMPOSSIBLE: [usize; 2] = [1 << 63, usize::MAX - 3];
const SOURCE: &std::ffi::CStr = c"kernel void nothing() {}";

extern "C" fn ignore() {}

fn is(right: impl Into<Argument>) -> Argument {
    right.into()
}

fn size(right: usize) -> Argument {
    is(right).or(VAST, CL_INVALID_VALUE)
}

fn needed(pointer: usize) -> Argument {
    is(pointer).or([0], CL_INVALID_VALUE)
}

/// Three sizes, each of which in turn is replaced.
fn triple(right: [usize; 3], wrong: &[usize]) -> Argument {
    let replaced = |axis| {
        wrong.iter().map(move |&value| {
            at::<[usize; 3]>(std::array::from_fn(|it| if it == axis { value } else { right[it] }))
        })
    };
    needed(at(right)).or((0..3).flat_map(replaced), CL_INVALID_VALUE)
}

/// A `cl_image_desc`.
fn plane(width: usize, height: usize, pitch: usize) -> usize {
    at([CL_MEM_OBJECT_IMAGE2D as usize, width, height, 0, 0, pitch, 0, 0, 0])
}

#[rustfmt::skip]
pub fn try_each(caller: &mut Caller, objects: &Objects) {
    let &Objects { platform, device, context, queue, buffer, sampler, program, kernel, event, .. } = objects;
    let handle = |right| objects.handle(right);
    let mut wait_list = list(handle(event)).or([0], 0);
    wait_list.wrong.iter_mut().for_each(|(_, error)| *error = CL_INVALID_EVENT_WAIT_LIST);
    let (host, function) = (at([0u64; 4096]), ignore as extern "C" fn() as usize);

    macro_rules! call {
        ($returns:ident $name:ident($($argument:expr),*) $(=> $expected:expr)?) => {{
            let slot = (stringify!($name), offset_of!(cl_icd_dispatch, $name) / 8);
            let expected = [CL_SUCCESS $(, $expected)?].into_iter().min().unwrap_or_default();
            let arguments = [$(is($argument.clone())),*];
            // SAFETY: the rows below follow the specification's signatures.
            unsafe { caller.try_all(slot, (Returns::$returns, expected), &arguments) }
        }};
        ($($rest:tt)*) => { call!(Status $($rest)*) };
    }
    macro_rules! enqueue {
        ($name:ident($($argument:expr),*)) => {
            call!($name(handle(queue), $($argument,)* is(1).or([0], CL_INVALID_EVENT_WAIT_LIST), wait_list, 0))
        };
    }
    macro_rules! query {
        ($name:ident($($argument:expr),*) $what:expr) => {
            call!($name($($argument,)* is($what).or([0xdead], CL_INVALID_VALUE), needed(4096), host, 0))
        };
    }
    macro_rules! counted {
        ($($object:ident: $retain:ident $release:ident),*) => {$(
            call!($retain(handle($object)));
            call!($release(handle($object)));
        )*};
    }

    // The platform, devices, contexts and queues.
    let (devices, name) = (list(handle(device)), c"clIcdGetPlatformIDsKHR".as_ptr().expose_provenance());
    let on_device = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0];
    call!(clGetPlatformIDs(needed(1), needed(host), 0));
    query!(clGetPlatformInfo(objects.optional(platform, platform)) CL_PLATFORM_NAME);
    call!(Pointer clGetExtensionFunctionAddress(needed(name)));
    call!(Pointer clGetExtensionFunctionAddressForPlatform(handle(platform), needed(name)));
    call!(clGetDeviceIDs(objects.optional(platform, platform), is(CL_DEVICE_TYPE_GPU).or([0], CL_INVALID_DEVICE_TYPE), needed(1), needed(host), 0));
    query!(clGetDeviceInfo(handle(device)) CL_DEVICE_NAME);
    call!(clGetDeviceAndHostTimer(handle(device), needed(host), needed(host)));
    call!(clGetHostTimer(handle(device), needed(host)));
    call!(Object clCreateContext(0, needed(1), devices.clone().or([0], CL_INVALID_VALUE), 0, is(0).or([host], CL_INVALID_VALUE)));
    call!(Object clCreateContextFromType(0, is(CL_DEVICE_TYPE_GPU).or([0], CL_INVALID_DEVICE_TYPE), 0, 0));
    call!(clSetContextDestructorCallback(handle(context), needed(function), 0));
    query!(clGetContextInfo(handle(context)) CL_CONTEXT_DEVICES);
    call!(Object clCreateCommandQueue(handle(context), handle(device), size(0)));
    let inner = call!(Object clCreateCommandQueueWithProperties(handle(context), handle(device), at(on_device)));
    call!(clSetDefaultDeviceCommandQueue(handle(context), handle(device), objects.like(inner, queue)));
    query!(clGetCommandQueueInfo(handle(queue)) CL_QUEUE_CONTEXT);
    call!(clSetCommandQueueProperty(handle(queue), size(0), 1, 0));
    counted!(
        device: clRetainDevice clReleaseDevice, device: clRetainDeviceEXT clReleaseDeviceEXT,
        context: clRetainContext clReleaseContext, queue: clRetainCommandQueue clReleaseCommandQueue,
        buffer: clRetainMemObject clReleaseMemObject, sampler: clRetainSampler clReleaseSampler,
        program: clRetainProgram clReleaseProgram, kernel: clRetainKernel clReleaseKernel,
        event: clRetainEvent clReleaseEvent
    );

    // Events.
    let events = list(handle(event)).or([0], CL_INVALID_VALUE);
    let user = call!(Object clCreateUserEvent(handle(context)));
    call!(clSetUserEventStatus(objects.like(user, event).or([event], CL_INVALID_EVENT), is(0).or([1], CL_INVALID_VALUE)));
    call!(clWaitForEvents(needed(1), events));
    call!(clSetEventCallback(handle(event), is(0).or([3], CL_INVALID_VALUE), needed(function), 0));
    query!(clGetEventInfo(handle(event)) CL_EVENT_CONTEXT);
    query!(clGetEventProfilingInfo(handle(event)) CL_PROFILING_COMMAND_END);
    enqueue!(clEnqueueMarkerWithWaitList());
    enqueue!(clEnqueueBarrierWithWaitList());
    call!(clEnqueueMarker(handle(queue), needed(host)));
    call!(clEnqueueBarrier(handle(queue)));
    call!(clEnqueueWaitForEvents(handle(queue), needed(1), events));

    // Memory objects. Each kind is wrong where another is due.
    let (flags, bytes) = (size(0), is(BUFFER_BYTES).or(VAST, CL_INVALID_BUFFER_SIZE).or([0], CL_INVALID_BUFFER_SIZE));
    let (no_host, no_properties) = (is(0).or([host], CL_INVALID_HOST_PTR), is(0).or([at([1u64, 1, 0])], CL_INVALID_PROPERTY));
    let format = is(at(FORMAT)).or([0, at([0u32; 2])], CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    let description = is(plane(SIDE, SIDE, 0))
        .or(VAST.into_iter().flat_map(|it| [plane(it, SIDE, 0), plane(SIDE, it, 0)]), CL_INVALID_IMAGE_SIZE)
        .or([0, plane(SIDE, SIDE, 1 << 62), plane(SIDE, 1, 1 << 63)], CL_INVALID_IMAGE_DESCRIPTOR);
    let [side, pitch] = [is(SIDE).or(VAST, CL_INVALID_IMAGE_SIZE), is(0).or(IMPOSSIBLE, CL_INVALID_IMAGE_SIZE)];
    let (copies, texels) = (CL_MEM_COPY_HOST_PTR, is(host).or([0], CL_INVALID_HOST_PTR));
    let other = call!(Object clCreateBuffer(handle(context), flags, bytes, no_host));
    call!(Object clCreateBufferWithProperties(handle(context), no_properties, flags, bytes, no_host));
    let image = call!(Object clCreateImage(handle(context), copies, format, description, texels));
    let second = call!(Object clCreateImageWithProperties(handle(context), no_properties, copies, format, description, texels));
    call!(Object clCreateImage2D(handle(context), copies, format, side, side, pitch, texels));
    call!(Object clCreateImage3D(handle(context), copies, format, side, side, side, pitch, pitch, texels));
    let packets = is(4).or([0], CL_INVALID_PIPE_SIZE);
    let pipe = call!(Object clCreatePipe(handle(context), flags, packets.clone().or([usize::MAX], CL_INVALID_PIPE_SIZE), packets.clone().or([usize::MAX], CL_MEM_OBJECT_ALLOCATION_FAILURE), 0));
    let only = |right, wrong: [usize; 2]| objects.like(right, buffer).or(wrong, CL_INVALID_MEM_OBJECT);
    let [from, to] = [buffer, other].map(|it| only(it, [image, pipe]));
    let [image_from, image_to] = [image, second].map(|it| only(it, [buffer, pipe]));
    let part = needed(at([0usize, 128])).or(VAST.into_iter().flat_map(|it| [at([it, 128]), at([128, it])]), CL_INVALID_VALUE);
    call!(Object clCreateSubBuffer(from, flags, needed(CL_BUFFER_CREATE_TYPE_REGION as usize), part));
    call!(clSetMemObjectDestructorCallback(handle(buffer), needed(function), 0));
    query!(clGetMemObjectInfo(handle(buffer)) CL_MEM_SIZE);
    query!(clGetImageInfo(image_from) CL_IMAGE_WIDTH);
    query!(clGetPipeInfo(only(pipe, [buffer, image])) CL_PIPE_PACKET_SIZE);
    call!(clGetSupportedImageFormats(handle(context), flags, needed(CL_MEM_OBJECT_IMAGE2D as usize), needed(1), host, 0));
    call!(Object clCreateSampler(handle(context), 0, needed(CL_ADDRESS_CLAMP as usize), needed(CL_FILTER_NEAREST as usize)));
    call!(Object clCreateSamplerWithProperties(handle(context), is(0).or([at([1u64, 1, 0])], CL_INVALID_VALUE)));
    query!(clGetSamplerInfo(handle(sampler)) CL_SAMPLER_CONTEXT);

    // Transfers.
    let (origin, region) = (triple([0; 3], &VAST), triple([2, 2, 1], &VAST));
    let (cuboid, gap) = (triple([2; 3], &VAST), size(0));
    let (host_origin, host_gap) = (triple([0; 3], &IMPOSSIBLE), is(0).or(IMPOSSIBLE, CL_INVALID_VALUE));
    let memory = needed(host);
    enqueue!(clEnqueueReadBuffer(from, 1, size(4), size(8), memory));
    enqueue!(clEnqueueWriteBuffer(to, 1, size(4), size(8), memory));
    enqueue!(clEnqueueCopyBuffer(from, to, size(4), size(4), size(8)));
    enqueue!(clEnqueueFillBuffer(to, memory, size(4), size(4), size(8)));
    enqueue!(clEnqueueReadBufferRect(from, 1, origin, host_origin, cuboid, gap, gap, host_gap, host_gap, memory));
    enqueue!(clEnqueueWriteBufferRect(to, 1, origin, host_origin, cuboid, gap, gap, host_gap, host_gap, memory));
    enqueue!(clEnqueueCopyBufferRect(from, to, origin, origin, cuboid, gap, gap, gap, gap));
    enqueue!(clEnqueueMigrateMemObjects(needed(1), list(handle(buffer)).or([0], CL_INVALID_VALUE), flags));
    enqueue!(clEnqueueReadImage(image_from, 1, origin, region, host_gap, gap, memory));
    enqueue!(clEnqueueWriteImage(image_to, 1, origin, region, host_gap, gap, memory));
    enqueue!(clEnqueueCopyImage(image_from, image_to, origin, origin, region));
    enqueue!(clEnqueueCopyImageToBuffer(image_from, to, origin, region, size(4)));
    enqueue!(clEnqueueCopyBufferToImage(from, image_to, size(4), origin, region));
    enqueue!(clEnqueueFillImage(image_to, memory, origin, region));
    let reads = size(CL_MAP_READ as usize);
    let mapped = call!(Object clEnqueueMapBuffer(handle(queue), from, 1, reads, size(4), size(8), 1, wait_list, 0));
    call!(Object clEnqueueMapImage(handle(queue), image_from, 1, reads, origin, region, memory, 0, 1, wait_list, 0));
    enqueue!(clEnqueueUnmapMemObject(handle(buffer), needed(mapped).or([host], CL_INVALID_VALUE)));

    // Programs.
    let (source, options) = (at(SOURCE.as_ptr()), c"-no-such-option".as_ptr().expose_provenance());
    let new = call!(Object clCreateProgramWithSource(handle(context), needed(1), needed(source).or([at(0usize)], CL_INVALID_VALUE), 0));
    let (unbuilt, no_data) = (objects.like(new, program), is(0).or([host], CL_INVALID_VALUE));
    let some_devices = devices.clone().or([0], CL_INVALID_VALUE);
    call!(Object clCreateProgramWithBinary(handle(context), needed(1), some_devices, needed(at(8usize)), needed(at(host)), 0) => CL_INVALID_BINARY);
    call!(Object clCreateProgramWithIL(handle(context), memory, needed(8)) => CL_INVALID_VALUE);
    call!(Object clCreateProgramWithBuiltInKernels(handle(context), needed(1), some_devices, needed(name)) => CL_INVALID_VALUE);
    call!(clSetProgramSpecializationConstant(unbuilt, 0, 4, host) => CL_INVALID_PROGRAM);
    call!(clCompileProgram(unbuilt, needed(1), some_devices, is(0).or([options], CL_INVALID_COMPILER_OPTIONS), is(0).or([1], CL_INVALID_VALUE), 0, 0, 0, no_data));
    call!(Object clLinkProgram(handle(context), needed(1), some_devices, 0, needed(1), list(unbuilt.clone()).or([0], CL_INVALID_VALUE), 0, no_data));
    call!(clBuildProgram(unbuilt, needed(1), some_devices, is(0).or([options], CL_INVALID_BUILD_OPTIONS), 0, no_data));
    query!(clGetProgramInfo(handle(program)) CL_PROGRAM_CONTEXT);
    query!(clGetProgramBuildInfo(handle(program), handle(device)) CL_PROGRAM_BUILD_STATUS);
    call!(clUnloadCompiler());
    call!(clUnloadPlatformCompiler(handle(platform)));

    // Kernels.
    let (index, which) = (is(0).or([1, usize::MAX], CL_INVALID_ARG_INDEX), objects.optional(device, device));
    let kernel_name = needed(c"count".as_ptr().expose_provenance()).or([name], CL_INVALID_KERNEL_NAME);
    call!(Object clCreateKernel(handle(program), kernel_name));
    call!(clCreateKernelsInProgram(handle(program), needed(64), host, 0));
    let clone = objects.like(call!(Object clCloneKernel(handle(kernel))), kernel);
    let value = list(objects.optional(buffer, buffer).or([image, pipe], CL_INVALID_MEM_OBJECT));
    call!(clSetKernelArg(handle(kernel), index, is(8).or(VAST, CL_INVALID_ARG_SIZE), value));
    query!(clGetKernelInfo(handle(kernel)) CL_KERNEL_CONTEXT);
    query!(clGetKernelArgInfo(handle(kernel), index) CL_KERNEL_ARG_NAME);
    query!(clGetKernelWorkGroupInfo(handle(kernel), which) CL_KERNEL_WORK_GROUP_SIZE);
    let count = needed(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE as usize);
    call!(clGetKernelSubGroupInfo(handle(kernel), which, count, size(24), needed(at([usize::MAX; 3])), needed(8), host, 0));
    call!(clGetKernelSubGroupInfoKHR(handle(kernel), which, count, size(8), memory, needed(8), host, 0));
    let dimensions = is(3).or([0, 4, usize::MAX], CL_INVALID_WORK_DIMENSION);
    let offset = is(0).or([at([0, usize::MAX, 0]), at([usize::MAX - 3; 3])], CL_INVALID_GLOBAL_OFFSET);
    let local = is(at([2usize; 3]))
        .or(VAST.map(|it| at([it; 3])), CL_INVALID_WORK_ITEM_SIZE)
        .or([at([0usize; 3]), at([3usize; 3]), at([128usize; 3])], CL_INVALID_WORK_GROUP_SIZE);
    enqueue!(clEnqueueNDRangeKernel(handle(kernel), dimensions, offset, at([4usize; 3]), local));
    enqueue!(clEnqueueTask(handle(kernel)));
    let (held, place) = (list(objects.optional(buffer, buffer)), needed(at(host)).or([at(host + 1), at(usize::MAX)], CL_INVALID_VALUE));
    enqueue!(clEnqueueNativeKernel(needed(function), memory, needed(8), needed(1), held.clone().or([0], CL_INVALID_VALUE), place));

    // Shared virtual memory.
    let shared = call!(Pointer clSVMAlloc(handle(context), flags, bytes, is(0).or([3, 1 << 31], CL_INVALID_VALUE)));
    let pointer = needed(shared);
    call!(clSetKernelArgSVMPointer(clone, index, is(shared).or([host], CL_INVALID_ARG_VALUE)));
    call!(clSetKernelExecInfo(clone, needed(CL_KERNEL_EXEC_INFO_SVM_PTRS as usize), is(8).or([7], CL_INVALID_VALUE), needed(at(shared))));
    enqueue!(clEnqueueSVMMemcpy(1, pointer, memory, size(8)));
    enqueue!(clEnqueueSVMMemFill(pointer, memory, size(4), size(8)));
    enqueue!(clEnqueueSVMMap(1, reads, pointer, size(8)));
    enqueue!(clEnqueueSVMUnmap(pointer));
    enqueue!(clEnqueueSVMMigrateMem(needed(1), list(pointer.clone()).or([0], CL_INVALID_VALUE), list(size(8)), flags));
    enqueue!(clEnqueueSVMFree(needed(1), needed(at(shared)), function, 0));
    call!(clFlush(handle(queue)));
    call!(clFinish(handle(queue)));
    call!(Nothing clSVMFree(handle(context), is(shared).or([0, host], CL_INVALID_VALUE)));

    // Sharing, in a context that has no OpenGL.
    call!(clGetGLContextInfoKHR(0, is(CL_DEVICES_FOR_GL_CONTEXT_KHR).or([0], CL_INVALID_VALUE), 0, 0, 0) => CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    call!(clEnqueueAcquireGLObjects(handle(queue), 1, at([buffer]), 1, wait_list, 0) => CL_INVALID_CONTEXT);
    call!(clEnqueueReleaseGLObjects(handle(queue), 1, at([buffer]), 1, wait_list, 0) => CL_INVALID_CONTEXT);
}
