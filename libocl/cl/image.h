// Where an image's texels lie.

#include "libocl.h"

// Each layout has a width of coordinates, a way from those to a column, a row and a slice or layer,
// and says whether it has layers, and whether it is made of lines.
#define LINE(F, ...) F(, LINE_POSITION, false, true, __VA_ARGS__)
#define LINE_ARRAY(F, ...) F(2, LINE_ARRAY_POSITION, true, true, __VA_ARGS__)
#define PLANE(F, ...) F(2, PLANE_POSITION, false, false, __VA_ARGS__)
#define PLANE_ARRAY(F, ...) F(4, FULL_POSITION, true, false, __VA_ARGS__)
#define VOLUME(F, ...) F(4, FULL_POSITION, false, false, __VA_ARGS__)

// A surface has each line in a row of its own.
HELPER int3 on_surface(int3 at, bool is_lines) { return is_lines ? at.xzy : at; }

#define LINE_POSITION(T, at) (T##3)(at, 0, 0)
#define LINE_ARRAY_POSITION(T, at) (T##3)(at.x, 0, at.y)
#define PLANE_POSITION(T, at) (T##3)(at, 0)
#define FULL_POSITION(T, at) at.xyz

// An image as plain memory, which the data cache keeps coherent within a launch.
typedef struct {
    global uchar *start;
    uint row_pitch, layer_rows, texel_bytes;
    bool is_tiled;
} Storage;

// The facts are `ImageFact`'s `RowPitch`, `LayerRows` and `Packing`.
#define STORAGE(ACCESS, IMAGE) \
    PRIMITIVE global uchar *__gen_image_texels_##ACCESS##_##IMAGE(ACCESS IMAGE); \
    PRIMITIVE uint3 __gen_image_storage_##ACCESS##_##IMAGE(ACCESS IMAGE); \
    HELPER Storage storage_of(ACCESS IMAGE image) { \
        uint3 facts = __gen_image_storage_##ACCESS##_##IMAGE(image); \
        return (Storage){__gen_image_texels_##ACCESS##_##IMAGE(image), facts.x, facts.y, \
                         facts.z & 0xff, facts.z >> 8}; \
    }

// A Y tile is 32 rows high, and lies in columns of 16 bytes (`gen/src/image/tiling.rs`).
HELPER global uchar *byte_at(Storage storage, uint x, uint y) {
    uint tiled = (y & -32) * storage.row_pitch + (x & -16) * 32 + y % 32 * 16 + x % 16;
    return storage.start + (storage.is_tiled ? tiled : y * storage.row_pitch + x);
}
