//! Kernels with known answers. Each needs little more of the GPU than those before it.

use cruller_gen::batch::{Argument, Batch, ImageArgument, Range};
use cruller_gen::image::{Format, Tiling};
use cruller_gen::program::ImageAccess;

use super::bench::{Bench, Outcome, dwords, each, line, same};
use super::check::Check;
use super::thread::{Thread, lanes};

pub const ALL: &[Check] = &[
    Check::new("empty_batch", "a batch with no kernel runs to its end", |bench| {
        bench.finish(&mut Batch::new(&bench.gpu)?, None)
    }),
    Check::new("one_thread", "a thread gets its constants, and stores them", one_thread),
    Check::new("work_items", "groups of an odd size cover a range in three dimensions", work_items),
    Check::new("arithmetic", "32-bit arithmetic is right", |bench| {
        map(bench, "out[i] = x * y + (x >> 3) / (y % 999 + 1);", |_, x, y| {
            x.wrapping_mul(y).wrapping_add((x >> 3) / (y % 999 + 1))
        })
    }),
    Check::new("bytes", "bytes and shorts are loaded and stored alone", |bench| {
        let body =
            "((global uchar *)out)[4 * i + 1] = ((global const ushort *)in)[2 * i + 1] >> 4;";
        map(bench, body, |_, x, _| x >> 12 & 0xff00)
    }),
    Check::new("branches", "lanes part and meet again", branches),
    Check::new("long_integers", "64-bit arithmetic is right", |bench| {
        map(bench, "out[i] = upsample(x, y) * y / (x | 1) >> 7;", |_, x, y| {
            let wide = u64::from(x) << 32 | u64::from(y);
            ((wide.wrapping_mul(y.into()) / u64::from(x | 1)) >> 7) as u32
        })
    }),
    Check::new("constants", "a program's constants can be read", |bench| {
        let body = "constant uint primes[] = {2, 3, 5, 7, 11}; out[i] = primes[x % 5];";
        map(bench, body, |_, x, _| [2, 3, 5, 7, 11][x as usize % 5])
    }),
    Check::new("local_memory", "threads exchange values at a barrier", |bench| {
        let body = "local uint shared[64]; shared[i % 64] = x; barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = shared[63 - i % 64];";
        map(bench, body, |item, _, _| input(item ^ 63))
    }),
    Check::new("atomics", "no atomic addition is lost", |bench| {
        let body = "local uint sum; if (i % 64 == 0) sum = 0; barrier(CLK_LOCAL_MEM_FENCE);
            atomic_add(&sum, i); barrier(CLK_LOCAL_MEM_FENCE); atomic_add(out, sum);";
        map(bench, body, |item, _, _| if item == 0 { (0..ITEMS).sum::<u32>() * GROUP } else { 0 })
    }),
    Check::new("pointers", "a pointer that is chosen at run time reaches its buffer", |bench| {
        let body = "global const uint *volatile chosen = x & 4 ? in : out; out[i] = chosen[i] + 1;";
        map(bench, body, |_, x, _| if x & 4 == 0 { 1 } else { x.wrapping_add(1) })
    }),
    Check::new("private_memory", "no two threads share private memory", |bench| {
        let body = "uint own[37]; for (uint k = 0; k < 37; k++) own[(k + y % 37) % 37] = x + k;
            out[i] = own[0];";
        map(bench, body, |_, x, y| x.wrapping_add((37 - y % 37) % 37))
    }),
    Check::new("spills", "registers survive in scratch space", spills),
    Check::new("calls", "a function that is not inlined returns to its caller", calls),
    Check::new("two_launches", "a launch sees what the one before it wrote", two_launches),
    Check::new("math", "the built-in functions keep their bounds", math),
    Check::new("exact_division", "quotients and roots can be correctly rounded", exact_division),
    Check::new("doubles", "arithmetic on doubles is correctly rounded", |bench| {
        let body = "out[i] = as_ulong(sqrt(fma(x, 0.1, 3.0) / (y + 0.5)));";
        let exact = |x: f64, y: f64| (x.mul_add(0.1, 3.0) / (y + 0.5)).sqrt();
        map(bench, body, |_, x, y| exact(x.into(), y.into()).to_bits() as u32)
    }),
    Check::new("images", "an image is read through the sampler, and another is written", images),
    Check::new("timestamps", "the GPU's clock runs", timestamps),
];

/// Enough to fill every hardware thread of most parts.
const ITEMS: u32 = 4096;
const GROUP: u32 = 64;

fn input(index: u32) -> u32 {
    let mixed = (index + 1).wrapping_mul(0x9e37_79b9);
    mixed ^ mixed >> 15
}

