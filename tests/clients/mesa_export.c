// A compute shader writes a buffer, a texture and a renderbuffer. Mesa exports them, and the CPU
// checks and inverts their pages. Another shader must then see that.

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <libdrm/drm_fourcc.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) || (fprintf(stderr, "not so: %s\n", #condition), exit(1), 0))
#define INTEROP(name, ...) ((int (*)())eglGetProcAddress("eglGLInterop" name "MESA"))(display, context, __VA_ARGS__)

// Iris packs objects of up to 1 MiB together, and takes one out by drawing.
enum { WIDTH = 600, HEIGHT = 440, WORDS = WIDTH * HEIGHT };

// The layouts are those of Mesa's `mesa_glinterop.h`, which Debian does not install.
struct device {
    uint32_t version, slot[4], vendor, id;
};
struct object {
    uint32_t version, target, name, level, access, private_bytes;
    void *private;
};
struct layout {
    uint32_t version;
    int dma_buf;
    uint32_t format;
    ptrdiff_t offset, bytes;
    uint32_t view[4], private_bytes, width, height, depth, pitch;
    uint64_t modifier;
};
struct flush {
    uint32_t version;
    GLsync *sync;
    int *sync_file;
};

static const char *const PRELUDE =
    "#version 430\n"
    "layout(local_size_x = 8, local_size_y = 8) in;"
    "layout(std430, binding = 0) buffer Words { uint words[]; };"
    "layout(rgba8, binding = 0) uniform image2D first;"
    "layout(rgba8, binding = 1) uniform image2D second;"
    "void main() {"
    "    ivec2 at = ivec2(gl_GlobalInvocationID.xy);"
    "    uint index = at.y * gl_NumWorkGroups.x * 8 + at.x, value = index * 2654435761u;";

static void dispatch(const char *rest) {
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 2, (const char *[]){PRELUDE, rest}));
    glDispatchCompute(WIDTH / 8, HEIGHT / 8, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    REQUIRE(glGetError() == GL_NO_ERROR);
}

static void await(int sync_file) {
    REQUIRE(poll(&(struct pollfd){sync_file, POLLIN}, 1, -1) == 1 && close(sync_file) == 0);
}

static void invert(const struct layout *layout) {
    int dma_buf = layout->dma_buf;
    char *pages = mmap(NULL, lseek(dma_buf, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);
    REQUIRE(pages != MAP_FAILED);
    struct dma_buf_sync sync = {DMA_BUF_SYNC_RW};
    REQUIRE(ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &sync) == 0);
    for (uint32_t index = 0; index < WORDS; index++) {
        size_t x = index % WIDTH * 4, y = index / WIDTH;
        size_t tiled = y / 32 * 32 * layout->pitch + x / 16 * 512 + y % 32 * 16 + x % 16;
        uint32_t *word = (uint32_t *)(pages + layout->offset + (layout->modifier ? tiled : 4 * index));
        REQUIRE(*word == index * 2654435761u);
        *word = ~*word;
    }
    sync.flags |= DMA_BUF_SYNC_END;
    REQUIRE(ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &sync) == 0);
}

int main(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    REQUIRE(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    REQUIRE(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    struct device device = {1};
    REQUIRE(INTEROP("QueryDeviceInfo", &device) == 0 && device.vendor == 0x8086);

    GLuint buffer, textures[2], renderbuffer;
    glCreateBuffers(1, &buffer);
    glNamedBufferData(buffer, 4 * WORDS, NULL, GL_DYNAMIC_READ);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glCreateTextures(GL_TEXTURE_2D, 2, textures);
    glTextureStorage2D(textures[0], 1, GL_RGBA8, WIDTH, HEIGHT);
    glCreateRenderbuffers(1, &renderbuffer);
    glNamedRenderbufferStorage(renderbuffer, GL_RGBA8, WIDTH, HEIGHT);
    // A compute shader reaches a renderbuffer only through a texture with the same storage.
    EGLImage image = eglCreateImage(display, context, EGL_GL_RENDERBUFFER, (void *)(size_t)renderbuffer, NULL);
    glBindTexture(GL_TEXTURE_2D, textures[1]);
    PFNGLEGLIMAGETARGETTEXSTORAGEEXTPROC adopt = (void *)eglGetProcAddress("glEGLImageTargetTexStorageEXT");
    adopt(GL_TEXTURE_2D, image, NULL);
    glBindImageTextures(0, 2, textures);
    dispatch("words[index] = value;"
             "imageStore(first, at, unpackUnorm4x8(value));"
             "imageStore(second, at, unpackUnorm4x8(value)); }");

    struct object objects[] = {
        {2, GL_ARRAY_BUFFER, buffer}, {2, GL_TEXTURE_2D, textures[0]}, {2, GL_RENDERBUFFER, renderbuffer}};
    int sync_file = -1;
    REQUIRE(INTEROP("FlushObjects", 3, objects, &(struct flush){1, NULL, &sync_file}) == 0);
    await(sync_file);
    for (int index = 0; index < 3; index++) {
        struct layout layout = {2};
        REQUIRE(INTEROP("ExportObject", &objects[index], &layout) == 0);
        REQUIRE(layout.modifier == (index ? I915_FORMAT_MOD_Y_TILED : DRM_FORMAT_MOD_LINEAR));
        invert(&layout);
    }

    dispatch("words[index] = uint(words[index] == ~value"
             "    && packUnorm4x8(imageLoad(first, at)) == ~value"
             "    && packUnorm4x8(imageLoad(second, at)) == ~value); }");
    EGLSync native = eglCreateSync(display, EGL_SYNC_NATIVE_FENCE_ANDROID, NULL);
    GLsync sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    REQUIRE(glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX) != GL_WAIT_FAILED);
    await(((PFNEGLDUPNATIVEFENCEFDANDROIDPROC)eglGetProcAddress("eglDupNativeFenceFDANDROID"))(display, native));
    const uint32_t *verdicts = glMapNamedBufferRange(buffer, 0, 4 * WORDS, GL_MAP_READ_BIT);
    for (int index = 0; index < WORDS; index++)
        REQUIRE(verdicts[index] == 1);
}
