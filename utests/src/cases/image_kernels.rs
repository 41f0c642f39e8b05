//! Kernels that read, write and ask about images.

use opencl_sys::*;

use super::image_objects::{BYTES, DWORDS, LINE, LINES, PLANE, PLANES, VOLUME};
use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/images.cl");

const FLOATS: Format = (CL_RGBA, CL_FLOAT);
const SHORTS: Format = (CL_RGBA, CL_SIGNED_INT16);
const TYPES: [(&str, Shape); 5] = [
    ("image1d_t", LINE),
    ("image1d_array_t", LINES),
    ("image2d_t", PLANE),
    ("image2d_array_t", PLANES),
    ("image3d_t", VOLUME),
];

fn layer_axis(Shape(kind, _): Shape) -> Option<usize> {
    match kind {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => Some(1),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => Some(2),
        _ => None,
    }
}

/// Images of floats and of integers, whose texels hold their own coordinates and a 7.
fn self_describing(gpu: &Gpu, shape: Shape) -> Outcome<[Image; 2]> {
    let texels: Vec<_> =
        shape.all().positions().map(|[x, y, z]| [x, y, z, 7].map(|it| it as u32)).collect();
    let floats: Vec<_> = texels.iter().map(|texel| texel.map(|it| it as f32)).collect();
    Ok([Image::copy_of(gpu, FLOATS, shape, &floats)?, Image::copy_of(gpu, DWORDS, shape, &texels)?])
}

/// The specification's unfiltered read of such an image, at coordinates that count texels.
fn nearest(shape: Shape, mode: cl_addressing_mode, point: [f32; 4]) -> [u32; 4] {
    let texel = |axis: usize| {
        let (at, size) = (point[axis].floor() as i64, shape.1[axis] as i64);
        match mode {
            _ if size == 1 => Some(0),
            _ if layer_axis(shape) == Some(axis) => {
                Some((point[axis].round_ties_even() as i64).clamp(0, size - 1))
            }
            CL_ADDRESS_CLAMP => (0..size).contains(&at).then_some(at),
            CL_ADDRESS_REPEAT => Some(at.rem_euclid(size)),
            CL_ADDRESS_MIRRORED_REPEAT => {
                Some(at.rem_euclid(2 * size).min((!at).rem_euclid(2 * size)))
            }
            _ => Some(at.clamp(0, size - 1)),
        }
    };
    match [0, 1, 2].map(texel) {
        [Some(x), Some(y), Some(z)] => [x, y, z, 7].map(|it| it as u32),
        _ => [0; 4],
    }
}

/// Whole coordinates in and around an image.
fn points_around(shape: Shape) -> Vec<[i32; 4]> {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let size = shape.1[axis] as i32;
        random_in(axis as u64, 100, -size / 2 - 1..size * 3 / 2 + 1)
    });
    (0..100).map(|i| [x[i], y[i], z[i], 0]).collect()
}

/// Runs a kernel that reads both images at each point, and checks it against `exact` points.
fn check_reads(
    gpu: &Gpu,
    name: &str,
    (images, points): (&[Image; 2], &dyn Argument),
    (normalised, mode): (bool, cl_addressing_mode),
    exact: &[[f32; 4]],
) -> Outcome {
    let sampler = Sampler::new(gpu, normalised, mode, CL_FILTER_NEAREST)?;
    let out = gpu.output::<[u32; 4]>(2 * exact.len())?;
    let arguments: [&dyn Argument; 5] = [&out, points, &images[0], &images[1], &sampler];
    gpu.run(&gpu.kernel(SOURCE, name)?, exact.len(), &arguments)?;
    check::each(&format!("{name} in mode {mode:#x}, {normalised}"), &gpu.read(&out)?, |i| {
        nearest(images[0].shape, mode, exact[i / 2])
    })
}

case!(image_reads_at_float_coordinates);
fn image_reads_at_float_coordinates(gpu: &Gpu) -> Outcome {
    read_at_fractions(gpu, &[TYPES[0], TYPES[2], TYPES[4]], 0.75)
}

case!(image_layers_at_float_coordinates, issue: "PoCL 3.1 scales them, and rounds halves up");
fn image_layers_at_float_coordinates(gpu: &Gpu) -> Outcome {
    let read = |fraction| read_at_fractions(gpu, &[TYPES[1], TYPES[3]], fraction);
    [0.25, 0.5, 0.75].into_iter().try_for_each(read)
}

