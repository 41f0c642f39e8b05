//! Coarse-grained shared virtual memory.

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/svm.cl");
const NEEDS: &str = "coarse_grained_svm";

/// The address of the next node, and a value.
type Node = [usize; 2];

case!(svm_large_fill_and_copy, needs: NEEDS);
fn svm_large_fill_and_copy(gpu: &Gpu) -> Outcome {
    const SIZE: usize = 300_002;
    let mut want = random::<u8>(1, SIZE + 100);
    let (source, target) = (Shared::copy_of(gpu, &want)?, Shared::copy_of(gpu, &[0u8; SIZE + 9])?);
    gpu.queue.fill_shared(source.at(50), &[1, 2], SIZE)?;
    gpu.queue.copy_shared(target.at(0), source.at(45), SIZE + 8)?;
    want[50..50 + SIZE].copy_from_slice(&[1, 2].repeat(SIZE / 2));
    want[45 + SIZE + 8] = 0;
    check::same("the copy", &target.read()?, &want[45..][..SIZE + 9])
}

case!(svm_lists_across_allocations, needs: NEEDS);
fn svm_lists_across_allocations(gpu: &Gpu) -> Outcome {
    const ITEMS: usize = 40;
    let levels = (0..3).map(|_| Shared::<Node>::new(gpu, ITEMS, 0)).collect::<Outcome<Vec<_>>>()?;
    // List `i` has one node in each of its first `i % 4` allocations.
    let address = |level: usize, i: usize| if level < i % 4 { levels[level].address(i) } else { 0 };
    let value = |level: usize, i: usize| (level + 1) << 40 | i;
    for (level, nodes) in levels.iter().enumerate() {
        nodes.write(
            0,
            &Vec::from_iter((0..ITEMS).map(|i| [address(level + 1, i), value(level, i)])),
        )?;
    }
    // An ordinary buffer may hold such pointers too.
    let heads = gpu.input(&Vec::from_iter((0..ITEMS).map(|i| [address(0, i), 0])))?;
    let kernel = gpu.kernel(SOURCE, "walk")?;
    kernel.will_use(&[levels[0].at(0), levels[1].at(7), levels[2].at(0)])?;
    for (factor, kernel) in [(1, kernel.duplicate()?), (2, kernel)] {
        check::each("sums and ends", &gpu.compute(&kernel, ITEMS, &[&heads])?, |i| {
            let sum: usize = (0..i % 4).map(|level| factor * value(level, i)).sum();
            [sum, (i % 4).checked_sub(1).map_or(0, |last| address(last, i))]
        })?;
    }
    let got = levels[2].map(CL_MAP_READ, |nodes| nodes.to_vec())?;
    check::each("the last level", &got, |i| [0, value(2, i) * if i % 4 == 3 { 4 } else { 1 }])
}

case!(svm_pointers_from_the_device, needs: NEEDS);
fn svm_pointers_from_the_device(gpu: &Gpu) -> Outcome {
    let nodes = Shared::<Node>::copy_of(gpu, &[[1, 9]; 50])?;
    gpu.run(&gpu.kernel(SOURCE, "chain")?, 45, &[&nodes.at(5)])?;
    check::each("the nodes", &nodes.read()?, |i| match i {
        ..5 => [1, 9],
        5 => [0, 9],
        _ => [nodes.address(i - 1), 9],
    })
}

case!(svm_interior_pointers, needs: NEEDS);
fn svm_interior_pointers(gpu: &Gpu) -> Outcome {
    let mut want = random_in(1, 5000, 0..1000u16);
    let (values, addends) =
        (Shared::copy_of(gpu, &want)?, Shared::copy_of(gpu, &[1u16, 2, 3, 70])?);
    let none = SharedPointer(std::ptr::null_mut());
    for middle in [20, 2049, 4980] {
        gpu.run(&gpu.kernel(SOURCE, "around")?, 40, &[&values.at(middle), &addends.at(3), &none])?;
        want[middle - 20..middle + 20].iter_mut().for_each(|value| *value += 71);
    }
    check::same("the values", &values.read()?, &want)
}

