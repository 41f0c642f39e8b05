// Fills a VA-API surface through the media driver, and checks the pages that the GPU would see.
// Usage: media_surface NV12|P010

#include <fcntl.h>
#include <libdrm/drm_fourcc.h>
#include <linux/dma-buf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <va/va_drm.h>
#include <va/va_drmcommon.h>

#define REQUIRE(condition) ((condition) || (fprintf(stderr, "not so: %s\n", #condition), exit(1), 0))
#define VA(call) REQUIRE((call) == VA_STATUS_SUCCESS)

// Neither fills its last tile.
enum { WIDTH = 322, HEIGHT = 202 };

static uint8_t pattern(int frame, int plane, int x, int y) {
    return (x + 1000 * y + 7 * plane + 3 * frame) * 2654435761u >> 24;
}

// A row of Y tiles is a sequence of columns, each 16 bytes wide and 32 high.
static size_t tiled(size_t pitch, int x, int y) {
    return y / 32 * 32 * pitch + x / 16 * 512 + y % 32 * 16 + x % 16;
}

static void fill(VADisplay display, VASurfaceID surface, int row_bytes, int frame) {
    VAImage image;
    uint8_t *bytes;
    VA(vaDeriveImage(display, surface, &image));
    VA(vaMapBuffer(display, image.buf, (void **)&bytes));
    for (int plane = 0; plane < 2; plane++)
        for (int y = 0; y < HEIGHT >> plane; y++)
            for (int x = 0; x < row_bytes; x++)
                bytes[image.offsets[plane] + y * image.pitches[plane] + x] = pattern(frame, plane, x, y);
    VA(vaUnmapBuffer(display, image.buf));
    VA(vaDestroyImage(display, image.image_id));
}

static void check(const VADRMPRIMESurfaceDescriptor *layout, int row_bytes, int frame) {
    int dma_buf = layout->objects[0].fd;
    const uint8_t *pages = mmap(NULL, layout->objects[0].size, PROT_READ, MAP_SHARED, dma_buf, 0);
    REQUIRE(pages != MAP_FAILED);
    struct dma_buf_sync sync = {DMA_BUF_SYNC_READ};
    REQUIRE(ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &sync) == 0);
    for (int plane = 0; plane < 2; plane++) {
        const uint8_t *start = pages + layout->layers[plane].offset[0];
        for (int y = 0; y < HEIGHT >> plane; y++)
            for (int x = 0; x < row_bytes; x++)
                REQUIRE(start[tiled(layout->layers[plane].pitch[0], x, y)] == pattern(frame, plane, x, y));
    }
    sync.flags |= DMA_BUF_SYNC_END;
    REQUIRE(ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &sync) == 0);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    int is_deep = arguments[1][0] == 'P', row_bytes = WIDTH << is_deep, major, minor;
    VADisplay display = vaGetDisplayDRM(open("/dev/dri/renderD128", O_RDWR));
    VA(vaInitialize(display, &major, &minor));
    VASurfaceID surface;
    VASurfaceAttrib fourcc = {
        VASurfaceAttribPixelFormat,
        VA_SURFACE_ATTRIB_SETTABLE,
        {VAGenericValueTypeInteger, {is_deep ? VA_FOURCC_P010 : VA_FOURCC_NV12}},
    };
    int format = is_deep ? VA_RT_FORMAT_YUV420_10 : VA_RT_FORMAT_YUV420;
    VA(vaCreateSurfaces(display, format, WIDTH, HEIGHT, &surface, 1, &fourcc, 1));
    fill(display, surface, row_bytes, 0);

    VADRMPRIMESurfaceDescriptor layout;
    int flags = VA_EXPORT_SURFACE_READ_ONLY | VA_EXPORT_SURFACE_SEPARATE_LAYERS;
    VA(vaExportSurfaceHandle(display, surface, VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2, flags, &layout));
    REQUIRE(layout.num_objects == 1 && layout.num_layers == 2);
    REQUIRE(layout.objects[0].drm_format_modifier == I915_FORMAT_MOD_Y_TILED);
    REQUIRE(lseek(layout.objects[0].fd, 0, SEEK_END) >= layout.objects[0].size);
    check(&layout, row_bytes, 0);

    fill(display, surface, row_bytes, 1);
    VA(vaDestroySurfaces(display, &surface, 1));
    VA(vaTerminate(display));
    check(&layout, row_bytes, 1);
}
