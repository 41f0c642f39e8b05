//! Atomics with memory orders and scopes, and those of 64 bits.

use std::fmt::Debug;

use bytemuck::Pod;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/ordered_atomics.cl");
const ORDERS: &str = "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device";
const WIDE: &str = "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
const GROUP: usize = 20;
const ITEMS: usize = 3 * GROUP;

fn range() -> Range {
    Range::new([ITEMS]).local([GROUP])
}

/// Both kernels for a type, into which `wrap` narrows a number.
fn operations<T>(gpu: &Gpu, options: &str, name: &str, wrap: fn(i128) -> T) -> Outcome
where
    T: Pod + Debug + PartialEq + Into<i128>,
{
    let bit = |x: i128| 1 << ((x & 7) * 9 % (8 * size_of::<T>() as i128));
    let operations: [&dyn Fn(i128, i128) -> i128; 10] = [
        &|cell, x| cell + x,
        &|cell, x| cell - x,
        &|cell, x| cell | bit(x),
        &|cell, x| cell & !bit(x),
        &|cell, x| cell ^ x,
        &i128::min,
        &i128::max,
        &|cell, x| cell + x,
        &|cell, x| cell ^ x,
        &|cell, x| cell + x,
    ];
    let start = [1, 2, 4, -3, 5, -1, 1, 8, 9, 10, 0].map(wrap);
    for (space, items) in [("global", ITEMS), ("local", GROUP)] {
        let input: Vec<_> = random(1, items).into_iter().map(wrap).collect();
        let (kernel, cells) =
            (gpu.kernel_with(SOURCE, options, &format!("{space}_{name}"))?, gpu.input(&start)?);
        gpu.run(&kernel, Range::new([items]).local([GROUP]), &[&cells, &gpu.input(&input)?])?;
        let mut got = gpu.read(&cells)?;
        // Every exchanged value but the last was added to the cell before.
        got[9] = wrap(got[9].into() + got[10].into());
        check::each(&format!("{space} {name} cells"), &got[..10], |cell| {
            let operands = (0..items).filter(|i| i % 3 != 0).map(|i| input[i].into());
            wrap(operands.fold(start[cell].into(), operations[cell]))
        })?;
    }
    Ok(())
}

case!(ordered_atomic_operations, needs: ORDERS);
fn ordered_atomic_operations(gpu: &Gpu) -> Outcome {
    operations(gpu, "-cl-std=CL3.0", "int", |x| x as i32)?;
    operations(gpu, "-cl-std=CL3.0", "uint", |x| x as u32)
}

fn wide_operations(gpu: &Gpu, options: &str) -> Outcome {
    operations(gpu, options, "long", |x| x as i64)?;
    operations(gpu, options, "ulong", |x| x as u64)
}

case!(wide_atomic_operations = |gpu| wide_operations(gpu, "-DWIDE_AND_OLD"), needs: WIDE);
case!(wide_ordered_atomic_operations = |gpu| wide_operations(gpu, "-cl-std=CL3.0 -DWIDE"),
    needs: "cl_khr_int64_extended_atomics __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device");

case!(wide_atomic_tickets, needs: WIDE);
fn wide_atomic_tickets(gpu: &Gpu) -> Outcome {
    const FIRST: u64 = 0xffff_fff0;
    let kernel = gpu.kernel_with(SOURCE, "-DWIDE_AND_OLD", "tickets")?;
    let got = gpu.compute::<[u64; 2]>(&kernel, range(), &[&gpu.input(&[FIRST])?])?;
    for (space, sharers) in [ITEMS, GROUP].into_iter().enumerate() {
        let mut tickets: Vec<_> = got.iter().map(|pair| pair[space]).collect();
        tickets.chunks_mut(sharers).for_each(<[u64]>::sort_unstable);
        check::each("the tickets", &tickets, |i| FIRST + (i % sharers) as u64)?;
    }
    Ok(())
}

case!(ordered_atomic_floats, needs: ORDERS);
fn ordered_atomic_floats(gpu: &Gpu) -> Outcome {
    let start = random::<f32>(1, ITEMS);
    let cells = gpu.input(&start)?;
    let got = gpu.compute(&gpu.kernel_3_0(SOURCE, "swap_floats")?, range(), &[&cells])?;
    check::each("old and new", &got, |i| [start[i], start[i] + 0.5])?;
    check::each("the cells", &gpu.read(&cells)?, |i| -start[i])
}

case!(ordered_atomics_pass_messages, needs: ORDERS);
fn ordered_atomics_pass_messages(gpu: &Gpu) -> Outcome {
    let arguments: [&dyn Argument; 2] = [&gpu.output::<u32>(ITEMS)?, &gpu.input(&[0u32; ITEMS])?];
    let got = gpu.compute::<u32>(&gpu.kernel_3_0(SOURCE, "tell")?, range(), &arguments)?;
    // One of a pair may miss the other, but not both.
    check::each("what was heard", &got, |id| {
        let other = ITEMS - 1 - id;
        if got[id] == 0 && got[other] != 0 { 0 } else { 1000 + other as u32 }
    })
}

case!(atomic_flag_as_a_lock, needs: ORDERS);
fn atomic_flag_as_a_lock(gpu: &Gpu) -> Outcome {
    let (total, flag) = (gpu.input(&[0u32])?, gpu.input(&[0u32])?);
    gpu.run(&gpu.kernel_3_0(SOURCE, "lock")?, Range::new([48]).local([4]), &[&total, &flag])?;
    check::same("the total", &gpu.read(&total)?, &[(0..12).sum()])
}

fn last_sums(gpu: &Gpu, name: &str) -> Outcome {
    let got =
        gpu.compute::<u32>(&gpu.kernel_3_0(SOURCE, name)?, range(), &[&gpu.input(&[0u32])?])?;
    check::equal("the sum", got[0], (0..ITEMS as u32).sum())
}

case!(fences_across_the_device = |gpu| last_sums(gpu, "last_sums"), needs: ORDERS);
case!(fences_across_all_devices = |gpu| last_sums(gpu, "last_of_all_devices_sums"),
    needs: "__opencl_c_atomic_scope_all_devices __opencl_c_atomic_order_seq_cst");
