//! Calls for the optional features that break a rule, and the error that the specification names.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::prelude::*;
use crate::cases::refusals::{CHECKS_LESS, NONE, statuses};

fn at<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}

case!(refusals_of_pipes, needs: "__opencl_c_pipes", issue: CHECKS_LESS);
fn refusals_of_pipes(gpu: &Gpu) -> Outcome {
    let (context, queue) = (gpu.context(), gpu.queue.handle());
    let taker = gpu.kernel_3_0("kernel void k(read_only pipe int p, global int *q) {}", "k")?;
    let objects = (Pipe::new(gpu, 4, 8)?, gpu.output::<u32>(8)?);
    let (kernel, pipe, buffer) = (taker.handle(), objects.0.handle(), objects.1.handle());
    let (largest, mut room) = (gpu.number(CL_DEVICE_PIPE_MAX_PACKET_SIZE)? as u32, [0u8; 8]);
    let room = room.as_mut_ptr().cast();
    statuses! {
        CL_INVALID_CONTEXT: [create(clCreatePipe(queue, 0, 4, 8, null()))]
        CL_INVALID_PIPE_SIZE: [
            create(clCreatePipe(context, 0, 0, 8, null())),
            create(clCreatePipe(context, 0, 4, 0, null())),
            create(clCreatePipe(context, 0, largest + 1, 8, null())),
        ]
        CL_MEM_OBJECT_ALLOCATION_FAILURE: [create(clCreatePipe(context, 0, largest, u32::MAX, null()))]
        CL_INVALID_VALUE: [
            create(clCreatePipe(context, CL_MEM_READ_ONLY, 4, 8, null())),
            create(clCreatePipe(context, CL_MEM_ALLOC_HOST_PTR, 4, 8, null())),
            create(clCreatePipe(context, 0, 4, 8, [9, 1, 0].as_ptr())),
            (clGetPipeInfo(pipe, CL_MEM_SIZE, 8, room, null_mut())),
            (clGetPipeInfo(pipe, CL_PIPE_MAX_PACKETS, 3, room, null_mut())),
        ]
        CL_INVALID_ARG_SIZE: [(clSetKernelArg(kernel, 0, 4, at(&pipe)))]
        CL_INVALID_MEM_OBJECT: [
            (clGetPipeInfo(buffer, CL_PIPE_MAX_PACKETS, 4, room, null_mut())),
            (clSetKernelArg(kernel, 0, 8, at(&buffer))),
            (clSetKernelArg(kernel, 1, 8, at(&pipe))),
            enqueue(clEnqueueReadBuffer(queue, pipe, CL_TRUE, 0, 4, room)),
            enqueue(clEnqueueCopyBuffer(queue, buffer, pipe, 0, 0, 4)),
            enqueue(clEnqueueUnmapMemObject(queue, pipe, room)),
        ]
    }
}

