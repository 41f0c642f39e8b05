"""Builds and runs a kernel on each platform in turn, twice, and prints the platforms' names."""

import numpy as np
import pyopencl as cl

for factor in [2, 3]:
    for platform in cl.get_platforms():
        context = cl.Context(platform.get_devices()[:1])
        queue, values = cl.CommandQueue(context), np.arange(16, dtype=np.int32)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        source = f"kernel void scale(global int *p) {{ p[get_global_id(0)] *= {factor}; }}"
        cl.Program(context, source).build().scale(queue, values.shape, None, buffer)
        cl.enqueue_copy(queue, values, buffer)
        assert list(values) == [factor * index for index in range(16)], platform
        print(platform.name)
