use std::ffi::c_void;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Argument, Buffer, Gpu, Info, Queue};
use crate::Outcome;

/// A channel order and a channel type.
pub type Format = (cl_channel_order, cl_channel_type);

/// An image type and a size, in the order of its coordinates and padded with ones.
#[derive(Clone, Copy, Debug)]
pub struct Shape(pub cl_mem_object_type, pub [usize; 3]);

/// Texels of an image, as an origin and an extent.
#[derive(Clone, Copy, Debug)]
pub struct Region(pub [usize; 3], pub [usize; 3]);

/// What an image is made from. Pitches are of rows and of slices.
pub enum Source<'a> {
    Nothing,
    /// With CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR. The image gets a copy of the bytes, which
    /// starts this far into a cache line.
    Host(&'a [u8], usize, [usize; 2]),
    Buffer(&'a Buffer<u8>, usize),
    Image(&'a Image),
    Plane(&'a Image, usize),
}

pub struct Image {
    handle: cl_mem,
    pub shape: Shape,
    texel_bytes: usize,
}

release_with!(clReleaseMemObject, Image);

pub struct Sampler {
    handle: cl_sampler,
}

release_with!(clReleaseSampler, Sampler);

impl Shape {
    pub fn all(self) -> Region {
        Region([0; 3], self.1)
    }
}

impl Region {
    pub fn texels(self) -> usize {
        self.1.iter().product()
    }

    /// The coordinates of each texel, in the order of memory.
    pub fn positions(self) -> impl Iterator<Item = [usize; 3]> {
        let Self([x, y, z], [width, height, _]) = self;
        (0..self.texels())
            .map(move |i| [x + i % width, y + i / width % height, z + i / width / height])
    }
}

impl Image {
    pub fn new(
        gpu: &Gpu,
        flags: cl_mem_flags,
        (image_channel_order, image_channel_data_type): Format,
        shape: Shape,
        source: Source,
    ) -> Outcome<Self> {
        let mut memory = Box::new(Vec::new());
        let (host, [image_row_pitch, image_slice_pitch], buffer) = match source {
            Source::Nothing => (null_mut(), [0; 2], null_mut()),
            Source::Host(bytes, offset, pitches) => {
                (place(&mut memory, bytes, offset), pitches, null_mut())
            }
            Source::Buffer(buffer, row) => (null_mut(), [row, 0], buffer.handle),
            Source::Image(image) => (null_mut(), [shape.1[0] * image.texel_bytes, 0], image.handle),
            Source::Plane(image, _) => (null_mut(), [0; 2], image.handle),
        };
        let plane = if let Source::Plane(_, plane) = source { plane } else { 0 };
        let Shape(image_type, [image_width, second, third]) = shape;
        let [image_height, image_depth, image_array_size] = match image_type {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [0, 0, second],
            CL_MEM_OBJECT_IMAGE2D => [second, plane, 0],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [second, 0, third],
            CL_MEM_OBJECT_IMAGE3D => [second, third, 0],
            _ => [0; 3],
        };
        let description = cl_image_desc {
            image_type,
            image_width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch,
            image_slice_pitch,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        };
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        // SAFETY: the host memory outlives the image, and a case is trusted to give enough.
        let handle = unsafe {
            create!(clCreateImage(gpu.context.handle, flags, &format, &description, host))
        }?;
        let mut image = Self { handle, shape, texel_bytes: 0 };
        let memory = Box::into_raw(memory).cast();
        // SAFETY: the callback takes the box.
        unsafe { call!(clSetMemObjectDestructorCallback(handle, Some(free_memory), memory)) }?;
        image.texel_bytes = image.info(CL_IMAGE_ELEMENT_SIZE)?.value()?;
        Ok(image)
    }

    pub fn empty(gpu: &Gpu, format: Format, shape: Shape) -> Outcome<Self> {
        Self::new(gpu, CL_MEM_READ_WRITE, format, shape, Source::Nothing)
    }

    pub fn copy_of<T: Pod>(gpu: &Gpu, format: Format, shape: Shape, texels: &[T]) -> Outcome<Self> {
        let image = Self::empty(gpu, format, shape)?;
        gpu.queue.write_image(&image, shape.all(), texels).map(|()| image)
    }

    pub fn info(&self, name: cl_image_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetImageInfo(self.handle, name)) }
    }

    fn bytes(&self, region: Region) -> usize {
        region.texels() * self.texel_bytes
    }
}

unsafe extern "C" fn free_memory(_: cl_mem, memory: *mut c_void) {
    // SAFETY: `Image::new` gave the box to this callback, which runs once.
    drop(unsafe { Box::from_raw(memory.cast::<Vec<u8>>()) });
}

fn place(memory: &mut Vec<u8>, bytes: &[u8], offset: usize) -> *mut c_void {
    memory.resize(64 + offset + bytes.len(), 0);
    let start = memory.as_ptr().align_offset(64) + offset;
    memory[start..][..bytes.len()].copy_from_slice(bytes);
    memory[start..].as_mut_ptr().cast()
}

impl Sampler {
    pub fn new(
        gpu: &Gpu,
        normalised: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Outcome<Self> {
        let names =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let pairs = names.into_iter().zip([normalised.into(), addressing, filter]);
        let list: Vec<_> = pairs.flat_map(<[_; 2]>::from).chain([0]).map(u64::from).collect();
        // SAFETY: the context is live, and the list ends in 0.
        let handle =
            unsafe { create!(clCreateSamplerWithProperties(gpu.context.handle, list.as_ptr())) };
        Ok(Self { handle: handle? })
    }

    pub fn info(&self, name: cl_sampler_info) -> Outcome<Info> {
        // SAFETY: the handle is live.
        unsafe { info!(clGetSamplerInfo(self.handle, name)) }
    }
}

impl Argument for Image {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<cl_mem>(), (&raw const self.handle).cast())
    }
}

