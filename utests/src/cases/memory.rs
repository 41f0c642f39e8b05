//! Address spaces, pointers, alignment and arguments passed by value.

use bytemuck::{Pod, Zeroable};
use opencl_sys::{CL_DEVICE_LOCAL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE};

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/memory.cl");
const ITEMS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
struct Tight {
    tag: u8,
    small: u16,
    word: u32,
    wide: u64,
    real: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Padded {
    tag: [i8; 8],
    wide: i64,
    triple: [i16; 4],
    bytes: [u8; 8],
    real: [f32; 2],
}

case!(reinterpret_vectors);
fn reinterpret_vectors(gpu: &Gpu) -> Outcome {
    let input = random::<[u8; 16]>(1, ITEMS);
    let got = gpu.compute(&gpu.kernel(SOURCE, "reinterpret")?, ITEMS, &[&gpu.input(&input)?])?;
    check::each("bytes", &got, |i| {
        [9, 10, 12, 13, 13, 14, 14, 15, 1, 2, 8, 9, 5, 6, 10, 11].map(|byte| input[i][byte])
    })
}

case!(narrow_stores, needs: "cl_khr_byte_addressable_store");
fn narrow_stores(gpu: &Gpu) -> Outcome {
    let (bytes, halves) = (gpu.output::<u8>(61)?, gpu.output::<u16>(61)?);
    gpu.run(&gpu.kernel(SOURCE, "narrow_stores")?, 61, &[&bytes, &halves])?;
    let (bytes, halves) = (gpu.read(&bytes)?, gpu.read(&halves)?);
    check::each("bytes", &bytes, |i| if i % 3 == 1 { poison() } else { (i * 7) as u8 })?;
    check::each("halves", &halves, |i| if i % 5 == 2 { poison() } else { (i * 777) as u16 })
}

case!(packed_structs);
fn packed_structs(gpu: &Gpu) -> Outcome {
    let tight = |(tag, small, word, wide, real)| Tight { tag, small, word, wide, real };
    let input: Vec<_> = random(1, ITEMS).into_iter().map(tight).collect();
    let range = Range::new([ITEMS]).local([32]);
    let got = gpu.compute(&gpu.kernel(SOURCE, "packed_structs")?, range, &[&gpu.input(&input)?])?;
    check::each("records", &got, |i| {
        let other = input[i ^ 31];
        Tight {
            small: other.small ^ u16::from(other.tag),
            word: (input[i / 32].wide >> 8) as u32,
            wide: other.wide.wrapping_add(other.word.into()),
            ..other
        }
    })
}

case!(unaligned_vectors);
fn unaligned_vectors(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "unaligned_vectors")?;
    for skew in 0..4 {
        // The last load and the last store end with their buffers.
        let input = random::<u8>(1, skew + 5 * (ITEMS - 1) + 27);
        let out = gpu.output::<u8>(skew + 31 * ITEMS)?;
        gpu.run(&kernel, ITEMS, &[&out, &gpu.input(&input)?, &(skew as u32)])?;
        let mut want = vec![poison(); skew];
        for from in input[skew..].windows(27).step_by(5) {
            want.extend([&from[..24], &input[skew..skew + 4], &from[24..]].concat());
        }
        check::same(&format!("bytes from {skew}"), &gpu.read(&out)?, &want)?;
    }
    Ok(())
}

case!(arguments_by_value);
fn arguments_by_value(gpu: &Gpu) -> Outcome {
    let padded = Padded {
        tag: [-7, 1, 1, 1, 1, 1, 1, 1],
        wide: -1 << 50,
        triple: [1, 2, -300, 4],
        bytes: [200, 201, 202, 203, 204, 1, 1, 1],
        real: [-12.0, 1.0],
    };
    let tight = Tight { tag: 255, small: 40000, word: 3 << 30, wide: 0x1234_5678_9abc, real: 8.0 };
    let got = gpu.compute::<i64>(
        &gpu.kernel(SOURCE, "by_value")?,
        ITEMS,
        &[&-100i8, &padded, &65000u16, &i64::MIN, &[250u8, 2, 3, 4], &tight, &1e10f32],
    )?;
    check::each("field", &got, |i| {
        let byte = 200 + i as i64 % 5;
        let first = [-100, -7, -1 << 50, -300, byte, -12, 65000, i64::MIN];
        let second = [250, 3, 255, 40000, 3 << 30, 0x1234_5678_9abc, 8, 10_000_000_000];
        [first, second][i / 8 % 2][i % 8]
    })
}

