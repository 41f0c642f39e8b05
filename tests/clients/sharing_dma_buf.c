// Exports objects of i915's, as another driver would, and imports them.

#include "sharing.h"

#include <libdrm/i915_drm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define DMA_BUF 0x2067
#define DEVICE_LIST 0x2051
#define ONLY(descriptor) ((cl_mem_properties[]){DMA_BUF, descriptor, 0})

enum { WIDTH = 150, HEIGHT = 44, PITCH = 1024, BYTES = 1 << 19, WORDS = BYTES / 4 };

static int node;
static Handover acquire, release;

// The exporter sees its rows through the aperture, which undoes any tiling.
typedef struct {
    uint32_t handle;
    uint8_t *rows;
} Object;

static Object new_object(uint32_t tiling) {
    struct drm_i915_gem_create create = {.size = BYTES};
    OK(ioctl(node, DRM_IOCTL_I915_GEM_CREATE, &create));
    struct drm_i915_gem_set_tiling tiles = {create.handle, tiling, tiling ? PITCH : 0};
    OK(ioctl(node, DRM_IOCTL_I915_GEM_SET_TILING, &tiles));
    struct drm_i915_gem_mmap_gtt map = {create.handle};
    OK(ioctl(node, DRM_IOCTL_I915_GEM_MMAP_GTT, &map));
    return (Object){create.handle, mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, node, map.offset)};
}

static void *view(Object object) {
    struct drm_i915_gem_set_domain change = {object.handle, I915_GEM_DOMAIN_GTT, I915_GEM_DOMAIN_GTT};
    OK(ioctl(node, DRM_IOCTL_I915_GEM_SET_DOMAIN, &change));
    return object.rows;
}

static Object patterned(uint32_t tiling) {
    Object object = new_object(tiling);
    uint8_t *rows = view(object);
    for (size_t at = 0; at < BYTES; at++)
        rows[at] = pattern(at % PITCH, at / PITCH);
    return object;
}

static int export(Object object, uint32_t flags) {
    struct drm_prime_handle prime = {object.handle, DRM_CLOEXEC | flags};
    OK(ioctl(node, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
    return prime.fd;
}

static cl_mem buffer_of(int descriptor, size_t bytes) {
    return clCreateBufferWithProperties(context, ONLY(descriptor), 0, bytes, NULL, &status);
}

static cl_mem image_of(int descriptor, size_t height, size_t pitch) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, height, .image_row_pitch = pitch};
    return clCreateImageWithProperties(context, ONLY(descriptor), 0, &format, &shape, NULL, &status);
}

static void give_back(cl_mem memory) {
    OK(release(queue, 1, &memory, NO_EVENTS));
    OK(clFinish(queue));
    OK(clReleaseMemObject(memory));
}

static void CL_CALLBACK add_one(void *arguments) { ++**(uint32_t **)arguments; }

static void buffer_with(uint32_t flags) {
    Object object = new_object(I915_TILING_NONE);
    uint32_t *words = view(object), word = 77;
    for (uint32_t index = 0; index < WORDS; index++)
        words[index] = index;
    int descriptor = export(object, flags);
    cl_mem buffer = MADE(buffer_of(descriptor, BYTES));
    SAME(fcntl(descriptor, F_GETFD), -1);
    cl_buffer_region region = {4096, 4096};
    cl_mem part = MADE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));

    // The CPU and the GPU take turns.
    OK(acquire(queue, 1, &buffer, NO_EVENTS));
    OK(clEnqueueWriteBuffer(queue, part, CL_FALSE, 0, 4, &word, NO_EVENTS));
    OK(launch(TRIPLE, SIZES(1024, 1, 1), part, NULL));
    const void *place = &part;
    OK(clEnqueueNativeKernel(queue, add_one, &part, sizeof part, 1, &part, &place, NO_EVENTS));
    uint32_t *mapped = MADE(clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_WRITE, 0, 8, NO_EVENTS, &status));
    mapped[1] += mapped[0];
    OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, part, &word, 4, 8, 4, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, BYTES / 2, BYTES / 2, NO_EVENTS));
    uint32_t read[4], want[] = {232, 3 * 1025 + 232, 77, 3 * 1027};
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, BYTES / 2 + 4096, 16, read, NO_EVENTS));
    OK(memcmp(read, want, sizeof want));
    OK(clReleaseMemObject(part));
    give_back(buffer);

    view(object);
    for (uint32_t index = 0; index < WORDS; index++) {
        uint32_t half = index % (WORDS / 2);
        SAME(words[index], half / 1024 != 1 ? half : half < 1028 ? want[half - 1024] : 3 * half);
    }
}

