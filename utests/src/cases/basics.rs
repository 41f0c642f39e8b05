//! The first things that a GPU is asked to do.

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/basics.cl");

case!(vector_add);
fn vector_add(gpu: &Gpu) -> Outcome {
    let (a, b) = (random::<f32>(1, 1024), random::<f32>(2, 1024));
    let kernel = gpu.kernel(SOURCE, "vector_add")?;
    let sums = gpu.compute(&kernel, a.len(), &[&gpu.input(&a)?, &gpu.input(&b)?])?;
    check::each("sum", &sums, |i| a[i] + b[i])
}

case!(sgemm = |gpu| crate::sgemm::verify(gpu, 32, 48, 64).map(drop));
case!(sgemm_ragged = |gpu| crate::sgemm::verify(gpu, 19, 37, 21).map(drop));

case!(reduction);
fn reduction(gpu: &Gpu) -> Outcome {
    let values = random_in(1, 1024, -1000..1000);
    let kernel = gpu.kernel(SOURCE, "reduction")?;
    for group in [8, 64, 256] {
        let sums = gpu.output::<i32>(values.len() / group)?;
        let range = Range::new([values.len()]).local([group]);
        gpu.run(&kernel, range, &[&sums, &gpu.input(&values)?, &Local(4 * group)])?;
        let want: Vec<i32> = values.chunks(group).map(|chunk| chunk.iter().sum()).collect();
        check::same(&format!("sums of {group}"), &gpu.read(&sums)?, &want)?;
    }
    Ok(())
}

case!(atomic_histogram);
fn atomic_histogram(gpu: &Gpu) -> Outcome {
    let values = random::<u32>(1, 1024);
    let bins = gpu.input(&[0u32; 16])?;
    let range = Range::new([values.len()]).local([64]);
    gpu.run(&gpu.kernel(SOURCE, "histogram")?, range, &[&bins, &gpu.input(&values)?])?;
    check::each("bin", &gpu.read(&bins)?, |bin| {
        values.iter().filter(|&&value| value as usize % 16 == bin).count() as u32
    })
}

case!(divergent_loop);
fn divergent_loop(gpu: &Gpu) -> Outcome {
    let steps = gpu.compute(&gpu.kernel(SOURCE, "collatz")?, 256, &[])?;
    check::each("steps", &steps, |i| {
        let next = |&n: &usize| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
        std::iter::successors(Some(i + 1), next).take_while(|&n| n != 1).count() as u32
    })
}
