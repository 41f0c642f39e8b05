//! The sampler, and typed messages.

use cruller_gen::batch::ImageArgument;
use cruller_gen::chip::{Chip, Generation};
use cruller_gen::image::Format::{self, *};
use cruller_gen::image::Tiling;
use cruller_gen::isa::Register;
use cruller_gen::isa::message::{Access, Lengths, Message, Parameter, SamplerMode, SamplerOp};
use cruller_gen::program::{Addressing, ImageAccess, Sampling};

use super::{is_gen7, is_gen8_or_later};
use crate::doctor::bench::{Bench, Outcome, dwords, same};
use crate::doctor::check::Check;
use crate::doctor::thread::{IMAGE, LANES, Thread, UNTOUCHED, lanes};

pub const ALL: &[Check] = &[
    Check::new("exact_blends", "a blend is rounded once", |bench| {
        let (a, b) = (1.0 + f32::EPSILON, 3.0 + 2.0 * f32::EPSILON);
        let blend = (0.625 * f64::from(a) + 0.375 * f64::from(b)) as f32;
        sample(bench, LINEAR, [a, b], 0.875, blend)
    })
    .not_relied_on(),
    Check::new("weightless_texels", "a filter does not read a texel of no weight", |bench| {
        sample(bench, LINEAR, [2.0, f32::INFINITY], 0.5, 2.0)
    }),
    Check::new("denormal_texels", "a sample flushes a denormal, and a load keeps it", |bench| {
        sample(bench, NEAREST, [f32::MIN_POSITIVE / 2.0, 1.0], 0.5, 0.0)?;
        let image = row(bench, R32_FLOAT, &[1])?;
        same("load", &read(bench, image, None, [0; LANES], [0; LANES])?, &[1])
    })
    .not_relied_on(),
    Check::new("denormal_blends", "a blend may be denormal", |bench| {
        sample(bench, LINEAR, [f32::MIN_POSITIVE, 0.0], 1.0, f32::MIN_POSITIVE / 2.0)
    })
    .not_relied_on(),
    Check::new("just_below_zero", "a coordinate just below zero misses the border", |bench| {
        sample(bench, Sampling::new(true, Addressing::Clamp, false), [2.0, 3.0], -1e-7, 2.0)
    })
    .not_relied_on(),
    Check::new("loads_outside", "a load outside the image gives zero bits", |bench| {
        [R32G32B32A32_UINT, R32G32B32A32_FLOAT, R8G8B8A8_UNORM].into_iter().try_for_each(|format| {
            let image = row(bench, format, &[UNTOUCHED; 8])?;
            let columns = lanes(|lane| if lane % 2 == 0 { 2 + lane } else { lane.wrapping_neg() });
            same("texel", &read(bench, image, None, columns, [0; LANES])?, &[0; 4 * LANES])
        })
    }),
    Check::new("integer_borders", "a border of zeros gives integer zeros", |bench| {
        let (image, columns) =
            (row(bench, R32G32B32A32_UINT, &[UNTOUCHED; 8])?, [5f32.to_bits(); LANES]);
        same("texel", &read(bench, image, Some(NEAREST), columns, [0; LANES])?, &[0; 4 * LANES])
    })
    .only_if(|chip| chip.generation() == Generation::Gen7)
    .not_relied_on(),
    Check::new("tiles", "tiled addresses are not swizzled", tiles).only_if(has_tiled_images),
    Check::new("tiles", "tiled addresses are not swizzled", tiles).only_if(is_gen7).not_relied_on(),
    Check::new("typed_rounding", "a write clamps, and rounds to nearest even", |bench| {
        let bytes = write(bench, R8G8B8A8_UNORM, 0b1111, [-1.0, 2.0, 0.5, 10.6 / 255.0])?;
        same("bytes", &bytes, &[0x0b80_ff00])?;
        let tie = 1.0 / 2048.0;
        let halves = write(bench, R16G16_FLOAT, 0b1111, [1.0 + tie, 1.0 + 3.0 * tie, 0.0, 0.0])?;
        same("halves", &halves, &[0x3c02_3c00])
    }),
    Check::new("typed_small_floats", "a write truncates floats of 10 and 11 bits", |bench| {
        let texel = write(bench, R11G11B10_FLOAT, 0b1111, [1.015, 1.015, 1.03, 0.0])?;
        same("texel", &texel, &[0x3c0 | 0x3c0 << 11 | 0x1e0 << 22])
    })
    .not_relied_on(),
    Check::new("typed_channels", "channels that are not sent keep their bits", |bench| {
        let texel = write(bench, R32G32B32A32_FLOAT, 0b0001, [1.0; 4])?;
        same("texel", &texel, &[1f32.to_bits(), UNTOUCHED, UNTOUCHED, UNTOUCHED])
    })
    .not_relied_on(),
    Check::new("typed_reads_outside", "a read outside the image gives zeros", |bench| {
        let mut thread = Thread::new(bench);
        thread.image = Some(row(bench, R32_UINT, &[5, 6, 7, 8])?);
        let read = typed(&mut thread, Access::Read, 0b0001, lanes(|lane| lane), &[])?;
        same("read", thread.run()?.from(read), &[5, 6, 0, 0])
    })
    .not_relied_on(),
];

