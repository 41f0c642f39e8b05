"""Uses queues and buffers in the ways that need the runtime's scheduler. Takes a scenario's name."""

import mmap
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

SOURCE = """
kernel void step_on(global uint *values, uint addend) {
    values[get_global_id(0)] = values[get_global_id(0)] * 3 + addend;
}

kernel void copy(global uint *out, global const uint *in) {
    out[get_global_id(0)] = in[get_global_id(0)];
}

// Only the first work-item of each group writes, so that the output is small.
kernel void name_groups(global ulong *out) {
    if (get_local_id(0) == 0)
        out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] +=
            get_global_id(0) + get_global_id(1) * get_global_size(0);
}

kernel void describe_range(global ulong *out) {
    if (get_local_id(0) == 0)
        vstore3((ulong3)(get_global_size(0), get_num_groups(0), get_global_size(1)), 0, out);
}
"""
ITEMS = 16
COMPLETE = cl.command_execution_status.COMPLETE

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def buffer_of(contents: NDArray[Any]) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=contents)


def read(buffer: cl.Buffer, dtype: type) -> NDArray[Any]:
    contents = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, contents, buffer)
    return contents.view(dtype)


def error_of(call: Callable[[], object]) -> int:
    try:
        call()
    except cl.Error as error:
        return int(error.code)
    return 0


class Steps:
    """A buffer whose contents show which steps ran on it, and in what order."""

    def __init__(self, program: cl.Program) -> None:
        self.kernel = cl.Kernel(program, "step_on")
        self.values = buffer_of(np.zeros(ITEMS, np.uint32))

    def enqueue(self, on: cl.CommandQueue, addend: int, *after: cl.Event) -> cl.Event:
        self.kernel.set_args(self.values, np.uint32(addend))
        return cl.enqueue_nd_range_kernel(on, self.kernel, (ITEMS,), None, wait_for=list(after))

    def expect(self, *addends: int) -> None:
        want = 0
        for addend in addends:
            want = (want * 3 + addend) % 2**32
        assert (read(self.values, np.uint32) == want).all()


def build() -> cl.Program:
    return cl.Program(context, SOURCE).build()


def out_of_order() -> None:
    steps, gate = Steps(build()), cl.UserEvent(context)
    properties = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    loose = cl.CommandQueue(context, properties=properties)
    steps.enqueue(loose, 2, gate)
    steps.enqueue(loose, 1).wait()
    cl.enqueue_barrier(loose)
    last = steps.enqueue(loose, 3)
    loose.flush()
    assert last.command_execution_status > COMPLETE
    gate.set_status(COMPLETE)
    loose.finish()
    steps.expect(1, 2, 3)


def launches_that_share_a_buffer_or_none() -> None:
    program, gate = build(), cl.UserEvent(context)
    first, second = Steps(program), Steps(program)
    first.enqueue(queue, 1).wait()
    # The gate puts all three in one batch.
    first.enqueue(queue, 2, gate)
    first.enqueue(queue, 3)
    second.enqueue(queue, 4)
    gate.set_status(COMPLETE)
    first.expect(1, 2, 3)
    second.expect(4)


def cancelled_command_keeps_its_place() -> None:
    steps, slow, failing = Steps(build()), cl.UserEvent(context), cl.UserEvent(context)
    steps.enqueue(queue, 1, slow)
    cancelled = steps.enqueue(queue, 2, failing)
    steps.enqueue(queue, 3)
    failing.set_status(-1)
    slow.set_status(COMPLETE)
    steps.expect(1, 3)
    assert cancelled.command_execution_status < COMPLETE


def more_commands_than_the_batches_hold() -> None:
    steps, gate = Steps(build()), cl.UserEvent(context)
    cl.enqueue_marker(queue, wait_for=[gate])
    for addend in range(20_000):
        steps.enqueue(queue, addend)
    gate.set_status(COMPLETE)
    steps.expect(*range(20_000))


