//! How work-groups divide into sub-groups, as kernels and the API tell it.

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/sub_group_shapes.cl");

/// Runs whole groups along the last dimension, and then the `rest` of one.
fn check_shape(gpu: &Gpu, kernel: &Kernel, local: &[usize], rest: usize) -> Outcome {
    let (most, whole) = (kernel.sub_group_size(local)?, local.iter().product::<usize>());
    let count: usize = kernel.sub_group_info(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local)?;
    check::equal("the number of sub-groups", count, whole.div_ceil(most))?;
    let mut global = local.to_vec();
    global[local.len() - 1] = 2 * local[local.len() - 1] + rest;
    let got = gpu.compute::<[u32; 8]>(kernel, Range::new(global).local(local), &[])?;
    check::each(&format!("groups of {local:?}"), &got, |id| {
        let (place, items) = (id % whole, whole.min(got.len() - id / whole * whole));
        let (number, first) = (place / most, place / most * most);
        let size = most.min(items - first);
        [number, place % most, size, most, items.div_ceil(most), count, size, first]
            .map(|it| it as u32)
    })
}

case!(sub_group_shapes, needs: "cl_khr_subgroups");
fn sub_group_shapes(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel_3_0(SOURCE, "any_size")?;
    let largest = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()?;
    let shapes: [&[usize]; 5] = [&[1], &[33], &[largest], &[7, 5], &[3, 2, 9]];
    shapes.into_iter().try_for_each(|local| check_shape(gpu, &kernel, local, 0))
}

case!(sub_group_shapes_in_a_smaller_group, needs: "cl_khr_subgroups non_uniform_work_groups");
fn sub_group_shapes_in_a_smaller_group(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel_3_0(SOURCE, "any_size")?;
    check_shape(gpu, &kernel, &[70], 19)?;
    check_shape(gpu, &kernel, &[10, 7], 2)
}

case!(sub_group_counts, needs: "__opencl_c_subgroups");
fn sub_group_counts(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel_3_0(SOURCE, "any_size")?;
    let most: usize = kernel.sub_group_info(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[])?;
    let limit = gpu.number(CL_DEVICE_MAX_NUM_SUB_GROUPS)?;
    check::ensure(
        (1..=limit).contains(&most),
        format!("{most} sub-groups, of the device's {limit}"),
    )?;
    let required: usize = kernel.sub_group_info(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[])?;
    check::equal("the required number", required, 0)?;
    let size_for =
        |count| kernel.sub_group_info(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count]);
    check::equal("the size for too many", size_for(most + 1)?, [0usize; 3])?;
    [1, 3, most].into_iter().try_for_each(|count| {
        let local = size_for(count)?;
        let got = gpu.compute::<[u32; 8]>(&kernel, Range::new(local).local(local), &[])?;
        check::equal("the number in a kernel", got[0][4], count as u32)
    })
}

case!(sub_group_required_sizes, needs: "cl_intel_required_subgroup_size cl_khr_subgroups");
fn sub_group_required_sizes(gpu: &Gpu) -> Outcome {
    let offered = gpu.info(CL_DEVICE_SUB_GROUP_SIZES_INTEL)?.list::<usize>();
    let required =
        |kernel: &Kernel| kernel.sub_group_info(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, &[]);
    check::equal("no required size", required(&gpu.kernel_3_0(SOURCE, "any_size")?)?, 0usize)?;
    for size in [8, 16] {
        check::ensure(offered.contains(&size), format!("the sizes are {offered:?}"))?;
        let kernel = gpu.kernel_3_0(SOURCE, &format!("size_{size}"))?;
        check::equal("the required size", required(&kernel)?, size)?;
        check::equal("the size", kernel.sub_group_size(&[44])?, size)?;
        let spilled: u64 = kernel.group_info(CL_KERNEL_SPILL_MEM_SIZE_INTEL)?.value()?;
        check::equal("the spilled bytes", spilled, 0)?;
        check_shape(gpu, &kernel, &[44], 0)?;
        check_shape(gpu, &kernel, &[kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()?], 0)?;
    }
    let odd =
        "__attribute__((intel_reqd_sub_group_size(12))) kernel void k(global int *p) { *p = 1; }";
    check::refused("a size of 12", gpu.kernel(odd, "k"), CL_BUILD_PROGRAM_FAILURE)
}

case!(sub_group_size_is_one_that_is_offered,
    needs: "cl_intel_required_subgroup_size cl_khr_subgroups");
fn sub_group_size_is_one_that_is_offered(gpu: &Gpu) -> Outcome {
    // A compiler may make this as wide as it likes.
    const SOURCE: &str = "kernel void k(global uint *out) { out[get_global_id(0)] = 1; }";
    let offered = gpu.info(CL_DEVICE_SUB_GROUP_SIZES_INTEL)?.list::<usize>();
    let kernel = gpu.kernel_3_0(SOURCE, "k")?;
    let size = kernel.sub_group_size(&[96])?;
    check::ensure(offered.contains(&size), format!("{size} is not among {offered:?}"))?;
    let count: usize = kernel.sub_group_info(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[96])?;
    check::equal("the number of sub-groups", count, 96 / size)
}

// CLBlast's GEMM does so, in OpenCL C 1.2.
case!(intel_shuffle_assumes_eight_lanes, needs: "cl_intel_subgroups",
    issue: "only CLBlast promises it; Intel's driver picks a size by the kernel's registers");
fn intel_shuffle_assumes_eight_lanes(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = "kernel void k(global uint *out) {
        out[get_global_id(0)] = intel_sub_group_shuffle((uint)get_global_id(0), 5);
    }";
    let got = gpu.compute(&gpu.kernel(SOURCE, "k")?, Range::new([128]).local([64]), &[])?;
    check::each("the fifth of each eight", &got, |i| i as u32 / 8 * 8 + 5)
}

case!(sub_group_barriers, needs: "cl_khr_subgroups");
fn sub_group_barriers(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel_3_0(SOURCE, "turn")?;
    let got = gpu.compute(&kernel, Range::new([150]).local([75]), &[&Local(4 * 75)])?;
    let most = kernel.sub_group_size(&[75])?;
    check::each("the turned ids", &got, |id| {
        let (number, i) = (id % 75 / most, id % 75 % most);
        (id - i + (i + 2 * number) % most.min(75 - number * most)) as u32
    })
}

case!(sub_groups_wait_for_each_other, needs: "cl_khr_subgroups independent_forward_progress");
fn sub_groups_wait_for_each_other(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel_3_0(SOURCE, "take_turns")?;
    let got = gpu.compute(&kernel, Range::new([192]).local([96]), &[&gpu.input(&[0u32; 2])?])?;
    let most = kernel.sub_group_size(&[96])?;
    check::each("the tickets", &got, |id| ((95 - id % 96) / most) as u32)
}
