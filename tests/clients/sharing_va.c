// Shares surfaces of Intel's media driver.

#include "sharing.h"

#include <CL/cl_va_api_media_sharing_intel.h>
#include <libdrm/drm_fourcc.h>
#include <va/va_backend.h>
#include <va/va_drm.h>
#include <va/va_drmcommon.h>

enum { WIDTH = 202, HEIGHT = 70 };

static VADisplay display;
static clCreateFromVA_APIMediaSurfaceINTEL_fn create;
static Handover acquire, release;
static cl_mem held;

static VASurfaceID new_surface(unsigned format, unsigned fourcc) {
    VASurfaceID surface;
    VASurfaceAttrib wanted = {
        VASurfaceAttribPixelFormat, VA_SURFACE_ATTRIB_SETTABLE, {VAGenericValueTypeInteger, {fourcc}}};
    OK(vaCreateSurfaces(display, format, WIDTH, HEIGHT, &surface, 1, &wanted, 1));
    return surface;
}

// Writes the pattern to both planes, or else checks that they hold its inverse.
static void visit(VASurfaceID surface, size_t sample_bytes, int writes) {
    VAImage image;
    uint8_t *start;
    OK(vaDeriveImage(display, surface, &image));
    OK(vaMapBuffer(display, image.buf, (void **)&start));
    for (size_t plane = 0; plane < 2; plane++)
        for (size_t y = 0; y < HEIGHT >> plane; y++)
            for (size_t x = 0; x < WIDTH * sample_bytes; x++) {
                uint8_t *byte = start + image.offsets[plane] + y * image.pitches[plane] + x;
                if (writes)
                    *byte = pattern(x, y + 99 * plane);
                else
                    SAME(*byte, 255 - pattern(x, y + 99 * plane));
            }
    OK(vaUnmapBuffer(display, image.buf));
    OK(vaDestroyImage(display, image.image_id));
}

static void invert(unsigned format, unsigned fourcc, size_t sample_bytes) {
    VASurfaceID from = new_surface(format, fourcc), to = new_surface(format, fourcc), *told;
    visit(from, sample_bytes, 1);
    for (cl_uint plane = 0; plane < 2; plane++) {
        cl_mem images[] = {MADE(create(context, CL_MEM_READ_ONLY, &from, plane, &status)),
                           MADE(create(context, CL_MEM_WRITE_ONLY, &to, plane, &status))};
        size_t size[] = {WIDTH >> plane, HEIGHT >> plane, 1};
        SAME(image_fact(images[0], CL_IMAGE_WIDTH), size[0]);
        SAME(image_fact(images[0], CL_IMAGE_HEIGHT), size[1]);
        SAME(image_fact(images[0], CL_IMAGE_ELEMENT_SIZE), sample_bytes << plane);
        SAME(image_fact(images[0], CL_IMAGE_VA_API_PLANE_INTEL), plane);
        OK(clGetMemObjectInfo(images[1], CL_MEM_VA_API_MEDIA_SURFACE_INTEL, sizeof told, &told, NULL));
        assert(told == &to);

        cl_event acquired, released;
        OK(acquire(queue, 2, images, 0, NULL, &acquired));
        uint8_t row[2 * WIDTH];
        OK(clEnqueueReadImage(queue, images[0], CL_TRUE, SIZES(0, 33, 0), SIZES(size[0], 1, 1), 0, 0, row,
                              NO_EVENTS));
        for (size_t x = 0; x < WIDTH * sample_bytes; x++)
            SAME(row[x], pattern(x, 33 + 99 * plane));
        OK(launch(INVERT, size, images[0], images[1]));
        OK(release(queue, 2, images, 0, NULL, &released));
        SAME(event_status(released), CL_COMPLETE);
        SAME(event_type(acquired), CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL);
        SAME(event_type(released), CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL);
        OK(clReleaseMemObject(images[0]));
        OK(clReleaseMemObject(images[1]));
    }
    visit(to, sample_bytes, 0);
}

static int synchronisations;

static VAStatus count_synchronisation(VADriverContextP driver, VASurfaceID surface) {
    synchronisations++;
    return VA_STATUS_SUCCESS;
}

