// Common and geometric functions.

#include "real/math.h"

BUILTIN float min(float x, float y) { return __builtin_fminf(x, y); }
BUILTIN float max(float x, float y) { return __builtin_fmaxf(x, y); }
BUILTIN float clamp(float x, float low, float high) { return min(max(x, low), high); }
BUILTIN float degrees(float radians) { return radians * 57.295779513082321f; }
BUILTIN float radians(float degrees) { return degrees * 0.017453292519943296f; }
BUILTIN float mix(float x, float y, float a) { return fma(y - x, a, x); }
BUILTIN float step(float edge, float x) { return x < edge ? 0.0f : 1.0f; }
BUILTIN float sign(float x) { return isnan(x) ? 0.0f : copysign(x == 0.0f ? 0.0f : 1.0f, x); }

BUILTIN float smoothstep(float low, float high, float x) {
    float t = clamp((x - low) / (high - low), 0.0f, 1.0f);
    return t * t * fma(-2.0f, t, 3.0f);
}

BUILTIN float dot(float a, float b) { return a * b; }
BUILTIN float length(float x) { return fabs(x); }
BUILTIN float normalize(float x) { return x == 0.0f || isnan(x) ? x : copysign(1.0f, x); }

BUILTIN float3 cross(float3 a, float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN float4 cross(float4 a, float4 b) { return (float4)(cross(a.xyz, b.xyz), 0.0f); }

#define OF_VECTORS(N) \
    BUILTIN float dot(float##N a, float##N b) { \
        float sum = a.x * b.x; \
        FOR_LANES(i, N - 1) sum = fma(a[i + 1], b[i + 1], sum); \
        return sum; \
    } \
    HELPER float largest_magnitude(float##N v) { \
        float largest = fabs(v.x); \
        FOR_LANES(i, N - 1) largest = max(largest, fabs(v[i + 1])); \
        return largest; \
    } \
    BUILTIN float length(float##N v) { \
        float factor = moderator(largest_magnitude(v)); \
        return __gen_sqrt(dot(v * factor, v * factor)) * invert_power_of_two(factor); \
    } \
    BUILTIN float##N normalize(float##N v) { \
        float largest = largest_magnitude(v); \
        float##N u = v * moderator(largest); \
        if (largest == INFINITY) \
            FOR_LANES(i, N) u[i] = isinf(v[i]) ? copysign(1.0f, v[i]) : 0.0f * v[i]; \
        float square = dot(u, u); \
        return square == 0.0f ? v : u * rsqrt(square); \
    }
OF_VECTORS(2)
OF_VECTORS(3)
OF_VECTORS(4)

#define OF_ANY_WIDTH(T) \
    BUILTIN float distance(T a, T b) { return length(a - b); } \
    BUILTIN float fast_length(T v) { return __gen_sqrt(dot(v, v)); } \
    BUILTIN float fast_distance(T a, T b) { return fast_length(a - b); } \
    BUILTIN T fast_normalize(T v) { return dot(v, v) < FLT_MIN ? v : v * __gen_rsqrt(dot(v, v)); }
OF_ANY_WIDTH(float)
OF_ANY_WIDTH(float2)
OF_ANY_WIDTH(float3)
OF_ANY_WIDTH(float4)
