// Shares objects of Mesa's. Only compute shaders use them, since nothing else is simulated.

#include "sharing.h"

#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <libdrm/drm_fourcc.h>
#include <pthread.h>

// Iris keeps objects of up to 1 MiB inside others, and takes the 3D pipeline to move them out.
// So these are larger, and only a corner is used.
#define LARGE SIZES(2048, 520, 1)
enum { WORDS = 1 << 12 };

static EGLDisplay display;
static EGLContext gl;
static cl_context_properties properties[7];

static EGLContext new_context(EGLContext shared) {
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, shared, version);
}

static void open_gl(void) {
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    assert(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    gl = new_context(NULL);
    assert(gl && eglMakeCurrent(display, NULL, NULL, gl));
    cl_context_properties named[] = {CL_CONTEXT_PLATFORM,
                                     (intptr_t)platform,
                                     CL_GL_CONTEXT_KHR,
                                     (intptr_t)gl,
                                     CL_EGL_DISPLAY_KHR,
                                     (intptr_t)display,
                                     0};
    memcpy(properties, named, sizeof named);
}

// The shader has a buffer of `words`, its position `at`, and that position's `index`.
static void compute(const size_t *sizes, const char *declaration, const char *statement) {
    const char *text[] = {
        "#version 430\nlayout(local_size_x = 1) in; layout(std430, binding = 0) buffer B { uint words[]; };",
        declaration,
        "void main() { ivec3 at = ivec3(gl_WorkGroupID), size = ivec3(gl_NumWorkGroups);"
        "uint index = (at.z * size.y + at.y) * size.x + at.x;",
        statement,
        "}",
    };
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 5, text);
    glUseProgram(program);
    glDispatchCompute(sizes[0], sizes[1], sizes[2]);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    OK(glGetError());
}

static GLuint new_buffer(void) {
    GLuint buffer;
    glCreateBuffers(1, &buffer);
    glNamedBufferStorage(buffer, 4 << 20, NULL, GL_MAP_READ_BIT);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    return buffer;
}

static const uint32_t *words_of(GLuint buffer) {
    glFinish();
    return glMapNamedBufferRange(buffer, 0, 4 << 20, GL_MAP_READ_BIT);
}

static GLuint new_texture(GLenum target, GLenum format, GLsizei levels, const size_t *size) {
    GLuint texture;
    glCreateTextures(target, 1, &texture);
    if (target == GL_TEXTURE_1D)
        glTextureStorage1D(texture, levels, format, size[0]);
    else if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY)
        glTextureStorage3D(texture, levels, format, size[0], size[1], size[2]);
    else
        glTextureStorage2D(texture, levels, format, size[0], size[1]);
    OK(glGetError());
    return texture;
}

static GLuint texture_of(EGLImage image) {
    void (*attach)(GLenum, EGLImage) = (void *)eglGetProcAddress("glEGLImageTargetTexture2DOES");
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    attach(GL_TEXTURE_2D, image);
    OK(glGetError());
    return texture;
}

static cl_mem shared_texture(GLenum target, GLint level, GLuint texture) {
    return clCreateFromGLTexture(context, CL_MEM_READ_WRITE, target, level, texture, &status);
}

static void check_name(cl_mem memory, cl_gl_object_type kind, GLuint name) {
    cl_uint told[2];
    OK(clGetGLObjectInfo(memory, told, told + 1));
    SAME(told[0], kind);
    SAME(told[1], name);
}

