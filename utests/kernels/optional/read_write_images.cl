#define X (int)get_global_id(0)
#define Y (int)get_global_id(1)
#define Z (int)get_global_id(2)

#define FENCE atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item)

// The second read must see the first write.
#define ADVANCE(TYPE, AT) \
    kernel void advance_##TYPE(read_write TYPE image) { \
        write_imageui(image, AT, read_imageui(image, AT).yzwx + get_image_width(image)); \
        FENCE; \
        write_imageui(image, AT, read_imageui(image, AT) * 3); \
    }
ADVANCE(image1d_t, X)
ADVANCE(image1d_buffer_t, X)
ADVANCE(image1d_array_t, (int2)(X, Y))
ADVANCE(image2d_t, (int2)(X, Y))
ADVANCE(image2d_array_t, (int4)(X, Y, Z, 0))
ADVANCE(image3d_t, (int4)(X, Y, Z, 0))

// Reads the first row of both images, and copies it to the second row of one.
#define COPY_ROW(SUFFIX, T) \
    kernel void copy_row_##SUFFIX(global T (*out)[2], read_write image2d_t image, read_only image2d_t same) { \
        T texel = read_image##SUFFIX(image, (int2)(X, 0)); \
        out[X][0] = texel; \
        out[X][1] = read_image##SUFFIX(same, (int2)(X, 0)); \
        write_image##SUFFIX(image, (int2)(X, 1), texel); \
    }
COPY_ROW(f, float4) COPY_ROW(i, int4) COPY_ROW(ui, uint4)

kernel void mirror(global float *out, read_write image2d_t image) {
    write_imagef(image, (int2)(X, Y), X + 100 * Y);
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    out[get_global_linear_id()] = read_imagef(image, (int2)(get_local_size(0) - 1 - X, Y)).x;
}