const NEAREST: Sampling = Sampling::new(false, Addressing::Clamp, false);
const LINEAR: Sampling = Sampling::new(false, Addressing::ClampToEdge, true);

/// Without an LLC our memory is snooped, which a tiled surface may not be.
fn has_tiled_images(chip: Chip) -> bool {
    is_gen8_or_later(chip) && chip.facts().has_llc
}

/// An image of two texels.
fn row(bench: &Bench, format: Format, contents: &[u32]) -> Outcome<ImageArgument> {
    bench.image(format, Tiling::Linear, [2, 1], contents)
}

/// Each channel of each lane's texel. Without a sampler, the coordinates are integers.
fn read(
    bench: &Bench,
    image: ImageArgument,
    sampling: Option<Sampling>,
    u: [u32; LANES],
    v: [u32; LANES],
) -> Outcome<Vec<u32>> {
    let mut thread = Thread::new(bench);
    (thread.image, thread.sampling) = (Some(image), sampling);
    let op = if sampling.is_some() { SamplerOp::SampleLevel } else { SamplerOp::Load };
    let mode = SamplerMode::Simd8;
    let parameters = op.parameters(bench.chip.generation(), mode)[..3].iter().map(|it| match it {
        Parameter::U => u,
        Parameter::V => v,
        _ => [0; LANES],
    });
    let payload = thread.given(&parameters.flatten().collect::<Vec<_>>());
    let message = Message::Sample { op, surface: IMAGE, sampler: 0, mode, half: false };
    let lengths = Lengths { payload: 3, response: 4, ..Lengths::default() };
    let texels = thread.send_with(message, payload, lengths)?;
    Ok(thread.run()?.from(texels)[..4 * LANES].to_vec())
}

fn sample(bench: &Bench, sampling: Sampling, texels: [f32; 2], u: f32, expected: f32) -> Outcome {
    let image = row(bench, R32_FLOAT, &texels.map(f32::to_bits))?;
    let [u, v] = [u, 0.5].map(|coordinate| [coordinate.to_bits(); LANES]);
    same("sample", &read(bench, image, Some(sampling), u, v)?, &[expected.to_bits()])
}

/// Each dword of the tile holds its own offset.
fn tiles(bench: &Bench) -> Outcome {
    let offsets: Vec<_> = (0..4096).step_by(4).collect();
    let image = bench.image(R32_UINT, Tiling::Y, [32, 32], &offsets)?;
    let (columns, rows) = (lanes(|lane| 4 * lane + 1), lanes(|lane| 3 * lane));
    let offset = |lane: u32| {
        let [x, y] = [4 * columns[lane as usize], rows[lane as usize]].map(u64::from);
        Tiling::Y.offset(image.layout.pitch, x, y) as u32
    };
    same("offset", &read(bench, image.clone(), None, columns, rows)?, &lanes(offset))
}

/// The header's dword 7 lets every lane through (Mesa's `lower_surface_logical_send`).
fn typed(
    thread: &mut Thread,
    access: Access,
    channels: u8,
    columns: [u32; LANES],
    data: &[[u32; LANES]],
) -> Outcome<Register> {
    let header = thread.chip.generation() < Generation::Gen9;
    let mask = header.then_some(lanes(|dword| if dword == 7 { 0xffff } else { 0 }));
    // The row, the layer and the level are zero.
    let rows = [mask.as_slice(), &[columns, [0; LANES], [0; LANES], [0; LANES]], data].concat();
    let response = if access == Access::Read { channels.count_ones() as u8 } else { 0 };
    let lengths = Lengths { header, payload: rows.len() as u8, second_payload: 0, response };
    let payload = thread.given(rows.as_flattened());
    let message = Message::Typed { access, surface: IMAGE, channels, high_slots: false };
    thread.send_with(message, payload, lengths)
}

/// The image's dwords after a write to its first texel.
fn write(bench: &Bench, format: Format, channels: u8, colour: [f32; 4]) -> Outcome<Vec<u32>> {
    let image =
        ImageArgument { access: ImageAccess::WriteOnly, ..row(bench, format, &[UNTOUCHED; 4])? };
    let mut thread = Thread::new(bench);
    (thread.image, thread.lanes) = (Some(image.clone()), 1);
    let data = colour.map(|channel| [channel.to_bits(); LANES]);
    typed(
        &mut thread,
        Access::Write,
        channels,
        [0; LANES],
        &data[..channels.count_ones() as usize],
    )?;
    thread.run().map(|_| dwords(&image.span))
}