// Nothing is flushed or finished by hand: acquiring and releasing must do that.
static void a_buffer_and_a_texture(void) {
    const size_t *size = SIZES(70, 45, 1);
    GLuint buffer = new_buffer(), texture = new_texture(GL_TEXTURE_2D, GL_RGBA8, 1, LARGE);
    cl_mem both[] = {MADE(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, &status)),
                     MADE(shared_texture(GL_TEXTURE_2D, 0, texture))};
    check_name(both[0], CL_GL_OBJECT_BUFFER, buffer);
    check_name(both[1], CL_GL_OBJECT_TEXTURE2D, texture);
    glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_RGBA8);
    const char *image = "layout(binding = 0, rgba8) uniform image2D image;";
    compute(size, image,
            "words[index] = index; imageStore(image, at.xy, unpackUnorm4x8(index * 2654435761u));");

    OK(clEnqueueAcquireGLObjects(queue, 2, both, NO_EVENTS));
    OK(launch(TRIPLE, SIZES(70 * 45, 1, 1), both[0], NULL));
    OK(launch(INVERT_IN_PLACE, size, both[1], NULL));
    OK(clEnqueueReleaseGLObjects(queue, 2, both, NO_EVENTS));

    compute(size, image, "words[index] += packUnorm4x8(imageLoad(image, at.xy));");
    const uint32_t *words = words_of(buffer);
    for (uint32_t index = 0; index < 70 * 45; index++)
        SAME(words[index], 3 * index + ~(index * 2654435761u));
}

typedef struct {
    GLenum target;
    GLsizei levels;
    size_t size[3];
    const char *gl_type, *gl_position, *cl_type, *cl_position;
} Kind;

// GL numbers each texel. The host checks that, and a kernel doubles it.
static void round_trip(Kind kind) {
    int face = kind.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X, is_face = face >= 0 && face < 6;
    const size_t *used = SIZES(40, kind.size[1], kind.size[2]), count = used[0] * used[1] * used[2];
    GLuint results = new_buffer(), texture;
    if (kind.target == GL_TEXTURE_BUFFER) {
        glCreateTextures(kind.target, 1, &texture);
        glTextureBufferRange(texture, GL_R32UI, new_buffer(), 256, 4 * kind.size[0]);
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, results);
    } else {
        texture = new_texture(is_face ? GL_TEXTURE_CUBE_MAP : kind.target, GL_R32UI, kind.levels, kind.size);
    }
    cl_mem image = MADE(shared_texture(kind.target, 0, texture));
    glBindImageTexture(0, texture, 0, GL_TRUE, 0, GL_READ_WRITE, GL_R32UI);
    char declaration[99], text[400];
    sprintf(declaration, "layout(binding = 0, r32ui) uniform uimage%s image;", kind.gl_type);
    sprintf(text, "imageStore(image, %s, uvec4(index + 1));", kind.gl_position);
    compute(used, declaration, text);

    OK(clEnqueueAcquireGLObjects(queue, 1, &image, NO_EVENTS));
    uint32_t *texels = calloc(count, 4);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0, 0, 0), used, 0, 0, texels, NO_EVENTS));
    for (size_t index = 0; index < count; index++)
        SAME(texels[index], index + 1);
    sprintf(text,
            "kernel void k(read_only %1$s from, write_only %1$s to) {"
            "int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);"
            "write_imageui(to, %2$s, 2 * read_imageui(from, %2$s)); }",
            kind.cl_type, kind.cl_position);
    OK(launch(text, used, image, image));
    OK(clEnqueueReleaseGLObjects(queue, 1, &image, NO_EVENTS));

    sprintf(text, "words[index] = imageLoad(image, %s).x;", kind.gl_position);
    compute(used, declaration, text);
    const uint32_t *words = words_of(results);
    for (size_t index = 0; index < count; index++)
        SAME(words[index], 2 * (index + 1));
}

static void kinds_of_texture(void) {
    Kind kinds[] = {
        {GL_TEXTURE_BUFFER, 1, {300, 1, 1}, "Buffer", "at.x", "image1d_buffer_t", "at.x"},
        {GL_TEXTURE_2D, 5, {8000, 37, 1}, "2D", "at.xy", "image2d_t", "at.xy"},
        {GL_TEXTURE_RECTANGLE, 1, {8000, 37, 1}, "2DRect", "at.xy", "image2d_t", "at.xy"},
        {GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, 1, {256, 256, 1}, "Cube", "ivec3(at.xy, 3)", "image2d_t", "at.xy"},
        {GL_TEXTURE_2D_ARRAY, 1, {2000, 43, 5}, "2DArray", "at", "image2d_array_t", "at"},
        {GL_TEXTURE_3D, 1, {2000, 31, 5}, "3D", "at", "image3d_t", "at"},
    };
    for (size_t index = 0; index < sizeof kinds / sizeof *kinds; index++) {
        printf("%s\n", kinds[index].gl_type);
        round_trip(kinds[index]);
    }
}