case!(svm_commands, needs: NEEDS);
fn svm_commands(gpu: &Gpu) -> Outcome {
    let (mut want, pattern) = (random::<u8>(1, 9000), random::<u8>(2, 128));
    let (first, second, queue) =
        (Shared::copy_of(gpu, &want)?, Shared::<u8>::new(gpu, 300, 0)?, &gpu.queue);
    let events = [
        (queue.fill_shared(first.at(4096), &pattern, 384)?, CL_COMMAND_SVM_MEMFILL),
        (queue.fill_shared(first.at(7), &[9], 3)?, CL_COMMAND_SVM_MEMFILL),
        (queue.migrate_shared(first.at(0), None, 0)?, CL_COMMAND_SVM_MIGRATE_MEM),
        (queue.copy_shared(second.at(1), first.at(4001), 299)?, CL_COMMAND_SVM_MEMCPY),
        (
            queue.migrate_shared(second.at(1), Some(20), CL_MIGRATE_MEM_OBJECT_HOST)?,
            CL_COMMAND_SVM_MIGRATE_MEM,
        ),
        (queue.copy_shared(first.at(8701), second.at(1), 299)?, CL_COMMAND_SVM_MEMCPY),
    ];
    want[4096..][..384].copy_from_slice(&pattern.repeat(3));
    want[7..10].fill(9);
    want.copy_within(4001..4300, 8701);
    check::same("the bytes", &first.map(CL_MAP_READ, |bytes| bytes.to_vec())?, &want)?;
    events.iter().try_for_each(|(event, kind)| check::equal("the command", event.command()?, *kind))
}

case!(svm_freed_by_the_queue, needs: NEEDS);
fn svm_freed_by_the_queue(gpu: &Gpu) -> Outcome {
    let (nodes, copy) =
        (Shared::<Node>::copy_of(gpu, &[[1, 9]; 2])?, Shared::<Node>::new(gpu, 2, 0)?);
    let (kernel, gate, first) = (gpu.kernel(SOURCE, "chain")?, Event::user(gpu)?, nodes.address(0));
    kernel.set_all(&[&nodes.at(0)])?;
    gpu.queue.launch(&kernel, 2, &[&gate])?;
    gpu.queue.copy_shared(copy.at(0), nodes.at(0), 2 * size_of::<Node>())?;
    let freed = nodes.free_after(&[]);
    gate.set_status(CL_COMPLETE)?;
    check::equal("the command", freed?.command()?, CL_COMMAND_SVM_FREE)?;
    check::same("the copy", &copy.read()?, &[[0, 9], [first, 9]])?;
    let told = gpu.queue.free_by_callback(&[copy.at(0)])?.try_recv();
    check::equal("what the callback was given", told, Ok(vec![copy.address(0)]))?;
    check::equal("what the callback left", copy.read()?[1], [first, 9])
}

case!(svm_under_a_buffer, needs: NEEDS);
fn svm_under_a_buffer(gpu: &Gpu) -> Outcome {
    let nodes = Shared::<Node>::copy_of(gpu, &[[1, 9]; 100])?;
    let uses_svm = |buffer: &Buffer<Node>| buffer.info(CL_MEM_USES_SVM_POINTER)?.value::<cl_bool>();
    check::equal("an ordinary buffer's use of SVM", uses_svm(&gpu.output(1)?)?, CL_FALSE)?;
    nodes.as_buffer(|buffer| {
        let part = buffer.sub_buffer(64..100)?;
        check::equal("their use of SVM", [uses_svm(buffer)?, uses_svm(&part)?], [CL_TRUE; 2])?;
        gpu.run(&gpu.kernel(SOURCE, "chain")?, 36, &[&part])?;
        gpu.queue.write(buffer, 3, &[[4, 5]])
    })?;
    let got = nodes.read()?;
    check::same("the nodes", &[got[3], got[64], got[99]], &[[4, 5], [0, 9], [nodes.address(98), 9]])
}

case!(svm_alignments, needs: NEEDS);
fn svm_alignments(gpu: &Gpu) -> Outcome {
    [0, 1, 16, 128].into_iter().try_for_each(|asked| {
        let (shared, due) =
            (Shared::<u8>::new(gpu, 3, asked)?, if asked == 0 { 128 } else { asked });
        check::equal("the misalignment", shared.address(0) % due as usize, 0)
    })
}

case!(svm_of_the_largest_size, needs: NEEDS);
fn svm_of_the_largest_size(gpu: &Gpu) -> Outcome {
    let count = gpu.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? / size_of::<Node>();
    let (nodes, copy) = (Shared::<Node>::new(gpu, count, 0)?, Shared::<usize>::new(gpu, 1, 0)?);
    gpu.run(&gpu.kernel(SOURCE, "chain")?, 2, &[&nodes.at(count - 2)])?;
    gpu.queue.copy_shared(copy.at(0), nodes.at(count - 1), size_of::<usize>())?;
    check::same("the last link", &copy.read()?, &[nodes.address(count - 2)])
}
