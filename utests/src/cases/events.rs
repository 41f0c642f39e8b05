//! Queues, events, callbacks and profiling.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use opencl_sys::*;

use super::prelude::*;

pub const SOURCE: &str = include_str!("../../kernels/api.cl");
const ITEMS: usize = 32;

/// Waits for a callback, far longer than a working driver needs.
pub fn called_back<T>(what: &str, callback: &Receiver<T>) -> Outcome<T> {
    callback
        .recv_timeout(Duration::from_secs(60))
        .map_err(|_| Failure::Wrong(format!("the callback for {what} did not come")))
}

/// A buffer of zeros whose contents show which steps ran on it, and in what order.
pub struct Steps<'a> {
    gpu: &'a Gpu,
    kernel: Kernel,
    pub values: Buffer<u32>,
}

impl<'a> Steps<'a> {
    pub fn new(gpu: &'a Gpu) -> Outcome<Self> {
        Ok(Self { gpu, kernel: gpu.kernel(SOURCE, "step_on")?, values: gpu.input(&[0; ITEMS])? })
    }

    pub fn enqueue(&self, queue: &Queue, addend: u32, after: &[&Event]) -> Outcome<Event> {
        self.kernel.set_all(&[&self.values, &addend])?;
        queue.launch(&self.kernel, ITEMS, after)
    }

    pub fn expect(&self, addends: impl IntoIterator<Item = u32>) -> Outcome {
        let want =
            addends.into_iter().fold(0u32, |x, addend| x.wrapping_mul(3).wrapping_add(addend));
        check::each("values", &self.gpu.read(&self.values)?, |_| want)
    }
}

case!(queue_keeps_order_and_arguments);
fn queue_keeps_order_and_arguments(gpu: &Gpu) -> Outcome {
    let steps = Steps::new(gpu)?;
    for addend in 0..300 {
        steps.enqueue(&gpu.queue, addend, &[])?;
    }
    steps.expect(0..300)
}

case!(queues_wait_for_each_other);
fn queues_wait_for_each_other(gpu: &Gpu) -> Outcome {
    let (steps, queues) = (Steps::new(gpu)?, [Queue::new(gpu, 0)?, Queue::new(gpu, 0)?]);
    let mut last = gpu.queue.marker(&[])?;
    gpu.queue.flush()?;
    for (addend, queue) in (0..10).zip(queues.iter().cycle()) {
        last = steps.enqueue(queue, addend, &[&last])?;
        queue.flush()?;
    }
    last.wait()?;
    steps.expect(0..10)
}

case!(user_event_holds_back_the_queue);
fn user_event_holds_back_the_queue(gpu: &Gpu) -> Outcome {
    let (steps, queue, gate) = (Steps::new(gpu)?, Queue::new(gpu, 0)?, Event::user(gpu)?);
    check::equal("a new user event's status", gate.status()?, CL_SUBMITTED)?;
    steps.enqueue(&queue, 2, &[&gate])?;
    let behind = steps.enqueue(&queue, 3, &[])?;
    queue.flush()?;
    steps.enqueue(&gpu.queue, 1, &[])?.wait()?;
    let status = behind.status()?;
    gate.set_status(CL_COMPLETE)?;
    queue.finish()?;
    check::ensure(status > CL_RUNNING, format!("a held command had status {status}"))?;
    check::refused("a second status", gate.set_status(CL_COMPLETE), CL_INVALID_OPERATION)?;
    steps.expect([1, 2, 3])
}

case!(failed_user_event_cancels_commands);
fn failed_user_event_cancels_commands(_: &Gpu) -> Outcome {
    // A failed command may leave its context unusable.
    let gpu = &Gpu::open()?;
    let (steps, gate) = (Steps::new(gpu)?, Event::user(gpu)?);
    let cancelled = steps.enqueue(&gpu.queue, 1, &[&gate])?;
    gate.set_status(-1)?;
    check::refused("waiting", cancelled.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)?;
    check::ensure(cancelled.status()? < 0, "the cancelled command's status is not an error")
}