static void small_textures(void) {
    round_trip((Kind){GL_TEXTURE_1D, 1, {300, 1, 1}, "1D", "at.x", "image1d_t", "at.x"});
    // With levels or without, its layers would fit in the same one tile.
    REFUSED(
        shared_texture(GL_TEXTURE_2D_ARRAY, 0, new_texture(GL_TEXTURE_2D_ARRAY, GL_RGBA8, 1, SIZES(4, 4, 2))),
        CL_INVALID_OPERATION);
}

static void layers_with_levels(void) {
    round_trip((Kind){GL_TEXTURE_2D_ARRAY, 11, {2000, 43, 5}, "2DArray", "at", "image2d_array_t", "at"});
    round_trip((Kind){GL_TEXTURE_3D, 11, {2000, 43, 5}, "3D", "at", "image3d_t", "at"});
}

// A kernel writes one colour, and GL's sampler must find the same.
static void colour_survives(GLuint texture, const char *prefix, const char *suffix, int channels,
                            float green) {
    cl_mem image = MADE(shared_texture(GL_TEXTURE_2D, 0, texture));
    char text[200], declaration[99];
    sprintf(text, "kernel void k(write_only image2d_t to) { write_image%s(to, " AT ", (%s4)(1, %g, 0, 1)); }",
            suffix,
            *prefix == 'i' ? "int"
            : *prefix      ? "uint"
                           : "float",
            green);
    OK(clEnqueueAcquireGLObjects(queue, 1, &image, NO_EVENTS));
    OK(launch(text, SIZES(8, 8, 1), image, NULL));
    OK(clEnqueueReleaseGLObjects(queue, 1, &image, NO_EVENTS));
    GLuint results = new_buffer();
    glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glBindTextureUnit(0, texture);
    sprintf(declaration, "layout(binding = 0) uniform %ssampler2D image;", prefix);
    compute(SIZES(4, 1, 1), declaration,
            "words[index] = floatBitsToUint(float(texelFetch(image, ivec2(7), 0)[index]));");
    float want[] = {1, channels > 1 ? green : 0, 0, 1};
    OK(memcmp(words_of(results), want, sizeof want));
    glDeleteBuffers(1, &results);
}

static void formats(void) {
#define SIZED(ending, prefix, suffix, green) \
    { \
        {GL_R##ending, GL_RG##ending, GL_RGBA##ending}, prefix, suffix, green \
    }
    struct {
        GLenum formats[3];
        const char *prefix, *suffix;
        float green;
    } rows[] = {
        SIZED(8, "", "f", 1),         SIZED(16, "", "f", 1),       SIZED(8_SNORM, "", "f", -1),
        SIZED(16_SNORM, "", "f", -1), SIZED(16F, "", "f", -3),     SIZED(32F, "", "f", -3),
        SIZED(8I, "i", "i", -3),      SIZED(16I, "i", "i", -300),  SIZED(32I, "i", "i", -7e4),
        SIZED(8UI, "u", "ui", 200),   SIZED(16UI, "u", "ui", 4e4), SIZED(32UI, "u", "ui", 7e4),
    };
    for (size_t row = 0; row < 12; row++)
        for (int order = 0; order < 3; order++) {
            GLuint texture = new_texture(GL_TEXTURE_2D, rows[row].formats[order], 1, LARGE);
            colour_survives(texture, rows[row].prefix, rows[row].suffix, 1 << order, rows[row].green);
        }
    // GL's unsized format is stored as its texels were first given.
    GLenum given[][2] = {
        {GL_RGBA, GL_UNSIGNED_BYTE}, {GL_BGRA, GL_UNSIGNED_BYTE}, {GL_RGBA, GL_UNSIGNED_SHORT}};
    for (int index = 0; index < 3; index++) {
        GLuint texture;
        glGenTextures(1, &texture);
        glBindTexture(GL_TEXTURE_2D, texture);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 600, 500, 0, given[index][0], given[index][1], NULL);
        colour_survives(texture, "", "f", 4, 1);
    }
}

