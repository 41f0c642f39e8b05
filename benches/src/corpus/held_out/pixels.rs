use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![demosaic, count_matches];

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