/// A kernel in which each work-item `i` has the inputs `x` and `y`.
fn source(body: &str) -> String {
    format!(
        "kernel void k(global uint *out, global const uint *in) {{
            uint i = get_global_id(0), x = in[i], y = in[i ^ 1];
            {body}
        }}"
    )
}

fn output(bench: &Bench, source: &str, options: &str, range: Range) -> Outcome<Vec<u32>> {
    let items = range.global.iter().product::<u64>() as u32;
    let out = bench.buffer(&vec![0; items as usize])?;
    let inputs = bench.buffer(&(0..items).map(input).collect::<Vec<_>>())?;
    let arguments = [out.clone(), inputs].map(|span| Argument::Buffer(Some(span)));
    bench.launch(&bench.compile(source, options)?, range, &[&arguments])?;
    Ok(dwords(&out))
}

fn compare(found: &[u32], expected: impl Fn(u32, u32, u32) -> u32) -> Outcome {
    let items = 0..found.len() as u32;
    let expected: Vec<_> = items.map(|item| expected(item, input(item), input(item ^ 1))).collect();
    same("out", found, &expected)
}

fn map(bench: &Bench, body: &str, expected: impl Fn(u32, u32, u32) -> u32) -> Outcome {
    compare(&output(bench, &source(body), "", line(ITEMS, GROUP))?, expected)
}

fn one_thread(bench: &Bench) -> Outcome {
    let mut thread = Thread::new(bench);
    let constants = thread.given(&lanes(input));
    same("constants", thread.run()?.from(constants), &lanes(input))
}

fn work_items(bench: &Bench) -> Outcome {
    let source = "kernel void k(global uint *out, global const uint *in) {
        out[get_global_id(0) + 10 * get_global_id(1) + 90 * get_global_id(2)] += 1
            + get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2)
            + 1000 * get_group_id(0) + 10000 * get_group_id(1) + 100000 * get_group_id(2);
    }";
    let range = Range { dimensions: 3, offset: [0; 3], global: [10, 9, 6], local: [5, 3, 3] };
    compare(&output(bench, source, "", range)?, |item, _, _| {
        let [x, y, z] = [item % 10, item / 10 % 9, item / 90];
        1 + x % 5 + 10 * (y % 3) + 100 * (z % 3) + 1000 * (x / 5 + 10 * (y / 3) + 100 * (z / 3))
    })
}

fn branches(bench: &Bench) -> Outcome {
    let body = "uint steps = 0;
        for (x %= 32; x > 1; steps++) {
            if (x % 2) x = 3 * x + 1; else x /= 2;
            if (x == y % 16) return;
        }
        out[i] = steps + 1;";
    map(bench, body, |_, x, y| {
        let next = |&x: &u32| (x > 1).then(|| if x % 2 == 1 { 3 * x + 1 } else { x / 2 });
        let path: Vec<_> = std::iter::successors(Some(x % 32), next).collect();
        if path[1..].contains(&(y % 16)) { 0 } else { path.len() as u32 }
    })
}

fn spills(bench: &Bench) -> Outcome {
    const LIVE: u32 = 200;
    let definitions = (1..=LIVE).map(|k| format!("uint v{k} = x = (x ^ x >> 9) + y;"));
    let uses = (1..=LIVE).rev().map(|k| format!("x = rotate(x, 1u) ^ v{k};"));
    let body: String = definitions.chain(uses).chain(["out[i] = x;".into()]).collect();
    map(bench, &body, |_, mut x, y| {
        let step = |_| {
            x = (x ^ x >> 9).wrapping_add(y);
            x
        };
        let values: Vec<_> = (0..LIVE).map(step).collect();
        values.iter().rfold(x, |x, value| x.rotate_left(1) ^ value)
    })
}

/// Inlined, it would have hundreds of thousands of instructions.
fn calls(bench: &Bench) -> Outcome {
    const STEPS: usize = 256;
    let function = format!("uint f(uint x) {{ {} return x; }}", "x += x >> 3 ^ 5;".repeat(STEPS));
    let body = "if (x & 8) x = f(x); x += y;".repeat(STEPS) + "out[i] = x;";
    let found = output(bench, &(function + &source(&body)), "", line(GROUP, GROUP))?;
    let function = |x| (0..STEPS).fold(x, |x: u32, _| x.wrapping_add(x >> 3 ^ 5));
    compare(&found, |_, x, y| {
        (0..STEPS).fold(x, |x, _| if x & 8 == 0 { x } else { function(x) }.wrapping_add(y))
    })
}

