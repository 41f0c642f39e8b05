//! Constructs whose lowering is more than one instruction for another.

use crate::ir::interpret::Environment;
use crate::ir::{Module, Op};
use cruller_gen::program::{Constant, Surface};

use super::{compile, request};

#[rustfmt::skip]
const VALUES: [u64; 14] = [
    0, 1, 2, 5, 0x7F, 0x80, 0x1000, 0x7FFF_FFFF, 0x8000_0000, 0x1_FFFF_FFFF,
    0x0123_4567_89AB_CDEF, 0xFEDC_BA98_7654_3210, 1 << 63, u64::MAX,
];

/// Runs the first kernel with a buffer for one `ulong`, and by-value arguments after it.
fn run(module: &Module, arguments: &[&[u64]]) -> u64 {
    let (function, mut environment) = (&module.functions[0], Environment::default());
    let info = function.kernel.as_ref().unwrap();
    environment.buffers =
        vec![(Surface::Argument(0), vec![0; 8]), (Surface::Data, module.data.bytes.clone())];
    environment.local = vec![0; info.local_bytes as usize];
    environment.private = vec![0; info.private_bytes as usize];
    for (argument, words) in (1..).zip(arguments) {
        let dwords = words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        environment
            .inputs
            .extend((0..).map(|dword| Constant::Value { argument, dword }).zip(dwords));
    }
    environment.run(module, function, &[]).unwrap_or_else(|trap| panic!("{trap}\n{module}"));
    u64::from_le_bytes(environment.buffers[0].1[..].try_into().unwrap())
}

/// Checks the body of a function of `a` and `b` against `model`, on every pair of values.
fn check(body: &str, model: impl Fn(u64, u64) -> u64) {
    let source = format!(
        "ulong f(ulong a, ulong b) {{ {body} }}
        kernel void k(global ulong *out, ulong a, ulong b) {{ *out = f(a, b); }}"
    );
    let module = compile(&request(source, ""));
    for (a, b) in VALUES.into_iter().flat_map(|a| VALUES.map(|b| (a, b))) {
        assert_eq!(run(&module, &[&[a], &[b]]), model(a, b), "{body} with a = {a:#x}, b = {b:#x}");
    }
}

#[test]
fn integers_of_odd_widths() {
    for bits in [2, 7, 13, 24, 33, 48] {
        let unsigned = |x: u64| x & u64::MAX >> (64 - bits);
        let signed = |x: u64| (x << (64 - bits)).cast_signed() >> (64 - bits);
        let check = |body: &str, model: &dyn Fn(u64, u64) -> u64| {
            check(
                &format!("typedef _BitInt({bits}) S; typedef unsigned _BitInt({bits}) U; {body}"),
                model,
            );
        };
        check("return (U)a * (U)b - (U)b;", &|a, b| unsigned(a.wrapping_mul(b).wrapping_sub(b)));
        check("return (S)b > 0 ? (S)a / (S)b : (S)a < (S)b;", &|a, b| {
            if signed(b) > 0 {
                (signed(a) / signed(b)) as u64
            } else {
                (signed(a) < signed(b)).into()
            }
        });
        check("volatile S kept = a; return kept >> 1;", &|a, _| (signed(a) >> 1) as u64);
        check("return __builtin_clzg((U)a, 99) * 100 + __builtin_ctzg((U)b, 99);", &|a, b| {
            let count = |x, zeros: u32| if unsigned(x) == 0 { 99 } else { u64::from(zeros) };
            count(a, (a << (64 - bits)).leading_zeros()) * 100 + count(b, b.trailing_zeros())
        });
        check("S r; return __builtin_mul_overflow((S)a, (S)b, &r) ? 12345 : (long)r;", &|a, b| {
            let product = i128::from(signed(a)) * i128::from(signed(b));
            if product == signed(product as u64).into() { product as u64 } else { 12345 }
        });
    }
}

#[test]
fn integers_wider_than_a_long() {
    let wide = "typedef unsigned _BitInt(128) W; volatile W w = (W)a << 40 ^ b ^ -((W)5 << 70);";
    let model = |a, b| u128::from(a) << 40 ^ u128::from(b) ^ (5_u128 << 70).wrapping_neg();
    check(&format!("{wide} return w >> 50;"), |a, b| (model(a, b) >> 50) as u64);
    check(&format!("{wide} return w == -((W)5 << 70);"), |a, b| {
        (model(a, b) == model(0, 0)).into()
    });
}

#[test]
fn idioms_that_become_intrinsics() {
    check("return __builtin_bswap64(a) ^ __builtin_bitreverse16(b);", |a, b| {
        a.swap_bytes() ^ u64::from((b as u16).reverse_bits())
    });
    check("uint n = b & 63; return n ? a << n | ~a >> (64 - n) : a;", |a, b| {
        ((u128::from(a) << 64 | u128::from(!a)) << (b & 63) >> 64) as u64
    });
    check("return __builtin_rotateright8(a, b);", |a, b| (a as u8).rotate_right(b as u32).into());
    check("ulong r; return __builtin_mul_overflow(a, b, &r) ? 3 : r;", |a, b| {
        a.checked_mul(b).unwrap_or(3)
    });
    check("return sub_sat((long)a, (long)b);", |a, b| {
        a.cast_signed().saturating_sub(b.cast_signed()) as u64
    });
    check("return __builtin_isfpclass(as_float((uint)a), 0x2A1);", |a, _| {
        let x = f32::from_bits(a as u32);
        (x.to_bits() == 1 << 31 || x == f32::INFINITY || (x.is_subnormal() && x > 0.0)).into()
    });
    check("return __builtin_isfpclass(as_double(a), 0x2A2);", |a, _| {
        let (x, is_quiet) = (f64::from_bits(a), a << 1 >= 0xFFF << 52);
        (is_quiet || a == 1 << 63 || x == f64::INFINITY || (x.is_subnormal() && x > 0.0)).into()
    });
}

