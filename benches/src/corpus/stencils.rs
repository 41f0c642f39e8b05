use cruller_utests::inputs;

use super::trial::*;

cases![jacobi, heat3d, convolve, blur_rows, fir, life];

fn cross(index: usize) -> [usize; 4] {
    [(-1, 0), (1, 0), (0, -1), (0, 1)].map(|(dx, dy)| beside(index, dx, dy))
}

fn jacobi(trial: &Trial) -> Result {
    let input = floats(1, ITEMS);
    near(&trial.run(ITEMS, plane(), &[&input, &W, &H])?, |i| {
        let is_edge = cross(i).contains(&i);
        if is_edge { input[i].into() } else { sum(4, |k| input[cross(i)[k]]) / 4.0 }
    })
}

fn heat3d(trial: &Trial) -> Result {
    let input = floats(1, 8 * ITEMS);
    near(&trial.run(input.len(), plane(), &[&input, &W, &H, &8, &0.125f32])?, |i| {
        let (z, at) = (i / ITEMS, i % ITEMS);
        let around = sum(4, |k| input[z * ITEMS + cross(at)[k]])
            + sum(2, |k| input[[z.saturating_sub(1), (z + 1).min(7)][k] * ITEMS + at]);
        0.25 * f64::from(input[i]) + 0.125 * around
    })
}

fn convolve(trial: &Trial) -> Result {
    let (input, weights) = (floats(1, ITEMS), floats(2, 25));
    let got = trial.run(ITEMS, plane(), &[&input, &weights, &W, &H, &2])?;
    near(&got, |i| sum(25, |k| weights[k] * input[beside(i, k as i32 % 5 - 2, k as i32 / 5 - 2)]))
}

fn blur_rows(trial: &Trial) -> Result {
    let (input, weights) = (floats(1, ITEMS), floats(2, 9));
    let got =
        trial.run(ITEMS, plane().local([64, 1]), &[&input, &weights, &W, &Value::Local(4 * 72)])?;
    near(&got, |i| sum(9, |k| weights[k] * input[beside(i, k as i32 - 4, 0)]))
}

fn fir(trial: &Trial) -> Result {
    let (input, taps) = (floats(1, ITEMS + 31), floats(2, 31));
    near(&trial.run(ITEMS, line(), &[&input, &taps, &31])?, |i| sum(31, |k| taps[k] * input[i + k]))
}

fn life(trial: &Trial) -> Result {
    let cells = inputs::random_in(1, ITEMS, 0..2u8);
    exact(&trial.run(ITEMS, plane(), &[&cells, &W, &H])?, |i| {
        let row = |k: usize| (i / WIDTH + HEIGHT + k / 3 - 1) % HEIGHT;
        let alive: u8 =
            (0..9).map(|k| cells[row(k) * WIDTH + (i + WIDTH + k % 3 - 1) % WIDTH]).sum();
        u8::from(alive == 3 || alive == 4 && cells[i] == 1)
    })
}
