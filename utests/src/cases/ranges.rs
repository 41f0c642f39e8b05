//! Launches whose shape or local memory is awkward for a driver.

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/ranges.cl");

fn ungrouped(gpu: &Gpu, global: [usize; 3], offset: [usize; 3]) -> Outcome {
    let range = Range::new(global).offset(offset);
    let out = gpu.input(&vec![[0usize; 3]; range.items()])?;
    gpu.run(&gpu.kernel(SOURCE, "ungrouped")?, range.clone(), &[&out])?;
    check::each(&format!("{range:?}"), &gpu.read(&out)?, |i| {
        [0, 1, 2].map(|d| offset[d] + i / global[..d].iter().product::<usize>() % global[d] + 1)
    })
}

case!(range_of_prime_size = |gpu| ungrouped(gpu, [1009, 1, 1], [0; 3]));

case!(range_of_prime_sizes_with_offsets);
fn range_of_prime_sizes_with_offsets(gpu: &Gpu) -> Outcome {
    let sizes = [[257, 3, 2], [3, 263, 2], [2, 3, 269]];
    sizes.into_iter().try_for_each(|global| ungrouped(gpu, global, [5, 70000, 11]))
}

case!(range_offsets_beyond_32_bits, issue: "Intel's driver gets the ids wrong");
fn range_offsets_beyond_32_bits(gpu: &Gpu) -> Outcome {
    ungrouped(gpu, [521, 2, 2], [(1 << 32) - 300, 1 << 45, usize::MAX - 3])
}

case!(local_argument_takes_all_that_is_left, issue: "Intel's driver aborts");
fn local_argument_takes_all_that_is_left(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "two_local_arrays")?;
    let total: usize = gpu.info(CL_DEVICE_LOCAL_MEM_SIZE)?.value()?;
    let left = total - kernel.group_info(CL_KERNEL_LOCAL_MEM_SIZE)?.value::<usize>()?;
    let last = left as u32 / 4 - 1;
    check::same("the sum", &gpu.compute::<u32>(&kernel, 1, &[&Local(left), &last])?, &[321])
}
