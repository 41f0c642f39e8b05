//! Kernels that enqueue kernels.

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/enqueue.cl");
const NEEDS: &str = "__opencl_c_device_enqueue";
/// The bytes that each child of `flood` captures.
const BALLAST: usize = 512;

fn kernel(gpu: &Gpu, name: &str) -> Outcome<Kernel> {
    let events = gpu.number(CL_DEVICE_MAX_ON_DEVICE_EVENTS)?;
    gpu.kernel_with(SOURCE, &format!("-cl-std=CL3.0 -DBALLAST={BALLAST} -DEVENTS={events}"), name)
}

fn default_queue(gpu: &Gpu) -> Outcome<Queue> {
    Queue::on_device(gpu, CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE, None)
}

/// Runs one work-item with a default queue, and returns its first argument, which starts as zeros.
fn results<T: bytemuck::Pod>(
    gpu: &Gpu,
    name: &str,
    length: usize,
    others: &[&dyn Argument],
) -> Outcome<Vec<T>> {
    let (_queue, out) = (default_queue(gpu)?, gpu.input(&vec![T::zeroed(); length])?);
    gpu.run(&kernel(gpu, name)?, 1, &[&[&out as &dyn Argument], others].concat())?;
    gpu.read(&out)
}

case!(blocks_are_called, needs: NEEDS);
fn blocks_are_called(gpu: &Gpu) -> Outcome {
    let got = gpu.compute(&kernel(gpu, "call_blocks")?, 20, &[&3])?;
    check::each("the results", &got, |i| 9 * i as i32 + 1)
}

case!(enqueue_with_captured_values, needs: NEEDS);
fn enqueue_with_captured_values(gpu: &Gpu) -> Outcome {
    let (queue, range) = (Queue::on_device(gpu, 0, None)?, Range::new([24]).local([12]));
    let got = gpu.compute::<[i64; 8]>(&kernel(gpu, "spawn")?, range, &[&queue])?.concat();
    check::each("the rows", &got, |i| match (i as i64 / 8, i as i64 % 8) {
        (_, 7) => 1000,
        (parent, 6) if parent % 2 == 0 => 0,
        (parent, id) if parent % 2 == 0 && id <= parent % 5 => (parent << 40) - 3 * id + 1000,
        _ => poison(),
    })
}

case!(enqueue_ranges, needs: NEEDS);
fn enqueue_ranges(gpu: &Gpu) -> Outcome {
    [(1, 1, 7, 5, 4), (2, 7, 4, 60, 2), (3, 28, 3, 700, 2)].into_iter().try_for_each(|shape| {
        let (dimensions, stride, size, offset, group): (u32, u32, u32, u32, u32) = shape;
        let got = results::<[u32; 4]>(gpu, "shape", (stride * size) as usize, &[&dimensions])?;
        check::each("the identities", &got, |i| {
            let at = i as u32 / stride;
            [dimensions, offset + at, at / group, if i % 7 < 4 { 4 } else { 3 }]
        })
    })
}

case!(enqueue_with_local_arguments, needs: NEEDS);
fn enqueue_with_local_arguments(gpu: &Gpu) -> Outcome {
    check::each("the reversed groups", &results(gpu, "with_local_memory", 42, &[&21u32])?, |i| {
        let other = 20 - i as u32 % 21;
        other + 1000 * (i as u32 / 21 * 21 + other)
    })
}

case!(enqueue_from_children, needs: NEEDS);
fn enqueue_from_children(gpu: &Gpu) -> Outcome {
    let got = results(gpu, "nest", 32, &[&32u32])?;
    check::each("the tree", &got, |node| (0..5).map(|up| node as u32 >> up).sum::<u32>())
}

case!(enqueue_ordered_by_events, needs: NEEDS);
fn enqueue_ordered_by_events(gpu: &Gpu) -> Outcome {
    let times = gpu.input(&[0u64; 2])?;
    check::same("the order", &results(gpu, "order", 1, &[&times])?, &[1234u32])?;
    let times = gpu.read(&times)?;
    check::ensure(
        0 < times[0] && times[0] <= times[1],
        format!("the times to end and complete are {times:?}"),
    )
}