static void buffers(void) {
    buffer_with(DRM_RDWR);
    buffer_with(0);
}

static void image_with(uint32_t tiling) {
    Object first = patterned(tiling), second = patterned(tiling);
    cl_mem images[] = {MADE(image_of(export(first, DRM_RDWR), HEIGHT, PITCH)),
                       MADE(image_of(export(second, DRM_RDWR), HEIGHT, PITCH))};
    SAME(image_fact(images[0], CL_IMAGE_ROW_PITCH), PITCH);
    OK(acquire(queue, 2, images, NO_EVENTS));
    OK(launch(INVERT_IN_PLACE, SIZES(WIDTH, HEIGHT, 1), images[0], NULL));
    static uint8_t texels[HEIGHT][4 * WIDTH];
    OK(clEnqueueReadImage(queue, images[0], CL_TRUE, SIZES(0, 0, 0), SIZES(WIDTH, HEIGHT, 1), 0, 0, texels,
                          NO_EVENTS));
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < 4 * WIDTH; x++)
            SAME(texels[y][x]++, 255 - pattern(x, y));
    OK(clEnqueueWriteImage(queue, images[0], CL_FALSE, SIZES(0, 0, 0), SIZES(WIDTH, HEIGHT, 1), 0, 0, texels,
                           NO_EVENTS));
    OK(launch(INVERT, SIZES(WIDTH, HEIGHT, 1), images[0], images[1]));
    size_t pitch;
    uint8_t *mapped = MADE(clEnqueueMapImage(queue, images[1], CL_TRUE, CL_MAP_WRITE, SIZES(3, 9, 0),
                                             SIZES(140, 30, 1), &pitch, NULL, NO_EVENTS, &status));
    for (size_t y = 0; y < 30; y++)
        for (size_t x = 0; x < 4 * 140; x++)
            mapped[y * pitch + x] += 5;
    OK(clEnqueueUnmapMemObject(queue, images[1], mapped, NO_EVENTS));
    give_back(images[0]);
    give_back(images[1]);

    uint8_t *rows = view(second);
    for (size_t y = 0; y < BYTES / PITCH; y++)
        for (size_t x = 0; x < PITCH; x++) {
            int change = 5 * (x / 4 - 3 < 140 && y - 9 < 30) - (x < 4 * WIDTH && y < HEIGHT);
            SAME(rows[y * PITCH + x], (uint8_t)(pattern(x, y) + change));
        }
}

static void planes_with(uint32_t tiling, size_t chroma_row) {
    Object object = patterned(tiling);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 152, HEIGHT, .image_row_pitch = PITCH};
    cl_mem_flags flags =
        CL_MEM_NO_ACCESS_INTEL | CL_MEM_HOST_NO_ACCESS | CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL;
    cl_image_format nv12 = {CL_NV12_INTEL, CL_UNORM_INT8}, pairs = {CL_RG, CL_UNORM_INT8};
    cl_mem whole = MADE(clCreateImageWithProperties(context, ONLY(export(object, DRM_RDWR)), flags, &nv12,
                                                    &shape, NULL, &status));
    cl_image_desc plane = {CL_MEM_OBJECT_IMAGE2D, .image_depth = 1, .buffer = whole};
    cl_mem chroma = MADE(clCreateImage(context, CL_MEM_READ_WRITE, &pairs, &plane, NULL, &status));
    SAME(launch(INVERT_IN_PLACE, SIZES(76, HEIGHT / 2, 1), chroma, NULL), CL_INVALID_OPERATION);
    OK(acquire(queue, 1, &whole, NO_EVENTS));
    OK(launch(INVERT_IN_PLACE, SIZES(76, HEIGHT / 2, 1), chroma, NULL));
    give_back(whole);
    uint8_t *rows = view(object);
    for (size_t y = 0; y < 128; y++)
        for (size_t x = 0; x < PITCH; x++)
            SAME(rows[y * PITCH + x], pattern(x, y) ^ (x < 152 && y - chroma_row < HEIGHT / 2 ? 255 : 0));
}