fn read_at_fractions(gpu: &Gpu, types: &[(&str, Shape)], fraction: f32) -> Outcome {
    let clamps = [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE];
    let repeats = [CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT];
    for &(name, shape) in types {
        let images = self_describing(gpu, shape)?;
        let within = |point: [i32; 4]| point.map(|it| it as f32 + fraction);
        let mut exact: Vec<_> = points_around(shape).into_iter().map(within).collect();
        let in_texels = clamps.map(|mode| (false, mode));
        let normalised = clamps.into_iter().chain(repeats).map(|mode| (true, mode));
        for sampling @ (normalised, mode) in normalised.chain(in_texels) {
            // Only the border tells a coordinate just below zero from zero.
            exact[0] = [if clamps.contains(&mode) { -1e-6 } else { 0.5 }, 0.25, 0.25, 0.0];
            let scale = |axis: usize| match shape.1.get(axis) {
                Some(&size) if normalised && layer_axis(shape) != Some(axis) => size as f32,
                _ => 1.0,
            };
            let scaled = |point: &[f32; 4]| [0, 1, 2, 3].map(|axis| point[axis] / scale(axis));
            let points = gpu.input(&exact.iter().map(scaled).collect::<Vec<_>>())?;
            check_reads(gpu, &format!("sample_{name}"), (&images, &points), sampling, &exact)?;
        }
    }
    Ok(())
}

case!(image_reads_at_whole_coordinates);
fn image_reads_at_whole_coordinates(gpu: &Gpu) -> Outcome {
    for (name, shape) in TYPES {
        let (images, whole) = (self_describing(gpu, shape)?, points_around(shape));
        let exact: Vec<_> = whole.iter().map(|point| point.map(|it| it as f32)).collect();
        for mode in [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE] {
            let inputs = (&images, &gpu.input(&whole)? as &dyn Argument);
            check_reads(gpu, &format!("pick_{name}"), inputs, (false, mode), &exact)?;
        }
    }
    Ok(())
}

/// Runs a kernel for each texel of the second image.
fn for_each_texel(gpu: &Gpu, kernel: &Kernel, from: &Image, to: &Image) -> Outcome {
    kernel.set_all(&[from, to])?;
    gpu.queue.launch(kernel, Range::new(to.shape.1), &[]).map(drop)
}

case!(image_writes, needs: "__opencl_c_images __opencl_c_3d_image_writes cl_khr_3d_image_writes");
fn image_writes(gpu: &Gpu) -> Outcome {
    for (name, shape) in TYPES {
        let texels = random::<i16>(1, 4 * shape.all().texels());
        let (from, to) =
            (Image::copy_of(gpu, SHORTS, shape, &texels)?, Image::empty(gpu, SHORTS, shape)?);
        for_each_texel(gpu, &gpu.kernel(SOURCE, &format!("negate_{name}"))?, &from, &to)?;
        let got = gpu.queue.read_image::<i16>(&to, shape.all())?;
        check::each(name, &got, |i| texels[i].saturating_neg())?;
    }
    Ok(())
}

/// Negates the texels of one buffer's image into another's, and checks the second buffer.
fn negate_in_buffers(gpu: &Gpu, name: &str, shape: Shape, pitch: usize) -> Outcome {
    let [width, height, _] = shape.1;
    let values = random_in::<i16>(1, 4 * pitch * height, -999..999);
    let from = gpu.input(bytemuck::cast_slice::<_, u8>(&values))?;
    let to = gpu.input(bytemuck::cast_slice::<_, u8>(&values))?;
    let row = if height > 1 { 8 * pitch } else { 0 };
    let image = |buffer| Image::new(gpu, 0, SHORTS, shape, Source::Buffer(buffer, row));
    let images = [image(&from)?, image(&to)?];
    for_each_texel(gpu, &gpu.kernel(SOURCE, name)?, &images[0], &images[1])?;
    let got: Vec<i16> = gpu.read(&to)?.chunks(2).map(bytemuck::pod_read_unaligned).collect();
    check::each("the buffer", &got, |i| if i / 4 % pitch < width { -values[i] } else { values[i] })
}

case!(image_buffer_wider_than_any_image);
fn image_buffer_wider_than_any_image(gpu: &Gpu) -> Outcome {
    negate_in_buffers(
        gpu,
        "negate_buffer",
        Shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [65536, 1, 1]),
        65536,
    )
}

case!(image_2d_from_buffer, needs: "cl_khr_image2d_from_buffer");
fn image_2d_from_buffer(gpu: &Gpu) -> Outcome {
    let alignment = gpu.number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT)?;
    check::ensure(alignment > 0, "there is no pitch alignment")?;
    negate_in_buffers(gpu, "negate_image2d_t", PLANE, (PLANE.1[0] + 2).next_multiple_of(alignment))
}

