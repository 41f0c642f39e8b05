use std::array;

use cruller_utests::{check, inputs};

use super::trial::*;

cases![
    rgb_to_grey,
    alpha_blend,
    sobel,
    median,
    nv12_to_rgba,
    base64,
    image_blur,
    block_match,
    resize_cubic
];

fn bytes(seed: u64, count: usize) -> Vec<u8> {
    inputs::random(seed, count)
}

/// A pixel and its neighbours, by rows.
fn window(index: usize) -> [usize; 9] {
    array::from_fn(|k| beside(index, k as i32 % 3 - 1, k as i32 / 3 - 1))
}

fn rgb_to_grey(trial: &Trial) -> Result {
    let rgb = bytes(1, 3 * ITEMS);
    exact(&trial.run(ITEMS, plane(), &[&rgb, &W])?, |i| {
        let [r, g, b] = array::from_fn(|k| u32::from(rgb[3 * i + k]));
        ((77 * r + 150 * g + 29 * b + 128) >> 8) as u8
    })
}

fn alpha_blend(trial: &Trial) -> Result {
    let (front, back) = (bytes(1, 4 * ITEMS), bytes(2, 4 * ITEMS));
    exact(&trial.run(4 * ITEMS, line(), &[&front, &back])?, |i| {
        let [over, under, alpha] = [front[i], back[i], front[i | 3]].map(u32::from);
        ((over * alpha + under * (255 - alpha) + 127) / 255) as u8
    })
}

fn sobel(trial: &Trial) -> Result {
    let input = bytes(1, ITEMS);
    exact(&trial.run(ITEMS, plane(), &[&input, &W, &H])?, |i| {
        let p = window(i).map(|at| i32::from(input[at]));
        let across = p[2] + 2 * p[5] + p[8] - p[0] - 2 * p[3] - p[6];
        let down = p[6] + 2 * p[7] + p[8] - p[0] - 2 * p[1] - p[2];
        ((across.abs() + down.abs()) / 2).min(255) as u8
    })
}

fn median(trial: &Trial) -> Result {
    let input = bytes(1, ITEMS);
    let got = trial.run(ITEMS, plane(), &[&input, &W, &H])?;
    exact(&got, |i| *window(i).map(|at| input[at]).select_nth_unstable(4).1)
}

fn nv12_to_rgba(trial: &Trial) -> Result {
    let (luma, chroma) = (bytes(1, ITEMS), bytes(2, ITEMS / 2));
    let colour = |i: usize| {
        let pair = i / WIDTH / 2 * WIDTH + i % WIDTH / 2 * 2;
        let [u, v] = [chroma[pair], chroma[pair + 1]].map(|byte| f64::from(byte) - 128.0);
        let l = 1.164 * (f64::from(luma[i]) - 16.0);
        [l + 1.596 * v, l - 0.392 * u - 0.813 * v, l + 2.017 * u, 255.0]
    };
    let want: Vec<_> = (0..ITEMS).flat_map(colour).map(|part| part.clamp(0.0, 255.0)).collect();
    let got = trial.run::<u8>(4 * ITEMS, plane(), &[&luma, &chroma, &W])?;
    Ok(check::matching("colour", &got, &want, |&got, want| (f64::from(got) - want).abs() < 0.501)?)
}

fn base64(trial: &Trial) -> Result {
    let alphabet: Vec<_> = (b'A'..=b'Z').chain(b'a'..=b'z').chain(*b"0123456789+/").collect();
    let data = bytes(1, 3 * ITEMS);
    exact(&trial.run(4 * ITEMS, line(), &[&data])?, |i| {
        let bits = data[i / 4 * 3..][..3].iter().fold(0, |bits, &byte| bits << 8 | byte as usize);
        alphabet[bits >> (18 - 6 * (i % 4)) & 63]
    })
}

fn image_blur(trial: &Trial) -> Result {
    let texels = bytes(1, 4 * ITEMS);
    near(&trial.run(4 * ITEMS, plane(), &[&Value::Picture(&texels, [WIDTH, HEIGHT])])?, |i| {
        window(i / 4).iter().map(|at| f64::from(texels[4 * at + i % 4])).sum::<f64>() / 9.0 / 255.0
    })
}

fn block_match(trial: &Trial) -> Result {
    const PITCH: usize = WIDTH + 16;
    let [a, b] = [1, 2].map(|seed| bytes(seed, PITCH * (HEIGHT + 4)));
    exact(&trial.run::<u32>(ITEMS, plane(), &[&a, &b, &(PITCH as i32)])?, |i| {
        let places = (0..64).map(|k| (i / WIDTH + k / 16) * PITCH + i % WIDTH + k % 16);
        places.map(|at| u32::from(a[at - i % 16].abs_diff(b[at]))).sum()
    })
}

/// Catmull and Rom's weight for a sample at this distance.
fn cubic_weight(distance: f64) -> f64 {
    match distance.abs() {
        d @ ..1.0 => 1.0 + d * d * (1.5 * d - 2.5),
        d => -0.5 * (d - 1.0) * (d - 2.0).powi(2),
    }
}

fn resize_cubic(trial: &Trial) -> Result {
    const STEP: f64 = 0.625;
    let texels = inputs::random::<u8>(1, 4 * ITEMS);
    let channel = |i: usize| {
        let [x, y] = [i / 4 % WIDTH, i / 4 / WIDTH].map(|at| at as f64 * STEP);
        let term = |k: i32| {
            let (dx, dy) = (k % 4 - 1, k / 4 - 1);
            let texel = texels[4 * beside(y as usize * WIDTH + x as usize, dx, dy) + i % 4];
            let weight = |at: f64, step: i32| cubic_weight(at.fract() - f64::from(step));
            weight(x, dx) * weight(y, dy) * f64::from(texel)
        };
        (0..16).map(term).sum::<f64>().clamp(0.0, 255.0)
    };
    let want: Vec<_> = (0..4 * ITEMS).map(channel).collect();
    let picture = Value::Picture(&texels, [WIDTH, HEIGHT]);
    let got = trial.run::<u8>(want.len(), plane(), &[&picture, &(STEP as f32)])?;
    Ok(check::matching("colour", &got, &want, |&got, want| (f64::from(got) - want).abs() < 0.501)?)
}
