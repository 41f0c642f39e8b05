// What SPIR-V can ask for and OpenCL C cannot.

#include "libocl.h"

// Before version 1.4, a texel of integers has whichever sign its image has.
#define INTEGERS(IMAGE, POSITION) \
    HELPER bool is_signed(read_write IMAGE image) { \
        return get_image_channel_data_type(image) <= CLK_SIGNED_INT32; \
    } \
    BUILTIN int4 read_image_integers(read_write IMAGE image, POSITION at) { \
        return is_signed(image) ? read_imagei(image, at) : as_int4(read_imageui(image, at)); \
    } \
    BUILTIN void write_image_integers(read_write IMAGE image, POSITION at, int4 texel) { \
        if (is_signed(image)) \
            write_imagei(image, at, texel); \
        else \
            write_imageui(image, at, as_uint4(texel)); \
    }
INTEGERS(image1d_t, int)
INTEGERS(image1d_buffer_t, int)
INTEGERS(image1d_array_t, int2)
INTEGERS(image2d_t, int2)
INTEGERS(image2d_array_t, int4)
INTEGERS(image3d_t, int4)