static void images(void) {
    for (uint32_t tiling = I915_TILING_NONE; tiling <= I915_TILING_Y; tiling++) {
        image_with(tiling);
        planes_with(tiling, (size_t[]){HEIGHT, 48, 64}[tiling]);
    }
}

// The exporter's batch waits for a flag, then stores a word. Its commands are Gen8's.
static void acquiring_waits_for_the_exporter(void) {
    Object shared = new_object(I915_TILING_NONE), batch = new_object(I915_TILING_NONE);
    cl_mem buffer = MADE(buffer_of(export(shared, DRM_RDWR), 4));
    cl_mem idle = MADE(buffer_of(export(new_object(I915_TILING_NONE), DRM_RDWR), 4));
    struct drm_i915_gem_mmap map = {batch.handle, .size = 4096, .flags = I915_MMAP_WC};
    OK(ioctl(node, DRM_IOCTL_I915_GEM_MMAP, &map));
    volatile uint32_t *words = (uint32_t *)map.addr_ptr;
    enum { SHARED = 1 << 20, BATCH = 2 << 20, FLAG = 64 };
    uint32_t commands[] = {0x0e00c002, 1, BATCH + 4 * FLAG, 0, 0x10000002, SHARED, 0, 14, 0x05000000, 0};
    memcpy((void *)words, commands, sizeof commands);
    struct drm_i915_gem_exec_object2 listed[] = {
        {shared.handle, .offset = SHARED, .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_WRITE},
        {batch.handle, .offset = BATCH, .flags = EXEC_OBJECT_PINNED},
    };
    struct drm_i915_gem_execbuffer2 run = {(uintptr_t)listed, 2, .batch_len = sizeof commands};
    OK(ioctl(node, DRM_IOCTL_I915_GEM_EXECBUFFER2, &run));

    // Even in a queue with no order, a later command follows the acquisition.
    cl_command_queue loose =
        MADE(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status));
    cl_event acquired, later;
    OK(acquire(loose, 1, &buffer, 0, NULL, &acquired));
    OK(clEnqueueMigrateMemObjects(loose, 1, &buffer, 0, 0, NULL, &later));
    OK(clFlush(loose));
    usleep(100000);
    assert(event_status(acquired) > CL_COMPLETE && event_status(later) > CL_COMPLETE);
    SAME(event_type(acquired), 0x2047);
    // Another queue's acquisition is not held up.
    OK(acquire(queue, 1, &idle, NO_EVENTS));
    give_back(idle);
    words[FLAG] = 1;
    uint32_t word;
    OK(clEnqueueReadBuffer(loose, buffer, CL_TRUE, 0, 4, &word, NO_EVENTS));
    SAME(word, 14);
}

