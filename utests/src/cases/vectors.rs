//! Vectors of every width.

use std::fmt::Debug;

use bytemuck::Pod;

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/vectors.cl");
const ITEMS: usize = 40;
const RESULTS: usize = 8;

fn results(i: usize, a: &[i8], b: &[i8], uniform: &[i8]) -> [Vec<i8>; RESULTS] {
    let n = a.len();
    let lanes = |value: &dyn Fn(usize) -> i8| (0..n).map(value).collect::<Vec<_>>();
    let reversed = |vector: &[i8]| lanes(&|k| vector[n - 1 - k]);
    let (mut named, mut indexed) = (b.to_vec(), a.to_vec());
    named[0] = a[n - 1];
    if i.is_multiple_of(3) {
        named[n - 1] = uniform[1];
    }
    indexed[i % n] = b[(i + 1) % n];
    let (x, y) = (0..i % 4).fold((a.to_vec(), b.to_vec()), |(x, y), _| (reversed(&y), x));
    let (any, all) = ((0..n).any(|k| x[k] > y[k]), (0..n).all(|k| x[k] != uniform[k]));
    [
        lanes(&|k| a[k] * b[k] - uniform[k]),
        lanes(&|k| if a[k] < b[k] { a[k] + 1 } else { uniform[k] }),
        lanes(&|k| -i8::from(a[k] >= uniform[k])),
        reversed(a),
        named,
        indexed,
        x,
        vec![i8::from(any) + 2 * i8::from(all); n],
    ]
}

/// `STORED` is the number of elements that a vector takes up: 4 for a vector of 3.
fn width<T: Pod + From<i8> + PartialEq + Debug, const STORED: usize>(
    gpu: &Gpu,
    element: &str,
    n: usize,
) -> Outcome {
    let (input, uniform) = (random_in(1, ITEMS * 16 + 1, -10..=10), random_in(2, STORED, -9..=9));
    let kernel = gpu.kernel_with(SOURCE, &format!("-D T={element}"), &format!("width_{n}"))?;
    let stored = gpu.input(&input.iter().map(|&x| T::from(x)).collect::<Vec<_>>())?;
    let argument: [T; STORED] = std::array::from_fn(|k| uniform[k].into());
    let out = gpu.output::<T>(ITEMS * n * RESULTS)?;
    gpu.run(&kernel, ITEMS, &[&out, &stored, &argument])?;
    for (i, got) in gpu.read(&out)?.chunks(n * RESULTS).enumerate() {
        let want = results(i, &input[1 + i * n..][..n], &input[i * STORED..][..n], &uniform);
        for (result, got) in got.chunks(n).enumerate() {
            let what = format!("{element}{n}, result {result} of work-item {i}");
            check::each(&what, got, |k| want[result][k].into())?;
        }
    }
    Ok(())
}

fn widths<T: Pod + From<i8> + PartialEq + Debug>(gpu: &Gpu, element: &str) -> Outcome {
    width::<T, 2>(gpu, element, 2)?;
    width::<T, 4>(gpu, element, 3)?;
    width::<T, 4>(gpu, element, 4)?;
    width::<T, 8>(gpu, element, 8)?;
    width::<T, 16>(gpu, element, 16)
}

case!(char_vectors = |gpu| widths::<i8>(gpu, "char"));
case!(short_vectors = |gpu| widths::<i16>(gpu, "short"));
case!(int_vectors = |gpu| widths::<i32>(gpu, "int"));
case!(long_vectors = |gpu| widths::<i64>(gpu, "long"), needs: "__opencl_c_int64");
case!(float_vectors = |gpu| widths::<f32>(gpu, "float"));