case!(enqueue_completes_after_its_children, needs: NEEDS);
fn enqueue_completes_after_its_children(gpu: &Gpu) -> Outcome {
    let (_queue, timed) = (default_queue(gpu)?, Queue::new(gpu, CL_QUEUE_PROFILING_ENABLE)?);
    let (parent, tree, copy) =
        (kernel(gpu, "nest")?, gpu.input(&[0u32; 8])?, gpu.output::<u32>(8)?);
    parent.set_all(&[&tree, &8u32])?;
    let launch = timed.launch(&parent, 1, &[])?;
    // The buffer must outlast its handle, for the children.
    timed.copy(&tree, 0..8, &copy, 0)?;
    drop((parent, tree));
    check::same("the tree", &timed.read(&copy, 0..8)?, &[0, 1, 3, 4, 7, 8, 10, 11])?;
    let names =
        [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_COMPLETE];
    let times = names.into_iter().map(|name| launch.time(name)).collect::<Outcome<Vec<_>>>()?;
    check::ensure(times[0] <= times[1] && times[1] < times[2], format!("the times are {times:?}"))
}

case!(enqueue_of_the_largest_group, needs: NEEDS);
fn enqueue_of_the_largest_group(gpu: &Gpu) -> Outcome {
    let got = results::<u32>(gpu, "largest_group", 7, &[])?;
    let (size, multiple) = (got[0], got[1]);
    check::ensure((1..=size).contains(&multiple), format!("a size of {size}, by {multiple}"))?;
    check::same("the child, and the refusals", &got[2..], &[size, size, 1, 1, 0])
}

case!(enqueue_with_sub_groups, needs: "__opencl_c_device_enqueue cl_khr_subgroups");
fn enqueue_with_sub_groups(gpu: &Gpu) -> Outcome {
    let got = results::<u32>(gpu, "sub_groups", 4, &[])?;
    check::ensure(got[2] > 0, "the child did not run")?;
    check::same("the sizes and counts", &got, &[got[2], 44u32.div_ceil(got[2])].repeat(2))
}

case!(enqueue_until_the_largest_queue_is_full, needs: NEEDS);
fn enqueue_until_the_largest_queue_is_full(gpu: &Gpu) -> Outcome {
    let bytes = gpu.number(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)?;
    let _queue = Queue::on_device(gpu, CL_QUEUE_ON_DEVICE_DEFAULT, Some(bytes))?;
    let (words, room) = (random::<u32>(1, BALLAST / 4), bytes / BALLAST);
    let got = gpu.compute::<[u32; 2]>(&kernel(gpu, "flood")?, room + 16, &[&gpu.input(&words)?])?;
    check::each("the children", &got, |i| {
        if got[i][0] == 0 { [0, 0] } else { [1, words[i % words.len()]] }
    })?;
    // A child needs room for more than what it captures, but surely not twice as much.
    let accepted = got.iter().filter(|child| child[0] == 1).count();
    check::ensure(accepted >= room / 2, format!("{bytes} bytes held {accepted} children"))
}

case!(device_events_up_to_the_limit, needs: NEEDS);
fn device_events_up_to_the_limit(gpu: &Gpu) -> Outcome {
    let events = gpu.number(CL_DEVICE_MAX_ON_DEVICE_EVENTS)? as u32;
    check::same("the valid events", &results(gpu, "hold_events", 1, &[])?, &[2 * events])
}

fn default_of(gpu: &Gpu) -> Outcome<usize> {
    gpu.queue.info(CL_QUEUE_DEVICE_DEFAULT)?.value()
}

case!(device_queue_queries, needs: NEEDS);
fn device_queue_queries(_: &Gpu) -> Outcome {
    // In a context of its own, which has never had a default.
    let gpu = &Gpu::open()?;
    check::equal("the default, before there is one", default_of(gpu)?, 0)?;
    let (queue, again) = (default_queue(gpu)?, default_queue(gpu)?);
    check::equal(
        "the defaults",
        [again.handle().addr(), default_of(gpu)?],
        [queue.handle().addr(); 2],
    )?;
    let (size, bits): (u32, u64) =
        (queue.info(CL_QUEUE_SIZE)?.value()?, queue.info(CL_QUEUE_PROPERTIES)?.value()?);
    check::equal("the size", size as usize, gpu.number(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE)?)?;
    let offered = gpu.number(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES)? as u64;
    check::equal("the properties", bits, offered | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)
}