impl Argument for Sampler {
    fn size_and_value(&self) -> (usize, *const u8) {
        (size_of::<cl_sampler>(), (&raw const self.handle).cast())
    }
}

impl Gpu {
    pub fn image_formats(
        &self,
        flags: cl_mem_flags,
        image_type: cl_mem_object_type,
    ) -> Outcome<Vec<Format>> {
        let (context, mut list, mut count) = (self.context.handle, [[0u32; 2]; 256], 0);
        // SAFETY: there is room for as many formats as are asked for.
        unsafe {
            let start = list.as_mut_ptr().cast();
            call!(clGetSupportedImageFormats(context, flags, image_type, 256, start, &mut count))
        }?;
        Ok(list.into_iter().take(count as usize).map(Format::from).collect())
    }
}

impl Queue {
    pub fn read_image<T: Pod>(&self, image: &Image, region: Region) -> Outcome<Vec<T>> {
        let mut texels = vec![T::zeroed(); image.bytes(region).div_ceil(size_of::<T>())];
        let (at, extent, host) = (region.0.as_ptr(), region.1.as_ptr(), texels.as_mut_ptr().cast());
        // SAFETY: there is room for the region, and the call blocks.
        unsafe {
            enqueue!(clEnqueueReadImage(self.handle, image.handle, 1, at, extent, 0, 0, host))
        }?;
        Ok(texels)
    }

    pub fn write_image<T: Pod>(&self, image: &Image, region: Region, texels: &[T]) -> Outcome {
        assert_eq!(size_of_val(texels), image.bytes(region));
        let (at, extent, host) = (region.0.as_ptr(), region.1.as_ptr(), texels.as_ptr().cast());
        // SAFETY: the texels fill the region, and the call blocks.
        unsafe {
            enqueue!(clEnqueueWriteImage(self.handle, image.handle, 1, at, extent, 0, 0, host))
        }
    }

    pub fn fill_image<T: Pod>(&self, image: &Image, region: Region, colour: [T; 4]) -> Outcome {
        assert_eq!(size_of::<T>(), 4);
        let (colour, at, extent) = (colour.as_ptr().cast(), region.0.as_ptr(), region.1.as_ptr());
        // SAFETY: the colour has four dwords, and is copied.
        unsafe { enqueue!(clEnqueueFillImage(self.handle, image.handle, colour, at, extent)) }
    }

    pub fn copy_image(&self, from: &Image, region: Region, to: &Image, at: [usize; 3]) -> Outcome {
        let [origin, extent, at] = [&region.0, &region.1, &at].map(|triple| triple.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(clEnqueueCopyImage(self.handle, from.handle, to.handle, origin, at, extent))
        }
    }

    /// Copies a region of an image to `offset` in a buffer, and from there to `at` in the image.
    pub fn copy_through_buffer(
        &self,
        image: &Image,
        region: Region,
        (buffer, offset): (&Buffer<u8>, usize),
        at: [usize; 3],
    ) -> Outcome {
        let [origin, extent, at] = [&region.0, &region.1, &at].map(|triple| triple.as_ptr());
        let (queue, image, buffer) = (self.handle, image.handle, buffer.handle);
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, extent, offset))?;
            enqueue!(clEnqueueCopyBufferToImage(queue, buffer, image, offset, at, extent))
        }
    }

    /// Maps a region for reading and writing, and shows `visit` each texel with its coordinates.
    pub fn map_image(
        &self,
        image: &Image,
        region: Region,
        mut visit: impl FnMut([usize; 3], &mut [u8]),
    ) -> Outcome {
        let (queue, flags, mut row, mut slice) = (self.handle, CL_MAP_READ | CL_MAP_WRITE, 0, 0);
        let (at, extent) = (region.0.as_ptr(), region.1.as_ptr());
        // SAFETY: the call blocks, and the region is ours until it is unmapped.
        unsafe {
            let start = create!(clEnqueueMapImage(
                queue,
                image.handle,
                1,
                flags,
                at,
                extent,
                &mut row,
                &mut slice,
                0,
                null(),
                null_mut()
            ))?;
            let second = if image.shape.0 == CL_MEM_OBJECT_IMAGE1D_ARRAY { slice } else { row };
            for (position, [x, y, z]) in
                region.positions().zip(Region([0; 3], region.1).positions())
            {
                let texel = start.byte_add(x * image.texel_bytes + y * second + z * slice);
                visit(position, std::slice::from_raw_parts_mut(texel.cast(), image.texel_bytes));
            }
            enqueue!(clEnqueueUnmapMemObject(queue, image.handle, start))
        }
    }
}
