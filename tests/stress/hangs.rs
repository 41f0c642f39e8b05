//! What an application sees when its kernel never ends.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use cruller_utests::cl::{Event, Gpu, Queue};
use cruller_utests::{Outcome, check};
use opencl_sys::*;

use crate::{SOURCE, holdings};

const PATIENCE: Duration = Duration::from_secs(60);

fn hears(messages: &Receiver<String>, part: &str) -> Outcome {
    let message = messages.recv_timeout(PATIENCE).unwrap_or_default();
    check::ensure(message.contains(part), format_args!("the callback heard {message:?}"))
}

fn works(gpu: &Gpu) -> Outcome {
    let total = gpu.input(&[0u32])?;
    gpu.run(&gpu.kernel(SOURCE, "count")?, 100, &[&total])?;
    check::same("the count", &gpu.read(&total)?, &[100])
}

/// The launch is large enough to be split, so most of it is still on the host when it hangs.
fn hang(gpu: &Gpu) -> Outcome {
    let (kernel, flag) = (gpu.kernel(SOURCE, "spin")?, gpu.input(&[0u32])?);
    let (other, gate) = (Queue::new(gpu, 0)?, Event::user(gpu)?);
    kernel.set(0, &flag)?;
    let guilty = gpu.queue.launch(&kernel, 1 << 20, &[&gate])?;
    let later = [
        gpu.queue.launch(&kernel, 1, &[])?,
        gpu.queue.fill(&flag, 0..1, &[1], &[])?,
        gpu.queue.marker(&[])?,
        other.launch(&kernel, 1, &[&guilty])?,
    ];
    let told = later[2].notify(CL_COMPLETE)?;
    let bystander = thread::spawn(move || other.finish());
    gate.set_status(CL_COMPLETE)?;

    check::refused("a read", gpu.read(&flag), CL_OUT_OF_RESOURCES)?;
    check::refused("a wait", guilty.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)?;
    check::equal("the guilty status", guilty.status()?, CL_OUT_OF_RESOURCES)?;
    check::refused("clFinish", gpu.queue.finish(), CL_OUT_OF_RESOURCES)?;
    let finished = bystander.join().expect("the thread does not panic");
    check::refused("another thread's clFinish", finished, CL_OUT_OF_RESOURCES)?;
    check::equal("the callback's status", told.recv_timeout(PATIENCE), Ok(CL_OUT_OF_RESOURCES))?;
    for event in later {
        check::ensure(event.status()? < 0, "a later command did not fail")?;
    }
    check::refused("a new command", gpu.queue.marker(&[]), CL_OUT_OF_RESOURCES)
}

pub fn run() -> Outcome {
    let innocent = Gpu::open()?;
    // i915 bans a process at its third.
    for _ in 0..3 {
        let (gpu, messages) = Gpu::open_with_callback();
        let gpu = gpu?;
        works(&gpu)?;
        hang(&gpu)?;
        hears(&messages, "the GPU hung")?;
        works(&innocent)?;
    }
    let (gpu, messages) = Gpu::open_with_callback();
    check::refused("a fourth context", gpu, CL_OUT_OF_RESOURCES)?;
    hears(&messages, "hung the GPU too often")?;
    drop(innocent);
    holdings::check_released()
}
