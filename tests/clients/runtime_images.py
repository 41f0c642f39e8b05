"""Cruller's own limits and refusals for images. The argument names a scenario."""

import sys
from collections.abc import Callable
from typing import cast

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl import array

Flags = cl.mem_flags
Order = cl.channel_order
Kind = cl.channel_type
Status = cl.status_code

CONTEXT = cl.create_some_context(interactive=False)
QUEUE = cl.CommandQueue(CONTEXT)
BYTES = cl.ImageFormat(Order.R, Kind.UNSIGNED_INT8)
FLOATS = cl.ImageFormat(Order.RGBA, Kind.FLOAT)


def kernel(source: str) -> cl.Kernel:
    return cl.Kernel(cl.Program(CONTEXT, source).build(), "k")


def image(
    shape: tuple[int, ...], flags: int = Flags.READ_WRITE, texel: cl.ImageFormat = BYTES
) -> cl.Image:
    return cl.Image(CONTEXT, flags, texel, shape)


def holding(value: float) -> cl.Image:
    flags = Flags.READ_WRITE | Flags.COPY_HOST_PTR
    return cl.Image(CONTEXT, flags, FLOATS, (1, 1), hostbuf=np.full(4, value, np.float32))


def two_chips() -> None:
    """Each device reads images that the other wrote."""
    devices = CONTEXT.devices[0].platform.get_devices()
    both = cl.Context(devices)
    source = """
        kernel void fill(write_only image3d_t volume, write_only image2d_t plane) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imagef(volume, at, convert_float4(at));
            write_imagef(plane, (int2)(at.x, 40 * at.z + at.y), convert_float4(at));
        }
        kernel void sum(global float4 *out, image3d_t volume, image2d_t plane) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            int row = 40 * at.z + at.y;
            out[64 * row + at.x] = read_imagef(volume, at) + read_imagef(plane, (int2)(at.x, row));
        }"""
    program, size = cl.Program(both, source).build(), (64, 40, 3)
    z, y, x = np.indices(size[::-1], np.float32)
    for writer, reader in (devices, devices[::-1]):
        images = [cl.Image(both, Flags.READ_WRITE, FLOATS, shape) for shape in (size, (64, 120))]
        queues = [cl.CommandQueue(both, device) for device in (writer, reader)]
        sums = array.empty(queues[1], (*size[::-1], 4), np.float32)
        program.fill(queues[0], size, None, *images).wait()
        program.sum(queues[1], size, None, sums.data, *images)
        assert (sums.get() == 2 * np.stack([x, y, z, 0 * x], axis=-1)).all()


def refused(status: int, call: Callable[[], object]) -> None:
    try:
        call()
    except cl.Error as error:
        assert error.code == status, error
    else:
        raise AssertionError(f"no error {status}")


def offers_the_optional_features() -> None:
    """The unit tests try these only where they are offered."""
    extensions = set(CONTEXT.devices[0].extensions.split())
    assert {"cl_khr_depth_images", "cl_khr_image2d_from_buffer"} <= extensions
    for flags, count in [(Flags.READ_ONLY, 53), (Flags.READ_WRITE, 48)]:
        formats = cl.get_supported_image_formats(CONTEXT, flags, cl.mem_object_type.IMAGE2D)
        assert len(formats) == count, formats


def largest_sides() -> None:
    for name, shape in [
        ("image2d_t", (16384, 16384)),
        ("image3d_t", (16384, 2, 2048)),
        ("image3d_t", (1, 16384, 512)),
    ]:
        corner = tuple(side - 1 for side in shape)
        at = f"(int2){corner}" if len(shape) == 2 else f"(int4){(*corner, 0)}"
        large, seen = image(shape), array.zeros(QUEUE, 1, np.uint32)
        write = f"kernel void k(write_only {name} i) {{ write_imageui(i, {at}, 99); }}"
        kernel(write)(QUEUE, (1,), None, large)
        read = f"kernel void k({name} i, global uint *p) {{ *p = read_imageui(i, {at}).x; }}"
        kernel(read)(QUEUE, (1,), None, large, seen.data)
        texel = np.zeros(1, np.uint8)
        cl.enqueue_copy(QUEUE, texel, large, origin=corner, region=(1,) * len(shape))
        assert (seen.get()[0], texel[0]) == (99, 99), shape


