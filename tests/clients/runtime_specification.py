"""Corners of the specification that the conformance tests leave out. Takes a scenario's name."""

import ctypes
import subprocess
import sys
import threading

import numpy as np
import pyopencl as cl
from programs import Code, compiled, context, linked, loader, pointer, queue, run
from runtime_queues import error_of

Program = cl._cl._Program
size = ctypes.c_size_t
device = context.devices[0]

# The bytes of each answer whose type is fixed, by its call and the number of its name.
ANSWER_BYTES = {
    "Platform": {4: [0x906], 8: [0x905]},
    "Device": {
        4: [
            *range(0x1001, 0x1004),
            *range(0x1006, 0x1010),
            *(0x1016, 0x1018, 0x1019, 0x101A, 0x101C, 0x101D, 0x1021, 0x1022, 0x1024),
            *(0x1026, 0x1027, 0x1028, *range(0x1034, 0x103D), 0x103E, 0x1043, 0x1047, 0x1048),
            *(0x104A, 0x104B, 0x104C, *range(0x104F, 0x1053), *range(0x1055, 0x105B)),
            *(0x105C, 0x105D, 0x105E, 0x105F, 0x1065, 0x1068, 0x1069, 0x106C, 0x106E, 0x1071),
            *range(0x4250, 0x4256),
        ],
        8: [
            *(0x1000, 0x1004, *range(0x1010, 0x1016), 0x1017, 0x101B, 0x101E, 0x101F, 0x1020),
            *(0x1023, 0x1025, 0x1029, 0x102A, 0x1031, 0x1032, 0x1033, 0x1040, 0x1041, 0x1042),
            *(0x1044, 0x1045, 0x1049, 0x104D, 0x104E, 0x1053, 0x1054, 0x1063, 0x1064, 0x1067),
            *(0x106D, 0x1070, 0x4256),
        ],
        16: [0x106A, 0x106B, 0x410F],
        24: [0x1005],
    },
}


def handle(
    thing: cl.Platform | cl.Device | cl.Context | cl.CommandQueue | cl.Kernel,
) -> ctypes.c_void_p:
    return pointer(thing.int_ptr)


def kernel_of(source: str) -> cl.Kernel:
    return cl.Kernel(cl.Program(context, source).build(), "k")


def answers_have_their_types() -> None:
    for call, thing in [("Platform", device.platform), ("Device", device)]:
        for want, names in ANSWER_BYTES[call].items():
            for name in names:
                got, query = size(), getattr(loader, f"clGet{call}Info")
                status = query(handle(thing), name, size(0), None, ctypes.byref(got))
                assert (status, got.value) == (0, want), hex(name)


def platform_lists_what_all_devices_have() -> None:
    """Of the test's two devices, only one has halves."""
    first, second = (set(it.extensions.split()) for it in device.platform.get_devices())
    assert first != second
    assert sorted(device.platform.extensions.split()) == sorted(first & second)


def group_is_too_large_for_its_kernel_alone() -> None:
    parameters = "".join(f", long8 a{index}" for index in range(17))
    terms = "".join(f" ^ a{index}" for index in range(17))
    kernel = kernel_of(
        f"kernel void k(global long8 *p{parameters}) {{ p[get_global_id(0)] = 0{terms}; }}"
    )
    most = device.max_work_item_sizes[0]
    assert kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device) < most
    out = cl.Buffer(context, 0, 128 * most)
    kernel.set_args(out, *[np.zeros(8, np.int64)] * 17)

    def refusal(items: int) -> int:
        return error_of(lambda: cl.enqueue_nd_range_kernel(queue, kernel, (items,), (items,)))

    assert refusal(most) == Code.INVALID_WORK_GROUP_SIZE
    assert refusal(2 * most) == Code.INVALID_WORK_ITEM_SIZE


def empty_launch_needs_its_arguments() -> None:
    kernel = kernel_of("kernel void k(global int *p) {}")
    arguments = (handle(queue), handle(kernel), 1, None, None, None, 0, None, None)
    assert loader.clEnqueueNDRangeKernel(*arguments) == Code.INVALID_KERNEL_ARGS
    kernel.set_arg(0, None)
    assert loader.clEnqueueNDRangeKernel(*arguments) == Code.SUCCESS


