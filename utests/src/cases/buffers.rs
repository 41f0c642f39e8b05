//! Making, moving and mapping buffers.

use opencl_sys::*;

use super::events::{SOURCE, called_back};
use super::prelude::*;

/// Replaces each of the first `items` values by three times itself, plus one. Does not wait.
fn step(gpu: &Gpu, buffer: &Buffer<u32>, items: usize) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "step_on")?;
    kernel.set_all(&[buffer, &1u32])?;
    gpu.queue.launch(&kernel, items, &[]).map(drop)
}

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

case!(buffer_reads_and_writes_between_launches);
fn buffer_reads_and_writes_between_launches(gpu: &Gpu) -> Outcome {
    let buffer = Buffer::new(gpu, CL_MEM_READ_WRITE, 100)?;
    gpu.queue.write(&buffer, 0, &counting(100))?;
    step(gpu, &buffer, 100)?;
    gpu.queue.write(&buffer, 33, &[0, 0])?;
    step(gpu, &buffer, 100)?;
    check::same("values", &gpu.queue.read(&buffer, 32..36)?, &[292, 1, 1, 319])
}

case!(buffer_fill);
fn buffer_fill(gpu: &Gpu) -> Outcome {
    for width in [1, 2, 4, 8, 16, 128] {
        let (buffer, pattern) = (gpu.output::<u8>(3000)?, random(1, width));
        let filled = 3 * width..20 * width;
        gpu.queue.fill(&buffer, filled.clone(), &pattern, &[])?;
        check::each(&format!("a pattern of {width}"), &gpu.read(&buffer)?, |i| {
            if filled.contains(&i) { pattern[i % width] } else { poison() }
        })?;
    }
    Ok(())
}

/// Enough for a driver to use the GPU.
const LARGE: usize = 260 << 10;

case!(buffer_large_fills);
fn buffer_large_fills(gpu: &Gpu) -> Outcome {
    let (buffer, mut want) = (gpu.output::<u8>(LARGE + 2000)?, vec![poison(); LARGE + 2000]);
    for (width, before, more) in
        [(1, 1, 1), (1, 4, 3), (2, 3, 0), (8, 5, 7), (32, 1, 2), (128, 3, 1)]
    {
        let (pattern, start) = (random(before as u64, width), before * width);
        let filled = start..start + LARGE + more * width;
        gpu.queue.fill(&buffer, filled.clone(), &pattern, &[])?;
        want[filled.clone()].copy_from_slice(&pattern.repeat(filled.len() / width));
        check::same(&format!("{filled:?} by {width}"), &gpu.read(&buffer)?, &want)?;
    }
    Ok(())
}

case!(buffer_large_copies);
fn buffer_large_copies(gpu: &Gpu) -> Outcome {
    // The last of them ends with both buffers, inside a dword.
    let bytes = random::<u8>(1, LARGE + 103);
    let (source, mut want) = (gpu.input(&bytes)?, vec![poison(); LARGE + 102]);
    let target = gpu.input(&want)?;
    for (from, to, more) in [(0, 0, 0), (4, 72, 8), (0, 1, 0), (2, 0, 5), (7, 7, 2), (3, 2, 100)] {
        let size = LARGE + more;
        gpu.queue.copy(&source, from..from + size, &target, to)?;
        want[to..to + size].copy_from_slice(&bytes[from..from + size]);
        check::same(&format!("{size} bytes from {from} to {to}"), &gpu.read(&target)?, &want)?;
    }
    Ok(())
}

case!(buffer_large_transfers_keep_their_order);
fn buffer_large_transfers_keep_their_order(gpu: &Gpu) -> Outcome {
    const HALF: usize = LARGE / 4;
    let (whole, other) = (gpu.output::<u32>(2 * HALF)?, gpu.output::<u32>(HALF)?);
    let (upper, kernel) = (whole.sub_buffer(HALF..2 * HALF)?, gpu.kernel(SOURCE, "step_on")?);
    kernel.set_all(&[&upper, &1u32])?;
    gpu.queue.fill(&whole, 0..HALF, &[5], &[])?;
    gpu.queue.fill(&other, 0..HALF, &[7], &[])?;
    gpu.queue.copy(&whole, 0..HALF, &whole, HALF)?;
    gpu.queue.launch(&kernel, 100, &[])?;
    gpu.queue.copy(&other, 0..HALF, &whole, 0)?;
    gpu.queue.copy(&upper, 0..HALF, &other, 0)?;
    check::each("the lower half", &gpu.queue.read(&whole, 0..HALF)?, |_| 7)?;
    check::each("the other", &gpu.read(&other)?, |i| if i < 100 { 16 } else { 5 })
}

case!(buffer_copy);
fn buffer_copy(gpu: &Gpu) -> Outcome {
    let bytes = random::<u8>(1, 9000);
    let source = gpu.input(&bytes)?;
    for (from, to, size) in [(0, 0, 9000), (1, 2, 1), (3, 64, 4099), (128, 7, 61), (4, 8, 8000)] {
        let (target, mut want) = (gpu.output::<u8>(9000)?, vec![poison(); 9000]);
        gpu.queue.copy(&source, from..from + size, &target, to)?;
        want[to..to + size].copy_from_slice(&bytes[from..from + size]);
        check::same(&format!("{size} bytes from {from} to {to}"), &gpu.read(&target)?, &want)?;
    }
    Ok(())
}

