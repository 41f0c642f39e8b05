//! Pipes.

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/pipes.cl");
const NEEDS: &str = "__opencl_c_pipes";

fn kernel(gpu: &Gpu, name: &str) -> Outcome<Kernel> {
    let largest = gpu.number(CL_DEVICE_PIPE_MAX_PACKET_SIZE)?;
    gpu.kernel_with(SOURCE, &format!("-cl-std=CL3.0 -DLARGEST={largest}"), name)
}

/// Returns the values that went in, of those from `first` on.
fn put(gpu: &Gpu, pipe: &Pipe, first: u32, items: usize) -> Outcome<Vec<u32>> {
    let done = gpu.compute::<i32>(&kernel(gpu, "put")?, items, &[pipe, &first])?;
    Ok((first..).zip(done).filter(|&(_, done)| done == 1).map(|(value, _)| value).collect())
}

/// Returns the values that came out, sorted.
fn take(gpu: &Gpu, pipe: &Pipe, items: usize) -> Outcome<Vec<u32>> {
    let mut values = gpu.compute::<u32>(&kernel(gpu, "take")?, items, &[pipe])?;
    values.retain(|&value| value != 0);
    values.sort_unstable();
    Ok(values)
}

case!(pipe_keeps_order_as_it_wraps, needs: NEEDS);
fn pipe_keeps_order_as_it_wraps(gpu: &Gpu) -> Outcome {
    let pipe = Pipe::new(gpu, 4, 25)?;
    put(gpu, &pipe, 1, 10)?;
    (1..7).try_for_each(|turn| {
        put(gpu, &pipe, 10 * turn + 1, 10)?;
        check::same(
            "the oldest",
            &take(gpu, &pipe, 10)?,
            &Vec::from_iter(10 * turn - 9..=10 * turn),
        )
    })
}

case!(pipe_full_and_empty, needs: NEEDS);
fn pipe_full_and_empty(gpu: &Gpu) -> Outcome {
    let (pipe, other) = (Pipe::new(gpu, 4, 21)?, Pipe::new(gpu, 4, 5)?);
    check::same("from an empty pipe", &take(gpu, &pipe, 40)?, &[])?;
    let accepted = put(gpu, &pipe, 1, 40)?;
    check::equal("the number accepted", accepted.len(), 21)?;
    put(gpu, &other, 1, 2)?;
    let counts = gpu.compute::<[u32; 4]>(&kernel(gpu, "measure")?, 1, &[&pipe, &other])?;
    check::equal("the counts", counts[0], [21, 21, 2, 5])?;
    check::same("from a full pipe", &take(gpu, &pipe, 40)?, &accepted)?;
    check::same("after the refusals", &put(gpu, &pipe, 100, 3)?, &[100, 101, 102])?;
    check::same("after the refusals", &take(gpu, &pipe, 40)?, &[100, 101, 102])
}

/// Each of 96 work-items has three packets. The pipe has room for two thirds of them.
fn reservations(gpu: &Gpu, form: &str, members: fn(&Kernel) -> Outcome<usize>) -> Outcome {
    let [put, take] = ["put", "take"].map(|verb| kernel(gpu, &format!("{verb}_{form}")));
    let (put, take, range) = (put?, take?, Range::new([96]).local([32]));
    let (pipe, run) = (Pipe::new(gpu, 4, 3 * 64 + 2)?, 3 * members(&put)?.min(members(&take)?));
    // The second turn wraps.
    [1000, 2000u32].into_iter().try_for_each(|first| {
        let done = gpu.compute::<i32>(&put, range.clone(), &[&pipe, &first])?;
        let sent: Vec<_> =
            (0..3 * 96).filter(|i| done[i / 3] == 1).map(|i| first + i as u32).collect();
        check::equal("the packets that found room", sent.len(), 3 * 64)?;
        let got = gpu.compute::<[u32; 3]>(&take, range.clone(), &[&pipe])?.concat();
        let mut runs: Vec<_> =
            got.chunks(run).filter(|run| run.iter().any(|&it| it != 0)).collect();
        runs.sort_unstable();
        check::same("the reservations", &runs.concat(), &sent)
    })
}

case!(pipe_reservations = |gpu| reservations(gpu, "alone", |_| Ok(1)), needs: NEEDS);
case!(pipe_reservations_by_work_group = |gpu| reservations(gpu, "by_work_group", |_| Ok(32)), needs: NEEDS);
case!(pipe_reservations_by_sub_group = |gpu| reservations(gpu, "by_sub_group", |it| it.sub_group_size(&[32])),
    needs: "__opencl_c_pipes cl_khr_subgroups");

