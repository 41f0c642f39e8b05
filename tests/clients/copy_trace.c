// Preloaded, it prints the name of each call with which OpenCL or VA-API could copy a frame.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

// None has more parameters than these, and all are integers or pointers.
#define PARAMETERS \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
#define TRACE(name) \
    long name(PARAMETERS) { \
        fputs("traced " #name "\n", stderr); \
        return ((long (*)(PARAMETERS))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f, g, h, i, j, k, l); \
    }

TRACE(clCreateImage)
TRACE(clEnqueueReadImage)
TRACE(clEnqueueWriteImage)
TRACE(clEnqueueCopyImage)
TRACE(clEnqueueCopyImageToBuffer)
TRACE(clEnqueueCopyBufferToImage)
TRACE(clEnqueueMapImage)
TRACE(vaGetImage)
TRACE(vaPutImage)
TRACE(vaMapBuffer)