case!(large_argument);
fn large_argument(gpu: &Gpu) -> Outcome {
    let words = random::<[u32; 200]>(1, 1)[0];
    let got = gpu.compute(&gpu.kernel(SOURCE, "large_value")?, ITEMS, &[&words, &133u32])?;
    check::each("words", &got, |i| words[i * 7 % 200] ^ words[133] ^ words[199])
}

// Where every thread needs its own copy of the arguments, they limit the size of a group.
case!(large_argument_in_the_largest_group);
fn large_argument_in_the_largest_group(gpu: &Gpu) -> Outcome {
    let (words, kernel) = (random::<[u32; 200]>(1, 1)[0], gpu.kernel(SOURCE, "large_value")?);
    let items: usize = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()?;
    let got = gpu.compute(&kernel, Range::new([items]).local([items]), &[&words, &3u32])?;
    check::each("words", &got, |i| words[i * 7 % 200] ^ words[3] ^ words[199])
}

case!(large_argument_in_a_required_group);
fn large_argument_in_a_required_group(gpu: &Gpu) -> Outcome {
    let (words, old) = (random::<[u32; 250]>(1, 1)[0], random::<u32>(2, 256));
    let (kernel, out) = (gpu.kernel(SOURCE, "largest_value")?, gpu.input(&old)?);
    gpu.run(&kernel, Range::new([256]).local([256]), &[&out, &words])?;
    check::each("sums", &gpu.read(&out)?, |id| {
        (0..250).fold(0, |sum: u32, i| (sum ^ words[i]).wrapping_add(old[(id + i % 60) % 256]))
    })
}

case!(chosen_buffer);
fn chosen_buffer(gpu: &Gpu) -> Outcome {
    let (kernel, input) = (gpu.kernel(SOURCE, "chosen_buffer")?, random::<u32>(1, 2 * ITEMS));
    for flip in [false, true] {
        let (a, b) = (gpu.output::<u32>(ITEMS)?, gpu.output::<u32>(ITEMS)?);
        gpu.run(&kernel, ITEMS, &[&a, &b, &gpu.input(&input)?, &u32::from(flip)])?;
        let from = &input[ITEMS * usize::from(flip)..];
        for (name, buffer, takes_thirds) in [("a", a, !flip), ("b", b, flip)] {
            let want = |i| if (i % 3 == 0) == takes_thirds { from[i] } else { poison() };
            check::each(name, &gpu.read(&buffer)?, want)?;
        }
    }
    Ok(())
}

case!(swapped_buffers);
fn swapped_buffers(gpu: &Gpu) -> Outcome {
    let (a, b) = (gpu.input(&[1u32; ITEMS])?, gpu.input(&[10u32; ITEMS])?);
    gpu.run(&gpu.kernel(SOURCE, "swapped_buffers")?, ITEMS, &[&a, &b])?;
    check::each("a", &gpu.read(&a)?, |i| [1, 1, 12, 12, 35][i % 5])?;
    check::each("b", &gpu.read(&b)?, |i| [10, 11, 11, 23, 23][i % 5])
}

case!(stored_pointers);
fn stored_pointers(gpu: &Gpu) -> Outcome {
    let (a, b) = (random::<u32>(1, ITEMS), random::<u32>(2, ITEMS));
    let got = gpu.compute(
        &gpu.kernel(SOURCE, "stored_pointers")?,
        Range::new([ITEMS]).local([16]),
        &[&gpu.input(&a)?, &gpu.input(&b)?, &gpu.output::<u64>(ITEMS)?],
    )?;
    check::each("pointee", &got, |i| {
        let (owner, bit) = if i & 4 == 0 { (i ^ 15, 1) } else { (i ^ 3, 2) };
        if owner & bit == 0 { b[owner] } else { a[owner] }
    })
}

case!(pointer_arithmetic);
fn pointer_arithmetic(gpu: &Gpu) -> Outcome {
    let (kernel, input) = (gpu.kernel(SOURCE, "pointer_arithmetic")?, random_in(1, ITEMS, -99..99));
    let got = gpu.compute(&kernel, ITEMS, &[&gpu.input::<i32>(&input)?, &Null, &-9i32])?;
    check::each("sum", &got, |i| {
        let at = ITEMS - 1 - i;
        let walked: i32 = input[at..].iter().take(3).sum();
        (1000 * (i + 1) + at * 4 % 16) as i32 + walked + input[ITEMS - 9] + input[at]
    })
}