// No shader can reach a renderbuffer, so a texture is made of the same memory.
static void a_renderbuffer(void) {
    GLuint renderbuffer, results = new_buffer();
    glCreateRenderbuffers(1, &renderbuffer);
    glNamedRenderbufferStorage(renderbuffer, GL_RGBA8, 600, 500);
    cl_mem image = MADE(clCreateFromGLRenderbuffer(context, CL_MEM_WRITE_ONLY, renderbuffer, &status));
    check_name(image, CL_GL_OBJECT_RENDERBUFFER, renderbuffer);
    OK(clEnqueueAcquireGLObjects(queue, 1, &image, NO_EVENTS));
    OK(launch("kernel void k(write_only image2d_t to) { write_imagef(to, " AT ", (float4)(convert_float2(" AT
              ") / 255, 0, 0)); }",
              SIZES(50, 37, 1), image, NULL));
    OK(clEnqueueReleaseGLObjects(queue, 1, &image, NO_EVENTS));

    texture_of(eglCreateImage(display, gl, EGL_GL_RENDERBUFFER, (void *)(uintptr_t)renderbuffer, NULL));
    compute(SIZES(50, 37, 1), "layout(binding = 0) uniform sampler2D image;",
            "words[index] = packUnorm4x8(texelFetch(image, at.xy, 0));");
    const uint32_t *words = words_of(results);
    for (uint32_t index = 0; index < 50 * 37; index++)
        SAME(words[index], index % 50 | index / 50 << 8);
}

static uint32_t first_word(cl_mem memory) {
    uint32_t word;
    OK(clEnqueueAcquireGLObjects(queue, 1, &memory, NO_EVENTS));
    OK(launch(TRIPLE, SIZES(1, 1, 1), memory, NULL));
    OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, 4, &word, NO_EVENTS));
    OK(clEnqueueReleaseGLObjects(queue, 1, &memory, NO_EVENTS));
    return word;
}

// Mesa gives a busy buffer new memory when all of it is overwritten.
static void a_buffer_is_followed_when_it_moves(void) {
    static uint32_t words[1 << 20];
    GLuint buffer;
    glCreateBuffers(1, &buffer);
    glNamedBufferData(buffer, sizeof words, words, GL_DYNAMIC_DRAW);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    cl_mem shared = MADE(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, &status));
    for (words[0] = 1; words[0] < 4; words[0]++) {
        compute(SIZES(1, 1, 1), "", "words[1] = words[0];");
        glNamedBufferSubData(buffer, 0, sizeof words, words);
        SAME(first_word(shared), 3 * words[0]);
    }
    SAME(words_of(buffer)[0], 9);
}

static void another_context_of_the_group_is_awaited(void) {
    GLuint buffer = new_buffer();
    cl_mem shared = MADE(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, &status));
    assert(eglMakeCurrent(display, NULL, NULL, new_context(gl)));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    compute(SIZES(1, 1, 1), "", "words[0] = 5;");
    SAME(first_word(shared), 15);
}