def copier(count: int) -> cl.Kernel:
    """Reads 128 images and writes `count`, each at a place that depends on all its facts."""
    parameters = [f"image2d_t r{i}" for i in range(128)]
    parameters += [f"write_only image2d_t w{i}" for i in range(count)]
    reads = "".join(
        f"sum += read_imagef(r{i}, get_image_dim(r{i}) - get_image_channel_order(r{i}) / CLK_RGBA);"
        for i in range(128)
    )
    writes = "".join(f"write_imagef(w{i}, (int2)0, sum + {i});" for i in range(count))
    return kernel(f"kernel void k({', '.join(parameters)}) {{ float4 sum = 0; {reads}{writes} }}")


def binding_table_is_filled_but_not_overfilled() -> None:
    sources, targets = [holding(i) for i in range(128)], [holding(0) for _ in range(113)]
    refused(Status.OUT_OF_RESOURCES, lambda: copier(113)(QUEUE, (1,), None, *sources, *targets))
    copier(112)(QUEUE, (1,), None, *sources, *targets[:112])
    colour = np.zeros(4, np.float32)
    for i, target in enumerate(targets[:112]):
        cl.enqueue_copy(QUEUE, colour, target, origin=(0, 0), region=(1, 1))
        assert list(colour) == [sum(range(128)) + i] * 4, (i, colour)


def sampler_table_is_filled_but_not_overfilled() -> None:
    modes = [cl.addressing_mode.CLAMP, cl.addressing_mode.CLAMP_TO_EDGE]
    samplers = [
        cl.Sampler(CONTEXT, False, modes[i % 3 > 0], cl.filter_mode.NEAREST) for i in range(17)
    ]
    source, seen = holding(5), array.zeros(QUEUE, 17, np.float32)

    def sample(count: int) -> None:
        parameters = "".join(f", sampler_t s{i}" for i in range(count))
        reads = "".join(f"p[{i}] = read_imagef(image, s{i}, (float2)9).x;" for i in range(count))
        sampling = kernel(
            f"kernel void k(global float *p, image2d_t image{parameters}) {{{reads}}}"
        )
        sampling(QUEUE, (1,), None, seen.data, source, *samplers[:count])

    refused(Status.OUT_OF_RESOURCES, lambda: sample(17))
    sample(16)
    assert list(seen.get()[:16]) == [5 * (i % 3 > 0) for i in range(16)]


