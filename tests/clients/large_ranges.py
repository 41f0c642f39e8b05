"""Launches the global size in its arguments, in groups of 256, and waits for its end."""

import sys

import pyopencl as cl

SOURCE = "kernel void k(global uchar *out) { out[get_local_id(0)] = get_global_id(2); }"

size = tuple(map(int, sys.argv[1:]))
context = cl.create_some_context(interactive=False)
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)
kernel = cl.Program(context, SOURCE).build().k
kernel(cl.CommandQueue(context), size, (256, 1, 1)[: len(size)], out).wait()
