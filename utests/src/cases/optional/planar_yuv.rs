//! NV12 images and their planes.

use opencl_sys::*;

use super::prelude::*;
use crate::cases::refusals::CHECKS_LESS;

const NV12: (u32, u32) = (CL_NV12_INTEL, CL_UNORM_INT8);
const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as cl_mem_flags;
const FREE: cl_mem_flags =
    CL_MEM_HOST_NO_ACCESS | CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as cl_mem_flags;
const WIDTH: usize = 44;
const HEIGHT: usize = 36;
const PITCH: usize = 64;
const SHAPE: Shape = Shape(CL_MEM_OBJECT_IMAGE2D, [WIDTH, HEIGHT, 1]);

fn frame() -> Vec<u8> {
    (0..PITCH * HEIGHT * 3 / 2).map(|at| (at * 7 + at / PITCH * 3) as u8).collect()
}

fn rows(frame: &[u8], rows: std::ops::Range<usize>) -> Vec<u8> {
    rows.flat_map(|row| &frame[row * PITCH..][..WIDTH]).copied().collect()
}

fn plane(
    gpu: &Gpu,
    whole: &Image,
    flags: cl_mem_flags,
    order: u32,
    index: usize,
) -> Outcome<Image> {
    let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [WIDTH >> index, HEIGHT >> index, 1]);
    Image::new(gpu, flags, (order, CL_UNORM_INT8), shape, Source::Plane(whole, index))
}

case!(planes_of_an_nv12_image, needs: "cl_intel_planar_yuv");
fn planes_of_an_nv12_image(gpu: &Gpu) -> Outcome {
    let listed = gpu.image_formats(NO_ACCESS, CL_MEM_OBJECT_IMAGE2D)?;
    check::ensure(listed.contains(&NV12), "NV12 is not listed")?;
    let invert = gpu.kernel(
        "kernel void k(read_only image2d_t from, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, 1 - read_imagef(from, at));
        }",
        "k",
    )?;
    let frame = frame();
    for (how, offset) in
        [(CL_MEM_COPY_HOST_PTR, 0), (CL_MEM_USE_HOST_PTR, 0), (CL_MEM_USE_HOST_PTR, 4)]
    {
        let source = Source::Host(&frame, offset, [PITCH, 0]);
        let given = Image::new(gpu, NO_ACCESS | FREE | how, NV12, SHAPE, source)?;
        let made = Image::new(gpu, NO_ACCESS | FREE, NV12, SHAPE, Source::Nothing)?;
        let mut targets = Vec::new();
        for (index, order) in [CL_R, CL_RG].into_iter().enumerate() {
            let from = plane(gpu, &given, CL_MEM_READ_ONLY, order, index)?;
            let to = targets.push_mut(plane(gpu, &made, CL_MEM_READ_WRITE, order, index)?);
            check::equal("a plane's width", to.info(CL_IMAGE_WIDTH)?.value()?, WIDTH >> index)?;
            gpu.run(&invert, Range::new([WIDTH >> index, HEIGHT >> index]), &[&from, to])?;
        }
        for (to, range) in targets.iter().zip([0..HEIGHT, HEIGHT..HEIGHT * 3 / 2]) {
            let wanted: Vec<u8> = rows(&frame, range).iter().map(|byte| !byte).collect();
            check::same("a plane", &gpu.queue.read_image(to, to.shape.all())?, &wanted)?;
        }
    }
    Ok(())
}

case!(an_nv12_image_is_read_whole, needs: "cl_intel_planar_yuv readable_nv12");
fn an_nv12_image_is_read_whole(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(
        "kernel void k(read_only image2d_t image, global uchar8 *out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            float8 both = (float8)(read_imagef(image, at), read_imagef(image, sampler, at));
            out[at.y * get_global_size(0) + at.x] = convert_uchar8_rte(255 * both);
        }",
        "k",
    )?;
    let (frame, flags) = (frame(), CL_MEM_READ_ONLY | FREE | CL_MEM_COPY_HOST_PTR);
    let image = Image::new(gpu, flags, NV12, SHAPE, Source::Host(&frame, 0, [PITCH, 0]))?;
    let out = gpu.output::<[[u8; 4]; 2]>(WIDTH * HEIGHT)?;
    gpu.run(&kernel, Range::new([WIDTH, HEIGHT]), &[&image, &out])?;
    let texel = |[x, y, _]: [usize; 3]| {
        let chroma = (HEIGHT + y / 2) * PITCH + (x & !1);
        [[frame[chroma + 1], frame[y * PITCH + x], frame[chroma], 255]; 2]
    };
    check::same("the texels", &gpu.read(&out)?, &Vec::from_iter(SHAPE.all().positions().map(texel)))
}

case!(refusals_of_nv12_images, needs: "cl_intel_planar_yuv", issue: CHECKS_LESS);
fn refusals_of_nv12_images(gpu: &Gpu) -> Outcome {
    let new = |flags, size| {
        Image::new(gpu, flags, NV12, Shape(CL_MEM_OBJECT_IMAGE2D, size), Source::Nothing)
    };
    let too_high = gpu.number(CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL)? + 4;
    for (what, flags, size, status) in [
        ("host access", NO_ACCESS, SHAPE.1, CL_INVALID_VALUE),
        ("two kinds of access", NO_ACCESS | CL_MEM_READ_ONLY | FREE, SHAPE.1, CL_INVALID_VALUE),
        ("writing", CL_MEM_WRITE_ONLY | FREE, SHAPE.1, CL_IMAGE_FORMAT_NOT_SUPPORTED),
        ("a width of 6", NO_ACCESS | FREE, [6, 4, 1], CL_INVALID_IMAGE_DESCRIPTOR),
        ("too many rows", NO_ACCESS | FREE, [4, too_high, 1], CL_INVALID_IMAGE_SIZE),
    ] {
        check::refused(what, new(flags, size), status)?;
    }
    let (free, closed) =
        (new(NO_ACCESS | FREE, SHAPE.1)?, new(NO_ACCESS | CL_MEM_HOST_NO_ACCESS, SHAPE.1)?);
    for (what, whole, order, index, status) in [
        ("wider access", &closed, CL_R, 0, CL_INVALID_VALUE),
        ("a third plane", &free, CL_R, 2, CL_INVALID_IMAGE_DESCRIPTOR),
        ("chroma in one channel", &free, CL_R, 1, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    ] {
        check::refused(what, plane(gpu, whole, CL_MEM_READ_ONLY, order, index), status)?;
    }
    let fill = gpu.queue.fill_image(&free, SHAPE.all(), [0f32; 4]);
    check::refused("a fill", fill, CL_INVALID_OPERATION)?;
    let kernel = gpu.kernel("kernel void k(read_only image2d_t image) {}", "k")?;
    check::refused("an argument", gpu.run(&kernel, Range::new([1]), &[&free]), CL_INVALID_ARG_VALUE)
}
