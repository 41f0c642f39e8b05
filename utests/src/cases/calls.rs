//! Kernels that are too large to inline.

use opencl_sys::{CL_FLOAT, CL_MEM_OBJECT_IMAGE2D, CL_RGBA};

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/calls.cl");

struct Model<'a> {
    table: &'a [u32],
    words: [u32; 4],
    sum: u64,
    local_id: u32,
}

impl Model<'_> {
    fn stir(&mut self, mut x: u32, is_odd: bool) -> u8 {
        for _ in 0..64 {
            x = (x ^ x >> 7).wrapping_mul(5).wrapping_add(self.table[x as usize % 16]);
        }
        for left in (1..=x % 3).filter(|_| is_odd) {
            let word = &mut self.words[x.wrapping_add(left) as usize % 4];
            *word = word.wrapping_add(self.table[(x >> 8) as usize % 16].wrapping_mul(7));
        }
        self.sum += u64::from(x % 1000 + self.local_id);
        x as u8
    }

    fn pass(&mut self, mut x: u32) -> u64 {
        for _ in 0..16 {
            if x & 2 != 0 {
                x = x.wrapping_add(self.stir(x, x & 1 != 0).into());
            }
            x = (0..16).fold(x, |x, _| x.wrapping_mul(3).wrapping_add(x >> 5));
        }
        u64::from(self.words[x as usize % 4]) << 32 | u64::from(x)
    }
}

case!(calls_out_of_line, issue: "other drivers take too long to build it");
fn calls_out_of_line(gpu: &Gpu) -> Outcome {
    let table = &random::<u32>(1, 16);
    let model = |id: usize| Model { table, words: [1, 2, 3, 4], sum: 0, local_id: id as u32 % 16 };
    let (range, input) = (Range::new([32]).local([16]), gpu.input(table)?);
    let got = gpu.compute(&gpu.kernel(SOURCE, "too_large")?, range.clone(), &[&input])?;
    check::each("the large kernel", &got, |id| {
        let (mut model, mut x) = (model(id), u64::from(table[id % 16]) + id as u64 / 16);
        for _ in 0..16 {
            x = x.wrapping_add(model.pass(x as u32));
            if x % 16 == 0 {
                break;
            }
        }
        x.wrapping_add(model.sum)
    })?;
    let got = gpu.compute(&gpu.kernel(SOURCE, "small")?, range, &[&input, &Local(64)])?;
    check::each("the small kernel", &got, |id| u64::from(model(id).stir(id as u32, false)))
}

case!(calls_with_structures_and_images, issue: "other drivers take too long to build it");
fn calls_with_structures_and_images(gpu: &Gpu) -> Outcome {
    let image = |base: u32| {
        let texels: Vec<_> = (0..4).map(|x| [(base + x) as f32; 4]).collect();
        Image::copy_of(gpu, (CL_RGBA, CL_FLOAT), Shape(CL_MEM_OBJECT_IMAGE2D, [4, 1, 1]), &texels)
    };
    let got = gpu.compute(&gpu.kernel(SOURCE, "by_value")?, 24, &[&image(100)?, &image(200)?])?;
    check::each("the result", &got, |id| {
        let step = id as u32;
        let bake = |x, texel: fn(u32) -> u32| {
            (0..16).fold(x, |x, _| {
                let x =
                    (0..64).fold(x, |x: u32, _| (x ^ x >> 7).wrapping_mul(5).wrapping_add(step));
                let kneaded = x.wrapping_add(1 + if x % 3 == 0 { step } else { 0 } + texel(x % 8));
                (0..16).fold(kneaded, |x, _| x.wrapping_mul(3).wrapping_add(x >> 5))
            })
        };
        let (edge, border) = (|x: u32| 100 + x.min(3), |x| if x < 4 { 200 + x } else { 0 });
        (0..16).fold(step, |x, _| bake(bake(x, edge), border))
    })
}