static void planes(void) {
    invert(VA_RT_FORMAT_YUV420, VA_FOURCC_NV12, 1);
    int before = open_descriptors();
    invert(VA_RT_FORMAT_YUV420_10, VA_FOURCC_P010, 2);
    await_descriptors(before);
    SAME(synchronisations, 8);
}

static void an_application_may_synchronise_for_itself(void) {
    open_context((cl_context_properties[]){CL_CONTEXT_VA_API_DISPLAY_INTEL, (intptr_t)display,
                                           CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0});
    VASurfaceID surface = new_surface(VA_RT_FORMAT_YUV420, VA_FOURCC_NV12);
    cl_mem image = MADE(create(context, CL_MEM_READ_WRITE, &surface, 0, &status));
    cl_event gate = MADE(clCreateUserEvent(context, &status)), released;
    OK(acquire(queue, 1, &image, 1, &gate, NULL));
    OK(release(queue, 1, &image, 0, NULL, &released));
    SAME(event_status(released), CL_QUEUED);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &released));

    // The driver copies nothing: with no acquisition or release between, each sees the other's bytes.
    cl_mem both[] = {image, MADE(create(context, CL_MEM_READ_WRITE, &surface, 1, &status))};
    OK(acquire(queue, 2, both, NO_EVENTS));
    OK(clFinish(queue));
    visit(surface, 1, 1);
    for (int plane = 0; plane < 2; plane++)
        OK(launch(INVERT_IN_PLACE, SIZES(WIDTH >> plane, HEIGHT >> plane, 1), both[plane], NULL));
    OK(clFinish(queue));
    visit(surface, 1, 0);
    SAME(synchronisations, 0);
}

static void CL_CALLBACK read_and_release(cl_event event, cl_int reached, void *done) {
    static uint8_t texel;
    OK(clEnqueueReadImage(queue, held, CL_FALSE, SIZES(0, 0, 0), SIZES(1, 1, 1), 0, 0, &texel, NO_EVENTS));
    OK(release(queue, 1, &held, NO_EVENTS));
    OK(clSetUserEventStatus(done, CL_COMPLETE));
}

static void a_callback_may_release(void) {
    VASurfaceID surface = new_surface(VA_RT_FORMAT_YUV420, VA_FOURCC_NV12);
    held = MADE(create(context, CL_MEM_READ_WRITE, &surface, 0, &status));
    cl_event gate = MADE(clCreateUserEvent(context, &status)),
             done = MADE(clCreateUserEvent(context, &status)), acquired;
    OK(acquire(queue, 1, &held, 1, &gate, &acquired));
    OK(clSetEventCallback(acquired, CL_COMPLETE, read_and_release, done));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    alarm(60);
    OK(clWaitForEvents(1, &done));
}

// These stand for a media driver that exports what we cannot read.
static enum { UNKNOWN_MODIFIER, COMPRESSED, EXTRA_PLANE, TOO_HIGH, ODD_OFFSET, ODD_PITCH } fault;
static VAStatus (*real_export)(VADriverContextP, VASurfaceID, uint32_t, uint32_t, void *);

static VAStatus faulty_export(VADriverContextP driver, VASurfaceID surface, uint32_t type, uint32_t flags,
                              void *out) {
    VAStatus outcome = real_export(driver, surface, type, flags, out);
    VADRMPRIMESurfaceDescriptor *export = out;
    if (fault <= COMPRESSED)
        export->objects[0].drm_format_modifier = fault ? I915_FORMAT_MOD_Y_TILED_CCS : 0x0123456789;
    export->layers[1].num_planes += fault == EXTRA_PLANE;
    export->height += 4000 * (fault == TOO_HIGH);
    export->layers[1].offset[0] += 64 * (fault == ODD_OFFSET);
    export->layers[1].pitch[0] -= 16 * (fault == ODD_PITCH);
    return outcome;
}

