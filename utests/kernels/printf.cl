kernel void scalars(int n, float x) {
    printf("%d [%-6i] [%06d] [%+d] %u %#o %#x %X\n", n, n, n, -n, n, -n, -n, -n);
    long wide = n * 0x100000000L;
    printf("%hhd %hhu %hd %hu %ld %lx\n", (char)n, (uchar)n, (short)n, (ushort)n, wide, wide);
    printf("%f [%7.2f] %.3e %g %G\n", x, -x, x, x, x * 1e-10f);
    printf("%c [%3c] %s [%4.2s] 100%%\n", 'A', 'B', "text", "text");
}

kernel void vectors(int n) {
    printf("%#v4hhx %d\n", (uchar4)(0, 1, 2, 3) + (uchar)n, 1);
    printf("%v3hd %d\n", (short3)(0, 1, 2) + (short)(n - 256), 2);
    printf("%v2hlu %v2ld\n", (uint2)(n, n + 1), (long2)((long)n << 32, -1));
    printf("%.2v8hlf\n", (float8)(0, 1, 2, 3, 4, 5, 6, 7) + n / 1000.0f);
    printf("%v16hhx\n", (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, n));
}

#ifdef cl_khr_fp64
kernel void doubles(double x) {
    printf("%.17g %.1e\n", x, x * 1e300);
    printf("%.3v2lf\n", (double2)(x, x + x));
}
#endif

kernel void divergent(global int *results) {
    int id = get_global_id(0), result = 0;
    for (int turn = 0; turn < id % 4; turn++)
        result |= printf("%02d turn %d\n", id, turn);
    results[id] = result;
}