def threads() -> None:
    program = build()

    def work(index: int) -> None:
        steps, own = Steps(program), cl.CommandQueue(context)
        copy = np.empty(ITEMS, np.uint32)
        for addend in range(300):
            event = steps.enqueue(own if index % 2 else queue, addend)
            if addend % 7 == 0:
                event.wait()
            elif addend % 11 == 0:
                cl.enqueue_copy(own, copy, steps.values, wait_for=[event])
        own.finish()
        steps.expect(*range(300))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def split_launch() -> None:
    """Just over the 2^24 work-items that one walker runs."""
    width, height, group, offset = 4096, 4100, 256, 1 << 33
    out = buffer_of(np.zeros(width // group * height, np.uint64))
    timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    event = build().name_groups(timed, (width, height), (group, 1), out, global_offset=(offset, 0))
    event.wait()
    assert (read(out, np.uint64) == np.arange(offset, offset + width * height, group)).all()
    assert event.profile.queued <= event.profile.submit <= event.profile.start < event.profile.end


def global_size_beyond_32_bits() -> None:
    """The launch would take hours, so watch the host's memory for its first groups and leave."""
    width, height, group = (1 << 41) + 256, (1 << 32) + 1, 256
    out = np.frombuffer(mmap.mmap(-1, mmap.PAGESIZE), np.uint64)
    lent = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=out)
    build().describe_range(queue, (width, height), (group, 1), lent)
    while not out[:3].all():
        time.sleep(0.01)
    assert list(out[:3]) == [width, width // group, height]
    os._exit(0)


def two_devices() -> None:
    global context, queue
    first, second = context.devices[0].platform.get_devices()
    context = cl.Context([first, second])
    properties = cl.command_queue_properties.PROFILING_ENABLE
    queues = [cl.CommandQueue(context, device, properties) for device in (first, second)]
    queue = queues[0]

    # Each step waits for one on the other device, which is never flushed by hand.
    steps, gate = Steps(build()), cl.UserEvent(context)
    events: list[cl.Event] = [gate]
    for addend in range(40):
        events.append(steps.enqueue(queues[addend % 2], addend, events[-1]))
    gate.set_status(COMPLETE)
    events[-1].wait()
    steps.expect(*range(40))
    assert all(event.profile.submit <= event.profile.start for event in events[1:])

    # Both at once, on the halves of one buffer.
    whole = buffer_of(np.zeros(2048, np.uint32))
    program = build()
    halves = [whole.get_sub_region(4096 * index, 4096) for index in range(2)]
    for index in range(2):
        program.step_on(queues[index], (1024,), None, halves[index], np.uint32(index + 1))
    queues[1].finish()
    assert (read(whole, np.uint32) == np.repeat([1, 2], 1024)).all()

    # A program for the second device alone.
    steps = Steps(cl.Program(context, SOURCE).build(devices=[second], cache_dir=False))
    refusal = error_of(lambda: steps.enqueue(queues[0], 1))
    assert refusal == cl.status_code.INVALID_PROGRAM_EXECUTABLE
    steps.enqueue(queues[1], 2).wait()
    steps.expect(2)


def read_only_host_memory() -> None:
    with open(sys.executable, "rb") as file:
        memory = mmap.mmap(file.fileno(), 4096, prot=mmap.PROT_READ)
    flags = cl.mem_flags.USE_HOST_PTR | cl.mem_flags.READ_ONLY
    lent, out = cl.Buffer(context, flags, hostbuf=memory), buffer_of(np.zeros(4096, np.uint8))
    build().copy(queue, (1024,), None, out, lent)
    mapped, _ = cl.enqueue_map_buffer(queue, lent, cl.map_flags.READ, 0, 4096, np.uint8)
    assert read(out, np.uint8).tobytes() == mapped.tobytes() == memory[:]


def rectangles() -> None:
    cube = np.arange(4 * 5 * 8, dtype=np.uint8).reshape(4, 5, 8)
    buffer, pitches, region = buffer_of(cube), (8, 40), (3, 2, 2)

    def copy_to(origin: tuple[int, int, int]) -> None:
        cl.enqueue_copy(
            queue,
            buffer,
            buffer,
            src_origin=(1, 1, 1),
            dst_origin=origin,
            region=region,
            src_pitches=pitches,
            dst_pitches=pitches,
        )

    # The rows interleave, but share no byte.
    copy_to((4, 2, 1))
    cube[1:3, 2:4, 4:7] = cube[1:3, 1:3, 1:4]
    assert error_of(lambda: copy_to((3, 2, 2))) == cl.status_code.MEM_COPY_OVERLAP
    assert error_of(lambda: copy_to((0, 0, 3))) == cl.status_code.INVALID_VALUE

    part = np.zeros((2, 2, 3), np.uint8)
    shape = {"host_origin": (0, 0, 0), "region": region, "buffer_pitches": pitches}
    cl.enqueue_copy(queue, part, buffer, buffer_origin=(5, 3, 2), **shape)
    assert (part == cube[2:4, 3:5, 5:8]).all()
    cl.enqueue_copy(queue, buffer, part, buffer_origin=(0, 0, 0), **shape)
    cube[:2, :2, :3] = part
    assert (read(buffer, np.uint8) == cube.ravel()).all()


def in_forked_child(work: Callable[[], None]) -> None:
    child = os.fork()
    if child == 0:
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def forked_child_runs_none_of_its_parents_work() -> None:
    steps, gate = Steps(build()), cl.UserEvent(context)
    steps.enqueue(queue, 1, gate)

    def open_gate() -> None:
        assert error_of(lambda: gate.set_status(COMPLETE)) == cl.status_code.INVALID_EVENT
        assert error_of(queue.finish) == cl.status_code.INVALID_COMMAND_QUEUE

    in_forked_child(open_gate)
    gate.set_status(COMPLETE)
    steps.expect(1)


def forked_child_frees_none_of_its_parents_memory() -> None:
    """The simulator copies handles at a fork, so look at the mapping, which goes with the handle."""
    size = 123 * mmap.PAGESIZE
    buffer = buffer_of(np.ones(size, np.uint8))

    def mappings() -> int:
        lines = Path("/proc/self/maps").read_text().splitlines()
        ranges = (line.split()[0].split("-") for line in lines if "cruller-sim" in line)
        return sum(int(end, 16) - int(start, 16) == size for start, end in ranges)

    def release() -> None:
        buffer.release()
        assert mappings() > 0

    in_forked_child(release)
    buffer.release()
    assert mappings() == 0


def forked_child_opens_a_node_of_its_own() -> None:
    def nodes() -> set[int]:
        links = Path("/proc/self/fd").iterdir()
        return {link.stat().st_ino for link in links if "cruller-sim" in str(link.resolve())}

    def work() -> None:
        global context, queue
        context = cl.Context([device])
        queue = cl.CommandQueue(context)
        assert len(nodes() - inherited) == 1
        steps = Steps(build())
        steps.enqueue(queue, 5)
        steps.expect(5)

    (device,), inherited = context.devices, nodes()
    in_forked_child(work)


def forked_child_waits_for_no_lock() -> None:
    """Forks while the driver's thread is timing fills, and so is often holding the clock's lock."""
    properties = cl.command_queue_properties.PROFILING_ENABLE
    (device,), steps = context.devices, Steps(build())
    timed = cl.CommandQueue(context, properties=properties)

    def work() -> None:
        signal.alarm(120)
        cl.enqueue_marker(cl.CommandQueue(cl.Context([device]), properties=properties)).wait()

    for _ in range(10):
        gate = cl.UserEvent(context)
        launch = steps.enqueue(timed, 1, gate)
        for _ in range(10_000):
            cl.enqueue_fill_buffer(timed, steps.values, np.uint32(1), 0, 4)
        gate.set_status(COMPLETE)
        while launch.command_execution_status > COMPLETE:
            time.sleep(0.001)
        in_forked_child(work)
        timed.finish()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
