#define CORNER(TYPE, AT) \
    kernel void mark_##TYPE(write_only TYPE image, int4 at) { write_imageui(image, AT, 77); } \
    kernel void see_##TYPE(global uchar *out, read_only TYPE image, int4 at) { *out = read_imageui(image, AT).x; }
CORNER(image1d_t, at.x)
CORNER(image1d_buffer_t, at.x)
CORNER(image1d_array_t, at.xy)
CORNER(image2d_t, at.xy)
CORNER(image2d_array_t, at)
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
CORNER(image3d_t, at)
#endif

kernel void mark_word(global uint *words, ulong last) { words[last] = 77; }

#define ENDS(SPACE) \
    kernel void ends_of_##SPACE(global uint *out, SPACE uint *words, ulong last) { \
        out[get_global_id(0)] = words[get_global_id(0) * last]; \
    }
ENDS(global) ENDS(constant)

// The group is a line along any axis.
kernel void reverse(global uint *out, local uint *places) {
    uint place = get_local_id(0) + get_local_id(1) + get_local_id(2);
    places[place] = place;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[place] = places[get_local_size(0) * get_local_size(1) * get_local_size(2) - 1 - place];
}

kernel void print_a_line(void) { printf("%031v8ld\n", (long8)(0, 1, 2, 3, 4, 5, 6, 7) + (long)get_global_id(0)); }
