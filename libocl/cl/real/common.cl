// Common functions.

#include "math.h"

BUILTIN real min(real x, real y) { return CLANG_BUILTIN(fmin)(x, y); }
BUILTIN real max(real x, real y) { return CLANG_BUILTIN(fmax)(x, y); }
BUILTIN real clamp(real x, real low, real high) { return min(max(x, low), high); }
BUILTIN real degrees(real radians) { return radians * (real)57.295779513082320877; }
BUILTIN real radians(real degrees) { return degrees * (real)0.017453292519943295769; }
BUILTIN real mix(real x, real y, real a) { return mad(y - x, a, x); }
BUILTIN real step(real edge, real x) { return x < edge ? 0.0f : 1.0f; }
BUILTIN real sign(real x) { return isnan(x) ? 0.0f : copysign(x == 0.0f ? 0.0f : 1.0f, x); }

BUILTIN real smoothstep(real low, real high, real x) {
    real t = clamp((x - low) / (high - low), (real)0.0f, (real)1.0f);
    return t * t * mad(-2.0f, t, 3.0f);
}
