//! Kinds of fault that users of other Gen drivers have reported.

use bytemuck::Pod;
use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/regressions.cl");

fn within_ulps(limit: u32) -> impl Fn(&f32, &f32) -> bool {
    move |a, b| a.to_bits().abs_diff(b.to_bits()) <= limit
}

// More values are live across the loop than the registers hold at any SIMD width.
case!(three_hundred_live_values);
fn three_hundred_live_values(gpu: &Gpu) -> Outcome {
    let each = |text: &str| (100..400).map(|n| text.replace('#', &n.to_string())).collect();
    let [declare, update, fold]: [String; 3] = [
        "uint v# = # * (id + 1) + 7;\n",
        "v# = v# * 5 + carry; carry ^= v# >> 3;\n",
        "carry = carry * 31 + v#;\n",
    ]
    .map(each);
    let source = format!(
        "kernel void k(global uint *out, uint rounds) {{
            uint id = get_global_id(0), carry = id;
            {declare} while (rounds--) {{ {update} }} {fold}
            out[id] = carry;
        }}"
    );
    let got = gpu.compute::<u32>(&gpu.kernel(&source, "k")?, 8, &[&3u32])?;
    let want = [
        2167200243, 1772463631, 1755017709, 3770791016, 46470373, 2272696994, 4196865789,
        2830075947,
    ];
    check::same("carry", &got, &want)
}

case!(complex_tile, issue: "other drivers take too long to build it");
fn complex_tile(gpu: &Gpu) -> Outcome {
    const DEPTH: i32 = 5;
    let kernel = gpu.kernel(include_str!("../../kernels/complex_tile.cl"), "complex_tile")?;
    // The inputs are small integers, so the sums are exact in any order.
    let total = |id: i32| {
        let mut total = [0, 0];
        for (step, row, column) in (0..DEPTH * 256).map(|n| (n / 256, n / 16 % 16, n % 16)) {
            let staged = |j: i32| [(j % 32 + step) % 5 - 2, (j % 32 * 3 + step) % 7 - 3];
            let ([a, b], [c, d]) = (staged(id + row), staged(3 * id + column + 16));
            total[0] += (a * c - b * d) * (row + 2 * column + 1);
            total[1] += (a * d + b * c) * (row + 2 * column + 1);
        }
        total.map(|part| part as f32)
    };
    let largest = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value::<usize>()?.min(256);
    for group in [8, largest] {
        let range = Range::new([2 * group]).local([group]);
        let got = gpu.compute::<[f32; 2]>(&kernel, range, &[&DEPTH])?;
        check::equal("the first total", got[0], [85.0, 812.0])?;
        check::each("total", &got, |i| total((i % group) as i32))?;
    }
    Ok(())
}

// The jumps over the loop and back exceed the 256 KiB that 16 bits reach on Gen7.
case!(jumps_beyond_16_bits, issue: "other drivers take too long to build it");
fn jumps_beyond_16_bits(gpu: &Gpu) -> Outcome {
    let steps = "a += b ^ (b >> 7); b ^= a + (a << 3);\n".repeat(7168);
    let source = format!(
        "kernel void k(global uint *out, global const uint2 *in) {{
            uint a = in[get_global_id(0)].x, b = 0x9e3779b9;
            for (uint left = in[get_global_id(0)].y; left; left--) {{ {steps} }}
            out[get_global_id(0)] = a ^ b;
        }}"
    );
    let seeds_and_trips = gpu.input(&[[1u32, 0], [2, 1], [0xdeadbeef, 2], [77, 3]])?;
    let got = gpu.compute::<u32>(&gpu.kernel(&source, "k")?, 4, &[&seeds_and_trips])?;
    check::same("hash", &got, &[2654435768, 1263158133, 405507422, 3314082247])
}

// Lanes part, leave early and meet again across code that no branch of Gen7 can span.
case!(divergence_beyond_16_bits, issue: "other drivers take too long to build it");
fn divergence_beyond_16_bits(gpu: &Gpu) -> Outcome {
    const STEPS: usize = 4200;
    let steps = "a += b ^ (b >> 7); b ^= a + (a << 3);\n".repeat(STEPS);
    let source = format!(
        "kernel void k(global uint *out, uint turns) {{
            uint id = get_global_id(0), a = id, b = 77;
            for (uint turn = 0; turn < turns; turn++) {{
                if (turn == 1) continue;
                if ((id + turn) % 3) {{
                    if (a % 7 == 0) goto done;
                    {steps}
                    if (b % 5 == 0) break;
                }} else {{
                    out[id] = a;
                    if (a % 4 == 1) return;
                    a += out[id] * 9;
                }}
                b++;
            }}
            a *= 3;
        done:
            out[id] = a ^ b;
        }}"
    );
    let got = gpu.compute::<u32>(&gpu.kernel(&source, "k")?, 200, &[&5u32])?;
    check::each("hash", &got, |id| {
        let (mut a, mut b) = (id as u32, 77u32);
        for turn in [0, 2, 3, 4] {
            match ((id + turn) % 3, a % 7, a % 4) {
                (0, _, 1) => return a,
                (0, ..) => a = a.wrapping_mul(10),
                (_, 0, _) => return a ^ b,
                _ => {
                    for _ in 0..STEPS {
                        a = a.wrapping_add(b ^ b >> 7);
                        b ^= a.wrapping_mul(9);
                    }
                    if b % 5 == 0 {
                        break;
                    }
                }
            }
            b = b.wrapping_add(1);
        }
        a.wrapping_mul(3) ^ b
    })
}

