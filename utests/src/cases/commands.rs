//! The less common commands, deprecated ones included.

#![allow(deprecated, reason = "applications still make these calls")]

use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::events::{SOURCE, Steps};
use super::prelude::*;

// OpenCL 1.1 removed it from the headers, but the loader still has it.
unsafe extern "C" {
    pub fn clSetCommandQueueProperty(
        queue: cl_command_queue,
        properties: cl_command_queue_properties,
        enable: cl_bool,
        old: *mut cl_command_queue_properties,
    ) -> cl_int;
}

fn succeeds(what: &str, status: cl_int) -> Outcome {
    check::equal(&format!("the status of {what}"), status, CL_SUCCESS)
}

case!(out_of_order_queue_obeys_events_and_barriers, needs: "out_of_order_queues");
fn out_of_order_queue_obeys_events_and_barriers(gpu: &Gpu) -> Outcome {
    let queue = Queue::new(gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let (steps, gate) = (Steps::new(gpu)?, Event::user(gpu)?);
    let first = steps.enqueue(&queue, 1, &[&gate])?;
    steps.enqueue(&queue, 2, &[&first])?;
    queue.barrier(&[])?;
    steps.enqueue(&queue, 3, &[])?;
    steps.enqueue(&queue, 4, &[&queue.marker(&[])?])?;
    gate.set_status(CL_COMPLETE)?;
    queue.finish()?;
    steps.expect(1..=4)
}

case!(ordering_calls_of_opencl_1_0, issue: "clEnqueueWaitForEvents ends PoCL, and blocks Intel's driver");
fn ordering_calls_of_opencl_1_0(gpu: &Gpu) -> Outcome {
    let queue = Queue::new(gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let (steps, gate, raw) = (Steps::new(gpu)?, Event::user(gpu)?, queue.handle());
    // SAFETY: the handles are live.
    unsafe {
        succeeds("the wait", clEnqueueWaitForEvents(raw, 1, &mut gate.handle()))?;
        steps.enqueue(&queue, 2, &[])?;
        succeeds("the barrier", clEnqueueBarrier(raw))?;
        steps.enqueue(&queue, 3, &[])?;
        let marker =
            Event::of(&[], |_, _, event| succeeds("marking", clEnqueueMarker(raw, event)))?;
        queue.flush()?;
        steps.enqueue(&gpu.queue, 1, &[])?.wait()?;
        gate.set_status(CL_COMPLETE)?;
        marker.wait()?;
    }
    steps.expect(1..=3)
}

case!(queue_properties_change, issue: "a driver may refuse this since OpenCL 1.1");
fn queue_properties_change(gpu: &Gpu) -> Outcome {
    let (steps, queue, gate) = (Steps::new(gpu)?, Queue::new(gpu, 0)?, Event::user(gpu)?);
    let change = |flags, enable, before| {
        let mut old = !0;
        // SAFETY: the handle is live.
        let status = unsafe { clSetCommandQueueProperty(queue.handle(), flags, enable, &mut old) };
        succeeds("the change", status).and(check::equal("the old properties", old, before))
    };
    let untimed = steps.enqueue(&queue, 1, &[])?;
    let both = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    change(both, CL_TRUE, 0)?;
    check::equal("the status after a change of order", untimed.status()?, CL_COMPLETE)?;
    let timed = steps.enqueue(&queue, 3, &[&gate])?;
    steps.enqueue(&queue, 2, &[])?.wait()?;
    change(CL_QUEUE_PROFILING_ENABLE, CL_FALSE, both)?;
    gate.set_status(CL_COMPLETE)?;
    queue.finish()?;
    timed.time(CL_PROFILING_COMMAND_END)?;
    let time = untimed.time(CL_PROFILING_COMMAND_END);
    check::refused("timing an earlier command", time, CL_PROFILING_INFO_NOT_AVAILABLE)?;
    steps.expect(1..=3)
}

case!(task_from_a_cloned_kernel);
fn task_from_a_cloned_kernel(gpu: &Gpu) -> Outcome {
    let (kernel, values) = (gpu.kernel(SOURCE, "step_on")?, gpu.input(&[0u32; 2])?);
    kernel.set_all(&[&values, &1u32])?;
    let clone = kernel.duplicate()?;
    kernel.set(1, &2u32)?;
    for kernel in [clone, kernel] {
        // SAFETY: the handles are live.
        let status =
            unsafe { clEnqueueTask(gpu.queue.handle(), kernel.handle(), 0, null(), null_mut()) };
        succeeds("the task", status)?;
    }
    check::same("values", &gpu.read(&values)?, &[5, 0])
}

case!(every_kind_of_command_is_timed, issue: "Intel's driver submits a fill after it has started");
fn every_kind_of_command_is_timed(gpu: &Gpu) -> Outcome {
    let (steps, queue) = (Steps::new(gpu)?, Queue::new(gpu, CL_QUEUE_PROFILING_ENABLE)?);
    let (values, list) = (&steps.values, [steps.values.handle()]);
    let events = [
        queue.fill(values, 0..8, &[0], &[])?,
        steps.enqueue(&queue, 1, &[])?,
        queue.marker(&[])?,
        queue.copy(values, 0..8, values, 8)?,
        // SAFETY: the handles are live.
        Event::of(&[], |_, _, event| unsafe {
            let status =
                clEnqueueMigrateMemObjects(queue.handle(), 1, &list[0], 0, 0, null(), event);
            succeeds("the migration", status)
        })?,
        steps.enqueue(&queue, 2, &[])?,
    ];
    queue.finish()?;
    for event in events {
        let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END;
        let times = names.map(|name| event.time(name)).collect::<Outcome<Vec<_>>>()?;
        let complaint = format!("command {:#x} has the times {times:?}", event.command()?);
        check::ensure(times.is_sorted() && times[3] > 0, complaint)?;
    }
    steps.expect([1, 2])
}

case!(host_memory_at_any_alignment);
fn host_memory_at_any_alignment(gpu: &Gpu) -> Outcome {
    let start = gpu.info(CL_DEVICE_MEM_BASE_ADDR_ALIGN)?.value::<u32>()? as usize / 8;
    let source = "kernel void invert(global uchar *bytes) { bytes[get_global_id(0)] ^= 255; }";
    let (kernel, before) = (gpu.kernel(source, "invert")?, random::<u8>(1, start + 64));
    for offset in [0, 1, 2, 63, 64, 4095] {
        let (whole, host) = Buffer::in_host_memory(gpu, &before, offset)?;
        let part = whole.sub_buffer(start..start + 7)?;
        gpu.queue.map(&part, CL_MAP_WRITE_INVALIDATE_REGION, 5..7, |mapped| {
            mapped.fill(255);
            check::equal("the address", mapped.as_ptr().addr(), host.address + start + 5)
        })?;
        gpu.run(&kernel, 7, &[&part])?;
        gpu.queue.map(&whole, CL_MAP_READ, 0..before.len(), |mapped| {
            check::each(&format!("at {offset}"), mapped, |i| match i.wrapping_sub(start) {
                0..5 => !before[i],
                5..7 => 0,
                _ => before[i],
            })
        })?;
        gpu.queue.finish()?;
    }
    Ok(())
}

case!(empty_transfers, issue: "PoCL refuses an empty copy, as OpenCL 1.2 said to");
fn empty_transfers(gpu: &Gpu) -> Outcome {
    let (queue, buffer) = (&gpu.queue, gpu.input(&[1u32, 2])?);
    queue.write(&buffer, 2, &[])?;
    queue.fill(&buffer, 1..1, &[9], &[])?;
    queue.copy(&buffer, 1..1, &buffer, 1)?;
    queue.read(&buffer, 0..0)?;
    check::same("values", &gpu.read(&buffer)?, &[1, 2])
}
