// What the applications that share memory have in common. Each takes a scenario's name.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAME(got, want) same(got, want, #got, __LINE__)
#define OK(call) SAME(call, CL_SUCCESS)
// These two take calls that put their status in `status`.
#define MADE(call) made(call, #call, __LINE__)
#define REFUSED(call, want) (assert(!(call)), same(status, want, #call, __LINE__))
#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define EXTENSION(name) clGetExtensionFunctionAddressForPlatform(platform, #name)
#define SCENARIO(name) \
    if (count == 2 && !strcmp(words[1], #name)) \
    return name(), 0

typedef cl_int (*Handover)(cl_command_queue, cl_uint, const cl_mem *, cl_uint, const cl_event *, cl_event *);

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static _Thread_local cl_int status;

static inline void same(long got, long want, const char *what, int line) {
    if (got != want) {
        fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, what, got, want);
        exit(1);
    }
}

static inline void *made(void *object, const char *what, int line) {
    same(status, CL_SUCCESS, what, line);
    return object;
}

static inline void find_device(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
}

static inline void open_context(const cl_context_properties *properties) {
    context = MADE(clCreateContext(properties, 1, &device, NULL, NULL, &status));
    queue = MADE(clCreateCommandQueue(context, device, 0, &status));
}

// Enqueues a kernel `k`, whose arguments are memory objects. The list of sizes has three.
static inline cl_int launch(const char *source, const size_t *sizes, cl_mem first, cl_mem second) {
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &status));
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &status));
    OK(clSetKernelArg(kernel, 0, sizeof first, &first));
    if (second)
        OK(clSetKernelArg(kernel, 1, sizeof second, &second));
    cl_int outcome = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, sizes, NULL, NO_EVENTS);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    return outcome;
}

#define AT "(int2)(get_global_id(0), get_global_id(1))"
#define INVERT \
    "kernel void k(read_only image2d_t from, write_only image2d_t to) {" \
    "    write_imagef(to, " AT ", 1 - read_imagef(from, " AT ")); }"
#define INVERT_IN_PLACE \
    "kernel void k(read_write image2d_t image) {" \
    "    write_imagef(image, " AT ", 1 - read_imagef(image, " AT ")); }"
#define TRIPLE "kernel void k(global uint *p) { p[get_global_id(0)] *= 3; }"

static inline size_t image_fact(cl_mem image, cl_image_info name) {
    size_t fact = 0;
    OK(clGetImageInfo(image, name, sizeof fact, &fact, NULL));
    return fact;
}

static inline cl_int event_status(cl_event event) {
    cl_int reached;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof reached, &reached, NULL));
    return reached;
}

static inline cl_command_type event_type(cl_event event) {
    cl_command_type type;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    return type;
}

// No shift by a whole tile, column or row leaves it as it was.
static inline uint8_t pattern(size_t x, size_t y) { return x * 7 + y * 13 + x / 61 + y / 5; }

static inline int open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

// A thread of the driver's may hold an object for a moment after its last command has ended.
static inline void await_descriptors(int most) {
    for (int tries = 0; open_descriptors() > most; tries++)
        assert(tries < 6000 && !usleep(10000));
}