case!(unsuffixed_literals);
fn unsuffixed_literals(gpu: &Gpu) -> Outcome {
    let input = gpu.input(&[-3.0f32, -0.25, 0.5, 12.0])?;
    let want = [-0.9f32, -0.075, 0.30411765, 7.0688233];
    for options in ["", "-cl-single-precision-constant"] {
        let kernel = gpu.kernel_with(SOURCE, options, "unsuffixed_literals")?;
        let got = gpu.compute::<f32>(&kernel, 4, &[&input])?;
        check::matching("line", &got, &want, within_ulps(4))?;
    }
    Ok(())
}

case!(scan_of_packed_records);
fn scan_of_packed_records(gpu: &Gpu) -> Outcome {
    const BYTES: usize = 8 * 13;
    let values = [0xffff_ffffi64, 1, 0x12_3456_789a, -5, 1 << 40, -1 << 33, 7, (1 << 39) - 256];
    let (input, shared) = (gpu.input(&values)?, gpu.output::<u8>(BYTES)?);
    let spaces: [(_, &dyn Argument); 2] =
        [("scan_in_local", &Local(BYTES)), ("scan_in_global", &shared)];
    for (name, records) in spaces {
        let range = Range::new([8]).local([8]);
        let got = gpu.compute::<[i64; 2]>(&gpu.kernel(SOURCE, name)?, range, &[&input, records])?;
        check::each(name, &got, |i| [values[..=i].iter().sum(), 1000 + 1001 * i as i64])?;
    }
    Ok(())
}

case!(global_sizes_without_good_divisors);
fn global_sizes_without_good_divisors(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "count_items")?;
    let sizes: [&[usize]; 7] =
        [&[1], &[1009], &[8198], &[65537], &[1, 1009], &[263, 7], &[3, 2, 521]];
    for size in sizes {
        let (range, totals) = (Range::new(size), gpu.input(&[0u32; 3])?);
        let items = range.items() as u64;
        gpu.run(&kernel, range, &[&totals])?;
        let want = [items as u32, (items * (items - 1) / 2) as u32, 0];
        check::same(&format!("the totals of {size:?}"), &gpu.read(&totals)?, &want)?;
    }
    Ok(())
}

// OpenCL leaves such loads undefined, but shipped kernels make them and discard the excess.
case!(overhanging_loads, issue: "only Cruller promises the elements that are in range");
fn overhanging_loads(gpu: &Gpu) -> Outcome {
    overhang(gpu, "overhanging_bytes", &random::<u8>(1, 4096))?;
    overhang(gpu, "overhanging_constant_bytes", &random::<u8>(2, 4096))?;
    overhang(gpu, "overhanging_shorts", &random::<u16>(3, 2048))?;
    overhang(gpu, "overhanging_words", &random::<u32>(4, 1024))
}

/// The buffers end at each byte of a dword, and with a page.
fn overhang<T: Pod + Into<u64>>(gpu: &Gpu, name: &str, page: &[T]) -> Outcome {
    let kernel = gpu.kernel(SOURCE, name)?;
    for length in [1, 16, 17, 18, 19, page.len()] {
        let values = &page[..length];
        let got = gpu.compute(&kernel, length, &[&gpu.input(values)?, &(length as u32)])?;
        let sum = |at, count| values[at..].iter().take(count).map(|&it: &T| it.into()).sum::<u64>();
        check::each(&format!("{name} of {length}"), &got, |at| [sum(at, 4), sum(at, 16)])?;
    }
    Ok(())
}

case!(unread_private_array);
fn unread_private_array(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "unread_private_array")?;
    let got = gpu.compute::<u32>(&kernel, Range::from(32).local([32]), &[])?;
    check::each("id", &got, |id| id as u32)
}

case!(pixel_pipeline);
fn pixel_pipeline(gpu: &Gpu) -> Outcome {
    let source = include_str!("../../kernels/pixel_pipeline.cl");
    let (format, shape) = ((CL_RGBA, CL_FLOAT), Shape(CL_MEM_OBJECT_IMAGE2D, [4, 1, 1]));
    let pixels = [
        [0.25f32, 0.5, 1.0, 1.0],
        [2.0, 4.0, 0.125, 0.5],
        [0.75, 1.5, 3.0, 0.0],
        [9.0, 0.0625, 5.0, 1.0],
    ];
    let want = [
        [0.5, std::f32::consts::FRAC_1_SQRT_2, 1.0, 1.0],
        [4.0, 5.169925, 2.1749256, 2.6438563],
        [0.23618327, 0.11156508, 0.024893533, 0.5],
        [36.878178, 8.003905, 21.540659, 8.944272],
    ];
    let input = Image::copy_of(gpu, format, shape, &pixels)?;
    let output = Image::empty(gpu, format, shape)?;
    let in_buffer = gpu.compute::<[f32; 4]>(&gpu.kernel(source, "to_buffer")?, 4, &[&input])?;
    gpu.run(&gpu.kernel(source, "to_image")?, 4, &[&output, &input])?;
    let in_image = gpu.queue.read_image::<[f32; 4]>(&output, shape.all())?;
    check::matching("buffer", in_buffer.as_flattened(), want.as_flattened(), within_ulps(20))?;
    check::matching("image", in_image.as_flattened(), want.as_flattened(), within_ulps(20))
}
