//! Making images and samplers, and moving texels without a kernel.

use std::iter::repeat;

use opencl_sys::*;

use super::prelude::*;

pub const BYTES: Format = (CL_RGBA, CL_UNSIGNED_INT8);
pub const DWORDS: Format = (CL_RGBA, CL_UNSIGNED_INT32);

/// Those with rows span several tiles, and no whole number of them.
pub const LINE: Shape = Shape(CL_MEM_OBJECT_IMAGE1D, [77, 1, 1]);
pub const LINES: Shape = Shape(CL_MEM_OBJECT_IMAGE1D_ARRAY, [77, 9, 1]);
pub const PLANE: Shape = Shape(CL_MEM_OBJECT_IMAGE2D, [157, 59, 1]);
pub const PLANES: Shape = Shape(CL_MEM_OBJECT_IMAGE2D_ARRAY, [61, 37, 5]);
pub const VOLUME: Shape = Shape(CL_MEM_OBJECT_IMAGE3D, [61, 29, 6]);

/// What an image should hold.
struct Model {
    shape: Shape,
    texels: Vec<Vec<u8>>,
}

impl Model {
    fn random(shape: Shape, texel_bytes: usize) -> Self {
        let bytes = random::<u8>(1, shape.all().texels() * texel_bytes);
        Self { shape, texels: bytes.chunks(texel_bytes).map(Vec::from).collect() }
    }

    fn at(&mut self, [x, y, z]: [usize; 3]) -> &mut Vec<u8> {
        let [width, height, _] = self.shape.1;
        &mut self.texels[x + width * (y + height * z)]
    }

    fn read(&mut self, region: Region) -> Vec<u8> {
        region.positions().flat_map(|position| self.at(position).clone()).collect()
    }

    fn write(&mut self, region: Region, bytes: &[u8]) {
        for (position, texel) in region.positions().zip(bytes.chunks(self.texels[0].len())) {
            *self.at(position) = texel.into();
        }
    }

    /// The texels in memory whose rows and slices have gaps, and its pitches.
    fn with_gaps(&mut self) -> (Vec<u8>, [usize; 2]) {
        let (Shape(kind, [width, height, depth]), bytes) = (self.shape, self.texels[0].len());
        let row = (width * bytes + 1).next_multiple_of(64);
        let (steps, slice) = match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => ([2 * row, 0], 2 * row),
            _ if depth > 1 => ([row, row * (height + 1)], row * (height + 1)),
            _ => ([row, 0], 0),
        };
        let mut memory = vec![0; steps[0] * (height + 1) * depth];
        for position @ [x, y, z] in self.shape.all().positions() {
            memory[x * bytes + y * steps[0] + z * steps[1]..][..bytes]
                .copy_from_slice(self.at(position));
        }
        (memory, [row, slice])
    }

    fn check(&self, gpu: &Gpu, image: &Image, what: &str) -> Outcome {
        let got = gpu.queue.read_image::<u8>(image, self.shape.all())?;
        check::same(&format!("{:?} after {what}", self.shape), &got, &self.texels.concat())
    }
}

/// Puts an image that matches the model through every kind of transfer.
fn transfer_every_way(gpu: &Gpu, image: &Image, mut model: Model) -> Outcome {
    let (queue, size, bytes) = (&gpu.queue, model.shape.1, model.texels[0].len());
    let part = |start: usize, length: usize| {
        Region(size.map(|all| all * start / 16), size.map(|all| (all * length / 16).max(1)))
    };
    model.check(gpu, image, "creation")?;

    let (region, fresh) = (part(3, 12), random::<u8>(2, part(3, 12).texels() * bytes));
    queue.write_image(image, region, &fresh)?;
    model.write(region, &fresh);
    check::same("a part", &queue.read_image::<u8>(image, part(1, 9))?, &model.read(part(1, 9)))?;

    let colour = [1u32, 20, 30, 254];
    queue.fill_image(image, part(5, 4), colour)?;
    let texel: Vec<_> =
        colour.iter().flat_map(|it| it.to_le_bytes()[..bytes / 4].to_vec()).collect();
    model.write(part(5, 4), &texel.repeat(part(5, 4).texels()));
    model.check(gpu, image, "a fill")?;

    let (low, high) = (part(1, 7), part(9, 7));
    queue.copy_image(image, low, image, high.0)?;
    let moved = model.read(low);
    model.write(high, &moved);
    model.check(gpu, image, "a copy")?;

    let buffer = gpu.output::<u8>(48 + low.texels() * bytes)?;
    queue.copy_through_buffer(image, part(4, 7), (&buffer, 48), low.0)?;
    let moved = model.read(part(4, 7));
    check::same("the buffer", &gpu.read(&buffer)?[48..], &moved)?;
    model.write(low, &moved);

    let mut unexpected = 0;
    queue.map_image(image, part(2, 13), |position, texel| {
        unexpected += usize::from(texel != model.at(position).as_slice());
        texel.reverse();
        model.at(position).reverse();
    })?;
    check::equal("the number of wrong texels in a map", unexpected, 0)?;
    model.check(gpu, image, "a map")
}

fn transfer_each(gpu: &Gpu, shapes: &[Shape], sources: &[(cl_mem_flags, usize)]) -> Outcome {
    for (&shape, &(flags, offset)) in shapes.iter().flat_map(|it| repeat(it).zip(sources)) {
        for (format, bytes) in [(BYTES, 4), (DWORDS, 16)] {
            let mut model = Model::random(shape, bytes);
            let (memory, pitches) = model.with_gaps();
            let source = Source::Host(&memory, offset, pitches);
            transfer_every_way(gpu, &Image::new(gpu, flags, format, shape, source)?, model)?;
        }
    }
    Ok(())
}