case!(refusals_of_svm, needs: "coarse_grained_svm", issue: CHECKS_LESS);
fn refusals_of_svm(gpu: &Gpu) -> Outcome {
    let (context, queue, shared) =
        (gpu.context(), gpu.queue.handle(), Shared::<u8>::new(gpu, 256, 0)?);
    let too_large = gpu.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? + 1;
    for (context, flags, size, alignment) in [
        (queue, 0, 64, 0),
        (context, 0, 0, 0),
        (context, 0, too_large, 0),
        (context, 0, 64, 24),
        (context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 64, 0),
        (context, CL_MEM_SVM_ATOMICS, 64, 0),
        (context, CL_MEM_USE_HOST_PTR, 64, 0),
    ] {
        // SAFETY: the handle is live.
        let start = unsafe { clSVMAlloc(context, flags, size, alignment) };
        check::ensure(
            start.is_null(),
            format!("{size} bytes were given for {flags:#x}, by {alignment}"),
        )?;
    }
    let taker = gpu.kernel("kernel void k(global int *p, long n) {}", "k")?;
    let (kernel, [start, second]) = (taker.handle(), [0, 1].map(|index| shared.at(index).0));
    let (list, nulls, pattern) = (&start.cast_const(), &null(), at(&[0u8; 256]));
    const POINTERS: u32 = CL_KERNEL_EXEC_INFO_SVM_PTRS;
    statuses! {
        CL_SUCCESS: [(clSetKernelExecInfo(kernel, POINTERS, 0, null()))]
        CL_INVALID_ARG_INDEX: [(clSetKernelArgSVMPointer(kernel, 2, start))]
        CL_INVALID_ARG_VALUE: [(clSetKernelArgSVMPointer(kernel, 1, start))]
        CL_INVALID_KERNEL: [(clSetKernelExecInfo(queue, POINTERS, 8, at(list)))]
        CL_INVALID_OPERATION: [
            (clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, at(&CL_TRUE))),
        ]
        CL_MEM_COPY_OVERLAP: [enqueue(clEnqueueSVMMemcpy(queue, CL_TRUE, second, start, 2))]
        CL_INVALID_BUFFER_SIZE: [create(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 257, start))]
        CL_INVALID_COMMAND_QUEUE: [
            enqueue(clEnqueueSVMMap(context, CL_TRUE, CL_MAP_READ, start, 8)),
            enqueue(clEnqueueSVMMemFill(context, start, pattern, 1, 8)),
        ]
        CL_INVALID_EVENT_WAIT_LIST: [(clEnqueueSVMUnmap(queue, start, 1, null(), null_mut()))]
        CL_INVALID_VALUE: [
            (clSetKernelExecInfo(kernel, CL_KERNEL_NUM_ARGS, 8, at(list))),
            (clSetKernelExecInfo(kernel, POINTERS, 7, at(list))),
            (clSetKernelExecInfo(kernel, POINTERS, 8, null())),
            enqueue(clEnqueueSVMMemcpy(queue, CL_TRUE, NONE, start, 2)),
            enqueue(clEnqueueSVMMemcpy(queue, CL_TRUE, start, NONE, 2)),
            enqueue(clEnqueueSVMMemFill(queue, NONE, pattern, 1, 8)),
            enqueue(clEnqueueSVMMemFill(queue, start, null(), 1, 8)),
            enqueue(clEnqueueSVMMemFill(queue, second, pattern, 2, 8)),
            enqueue(clEnqueueSVMMemFill(queue, start, pattern, 3, 9)),
            enqueue(clEnqueueSVMMemFill(queue, start, pattern, 4, 6)),
            enqueue(clEnqueueSVMMemFill(queue, start, pattern, 256, 256)),
            enqueue(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, NONE, 8)),
            enqueue(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, start, 0)),
            enqueue(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, start, 8)),
            enqueue(clEnqueueSVMUnmap(queue, NONE)),
            enqueue(clEnqueueSVMFree(queue, 1, null(), None, NONE)),
            enqueue(clEnqueueSVMFree(queue, 0, list, None, NONE)),
            enqueue(clEnqueueSVMMigrateMem(queue, 0, list, null(), 0)),
            enqueue(clEnqueueSVMMigrateMem(queue, 1, nulls, null(), 0)),
            enqueue(clEnqueueSVMMigrateMem(queue, 1, list, &257, 0)),
            enqueue(clEnqueueSVMMigrateMem(queue, 1, list, null(), 1 << 20)),
        ]
    }
}

