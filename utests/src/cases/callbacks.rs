//! The application's code, run by the driver: callbacks and native kernels.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use opencl_sys::*;

use super::events::{SOURCE, Steps, called_back};
use super::prelude::*;

case!(callbacks_for_each_status);
fn callbacks_for_each_status(gpu: &Gpu) -> Outcome {
    let (steps, gate) = (Steps::new(gpu)?, Event::user(gpu)?);
    let launch = steps.enqueue(&gpu.queue, 7, &[&gate])?;
    let fill = gpu.queue.fill(&steps.values, 0..1, &[7], &[])?;
    let mut callbacks = Vec::new();
    for status in [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED] {
        callbacks.extend([(status, launch.notify(status)?), (status, fill.notify(status)?)]);
    }
    gate.set_status(CL_COMPLETE)?;
    gpu.queue.flush()?;
    for (status, callback) in callbacks {
        let given = called_back("a command", &callback)?;
        check::ensure((CL_COMPLETE..=status).contains(&given), format!("{status} got {given}"))?;
    }
    steps.expect([7])
}

case!(callback_hears_of_a_failure, issue: "PoCL aborts");
fn callback_hears_of_a_failure(gpu: &Gpu) -> Outcome {
    let (queue, gate) = (Queue::new(gpu, 0)?, Event::user(gpu)?);
    let own = gate.notify(CL_COMPLETE)?;
    let follower = queue.marker(&[&gate])?.notify(CL_COMPLETE)?;
    gate.set_status(-77)?;
    check::equal("the user event's status", called_back("a user event", &own)?, -77)?;
    check::ensure(called_back("a marker", &follower)? < 0, "the marker did not fail")
}

case!(callback_opens_a_gate);
fn callback_opens_a_gate(gpu: &Gpu) -> Outcome {
    let (steps, gate, other) = (Steps::new(gpu)?, Event::user(gpu)?, Queue::new(gpu, 0)?);
    let second = steps.enqueue(&other, 2, &[&gate])?;
    other.flush()?;
    let first = steps.enqueue(&gpu.queue, 1, &[])?;
    first.on(CL_COMPLETE, move |_| drop(gate.set_status(CL_COMPLETE)))?;
    gpu.queue.flush()?;
    called_back("the held launch", &second.notify(CL_COMPLETE)?)?;
    steps.expect([1, 2])
}

case!(callbacks_in_a_long_chain, issue: "Intel's driver nests the calls until the stack overflows");
fn callbacks_in_a_long_chain(gpu: &Gpu) -> Outcome {
    fn go_on(queue: Queue, left: u32, done: Sender<Outcome>) {
        if left == 0 {
            return drop(done.send(Ok(())));
        }
        let next = done.clone();
        let marker = queue.marker(&[]).and_then(|marker| queue.flush().map(|()| marker));
        let armed = marker.and_then(|it| it.on(CL_COMPLETE, move |_| go_on(queue, left - 1, next)));
        if armed.is_err() {
            drop(done.send(armed));
        }
    }

    let (done, outcome) = mpsc::channel();
    go_on(Queue::new(gpu, 0)?, 100_000, done);
    called_back("the last marker", &outcome)?
}

case!(destructors_run_newest_first);
fn destructors_run_newest_first(_: &Gpu) -> Outcome {
    let (gpu, (sender, names)) = (Gpu::open()?, mpsc::channel());
    let tell = |name: &'static str| {
        let sender = sender.clone();
        move || sender.send(name).unwrap_or_default()
    };
    let whole = gpu.input(&[0u8; 256])?;
    let part = whole.sub_buffer(0..16)?;
    gpu.on_destroy(tell("context"))?;
    whole.on_destroy(tell("older"))?;
    whole.on_destroy(tell("newer"))?;
    part.on_destroy(tell("part"))?;
    drop((gpu, whole));
    check::ensure(names.try_recv().is_err(), "a destructor ran while a sub-buffer was alive")?;
    drop(part);
    let got = (0..4).map(|_| called_back("an object", &names)).collect::<Outcome<Vec<_>>>()?;
    check::same("the destructors", &got, &["part", "newer", "older", "context"])
}

case!(native_kernel = |gpu| native_kernel_between_launches(gpu, 0));

case!(native_kernel_on_a_later_part, needs: "native_kernels", issue: "PoCL ignores the sub-buffer's offset");
fn native_kernel_on_a_later_part(gpu: &Gpu) -> Outcome {
    let bits: u32 = gpu.info(CL_DEVICE_MEM_BASE_ADDR_ALIGN)?.value()?;
    native_kernel_between_launches(gpu, bits as usize / 32)
}

fn native_kernel_between_launches(gpu: &Gpu, start: usize) -> Outcome {
    let (kernel, values) = (gpu.kernel(SOURCE, "step_on")?, gpu.input(&vec![0u32; start + 8])?);
    kernel.set_all(&[&values, &1u32])?;
    gpu.queue.launch(&kernel, start + 8, &[])?;
    // It cannot end until the call that enqueued it has returned.
    let (go, waiting) = mpsc::channel();
    let native = gpu.queue.native(&values.sub_buffer(start..start + 3)?, move |part| {
        let addend = waiting.recv_timeout(Duration::from_secs(60)).unwrap_or(0);
        part.iter_mut().for_each(|value| *value += addend);
    });
    let abilities: u64 = gpu.info(CL_DEVICE_EXECUTION_CAPABILITIES)?.value()?;
    if abilities & CL_EXEC_NATIVE_KERNEL == 0 {
        return check::refused("a native kernel", native, CL_INVALID_OPERATION);
    }
    check::equal("the command", native?.command()?, CL_COMMAND_NATIVE_KERNEL)?;
    gpu.queue.launch(&kernel, start + 8, &[])?;
    gpu.queue.flush()?;
    check::ensure(go.send(10).is_ok(), "the native kernel ended too soon")?;
    let want = |i| if (start..start + 3).contains(&i) { 34 } else { 4 };
    check::each("values", &gpu.read(&values)?, want)
}
