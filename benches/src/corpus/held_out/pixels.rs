use cruller_utests::{check, inputs};

use crate::corpus::trial::*;

cases![resize_cubic, demosaic, count_matches];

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

fn demosaic(trial: &Trial) -> Result {
    let raw = inputs::random_in(1, ITEMS, 0u16..1 << 14);
    exact(&trial.run(4 * ITEMS, plane(), &[&raw, &W, &H])?, |i| {
        let (x, y) = (i / 4 % WIDTH, i / 4 / WIDTH);
        if !(1..WIDTH - 1).contains(&x) || !(1..HEIGHT - 1).contains(&y) {
            return 0;
        }
        let pair = |dx: i32, dy: i32| raw[beside(i / 4, dx, dy)] + raw[beside(i / 4, -dx, -dy)];
        let (own, across, down) = (raw[i / 4], pair(1, 0) / 2, pair(0, 1) / 2);
        let (sides, corners) = ((across + down) / 2, (pair(1, 1) + pair(1, -1)) / 4);
        let colour = match (y % 2, x % 2) {
            (0, 0) => [own, sides, corners, 0],
            (0, _) => [across, own, down, 0],
            (_, 0) => [down, own, across, 0],
            _ => [corners, sides, own, 0],
        };
        colour[i % 4]
    })
}

fn count_matches(trial: &Trial) -> Result {
    const PIECE: usize = 8;
    let word = b"gat".to_vec();
    let letters = inputs::random_in(1, PIECE * ITEMS + word.len(), 0u8..8);
    let text: Vec<_> = letters.iter().map(|&letter| b"acgtACGT"[usize::from(letter)]).collect();
    let got = trial.run(ITEMS, line(), &[&text, &(PIECE as i32), &word, &(word.len() as i32)])?;
    exact(&got, |i| {
        let places = text[i * PIECE..].windows(word.len()).take(PIECE);
        places.filter(|place| place.eq_ignore_ascii_case(&word)).count() as u32
    })
}