#[test]
fn vectors_change_shape_and_take_any_index() {
    check("return as_uchar16((ulong2)(a, b))[b % 16];", |a, b| {
        [a, b].map(u64::to_le_bytes).concat()[b as usize % 16].into()
    });
    check("ushort4 v = as_ushort4(a); v[b % 4] = 9; return as_ulong(v);", |a, b| {
        a & !(0xFFFF << (b % 4 * 16)) | 9 << (b % 4 * 16)
    });
    check("return as_ulong(as_float2(a).yx);", |a, _| a.rotate_left(32));
    check("return any(as_char8(a) > as_char8(b));", |a, b| {
        a.to_le_bytes().into_iter().zip(b.to_le_bytes()).any(|(a, b)| a as i8 > b as i8).into()
    });
}

#[test]
fn passing_on_an_unset_variable_keeps_the_path() {
    let source = "ulong either(ulong x, bool is_set) { return is_set ? x : 7; }
        kernel void k(global ulong *out, ulong a) {
            ulong x;
            bool is_set = a != 0;
            if (is_set) x = 100 / a;
            *out = either(x, is_set);
        }";
    let module = compile(&request(source, ""));
    assert_eq!([0, 5].map(|a| run(&module, &[&[a]])), [7, 20]);
}

#[test]
fn a_large_switch_finds_each_case() {
    let cases = [0, 2, 5, 0x80, 0x1000, 1 << 31, 1 << 63, u64::MAX];
    let arms: String =
        cases.iter().zip(2..).map(|(key, n)| format!("case {key}UL: return b / {n};")).collect();
    check(&format!("switch (a) {{ {arms} }} return 77;"), |a, b| {
        cases.iter().zip(2..).find(|&(&key, _)| key == a).map_or(77, |(_, n)| b / n)
    });
}

#[test]
fn blocks_are_copied_moved_and_filled() {
    let filled = "uchar m[300]; for (int i = 0; i < 300; i++) m[i] = i * a;";
    let digest = "ulong sum = 0; for (int i = 0; i < 300; i++) sum = sum * 3 + m[i]; return sum;";
    let check = |change: &str, model: fn(&mut [u8], usize)| {
        check(&format!("{filled} b %= 50; {change}; {digest}"), |a, b| {
            let mut bytes: Vec<_> = (0..300).map(|i| a.wrapping_mul(i) as u8).collect();
            model(&mut bytes, (b % 50) as usize);
            bytes.into_iter().fold(0_u64, |sum, byte| sum.wrapping_mul(3).wrapping_add(byte.into()))
        });
    };
    check("__builtin_memcpy(m + 150, m + b % 8, 139)", |m, b| {
        m.copy_within(b % 8..b % 8 + 139, 150)
    });
    check("__builtin_memmove(m + 10, m + b, 200)", |m, b| m.copy_within(b..b + 200, 10));
    check("__builtin_memmove(m + 10, m + b, b)", |m, b| m.copy_within(b..2 * b, 10));
    check("__builtin_memset(m + b, b, 23)", |m, b| m[b..b + 23].fill(b as u8));
}

#[test]
fn a_struct_argument_needs_memory_only_for_a_variable_index() {
    let words = [0x1122_3344_5566_7788, 0x99AA_BBCC_DDEE_FF00];
    for (expression, expected, private_bytes) in
        [("s.l", 0x0011_2233_4455_6677, 0), ("s.c[s.i & 7]", 0xFF, 16)]
    {
        let source = format!(
            "struct __attribute__((packed)) S {{ uchar i; ulong l; uchar c[7]; }};
            kernel void k(global ulong *out, struct S s) {{ *out = {expression}; }}"
        );
        let module = compile(&request(source, ""));
        assert_eq!(run(&module, &[&words]), expected);
        assert_eq!(module.functions[0].kernel.as_ref().unwrap().private_bytes, private_bytes);
    }
}

#[test]
fn constants_keep_their_pointers() {
    let source = "constant short numbers[] = {1, 2, 3};
        constant short *constant table[] = {numbers + 2, 0, numbers};
        kernel void k(global ulong *out, int i) { *out = *table[i]; }";
    let data = compile(&request(source, "")).data;
    let target = |&at: &u32| u64::from_le_bytes(data.bytes[at as usize..][..8].try_into().unwrap());
    let numbers: Vec<_> = data.pointers.iter().map(|at| data.bytes[target(at) as usize]).collect();
    assert_eq!(numbers, [3, 1]);
}

#[test]
fn a_load_stays_behind_a_barrier_despite_restrict() {
    let source = "kernel void k(global int *restrict p, global int *restrict q) {
        int before = *p; barrier(CLK_GLOBAL_MEM_FENCE); *q = *p - before; }";
    let module = compile(&request(source, ""));
    let ops = module.functions[0].insts().map(|inst| inst.op);
    let order: Vec<_> = ops.filter(|op| matches!(op, Op::Load(..) | Op::Barrier)).collect();
    assert!(matches!(order[..], [Op::Load(..), Op::Barrier, Op::Load(..)]), "{module}");
}