def reads_and_writes_under_register_pressure() -> None:
    """Enough colours are live at once for SIMD8, and for spills."""
    reads = "".join(f"float4 c{i} = read_imagef(from, s, (float2)(x, {i}));" for i in range(40))
    writes = "".join(f"write_imagef(to, (int2)(x, {i}), c{39 - i});" for i in range(40))
    flip = kernel(
        "kernel void k(image2d_t from, write_only image2d_t to, sampler_t s) {"
        f"int x = get_global_id(0); {reads} if (x % 5) {{ {writes} }} }}"
    )
    texels = np.arange(40 * 27 * 4, dtype=np.float32).reshape(40, 27, 4)
    flags = Flags.READ_WRITE | Flags.COPY_HOST_PTR
    source, target = (cl.Image(CONTEXT, flags, FLOATS, (27, 40), hostbuf=texels) for _ in range(2))
    sampler = cl.Sampler(CONTEXT, False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
    flip(QUEUE, (27,), None, source, target, sampler)
    got = np.empty_like(texels)
    cl.enqueue_copy(QUEUE, got, target, origin=(0, 0), region=(27, 40))
    np.testing.assert_array_equal(got, np.where(np.arange(27)[:, None] % 5, texels[::-1], texels))


def wrong_objects_are_refused() -> None:
    k = kernel("kernel void k(image2d_t a, write_only image2d_t b, global int *c, sampler_t d) {}")
    plane, buffer = image((8, 8)), cl.Buffer(CONTEXT, Flags.READ_WRITE, 64)
    for index, value, status in [
        (0, image((8, 8), Flags.WRITE_ONLY), Status.INVALID_ARG_VALUE),
        (1, image((8, 8), Flags.READ_ONLY), Status.INVALID_ARG_VALUE),
        (0, image((8, 8, 8)), Status.INVALID_ARG_VALUE),
        (0, buffer, Status.INVALID_MEM_OBJECT),
        (2, plane, Status.INVALID_MEM_OBJECT),
        (3, plane, Status.INVALID_SAMPLER),
    ]:
        refused(status, lambda index=index, value=value: k.set_arg(index, value))  # type: ignore[misc]
    host = np.zeros(4, np.uint8)
    refused(Status.INVALID_MEM_OBJECT, lambda: cl._cl._enqueue_read_buffer(QUEUE, plane, host))
    refused(
        Status.MEM_COPY_OVERLAP,
        lambda: cl.enqueue_copy(
            QUEUE, plane, plane, src_origin=(0, 0), dest_origin=(3, 3), region=(4, 4)
        ),
    )
    srgb = cl.ImageFormat(Order.sRGBA, Kind.UNORM_INT8)
    refused(Status.IMAGE_FORMAT_NOT_SUPPORTED, lambda: image((8, 8), Flags.WRITE_ONLY, srgb))
    refused(Status.MEM_OBJECT_ALLOCATION_FAILURE, lambda: image((16384, 16384), texel=FLOATS))
    refused(Status.INVALID_IMAGE_SIZE, lambda: image((16385, 1)))
    senseless = cl.ImageFormat(Order.BGRA, Kind.FLOAT)
    refused(Status.INVALID_IMAGE_FORMAT_DESCRIPTOR, lambda: image((8, 8), texel=senseless))


def maps_for_writing_may_touch_but_not_overlap() -> None:
    plane = image((256, 64))

    def mapped(origin: tuple[int, int]) -> object:
        flags = cl.map_flags.WRITE
        return cl.enqueue_map_image(QUEUE, plane, flags, origin, (9, 9), (9, 9), np.uint8)

    held = [mapped((0, 0)), mapped((9, 4))]
    refused(Status.INVALID_OPERATION, lambda: mapped((8, 8)))
    assert plane.map_count == len(held)


def maps_of_shadowed_memory_lose_no_stores() -> None:
    def mapped(memory: cl.Buffer, flags: int, start: int, size: int) -> NDArray[np.uint8]:
        view: NDArray[np.uint8]
        view, _ = cl.enqueue_map_buffer(QUEUE, memory, flags, start, (size,), np.uint8)
        return view

    def unmap(view: NDArray[np.uint8]) -> None:
        cast("cl.MemoryMap", view.base).release(QUEUE)

    def contents() -> list[int]:
        copy = np.empty(301, np.uint8)
        cl.enqueue_copy(QUEUE, copy, buffer)
        return list(copy)

    # No multiple of 64 bytes, so it is shadowed.
    buffer = cl.Buffer(CONTEXT, Flags.USE_HOST_PTR, hostbuf=np.zeros(301, np.uint8))
    cl.enqueue_copy(QUEUE, buffer, np.ones(301, np.uint8))
    writing = mapped(buffer, cl.map_flags.WRITE, 140, 20)
    writing[:] = 7
    part = buffer.get_sub_region(128, 64)
    reading = mapped(part, cl.map_flags.READ, 2, 40)
    assert list(reading) == [1] * 10 + [7] * 20 + [1] * 10, reading
    unmap(reading)
    unmap(writing)
    assert contents() == [1] * 140 + [7] * 20 + [1] * 141

    # Both maps have one address, so either unmap may be the one that ends the stores.
    reading = mapped(buffer, cl.map_flags.READ, 0, 301)
    writing = mapped(buffer, cl.map_flags.WRITE, 0, 301)
    for value, view in [(8, reading), (9, writing)]:
        writing[:] = value
        unmap(view)
        assert contents() == [value] * 301


if __name__ == "__main__":
    globals()[sys.argv[1]]()
