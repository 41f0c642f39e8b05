//! Work that lasts longer than i915 lets a batch last, once the simulator's clock is slowed.

use std::sync::mpsc;

use cruller_utests::cl::{Event, Gpu, Queue, Range};
use cruller_utests::{Outcome, check};
use opencl_sys::*;

use crate::{SOURCE, churn};

const STEPS: u32 = 64;

fn print_seconds(first: &Event, last: &Event) -> Outcome {
    let submitted = first.time(CL_PROFILING_COMMAND_SUBMIT)?;
    let start = first.time(CL_PROFILING_COMMAND_START)?;
    let end = last.time(CL_PROFILING_COMMAND_END)?;
    check::ensure(submitted <= start && start < end, "the times are out of order")?;
    println!("{}", (end - start) as f64 / 1e9);
    Ok(())
}

/// The first launch is quick, so the driver must not judge the second by it.
pub fn launch() -> Outcome {
    let gpu = Gpu::open()?;
    let queue = Queue::new(&gpu, CL_QUEUE_PROFILING_ENABLE)?;
    let kernel = gpu.kernel_3_0(SOURCE, "name_items")?;
    // Neither is a multiple of the local size.
    let (width, height) = (13 * gpu.number(CL_DEVICE_MAX_COMPUTE_UNITS)? * 2 + 1, 301usize);
    let (offset, local) = ([5, 1000], [16, 4]);
    for steps in [0, STEPS] {
        let out = gpu.input(&vec![0u32; width * height])?;
        kernel.set_all(&[&out, &steps])?;
        let range = Range::new([width, height]).local(local).offset(offset);
        let event = queue.launch(&kernel, range, &[])?;
        event.wait()?;
        check::each("the items", &gpu.read(&out)?, |index| {
            let (x, y) = (index % width, index / width);
            let group = x / local[0] + width.div_ceil(local[0]) * (y / local[1]);
            let id = x + offset[0] + ((y + offset[1]) << 12);
            churn(id as u32, steps).wrapping_add(group as u32)
        })?;
        print_seconds(&event, &event)?;
    }
    Ok(())
}

/// All become ready at once, and would fit one batch. A callback holds up the driver's thread meanwhile.
pub fn queue() -> Outcome {
    const LAUNCHES: usize = 100;
    let gpu = Gpu::open()?;
    let (queue, gate) = (Queue::new(&gpu, CL_QUEUE_PROFILING_ENABLE)?, Event::user(&gpu)?);
    let (kernel, values) = (gpu.kernel(SOURCE, "step_on")?, gpu.input(&[1u32; 64])?);
    kernel.set_all(&[&values, &STEPS])?;
    let launches = (0..LAUNCHES).map(|_| queue.launch(&kernel, 64, &[&gate]));
    let launches = launches.collect::<Outcome<Vec<_>>>()?;
    let ((enter, entered), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    launches[0].on(CL_COMPLETE, move |status| _ = (enter.send(status), released.recv()))?;
    gate.set_status(CL_COMPLETE)?;
    check::equal("the callback's status", entered.recv(), Ok(CL_COMPLETE))?;
    queue.finish()?;
    drop(release);
    let last = (0..LAUNCHES).fold(1, |value, _| churn(value, STEPS));
    check::each("the values", &gpu.read(&values)?, |_| last)?;
    print_seconds(&launches[0], &launches[LAUNCHES - 1])
}
