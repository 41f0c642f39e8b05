// Ten kernels of the corpus in GLSL, line for line. A binding or a location is the argument's index.
#define OUTPUT(T, name) layout(std430, binding = 0) buffer name##_block { T name[]; };
#define INPUT(index, T, name) layout(std430, binding = index) readonly buffer name##_block { T name[]; };
#define VALUE(index, T, name) layout(location = index) uniform T name;
#define GLOBAL ivec3(gl_GlobalInvocationID)
#define LOCAL ivec3(gl_LocalInvocationID)
#define TILE 16

#if defined(SGEMM_NAIVE) || defined(SGEMM_TILED)
OUTPUT(float, c) INPUT(1, float, a) INPUT(2, float, b)
VALUE(3, int, n) VALUE(4, int, depth)
#endif

#ifdef SGEMM_NAIVE
void main() {
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[GLOBAL.y * depth + k] * b[k * n + GLOBAL.x];
    c[GLOBAL.y * n + GLOBAL.x] = sum;
}
#endif

#ifdef SGEMM_TILED
shared float a_tile[TILE][TILE], b_tile[TILE][TILE];
void main() {
    float sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[LOCAL.y][LOCAL.x] = a[GLOBAL.y * depth + start + LOCAL.x];
        b_tile[LOCAL.y][LOCAL.x] = b[(start + LOCAL.y) * n + GLOBAL.x];
        barrier();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[LOCAL.y][k] * b_tile[k][LOCAL.x];
        barrier();
    }
    c[GLOBAL.y * n + GLOBAL.x] = sum;
}
#endif

#ifdef TRANSPOSE
OUTPUT(float, to) INPUT(1, float, from) VALUE(2, int, width) VALUE(3, int, height)
shared float tile[TILE][TILE + 1];
void main() {
    ivec2 corner = ivec2(gl_WorkGroupID) * TILE;
    tile[LOCAL.y][LOCAL.x] = from[(corner.y + LOCAL.y) * width + corner.x + LOCAL.x];
    barrier();
    to[(corner.x + LOCAL.y) * height + corner.y + LOCAL.x] = tile[LOCAL.x][LOCAL.y];
}
#endif

#ifdef NBODY
OUTPUT(vec4, accelerations) INPUT(1, vec4, bodies) VALUE(2, int, count) VALUE(3, float, softening)
void main() {
    vec3 here = bodies[GLOBAL.x].xyz, sum = vec3(0);
    for (int j = 0; j < count; j++) {
        vec4 other = bodies[j];
        vec3 d = other.xyz - here;
        float near = inversesqrt(dot(d, d) + softening);
        sum += d * (other.w * near * near * near);
    }
    accelerations[GLOBAL.x] = vec4(sum, 0);
}
#endif

#ifdef SPMV_CSR
OUTPUT(float, y) INPUT(1, int, starts) INPUT(2, int, columns)
INPUT(3, float, values) INPUT(4, float, x) VALUE(5, int, rows)
void main() {
    if (GLOBAL.x < rows) {
        float sum = 0;
        for (int j = starts[GLOBAL.x]; j < starts[GLOBAL.x + 1]; j++)
            sum += values[j] * x[columns[j]];
        y[GLOBAL.x] = sum;
    }
}
#endif

#ifdef HEAT3D
OUTPUT(float, to) INPUT(1, float, from)
VALUE(2, int, nx) VALUE(3, int, ny) VALUE(4, int, nz) VALUE(5, float, rate)
#define AT(x, y, z) (((z) * ny + (y)) * nx + (x))
void main() {
    int x = GLOBAL.x, y = GLOBAL.y;
    int west = max(x - 1, 0), east = min(x + 1, nx - 1), north = max(y - 1, 0), south = min(y + 1, ny - 1);
    float below = from[AT(x, y, 0)], here = below;
    for (int z = 0; z < nz; z++) {
        float above = z + 1 < nz ? from[AT(x, y, z + 1)] : here;
        float around = from[AT(west, y, z)] + from[AT(east, y, z)] + from[AT(x, north, z)] + from[AT(x, south, z)];
        to[AT(x, y, z)] = here + rate * (around + below + above - 6 * here);
        below = here;
        here = above;
    }
}
#endif

#ifdef CONVOLVE
OUTPUT(float, to) INPUT(1, float, from) INPUT(2, float, weights)
VALUE(3, int, width) VALUE(4, int, height) VALUE(5, int, radius)
void main() {
    int x = GLOBAL.x, y = GLOBAL.y, tap = 0;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += weights[tap++] * from[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    to[y * width + x] = sum;
}
#endif

#ifdef REDUCE_SUM
OUTPUT(float, sums) INPUT(1, float, from) VALUE(3, int, n)
shared float scratch[gl_WorkGroupSize.x];
void main() {
    uint id = gl_LocalInvocationID.x;
    scratch[id] = GLOBAL.x < n ? from[GLOBAL.x] : 0;
    barrier();
    for (uint stride = gl_WorkGroupSize.x / 2; stride > 0; stride >>= 1) {
        if (id < stride)
            scratch[id] += scratch[id + stride];
        barrier();
    }
    if (id == 0)
        sums[gl_WorkGroupID.x] = scratch[0];
}
#endif

#ifdef PHILOX
OUTPUT(uvec4, to) VALUE(1, int, key0) VALUE(2, int, key1)
void main() {
    uvec4 c = uvec4(GLOBAL.x, 0, 0, 0);
    uvec2 key = uvec2(key0, key1), high, low;
    for (int i = 0; i < 10; i++) {
        umulExtended(uvec2(0xcd9e8d57u, 0xd2511f53u), c.zx, high, low);
        c = uvec4(high.x ^ c.y ^ key.x, low.x, high.y ^ c.w ^ key.y, low.y);
        key += uvec2(0x9e3779b9u, 0xbb67ae85u);
    }
    to[GLOBAL.x] = c;
}
#endif

#ifdef COLLATZ
OUTPUT(uint, steps) VALUE(1, int, limit)
void main() {
    uint n = GLOBAL.x + 1, count = 0;
    for (; n != 1 && count < limit; count++) {
        if (n % 2 != 0)
            n = 3 * n + 1;
        else
            n /= 2;
    }
    steps[GLOBAL.x] = count;
}
#endif
