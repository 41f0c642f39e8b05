//! The limits that a device reports, each at its value. Those of optional features are with them.

use opencl_sys::*;

use super::image_objects::DWORDS;
use super::prelude::*;
use super::printf;

const SOURCE: &str = include_str!("../../kernels/limits.cl");

/// Runs one work-item of a kernel with many like arguments, and returns a result for each. `#` in
/// the texts stands for an argument's number. The `shared` arguments come before them.
fn with_many<A: Argument>(
    gpu: &Gpu,
    [shared_parameters, parameter, statement]: [&str; 3],
    shared: &[&dyn Argument],
    many: &[A],
) -> Outcome<Vec<u32>> {
    let each =
        |text: &str| (0..many.len()).map(|i| text.replace('#', &i.to_string())).collect::<String>();
    let (parameters, statements) = (each(&format!(", {parameter}")), each(statement));
    let source = format!(
        "kernel void k(global uint *out{shared_parameters}{parameters}) {{ {statements} }}"
    );
    let out = gpu.output::<u32>(many.len())?;
    let mut arguments = [&[&out as &dyn Argument], shared].concat();
    arguments.extend(many.iter().map(|argument| argument as &dyn Argument));
    gpu.run(&gpu.kernel_3_0(&source, "k")?, 1, &arguments)?;
    gpu.read(&out)
}

/// How many arguments of a pointer's size fit beside the results.
fn room(gpu: &Gpu) -> Outcome<usize> {
    Ok(gpu.number(CL_DEVICE_MAX_PARAMETER_SIZE)? / size_of::<cl_mem>() - 1)
}

case!(argument_bytes_up_to_the_limit);
fn argument_bytes_up_to_the_limit(gpu: &Gpu) -> Outcome {
    let values = random::<u64>(1, room(gpu)?);
    let got = with_many(gpu, ["", "ulong a#", "out[#] = a# ^ a# >> 32;"], &[], &values)?;
    check::each("the arguments", &got, |i| (values[i] ^ values[i] >> 32) as u32)
}

fn buffers(gpu: &Gpu, space: &str, count: usize) -> Outcome {
    let buffers = (0..count as u32).map(|i| gpu.input(&[0, 3 * i])).collect::<Outcome<Vec<_>>>()?;
    let got = with_many(gpu, ["", &format!("{space} uint *a#"), "out[#] = a#[1];"], &[], &buffers)?;
    check::each("the buffers", &got, |i| 3 * i as u32)
}

case!(buffer_arguments_up_to_the_limit = |gpu| buffers(gpu, "global", room(gpu)?),
    issue: "with the 256 that Intel's driver allows, its kernel names a surface that is not set up");
case!(
    constant_arguments_up_to_the_limit =
        |gpu| buffers(gpu, "constant", gpu.number(CL_DEVICE_MAX_CONSTANT_ARGS)?)
);

fn written_images(gpu: &Gpu, limit: cl_device_info, parameter: &str, value: &str) -> Outcome {
    let (count, shape) = (gpu.number(limit)?.min(room(gpu)?), Shape(CL_MEM_OBJECT_IMAGE2D, [1; 3]));
    let images = (0..count as u32).map(|i| Image::copy_of(gpu, DWORDS, shape, &[i; 4]));
    let images = images.collect::<Outcome<Vec<_>>>()?;
    let statement = format!("write_imageui(a#, (int2)0, {value} + 1000);");
    with_many(gpu, ["", parameter, &statement], &[], &images)?;
    let got = images.iter().map(|image| gpu.queue.read_image::<[u32; 4]>(image, shape.all()));
    check::each("the texels", &got.collect::<Outcome<Vec<_>>>()?.concat(), |i| [1000 + i as u32; 4])
}

case!(written_images_up_to_the_limit);
fn written_images_up_to_the_limit(gpu: &Gpu) -> Outcome {
    written_images(gpu, CL_DEVICE_MAX_WRITE_IMAGE_ARGS, "write_only image2d_t a#", "(uint4)#")
}

