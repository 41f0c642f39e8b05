//! Images that one kernel both reads and writes.

use opencl_sys::*;

use super::prelude::*;
use crate::cases::image_objects::DWORDS;

const SOURCE: &str = include_str!("../../../kernels/optional/read_write_images.cl");
const NEEDS: &str = "__opencl_c_read_write_images";

case!(read_write_images_of_each_type, needs: "__opencl_c_read_write_images __opencl_c_3d_image_writes",
    issue: "PoCL 3.1 crashes at the first launch");
fn read_write_images_of_each_type(gpu: &Gpu) -> Outcome {
    for (name, shape) in [
        ("image1d_t", Shape(CL_MEM_OBJECT_IMAGE1D, [37, 1, 1])),
        ("image1d_buffer_t", Shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [37, 1, 1])),
        ("image1d_array_t", Shape(CL_MEM_OBJECT_IMAGE1D_ARRAY, [19, 5, 1])),
        ("image2d_t", Shape(CL_MEM_OBJECT_IMAGE2D, [19, 35, 1])),
        ("image2d_array_t", Shape(CL_MEM_OBJECT_IMAGE2D_ARRAY, [11, 7, 3])),
        ("image3d_t", Shape(CL_MEM_OBJECT_IMAGE3D, [11, 7, 5])),
    ] {
        let texels = random::<[u32; 4]>(1, shape.all().texels());
        let storage = gpu.output::<u8>(size_of_val(&texels[..]))?;
        let is_buffer = shape.0 == CL_MEM_OBJECT_IMAGE1D_BUFFER;
        let source = if is_buffer { Source::Buffer(&storage, 0) } else { Source::Nothing };
        let image = Image::new(gpu, CL_MEM_READ_WRITE, DWORDS, shape, source)?;
        gpu.queue.write_image(&image, shape.all(), &texels)?;
        gpu.run(
            &gpu.kernel_3_0(SOURCE, &format!("advance_{name}"))?,
            Range::new(shape.1),
            &[&image],
        )?;
        check::each(name, &gpu.queue.read_image(&image, shape.all())?, |i| {
            [1, 2, 3, 0].map(|k| texels[i][k].wrapping_add(shape.1[0] as u32).wrapping_mul(3))
        })?;
    }
    Ok(())
}

/// The sampler's reads, which other cases check, are the measure.
fn check_format(gpu: &Gpu, format: Format) -> Outcome {
    const WIDTH: usize = 24;
    let suffix = match format.1 {
        CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => "i",
        CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => "ui",
        _ => "f",
    };
    let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [WIDTH, 2, 1]);
    let [image, same] = [Image::empty(gpu, format, shape)?, Image::empty(gpu, format, shape)?];
    let row_bytes = WIDTH * image.info(CL_IMAGE_ELEMENT_SIZE)?.value::<usize>()?;
    // These bits keep out NaN, denormals and the second -1, which need not survive a copy.
    let mut bytes: Vec<_> =
        random::<u8>(1, 2 * row_bytes).iter().map(|byte| byte & !0x10 | 0x08).collect();
    if matches!(format.1, CL_UNORM_SHORT_555 | CL_UNORM_INT_101010) {
        let texel_bytes = row_bytes / WIDTH;
        bytes.chunks_mut(texel_bytes).for_each(|texel| texel[texel_bytes - 1] &= 0x3f);
    }
    [&image, &same].iter().try_for_each(|it| gpu.queue.write_image(it, shape.all(), &bytes))?;
    let kernel = gpu.kernel_3_0(SOURCE, &format!("copy_row_{suffix}"))?;
    let read = gpu.compute::<[[u32; 4]; 2]>(&kernel, WIDTH, &[&image, &same])?;
    let [got, want] =
        [0, 1].map(|which| read.iter().flat_map(|pair| pair[which]).collect::<Vec<_>>());
    // Each read of a normalised channel may be 1.5 ulp off.
    let is_exact = suffix != "f" || matches!(format.1, CL_FLOAT | CL_HALF_FLOAT);
    let slack = if is_exact { 0 } else { 3 };
    check::matching(&format!("reads of {format:x?}"), &got, &want, |a, b| a.abs_diff(*b) <= slack)?;
    let rows = gpu.queue.read_image::<u8>(&image, shape.all())?;
    check::same(&format!("writes of {format:x?}"), &rows, &bytes[..row_bytes].repeat(2))
}

case!(read_write_images_of_each_format, needs: NEEDS);
fn read_write_images_of_each_format(gpu: &Gpu) -> Outcome {
    let formats = gpu.image_formats(CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D)?;
    let integers = CL_SIGNED_INT8..=CL_UNSIGNED_INT32;
    for channel in integers.chain([CL_UNORM_INT8, CL_HALF_FLOAT, CL_FLOAT]) {
        for format in [(CL_R, channel), (CL_RGBA, channel)] {
            check::ensure(formats.contains(&format), format!("{format:x?} is missing"))?;
        }
    }
    let colours = formats.into_iter().filter(|format| format.0 != CL_DEPTH);
    let faults: Vec<_> =
        colours.filter_map(|it| Some(check_format(gpu, it).err()?.to_string())).collect();
    check::ensure(faults.is_empty(), faults.join("\n"))
}

case!(read_write_image_across_a_barrier, needs: NEEDS);
fn read_write_image_across_a_barrier(gpu: &Gpu) -> Outcome {
    let image = Image::empty(gpu, (CL_R, CL_FLOAT), Shape(CL_MEM_OBJECT_IMAGE2D, [50, 3, 1]))?;
    let range = Range::new([50, 3]).local([50, 1]);
    let got = gpu.compute(&gpu.kernel_3_0(SOURCE, "mirror")?, range, &[&image])?;
    check::each("the mirrored rows", &got, |i| (49 - i % 50 + 100 * (i / 50)) as f32)
}
