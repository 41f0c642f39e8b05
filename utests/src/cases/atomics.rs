//! Atomic operations on global and local memory.

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/atomics.cl");
const GROUP: usize = 40;
const ITEMS: usize = 3 * GROUP;

fn range() -> Range {
    Range::new([ITEMS]).local([GROUP])
}

fn operations(gpu: &Gpu, name: &str, items: usize) -> Outcome {
    let operations: [fn(u32, u32) -> u32; 12] = [
        u32::wrapping_add,
        u32::wrapping_sub,
        |cell, _| cell + 1,
        |cell, _| cell.wrapping_sub(1),
        u32::min,
        u32::max,
        |cell, x| cell.cast_signed().min(x.cast_signed()).cast_unsigned(),
        |cell, x| cell.cast_signed().max(x.cast_signed()).cast_unsigned(),
        |cell, x| cell & !(1 << (x % 23)),
        |cell, x| cell | 1 << (x % 19),
        |cell, x| cell ^ x,
        |cell, _| cell + 5,
    ];
    let (start, input) = ([1, 2, 3, 4, !0, 6, 7, 8, !0, 0, 11, 12], random::<u32>(1, items));
    let (cells, range) = (gpu.input(&start)?, Range::new([items]).local([GROUP]));
    gpu.run(&gpu.kernel(SOURCE, name)?, range, &[&cells, &gpu.input(&input)?])?;
    check::each("cells", &gpu.read(&cells)?, |cell| {
        (0..items).filter(|i| i % 3 != 0).map(|i| input[i]).fold(start[cell], operations[cell])
    })
}

case!(atomic_global_operations = |gpu| operations(gpu, "global_operations", ITEMS),
    needs: "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics");
case!(atomic_local_operations = |gpu| operations(gpu, "local_operations", GROUP),
    needs: "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics");

fn sorted(values: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values
}

case!(atomic_tickets);
fn atomic_tickets(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "tickets")?;
    let got = gpu.compute::<[u32; 2]>(&kernel, range(), &[&gpu.input(&[0u32])?])?;
    check::each("global tickets", &sorted(got.iter().map(|pair| pair[0])), |i| i as u32)?;
    got.chunks(GROUP).try_for_each(|group| {
        check::each("local tickets", &sorted(group.iter().map(|pair| pair[1])), |i| 2 * i as u32)
    })
}

case!(atomic_exchange);
fn atomic_exchange(gpu: &Gpu) -> Outcome {
    let cell = gpu.input(&[ITEMS as f32])?;
    let mut seen = gpu.compute::<f32>(&gpu.kernel(SOURCE, "exchange")?, range(), &[&cell])?;
    seen.extend(gpu.read(&cell)?);
    seen.sort_by(f32::total_cmp);
    check::each("values that the cell held", &seen, |i| i as f32)
}

case!(atomic_compare_exchange_loop);
fn atomic_compare_exchange_loop(gpu: &Gpu) -> Outcome {
    let sum = gpu.input(&[0f32])?;
    gpu.run(&gpu.kernel(SOURCE, "compare_exchange")?, range(), &[&sum])?;
    check::same("sum", &gpu.read(&sum)?, &[(ITEMS * (ITEMS - 1)) as f32])
}

case!(atomic_old_values);
fn atomic_old_values(gpu: &Gpu) -> Outcome {
    let start: Vec<_> = (0..ITEMS as u32).collect();
    let (a, b) = (gpu.input(&start)?, gpu.input(&start)?);
    let got = gpu.compute(&gpu.kernel(SOURCE, "old_values")?, range(), &[&a, &b])?;
    let swapped = |i: usize| if i & 2 == 0 { 1000 } else { start[i] };
    check::each("old values", &got, |i| start[i] + 3 * swapped(i))?;
    check::each("a", &gpu.read(&a)?, |i| if i % 2 == 1 { swapped(i).max(20) } else { start[i] })
}

case!(atomic_work_queue);
fn atomic_work_queue(gpu: &Gpu) -> Outcome {
    let (done, next) = (gpu.input(&[1u32; 500])?, gpu.input(&[0u32])?);
    gpu.run(&gpu.kernel(SOURCE, "work_queue")?, range(), &[&done, &next, &500u32])?;
    check::each("jobs", &gpu.read(&done)?, |job| job as u32 + 1)?;
    check::same("requests", &gpu.read(&next)?, &[500 + ITEMS as u32])
}