/// Flags, and how far into a cache line the host's memory starts.
const SOURCES: [(cl_mem_flags, usize); 4] = [
    (CL_MEM_COPY_HOST_PTR, 0),
    (CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 0),
    (CL_MEM_USE_HOST_PTR, 0),
    (CL_MEM_USE_HOST_PTR, 16),
];

case!(image_transfers);
fn image_transfers(gpu: &Gpu) -> Outcome {
    transfer_each(gpu, &[LINE, PLANE, PLANES, VOLUME], &SOURCES)
}

case!(image_transfers_of_1d_arrays, issue: "PoCL 3.1 and Intel's driver mistake the slice pitch");
fn image_transfers_of_1d_arrays(gpu: &Gpu) -> Outcome {
    transfer_each(gpu, &[LINES], &SOURCES)
}

case!(image_transfers_in_a_buffer, issue: "PoCL 3.1 crashes");
fn image_transfers_in_a_buffer(gpu: &Gpu) -> Outcome {
    let shape = Shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [20_000, 1, 1]);
    let model = Model::random(shape, 4);
    let buffer = gpu.input(&model.texels.concat())?;
    let image = Image::new(gpu, 0, BYTES, shape, Source::Buffer(&buffer, 0))?;
    transfer_every_way(gpu, &image, model)?;
    check::same("the buffer", &gpu.read(&buffer)?, &gpu.queue.read_image(&image, shape.all())?)
}

case!(image_copies_between_types);
fn image_copies_between_types(gpu: &Gpu) -> Outcome {
    for (from, to, origin, extent, at) in [
        (PLANE, VOLUME, [70, 21, 0], [50, 20, 1], [3, 4, 2]),
        (VOLUME, PLANES, [1, 2, 3], [55, 20, 3], [6, 17, 1]),
        (PLANES, LINE, [5, 30, 4], [50, 1, 1], [20, 0, 0]),
        (LINE, LINES, [9, 0, 0], [60, 1, 1], [2, 7, 0]),
        (LINES, PLANE, [3, 1, 0], [60, 7, 1], [5, 29, 0]),
    ] {
        let [mut source, mut target] = [from, to].map(|shape| Model::random(shape, 4));
        let image_of =
            |model: &Model| Image::copy_of(gpu, BYTES, model.shape, &model.texels.concat());
        let image = image_of(&target)?;
        gpu.queue.copy_image(&image_of(&source)?, Region(origin, extent), &image, at)?;
        target.write(Region(at, extent), &source.read(Region(origin, extent)));
        target.check(gpu, &image, "a copy from another type")?;
    }
    Ok(())
}

case!(image_fill_converts, issue: "PoCL 3.1 and Intel's driver truncate, and Intel's does not clamp");
fn image_fill_converts(gpu: &Gpu) -> Outcome {
    let halves = |values: [u16; 4]| values.into_iter().flat_map(u16::to_le_bytes).collect();
    for (format, want) in [
        ((CL_BGRA, CL_UNORM_INT8), vec![0, 255, 64, 191]),
        ((CL_RGBA, CL_UNORM_INT16), halves([16384, 65535, 0, 49151])),
        ((CL_RGBA, CL_HALF_FLOAT), halves([0x3400, 0x4000, 0xbc00, 0x3a00])),
    ] {
        let image = Image::empty(gpu, format, PLANE)?;
        gpu.queue.fill_image(&image, PLANE.all(), [0.25f32, 2.0, -1.0, 0.75])?;
        let got = gpu.queue.read_image::<u8>(&image, PLANE.all())?;
        check::each(&format!("{format:x?}"), &got, |i| want[i % want.len()])?;
    }
    Ok(())
}

case!(image_and_sampler_info);
fn image_and_sampler_info(gpu: &Gpu) -> Outcome {
    let names = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE];
    for (shape, sizes) in
        [(LINES, [77, 0, 0, 9]), (PLANES, [61, 37, 0, 5]), (VOLUME, [61, 29, 6, 0])]
    {
        let image = Image::empty(gpu, DWORDS, shape)?;
        check::equal("the format", image.info(CL_IMAGE_FORMAT)?.value()?, [DWORDS.0, DWORDS.1])?;
        for (name, size) in names.into_iter().zip(sizes) {
            check::equal(
                &format!("{name:#x} of {shape:?}"),
                image.info(name)?.value::<usize>()?,
                size,
            )?;
        }
    }
    let sampler = Sampler::new(gpu, true, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR)?;
    [
        (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
        (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_MIRRORED_REPEAT),
        (CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR),
    ]
    .into_iter()
    .try_for_each(|(name, want)| {
        check::equal("a sampler's mode", sampler.info(name)?.value()?, want)
    })
}

case!(image_commands_refused);
fn image_commands_refused(gpu: &Gpu) -> Outcome {
    let (queue, image) = (&gpu.queue, Image::empty(gpu, BYTES, PLANE)?);
    let beyond = queue.read_image::<u8>(&image, Region([1, 0, 0], PLANE.1));
    check::refused("a read beyond the edge", beyond, CL_INVALID_VALUE)?;
    let other = Image::empty(gpu, DWORDS, PLANE)?;
    let unlike = queue.copy_image(&image, PLANE.all(), &other, [0; 3]);
    check::refused("a copy between formats", unlike, CL_IMAGE_FORMAT_MISMATCH)?;
    let hidden = Image::new(gpu, CL_MEM_HOST_NO_ACCESS, BYTES, PLANE, Source::Nothing)?;
    let read = queue.read_image::<u8>(&hidden, PLANE.all());
    check::refused("a read of what the host may not see", read, CL_INVALID_OPERATION)
}
