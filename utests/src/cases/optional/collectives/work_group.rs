//! The work-group functions of OpenCL C 2.0.

use super::scalar::*;
use super::*;

const NEEDS: &str = "__opencl_c_work_group_collective_functions";

fn rows(scalar: Scalar) -> Vec<Row> {
    let mut rows = folds("work_group", &REDUCE_AND_SCAN, &ADD_MIN_MAX);
    rows.push(row("work_group_broadcast(x, u)", |lane| lane.of(lane.x, lane.u())));
    if scalar == INT {
        rows.extend(votes("work_group"));
    }
    rows
}

case!(work_group_functions, needs: NEEDS);
fn work_group_functions(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::WorkGroup, &[INT, UINT, LONG, ULONG, FLOAT, DOUBLE, HALF], rows)
}

const SOURCE: &str = include_str!("../../../../kernels/optional/work_group.cl");

case!(work_group_functions_in_3d, needs: NEEDS);
fn work_group_functions_in_3d(gpu: &Gpu) -> Outcome {
    let (kernel, input) = (gpu.kernel_3_0(SOURCE, "in_3d")?, random_in(1, 120, 0..1000u32));
    for (local, chosen) in [([5, 12, 1], 3 + 5 * 2), ([5, 3, 4], 3 + 5 * 2 + 15 * 3)] {
        let range = Range::new([local[0], local[1], 2 * local[2]]).local(local);
        let got = gpu.compute::<[u32; 2]>(&kernel, range, &[&gpu.input(&input)?])?;
        check::each(&format!("groups of {local:?}"), &got, |i| {
            [input[i / 60 * 60 + chosen], input[i / 60 * 60..=i].iter().sum()]
        })?;
    }
    Ok(())
}

case!(work_group_functions_in_a_loop,
    needs: "__opencl_c_work_group_collective_functions non_uniform_work_groups");
fn work_group_functions_in_a_loop(gpu: &Gpu) -> Outcome {
    let (kernel, input) = (gpu.kernel_3_0(SOURCE, "rank")?, random_in(1, 57, 1..30u32));
    let range = Range::new([57]).local([40]);
    let got = gpu.compute::<u32>(&kernel, range, &[&gpu.input(&input)?, &Local(4 * 40)])?;
    let sorted = input.chunks(40).flat_map(|group| {
        let mut group = group.to_vec();
        group.sort_by(|a, b| b.cmp(a));
        group
    });
    check::same("the sorted groups", &got, &sorted.collect::<Vec<_>>())
}
