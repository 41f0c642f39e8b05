//! Code that the compiler has a faster way for: shared messages, private arrays in registers,
//! combined atomics and arithmetic on words.

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/shortcuts.cl");
const ITEMS: usize = 1000;

case!(strays_spare_their_neighbours, issue: "only Cruller bounds each access");
fn strays_spare_their_neighbours(gpu: &Gpu) -> Outcome {
    let (values, reads) = (random::<u32>(1, 40), gpu.kernel(SOURCE, "stray_reads")?);
    let (input, writes) = (gpu.input(&values)?, gpu.kernel(SOURCE, "stray_writes")?);
    for back in [0, 1, 2, 3, 4, 21] {
        let got = gpu.compute::<[u32; 4]>(&reads, 64, &[&input, &(back as i32)])?;
        let element = |at: usize| values.get(at.wrapping_sub(back)).copied().unwrap_or(0);
        check::each(&format!("reads from -{back}"), &got, |i| {
            [0, 1, 2, 3].map(|k| element(i + k))
        })?;
        let output = gpu.input(&values)?;
        gpu.run(&writes, 32, &[&output, &(back as i32)])?;
        check::each(&format!("writes from -{back}"), &gpu.read(&output)?, |i| i as u32 + 100)?;
    }
    Ok(())
}

case!(stray_wide_atomics, issue: "only Cruller bounds each access");
fn stray_wide_atomics(gpu: &Gpu) -> Outcome {
    const PART: std::ops::Range<usize> = 32..52;
    let (whole, kernel) = (gpu.input(&[0_u64; 96])?, gpu.kernel(SOURCE, "stray_wide_atomics")?);
    gpu.run(&kernel, 96, &[&whole.sub_buffer(PART)?, &(PART.start as i32)])?;
    check::each("sum", &gpu.read(&whole)?, |i| if PART.contains(&i) { 1 << 40 } else { 0 })
}

case!(stray_private_writes_spare_other_values, issue: "only Cruller bounds each access");
fn stray_private_writes_spare_other_values(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "stray_private_writes")?;
    [1_i32, -1, 1 << 20].iter().try_for_each(|step| {
        let got = gpu.compute::<u32>(&kernel, 64, &[&70_u32, step])?;
        check::each(&format!("with a step of {step}"), &got, |i| 3 * i as u32)
    })
}

case!(unaligned_byte_vectors);
fn unaligned_byte_vectors(gpu: &Gpu) -> Outcome {
    const BYTES: usize = 23 * 70;
    let (kernel, bytes) =
        (gpu.kernel(SOURCE, "unaligned_byte_vectors")?, random::<u8>(1, BYTES + 3));
    for (from, to) in [(0, 3), (1, 2), (3, 0)] {
        let (input, output) = (gpu.input(&bytes[..from + BYTES])?, gpu.input(&[7_u8; BYTES + 6])?);
        gpu.run(&kernel, 70, &[&output, &input, &(from as u32), &(to as u32)])?;
        check::each(&format!("from {from} to {to}"), &gpu.read(&output)?, |at| {
            if (to..to + BYTES).contains(&at) { bytes[at - to + from] } else { 7 }
        })?;
    }
    Ok(())
}

case!(neighbouring_bytes);
fn neighbouring_bytes(gpu: &Gpu) -> Outcome {
    let (rows, output) = (random::<[u8; 8]>(1, ITEMS), gpu.input(&[[7_u8; 8]; ITEMS])?);
    gpu.run(&gpu.kernel(SOURCE, "neighbouring_bytes")?, ITEMS, &[&output, &gpu.input(&rows)?])?;
    check::each("rows", &gpu.read(&output)?, |i| {
        let [a, b, c, .., d, e] = rows[i];
        [e, d, c, b, a, a ^ b, c.wrapping_add(d), 7]
    })
}

case!(small_private_arrays);
fn small_private_arrays(gpu: &Gpu) -> Outcome {
    let input = random::<u32>(1, ITEMS);
    for (name, mask) in [("uchar", 0xff), ("ushort", 0xffff), ("uint", u32::MAX)] {
        let kernel = gpu.kernel(SOURCE, &format!("small_array_of_{name}"))?;
        let got = gpu.compute::<u32>(&kernel, ITEMS, &[&gpu.input(&input)?, &7_u32])?;
        check::each(name, &got, |i| {
            let (x, mut cells) = (input[i] as usize, [0, 1, 2, 3, 4, 5, 6].map(|k| input[i] >> k));
            if x & 64 != 0 {
                cells[x % 7] = cells[x % 7].wrapping_add(cells[x / 7 % 7]);
            }
            cells[2] ^= cells[6];
            cells.iter().fold(0, |hash: u32, cell| hash.wrapping_mul(31).wrapping_add(cell & mask))
        })?;
    }
    Ok(())
}