case!(buffer_commands_keep_order);
fn buffer_commands_keep_order(gpu: &Gpu) -> Outcome {
    let buffer = gpu.output::<u32>(64)?;
    gpu.queue.fill(&buffer, 0..32, &[2], &[])?;
    step(gpu, &buffer, 32)?;
    gpu.queue.copy(&buffer, 0..32, &buffer, 32)?;
    gpu.queue.fill(&buffer, 0..32, &[5], &[])?;
    step(gpu, &buffer, 64)?;
    check::each("values", &gpu.read(&buffer)?, |i| if i < 32 { 16 } else { 22 })
}

case!(buffer_map);
fn buffer_map(gpu: &Gpu) -> Outcome {
    for flags in [CL_MEM_READ_WRITE, CL_MEM_ALLOC_HOST_PTR] {
        let buffer = Buffer::copy_of(gpu, flags, &counting(100))?;
        step(gpu, &buffer, 100)?;
        gpu.queue.map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 10..13, |mapped| {
            mapped[1] = 0;
            check::same("mapped values", mapped, &[31, 0, 37])
        })?;
        step(gpu, &buffer, 100)?;
        check::same("values", &gpu.queue.read(&buffer, 9..13)?, &[85, 94, 1, 112])?;
    }
    Ok(())
}

case!(buffer_in_host_memory);
fn buffer_in_host_memory(gpu: &Gpu) -> Outcome {
    for (offset, count) in [(0, 1024), (64, 48), (4, 1500), (4092, 3)] {
        let (buffer, host) = Buffer::in_host_memory(gpu, &counting(count as u32), offset)?;
        step(gpu, &buffer, count)?;
        gpu.queue.map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 1..count, |mapped| {
            check::equal("the mapped address", mapped.as_ptr().addr(), host.address + 4)?;
            check::each("mapped values", mapped, |i| 3 * i as u32 + 4)?;
            mapped.fill(5);
            Ok(())
        })?;
        step(gpu, &buffer, count)?;
        check::each("values", &gpu.read(&buffer)?, |i| if i == 0 { 4 } else { 16 })?;
        gpu.queue.finish()?;
        drop(buffer);
        called_back("a released buffer", &host.destroyed)?;
    }
    Ok(())
}

case!(sub_buffers);
fn sub_buffers(gpu: &Gpu) -> Outcome {
    let start = gpu.info(CL_DEVICE_MEM_BASE_ADDR_ALIGN)?.value::<u32>()? as usize / 32;
    let whole = gpu.input(&counting(4 * start as u32))?;
    let part = whole.sub_buffer(start..start + 9)?;
    check::equal("the offset", part.info(CL_MEM_OFFSET)?.value()?, 4 * start)?;
    step(gpu, &part, 9)?;
    let want = |i: usize| if (start..start + 9).contains(&i) { 3 * i as u32 + 1 } else { i as u32 };
    check::each("the whole", &gpu.read(&whole)?, want)?;
    drop(whole);
    check::each("the part", &gpu.read(&part)?, |i| want(start + i))
}

case!(buffer_of_64_mib);
fn buffer_of_64_mib(gpu: &Gpu) -> Outcome {
    let (count, kernel) = (16 << 20, gpu.kernel(SOURCE, "step_on")?);
    let buffer = Buffer::new(gpu, CL_MEM_READ_WRITE, count)?;
    gpu.queue.write(&buffer, count - 64, &counting(64))?;
    gpu.run(&kernel, Range::new([64]).offset([count - 64]), &[&buffer, &1u32])?;
    check::each("the end", &gpu.queue.read(&buffer, count - 64..count)?, |i| 3 * i as u32 + 1)
}

case!(buffer_errors);
fn buffer_errors(gpu: &Gpu) -> Outcome {
    let (queue, buffer) = (&gpu.queue, gpu.input(&counting(16))?);
    let new = |flags, length| Buffer::<u8>::new(gpu, flags, length);
    check::refused("an empty buffer", new(0, 0), CL_INVALID_BUFFER_SIZE)?;
    check::refused("a vast buffer", new(0, 1 << 60), CL_INVALID_BUFFER_SIZE)?;
    check::refused("no host pointer", new(CL_MEM_USE_HOST_PTR, 4), CL_INVALID_HOST_PTR)?;
    check::refused(
        "clashing flags",
        new(CL_MEM_READ_ONLY | CL_MEM_READ_WRITE, 4),
        CL_INVALID_VALUE,
    )?;
    check::refused("a pattern of 12", queue.fill(&buffer, 0..6, &[1; 3], &[]), CL_INVALID_VALUE)?;
    let hidden = new(CL_MEM_HOST_NO_ACCESS, 4)?;
    check::refused("a forbidden read", queue.read(&hidden, 0..4), CL_INVALID_OPERATION)?;
    check::same("values", &gpu.read(&buffer)?, &counting(16))
}

case!(buffer_transfers_past_the_end);
fn buffer_transfers_past_the_end(gpu: &Gpu) -> Outcome {
    let (queue, buffer) = (&gpu.queue, gpu.input(&counting(16))?);
    check::refused("reading past the end", queue.read(&buffer, 10..17), CL_INVALID_VALUE)?;
    check::refused("writing past the end", queue.write(&buffer, 16, &[1]), CL_INVALID_VALUE)
}

case!(sub_buffer_misaligned);
fn sub_buffer_misaligned(gpu: &Gpu) -> Outcome {
    let part = gpu.input(&counting(16))?.sub_buffer(1..2);
    check::refused("a misaligned part", part, CL_MISALIGNED_SUB_BUFFER_OFFSET)
}

case!(buffer_copy_overlap);
fn buffer_copy_overlap(gpu: &Gpu) -> Outcome {
    let buffer = gpu.input(&counting(16))?;
    check::refused("the copy", gpu.queue.copy(&buffer, 0..8, &buffer, 4), CL_MEM_COPY_OVERLAP)
}