static void imports_leak_nothing_and_outlive_the_exporter(void) {
    Object object = new_object(I915_TILING_NONE);
    int descriptor = export(object, DRM_RDWR), before = open_descriptors();
    for (int round = 0; round < 2000; round++) {
        cl_mem first = MADE(buffer_of(dup(descriptor), 4)), second = MADE(buffer_of(dup(descriptor), 8));
        OK(clReleaseMemObject(first));
        OK(clReleaseMemObject(second));
    }
    SAME(open_descriptors(), before);

    // One object's release must leave the other its handle.
    *(uint32_t *)view(object) = 5;
    cl_mem first = MADE(buffer_of(dup(descriptor), 4)), second = MADE(buffer_of(descriptor, 4));
    OK(munmap(object.rows, BYTES));
    OK(close(node));
    OK(clReleaseMemObject(first));
    uint32_t word;
    OK(acquire(queue, 1, &second, NO_EVENTS));
    OK(launch(TRIPLE, SIZES(1, 1, 1), second, NULL));
    OK(clEnqueueReadBuffer(queue, second, CL_TRUE, 0, 4, &word, NO_EVENTS));
    SAME(word, 15);
}

// Its kernel inverts a `read_write` image of bytes, and knows no X tiles.
static void a_binary_of_format_5_still_runs(void) {
    static unsigned char bytes[1 << 16];
    const unsigned char *binary = bytes;
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    SAME(bytes[8], 5);
    cl_program program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &status));
    for (uint32_t tiling = I915_TILING_NONE; tiling <= I915_TILING_Y; tiling++) {
        Object object = patterned(tiling);
        cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, PITCH, HEIGHT};
        cl_mem image = MADE(clCreateImageWithProperties(context, ONLY(export(object, DRM_RDWR)), 0, &format,
                                                        &shape, NULL, &status));
        int runs = tiling != I915_TILING_X;
        OK(clSetKernelArg(kernel, 0, sizeof image, &image));
        OK(acquire(queue, 1, &image, NO_EVENTS));
        SAME(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(200, HEIGHT), NULL, NO_EVENTS),
             runs ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE);
        give_back(image);
        uint8_t *rows = view(object);
        for (size_t at = 0; at < BYTES; at++)
            SAME(rows[at], pattern(at % PITCH, at / PITCH) ^
                               (runs && at % PITCH < 200 && at / PITCH < HEIGHT ? 255 : 0));
    }
}

