"""Compiles, links and prints in ways that drivers differ over. Takes a scenario's name."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl._cl import _Program as Program
from runtime_compiler import eventually
from runtime_queues import error_of

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
Code = cl.status_code
loader, pointer = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p
loader.clLinkProgram.restype = loader.clCreateContext.restype = pointer


def compiled(source: str, options: str = "", headers: dict[str, str] | None = None) -> Program:
    program = Program(context, source)
    embedded = [(name, Program(context, text)) for name, text in (headers or {}).items()]
    program.compile(options.encode(), None, embedded)
    return program


def linked(*programs: Program, options: str = "") -> Program:
    return Program.link(context, list(programs), options.encode(), None)


def binaries(program: Program) -> list[bytes]:
    return list(program.get_info(cl.program_info.BINARIES))


def run(
    program: Program, values: NDArray[Any], items: int = 1, on: cl.CommandQueue = queue
) -> NDArray[Any]:
    """Runs the kernel `k` on a copy of the values, and gives what it leaves."""
    buffer = cl.Buffer(on.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    kernel, results = cl.Kernel(program, "k"), np.empty_like(values)
    kernel.set_arg(0, buffer)
    cl.enqueue_nd_range_kernel(on, kernel, (items,), None)
    cl.enqueue_copy(on, results, buffer)
    return results


def failed_link_log(*programs: Program) -> str:
    """PyOpenCL drops the program that a failed link gives."""
    status = ctypes.c_int()
    inputs = (pointer * len(programs))(*[program.int_ptr for program in programs])
    handle = loader.clLinkProgram(
        pointer(context.int_ptr),
        0,
        None,
        None,
        len(inputs),
        inputs,
        None,
        None,
        ctypes.byref(status),
    )
    assert status.value == Code.LINK_PROGRAM_FAILURE
    program = Program.from_int_ptr(handle, retain=False)
    return str(program.get_build_info(context.devices[0], cl.program_build_info.LOG))


def a_failed_link_says_why() -> None:
    main = compiled("int f(int); kernel void k(global int *p) { *p = f(*p); }")
    right = compiled("int f(int x) { return x; }")
    assert "undefined function 'f'" in failed_link_log(main)
    assert "'f': symbol multiply defined" in failed_link_log(main, right, right)
    wrong = compiled("int f(long x) { return x; }")
    assert "'f' is declared differently" in failed_link_log(main, wrong)
    caller = compiled("void g(global int *); kernel void k(global int *p) { g(p); }")
    callee = compiled("kernel void g(global int *p) { *p = 1; }")
    assert "'g' is declared differently" in failed_link_log(caller, callee)


def each_step_takes_only_its_own_input() -> None:
    unit, devices = compiled("kernel void k() {}"), context.devices
    executable = linked(unit)
    reloaded = Program(context, devices, binaries(unit))
    damaged = binaries(unit)[0][:-1]
    stale = binaries(unit)[0][:8] + b"\1" + binaries(unit)[0][9:]
    for call, code in [
        (lambda: cl.Kernel(unit, "k"), Code.INVALID_PROGRAM_EXECUTABLE),
        (lambda: unit.get_info(cl.program_info.KERNEL_NAMES), Code.INVALID_PROGRAM_EXECUTABLE),
        (lambda: reloaded._build(b"", None), Code.INVALID_BINARY),
        (lambda: linked(reloaded), Code.SUCCESS),
        (lambda: reloaded.compile(b"", None, []), Code.INVALID_OPERATION),
        (lambda: executable._build(b"", None), Code.INVALID_OPERATION),
        (lambda: linked(executable), Code.INVALID_OPERATION),
        (lambda: linked(unit, Program(context, "")), Code.INVALID_OPERATION),
        (lambda: linked(unit, options="-enable-link-options"), Code.INVALID_LINKER_OPTIONS),
        (lambda: compiled("", "-create-library"), Code.INVALID_COMPILER_OPTIONS),
        (lambda: Program(context, devices, [damaged]), Code.INVALID_BINARY),
        (lambda: Program(context, devices, [stale]), Code.INVALID_BINARY),
        (
            lambda: cl.create_program_with_built_in_kernels(context, devices, "k"),
            Code.INVALID_VALUE,
        ),
    ]:
        assert error_of(call) == code, code


def embedded_headers_come_first() -> None:
    Path("disk").mkdir()
    for path in ["a.h", "disk/a.h", "disk/sub.h"]:
        Path(path).write_text("#error this is on the disk")
    Path("disk/c.h").write_text("#define C 300\n#include <sub.h>")
    headers = {
        "./a.h": "#pragma once\nenum { A = 1 };",
        "dir/b.h": '#include "../a.h"\n#include "beside.h"',
        "dir/beside.h": "#define B 20",
        "sub.h": "",
        "/no/such/d.h": "#define D 4000",
    }
    includes = ['"a.h"', "<a.h>", '"dir/b.h"', "<c.h>", '"/no/such/d.h"']
    source = "".join(f"#include {name}\n" for name in includes)
    source += "kernel void k(global int *p) { *p = A + B + C + D; }"
    assert run(linked(compiled(source, "-I disk", headers)), np.zeros(1, np.int32)) == 4321


def each_object_keeps_its_own_meaning() -> None:
    inline = "inline int own() { return N; }"
    library = compiled(f"{inline} float half_of(float x) {{ return x * 0.5f * own(); }}", "-DN=1")
    source = f"""{inline} float half_of(float);
        kernel void k(global float *p) {{ p[0] = half_of(p[0]); p[1] = own(); }}"""
    program = linked(compiled(source, "-DN=2 -cl-denorms-are-zero"), library)
    assert run(program, np.array([2.0**-140, 0], np.float32)).tolist() == [2.0**-141, 2]

    unit = compiled("kernel void k(global float *p) { p[0] /= p[1]; }")
    exact = "-cl-fp32-correctly-rounded-divide-sqrt"
    assert binaries(linked(unit, options=exact)) != binaries(linked(unit))


def each_device_has_its_own_build() -> None:
    """Needs two devices."""
    global context
    first, second = context.devices[0].platform.get_devices()
    context = cl.Context([first, second])
    source = "#if N\nkernel void k(global int *p) { *p = N; }\n#endif"

    def results(program: Program, *devices: cl.Device) -> list[int]:
        queues = [cl.CommandQueue(context, device) for device in devices]
        return [run(program, np.zeros(1, np.int32), on=on)[0] for on in queues]

    unit = Program(context, source)
    unit.compile(b"-DN=2", [second], [])
    assert [len(binary) > 0 for binary in binaries(unit)] == [False, True]
    assert error_of(lambda: linked(unit, compiled(""))) == Code.INVALID_OPERATION
    half = linked(unit)
    statuses = [half.get_build_info(one, cl.program_build_info.STATUS) for one in (first, second)]
    assert statuses == [-1, 0], "CL_BUILD_NONE and CL_BUILD_SUCCESS"
    assert results(half, second) == [2]
    assert error_of(lambda: results(half, first)) == Code.INVALID_PROGRAM_EXECUTABLE

    unit.compile(b"-DN=1", [first], [])
    assert results(Program(context, [second, first], binaries(linked(unit))), second, first) == [
        1,
        2,
    ]
    unit.compile(b"-DN=0", [first], [])
    assert error_of(lambda: cl.Kernel(linked(unit), "k")) == Code.INVALID_KERNEL_DEFINITION


def printed_by(work: Callable[[], object]) -> str:
    with tempfile.TemporaryFile("w+") as file:
        original = os.dup(1)
        os.dup2(file.fileno(), 1)
        work()
        os.dup2(original, 1)
        file.seek(0)
        return file.read()


def strings_are_chosen_at_run_time() -> None:
    program = linked(
        compiled("""constant char *constant names[] = {"%n", "one", "two"};
            constant char *parity(int);
            kernel void k(global int *p) {
                for (int i = 0; i < *p; i++)
                    printf(i ? ", %s %s" : "%s %s", names[i], parity(i));
                printf(" %s %n\\n", (global char *)p, p);
            }"""),
        compiled('constant char *parity(int i) { return i % 2 ? "odd" : "even"; }'),
    )
    reloaded = Program(context, context.devices, binaries(program))
    text = printed_by(partial(run, reloaded, np.array([3], np.int32)))
    assert text == "%n even, one odd, two even (not a literal) %n\n", text


def a_full_buffer_fails_whole_calls() -> None:
    global context
    messages = []
    notify = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda text: messages.append(text))
    device = ctypes.byref(pointer(context.devices[0].int_ptr))
    context = cl.Context.from_int_ptr(loader.clCreateContext(None, 1, device, notify, None, None))
    program = linked(
        compiled("""kernel void k(global int *p) {
            long16 v = get_global_id(0);
            p[get_global_id(0)] = printf("%ld %v16ld %v16ld %v16ld\\n", v.s0, v, v, v);
        }""")
    )
    results: list[NDArray[Any]] = []

    def launch(items: int) -> None:
        results.append(run(program, np.ones(items, np.int32), items, cl.CommandQueue(context)))

    # The first has 4 MiB of vectors alone. The second has the same buffer.
    for items, returned in [((4 << 20) // 384, {0, -1}), (10, {0})]:
        lines = printed_by(partial(launch, items)).splitlines()
        ids = [str(index) for index in np.flatnonzero(results[-1] == 0)]
        assert sorted(lines) == sorted(" ".join([i] + [",".join([i] * 16)] * 3) for i in ids)
        assert len(ids) > 0.9 * items and set(results[-1]) == returned
    eventually(lambda: messages == [b"a kernel filled the printf buffer, so some output is lost"])


def launches_print_in_order() -> None:
    source = """kernel void k(int launch) {
        if (get_global_id(0) % (1 << 24) == 0) printf("%d:%ld ", launch, get_global_id(0));
    }"""
    kernel = cl.Kernel(linked(compiled(source)), "k")

    def launch() -> None:
        ctypes.CDLL(None).printf(b"host ")
        # More launches than there are batches, and the last is split.
        for number, items in enumerate([1] * 20 + [(1 << 24) + 256]):
            kernel.set_arg(0, np.int32(number))
            event = cl.enqueue_nd_range_kernel(queue, kernel, (items,), None)
        event.wait()

    assert printed_by(launch).split() == ["host", *[f"{n}:0" for n in range(21)], "20:16777216"]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