case!(refusals_of_device_queues, needs: "__opencl_c_device_enqueue cl_khr_suggested_local_work_size", issue: CHECKS_LESS);
fn refusals_of_device_queues(gpu: &Gpu) -> Outcome {
    let too_large = gpu.number(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)? + 1;
    check::refused("a vast queue", Queue::on_device(gpu, 0, Some(too_large)), CL_INVALID_VALUE)?;
    check::refused(
        "a default on the host",
        Queue::new(gpu, CL_QUEUE_ON_DEVICE_DEFAULT),
        CL_INVALID_VALUE,
    )?;
    let objects = (Queue::on_device(gpu, 0, None)?, gpu.output::<u32>(8)?);
    let taker = gpu.kernel_3_0("kernel void k(queue_t queue) {}", "k")?;
    let (device, context, host) = (gpu.device(), gpu.context(), gpu.queue.handle());
    let (queue, buffer, kernel) = (objects.0.handle(), objects.1.handle(), taker.handle());
    let suggest = gpu.local_size_suggester()?;
    statuses! {
        CL_INVALID_ARG_SIZE: [(clSetKernelArg(kernel, 0, 4, at(&queue)))]
        CL_INVALID_DEVICE_QUEUE: [
            (clSetKernelArg(kernel, 0, 8, at(&host))),
            (clSetKernelArg(kernel, 0, 8, at(&buffer))),
        ]
        CL_SUCCESS: [(clSetKernelArg(kernel, 0, 8, at(&queue)))]
        CL_INVALID_COMMAND_QUEUE: [
            (clFlush(queue)),
            (clFinish(queue)),
            (suggest(queue, kernel, 1, null(), &1, &mut 0)),
            enqueue(clEnqueueMarkerWithWaitList(queue)),
            enqueue(clEnqueueFillBuffer(queue, buffer, at(&0), 4, 0, 4)),
            enqueue(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, null())),
            (clSetDefaultDeviceCommandQueue(context, device, host)),
        ]
        CL_INVALID_CONTEXT: [(clSetDefaultDeviceCommandQueue(host, device, queue))]
        CL_INVALID_DEVICE: [(clSetDefaultDeviceCommandQueue(context, context, queue))]
    }
}

case!(refusals_of_optional_queries, needs: "__opencl_c_subgroups host_timer cl_khr_suggested_local_work_size
    cl_khr_create_command_queue",
    issue: CHECKS_LESS);
fn refusals_of_optional_queries(gpu: &Gpu) -> Outcome {
    check::refused("an unknown property", Queue::by_extension(gpu, 1 << 20), CL_INVALID_VALUE)?;
    let (idle, suggest) = (gpu.kernel("kernel void k() {}", "k")?, gpu.local_size_suggester()?);
    let (device, queue, kernel) = (gpu.device(), gpu.queue.handle(), idle.handle());
    let (sizes, mut room) = ([8usize; 4], [0usize; 4]);
    let (sizes, room) = (sizes.as_ptr(), room.as_mut_ptr());
    let (ask, input, answer) = (clGetKernelSubGroupInfo, sizes.cast(), room.cast());
    const COUNT: u32 = CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE;
    statuses! {
        CL_INVALID_KERNEL: [
            (ask(queue, device, COUNT, 8, input, 8, answer, null_mut())),
            (suggest(queue, queue, 1, null(), sizes, room)),
        ]
        CL_INVALID_DEVICE: [
            (ask(kernel, queue, COUNT, 8, input, 8, answer, null_mut())),
            (clGetDeviceAndHostTimer(queue, room.cast(), room.cast())),
        ]
        CL_INVALID_COMMAND_QUEUE: [(suggest(kernel, kernel, 1, null(), sizes, room))]
        CL_INVALID_WORK_DIMENSION: [
            (suggest(queue, kernel, 0, null(), sizes, room)),
            (suggest(queue, kernel, 4, null(), sizes, room)),
        ]
        CL_INVALID_GLOBAL_WORK_SIZE: [(suggest(queue, kernel, 1, null(), null(), room))]
        CL_INVALID_VALUE: [
            (ask(kernel, device, CL_KERNEL_NUM_ARGS, 8, input, 8, answer, null_mut())),
            (ask(kernel, device, COUNT, 8, null(), 8, answer, null_mut())),
            (ask(kernel, device, COUNT, 7, input, 8, answer, null_mut())),
            (ask(kernel, device, COUNT, 32, input, 8, answer, null_mut())),
            (ask(kernel, device, COUNT, 8, input, 7, answer, null_mut())),
            (suggest(queue, kernel, 1, null(), sizes, null_mut())),
            (clGetHostTimer(device, null_mut())),
            (clGetDeviceAndHostTimer(device, null_mut(), room.cast())),
            (clGetDeviceAndHostTimer(device, room.cast(), null_mut())),
        ]
    }
}