// As a video player's are, this texture is made of a later part of a dma-buf, with blue first.
static void a_texture_of_an_egl_image(void) {
    GLuint whole = new_texture(GL_TEXTURE_2D, GL_RGBA8, 1, LARGE), part;
    glBindImageTexture(0, whole, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    compute(SIZES(1, 64, 1), "layout(binding = 0) writeonly uniform image2D image;",
            "imageStore(image, at.xy, vec4(at.y, 1, 2, 3) / 255);");
    PFNEGLEXPORTDMABUFIMAGEMESAPROC export = (void *)eglGetProcAddress("eglExportDMABUFImageMESA");
    int dma_buf, pitch;
    assert(export(display, eglCreateImage(display, gl, EGL_GL_TEXTURE_2D, (void *)(uintptr_t)whole, NULL),
                  &dma_buf, &pitch, NULL));
    EGLAttrib plane[] = {EGL_WIDTH,
                         64,
                         EGL_HEIGHT,
                         32,
                         EGL_LINUX_DRM_FOURCC_EXT,
                         DRM_FORMAT_ARGB8888,
                         EGL_DMA_BUF_PLANE0_FD_EXT,
                         dma_buf,
                         EGL_DMA_BUF_PLANE0_OFFSET_EXT,
                         32 * pitch,
                         EGL_DMA_BUF_PLANE0_PITCH_EXT,
                         pitch,
                         EGL_NONE};
    part = texture_of(eglCreateImage(display, NULL, EGL_LINUX_DMA_BUF_EXT, NULL, plane));
    cl_mem image = MADE(shared_texture(GL_TEXTURE_2D, 0, part));
    cl_mem out = MADE(clCreateBuffer(context, 0, 4, NULL, &status));
    OK(clEnqueueAcquireGLObjects(queue, 1, &image, NO_EVENTS));
    OK(launch("kernel void k(read_only image2d_t image, global uchar4 *out) {"
              "*out = convert_uchar4_rte(255 * read_imagef(image, (int2)(0, 5))); }",
              SIZES(1, 1, 1), image, out));
    uint32_t texel;
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4, &texel, NO_EVENTS));
    SAME(texel, 3 << 24 | 37 << 16 | 1 << 8 | 2);
}

static cl_mem fenced_buffer;
static cl_event given_back;

static void *triple_after(void *fence) {
    cl_event event = MADE(clCreateEventFromGLsyncKHR(context, fence, &status));
    SAME(event_type(event), CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    SAME(clSetUserEventStatus(event, CL_COMPLETE), CL_INVALID_EVENT);
    SAME(clEnqueueMarkerWithWaitList(queue, 1, &event, NULL), CL_INVALID_EVENT);
    REFUSED(clCreateEventFromGLsyncKHR(context, (void *)&status, &status), CL_INVALID_GL_OBJECT);
    OK(clEnqueueAcquireGLObjects(queue, 1, &fenced_buffer, 1, &event, NULL));
    OK(launch(TRIPLE, SIZES(WORDS, 1, 1), fenced_buffer, NULL));
    OK(clEnqueueReleaseGLObjects(queue, 1, &fenced_buffer, 0, NULL, &given_back));
    return eglGetCurrentContext();
}

// First on GL's own thread, then on one that has no context and must be left with none.
static void fences(void) {
    GLuint buffer = new_buffer();
    fenced_buffer = MADE(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, &status));
    compute(SIZES(WORDS, 1, 1), "", "words[index] = index;");
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    cl_event event = MADE(clCreateEventFromGLsyncKHR(context, fence, &status));
    OK(clWaitForEvents(1, &event));
    SAME(glClientWaitSync(fence, 0, 0), GL_ALREADY_SIGNALED);
    assert(triple_after(fence) == gl);

    compute(SIZES(WORDS, 1, 1), "", "words[index]++;");
    fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
    pthread_t thread;
    void *left_current;
    assert(!pthread_create(&thread, NULL, triple_after, fence) && !pthread_join(thread, &left_current) &&
           !left_current);
    OK(clWaitForEvents(1, &given_back));
    const uint32_t *words = words_of(buffer);
    for (uint32_t index = 0; index < WORDS; index++)
        SAME(words[index], 3 * (3 * index + 1));
}