static void refusals(void) {
    int linear = export(new_object(I915_TILING_NONE), DRM_RDWR),
        tiled = export(new_object(I915_TILING_Y), DRM_RDWR);
    int file = open("/dev/null", O_RDWR), closed = dup(linear), word;
    OK(close(closed));
    REFUSED(buffer_of(closed, 4), CL_INVALID_PROPERTY);
    REFUSED(image_of(closed, HEIGHT, PITCH), CL_INVALID_PROPERTY);
    REFUSED(buffer_of(file, 4), CL_INVALID_PROPERTY);
    REFUSED(buffer_of(-1, 4), CL_INVALID_PROPERTY);
    REFUSED(buffer_of(linear, 0), CL_INVALID_BUFFER_SIZE);
    REFUSED(buffer_of(linear, BYTES + 1), CL_INVALID_BUFFER_SIZE);
    REFUSED(image_of(linear, BYTES / PITCH + 1, PITCH), CL_INVALID_IMAGE_SIZE);
    // The last texel would fit, but not the last row of tiles.
    REFUSED(image_of(tiled, 449, PITCH + 128), CL_INVALID_IMAGE_SIZE);
    REFUSED(image_of(tiled, HEIGHT, PITCH + 64), CL_INVALID_IMAGE_DESCRIPTOR);
    REFUSED(image_of(linear, HEIGHT, 4 * WIDTH - 4), CL_INVALID_IMAGE_DESCRIPTOR);
    REFUSED(clCreateBufferWithProperties(context, ONLY(linear), CL_MEM_COPY_HOST_PTR, 4, &word, &status),
            CL_INVALID_VALUE);
    REFUSED(clCreateBufferWithProperties(context, ONLY(linear), 0, 4, &word, &status), CL_INVALID_HOST_PTR);
    cl_image_format nv12 = {CL_NV12_INTEL, CL_UNORM_INT8}, bytes = {CL_R, CL_UNORM_INT8};
    cl_image_desc odd_pitch = {CL_MEM_OBJECT_IMAGE2D, 8, 8, .image_row_pitch = 9};
    cl_image_desc close_slices = {CL_MEM_OBJECT_IMAGE3D, 8, 5, 2};
    cl_mem_flags unused = CL_MEM_NO_ACCESS_INTEL | CL_MEM_HOST_NO_ACCESS;
    REFUSED(clCreateImageWithProperties(context, ONLY(linear), unused, &nv12, &odd_pitch, NULL, &status),
            CL_INVALID_IMAGE_DESCRIPTOR);
    REFUSED(clCreateImageWithProperties(context, ONLY(linear), 0, &bytes, &close_slices, NULL, &status),
            CL_INVALID_IMAGE_DESCRIPTOR);
    cl_mem_properties twice[] = {DMA_BUF, linear, DMA_BUF, linear, 0};
    cl_mem_properties stranger[] = {DEVICE_LIST, (uintptr_t)queue, 0, DMA_BUF, linear, 0};
    cl_mem_properties listed[] = {DMA_BUF, linear, DEVICE_LIST, (uintptr_t)device, 0, 0}, told[6];
    REFUSED(clCreateBufferWithProperties(context, twice, 0, 4, NULL, &status), CL_INVALID_PROPERTY);
    REFUSED(clCreateBufferWithProperties(context, stranger, 0, 4, NULL, &status), CL_INVALID_DEVICE);
    REFUSED(clCreateBufferWithProperties(context, listed + 2, 0, 4, NULL, &status), CL_INVALID_PROPERTY);

    // Through all that, the descriptors have stayed ours.
    OK(close(file));
    cl_mem buffer = MADE(clCreateBufferWithProperties(context, listed, 0, 4, NULL, &status));
    cl_mem image = MADE(image_of(tiled, HEIGHT, 0)),
           plain = MADE(clCreateBuffer(context, 0, 4, NULL, &status));
    OK(clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES, sizeof told, told, NULL));
    OK(memcmp(told, listed, sizeof told));
    SAME(image_fact(image, CL_IMAGE_ROW_PITCH), 640);
    SAME(acquire(queue, 1, &plain, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    SAME(acquire(queue, 0, &buffer, NO_EVENTS), CL_INVALID_VALUE);
    OK(acquire(queue, 0, NULL, NO_EVENTS));
    // Both before it is first acquired, and after it is released.
    for (int round = 0; round < 2; round++) {
        SAME(launch(TRIPLE, SIZES(1, 1, 1), buffer, NULL), CL_INVALID_OPERATION);
        SAME(launch(INVERT_IN_PLACE, SIZES(1, 1, 1), image, NULL), CL_INVALID_OPERATION);
        SAME(clEnqueueCopyBuffer(queue, buffer, plain, 0, 0, 4, NO_EVENTS), CL_INVALID_OPERATION);
        REFUSED(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, NO_EVENTS, &status),
                CL_INVALID_OPERATION);
        OK(acquire(queue, 2, (cl_mem[]){buffer, image}, NO_EVENTS));
        OK(release(queue, 2, (cl_mem[]){buffer, image}, NO_EVENTS));
    }
    open_context(NULL);
    SAME(acquire(queue, 1, &buffer, NO_EVENTS), CL_INVALID_COMMAND_QUEUE);
}

int main(int count, char **words) {
    find_device();
    open_context(NULL);
    node = open("/dev/dri/renderD128", O_RDWR);
    acquire = EXTENSION(clEnqueueAcquireExternalMemObjectsKHR);
    release = EXTENSION(clEnqueueReleaseExternalMemObjectsKHR);
    SCENARIO(buffers);
    SCENARIO(images);
    SCENARIO(acquiring_waits_for_the_exporter);
    SCENARIO(imports_leak_nothing_and_outlive_the_exporter);
    SCENARIO(a_binary_of_format_5_still_runs);
    SCENARIO(refusals);
    return 2;
}