case!(read_write_images_up_to_the_limit, needs: "__opencl_c_read_write_images");
fn read_write_images_up_to_the_limit(gpu: &Gpu) -> Outcome {
    let limit = CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS;
    written_images(gpu, limit, "read_write image2d_t a#", "read_imageui(a#, (int2)0)")
}

case!(samplers_up_to_the_limit);
fn samplers_up_to_the_limit(gpu: &Gpu) -> Outcome {
    // Each mode, and the texel that it finds a little past the end of four.
    const MODES: [(cl_addressing_mode, u32); 3] =
        [(CL_ADDRESS_CLAMP_TO_EDGE, 13), (CL_ADDRESS_REPEAT, 11), (CL_ADDRESS_MIRRORED_REPEAT, 12)];
    let count = gpu.number(CL_DEVICE_MAX_SAMPLERS)?;
    let samplers = (0..count).map(|i| Sampler::new(gpu, true, MODES[i % 3].0, CL_FILTER_NEAREST));
    let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [4, 1, 1]);
    let image = Image::copy_of(
        gpu,
        (CL_RGBA, CL_FLOAT),
        shape,
        &[10f32, 11.0, 12.0, 13.0].map(|it| [it; 4]),
    )?;
    let texts = [
        ", image2d_t image",
        "sampler_t a#",
        "out[#] = read_imagef(image, a#, (float2)(1.375f, 0.5f)).x;",
    ];
    let got = with_many(gpu, texts, &[&image], &samplers.collect::<Outcome<Vec<_>>>()?)?;
    check::each("the texels", &got, |i| MODES[i % 3].1)
}

/// One kernel writes the last texel, and another reads it.
fn far_corner(gpu: &Gpu, name: &str, shape: Shape) -> Outcome {
    let storage;
    let source = match shape.0 {
        CL_MEM_OBJECT_IMAGE1D_BUFFER => {
            storage = Buffer::new(gpu, CL_MEM_READ_WRITE, shape.1[0])?;
            Source::Buffer(&storage, 0)
        }
        _ => Source::Nothing,
    };
    let image = Image::new(gpu, CL_MEM_READ_WRITE, (CL_R, CL_UNSIGNED_INT8), shape, source)?;
    let corner = shape.1.map(|side| side - 1);
    let at = [corner[0], corner[1], corner[2], 0].map(|it| it as i32);
    gpu.run(&gpu.kernel(SOURCE, &format!("mark_{name}"))?, 1, &[&image, &at])?;
    let seen =
        gpu.compute::<u8>(&gpu.kernel(SOURCE, &format!("see_{name}"))?, 1, &[&image, &at])?;
    let read = gpu.queue.read_image(&image, Region(corner, [1; 3]))?;
    check::same(&format!("the corner of {shape:?}"), &[seen, read].concat(), &[77; 2])
}

