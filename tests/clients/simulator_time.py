"""Kernels that show how the simulator orders and times work. Takes a scenario's name."""

import sys
import time

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

SOURCE = """
kernel void take_tickets(global uint *data) {
    data[1 + get_global_id(0)] = atomic_inc(data);
}

kernel void wander(global uint *data) {
    local uint shared[64];
    uint id = get_global_id(0), place = id;
    shared[get_local_id(0)] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 0; step < get_group_id(0) % 13 * 4; step++)
        place += shared[place * 5 % 64] + data[get_global_size(0) + place * 77 % 50000];
    data[id] = place;
}

// OpenCL does not promise that this ends, but it does on a chip that holds all the groups.
kernel void meet(volatile global uint *data) {
    if (get_local_id(0) == 0) {
        atomic_inc(data);
        while (data[0] < get_num_groups(0)) {}
    }
}

kernel void spin(volatile global uint *data) {
    while (data[0] == 0)
        data[1 + get_global_id(0)]++;
}
"""
ITEMS = 1 << 16
GROUP = 64

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
program = cl.Program(context, SOURCE).build()


def run(name: str, items: int) -> tuple[NDArray[np.uint32], int]:
    """Returns the kernel's buffer, which starts as zeros, and the nanoseconds that it took."""
    data = np.zeros(2 * ITEMS, np.uint32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    event = cl.Kernel(program, name)(queue, (items,), (GROUP,), buffer)
    event.wait()
    cl.enqueue_copy(queue, data, buffer)
    return data, event.profile.end - event.profile.start


def tickets() -> None:
    """Prints the order of a small launch, which one host thread runs."""
    data, _ = run("take_tickets", ITEMS)
    assert (np.sort(data[1 : ITEMS + 1]) == np.arange(ITEMS)).all()
    data, _ = run("take_tickets", 8 * GROUP)
    print(data[1 : 8 * GROUP : 16].tolist())


def duration() -> None:
    print(run("wander", ITEMS // 4)[1])


def pause() -> None:
    """The time between two commands is at least the host's sleep, and at most all of its time."""
    start = time.monotonic_ns()
    first = cl.enqueue_marker(queue)
    first.wait()
    time.sleep(0.1)
    second = cl.enqueue_marker(queue)
    second.wait()
    between = second.profile.start - first.profile.end
    assert 99_500_000 < between < 1.005 * (time.monotonic_ns() - start), between


def meeting() -> None:
    assert run("meet", 12 * GROUP)[0][0] == 12


def hang() -> None:
    """Prints the CPU's seconds until a kernel that fills the chip and never ends has failed."""
    start = time.process_time()
    try:
        run("spin", ITEMS)
    except cl.Error:
        print(time.process_time() - start)


globals()[sys.argv[1]]()