def no_group_has_no_sub_groups() -> None:
    kernel, local = kernel_of("kernel void k() {}"), (size * 3)(7, 7, 7)
    name, count = cl.kernel_sub_group_info.LOCAL_SIZE_FOR_SUB_GROUP_COUNT, ctypes.byref(size(0))
    query = loader.clGetKernelSubGroupInfo
    assert query(handle(kernel), handle(device), name, size(8), count, size(24), local, None) == 0
    assert list(local) == [0, 0, 0]


def image_uses_no_shared_pointer() -> None:
    loader.clSVMAlloc.restype = pointer
    start = loader.clSVMAlloc(handle(context), size(0), size(64), 0)
    memory = (ctypes.c_char * 64).from_address(start)
    buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=memory)
    texel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    image = cl.Image(context, 0, texel, shape=(16,), buffer=buffer)
    uses = [it.get_info(cl.mem_info.USES_SVM_POINTER) for it in (buffer, image)]
    assert uses == [True, False]


def source_is_given_back_without_nulls() -> None:
    pieces, lengths = (ctypes.c_char_p * 2)(b"a\0b\0", b"c"), (size * 2)(4, 0)
    loader.clCreateProgramWithSource.restype = pointer
    program = pointer(loader.clCreateProgramWithSource(handle(context), 2, pieces, lengths, None))
    text, length = ctypes.create_string_buffer(8), size()
    loader.clGetProgramInfo(program, cl.program_info.SOURCE, size(8), text, ctypes.byref(length))
    assert text.raw[: length.value] == b"abc\0"


def first_header_of_a_name_is_used() -> None:
    program = Program(context, "#include <a.h>\nkernel void k(global int *p) { *p = A; }")
    program.compile(b"", None, [("a.h", Program(context, f"#define A {it}")) for it in (1, 2)])
    assert run(linked(program), np.zeros(1, np.int32)) == 1


def headers_are_ignored_for_spir_v() -> None:
    text = b"""OpCapability Addresses OpCapability Kernel OpCapability Linkage
        OpMemoryModel Physical64 OpenCL"""
    assembler = ["spirv-as", "--target-env", "spv1.0", "-o", "-", "-"]
    module = subprocess.check_output(assembler, input=text)
    loader.clCreateProgramWithIL.restype = pointer
    program = loader.clCreateProgramWithIL(handle(context), module, size(len(module)), None)
    with_missing_header = (0, None, None, 1, None, None, None, None)
    assert loader.clCompileProgram(pointer(program), *with_missing_header) == Code.SUCCESS
    source = compiled("")
    assert loader.clCompileProgram(handle(source), *with_missing_header) == Code.INVALID_VALUE


def destructor_follows_the_contexts_callback() -> None:
    """The test wedges the GPU at the first launch, so the driver's thread fails to submit the next."""
    told, may_return, destroyed = (threading.Event() for _ in range(3))

    def tell() -> None:
        told.set()
        may_return.wait(60)

    def launch(on: cl.CommandQueue, kernel: cl.Kernel) -> None:
        cl.enqueue_nd_range_kernel(on, kernel, (1,), None)

    def lose_a_context() -> None:
        made = loader.clCreateContext(None, 1, ctypes.byref(handle(device)), callback, None, None)
        assert loader.clSetContextDestructorCallback(pointer(made), destructor, None) == 0
        own = cl.CommandQueue(cl.Context.from_int_ptr(made, retain=False))
        program = Program(own.context, "kernel void k() {}")
        program._build(b"", None)
        kernel = cl.Kernel(program, "k")
        launch(queue, kernel_of("kernel void k() {}"))
        assert error_of(queue.finish) == Code.OUT_OF_RESOURCES
        launch(own, kernel)
        assert told.wait(60)
        assert error_of(own.finish) == Code.OUT_OF_RESOURCES

    callback, destructor = map(ctypes.CFUNCTYPE(None), (tell, destroyed.set))
    lose_a_context()
    assert not destroyed.is_set()
    may_return.set()
    assert destroyed.wait(60)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
