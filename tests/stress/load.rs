//! Much work of each kind, during which nothing may pile up.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use cruller_utests::cl::{Buffer, Event, Gpu, Image, Kernel, Program, Queue, Sampler, Shape};
use cruller_utests::{Outcome, check};
use opencl_sys::*;

use crate::holdings::{self, Holdings};
use crate::{SOURCE, churn};

const THREADS: u32 = 8;
/// The first fills the pools of the driver and of the allocator.
const ROUNDS: usize = 5;
/// Pools grow if a later round happens to have more in flight: up to eight batches, each of two
/// objects and 324 KiB.
const SLACK: Holdings = Holdings { resident_kib: 3 << 10, descriptors: 0, objects: 16 };

fn stays_level(what: &str, mut round: impl FnMut() -> Outcome) -> Outcome {
    let start = Instant::now();
    round()?;
    let first = Holdings::now();
    (1..ROUNDS).try_for_each(|_| round())?;
    let last = Holdings::now();
    println!("{what} in {:.1?}: from {first:?} to {last:?}", start.elapsed());
    let is_level = last.resident_kib <= first.resident_kib + SLACK.resident_kib
        && last.descriptors <= first.descriptors + SLACK.descriptors
        && last.objects <= first.objects + SLACK.objects;
    check::ensure(is_level, format_args!("{what} made something pile up"))
}

fn launches(gpu: &Gpu, count: usize) -> Outcome {
    let (kernel, total) = (gpu.kernel(SOURCE, "count")?, gpu.input(&[0u32])?);
    kernel.set(0, &total)?;
    (0..count).try_for_each(|_| gpu.queue.launch(&kernel, 1, &[]).map(drop))?;
    check::same("the count", &gpu.read(&total)?, &[count as u32])
}

/// Some of the objects are released while a launch has yet to use them.
fn objects(gpu: &Gpu, binary: &[u8], count: usize) -> Outcome {
    for cycle in 0..count {
        let (queue, buffer) = (Queue::new(gpu, 0)?, gpu.input(&[0u32; 64])?);
        let (kernel, part) = (gpu.kernel(SOURCE, "count")?, buffer.sub_buffer(32..64)?);
        Image::empty(gpu, (CL_RGBA, CL_FLOAT), Shape(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1]))?;
        Sampler::new(gpu, false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)?;
        Event::user(gpu)?;
        if cycle % 10 == 0 {
            kernel.set(0, &part)?;
            let launch = queue.launch(&kernel, 1, &[])?;
            drop((part, buffer, kernel, queue));
            launch.wait()?;
        }
        if cycle % 100 == 0 {
            let other = Gpu::open()?;
            Program::from_binary(&other, binary)?.build("")?;
        }
    }
    Ok(())
}

/// Each command waits for the one before, in another queue. None starts until all are there.
fn chain(gpu: &Gpu, length: usize, status: cl_int) -> Outcome {
    let queues = [Queue::new(gpu, 0)?, Queue::new(gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?];
    let (kernel, gate) = (gpu.kernel(SOURCE, "count")?, Event::user(gpu)?);
    let (total, filled) = (gpu.input(&[0u32])?, gpu.input(&[0u32])?);
    kernel.set(0, &total)?;
    let mut last = queues[0].marker(&[&gate])?;
    for link in 0..length {
        let queue = &queues[link % 2];
        last = match link % 100 {
            0 => queue.fill(&filled, 0..1, &[1], &[&last])?,
            1..=10 => queue.launch(&kernel, 1, &[&last])?,
            _ => queue.marker(&[&last])?,
        };
    }
    gate.set_status(status)?;
    check::equal("whether the chain ran", last.wait().is_ok(), status == CL_COMPLETE)?;
    let launched = if status == CL_COMPLETE { length / 10 } else { 0 };
    check::same("the count", &gpu.read(&total)?, &[launched as u32])
}

/// What every thread uses.
struct Common<'a> {
    gpu: &'a Gpu,
    program: Program,
    queues: [Queue; 2],
    counter: Kernel,
    total: Buffer<u32>,
    launched: AtomicU32,
}

// SAFETY: OpenCL's calls are thread-safe, but for setting the arguments of one kernel, which no
// thread does to `counter`. None builds through `gpu`, whose list of programs has no lock.
unsafe impl Sync for Common<'_> {}

impl Common<'_> {
    fn turn(&self, number: u32) -> Outcome {
        let [queue, other] = [0, 1].map(|more| &self.queues[(number as usize + more) % 2]);
        let (kernel, values) = (self.program.kernel("step_on")?, self.gpu.input(&[number; 32])?);
        let (gate, steps) = (Event::user(self.gpu)?, number % 7);
        kernel.set_all(&[&values, &steps])?;
        let first = queue.launch(&kernel, 32, &[&gate])?;
        let second = other.launch(&kernel, 32, &[&first])?;
        other.launch(&self.counter, 1, &[])?;
        self.launched.fetch_add(1, Relaxed);
        let (sender, called) = mpsc::channel();
        second.on(CL_COMPLETE, move |status| _ = sender.send(status))?;
        gate.set_status(CL_COMPLETE)?;
        match number % 3 {
            0 => second.wait()?,
            1 => other.finish()?,
            _ => {}
        }
        check::equal("the callback's status", called.recv(), Ok(CL_COMPLETE))?;
        let want = churn(churn(number, steps), steps);
        queue.map(&values, CL_MAP_READ, 0..32, |got| check::each("the values", got, |_| want))
    }
}

fn threads(gpu: &Gpu, time: Duration) -> Outcome {
    let program = Program::from_source(gpu, &[SOURCE])?;
    program.build("")?;
    let unordered = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    let common = &Common {
        gpu,
        queues: [Queue::new(gpu, 0)?, Queue::new(gpu, unordered)?],
        counter: program.kernel("count")?,
        program,
        total: gpu.input(&[0])?,
        launched: 0.into(),
    };
    common.counter.set(0, &common.total)?;
    let end = Instant::now() + time;
    let work = move |first: u32| {
        let numbers = (first..).step_by(THREADS as usize + 3);
        numbers
            .take_while(|&it| it == first || Instant::now() < end)
            .try_for_each(|it| common.turn(it))
    };
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..THREADS).map(|first| scope.spawn(move || work(first))));
        workers.into_iter().try_for_each(|worker| worker.join().expect("no thread panics"))
    })?;
    common.queues.iter().try_for_each(Queue::finish)?;
    check::same("the count", &gpu.read(&common.total)?, &[common.launched.load(Relaxed)])
}

pub fn run(percent: usize, seconds: f64) -> Outcome {
    let (gpu, count) = (Gpu::open()?, 1000 * percent);
    let program = Program::from_source(&gpu, &[SOURCE])?;
    let binary = program.build("").and_then(|()| program.binary())?;
    stays_level("launches", || launches(&gpu, 10 * count / ROUNDS))?;
    stays_level("objects", || objects(&gpu, &binary, count / ROUNDS))?;
    stays_level("chains", || {
        [CL_COMPLETE, -1].into_iter().try_for_each(|it| chain(&gpu, count, it))
    })?;
    stays_level("threads", || threads(&gpu, Duration::from_secs_f64(seconds / ROUNDS as f64)))?;
    drop((program, gpu));
    holdings::check_released()
}
