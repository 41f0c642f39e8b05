// Many values live at once. A thread has 128 registers; a 32-bit value takes two of them at SIMD16
// and one at SIMD8.
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define FORTY(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3)
#define EIGHTY(f) FORTY(f, 1) FORTY(f, 2)
#define TWO_HUNDRED(f) EIGHTY(f) FORTY(f, 3) FORTY(f, 4) FORTY(f, 5)

#define WORD(n) uint v##n = n * (a + 1) + 7;
#define WIDE(n) ulong v##n = (ulong)(a + n) << n % 29;
#define BYTE(n) uchar v##n = (a >> n % 23) + n;
#define UNIFORM(n) uint v##n = n * (b + 1);
#define STIR(n) v##n = v##n * 5 + carry; carry ^= v##n >> 3;
#define FLIP(n) v##n ^= carry + n;
#define FOLD(n) carry = carry * 31 + v##n;

PORTABLE_ONCE(pressure_fits_simd8) {
    uint carry = a;
    EIGHTY(WORD)
    for (uint round = b % 3; round; round--) { EIGHTY(STIR) }
    EIGHTY(FOLD)
    return carry;
}

PORTABLE_ONCE(pressure_spills) {
    uint carry = a;
    TWO_HUNDRED(WORD)
    for (uint round = b % 3; round; round--) { TWO_HUNDRED(STIR) }
    TWO_HUNDRED(FOLD)
    return carry;
}

// Ivy Bridge has scratch space for 384 registers.
#define HUNDRED_AND_SIXTY(f, n) FORTY(f, n##1) FORTY(f, n##2) FORTY(f, n##3) FORTY(f, n##4)
#define MANY(f) TWO_HUNDRED(f) HUNDRED_AND_SIXTY(f, 1) HUNDRED_AND_SIXTY(f, 2)
PORTABLE_ONCE(pressure_beyond_scratch_space) {
    uint carry = a;
    MANY(WORD)
    for (uint round = a % 3; round; round--) { MANY(STIR) }
    MANY(FOLD)
    return carry;
}

// A spill under a partial mask must leave the other lanes' values alone.
PORTABLE_ONCE(pressure_in_divergent_loop) {
    uint carry = b;
    TWO_HUNDRED(WORD)
    for (uint round = a % 4; round; round--) {
        EIGHTY(STIR)
        if (carry & 1) { NOTE(carry); FORTY(STIR, 3) if (carry & 2) continue; }
        else { FORTY(FLIP, 4) FORTY(FLIP, 3) if (carry % 5 == 0) break; }
        FORTY(STIR, 5)
    }
    TWO_HUNDRED(FOLD)
    return carry;
}

PORTABLE_ONCE(pressure_of_longs) {
    ulong carry = b;
    EIGHTY(WIDE)
    for (uint round = a % 3; round; round--) { EIGHTY(STIR) }
    EIGHTY(FOLD)
    return carry ^ carry >> 32;
}

PORTABLE_ONCE(pressure_of_mixed_widths) {
    uint carry = a, table[5] = {1, 2, 3, 4, 5};
    FORTY(WORD, 1) FORTY(BYTE, 2) FORTY(WIDE, 3) FORTY(UNIFORM, 4) FORTY(BYTE, 5)
    for (uint round = 1 + b % 2; round; round--) {
        EIGHTY(STIR) FORTY(STIR, 3) FORTY(STIR, 5)
        table[carry % 5] += carry;
        { uint carry = b + round; FORTY(STIR, 4) }
    }
    TWO_HUNDRED(FOLD)
    return carry + table[a % 5];
}

// The values are uniform in the loop, and differ between lanes after it.
PORTABLE_ONCE(pressure_of_escaping_uniforms) {
    uint carry = b, round = 0;
    TWO_HUNDRED(UNIFORM)
    do { TWO_HUNDRED(STIR) } while (round++ < a % 3);
    TWO_HUNDRED(FOLD)
    return carry;
}

// Every value moves to its neighbour's place on each trip.
#define PASS_ON(n) { uint held = v##n; v##n = carry; carry = held; }
PORTABLE_ONCE(pressure_of_rotating_values) {
    uint carry = b;
    TWO_HUNDRED(WORD)
    for (uint round = a % 5; round; round--) { TWO_HUNDRED(PASS_ON) NOTE(carry); }
    TWO_HUNDRED(FOLD)
    return carry;
}