fn two_launches(bench: &Bench) -> Outcome {
    let inputs: Vec<_> = (0..ITEMS).map(input).collect();
    let (first, second) = (bench.buffer(&inputs)?, bench.buffer(&inputs)?);
    let [a, b] = [first.clone(), second].map(|span| Argument::Buffer(Some(span)));
    let program = bench.compile(&source("out[get_global_size(0) - 1 - i] = ~x + i;"), "")?;
    bench.launch(&program, line(ITEMS, GROUP), &[&[b.clone(), a.clone()], &[a, b]])?;
    compare(&dwords(&first), |item, x, _| (!(!x).wrapping_add(item)).wrapping_add(ITEMS - 1 - item))
}

fn math(bench: &Bench) -> Outcome {
    type Exact = fn(f64) -> f64;
    // The bounds are the specification's, in ulp.
    let functions: [(&str, Exact, f64); 7] = [
        ("1 /", f64::recip, 2.5),
        ("sqrt", f64::sqrt, 3.0),
        ("rsqrt", |x| x.sqrt().recip(), 2.0),
        ("exp", f64::exp, 3.0),
        ("log", f64::ln, 3.0),
        ("sin", f64::sin, 4.0),
        ("atan", f64::atan, 5.0),
    ];
    functions.into_iter().try_for_each(|(name, exact, bound)| {
        let body = format!("out[i] = as_uint({name}((float)(x >> 8 | 1) * 0x1p-20f));");
        let found = output(bench, &source(&body), "", line(ITEMS, GROUP))?;
        let found: Vec<_> = found.into_iter().map(f32::from_bits).collect();
        let exact =
            |item: usize| exact(f64::from(input(item as u32) >> 8 | 1) / f64::from(1 << 20));
        let is_right = |item, value| ulps(value, exact(item)) <= bound;
        each(name, &found, is_right, |item| format!("within {bound} ulp of {}", exact(item)))
    })
}

/// The error of a normal single.
pub fn ulps(found: f32, exact: f64) -> f64 {
    let unit = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()) * f64::from(f32::EPSILON);
    (f64::from(found) - exact).abs() / unit
}

/// The operands have every exponent, but no result is denormal on a chip that flushes those.
fn exact_division(bench: &Bench) -> Outcome {
    let (kept, set) = match bench.chip.facts().has_single_denormals {
        true => (0x7f7f_ffff, 1),
        false => (0x1fff_ffff, 0x2000_0000),
    };
    let body = format!(
        "float a = as_float(x & {kept} | {set}), b = as_float(y & {kept} | {set});
        out[i] = as_uint(a / b) ^ as_uint(sqrt(a));"
    );
    let options = "-w -cl-fp32-correctly-rounded-divide-sqrt";
    compare(&output(bench, &source(&body), options, line(ITEMS, GROUP))?, |_, x, y| {
        let [a, b] = [x, y].map(|bits| f32::from_bits(bits & kept | set));
        (a / b).to_bits() ^ a.sqrt().to_bits()
    })
}

fn images(bench: &Bench) -> Outcome {
    const SIDE: u32 = 32;
    let source = "kernel void k(write_only image2d_t out, read_only image2d_t in) {
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        int x = get_global_id(0) % 32, y = get_global_id(0) / 32;
        write_imagef(out, (int2)(x, y), read_imagef(in, edge, (float2)(y + 1.5f, x + 0.5f)).yzwx);
    }";
    let texels: Vec<_> = (0..SIDE * SIDE).map(input).collect();
    let image = |texels| bench.image(Format::R8G8B8A8_UNORM, Tiling::Linear, [SIDE; 2], texels);
    let out = ImageArgument { access: ImageAccess::WriteOnly, ..image(&[])? };
    let arguments = [out.clone(), image(&texels)?].map(|image| Argument::Image(image.into()));
    bench.launch(&bench.compile(source, "")?, line(SIDE * SIDE, GROUP), &[&arguments])?;
    compare(&dwords(&out.span), |item, _, _| {
        input(item % SIDE * SIDE + (item / SIDE + 1).min(SIDE - 1)).rotate_right(8)
    })
}

fn timestamps(bench: &Bench) -> Outcome {
    let stamp = || -> Outcome<u32> {
        let mut batch = Batch::new(&bench.gpu)?;
        let slot = batch.timestamp()?;
        bench.finish(&mut batch, None).map(|()| batch.read_timestamp(slot))
    };
    let before = stamp()?;
    one_thread(bench)?;
    let ticks = stamp()?.wrapping_sub(before);
    let is_later = |_, ticks: u32| ticks.cast_signed() > 0;
    each("ticks", &[ticks], is_later, |_| "above zero".into())
}
