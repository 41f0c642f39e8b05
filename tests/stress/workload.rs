//! A little of everything, for a kernel that refuses some of it.

use cruller_utests::cl::{Buffer, Gpu, Image, Queue, Range, Shape, Shared};
use cruller_utests::{Failure, Outcome, check};
use opencl_sys::*;

use crate::{SOURCE, churn, holdings};

/// Enough for the GPU to do the copy, and for a launch to be split.
const ITEMS: usize = 1 << 16;
/// What a shortage may cause.
const SHORTAGES: [cl_int; 5] = [
    CL_DEVICE_NOT_AVAILABLE,
    CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_RESOURCES,
    CL_PROFILING_INFO_NOT_AVAILABLE,
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
];

fn buffers(gpu: &Gpu) -> Outcome {
    let start = Vec::from_iter(0..ITEMS as u32);
    let (lent, _memory) = Buffer::in_host_memory(gpu, &start, 0)?;
    let (queue, copy) = (Queue::new(gpu, CL_QUEUE_PROFILING_ENABLE)?, gpu.output::<u32>(ITEMS)?);
    let kernel = gpu.kernel(SOURCE, "step_on")?;
    kernel.set_all(&[&copy, &2u32])?;
    queue.copy(&lent, 0..ITEMS, &copy, 0)?;
    let launch = queue.launch(&kernel, ITEMS, &[])?;
    queue.map(&copy, CL_MAP_READ, 0..ITEMS, |got| {
        check::each("the values", got, |index| churn(start[index], 2))
    })?;
    let times = [CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END];
    let [queued, started, ended] = times.map(|name| launch.time(name));
    check::ensure([queued?, started?, ended?].is_sorted(), "the times are out of order")
}

fn private_memory(gpu: &Gpu) -> Outcome {
    let got = gpu.compute(&gpu.kernel(SOURCE, "through_private")?, 8, &[&7u32, &8u32])?;
    check::each("the private words", &got, |_| 7u32)
}

fn printing(gpu: &Gpu) -> Outcome {
    let out = gpu.input(&[0u32])?;
    gpu.run(&gpu.kernel(SOURCE, "name_items")?, Range::new([1, 1]), &[&out, &3u32])?;
    check::same("the item", &gpu.read(&out)?, &[churn(0, 3)])
}

fn images(gpu: &Gpu) -> Outcome {
    let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1]);
    let image = Image::copy_of(gpu, (CL_R, CL_UNSIGNED_INT32), shape, &[1u32, 2, 3, 4])?;
    let values = gpu.input(&[10u32, 20])?;
    gpu.run(&gpu.kernel(SOURCE, "add_texels")?, 2, &[&values, &image])?;
    check::same("the sums", &gpu.read(&values)?, &[13, 24])
}

fn shared_memory(gpu: &Gpu) -> Outcome {
    if gpu.number(CL_DEVICE_SVM_CAPABILITIES)? == 0 {
        return Ok(());
    }
    // The call has no error code.
    let no_memory = |_| Failure::Call { call: "clSVMAlloc", status: CL_OUT_OF_RESOURCES };
    let total = Shared::<u32>::new(gpu, 1, 0).map_err(no_memory)?;
    total.write(0, &[5])?;
    gpu.run(&gpu.kernel(SOURCE, "count")?, 10, &[&total.at(0)])?;
    check::same("the count", &total.read()?, &[15])
}

/// Prints a failure that a shortage explains, and passes on any other.
fn excuse(failure: Failure) -> Outcome {
    match &failure {
        Failure::NoDevice => {}
        Failure::Build { status: CL_OUT_OF_RESOURCES, log } if log.contains("i915") => {}
        Failure::Call { status, .. } if SHORTAGES.contains(status) => {}
        _ => return Err(failure),
    }
    println!("refused: {failure}");
    Ok(())
}

/// It goes on after a refusal, as an application may.
pub fn run() -> Outcome {
    let parts = [buffers, private_memory, printing, images, shared_memory];
    match Gpu::open_with_callback().0 {
        Ok(gpu) => parts.iter().try_for_each(|part| part(&gpu).or_else(excuse))?,
        Err(failure) => excuse(failure)?,
    }
    holdings::check_released()
}

/// Either a buffer or a launch must be refused, and the context must go on.
pub fn exhaust() -> Outcome {
    let gpu = Gpu::open()?;
    let words = gpu.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? / 4;
    let launch = || {
        let [a, b, c] = [(); 3].map(|()| Buffer::<u32>::new(&gpu, CL_MEM_READ_WRITE, words));
        let (seen, places) = (gpu.output::<u32>(8)?, gpu.input(&[0i64])?);
        gpu.run(&gpu.kernel(SOURCE, "stray")?, 1, &[&seen, &places, &a?, &b?, &c?, &0u64])
    };
    check::refused("three of the largest buffers", launch(), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    let total = Buffer::<u32>::new(&gpu, CL_MEM_READ_WRITE, words)?;
    gpu.run(&gpu.kernel(SOURCE, "count")?, 10, &[&total])?;
    check::same("the count", &gpu.queue.read(&total, 0..1)?, &[10])
}
