use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![arg_max, layer_norm, scan_offsets];

fn arg_max(trial: &Trial) -> Result {
    const COLUMNS: usize = 1000;
    let scores = floats(1, ITEMS / GROUP * COLUMNS);
    let rest: [&dyn Input; 3] = [&scores, &(COLUMNS as i32), &Value::Local(8 * GROUP)];
    exact(&trial.run(ITEMS / GROUP, line(), &rest)?, |row| {
        let scores = &scores[row * COLUMNS..];
        (0..COLUMNS).fold(0, |best, c| if scores[c] > scores[best] { c } else { best }) as i32
    })
}

fn layer_norm(trial: &Trial) -> Result {
    const ROWS: usize = 1024;
    const COLUMNS: usize = 192;
    let (input, gain) = (floats(1, ROWS * COLUMNS), floats(2, COLUMNS));
    let moments = |row: &[f32]| {
        let mean = sum(COLUMNS, |c| row[c]) / COLUMNS as f64;
        (mean, sum(COLUMNS, |c| (row[c] - mean as f32).powi(2)) / COLUMNS as f64)
    };
    let moments: Vec<_> = input.chunks(COLUMNS).map(moments).collect();
    let grid = Grid::new([16, ROWS]).local([16, 1]);
    near(&trial.run(input.len(), grid, &[&input, &gain, &(COLUMNS as i32 / 4)])?, |i| {
        let (mean, variance) = moments[i / COLUMNS];
        (f64::from(input[i]) - mean) / (variance + 1e-5).sqrt() * f64::from(gain[i % COLUMNS])
    })
}

fn scan_offsets(trial: &Trial) -> Result {
    const THRESHOLD: i32 = 1 << 30;
    let (lengths, mut total) = (inputs::random::<u32>(1, 4 * ITEMS), 0);
    let grid = Grid::new([ITEMS]).local([64]);
    exact(&trial.run(lengths.len(), grid, &[&lengths, &THRESHOLD])?, |i| {
        let kept = if lengths[i] > THRESHOLD as u32 { u64::from(lengths[i]) } else { 0 };
        total = if i % 256 == 0 { kept } else { total + kept };
        total
    })
}