case!(atomic_reservations);
fn atomic_reservations(gpu: &Gpu) -> Outcome {
    let lengths = random_in::<u32>(1, ITEMS, 0..100);
    let total: u32 = lengths.iter().filter(|&length| length % 3 != 0).sum();
    let (ends, kernel) = (gpu.input(&[0, total])?, gpu.kernel(SOURCE, "reservations")?);
    let starts = gpu.compute::<[u32; 2]>(&kernel, ITEMS, &[&ends, &gpu.input(&lengths)?])?;
    check::same("the ends", &gpu.read(&ends)?, &[total, 0])?;
    for side in [0, 1] {
        let stretches = starts.iter().zip(&lengths).filter(|(_, length)| *length % 3 != 0);
        let mut stretches: Vec<_> =
            stretches.map(|(start, &length)| (start[side], length)).collect();
        stretches.sort_unstable();
        stretches.into_iter().try_fold(0, |end, (start, length)| {
            check::equal("a stretch's start", start, end).map(|()| end + length)
        })?;
    }
    Ok(())
}

case!(narrow_chains);
fn narrow_chains(gpu: &Gpu) -> Outcome {
    let mut input = random::<[i16; 4]>(1, ITEMS);
    input.extend([[i16::MIN; 4], [i16::MAX; 4], [-128; 4], [-1; 4], [255, 0, -1, 128]]);
    let kernel = gpu.kernel(SOURCE, "narrow_chains")?;
    let got = gpu.compute::<[i32; 4]>(&kernel, input.len(), &[&gpu.input(&input)?, &5_u32])?;
    check::each("results", &got, |i| {
        let v = input[i].map(i32::from);
        let [c, bytes] = [v.map(|it| i32::from(it as i8)), v.map(|it| it & 0xff)];
        let (mut sum, mut least) = (0, v[0]);
        for _ in 0..5 {
            sum = (sum + (bytes[0] - bytes[1]).abs() * (v[2] & 0xffff) - c[3]) & 0xffff;
            least = least.min(if v[1] >> 3 < c[2] { v[3] } else { (sum as i16).into() });
        }
        [sum, least, -c[0] - v[1], (bytes[2] * 77 + bytes[3] * 150) / 227]
    })
}

case!(searched_private_array);
fn searched_private_array(gpu: &Gpu) -> Outcome {
    const INVERSE_OF_THREE: u32 = 0xAAAA_AAAB;
    let mut input = random::<u32>(1, 8);
    input.extend((0..8_u32).map(|id| id.wrapping_mul(INVERSE_OF_THREE)));
    let got = gpu.compute::<u32>(
        &gpu.kernel(SOURCE, "searched_private_array")?,
        8,
        &[&gpu.input(&input)?],
    )?;
    check::each("sums", &got, |id| {
        let (x, mut cells) = (input[id] as usize, [1, 2, 3, 4, 5, 6, 7, 8_u32]);
        cells[x % 8] = input[id];
        cells[x / 8 % 8].wrapping_add(cells[id])
    })
}

case!(stray_bit_field, issue: "only Cruller bounds each access");
fn stray_bit_field(gpu: &Gpu) -> Outcome {
    let (values, fields) = (gpu.input(&[5_u32, 6])?, gpu.input(&[14_u8, 15, 0, 1])?);
    let got =
        gpu.compute::<u32>(&gpu.kernel(SOURCE, "stray_bit_field")?, 4, &[&values, &fields])?;
    check::same("sums", &got, &[0, 5, 11, 6])
}

case!(chosen_restrict_pointer);
fn chosen_restrict_pointer(gpu: &Gpu) -> Outcome {
    let (cells, choices) = (gpu.input(&[0_u32; 64])?, gpu.input(&[1_u32; 64])?);
    let kernel = gpu.kernel(SOURCE, "chosen_restrict_pointer")?;
    check::each("cells", &gpu.compute::<u32>(&kernel, 64, &[&cells, &cells, &choices])?, |i| {
        i as u32 + 7
    })
}