case!(markers_and_barriers);
fn markers_and_barriers(gpu: &Gpu) -> Outcome {
    let (steps, gate) = (Steps::new(gpu)?, Event::user(gpu)?);
    let barrier = gpu.queue.barrier(&[&gate])?;
    let launch = steps.enqueue(&gpu.queue, 7, &[])?;
    let marker = gpu.queue.marker(&[])?;
    gate.set_status(CL_COMPLETE)?;
    marker.wait()?;
    check::equal("the status before a finished marker", launch.status()?, CL_COMPLETE)?;
    let got = [barrier.command()?, launch.command()?, marker.command()?, gate.command()?];
    let want = [CL_COMMAND_BARRIER, CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_MARKER, CL_COMMAND_USER];
    check::same("command types", &got, &want)?;
    steps.expect([7])
}

case!(event_callbacks);
fn event_callbacks(gpu: &Gpu) -> Outcome {
    let (steps, gate) = (Steps::new(gpu)?, Event::user(gpu)?);
    let launch = steps.enqueue(&gpu.queue, 7, &[&gate])?;
    let (opened, complete) = (gate.notify(CL_COMPLETE)?, launch.notify(CL_COMPLETE)?);
    let early = complete.try_recv().is_ok();
    gate.set_status(CL_COMPLETE)?;
    gpu.queue.flush()?;
    check::ensure(!early, "a held command's callback ran")?;
    check::equal("the user event's status", called_back("a user event", &opened)?, CL_COMPLETE)?;
    check::equal("the launch's status", called_back("a launch", &complete)?, CL_COMPLETE)?;
    called_back("a finished event", &launch.notify(CL_COMPLETE)?)?;
    steps.expect([7])
}

case!(event_polling_after_flush);
fn event_polling_after_flush(gpu: &Gpu) -> Outcome {
    let steps = Steps::new(gpu)?;
    let launch = steps.enqueue(&gpu.queue, 7, &[])?;
    gpu.queue.flush()?;
    for _ in 0..60_000 {
        if launch.status()? <= CL_COMPLETE {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    check::equal("the status", launch.status()?, CL_COMPLETE)?;
    steps.expect([7])
}

case!(event_profiling);
fn event_profiling(gpu: &Gpu) -> Outcome {
    let (steps, queue) = (Steps::new(gpu)?, Queue::new(gpu, CL_QUEUE_PROFILING_ENABLE)?);
    let (first, second) = (steps.enqueue(&queue, 1, &[])?, steps.enqueue(&queue, 2, &[])?);
    queue.finish()?;
    let times = |event: &Event| -> Outcome<Vec<_>> {
        (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END).map(|at| event.time(at)).collect()
    };
    let (first, second) = (times(&first)?, times(&second)?);
    let ordered = first.is_sorted() && second.is_sorted() && first[2] < second[3];
    check::ensure(ordered, format!("the times {first:?} and {second:?} are out of order"))?;

    let unprofiled = steps.enqueue(&gpu.queue, 3, &[])?;
    unprofiled.wait()?;
    let time = unprofiled.time(CL_PROFILING_COMMAND_END);
    check::refused("timing without profiling", time, CL_PROFILING_INFO_NOT_AVAILABLE)
}

case!(commands_outlive_their_objects);
fn commands_outlive_their_objects(gpu: &Gpu) -> Outcome {
    let (steps, gate) = (Steps::new(gpu)?, Event::user(gpu)?);
    let out = gpu.output::<u32>(ITEMS)?;
    steps.enqueue(&gpu.queue, 7, &[&gate])?;
    gpu.queue.copy(&steps.values, 0..ITEMS, &out, 0)?;
    drop(steps);
    let bystander = gpu.input(&[99u32; ITEMS])?;
    gate.set_status(CL_COMPLETE)?;
    check::each("the copy", &gpu.read(&out)?, |_| 7)?;
    check::each("a newer buffer", &gpu.read(&bystander)?, |_| 99)
}