static void refusals(void) {
    cl_device_id found;
    OK(clGetGLContextInfoKHR(properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof found, &found, NULL));
    assert(found == device);
    properties[3] = (intptr_t)&found;
    REFUSED(clCreateContext(properties, 1, &device, NULL, NULL, &status),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);

    GLuint buffer = new_buffer(), texture = new_texture(GL_TEXTURE_2D, GL_RGBA8, 2, LARGE), view, samples;
    glGenTextures(1, &view);
    glTextureView(view, GL_TEXTURE_2D, texture, GL_RGBA8, 1, 1, 0, 1);
    glCreateRenderbuffers(1, &samples);
    glNamedRenderbufferStorageMultisample(samples, 4, GL_RGBA8, 8, 8);
    REFUSED(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, 999, &status), CL_INVALID_GL_OBJECT);
    REFUSED(clCreateFromGLBuffer(context, CL_MEM_ALLOC_HOST_PTR, buffer, &status), CL_INVALID_VALUE);
    REFUSED(clCreateFromGLRenderbuffer(context, CL_MEM_READ_WRITE, samples, &status), CL_INVALID_OPERATION);
    REFUSED(shared_texture(GL_TEXTURE_3D, 0, texture), CL_INVALID_GL_OBJECT);
    REFUSED(shared_texture(GL_ARRAY_BUFFER, 0, buffer), CL_INVALID_VALUE);
    REFUSED(shared_texture(GL_TEXTURE_2D, 1, texture), CL_INVALID_MIP_LEVEL);
    REFUSED(shared_texture(GL_TEXTURE_2D, 0, view), CL_INVALID_OPERATION);
    REFUSED(shared_texture(GL_TEXTURE_2D, 0, new_texture(GL_TEXTURE_2D, GL_RGB10_A2, 1, LARGE)),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    REFUSED(shared_texture(GL_TEXTURE_2D, 0,
                           new_texture(GL_TEXTURE_2D, GL_COMPRESSED_RED_RGTC1, 1, SIZES(4096, 1024))),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

    cl_mem shared = MADE(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, &status));
    cl_mem plain = MADE(clCreateBuffer(context, 0, 4, NULL, &status));
    int before = open_descriptors();
    for (int round = 0; round < 50; round++) {
        cl_mem image = MADE(shared_texture(GL_TEXTURE_2D, 0, texture));
        SAME(clEnqueueCopyImageToBuffer(queue, image, plain, SIZES(0, 0, 0), SIZES(1, 1, 1), 0, NO_EVENTS),
             CL_INVALID_OPERATION);
        OK(clEnqueueAcquireGLObjects(queue, 2, (cl_mem[]){shared, image}, NO_EVENTS));
        OK(clEnqueueReleaseGLObjects(queue, 2, (cl_mem[]){shared, image}, NO_EVENTS));
        OK(clReleaseMemObject(image));
    }
    await_descriptors(before);
    SAME(launch(TRIPLE, SIZES(1, 1, 1), shared, NULL), CL_INVALID_OPERATION);
    SAME(clEnqueueAcquireGLObjects(queue, 1, &plain, NO_EVENTS), CL_INVALID_GL_OBJECT);
    SAME(clGetGLTextureInfo(shared, CL_GL_TEXTURE_TARGET, sizeof view, &view, NULL), CL_INVALID_GL_OBJECT);
    OK(glGetError());
}

static void an_old_mesa_is_refused(void) {
    size_t size;
    REFUSED(clCreateContext(properties, 1, &device, NULL, NULL, &status),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    SAME(clGetGLContextInfoKHR(properties, CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, NULL, &size),
         CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

int main(int count, char **words) {
    find_device();
    open_gl();
    SCENARIO(an_old_mesa_is_refused);
    open_context(properties);
    SCENARIO(a_buffer_and_a_texture);
    SCENARIO(kinds_of_texture);
    SCENARIO(small_textures);
    SCENARIO(layers_with_levels);
    SCENARIO(formats);
    SCENARIO(a_renderbuffer);
    SCENARIO(a_buffer_is_followed_when_it_moves);
    SCENARIO(another_context_of_the_group_is_awaited);
    SCENARIO(a_texture_of_an_egl_image);
    SCENARIO(fences);
    SCENARIO(refusals);
    return 2;
}
