// The functions of Intel's sub-group extensions.

#pragma clang system_header

#define __FUNCTION __attribute__((overloadable, convergent))
#define __WIDTHS(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8) F(T##16)

#define __SHUFFLES(T) \
    __FUNCTION T intel_sub_group_shuffle(T, uint), intel_sub_group_shuffle_xor(T, uint), \
        intel_sub_group_shuffle_down(T, T, uint), intel_sub_group_shuffle_up(T, T, uint);
__WIDTHS(__SHUFFLES, char) __WIDTHS(__SHUFFLES, uchar) __WIDTHS(__SHUFFLES, short)
__WIDTHS(__SHUFFLES, ushort) __WIDTHS(__SHUFFLES, int) __WIDTHS(__SHUFFLES, uint)
__WIDTHS(__SHUFFLES, long) __WIDTHS(__SHUFFLES, ulong) __WIDTHS(__SHUFFLES, float)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__SHUFFLES(double)
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SHUFFLES(half)
#endif
#pragma OPENCL EXTENSION all : disable

#define __BROADCAST(T) __FUNCTION T intel_sub_group_broadcast(T, uint);
#define __SCANS(T, OPERATION) \
    __FUNCTION T intel_sub_group_reduce_##OPERATION(T), \
        intel_sub_group_scan_exclusive_##OPERATION(T), intel_sub_group_scan_inclusive_##OPERATION(T);
#define __NARROW(T) __WIDTHS(__BROADCAST, T) __SCANS(T, add) __SCANS(T, min) __SCANS(T, max)
__NARROW(char) __NARROW(uchar) __NARROW(short) __NARROW(ushort)

#ifdef __opencl_c_read_write_images
#define __ACCESSES(F, NAME, T) F(NAME, T, read_only, write_only) F(NAME, T, read_write, read_write)
#else
#define __ACCESSES(F, NAME, T) F(NAME, T, read_only, write_only)
#endif
#define __IMAGE_BLOCK(NAME, T, READ, WRITE) \
    __FUNCTION T intel_sub_group_block_read##NAME(READ image2d_t, int2); \
    __FUNCTION void intel_sub_group_block_write##NAME(WRITE image2d_t, int2, T);
#define __MEDIA_BLOCK(NAME, T, READ, WRITE) \
    __FUNCTION T intel_sub_group_media_block_read##NAME(int2, int, int, READ image2d_t); \
    __FUNCTION void intel_sub_group_media_block_write##NAME(int2, int, int, T, WRITE image2d_t);
#define __BLOCK(NAME, T, N) \
    __FUNCTION T##N intel_sub_group_block_read##NAME##N(const global T *); \
    __FUNCTION void intel_sub_group_block_write##NAME##N(global T *, T##N); \
    __ACCESSES(__IMAGE_BLOCK, NAME##N, T##N)
#define __MEDIA(NAME, T, N) __BLOCK(NAME, T, N) __ACCESSES(__MEDIA_BLOCK, NAME##N, T##N)
#define __COUNTS(F, NAME, T) F(NAME, T, ) F(NAME, T, 2) F(NAME, T, 4) F(NAME, T, 8)
__COUNTS(__BLOCK, , uint) __COUNTS(__BLOCK, _ul, ulong) __COUNTS(__MEDIA, _ui, uint)
__COUNTS(__MEDIA, _us, ushort) __MEDIA(_us, ushort, 16)
__COUNTS(__MEDIA, _uc, uchar) __MEDIA(_uc, uchar, 16)
#undef __FUNCTION
#undef __WIDTHS
#undef __SHUFFLES
#undef __BROADCAST
#undef __SCANS
#undef __NARROW
#undef __ACCESSES
#undef __IMAGE_BLOCK
#undef __MEDIA_BLOCK
#undef __BLOCK
#undef __MEDIA
#undef __COUNTS