case!(image_queries_in_a_kernel);
fn image_queries_in_a_kernel(gpu: &Gpu) -> Outcome {
    let [lines, planes, volume] =
        [LINES, PLANES, VOLUME].map(|shape| Image::empty(gpu, BYTES, shape));
    let plane = Image::empty(gpu, (CL_BGRA, CL_UNORM_INT8), PLANE)?;
    let want = [77, 9, 157, 59, 37, 5, 29, 6, 0, CL_BGRA, CL_UNORM_INT8];
    let images: [&dyn Argument; 4] = [&lines?, &plane, &planes?, &volume?];
    let got = gpu.compute::<u32>(&gpu.kernel(SOURCE, "describe")?, want.len(), &images)?;
    check::same("the answers", &got, &want)
}

case!(images_through_functions);
fn images_through_functions(gpu: &Gpu) -> Outcome {
    let shape = Shape(PLANE.0, [40, 2, 1]);
    let value = |base: usize, x: usize, y: usize| (base + 2 * x + 100 * y) as f32;
    let image = |base| {
        let texels: Vec<_> =
            shape.all().positions().map(|[x, y, _]| [value(base, x, y); 4]).collect();
        Image::copy_of(gpu, FLOATS, shape, &texels)
    };
    let kernel = gpu.kernel(SOURCE, "through_functions")?;
    let got = gpu.compute::<[f32; 4]>(&kernel, 40, &[&image(1000)?, &image(2000)?, &1i32])?;
    check::each("the colours", &got, |x| {
        let blend = if x == 0 { 500.0 } else { value(1000, x, 0) - 1.0 };
        let divergent = value(if x % 3 == 0 { 1000 } else { 2000 }, x, 1);
        [value(2000, x.saturating_sub(3), 0), blend, divergent, value(1000, 2, 1)]
    })
}

// An optimiser makes such code of a valid kernel, when it merges the reads of two branches.
case!(images_chosen_at_run_time, issue: "OpenCL C does not promise it");
fn images_chosen_at_run_time(gpu: &Gpu) -> Outcome {
    let image = |base: usize, width| {
        let texels: Vec<_> = (0..width).map(|x| [(base + 2 * x) as f32; 4]).collect();
        Image::copy_of(gpu, FLOATS, Shape(PLANE.0, [width, 1, 1]), &texels)
    };
    let kernel = gpu.kernel(include_str!("../../kernels/image_choice.cl"), "chosen_late")?;
    let got = gpu.compute::<f32>(&kernel, 40, &[&image(1000, 40)?, &image(2000, 41)?, &0i32])?;
    check::each("the colour", &got, |x| {
        (410_000 + if x % 3 == 0 { 2000 } else { 1000 } + 2 * x - x % 2) as f32
    })
}

case!(image_reads_see_earlier_writes);
fn image_reads_see_earlier_writes(gpu: &Gpu) -> Outcome {
    const STEPS: usize = 6;
    let shape = Shape(PLANE.0, [24, 20, 1]);
    let images =
        [self_describing(gpu, shape)?, self_describing(gpu, shape)?].map(|[floats, _]| floats);
    let kernel = gpu.kernel(SOURCE, "shift")?;
    for step in 0..STEPS {
        for_each_texel(gpu, &kernel, &images[step % 2], &images[1 - step % 2])?;
    }
    let want =
        |[x, y, _]: [usize; 3]| [x.saturating_sub(STEPS), y, 0, 7].map(|it| (it + STEPS) as f32);
    let got = gpu.queue.read_image::<[f32; 4]>(&images[0], shape.all())?;
    check::same("the texels", &got, &shape.all().positions().map(want).collect::<Vec<_>>())
}

case!(image_formats_that_are_offered, issue: "PoCL 3.1 gives the border of CL_R no alpha");
fn image_formats_that_are_offered(gpu: &Gpu) -> Outcome {
    const SRGB: [f32; 3] = [0.0331, 0.1329, 0.3185];
    let (shape, bytes) = (Shape(PLANE.0, [1, 1, 1]), [51, 102, 153, 204]);
    let offered = gpu.image_formats(CL_MEM_READ_ONLY, shape.0)?;
    check::ensure(offered.contains(&(CL_BGRA, CL_UNORM_INT8)), "a required format is missing")?;
    let orders = [
        (CL_R, [0.2, 0.0, 0.0, 1.0], 1.0),
        (CL_RG, [0.2, 0.4, 0.0, 1.0], 1.0),
        (CL_A, [0.0, 0.0, 0.0, 0.2], 0.0),
        (CL_BGRA, [0.6, 0.4, 0.2, 0.8], 0.0),
        (CL_LUMINANCE, [0.2, 0.2, 0.2, 1.0], 1.0),
        (CL_INTENSITY, [0.2; 4], 0.0),
        (CL_sRGBA, [SRGB[0], SRGB[1], SRGB[2], 0.8], 0.0),
        (CL_sBGRA, [SRGB[2], SRGB[1], SRGB[0], 0.8], 0.0),
    ];
    let close = |got: &[f32; 4], want: &[f32; 4]| (0..4).all(|i| (got[i] - want[i]).abs() < 1e-3);
    for (order, colour, border_alpha) in orders {
        let format = (order, CL_UNORM_INT8);
        if offered.contains(&format) {
            let flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
            let image = Image::new(gpu, flags, format, shape, Source::Host(&bytes, 0, [0; 2]))?;
            let got = gpu.compute(&gpu.kernel(SOURCE, "first_column")?, 3, &[&image])?;
            let border = [0.0, 0.0, 0.0, border_alpha];
            check::matching(&format!("order {order:#x}"), &got, &[border, colour, border], close)?;
        }
    }
    Ok(())
}

