//! Launches whose local size does not divide the global one.

use opencl_sys::CL_INVALID_WORK_GROUP_SIZE;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/non_uniform.cl");
const NEEDS: &str = "non_uniform_work_groups";

/// The size of the group that holds a coordinate.
fn extent(at: usize, global: usize, local: usize) -> usize {
    local.min(global - at / local * local)
}

case!(non_uniform_identities, needs: NEEDS);
fn non_uniform_identities(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel_3_0(SOURCE, "identities")?;
    for (dimensions, global, local, offset) in [
        (1, [101, 1, 1], [48, 1, 1], [7, 0, 0]),
        (1, [5, 1, 1], [64, 1, 1], [0; 3]),
        (2, [16, 11, 1], [8, 4, 1], [0; 3]),
        (3, [9, 7, 8], [4, 3, 3], [1, 20, 300]),
    ] {
        let range = Range::new(&global[..dimensions])
            .local(&local[..dimensions])
            .offset(&offset[..dimensions]);
        let got = gpu.compute::<[[u32; 8]; 3]>(&kernel, range.clone(), &[])?;
        let want = Region([0; 3], global).positions().map(|at| {
            let size = |d: usize| extent(at[d], global[d], local[d]);
            let linear = (0..3).rfold(0, |linear, d| linear * size(d) + at[d] % local[d]);
            [0, 1, 2].map(|d| {
                let (at, global, local) = (at[d], global[d], local[d]);
                let groups = global.div_ceil(local);
                [offset[d] + at, at % local, at / local, global, size(d), local, groups, linear]
                    .map(|it| it as u32)
            })
        });
        check::same(&format!("{range:?}"), &got, &want.collect::<Vec<_>>())?;
    }
    Ok(())
}

case!(non_uniform_barriers_in_a_required_size, needs: NEEDS);
fn non_uniform_barriers_in_a_required_size(gpu: &Gpu) -> Outcome {
    let range = Range::new([31, 13]).local([12, 5]);
    let got = gpu.compute(&gpu.kernel_3_0(SOURCE, "reverse")?, range, &[])?;
    let mirror =
        |at, global, local| at / local * local + extent(at, global, local) - 1 - at % local;
    check::each("the opposite ids", &got, |i| {
        (mirror(i / 31, 13, 5) * 31 + mirror(i % 31, 31, 12)) as u32
    })
}

case!(non_uniform_groups_can_be_ruled_out, needs: NEEDS);
fn non_uniform_groups_can_be_ruled_out(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = "kernel void k(global int *out) { out[get_global_id(0)] = 1; }";
    ["", "-cl-std=CL3.0 -cl-uniform-work-group-size"].into_iter().try_for_each(|options| {
        let kernel = gpu.kernel_with(SOURCE, options, "k")?;
        let launch = gpu.compute::<i32>(&kernel, Range::new([10]).local([4]), &[]);
        check::refused(&format!("a launch with {options:?}"), launch, CL_INVALID_WORK_GROUP_SIZE)
    })
}