case!(device_queues_up_to_the_limit_as_the_default, needs: "__opencl_c_device_enqueue replaceable_default_queue");
fn device_queues_up_to_the_limit_as_the_default(gpu: &Gpu) -> Outcome {
    let count = gpu.number(CL_DEVICE_MAX_ON_DEVICE_QUEUES)?;
    let gpu = &Gpu::open()?;
    let queues = (0..count).map(|_| Queue::on_device(gpu, 0, None)).collect::<Outcome<Vec<_>>>()?;
    queues.iter().try_for_each(|queue| {
        queue.make_default(gpu)?;
        check::equal("the default", default_of(gpu)?, queue.handle().addr())?;
        let tree = gpu.input(&[0u32; 4])?;
        gpu.run(&kernel(gpu, "nest")?, 1, &[&tree, &4u32])?;
        check::same("the tree", &gpu.read(&tree)?, &[0, 1, 3, 4])
    })
}

case!(opencl_c_2_0_has_every_feature, needs: "opencl_c_2_0");
fn opencl_c_2_0_has_every_feature(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = "atomic_uint total = ATOMIC_VAR_INIT(__OPENCL_C_VERSION__);
        void add(atomic_uint *to, uint x) { atomic_fetch_add(to, x); }
        kernel void k(global uint *out) {
            add(&total, work_group_scan_inclusive_add(1));
            if (get_global_id(0) == 0)
                enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(5),
                               ^{ out[get_global_id(0)] = atomic_load(&total); });
        }";
    let (_queue, program) = (default_queue(gpu)?, Program::from_source(gpu, &[SOURCE])?);
    program.build("-cl-std=CL2.0")?;
    let got = gpu.compute(&program.kernel("k")?, Range::new([5]).local([3]), &[])?;
    check::each("the total", &got, |_| 200u32 + 6 + 3)
}

case!(enqueue_from_linked_objects, needs: NEEDS);
fn enqueue_from_linked_objects(gpu: &Gpu) -> Outcome {
    const SHARED: &str = "static void add(global int *out, int n) {
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ atomic_add(out, n * FACTOR); });
    }";
    let object = |rest: &str, factor: i32| {
        let program = Program::from_source(gpu, &[SHARED, rest])?;
        program.compile(&format!("-cl-std=CL3.0 -DFACTOR={factor}"), &[]).map(|()| program)
    };
    let main =
        "void other(global int *); kernel void k(global int *out) { add(out, 1); other(out); }";
    let objects = [object(main, 1)?, object("void other(global int *out) { add(out, 2); }", 10)?];
    let (_queue, out) = (default_queue(gpu)?, gpu.input(&[0])?);
    gpu.run(&Program::link(gpu, "", &objects.each_ref())?.kernel("k")?, 1, &[&out])?;
    check::same("the sum", &gpu.read(&out)?, &[21])
}

case!(enqueue_refuses_what_cannot_run, needs: NEEDS);
fn enqueue_refuses_what_cannot_run(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = "kernel void k(global int *out, uint half_and_more) {
        queue_t queue = get_default_queue();
        out[0] = enqueue_kernel(queue, 0, ndrange_1D(10, 4), ^{ out[2] = 1; }) != CLK_SUCCESS;
        out[1] = enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void *a, local void *b) { out[2] = 2; },
                                half_and_more, half_and_more) != CLK_SUCCESS;
    }";
    let kernel = gpu.kernel_with(SOURCE, "-cl-std=CL3.0 -cl-uniform-work-group-size", "k")?;
    let (_queue, out) = (default_queue(gpu)?, gpu.input(&[0; 3])?);
    gpu.run(&kernel, 1, &[&out, &(gpu.number(CL_DEVICE_LOCAL_MEM_SIZE)? as u32 / 2 + 1)])?;
    check::same("the refusals", &gpu.read(&out)?, &[1, 1, 0])
}