case!(image_viewed_as_srgb_if_offered);
fn image_viewed_as_srgb_if_offered(gpu: &Gpu) -> Outcome {
    let (shape, srgb) = (Shape(PLANE.0, [40, 50, 1]), (CL_sRGBA, CL_UNORM_INT8));
    if !gpu.image_formats(CL_MEM_READ_ONLY, shape.0)?.contains(&srgb) {
        return Ok(());
    }
    let texels = random::<u8>(1, 4 * shape.all().texels());
    let stored = Image::copy_of(gpu, (CL_RGBA, CL_UNORM_INT8), shape, &texels)?;
    let view = Image::new(gpu, CL_MEM_READ_ONLY, srgb, shape, Source::Image(&stored))?;
    let linear = Image::empty(gpu, FLOATS, shape)?;
    for_each_texel(gpu, &gpu.kernel(SOURCE, "convert")?, &view, &linear)?;
    let decode = |(i, &byte): (usize, &u8)| match f32::from(byte) / 255.0 {
        alpha if i % 4 == 3 => alpha,
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    };
    let want: Vec<_> = texels.iter().enumerate().map(decode).collect();
    let got = gpu.queue.read_image::<f32>(&linear, shape.all())?;
    check::matching("the colours", &got, &want, |got, want| (got - want).abs() < 5e-3)
}

case!(image_depths, needs: "cl_khr_depth_images");
fn image_depths(gpu: &Gpu) -> Outcome {
    const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_depth_images : enable
        kernel void halve(read_only image2d_array_depth_t from, write_only image2d_depth_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, read_imagef(from, (int4)(at, 3, 0)) / 2);
        }";
    let shape = Shape(PLANE.0, [PLANES.1[0], PLANES.1[1], 1]);
    let depths = random::<u16>(1, PLANES.all().texels());
    let from = Image::copy_of(gpu, (CL_DEPTH, CL_UNORM_INT16), PLANES, &depths)?;
    let to = Image::empty(gpu, (CL_DEPTH, CL_FLOAT), shape)?;
    for_each_texel(gpu, &gpu.kernel(SOURCE, "halve")?, &from, &to)?;
    let got = gpu.queue.read_image::<f32>(&to, shape.all())?;
    let layer = &depths[3 * got.len()..4 * got.len()];
    check::matching("depths", &got, layer, |got, &want| {
        (got * 131_070.0 - f32::from(want)).abs() < 0.1
    })
}

case!(image_arguments_up_to_the_limit);
fn image_arguments_up_to_the_limit(gpu: &Gpu) -> Outcome {
    // The result is an argument too.
    let room: usize = gpu.info(CL_DEVICE_MAX_PARAMETER_SIZE)?.value()?;
    let count = (room / size_of::<cl_mem>() - 1).min(128) as u32;
    let parameters: String = (0..count).map(|i| format!(", image2d_t i{i}")).collect();
    let reads: String =
        (0..count).map(|i| format!("out[{i}] = read_imageui(i{i}, at).y;")).collect();
    let source = format!("kernel void k(global uint *out{parameters}) {{ int2 at = 0; {reads} }}");
    let image = |i| Image::copy_of(gpu, DWORDS, Shape(PLANE.0, [1; 3]), &[0, 3 * i, 0, 0]);
    let images = (0..count).map(image).collect::<Outcome<Vec<_>>>()?;
    let out = gpu.output::<u32>(images.len())?;
    let arguments = images.iter().map(|image| image as &dyn Argument);
    let arguments: Vec<_> = [&out as &dyn Argument].into_iter().chain(arguments).collect();
    gpu.run(&gpu.kernel(&source, "k")?, 1, &arguments)?;
    check::each("the texels", &gpu.read(&out)?, |i| 3 * i as u32)
}
