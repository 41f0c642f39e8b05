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
    // The logarithms of a tile's rows, and of the bytes in each of its columns.
    uint row_shift, column_shift;
    uint swizzle_bits;
} Storage;

// The facts are `ImageFact`'s `RowPitch`, `LayerRows` and `Tiles`.
#define STORAGE(ACCESS, IMAGE) \
    PRIMITIVE global uchar *__gen_image_texels_##ACCESS##_##IMAGE(ACCESS IMAGE); \
    PRIMITIVE uint3 __gen_image_storage_##ACCESS##_##IMAGE(ACCESS IMAGE); \
    HELPER Storage storage_of(ACCESS IMAGE image) { \
        uint3 facts = __gen_image_storage_##ACCESS##_##IMAGE(image); \
        return (Storage){__gen_image_texels_##ACCESS##_##IMAGE(image), facts.x, facts.y, \
                         facts.z & 0xff, facts.z >> 8 & 0xf, facts.z >> 12 & 0xf, facts.z >> 16}; \
    }

PRIMITIVE bool __gen_may_swizzle(void);

// A row of tiles is a row of columns. A linear image's hold one byte (`gen/src/image/tiling.rs`).
HELPER global uchar *byte_at(Storage storage, uint x, uint y) {
    uint row = y & ((1 << storage.row_shift) - 1), byte = x & ((1 << storage.column_shift) - 1);
    uint offset = (y - row) * storage.row_pitch + ((x - byte) << storage.row_shift)
                + (row << storage.column_shift) + byte;
    if (__gen_may_swizzle())
        offset ^= __builtin_popcount(offset & storage.swizzle_bits) % 2 * 64;
    return storage.start + offset;
}