case!(aliased_arguments);
fn aliased_arguments(gpu: &Gpu) -> Outcome {
    let buffer = gpu.output::<u32>(ITEMS)?;
    gpu.run(&gpu.kernel(SOURCE, "aliased")?, ITEMS, &[&buffer, &buffer])?;
    check::each("value", &gpu.read(&buffer)?, |i| 6 * (1 + i as u32))
}

case!(pointers_into_overlapping_buffers, issue: "OpenCL leaves writes to a buffer and its part undefined");
fn pointers_into_overlapping_buffers(gpu: &Gpu) -> Outcome {
    let whole = gpu.input(&[0u32; 256])?;
    let part = whole.sub_buffer(128..130)?;
    gpu.run(&gpu.kernel(SOURCE, "overlapping_counters")?, 60, &[&part, &whole, &whole, &Null])?;
    check::each("count", &gpu.read(&whole)?, |i| match i {
        0 | 255 => 20,
        128 | 129 => 10,
        _ => 0,
    })
}

case!(vector_across_the_end_of_a_sub_buffer);
fn vector_across_the_end_of_a_sub_buffer(gpu: &Gpu) -> Outcome {
    let words = random::<u32>(1, 64);
    let (whole, kernel) = (gpu.input(&words)?, gpu.kernel(SOURCE, "overlapping_vectors")?);
    let got = gpu.compute::<[u32; 4]>(&kernel, 16, &[&whole.sub_buffer(0..32)?, &whole])?;
    check::each("vector", &got, |i| [0, 1, 2, 3].map(|lane| words[i % 2 * 30 + lane]))
}

case!(constant_buffers);
fn constant_buffers(gpu: &Gpu) -> Outcome {
    let (words, bytes) = (random_in(1, ITEMS, 0..1u32 << 30), random::<u8>(2, ITEMS + 1));
    let kernel = gpu.kernel(SOURCE, "constant_buffers")?;
    let got = gpu.compute(&kernel, ITEMS, &[&gpu.input(&words)?, &gpu.input(&bytes)?, &37u32])?;
    check::each("sum", &got, |i| {
        let chosen = if i & 4 == 0 { [10, 20, 30, 40][i % 4] } else { words[i % 4] };
        words[i] + words[37] + u32::from(bytes[i + 1]) + u32::from(bytes[37]) + chosen
    })
}

case!(local_buffers);
fn local_buffers(gpu: &Gpu) -> Outcome {
    let (kernel, range) = (gpu.kernel(SOURCE, "local_buffers")?, Range::new([96]).local([24]));
    let got = gpu.compute(&kernel, range, &[&Local(25), &Local(24 * 16), &Local(24 * 2)])?;
    check::each("sum", &got, |i| {
        let (lane, other) = (i as u64 % 24, (i / 24 * 24 + 23 - i % 24) as u64);
        let chosen = if lane % 2 == 1 { other } else { lane % 3 + 1 };
        chosen + (other << 40) + 5 + other * 3 + (other << 16)
    })
}

case!(all_local_memory);
fn all_local_memory(gpu: &Gpu) -> Outcome {
    let bytes = gpu.info(CL_DEVICE_LOCAL_MEM_SIZE)?.value::<u64>()? as usize;
    let (kernel, count) = (gpu.kernel(SOURCE, "all_local_memory")?, bytes / 4);
    let range = Range::new([4 * ITEMS]).local([ITEMS]);
    let got = gpu.compute(&kernel, range, &[&Local(bytes), &(count as u32)])?;
    check::each("sum", &got, |i| {
        (i % ITEMS..count).step_by(ITEMS).map(|k| count - 1 - k + i / ITEMS).sum::<usize>() as u32
    })
}

case!(async_copies);
fn async_copies(gpu: &Gpu) -> Outcome {
    let (input, out) = (random_in(1, 102, 0..1000u32), gpu.output::<u32>(150)?);
    let range = Range::new([60]).local([20]);
    gpu.run(&gpu.kernel(SOURCE, "async_copies")?, range, &[&out, &gpu.input(&input)?])?;
    check::each("copy", &gpu.read(&out)?, |i| input[i / 50 + i % 50 * 2] + u32::from(i % 50 < 20))
}

case!(uniform_addresses);
fn uniform_addresses(gpu: &Gpu) -> Outcome {
    let (out, range) = (gpu.output::<[u32; 3]>(4)?, Range::new([96]).local([24]));
    gpu.run(&gpu.kernel(SOURCE, "uniform_addresses")?, range, &[&out, &25u32])?;
    check::each("cells", &gpu.read(&out)?, |group| [25, poison(), 24 * group as u32 + 21])
}