case!(image_sides_up_to_the_limit, needs: "cl_khr_3d_image_writes");
fn image_sides_up_to_the_limit(gpu: &Gpu) -> Outcome {
    let (width, height) =
        (gpu.number(CL_DEVICE_IMAGE2D_MAX_WIDTH)?, gpu.number(CL_DEVICE_IMAGE2D_MAX_HEIGHT)?);
    let layers = gpu.number(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)?;
    for (name, kind, size) in [
        ("image1d_t", CL_MEM_OBJECT_IMAGE1D, [width, 1, 1]),
        ("image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, [3, layers, 1]),
        ("image2d_t", CL_MEM_OBJECT_IMAGE2D, [width, 3, 1]),
        ("image2d_t", CL_MEM_OBJECT_IMAGE2D, [3, height, 1]),
        ("image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, [3, 2, layers]),
        ("image3d_t", CL_MEM_OBJECT_IMAGE3D, [gpu.number(CL_DEVICE_IMAGE3D_MAX_WIDTH)?, 2, 3]),
        ("image3d_t", CL_MEM_OBJECT_IMAGE3D, [2, gpu.number(CL_DEVICE_IMAGE3D_MAX_HEIGHT)?, 3]),
        ("image3d_t", CL_MEM_OBJECT_IMAGE3D, [2, 3, gpu.number(CL_DEVICE_IMAGE3D_MAX_DEPTH)?]),
    ] {
        far_corner(gpu, name, Shape(kind, size))?;
    }
    Ok(())
}

case!(images_of_the_largest_size, issue: "PoCL 3.1 crashes");
fn images_of_the_largest_size(gpu: &Gpu) -> Outcome {
    let (width, height) =
        (gpu.number(CL_DEVICE_IMAGE2D_MAX_WIDTH)?, gpu.number(CL_DEVICE_IMAGE2D_MAX_HEIGHT)?);
    far_corner(gpu, "image2d_t", Shape(CL_MEM_OBJECT_IMAGE2D, [width, height, 1]))?;
    let texels = gpu.number(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)?;
    far_corner(gpu, "image1d_buffer_t", Shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [texels, 1, 1]))
}

case!(buffers_of_the_largest_size);
fn buffers_of_the_largest_size(gpu: &Gpu) -> Outcome {
    [("global", CL_DEVICE_MAX_MEM_ALLOC_SIZE), ("constant", CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)]
        .into_iter()
        .try_for_each(|(space, limit)| {
            let last = gpu.number(limit)? / 4 - 1;
            let buffer = Buffer::<u32>::new(gpu, CL_MEM_READ_WRITE, last + 1)?;
            gpu.queue.write(&buffer, 0, &[5])?;
            gpu.run(&gpu.kernel(SOURCE, "mark_word")?, 1, &[&buffer, &last])?;
            let ends = gpu.compute(
                &gpu.kernel(SOURCE, &format!("ends_of_{space}"))?,
                2,
                &[&buffer, &last],
            )?;
            check::same(
                space,
                &[ends, gpu.queue.read(&buffer, last..last + 1)?].concat(),
                &[5, 77, 77],
            )
        })
}

case!(all_global_memory_in_one_launch);
fn all_global_memory_in_one_launch(gpu: &Gpu) -> Outcome {
    // The results need a little too.
    let words = gpu.number(CL_DEVICE_GLOBAL_MEM_SIZE)? / 8 / size_of::<u32>() - 1024;
    let part = |i: u32| {
        let buffer = Buffer::<u32>::new(gpu, CL_MEM_READ_WRITE, words)?;
        gpu.queue.write(&buffer, words - 1, &[3 * i]).map(|()| buffer)
    };
    let parts = (0..8).map(part).collect::<Outcome<Vec<_>>>()?;
    let texts = [", ulong words", "global uint *a#", "out[#] = a#[words - 1];"];
    check::each("the last words", &with_many(gpu, texts, &[&words], &parts)?, |i| 3 * i as u32)
}

case!(group_sides_up_to_the_limit);
fn group_sides_up_to_the_limit(gpu: &Gpu) -> Outcome {
    let sides: [usize; 3] = gpu.info(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.value()?;
    let (kernel, most) =
        (gpu.kernel(SOURCE, "reverse")?, gpu.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?);
    check::equal(
        "the kernel's limit",
        kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()?,
        most,
    )?;
    (0..3).try_for_each(|axis| {
        let mut local = [1; 3];
        local[axis] = sides[axis];
        let got =
            gpu.compute(&kernel, Range::new(local).local(local), &[&Local(4 * sides[axis])])?;
        check::each(&format!("{local:?}"), &got, |i| (sides[axis] - 1 - i) as u32)
    })
}

case!(printf_fills_its_buffer);
fn printf_fills_its_buffer(gpu: &Gpu) -> Outcome {
    // Eight numbers of 31 digits, each with a comma or the line's end.
    const LINE_BYTES: usize = 256;
    let items = gpu.number(CL_DEVICE_PRINTF_BUFFER_SIZE)? / LINE_BYTES;
    let mut got = printf::lines_of(gpu, &gpu.kernel(SOURCE, "print_a_line")?, items, &[])?;
    got.sort_unstable();
    check::equal("the number of lines", got.len(), items)?;
    check::each("the lines", &got, |id| {
        Vec::from_iter((0..8).map(|k| format!("{:031}", id + k))).join(",")
    })
}
