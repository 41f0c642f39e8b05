// Intel's block reads and writes. Element `k` of a lane is number `k * width + lane` of the block.

#include "image.h"
#include "lanes.h"

HELPER uint nth(uint k) { return k * __gen_narrow_width() + __gen_lane(); }

typedef struct {
    Storage storage;
    // In bytes and rows.
    int2 size;
} Plane;

#define PLANE_OF(ACCESS) \
    STORAGE(ACCESS, image2d_t) \
    HELPER Plane plane_of(ACCESS image2d_t image) { \
        Storage storage = storage_of(image); \
        return (Plane){storage, get_image_dim(image) * (int2)(storage.texel_bytes, 1)}; \
    }
PLANE_OF(read_only) PLANE_OF(write_only) PLANE_OF(read_write)

HELPER bool holds(Plane plane, int2 at, int bytes) {
    return at.x >= 0 && at.x + bytes <= plane.size.x && (uint)at.y < plane.size.y;
}

// Beyond the edge, the last texel repeats.
HELPER uchar byte_near(Plane plane, int x, int y) {
    int texel = plane.storage.texel_bytes;
    return *byte_at(plane.storage, clamp(x & -texel, 0, plane.size.x - texel) + (x & (texel - 1)), y);
}

// An element that is not aligned, or not inside, goes byte by byte.
#define ELEMENTS(T) \
    HELPER T load_##T(Plane plane, int2 at) { \
        at.y = clamp(at.y, 0, plane.size.y - 1); \
        if (holds(plane, at, sizeof(T)) && (at.x | plane.storage.row_pitch) % sizeof(T) == 0) \
            return *(global T *)byte_at(plane.storage, at.x, at.y); \
        ulong value = 0; \
        _Pragma("nounroll") for (int i = sizeof(T) - 1; i >= 0; i--) \
            value = value << 8 | byte_near(plane, at.x + i, at.y); \
        return value; \
    } \
    HELPER void store(Plane plane, int2 at, T value) { \
        if (holds(plane, at, sizeof(T)) && (at.x | plane.storage.row_pitch) % sizeof(T) == 0) { \
            *(global T *)byte_at(plane.storage, at.x, at.y) = value; \
            return; \
        } \
        _Pragma("nounroll") for (int i = 0; i < (int)sizeof(T); i++) \
            if (holds(plane, at + (int2)(i, 0), 1)) \
                *byte_at(plane.storage, at.x + i, at.y) = value >> 8 * i; \
    }
ELEMENTS(uchar) ELEMENTS(ushort) ELEMENTS(uint) ELEMENTS(ulong)

#define PLACE(T, corner, width, k) corner + (int2)(nth(k) % width * sizeof(T), nth(k) / width)
#define FOR_ELEMENTS(k, v, T) FOR_LANES(k, (int)(sizeof(v) / sizeof(T)))
#define ELEMENT(v, T, k) ((private T *)&v)[k]

#define IN_IMAGE(NAME, T, N, READ, WRITE) \
    BUILTIN T##N intel_sub_group_media_block_read##NAME##N(int2 corner, int width, int height, \
                                                           READ image2d_t image) { \
        T##N v; \
        FOR_ELEMENTS(k, v, T) ELEMENT(v, T, k) = load_##T(plane_of(image), PLACE(T, corner, width, k)); \
        return v; \
    } \
    BUILTIN void intel_sub_group_media_block_write##NAME##N(int2 corner, int width, int height, \
                                                            T##N v, WRITE image2d_t image) { \
        FOR_ELEMENTS(k, v, T) if (nth(k) < width * height) \
            store(plane_of(image), PLACE(T, corner, width, k), ELEMENT(v, T, k)); \
    } \
    BUILTIN T##N intel_sub_group_block_read##NAME##N(READ image2d_t image, int2 corner) { \
        return intel_sub_group_media_block_read##NAME##N(corner, __gen_width(), 16, image); \
    } \
    BUILTIN void intel_sub_group_block_write##NAME##N(WRITE image2d_t image, int2 corner, T##N v) { \
        intel_sub_group_media_block_write##NAME##N(corner, __gen_width(), 16, v, image); \
    }

#define BLOCK(NAME, T, N) \
    BUILTIN T##N intel_sub_group_block_read##NAME##N(const global T *p) { \
        T##N v; \
        FOR_ELEMENTS(k, v, T) ELEMENT(v, T, k) = p[nth(k)]; \
        return v; \
    } \
    BUILTIN void intel_sub_group_block_write##NAME##N(global T *p, T##N v) { \
        FOR_ELEMENTS(k, v, T) p[nth(k)] = ELEMENT(v, T, k); \
    } \
    IN_IMAGE(NAME, T, N, read_only, write_only) IN_IMAGE(NAME, T, N, read_write, read_write)
#define BLOCKS(NAME, T) BLOCK(NAME, T, ) BLOCK(NAME, T, 2) BLOCK(NAME, T, 4) BLOCK(NAME, T, 8)
BLOCKS(, uint) BLOCKS(_ui, uint) BLOCKS(_ul, ulong)
BLOCKS(_us, ushort) BLOCK(_us, ushort, 16) BLOCKS(_uc, uchar) BLOCK(_uc, uchar, 16)
