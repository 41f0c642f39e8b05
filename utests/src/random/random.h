
// What the random kernels need beyond that. The host has OpenCL's integer functions as exact
// arithmetic on 128 bits, for a type whose values run from `low` to `high`.

#define FOLD(x) v0 = v0 * 31 + (uint)(x) + (uint)((ulong)(x) >> 32);

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#else

typedef __int128 wide;
#define HOST(name) static wide host_##name(wide x, wide y, wide low, wide high)
#define ONES ((ulong)(high - low))
#define BITS __builtin_popcountl(ONES)

static wide saturate(wide x, wide low, wide high) { return x < low ? low : x > high ? high : x; }
HOST(min) { return x < y ? x : y; }
HOST(max) { return x < y ? y : x; }
HOST(add_sat) { return saturate(x + y, low, high); }
HOST(sub_sat) { return saturate(x - y, low, high); }
HOST(hadd) { return (x + y) >> 1; }
HOST(rhadd) { return (x + y + 1) >> 1; }
HOST(mul_hi) { return (unsigned __int128)x * y >> BITS; }
HOST(rotate) { return (unsigned __int128)(x & ONES) << (y & (BITS - 1)) | (x & ONES) >> (BITS - (y & (BITS - 1))); }
HOST(popcount) { return __builtin_popcountl(x & ONES); }
HOST(clz) { return x ? __builtin_clzl(x & ONES) - (64 - BITS) : BITS; }

#endif