fn relay(gpu: &Gpu, name: &str, bytes: usize) -> Outcome {
    let (pipe, sent) = (Pipe::new(gpu, bytes, 5)?, random::<u8>(1, 5 * bytes));
    let (out, range) = (gpu.output::<u8>(sent.len())?, Range::new([5]).local([5]));
    gpu.run(&kernel(gpu, &format!("send_{name}"))?, range.clone(), &[&gpu.input(&sent)?, &pipe])?;
    gpu.run(&kernel(gpu, &format!("receive_{name}"))?, range, &[&out, &pipe])?;
    let got = gpu.read(&out)?;
    let mut packets = [&got, &sent].map(|all| Vec::from_iter(all.chunks(bytes)));
    packets.iter_mut().for_each(|packets| packets.sort_unstable());
    check::same(name, &packets[0].concat(), &packets[1].concat())
}

case!(pipe_packets_up_to_the_largest, needs: NEEDS);
fn pipe_packets_up_to_the_largest(gpu: &Gpu) -> Outcome {
    relay(gpu, "char", 1)?;
    relay(gpu, "vector", 32)?;
    relay(gpu, "largest", gpu.number(CL_DEVICE_PIPE_MAX_PACKET_SIZE)?)
}

case!(pipe_packets_of_odd_size = |gpu| relay(gpu, "odd", 7), needs: NEEDS,
    issue: "Intel's driver copies them by misaligned dwords");

case!(pipe_arguments_and_reservations_up_to_the_limit, needs: NEEDS);
fn pipe_arguments_and_reservations_up_to_the_limit(gpu: &Gpu) -> Outcome {
    let count = gpu.number(CL_DEVICE_MAX_PIPE_ARGS)?;
    let held = gpu.number(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS)?;
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let source = format!(
        "kernel void k(uint held{}) {{ reserve_id_t ids[{held}]; uint i, value = 0; {} }}",
        each(|p| format!(", write_only pipe uint p{p}")),
        each(|p| {
            format!(
            "for (i = 0; i < held; i++) ids[i] = reserve_write_pipe(p{p}, 1);
            for (i = 0; i < held; i++) value++, write_pipe(p{p}, ids[i], 0, &value), commit_write_pipe(p{p}, ids[i]);"
        )
        }),
    );
    let pipes = (0..count).map(|_| Pipe::new(gpu, 4, held)).collect::<Outcome<Vec<_>>>()?;
    let (held_argument, list) = (held as u32, pipes.iter().map(|pipe| pipe as &dyn Argument));
    let arguments: Vec<_> = [&held_argument as &dyn Argument].into_iter().chain(list).collect();
    gpu.run(&gpu.kernel_3_0(&source, "k")?, 1, &arguments)?;
    let got = pipes.iter().map(|pipe| take(gpu, pipe, held + 1)).collect::<Outcome<Vec<_>>>()?;
    check::same("the packets", &got.concat(), &Vec::from_iter(1..=(count * held) as u32))
}

case!(pipe_queries, needs: NEEDS);
fn pipe_queries(gpu: &Gpu) -> Outcome {
    let pipe = Pipe::new(gpu, 12, 34)?;
    check::equal("the support", gpu.number(CL_DEVICE_PIPE_SUPPORT)?, 1)?;
    check::equal("the packet's size", pipe.info(CL_PIPE_PACKET_SIZE)?.value()?, 12u32)?;
    check::equal("the packets", pipe.info(CL_PIPE_MAX_PACKETS)?.value()?, 34u32)?;
    check::same("the properties", &pipe.info(CL_PIPE_PROPERTIES)?.list::<isize>(), &[])?;
    check::equal("the type", pipe.memory_info(CL_MEM_TYPE)?.value()?, CL_MEM_OBJECT_PIPE)?;
    let source = "kernel void k(read_only pipe int p) {}";
    let kernel = gpu.kernel_with(source, "-cl-std=CL3.0 -cl-kernel-arg-info", "k")?;
    let qualifier: u64 = kernel.argument_info(0, CL_KERNEL_ARG_TYPE_QUALIFIER)?.value()?;
    check::equal("the qualifier", qualifier, CL_KERNEL_ARG_TYPE_PIPE.into())
}

case!(pipe_refuses_many_large_reservations_at_once, needs: NEEDS);
fn pipe_refuses_many_large_reservations_at_once(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = "kernel void k(global int *out, read_only pipe char p, uint count) {
        out[get_global_id(0)] = is_valid_reserve_id(reserve_read_pipe(p, count));
    }";
    // Sixteen of them come to 2^32.
    const PACKETS: u32 = 1 << 28;
    let (kernel, pipe) =
        (gpu.kernel_with(SOURCE, "-cl-std=CL3.0", "k")?, Pipe::new(gpu, 1, PACKETS as usize)?);
    check::same("the grants", &gpu.compute(&kernel, 16, &[&pipe, &PACKETS])?, &[0; 16])
}