static void refusals(void) {
    VASurfaceID surface = new_surface(VA_RT_FORMAT_YUV420, VA_FOURCC_NV12), unknown = 9999;
    VASurfaceID packed = new_surface(VA_RT_FORMAT_YUV422, VA_FOURCC_YUY2);
    REFUSED(create(context, CL_MEM_READ_WRITE, &unknown, 0, &status), CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);
    REFUSED(create(context, CL_MEM_READ_WRITE, NULL, 0, &status), CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);
    REFUSED(create(context, CL_MEM_READ_WRITE, &surface, 2, &status), CL_INVALID_VALUE);
    REFUSED(create(context, CL_MEM_ALLOC_HOST_PTR, &surface, 0, &status), CL_INVALID_VALUE);
    REFUSED(create(context, CL_MEM_READ_WRITE, &packed, 0, &status), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

    cl_mem image = MADE(create(context, CL_MEM_READ_WRITE, &surface, 0, &status));
    cl_mem plain = MADE(clCreateBuffer(context, 0, 4, NULL, &status));
    for (int round = 0; round < 2; round++) {
        SAME(launch(INVERT_IN_PLACE, SIZES(1, 1, 1), image, NULL),
             CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
        SAME(clEnqueueCopyImageToBuffer(queue, image, plain, SIZES(0, 0, 0), SIZES(1, 1, 1), 0, NO_EVENTS),
             CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
        SAME(release(queue, 1, &image, NO_EVENTS), CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
        SAME(acquire(queue, 2, (cl_mem[]){image, plain}, NO_EVENTS), CL_INVALID_MEM_OBJECT);
        OK(acquire(queue, 1, &image, NO_EVENTS));
        SAME(acquire(queue, 1, &image, NO_EVENTS), CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL);
        OK(release(queue, 1, &image, NO_EVENTS));
    }

    struct VADriverVTable *table = ((VADisplayContextP)display)->pDriverContext->vtable;
    real_export = table->vaExportSurfaceHandle;
    table->vaExportSurfaceHandle = faulty_export;
    int before = open_descriptors();
    for (fault = UNKNOWN_MODIFIER; fault <= ODD_PITCH; fault++)
        REFUSED(create(context, CL_MEM_READ_WRITE, &surface, 1, &status),
                fault <= EXTRA_PLANE ? CL_INVALID_IMAGE_FORMAT_DESCRIPTOR
                                     : CL_INVALID_VA_API_MEDIA_SURFACE_INTEL);
    SAME(open_descriptors(), before);
}

// The test has two GPUs, and the display is on the second.
static void only_the_displays_device_shares(void) {
    cl_device_id both[2], found;
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, both, NULL));
    assert(device == both[1]);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)platform,
                                          CL_CONTEXT_VA_API_DISPLAY_INTEL, (intptr_t)display, 0};
    REFUSED(clCreateContext(properties, 2, both, NULL, NULL, &status), CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL);
    cl_context by_type = MADE(clCreateContextFromType(properties, CL_DEVICE_TYPE_GPU, NULL, NULL, &status));
    OK(clGetContextInfo(by_type, CL_CONTEXT_DEVICES, sizeof found, &found, NULL));
    assert(found == device);
}

int main(int count, char **words) {
    int major, minor, second = open("/dev/dri/renderD129", O_RDWR);
    display = vaGetDisplayDRM(second < 0 ? open("/dev/dri/renderD128", O_RDWR) : second);
    OK(vaInitialize(display, &major, &minor));
    find_device();
    clGetDeviceIDsFromVA_APIMediaAdapterINTEL_fn list = EXTENSION(clGetDeviceIDsFromVA_APIMediaAdapterINTEL);
    OK(list(platform, CL_VA_API_DISPLAY_INTEL, display, CL_PREFERRED_DEVICES_FOR_VA_API_INTEL, 1, &device,
            NULL));
    open_context((cl_context_properties[]){CL_CONTEXT_VA_API_DISPLAY_INTEL, (intptr_t)display, 0});
    create = EXTENSION(clCreateFromVA_APIMediaSurfaceINTEL);
    acquire = EXTENSION(clEnqueueAcquireVA_APIMediaSurfacesINTEL);
    release = EXTENSION(clEnqueueReleaseVA_APIMediaSurfacesINTEL);
    // No video engine runs here, so there is nothing to wait for.
    ((VADisplayContextP)display)->pDriverContext->vtable->vaSyncSurface = count_synchronisation;
    SCENARIO(planes);
    SCENARIO(a_callback_may_release);
    SCENARIO(an_application_may_synchronise_for_itself);
    SCENARIO(refusals);
    SCENARIO(only_the_displays_device_shares);
    return 2;
}
